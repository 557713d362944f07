"""Short pieces of the tracks: what was known at a moment, and what happened next."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.motion.dynamics import first_cruise, first_surge, travel
from praxigram.shapes.tracking.frames import Frames
from praxigram.stats.arrays import lengths

HORIZONS = np.array([5, 10, 25])
"""In steps. A step is 0.2 s where the tracks allow, which makes these 1, 2 and 5 s."""
STEPS = int(HORIZONS[-1])


_FEWEST, _MOST = 40, 4000
_SPACING = 2.5
_TREND_STEPS = 5
_CAUSES = {
    "too_short": "the tracks are too short to learn how the group moves",
    "motionless": "the group does not move",
}


class UnlearnableError(InputError):
    """The tracks can teach no simulator, for the cause that `code` names."""

    def __init__(self, code: str) -> None:
        self.code, self.reason = code, _CAUSES[code]
        super().__init__(f"There can be no simulator: {self.reason}.")


@dataclass(frozen=True)
class Episodes:
    """n episodes, in the order of the frames.

    Attributes
    ----------
    frame
        (n,): the frame at which each starts.
    centre, velocity, driver
        (n, 2): as in that frame.
    trend, driver_velocity
        (n, 2): the group's mean velocity over the last five steps, and the driver's over the last.
    centres, path
        (n, STEPS, 2): where the group and the driver were after each later step.
    """

    step: float
    frame: Ints
    centre: Floats
    velocity: Floats
    trend: Floats
    driver: Floats
    driver_velocity: Floats
    centres: Floats
    path: Floats

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: Ints | Bools) -> "Episodes":
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)[1:]})

    def roll(self, constants: Floats, walls: Floats, path: Floats) -> Floats:
        """Where each group goes, (n, STEPS, 2), under a `CentreRule` if the driver takes `path`."""
        return self.rolling(walls, path)(constants).transpose(2, 0, 1)

    def rolling(self, walls: Floats, path: Floats) -> Callable[[Floats], Floats]:
        """`roll` as a function of the constants alone, with its values laid out (STEPS, 2, n)."""
        centre, velocity, trend, driver, paths = (
            np.ascontiguousarray(np.moveaxis(values, 0, -1))
            for values in (self.centre, self.velocity, self.trend, self.driver, path)
        )

        def centres(constants: Floats) -> Floats:
            surge = first_surge(constants, velocity, trend)
            cruise = first_cruise(constants, velocity, trend)
            states = np.concatenate([centre, velocity, surge, cruise, driver])
            return travel(constants, walls, states, paths)

        return centres

    def errors(self, centres: Floats) -> Floats:
        """How far forecasts (n, STEPS, 2) miss at each horizon: (n, horizons)."""
        truth = self.centres[:, HORIZONS - 1]
        misses = lengths(centres[:, HORIZONS - 1] - truth)
        # Exact forecasts must tie, and not be ranked by their rounding.
        return np.where(misses > 1e-9 * lengths(truth - self.centre[:, None]), misses, 0.0)


def evenly_spaced(count: int, most: int) -> Ints:
    """At most `most` of `count` rows, evenly spread."""
    return np.arange(min(count, most)) * count // min(count, most)


class Clock:
    """One rising time for all frames, so that any moment of a stretch can be looked up."""

    def __init__(self, frames: Frames) -> None:
        joined = np.diff(frames.stretch) == 0
        gaps = np.diff(frames.time)
        self.interval = float(np.median(gaps[joined])) if joined.any() else 1.0
        self.time = np.r_[0, np.cumsum(np.where(joined, gaps, self.interval))]
        stretch = np.r_[0, np.cumsum(~joined)]
        self.since = self.time - self.time[np.r_[True, ~joined]][stretch]
        self.left = self.time[np.r_[~joined, True]][stretch] - self.time

    def look_up(self, values: Floats, times: Floats) -> Floats:
        """Values (frames, 2) at any times, in straight lines between the frames."""
        return np.stack([np.interp(times, self.time, column) for column in values.T], axis=-1)

    def mean_velocity(self, positions: Floats, rows: Ints, span: float) -> Floats:
        """The mean velocity over the `span` before each row, or as much as its stretch has."""
        back = np.minimum(span, self.since[rows])
        moved = positions[rows] - self.look_up(positions, self.time[rows] - back)
        return np.asarray(moved / back[:, None])

    def starts(self, step: float) -> Ints:
        """The frames, about 2.5 steps apart, that have a past and the longest horizon ahead."""
        slack = 1e-3 * self.interval
        rows = np.flatnonzero((self.since > 0) & (self.left >= STEPS * step - slack))
        slots = np.floor((self.time[rows] + slack) / (_SPACING * step))
        return np.compress(np.diff(slots, prepend=-1) > 0, rows)


def cut_episodes(frames: Frames, driver: Floats, clock: Clock) -> Episodes:
    """Cut at most 4,000 episodes, in order. Each starts at a frame, and sees no later one."""
    step = _step(frames, clock)
    rows = clock.starts(step)
    # An even stride would favour the same few moments in runs of equal length.
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST])
    later = clock.time[rows, None] + step * np.arange(1, STEPS + 1)
    return Episodes(
        step=step,
        frame=rows,
        centre=frames.centre[rows],
        velocity=frames.velocity[rows],
        trend=clock.mean_velocity(frames.centre, rows, _TREND_STEPS * step),
        driver=driver[rows],
        driver_velocity=clock.mean_velocity(driver, rows, step),
        centres=clock.look_up(frames.centre, later),
        path=clock.look_up(driver, later),
    )


def _step(frames: Frames, clock: Clock) -> float:
    """A fifth of the first horizon: 1 s or 10 frames, more for sparse tracks, less for short."""
    shortest = 0.999 * clock.interval
    usual = 1.0 if frames.time_unit == "s" else 10.0
    powers = range(math.floor(math.log10(shortest)), max(math.ceil(math.log10(shortest)), 1) + 1)
    rounded = [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
    possible = [horizon for horizon in rounded if horizon >= shortest]
    for horizon in reversed([h for h in possible if h <= usual] or possible[:1]):
        if len(clock.starts(horizon / HORIZONS[0])) >= _FEWEST:
            return horizon / int(HORIZONS[0])
    raise UnlearnableError("too_short")
