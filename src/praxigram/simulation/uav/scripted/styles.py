"""The habits of scripted operators: four styles, and how people and runs depart from them."""

from dataclasses import dataclass, replace
from random import Random

from praxigram.simulation.uav.inputs import Mode

PERSONAL_SPREAD = 0.10
RUN_SPREAD = 0.06
HESITATION = 3.0
"""In seconds, at the first trial of a course."""


@dataclass(frozen=True)
class Habits:
    """How someone flies. Times are typical seconds of play; each use of one varies.

    Attributes
    ----------
    speed, working_speed
        Simulation speed while watching, and while dealing with an alert.
    reaction
        From an alert to turning to it.
    click
        From one input to the next.
    patience
        Between looks at the map when there is no alert.
    fidget
        Chance that such a look ends in reworking a route that was sound.
    tinkering
        Sound routes reworked before setting the pace.
    mode, loyalty
        The favourite control mode, and the chance of using it for a change of route.
    throttle
        UAV speed as a multiple of cruising speed.
    aim
        Standard deviation of a click on the map, in km.
    """

    speed: float
    working_speed: float
    reaction: float
    click: float
    patience: float
    fidget: float
    tinkering: int
    mode: Mode
    loyalty: float
    throttle: float
    aim: float


STYLES = {
    "calm and precise": Habits(
        speed=130,
        working_speed=40,
        reaction=0.7,
        click=0.35,
        patience=25,
        fidget=0.0,
        tinkering=0,
        mode="add",
        loyalty=0.95,
        throttle=1.0,
        aim=1.0,
    ),
    "restless replanner": Habits(
        speed=320,
        working_speed=320,
        reaction=5.0,
        click=0.7,
        patience=2.0,
        fidget=0.8,
        tinkering=2,
        mode="manual",
        loyalty=0.98,
        throttle=1.1,
        aim=2.5,
    ),
    "hasty speeder": Habits(
        speed=820,
        working_speed=760,
        reaction=0.6,
        click=0.25,
        patience=2,
        fidget=0.05,
        tinkering=4,
        mode="monitor",
        loyalty=0.85,
        throttle=1.15,
        aim=2.0,
    ),
    "passive and slow": Habits(
        speed=90,
        working_speed=90,
        reaction=18,
        click=2.4,
        patience=90,
        fidget=0.0,
        tinkering=0,
        mode="monitor",
        loyalty=0.95,
        throttle=1.0,
        aim=3.0,
    ),
}


def varied(habits: Habits, spread: float, random: Random) -> Habits:
    """Scale the paces and the aim by log-normal factors with this standard deviation."""
    pace, *factors = (random.lognormvariate(0, spread) for _ in range(5))
    return replace(
        habits,
        speed=habits.speed * pace,
        working_speed=habits.working_speed * pace,
        reaction=habits.reaction * factors[0],
        click=habits.click * factors[1],
        patience=habits.patience * factors[2],
        aim=habits.aim * factors[3],
    )


def practised(habits: Habits, trial: int) -> Habits:
    """Quicken reactions and steady the aim, by a power law of practice: 15% by the fifth trial."""
    gain = trial**-0.1
    return replace(
        habits, reaction=habits.reaction * gain, click=habits.click * gain, aim=habits.aim * gain
    )


def hesitant(habits: Habits, trial: int, rate: float) -> Habits:
    """Add a beginner's delay to every reaction, which fades by a power law with this exponent."""
    return replace(habits, reaction=habits.reaction + HESITATION * trial**-rate)
