"""Learn a simulator, and cross-validate its forecasts against simpler baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.parallel import parallel_map
from praxigram.shapes.motion.dynamics import Behaviour, Dynamics, directions, influence
from praxigram.shapes.motion.episodes import (
    HORIZONS,
    STEPS,
    Clock,
    Episodes,
    UnlearnableError,
    cut_episodes,
)
from praxigram.shapes.motion.fitting import fit_centre_rule, fit_outline_rule
from praxigram.shapes.motion.selection import Choice, Selection, needs_shrinkage
from praxigram.shapes.tracking.frames import Frames
from praxigram.stats.arrays import codes, group_sums, lengths
from praxigram.stats.inference import Estimate, jackknife
from praxigram.study import Finding, Omission
from praxigram.study.result import run_names

_MOST_FOLDS = 8
_BLOCKS = 5
_FEWEST_TRAINED = 8
_FEWEST_CLUSTERS = 5
# A simple form all but repeats a baseline, and may trail it steadily by a trifle. That is no news.
_TIE = 0.01

Baseline = Callable[[Episodes, Episodes, Floats], Floats]
"""From training episodes, test episodes and the driver's guessed path, centres (n, STEPS, 2)."""

_REWEIGHTINGS = 5
_INERTIAS = (0, 0.5, 1, 2, 4, 8, 16, 32, 64)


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
        The share by which each of the two lowered the held-out error of a resting group.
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

    @property
    def facts(self) -> tuple[Finding, ...]:
        """How well it forecasts at the longest horizon, and how its group behaves."""
        last = self.forecast.filter(pl.col("horizon") == pl.col("horizon").max())
        ours, constant, *others = last.iter_rows(named=True)
        best = min(others, key=lambda row: row["error"])
        values = {
            "horizon": ours["horizon"],
            "time_unit": self.time_unit,
            "error": ours["error"],
            "constant_velocity": constant | {"verdict": _verdict(constant)},
            "best": best | {"verdict": _verdict(best)},
        }
        found = Finding("shape.forecast", values)
        if self.model.behaviour != "resting":
            return found, Finding("shape.behaviour", {"behaviour": self.model.behaviour})
        return found, *[Finding("shape.barely_responds")] * _barely_responds(self.model)

    @property
    def terms_remark(self) -> Finding | None:
        """Which optional terms the simulator uses, if its form has any."""
        if not self.term_gains:
            return None
        rows = [{"term": term, "gain": gain} for term, gain in self.term_gains.items()]
        used = [row for row in rows if row["term"] in self.terms]
        return Finding("shape.terms", {"used": used, "unused": [r for r in rows if r not in used]})


def _verdict(row: dict[str, Any]) -> str:
    """How the simulator compares with the baseline in a row of the forecasts."""
    if row["gain"] is None:
        return "exact"
    if (
        row["gain_low"] is None
        or row["gain_low"] <= 0 <= row["gain_high"]
        or abs(row["gain"]) < _TIE
    ):
        return "unclear"
    return "better" if row["gain"] > 0 else "worse" if row["gain"] >= -1 else "far_worse"


def _barely_responds(model: Dynamics) -> bool:
    """Whether even a close driver keeps up under a twentieth of the top speed."""
    course = model.course
    felt = float(influence(np.array(model.distance / 2), course.reach))
    gain = felt * (course.push + course.startle * felt**3 + course.rush * course.driver_speed)
    return gain / course.drag < course.top_speed / 20


