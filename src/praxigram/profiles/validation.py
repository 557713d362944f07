"""The validation loop: every algorithm at every k, with its quality and its stability."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.parallel import parallel_map, worker_count
from praxigram.numerics.partitions import checked_points
from praxigram.numerics.seeds import check_seed
from praxigram.profiles.algorithms.protocol import Space
from praxigram.profiles.algorithms.registry import (
    ALGORITHMS,
    checked_algorithms,
    checked_ks,
    partition,
)
from praxigram.profiles.measures import MEASURES, measure_partition, measure_partitions
from praxigram.profiles.paper_rule import choose_by_paper
from praxigram.wording import counted

__all__ = [
    "ALGORITHMS",
    "SAMPLE_ROWS",
    "Candidates",
    "fit_candidates",
    "measure_partition",
    "validate",
]

SAMPLE_ROWS = 4000
_MATRIX_BYTES = 600_000_000


@dataclass(frozen=True)
class Candidates:
    """The partitions that were tried, and their measures.

    Attributes
    ----------
    table
        A row for each algorithm and k: algorithm, k, dunn, silhouette, ch, connectivity, apn, ad,
        adm and fom. An undefined measure is null. All are null where the algorithm found fewer
        than k clusters, or where k is not below the number of rows.
    labels
        Each candidate's clusters, (candidates, len(rows)), numbered from 0 by first appearance.
    rows
        The rows that were clustered and measured, ascending: all of them up to `SAMPLE_ROWS`, and
        a seeded sample of that many beyond.
    """

    table: pl.DataFrame
    labels: Ints
    rows: Ints


def fit_candidates(
    points: ArrayLike,
    *,
    algorithms: Iterable[str] = ALGORITHMS,
    ks: Iterable[int] = range(3, 9),
    seed: int = 0,
    jobs: int | None = None,
) -> Candidates:
    """Cluster `points` with each algorithm at each k, and measure every result.

    Stability needs the table clustered again without each column, so time grows as n² d² at worst.
    Past `SAMPLE_ROWS` rows, all the work is done on a sample of that many.
    A candidate does not depend on `jobs`, nor on which other candidates are asked for.

    Parameters
    ----------
    points
        Finite numbers, (n, d), a row for each run. They are not scaled. With one column, the
        stability measures are null.
    algorithms
        Names from `ALGORITHMS`.
    ks
        Numbers of clusters, 2 or more. The default is that of the operator-profiles paper.
    seed
        Only SOM and the sample are random.
    jobs
        The number of threads; by default, one per core.
    """
    table = checked_points(points)
    names, counts = checked_algorithms(algorithms), checked_ks(ks)
    check_seed(seed)
    if len(table) <= min(counts):
        raise InputError(
            f"The table has {counted(len(table), 'row')}, too few for {min(counts)} clusters. "
            f"Give at least {min(counts) + 1} rows."
        )
    rows = sample_rows(len(table), seed, SAMPLE_ROWS)
    table = table[rows]
    fits = _fit_tables(table, names, counts, seed, jobs)
    labels = fits[0]
    reduced = np.stack(fits[1:], axis=1) if len(fits) > 1 else None
    keys = pl.DataFrame(list(product(names, counts)), schema=["algorithm", "k"], orient="row")
    complete = pl.col("k") == pl.Series(labels.max(axis=1) + 1)
    measured = keys.hstack(measure_partitions(table, labels, reduced, jobs=jobs))
    return Candidates(measured.with_columns(pl.when(complete).then(pl.col(MEASURES))), labels, rows)


def validate(
    array: ArrayLike,
    *,
    algorithms: Iterable[str] = ALGORITHMS,
    ks: Iterable[int] = range(3, 9),
    seed: int = 0,
    jobs: int | None = None,
) -> pl.DataFrame:
    """Measure every candidate clustering of `array`, and mark the one the paper's rule selects.

    The arguments are those of `fit_candidates`. The result is its table, with the boolean column
    `selected`. Raises `InputError` if no candidate is valid.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> runs = np.repeat(np.eye(4), 20, axis=0) + rng.normal(0, 0.05, (80, 4))
    >>> candidates = validate(runs)
    >>> candidates.height, candidates.filter("selected")["k"].item()
    (30, 4)
    """
    table = fit_candidates(array, algorithms=algorithms, ks=ks, seed=seed, jobs=jobs).table
    return table.with_columns(selected=pl.int_range(pl.len()) == choose_by_paper(table).index)


def sample_rows(n: int, seed: int, most: int) -> Ints:
    """All n rows, or past `most` a seeded sample of that many, ascending."""
    if n <= most:
        return np.arange(n)
    # A child generator shares no numbers with those of the algorithms.
    (rng,) = np.random.default_rng(seed).spawn(1)
    return np.sort(rng.choice(n, most, replace=False))


def _fit_tables(
    points: Floats, algorithms: list[str], ks: list[int], seed: int, jobs: int | None
) -> list[Ints]:
    """Labels (candidates, n) for the full table, then for the table without each column."""
    n, d = points.shape

    def fit_table(number: int) -> Ints:
        space = Space(np.delete(points, number - 1, axis=1) if number else points)
        return np.vstack([partition(space, a, ks, seed=seed, stream=number) for a in algorithms])

    # A worker holds up to one n × n matrix, so many cores must not mean many gigabytes.
    workers = min(worker_count(jobs), max(1, _MATRIX_BYTES // (8 * n * n)))
    return parallel_map(fit_table, range(d + 1 if d > 1 else 1), jobs=workers, label="Clustering")
