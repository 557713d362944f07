"""Who the simulated operators are, what they touch, and when."""

import math
from dataclasses import dataclass

import numpy as np

from praxigram.simulation.sewing.machine import HOTSPOTS, MANUAL, NEEDLESS

# Searches and checks, dealt in turn so that every class of four has each pair.
_HABITS = ((True, False), (False, True), (False, False), (True, True))
_BRUSH_CHANCE = 0.03


@dataclass(frozen=True)
class Operator:
    """A learner. Only the first three numbers bear on skill; the last four are factors near 1."""

    first_skill: float
    best_skill: float
    learning_rate: float
    searches: bool
    checks: bool
    rating_bias: float
    pace: float
    restlessness: float
    tremor: float
    rating_range: float

    def skill(self, trial: int) -> float:
        """Skill from 0 to 1 on an ordinary day, with trials counted from 1."""
        left = math.exp(-self.learning_rate * (trial - 1))
        return self.best_skill - (self.best_skill - self.first_skill) * left


@dataclass(frozen=True)
class Unit:
    """One step: gazing from `begin`, reaching from `approach`, touching from `start` to `end`."""

    step: str
    begin: float
    approach: float
    start: float
    end: float
    slip: bool
    strain: float


def recruit(index: int, rng: np.random.Generator) -> Operator:
    """The operator at this place in the class."""
    searches, checks = _HABITS[index % len(_HABITS)]
    return Operator(
        first_skill=rng.uniform(0.02, 0.45),
        best_skill=rng.uniform(0.8, 1),
        learning_rate=rng.uniform(0.3, 0.8),
        searches=searches,
        checks=checks,
        rating_bias=rng.normal(0, 0.4),
        pace=rng.lognormal(0, 0.22),
        restlessness=rng.lognormal(0, 0.15),
        tremor=rng.lognormal(0, 0.2),
        rating_range=rng.lognormal(0, 0.15),
    )


def strain(step: str, skill: float) -> float:
    """How hard a step is at this skill, from 0 to 1."""
    lack = 1 - skill
    return {
        "easy": 0.05 + 0.1 * lack,
        "know-how": min(1, 0.05 + 1.3 * math.pow(lack, 1.5)),
        "skill-required": 0.7 + 0.2 * lack,
    }[HOTSPOTS[step].kind]


def rate_step(step: str, operator: Operator, skill: float, rng: np.random.Generator) -> int:
    """The operator's rating of a step after a trial, from 0 to 5."""
    felt = 5 * strain(step, skill) * operator.rating_range + operator.rating_bias
    return min(5, max(0, round(felt + rng.normal(0, 0.6))))


def perform(task: str, operator: Operator, skill: float, rng: np.random.Generator) -> list[Unit]:
    """One run's units, the first of which begins at 0 s."""
    lack = 1 - skill
    pace = operator.pace * rng.lognormal(0, 0.08)
    units, clock = [], 0.0
    for step, slip in _order(task, lack, rng):
        hard = strain(step, skill)
        luck = pace * rng.lognormal(0, (0.25, 0.12, 0.08 + 0.25 * hard))
        gazing = (0.35 + 0.9 * lack + 1.3 * hard) * (1.7 if operator.searches else 1) * luck[0]
        reaching = (0.55 + 0.4 * lack) * luck[1]
        touching = max(0.4, HOTSPOTS[step].seconds * (1 + 0.2 * lack + 0.6 * hard) * luck[2])
        times = np.round(clock + np.cumsum([0, gazing, reaching, touching]), 3).tolist()
        begin, approach, start, clock = times
        units.append(Unit(step, begin, approach, start, clock, slip, hard))
    return units


def brushes(units: list[Unit], rng: np.random.Generator) -> list[tuple[str, float, float]]:
    """Touches too short to be steps, made on the way to a hotspot: step, start and end."""
    found = []
    for unit in units:
        if rng.random() < _BRUSH_CHANCE:
            way = unit.start - unit.approach
            start = unit.approach + 0.4 * way
            end = start + min(rng.uniform(0.05, 0.2), 0.5 * way)
            found.append((NEEDLESS[rng.integers(len(NEEDLESS))], round(start, 3), round(end, 3)))
    return found


def _order(task: str, lack: float, rng: np.random.Generator) -> list[tuple[str, bool]]:
    """The steps as performed, each with whether it is a needless touch or a repeat."""
    right = MANUAL[task][rng.integers(len(MANUAL[task]))]
    needless = [step for step in NEEDLESS if step not in right]
    order = []
    for step in right:
        stray, skip, repeat = rng.random(3)
        if stray < 0.04 + 0.3 * lack:
            order.append((needless[rng.integers(len(needless))], True))
        if skip < 0.005 + 0.06 * lack and order:
            continue
        order.append((step, False))
        if repeat < 0.02 + 0.15 * lack:
            order.append((step, True))
    return order