def learn_motion(frames: Frames, *, jobs: int | None = None) -> Motion:
    """Learn how a group's velocity and outline respond to its driver.

    Held-out tracks decide whether the group rests, travels by itself or follows.

    Time and memory are linear in the frames: the fits see a capped sample.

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
        raise UnlearnableError("motionless")
    folds = make_folds(frames, clock, episodes)
    forecast, choice = validate(episodes, folds, jobs=jobs)
    fit = fit_centre_rule(
        episodes, choice.behaviour, choice.terms, shrink=needs_shrinkage(episodes)
    )
    model = Dynamics(
        course=fit.course,
        form=fit_outline_rule(frames, frames.driver, clock, fit.course),
        walls=fit.walls.tolist(),
        home=np.median(episodes.centre, axis=0).tolist(),
        distance=float(np.median(lengths(episodes.centre - episodes.driver))) or fit.course.core,
        behaviour=choice.behaviour,
    )
    short = np.setdiff1d(frames.run, frames.run[clock.starts(episodes.step)])
    names = run_names(frames.runs[short])
    reason = "from the forecasts only, as it is too short to test the longest on"
    return Motion(
        model=model,
        forecast=forecast,
        terms=choice.terms,
        term_gains=choice.term_gains,
        held_out=folds.by,
        folds=len(folds.tests),
        starts=len(episodes),
        time_unit=frames.time_unit,
        members=frames.members,
        driver_role=frames.driver_role,
        omissions=(Omission("run", reason, names, "too_short_to_forecast"),) if names else (),
    )


@dataclass(frozen=True)
class Folds:
    """How the episodes are held out.

    Attributes
    ----------
    by
        "trial", "run" or "block of time".
    tests, trains
        For each fold, which episodes are forecast, and which may be learned from.
    clusters
        (n,): the units of the jackknife, since neighbouring episodes overlap.
    """

    by: str
    tests: list[Bools]
    trains: list[Bools]
    clusters: Ints


def make_folds(frames: Frames, clock: Clock, episodes: Episodes) -> Folds:
    """Hold out by trial where there are several, else by run, else by blocks of time."""
    run = frames.run[episodes.frame]
    blocks = np.arange(len(episodes)) * _BLOCKS // len(episodes)
    clusters = codes(run if len(set(run)) >= _FEWEST_CLUSTERS else run * _BLOCKS + blocks)
    trial = frames.runs["trial"].rank("dense").fill_null(0).to_numpy().astype(np.int64)[run]
    groupings = {"trial": np.where(trial > 0, -trial, run)} if len(set(trial) - {0}) > 1 else {}
    for by, groups in (groupings | {"run": run}).items():
        fold = codes(groups) % _MOST_FOLDS
        tests = [fold == k for k in range(fold.max() + 1)]
        if all((~test).sum() >= _FEWEST_TRAINED for test in tests):
            return Folds(by, tests, [~test for test in tests], clusters)

    # An episode that overlaps a held-out one would give away part of its future.
    time, span = clock.time[episodes.frame], STEPS * episodes.step
    tests = [blocks == k for k in range(_BLOCKS)]
    trains = [(time <= time[t][0] - span) | (time >= time[t][-1] + span) for t in tests]
    return Folds("block of time", tests, trains, clusters)


def validate(episodes: Episodes, folds: Folds, *, jobs: int | None) -> tuple[pl.DataFrame, Choice]:
    """Forecast every episode from the other folds, without the driver's future path.

    The form and terms that a fold is scored with are chosen on the other folds' errors. Gives the
    table of errors, and the choice that all the folds make.
    """
    splits = [(episodes[a], episodes[b]) for a, b in zip(folds.trains, folds.tests, strict=True)]
    paths = [extrapolate_driver(train, test) for train, test in splits]
    order = np.argsort(np.concatenate([np.flatnonzero(test) for test in folds.tests]))

    def fold_errors(behaviour: Behaviour, terms: tuple[str, ...], k: int) -> Floats:
        train, test = splits[k]
        fit = fit_centre_rule(train, behaviour, terms, shrink=needs_shrinkage(episodes))
        return test.errors(fit.centres(test, paths[k]))

    @cache
    def held_out(behaviour: Behaviour, terms: tuple[str, ...]) -> Floats:
        work = partial(fold_errors, behaviour, terms)
        folded = parallel_map(work, range(len(splits)), jobs=jobs, label="Testing forecasts")
        return np.vstack(folded)[order]

    parts = [baseline_errors(a, b, path) for (a, b), path in zip(splits, paths, strict=True)]
    baselines = {name: np.vstack([part[name] for part in parts])[order] for name in BASELINES}
    selection = Selection(episodes, held_out, list(baselines.values()), folds.clusters)
    ours = np.empty((len(episodes), len(HORIZONS)))
    for test in folds.tests:
        choice = selection.choose(~test)
        ours[test] = held_out(choice.behaviour, choice.terms)[test]
    table = _table({"praxigram": ours} | baselines, folds, episodes.step)
    return table, selection.choose(np.ones(len(episodes), dtype=bool))


def baseline_errors(train: Episodes, test: Episodes, path: Floats) -> dict[str, Floats]:
    """Each baseline's errors (n, horizons) on `test`, given the driver's extrapolated `path`."""
    return {name: test.errors(baseline(train, test, path)) for name, baseline in BASELINES.items()}


def _table(errors: dict[str, Floats], folds: Folds, step: float) -> pl.DataFrame:
    sums = {name: group_sums(error, folds.clusters) for name, error in errors.items()}
    rows = []
    for h, steps in enumerate(HORIZONS):
        for name, error in errors.items():
            gain: tuple[float | None, ...] = (None, None, None)
            if name != "praxigram" and error[:, h].any():
                gain = _gain(sums["praxigram"][:, h], sums[name][:, h], len(folds.tests))
            rows.append((float(f"{steps * step:.6g}"), name, error[:, h].mean(), *gain))
    numbers = dict.fromkeys(("error", "gain", "gain_low", "gain_high"), pl.Float64)
    return pl.DataFrame(rows, {"horizon": pl.Float64, "model": pl.String, **numbers}, orient="row")


def _gain(ours: Floats, theirs: Floats, folds: int) -> tuple[float | None, ...]:
    """The share by which one error is lower, and its interval, from the sums of each cluster.

    The jackknife is on the logarithm of their ratio. It sees only how the test tracks vary, so its
    variance gets Nadeau and Bengio's (2003) correction for the folds' shared training tracks.
    """
    ratio = ours.sum() / theirs.sum()
    if min(np.count_nonzero(ours), np.count_nonzero(theirs)) < 2:
        return 1 - ratio, None, None
    log = jackknife(np.log(ratio), np.log((ours.sum() - ours) / (theirs.sum() - theirs)))
    log = Estimate.of(log.value, log.error * np.sqrt(1 + folds / (folds - 1)), log.df)
    return 1 - ratio, 1 - float(np.exp(log.high)), 1 - float(np.exp(log.low))


def extrapolate_driver(train: Episodes, test: Episodes) -> Floats:
    """Extrapolate the driver from the start of each test episode alone: (n, STEPS, 2)."""

    def regressors(e: Episodes) -> Floats:
        away = e.centre - e.driver
        return np.stack([e.driver_velocity, e.velocity, e.trend, away, directions(away)], axis=-1)

    moves = train.path - train.driver[:, None]
    return test.driver[:, None] + _extrapolated(regressors(train), moves, regressors(test))


def _extrapolated(regressors: Floats, moves: Floats, new_regressors: Floats) -> Floats:
    """Mix vectors (n, 2, clues) into each step's move, weighted for the least mean distance."""
    sizes = np.sqrt((regressors**2).mean(axis=(0, 1)))
    sizes[sizes == 0] = 1
    flat = (regressors / sizes).reshape(-1, len(sizes))
    targets = moves.transpose(0, 2, 1).reshape(-1, STEPS)
    products = (flat[:, :, None] * flat[:, None]).reshape(len(flat), -1)
    weights = np.ones_like(targets)
    for _ in range(_REWEIGHTINGS):
        gram = (weights.T @ products).reshape(STEPS, len(sizes), -1)
        mix = (np.linalg.pinv(gram, 1e-10) @ ((weights * targets).T @ flat)[..., None])[..., 0].T
        miss = np.sqrt(((flat @ mix - targets).reshape(-1, 2, STEPS) ** 2).sum(axis=1))
        floor = np.maximum(0.1 * miss.mean(axis=0), 1e-100)
        weights = np.repeat(floor / (miss + floor), 2, axis=0)
    return np.asarray((new_regressors / sizes) @ mix).transpose(0, 2, 1)


