"""Learn a simulator, and cross-validate its forecasts against simpler baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.parallel import parallel_map
from praxigram.shapes.motion.dynamics import Dynamics, directions, influence, lengths
from praxigram.shapes.motion.episodes import HORIZONS, STEPS, Clock, Episodes, cut_episodes
from praxigram.shapes.motion.fitting import (
    BOUNDARY,
    DRIVER_VELOCITY,
    fit_centre_rule,
    fit_outline_rule,
)
from praxigram.shapes.tracking.frames import Frames
from praxigram.study import Omission
from praxigram.study.result import run_names
from praxigram.wording import figure, listed

TERM_NAMES = {DRIVER_VELOCITY: "the driver's velocity", BOUNDARY: "the arena's boundary"}

_RIVALS = {
    "damped_velocity": "lets the velocity fade",
    "rule_based": "turns the group away from a near driver",
    "static": "goes by the driver's place alone",
}

_MOST_FOLDS = 8
_BLOCKS = 5
_FEWEST_TRAINED = 8
_FEWEST_CLUSTERS = 5
_RESAMPLES = 2000
_LEAST_GAIN = 0.005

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
    fit = fit_centre_rule(episodes, tested.terms)
    model = Dynamics(
        course=fit.course,
        form=fit_outline_rule(frames, frames.driver, clock, fit.course),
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
        (n,): the units that are resampled, since neighbouring episodes overlap.
    """

    by: str
    tests: list[Bools]
    trains: list[Bools]
    clusters: Ints


@dataclass(frozen=True)
class Validation:
    """The table of forecast errors, each optional term's gain, and the terms that are kept."""

    forecast: pl.DataFrame
    gains: dict[str, float]
    terms: tuple[str, ...]


def make_folds(frames: Frames, clock: Clock, episodes: Episodes) -> Folds:
    """Hold out by trial where there are several, else by run, else by blocks of time."""
    run = frames.run[episodes.frame]
    blocks = np.arange(len(episodes)) * _BLOCKS // len(episodes)
    clusters = _numbered(run if len(set(run)) >= _FEWEST_CLUSTERS else run * _BLOCKS + blocks)
    trial = frames.runs["trial"].rank("dense").fill_null(0).to_numpy().astype(np.int64)[run]
    groupings = {"trial": np.where(trial > 0, -trial, run)} if len(set(trial) - {0}) > 1 else {}
    for by, groups in (groupings | {"run": run}).items():
        fold = _numbered(groups) % _MOST_FOLDS
        tests = [fold == k for k in range(fold.max() + 1)]
        if all((~test).sum() >= _FEWEST_TRAINED for test in tests):
            return Folds(by, tests, [~test for test in tests], clusters)

    # An episode that overlaps a held-out one would give away part of its future.
    time, span = clock.time[episodes.frame], STEPS * episodes.step
    tests = [blocks == k for k in range(_BLOCKS)]
    trains = [(time <= time[t][0] - span) | (time >= time[t][-1] + span) for t in tests]
    return Folds("block of time", tests, trains, clusters)


def _numbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def validate(episodes: Episodes, folds: Folds, *, seed: int, jobs: int | None) -> Validation:
    """Forecast every episode from the other folds, without the driver's future path.

    The optional terms that a fold is scored with are chosen on the other folds' errors.
    """
    splits = [(episodes[a], episodes[b]) for a, b in zip(folds.trains, folds.tests, strict=True)]
    paths = [extrapolate_driver(train, test) for train, test in splits]
    order = np.argsort(np.concatenate([np.flatnonzero(test) for test in folds.tests]))

    def fold_errors(terms: tuple[str, ...], k: int) -> Floats:
        train, test = splits[k]
        return test.errors(fit_centre_rule(train, terms).centres(test, paths[k]))

    tried: dict[tuple[str, ...], Floats] = {}
    for terms in ((), (DRIVER_VELOCITY,), (BOUNDARY,)):
        work = partial(fold_errors, terms)
        parts = parallel_map(work, range(len(splits)), jobs=jobs, label="Testing forecasts")
        tried[terms] = np.vstack(parts)[order]

    ours = np.empty_like(tried[()])
    for k, test in enumerate(folds.tests):
        chosen = _select_terms(tried, folds.clusters, ~test)[1]
        ours[test] = tried[chosen][test] if chosen in tried else fold_errors(chosen, k)
    errors = {"praxigram": ours}
    for name, baseline in BASELINES.items():
        parts = [b.errors(baseline(a, b, path)) for (a, b), path in zip(splits, paths, strict=True)]
        errors[name] = np.vstack(parts)[order]
    table = _table(errors, folds.clusters, episodes.step, seed)
    return Validation(
        table, *_select_terms(tried, folds.clusters, np.ones(len(episodes), dtype=bool))
    )


def _select_terms(
    tried: dict[tuple[str, ...], Floats], clusters: Ints, rows: Bools
) -> tuple[dict[str, float], tuple[str, ...]]:
    """Each term's gain, averaged over the horizons, and the terms whose gain is firm."""
    plain, labels = tried[()][rows], _numbered(clusters[rows])
    gains, kept = {}, []
    for term in (DRIVER_VELOCITY, BOUNDARY):
        each = _ratio(plain - tried[term,][rows], plain.mean(axis=0)).mean(axis=1)
        gains[term] = float(each.mean())
        error = np.linalg.norm(np.bincount(labels, each - each.mean())) / len(each)
        if gains[term] > max(float(error), _LEAST_GAIN):
            kept.append(term)
    return gains, tuple(kept)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0))


def _table(errors: dict[str, Floats], clusters: Ints, step: float, seed: int) -> pl.DataFrame:
    count = int(clusters.max()) + 1
    rng = np.random.default_rng(seed)
    draws = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES).astype(np.float64)
    rows = []
    for h, steps in enumerate(HORIZONS):
        ours = np.bincount(clusters, errors["praxigram"][:, h]).astype(np.float64)
        for name, error in errors.items():
            theirs = np.bincount(clusters, error[:, h])
            gain: list[float | None] = [None] * 3
            if name != "praxigram" and theirs.any():
                resampled = _ratio(draws @ (theirs - ours), draws @ theirs)
                gain = [1 - ours.sum() / theirs.sum(), *np.quantile(resampled, [0.025, 0.975])]
            rows.append((float(f"{steps * step:.6g}"), name, error[:, h].mean(), *gain))
    numbers = dict.fromkeys(("error", "gain", "gain_low", "gain_high"), pl.Float64)
    return pl.DataFrame(rows, {"horizon": pl.Float64, "model": pl.String, **numbers}, orient="row")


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
