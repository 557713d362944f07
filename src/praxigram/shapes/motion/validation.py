"""Forecasts of held-out episodes: which optional terms earn a place, and how the models compare."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.parallel import parallel_map
from praxigram.shapes.frames import Frames
from praxigram.shapes.motion.episodes import HORIZONS, STEPS, Clock, Episodes
from praxigram.shapes.motion.fitting import BOUNDARY, DRIVER_VELOCITY, fit_course
from praxigram.shapes.motion.rivals import RIVALS, guess_path

_MOST_FOLDS = 8
_BLOCKS = 5
_FEWEST_TRAINED = 8
_FEWEST_CLUSTERS = 5
_RESAMPLES = 2000
_LEAST_GAIN = 0.005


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
    paths = [guess_path(train, test) for train, test in splits]
    order = np.argsort(np.concatenate([np.flatnonzero(test) for test in folds.tests]))

    def fold_errors(terms: tuple[str, ...], k: int) -> Floats:
        train, test = splits[k]
        return test.errors(fit_course(train, terms).centres(test, paths[k]))

    tried: dict[tuple[str, ...], Floats] = {}
    for terms in ((), (DRIVER_VELOCITY,), (BOUNDARY,)):
        work = partial(fold_errors, terms)
        parts = parallel_map(work, range(len(splits)), jobs=jobs, label="Testing forecasts")
        tried[terms] = np.vstack(parts)[order]

    ours = np.empty_like(tried[()])
    for k, test in enumerate(folds.tests):
        chosen = _judge(tried, folds.clusters, ~test)[1]
        ours[test] = tried[chosen][test] if chosen in tried else fold_errors(chosen, k)
    errors = {"praxigram": ours}
    for name, rival in RIVALS.items():
        parts = [b.errors(rival(a, b, path)) for (a, b), path in zip(splits, paths, strict=True)]
        errors[name] = np.vstack(parts)[order]
    table = _table(errors, folds.clusters, episodes.step, seed)
    return Validation(table, *_judge(tried, folds.clusters, np.ones(len(episodes), dtype=bool)))


def _judge(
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
