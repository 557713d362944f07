"""How the group's centre moves: the one rule behind the forecasts, the roll-outs and the page."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from praxigram.numerics.arrays import Floats
from praxigram.numerics.kernels import kernel
from praxigram.study.options import Checked

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1e100)]
Size = Annotated[float, Field(ge=1e-100, le=1e100)]
Number = Annotated[float, Field(ge=-1e100, le=1e100)]


class Course(Checked):
    """The constants of the rule. Shares and gains of speed are per step.

    Attributes
    ----------
    drag
        The share of its velocity that a group loses.
    response
        How far the surge, which is the velocity gained in a step, moves towards the driver's push.
    momentum
        How much of its lead over its recent mean velocity a group starts with as surge.
    push, startle
        The speed gained away from the driver: across its reach, and close to it.
    steer
        The share of the sideways velocity that a near driver takes away.
    reach
        The distance at which the driver's influence has faded to nothing.
    rush
        The share of the driver's speed of approach that the group gains.
    brake
        The share of its outward velocity that the group loses at the boundary.
    step
        The time that one step takes.
    core
        Within about this distance the driver is among the members, and has no clear direction.
    margin
        The distance from the boundary at which braking starts.
    top_speed, driver_speed
        The most that the group may reach, and the most of the driver's speed that counts.
    """

    drag: Annotated[float, Field(gt=0, le=1)]
    response: Annotated[float, Field(gt=0, le=1)]
    momentum: Share
    push: Amount
    startle: Amount
    steer: Share
    reach: Size
    rush: Share
    brake: Share
    step: Size
    core: Size
    margin: Size
    top_speed: Size
    driver_speed: Amount

    def constants(self) -> Floats:
        """The fields in order, as `travel` takes them."""
        return np.array(list(self.model_dump().values()))


def travel(constants: Floats, walls: Floats, starts: Floats, paths: Floats) -> Floats:
    """Roll n groups along the driver's `paths` (n, steps, 2).

    `starts` (n, 8) holds the centre, velocity, surge and driver of each. Each row of `walls`
    holds an outward normal, and how far along it the boundary lies. The result (n, steps, 6)
    holds the centre, velocity and surge after each step.
    """
    states = np.empty((*paths.shape[:2], 6))
    _travel(constants, walls, np.ascontiguousarray(starts), np.ascontiguousarray(paths), states)
    return states


def first_surge(constants: Floats, velocity: Floats, trend: Floats) -> Floats:
    """The surge that keeps up a velocity, plus some of its lead over the recent mean `trend`."""
    drag, _, momentum = constants[:3].tolist()
    return np.asarray(drag * velocity + momentum * (velocity - trend))


def influence(distance: Floats, reach: float) -> Floats:
    """How strongly the driver is felt: 1 at the centre, fading smoothly to 0 at `reach`."""
    return np.asarray((1 - np.minimum(distance / reach, 1) ** 2) ** 2)


@kernel
def _travel(
    constants: Floats, walls: Floats, starts: Floats, paths: Floats, states: Floats
) -> None:
    drag, response, _, push, startle, steer, reach, rush, brake = constants[:9]
    step, core, margin, top_speed, driver_speed = constants[9:]
    for i in range(len(starts)):
        x, y, vx, vy, sx, sy, last_x, last_y = starts[i]
        for k in range(paths.shape[1]):
            driver_x, driver_y = paths[i, k, 0], paths[i, k, 1]
            square = (x - driver_x) ** 2 + (y - driver_y) ** 2
            felt = max(1 - square / reach**2, 0.0) ** 2
            soft = 1 / math.sqrt(square + core**2)
            ux, uy = (x - driver_x) * soft, (y - driver_y) * soft
            approach = ((driver_x - last_x) * ux + (driver_y - last_y) * uy) / step
            gain = felt * (push + startle * felt**3 + rush * min(max(approach, 0.0), driver_speed))
            sx, sy = sx + response * (gain * ux - sx), sy + response * (gain * uy - sy)
            sideways = steer * felt * (vy * ux - vx * uy)
            vx, vy = (1 - drag) * (vx + sideways * uy) + sx, (1 - drag) * (vy - sideways * ux) + sy
            for w in range(len(walls)):
                near = 1 - (walls[w, 2] - x * walls[w, 0] - y * walls[w, 1]) / margin
                if near > 0:
                    lost = brake * min(near, 1.0) * max(vx * walls[w, 0] + vy * walls[w, 1], 0.0)
                    vx, vy = vx - lost * walls[w, 0], vy - lost * walls[w, 1]
            if vx * vx + vy * vy > top_speed**2:
                cut = top_speed / math.sqrt(vx * vx + vy * vy)
                vx, vy = vx * cut, vy * cut
            x, y = x + step * vx, y + step * vy
            last_x, last_y = driver_x, driver_y
            states[i, k, 0], states[i, k, 1], states[i, k, 2] = x, y, vx
            states[i, k, 3], states[i, k, 4], states[i, k, 5] = vy, sx, sy
