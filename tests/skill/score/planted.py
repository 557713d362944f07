"""A simulated table of features, in which skill shows where the paper would not look for it."""

from dataclasses import replace

import numpy as np
import polars as pl

from praxigram.skill.measured import Feature, Measured

# Name: channel, and change in the logarithm for one unit of skill. Head variance rises with skill.
PLANTED = {
    "duration": ("time", -0.2),
    "hand_smoothness": ("hand", 0.3),
    "hand_path_length": ("hand", -0.3),
    "gaze_lead": ("gaze", 0.3),
    "head_variance": ("head", 0.2),
}


def planted(*, people=8, tasks=2, trials=6, steps=8, noise=20, seed=0, graded=False):
    """Give a Measured and the true skill of its runs."""
    rng = np.random.default_rng(seed)
    person, task, trial = np.indices((people, tasks, trials)).reshape(3, -1)
    skill = rng.normal(0, 0.5, people)[person] - 2.5 * np.exp(-trial / 1.5)
    skill += rng.normal(0, 0.25, len(skill))
    row, step = np.indices((len(skill), steps)).reshape(2, -1)
    effects = PLANTED | {f"noise_{number}": ("gaze", 0) for number in range(noise)}
    values = {
        name: np.exp(
            effect * skill[row]
            + rng.normal(0, 0.6, (tasks, steps))[task[row], step]
            + rng.normal(0, 0.1, people)[person[row]]
            + rng.normal(0, 0.12, len(skill))[row]
            + rng.normal(0, 0.3, len(row))
        )
        for name, (_, effect) in effects.items()
    }
    runs = pl.DataFrame(
        {
            "run": [f"run-{number}" for number in range(len(skill))],
            "operator": [f"trainee-{number + 1:02}" for number in person],
            "task": [f"task-{number + 1}" for number in task],
            "trial": trial + 1.0,
            "total_duration": np.bincount(row, values["duration"]),
        }
    ).with_columns(grade=pl.Series(skill) if graded else pl.lit(None, pl.Float64))
    units = runs[row, :3].hstack(pl.DataFrame({"run_row": row, "step": step.astype(str)} | values))
    features = tuple(
        Feature(name, name, name.replace("_", " "), (channel,))
        for name, (channel, _) in effects.items()
    )
    return Measured(units, runs, features), skill


def with_runs(measured, **columns):
    return replace(measured, runs=measured.runs.with_columns(**columns))


def blanked(measured, channels, where):
    """Without the features of these channels, in the units that match `where`."""
    names = [one.name for one in measured.features if set(one.channels) & set(channels)]
    present = [name for name in names if name in measured.units.columns]
    return replace(
        measured, units=measured.units.with_columns(pl.when(~where).then(pl.col(present)))
    )


def with_units(measured, units):
    """These units, with the total durations that they add up to."""
    total = np.bincount(units["run_row"], units["duration"])
    return with_runs(replace(measured, units=units), total_duration=total)
