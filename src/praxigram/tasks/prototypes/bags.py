"""What the steps of a whole run say about it: the paper's global features, and two more."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.tasks.sequences import TaskRuns

MAJORITY = 0.3
"""The share of runs from which a hotspot counts as essential here (section 6.4)."""
_NEEDED = 0.5
# Beginners repeat steps, so a repeat must be commoner than a step before it is demanded.
_REPEAT_NEEDED = 0.75


def bags_of(runs: TaskRuns) -> csr_array:
    """(runs, steps): how often each run has each step."""
    places = (runs.run_of_step, runs.codes)
    return csr_array((np.ones(len(runs.codes)), places), shape=(len(runs), len(runs.steps)))


def majority(bags: csr_array) -> Bools:
    """(steps,): which are in at least `MAJORITY` of the runs."""
    return np.asarray((bags > 0).sum(axis=0) / bags.shape[0] >= MAJORITY)


def describe_runs(runs: TaskRuns, bags: csr_array) -> pl.DataFrame:
    """One row per run.

    Returns
    -------
    polars.DataFrame
        unessential (the share of its interactions with minority hotspots), distance (Euclidean,
        from its bag to the mean bag), missing (how many needed steps it lacks) and usualness (how
        often its moves from step to step are made in a run, on average).
    """
    centre = bags.sum(axis=0) / len(runs)
    squares = bags.power(2).sum(axis=1) - 2 * (bags @ centre) + centre @ centre
    return pl.DataFrame(
        {
            "unessential": bags @ ~majority(bags) / np.diff(runs.bounds),
            "distance": np.sqrt(squares.clip(0)).round(6),
            "missing": _missing(bags),
            "usualness": _usualness(runs),
        }
    )


def _missing(bags: csr_array) -> Ints:
    by_step = bags.tocsc()
    needed = np.zeros(bags.shape[1])
    for step in np.flatnonzero(np.diff(by_step.indptr) >= _NEEDED * bags.shape[0]):
        counts = by_step.data[by_step.indptr[step] : by_step.indptr[step + 1]]
        needed[step] = np.quantile(counts, 1 - _REPEAT_NEEDED, method="lower")
    met = bags.copy()
    met.data = np.minimum(bags.data, needed[bags.indices])
    return np.asarray(needed.sum() - met.sum(axis=1), np.int64)


def _usualness(runs: TaskRuns) -> Floats:
    before = np.roll(runs.codes, 1)
    before[runs.bounds[:-1]] = len(runs.steps)
    moves = before * len(runs.steps) + runs.codes
    totals = np.bincount(runs.run_of_step, np.bincount(moves)[moves])
    return np.asarray(totals / np.diff(runs.bounds) / len(runs))
