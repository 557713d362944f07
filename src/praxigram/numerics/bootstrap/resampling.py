"""The stratified bootstrap: runs are drawn with replacement within each task."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, TypedDict, get_args

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.bootstrap.statistics import Statistic, Strata
from praxigram.numerics.kernels import kernel
from praxigram.numerics.parallel import parallel_each
from praxigram.numerics.seeds import check_seed
from praxigram.stats.arrays import Floats, Ints, sorted_quantiles
from praxigram.stats.inference import LEVEL
from praxigram.wording import listed, quoted

Method: TypeAlias = Literal["small-sample", "percentile"]

MOST_RESAMPLES = 1_000_000

_BATCH_CELLS = 2**17  # A batch's counts stay in the processor's cache.
_BATCH_LIMITS = (16, 2048)
_HELD_CELLS = 2**23  # 64 MiB of resampled values.

# SplitMix64 (Steele, Lea and Flood 2014).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)
_27, _30, _32 = np.uint64(27), np.uint64(30), np.uint64(32)


class Draws(TypedDict):
    """How intervals are made. The results do not depend on `jobs`."""

    interval: Method
    resamples: int
    seed: int
    jobs: int | None


def check_draws(draws: Draws) -> None:
    """Refuse options that no interval can be made with."""
    if draws["interval"] not in get_args(Method):
        choices = listed(map(quoted, get_args(Method)), last="or")
        raise InputError(f"interval is {quoted(draws['interval'])}. Give {choices}.")
    if not 1 <= draws["resamples"] <= MOST_RESAMPLES:
        raise InputError(f"resamples is {draws['resamples']}. Give 1 to {MOST_RESAMPLES:,}.")
    check_seed(draws["seed"])


def quantiles(
    prepare: Callable[[slice], Statistic],
    outputs: int,
    operators: Sequence[Strata],
    draws: Draws,
    *,
    levels: Sequence[float] = (LEVEL / 2, 1 - LEVEL / 2),
    rescaled: bool = False,
) -> Floats:
    """Quantiles of a statistic over resamples of each operator, shape (levels, outputs).

    Parameters
    ----------
    prepare
        Gives the statistic for a slice of the outputs. Many outputs are taken a slice at a time,
        on the same draws, which bounds the memory.
    rescaled
        Draw n - 1 of a task's n runs, and weigh them by n / (n - 1) (Rao and Wu, 1988). Drawing n
        understates a mean's variance by the factor (n - 1) / n.
    """
    found = np.empty((len(levels), outputs))
    step = _HELD_CELLS // draws["resamples"]
    for start in range(0, outputs, step):
        rows = slice(start, min(start + step, outputs))
        held = np.empty((rows.stop - start, draws["resamples"]))
        _resample(prepare(rows), operators, held, draws, rescaled)
        found[:, rows] = sorted_quantiles(held, levels)
        del held
    return found


def _resample(
    statistic: Statistic, operators: Sequence[Strata], held: Floats, draws: Draws, rescaled: bool
) -> None:
    """Fill `held` (outputs, resamples), in batches whose sizes and seeds the data alone decide."""
    runs = max(len(operator.values) for operator in operators)
    size = int(np.clip(_BATCH_CELLS // runs, *_BATCH_LIMITS))
    resamples = held.shape[1]
    batches = -(-resamples // size)
    seeds = np.random.SeedSequence(draws["seed"])
    states = seeds.generate_state(batches * len(operators), np.uint64)

    def resampled(batch: int) -> Floats:
        columns = min(size, resamples - batch * size)
        counts = [np.zeros((len(operator.values), columns)) for operator in operators]
        for operator, state, drawn in zip(operators, states[batch::batches], counts, strict=True):
            draw_runs(operator.sizes, np.maximum(operator.sizes - rescaled, 1), state, drawn)
        return statistic(*counts)

    def hold(batch: int, values: Floats) -> None:
        held[:, batch * size : (batch + 1) * size] = values

    parallel_each(resampled, range(batches), hold, jobs=draws["jobs"])


@kernel
def draw_runs(sizes: Ints, draws: Ints, state: np.uint64, counts: Floats) -> None:
    """Add to each column of `counts` so many `draws` from each task, which weigh as its runs do."""
    start = 0
    for task in range(len(sizes)):
        first, choices, weight = np.uint64(start), np.uint64(sizes[task]), sizes[task] / draws[task]
        for _ in range(draws[task]):
            for column in range(counts.shape[1]):
                state += _STEP
                bits = (state ^ (state >> _30)) * _MIX_1
                bits = (bits ^ (bits >> _27)) * _MIX_2
                counts[first + (((bits >> _32) * choices) >> _32), column] += weight
        start += sizes[task]