def _constant_velocity(_train: Episodes, test: Episodes, _path: Floats) -> Floats:
    times = test.step * np.arange(1.0, STEPS + 1)
    return test.centre[:, None] + test.velocity[:, None] * times[:, None]


def _damped_velocity(train: Episodes, test: Episodes, _path: Floats) -> Floats:
    moves = train.centres - train.centre[:, None]
    ahead = _extrapolated(train.velocity[..., None], moves, test.velocity[..., None])
    return test.centre[:, None] + ahead


def _rule_based(train: Episodes, test: Episodes, path: Floats) -> Floats:
    """One speed, along a mix of the last heading and straight away from a driver within range."""
    speed = float(np.median(lengths(train.velocity)))
    reach = float(np.quantile(lengths(train.centre - train.driver), 0.99))

    def roll(episodes: Episodes, driver: Floats, inertia: float) -> Floats:
        centres, centre = np.empty_like(driver), episodes.centre
        heading = directions(episodes.velocity)
        for k in range(STEPS):
            away = centre - driver[:, k]
            heading = directions(inertia * heading + directions(away))
            centre = centre + episodes.step * speed * heading * (lengths(away) <= reach)[:, None]
            centres[:, k] = centre
        return centres

    inertia = min(_INERTIAS, key=lambda i: train.errors(roll(train, train.path, i)).mean())
    return roll(test, path, inertia)


def _static(train: Episodes, test: Episodes, path: Floats) -> Floats:
    """The velocity as a linear function of the driver's distance alone, with no memory."""
    away = train.centre - train.driver
    scale = lengths(away).mean() or 1.0
    design = np.column_stack([np.ones(len(train)), lengths(away) / scale])
    base, slope = np.linalg.lstsq(design, (train.velocity * directions(away)).sum(axis=1))[0]
    centres, centre = np.empty_like(path), test.centre
    for k in range(STEPS):
        away = centre - path[:, k]
        centre = centre + test.step * (base * directions(away) + slope * away / scale)
        centres[:, k] = centre
    return centres


BASELINES: dict[str, Baseline] = {
    "constant_velocity": _constant_velocity,
    "damped_velocity": _damped_velocity,
    "rule_based": _rule_based,
    "static": _static,
}
