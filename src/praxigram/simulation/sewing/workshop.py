"""The whole class at work: a Study, and the truth that was planted in it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.seeds import check_seed
from praxigram.simulation.sewing import behaviour, movement
from praxigram.simulation.sewing.behaviour import Operator, Unit
from praxigram.simulation.sewing.machine import HOTSPOTS, MANUAL
from praxigram.study import Study

_MOST_RUNS = 20_000
_RATES = (1, 1000)
_MOST_RUN_HERTZ = 1_000_000


@dataclass(frozen=True)
class Sewing:
    """A simulated study and its planted truth.

    Attributes
    ----------
    study
        Runs, steps and signals. Positions are cm, and head velocities degrees a second.
    units
        run, operator, task, step, begin, approach, start, end, and slip (true for a needless
        touch or a repeat). Brushes under 0.3 s are among the study's steps, but not here.
    skill
        run, operator, task, skill (0 to 1).
    difficulty
        task, step, class, for the steps that the manual calls for.
    habits
        operator, searches, checks.
    manual
        task, variant, step: each right order in full.
    """

    study: Study
    units: pl.DataFrame
    skill: pl.DataFrame
    difficulty: pl.DataFrame
    habits: pl.DataFrame
    manual: pl.DataFrame


def simulate_sewing(
    *,
    operators: int = 8,
    trials: int = 6,
    rate: float = 30.0,
    gaze_loss: float = 0.1,
    seed: int = 0,
) -> Sewing:
    """Simulate operators who repeat two tasks on a sewing machine, and learn.

    The design follows the experiment of Chen, Nakamura and Kondo (arXiv:2003.03025).

    Parameters
    ----------
    operators, trials
        How many people there are, and how often each does each task.
    rate, gaze_loss
        Samples a second, and the share of gaze samples lost. Neither changes the behaviour.

    Examples
    --------
    >>> simulate_sewing(operators=2, trials=3).study.runs.height
    12
    """
    _check(operators, trials, rate, gaze_loss, seed)
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    signals = []
    for index in range(operators):
        name = f"trainee-{index + 1:02}"
        operator = behaviour.recruit(index, np.random.default_rng([seed, index]))
        habits = {"searches": operator.searches, "checks": operator.checks}
        rows["habits"].append({"operator": name, **habits})
        for trial, (number, task) in product(range(1, trials + 1), enumerate(MANUAL, 1)):
            rng = np.random.default_rng([seed, index, trial, number])
            keys = {"run": f"{index + 1:02}-{number}-{trial}", "operator": name, "task": task}
            skill = float(np.clip(operator.skill(trial) + rng.normal(0, 0.04), 0, 1))
            units = behaviour.perform(task, operator, skill, rng)
            rows["runs"].append({**keys, "trial": trial, "simulated": True})
            rows["skill"].append({**keys, "skill": skill})
            rows["units"] += [{**keys, **vars(unit)} for unit in units]
            rows["steps"] += [{**keys, **step} for step in _steps(units, operator, skill, rng)]
            samples = _signals(units, operator, skill, rate, gaze_loss, rng)
            signals.append(pl.DataFrame({"run": keys["run"], **samples}, nan_to_null=True))

    tables = {name: pl.DataFrame(found) for name, found in rows.items()}
    return Sewing(
        study=Study(runs=tables["runs"], steps=tables["steps"], signals=pl.concat(signals)),
        units=tables["units"].drop("strain"),
        skill=tables["skill"],
        difficulty=_difficulty(),
        habits=tables["habits"],
        manual=_manual(),
    )


def _check(operators: int, trials: int, rate: float, gaze_loss: float, seed: int) -> None:
    runs = operators * trials * len(MANUAL)
    if operators < 1 or trials < 1 or runs > _MOST_RUNS:
        raise InputError(
            f"operators is {operators} and trials is {trials}. Give 1 or more of each, "
            f"for at most {_MOST_RUNS:,} runs."
        )
    highest = min(_RATES[1], _MOST_RUN_HERTZ // runs)
    if not _RATES[0] <= rate <= highest:
        raise InputError(f"rate is {rate}. Give {_RATES[0]} to {highest} samples a second.")
    if not 0 <= gaze_loss <= 1:
        raise InputError(f"gaze_loss is {gaze_loss}. Give a share from 0 to 1.")
    check_seed(seed)


def _steps(
    units: list[Unit], operator: Operator, skill: float, rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Every touch in time order, with the one rating that its step got after the trial."""
    touches = [(unit.step, unit.start, unit.end) for unit in units] + behaviour.brushes(units, rng)
    ratings = {step: behaviour.rate_step(step, operator, skill, rng) for step in HOTSPOTS}
    return [
        {
            "step": step,
            "start": start,
            "end": end,
            "x": HOTSPOTS[step].place[0],
            "y": HOTSPOTS[step].place[1],
            "difficulty": ratings[step],
        }
        for step, start, end in sorted(touches, key=lambda touch: touch[1])
    ]


def _signals(
    units: list[Unit],
    operator: Operator,
    skill: float,
    rate: float,
    gaze_loss: float,
    rng: np.random.Generator,
) -> dict[str, Any]:
    time = np.arange(int(units[-1].end * rate) + 1) / rate
    path = movement.gaze_path(units, operator, skill, rng)
    hand = movement.hand_track(time, units, operator, rng)
    head = movement.head_velocity(time, path, operator, skill, rng)
    # The tracker comes last, since it alone draws a number of values that depends on the rate.
    gaze = movement.track_gaze(time, path, gaze_loss, rng)
    names = ("gaze_x", "gaze_y", "hand_x", "hand_y", "head_vx", "head_vy")
    values = np.round(np.hstack([gaze, hand, head]), 3).T
    return {"time": time, **dict(zip(names, values, strict=True))}


def _manual() -> pl.DataFrame:
    rows = [
        (task, str(variant), step)
        for task, orders in MANUAL.items()
        for variant, order in enumerate(orders, 1)
        for step in order
    ]
    return pl.DataFrame(rows, schema=["task", "variant", "step"], orient="row")


def _difficulty() -> pl.DataFrame:
    kinds = {step: hotspot.kind for step, hotspot in HOTSPOTS.items()}
    steps = _manual().select("task", "step").unique(maintain_order=True)
    return steps.with_columns(pl.col("step").replace_strict(kinds).alias("class"))
