"""Run a check on many simulated studies, and tally how often it was right."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from polars import col

LEAST_COVERAGE = 0.92
MOST_FALSE_CLAIMS = 0.07


class Tally(NamedTuple):
    """Of `trials` chances in one study, `hits` came off."""

    what: str
    kind: Literal["coverage", "false claims", "power"]
    hits: int
    trials: int


def coverage(what: str, low: Any, high: Any, truth: Any) -> Tally:
    """How many intervals hold the truth. One that is withheld, as NaN or None, does not count."""
    low, high, truth = np.broadcast_arrays(*(np.asarray(x, float) for x in (low, high, truth)))
    given = np.isfinite(low) & np.isfinite(high)
    held = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    return Tally(what, "coverage", int((held & given).sum()), int(given.sum()))


def false_claim(what: str, claimed: Any) -> Tally:
    """Whether a study made any of these claims, none of which is true."""
    return Tally(what, "false claims", int(np.any(claimed)), 1)


def power(what: str, claimed: Any) -> Tally:
    """How many of these true claims a study made."""
    return Tally(what, "power", int(np.sum(claimed)), int(np.size(claimed)))


@dataclass(frozen=True)
class Check:
    """One kind of simulated study, on each of several designs.

    Attributes
    ----------
    study
        Simulates one study of a design, analyses it as the product does, and gives its tallies.
    designs
        Anything that `study` takes, and whose `str` describes it.
    share
        The share of the usual number of studies to run, for a slow analysis.
    """

    study: Callable[[Any, np.random.Generator], Iterable[Tally]]
    designs: Sequence[Any]
    share: float = 1.0


def tallies(check: Check, design: Any, seeds: range) -> pl.DataFrame:
    """what, kind, design, studies, hits and trials, summed over one study for each seed."""
    salt = zlib.crc32(f"{check.study.__name__} {design}".encode())
    rows: Iterator[Tally] = (
        tally
        for seed in seeds
        for tally in check.study(design, np.random.default_rng([salt, seed]))
    )
    schema = {"what": str, "kind": str, "hits": int, "trials": int}
    return (
        pl.DataFrame(list(rows), schema, orient="row")
        .group_by("what", "kind", maintain_order=True)
        .agg(col("hits", "trials").sum(), design=pl.lit(str(design)), studies=pl.lit(len(seeds)))
    )


def judged(table: pl.DataFrame) -> pl.DataFrame:
    """Add `rate`, which is null where nothing was claimed, and whether it `misses` its limit."""
    rate = pl.when(col("trials") > 0).then(col("hits") / col("trials"))
    too_few = (col("kind") == "coverage") & (rate < LEAST_COVERAGE)
    too_many = (col("kind") == "false claims") & (rate > MOST_FALSE_CLAIMS)
    return table.with_columns(rate=rate, misses=(too_few | too_many).fill_null(False))


def measure(check: Check, design: Any, studies: int, first_seed: int = 0) -> pl.DataFrame:
    """One design's rates. Chance alone makes some miss, so those get ten times the studies."""
    count = max(round(studies * check.share), 1)
    table = judged(tallies(check, design, range(first_seed, first_seed + count)))
    if not table["misses"].any():
        return table
    more = tallies(check, design, range(first_seed + count, first_seed + 10 * count))
    both = pl.concat([table.select(more.columns), more])
    sums = both.group_by("what", "kind", "design", maintain_order=True).sum()
    return judged(sums.select(more.columns))
