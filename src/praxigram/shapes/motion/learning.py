"""Learn a simulator from a group's frames, and say how well it forecasts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.shapes.frames import Frames
from praxigram.shapes.motion.course import influence
from praxigram.shapes.motion.dynamics import Dynamics
from praxigram.shapes.motion.episodes import Clock, cut_episodes, lengths
from praxigram.shapes.motion.fitting import BOUNDARY, DRIVER_VELOCITY, fit_course
from praxigram.shapes.motion.form import fit_form
from praxigram.shapes.motion.validation import make_folds, validate
from praxigram.study import Omission
from praxigram.study.result import run_names
from praxigram.wording import figure, listed

TERM_NAMES = {DRIVER_VELOCITY: "the driver's velocity", BOUNDARY: "the arena's boundary"}

_RIVALS = {
    "damped_velocity": "lets the velocity fade",
    "rule_based": "turns the group away from a near driver",
    "static": "goes by the driver's place alone",
}


@dataclass(frozen=True)
class Motion:
    """A learned simulator, and how well it forecast tracks that it had not seen.

    Attributes
    ----------
    forecast
        horizon, model, error (the mean distance from the true centre), gain (the share by which
        the error of `praxigram` is lower than this model's), and gain_low and gain_high (its 95%
        interval).
    terms
        The optional terms in use, of "driver_velocity" and "boundary".
    term_gains
        The share by which each of the two lowered the held-out error.
    held_out, folds, starts
        What was held out ("trial", "run" or "block of time"), in how many folds, and the number
        of moments that were forecast from.
    """

    model: Dynamics
    forecast: pl.DataFrame
    terms: tuple[str, ...]
    term_gains: dict[str, float]
    held_out: str
    folds: int
    starts: int
    time_unit: str
    members: str | None
    driver_role: str | None
    omissions: tuple[Omission, ...]

    def duration(self, time: float) -> str:
        """A time with its unit, for a sentence."""
        return f"{time:g} {'s' if self.time_unit == 's' else 'frame' + 's' * (time != 1)}"

    @property
    def _unmoved(self) -> bool:
        """Whether even a close driver keeps up under a twentieth of the top speed."""
        course = self.model.course
        felt = float(influence(np.array(self.model.distance / 2), course.reach))
        gain = felt * (course.push + course.startle * felt**3 + course.rush * course.driver_speed)
        return gain / course.drag < course.top_speed / 20

    @property
    def terms_remark(self) -> str:
        """Which optional terms the simulator uses."""
        used = [TERM_NAMES[term] for term in self.terms]
        unused = [name for name in TERM_NAMES.values() if name not in used]
        gains = listed(f"{self.term_gains[term]:.1%}" for term in self.terms)
        uses = [f"uses {listed(used)}, which lowered its error by {gains}"] if used else []
        leaves = [f"leaves out {listed(unused)}, which brought no firm gain"] if unused else []
        return f"The simulator {', and '.join(uses + leaves)}."

    @property
    def findings(self) -> tuple[str, ...]:
        """How well it forecasts."""
        last = self.forecast.filter(pl.col("horizon") == pl.col("horizon").max())
        rows = {row["model"]: row for row in last.iter_rows(named=True)}
        best = min(_RIVALS, key=lambda name: rows[name]["error"])
        return (
            f"On tracks that it had not seen, the simulator misses the group's centre "
            f"{self.duration(rows['praxigram']['horizon'])} ahead by "
            f"{figure(rows['praxigram']['error'])} on average. That is "
            f"{_compared(rows['constant_velocity'])} assuming constant velocity, and "
            f"{_compared(rows[best])} the best other simple forecast, which {_RIVALS[best]}.",
            *["The simulated group barely moves away from the driver."] * self._unmoved,
        )


def _compared(row: dict[str, Any]) -> str:
    if row["gain"] is None:
        return "no better than"
    if row["gain_low"] <= 0 <= row["gain_high"]:
        return "not clearly different from"
    if row["gain"] < -1:
        return "far worse than"
    return f"{abs(row['gain']):.0%} {'better' if row['gain'] > 0 else 'worse'} than"


def learn_motion(frames: Frames, *, seed: int = 0, jobs: int | None = None) -> Motion:
    """Learn how a group's velocity and outline respond to its driver.

    Time and memory are linear in the frames: the fits see a capped, evenly spread sample.

    Parameters
    ----------
    seed
        For the intervals. The model does not depend on it.

    Raises
    ------
    InputError
        If there is no driver, the tracks are too short, or the group does not move.
    """
    if frames.driver is None:
        raise InputError("A simulator needs a driver. Give the driver option (--driver).")
    clock = Clock(frames)
    episodes = cut_episodes(frames, frames.driver, clock)
    if not np.quantile(lengths(episodes.velocity), 0.99):
        raise InputError("The group does not move. Give tracks in which it does.")
    folds = make_folds(frames, clock, episodes)
    tested = validate(episodes, folds, seed=seed, jobs=jobs)
    fit = fit_course(episodes, tested.terms)
    model = Dynamics(
        course=fit.course,
        form=fit_form(frames, frames.driver, clock, fit.course),
        walls=fit.walls.tolist(),
        home=np.median(episodes.centre, axis=0).tolist(),
        distance=float(np.median(lengths(episodes.centre - episodes.driver))) or fit.course.core,
    )
    short = np.setdiff1d(frames.run, frames.run[clock.starts(episodes.step)])
    names = run_names(frames.runs[short])
    reason = "from the forecasts only, as it is too short to test the longest on"
    return Motion(
        model=model,
        forecast=tested.forecast,
        terms=tested.terms,
        term_gains=tested.gains,
        held_out=folds.by,
        folds=len(folds.tests),
        starts=len(episodes),
        time_unit=frames.time_unit,
        members=frames.members,
        driver_role=frames.driver_role,
        omissions=(Omission("run", reason, names),) if names else (),
    )
