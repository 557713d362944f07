"""Turn a statistic into an estimate with an interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats
from praxigram.numerics.bootstrap.loops import draw_runs
from praxigram.numerics.bootstrap.statistics import Statistic
from praxigram.numerics.bootstrap.strata import Strata
from praxigram.numerics.parallel import parallel_each
from praxigram.numerics.seeds import check_seed

RESAMPLES = 50_000
MOST_RESAMPLES = 1_000_000

_ENDS = (0.025, 0.975)
_BATCH_CELLS = 2**17  # A batch's counts stay in the processor's cache.
_BATCH_LIMITS = (16, 2048)
_HELD_CELLS = 2**23  # 64 MiB of resampled values.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Estimate:
    """A statistic with its 95% percentile interval, as three arrays of one shape.

    Single runs show nothing of the spread between runs, so `low` and `high` are NaN where an
    operator has just one run of every task that enters the statistic, and where an interval that
    rests on any single run has no width.
    """

    value: Floats
    low: Floats
    high: Floats


def estimate(
    prepare: Callable[[slice], Statistic],
    operators: Sequence[Strata],
    members: Bools,
    *,
    resamples: int,
    seed: int,
    jobs: int | None,
) -> Estimate:
    """Bootstrap a statistic of one or more operators, each resampled independently.

    `members` (outputs, tasks) says which tasks enter each output, and `prepare` gives the
    statistic for a slice of the outputs. Many outputs are taken a slice at a time, on the same
    draws, which bounds the memory.
    """
    if not 1 <= resamples <= MOST_RESAMPLES:
        raise InputError(f"resamples is {resamples}. Give 1 to {MOST_RESAMPLES:,}.")
    check_seed(seed)
    repeated = np.all([(members & (o.sizes > 1)).any(axis=1) for o in operators], axis=0)
    single = np.any([(members & (o.sizes == 1)).any(axis=1) for o in operators], axis=0)
    value, ends = np.empty(len(members)), np.full((2, len(members)), np.nan)
    step = _HELD_CELLS // resamples
    for start in range(0, len(members), step):
        outputs = slice(start, start + step)
        statistic = prepare(outputs)
        value[outputs] = statistic(*(np.ones((len(o.values), 1)) for o in operators))[:, 0]
        if repeated[outputs].any():
            held = np.empty((len(value[outputs]), resamples))
            _resample(statistic, operators, held, seed, jobs)
            ends[:, outputs] = _interval(held)
            del held
    no_width = np.isclose(ends[0], ends[1], rtol=_ROUNDING, atol=0)
    ends[:, ~repeated | (single & no_width)] = np.nan
    return Estimate(value, ends[0], ends[1])


def _resample(
    statistic: Statistic, operators: Sequence[Strata], held: Floats, seed: int, jobs: int | None
) -> None:
    """Fill `held` (outputs, resamples), in batches whose sizes and seeds the data alone decide."""
    runs = max(len(operator.values) for operator in operators)
    size = int(np.clip(_BATCH_CELLS // runs, *_BATCH_LIMITS))
    resamples = held.shape[1]
    batches = -(-resamples // size)
    states = np.random.SeedSequence(seed).generate_state(batches * len(operators), np.uint64)

    def resampled(batch: int) -> Floats:
        draws = min(size, resamples - batch * size)
        counts = [np.zeros((len(operator.values), draws)) for operator in operators]
        for operator, state, drawn in zip(operators, states[batch::batches], counts, strict=True):
            draw_runs(operator.sizes, state, drawn)
        return statistic(*counts)

    def hold(batch: int, values: Floats) -> None:
        held[:, batch * size : (batch + 1) * size] = values

    parallel_each(resampled, range(batches), hold, jobs=jobs)


def _interval(held: Floats) -> Floats:
    """What np.quantile gives for each row, but sorting in place, which is faster."""
    held.sort()
    places = np.multiply(_ENDS, held.shape[1] - 1)
    below, above = held[:, np.floor(places).astype(int)], held[:, np.ceil(places).astype(int)]
    ends: Floats = (below + (above - below) * (places % 1)).T
    return ends
