"""How well an order explains the runs.

A run takes its next step evenly from those whose prerequisites are done. Now and then it slips,
and takes one of the others. A careful run hardly ever does; a careless run, at a rate to be found.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.kernels import kernel
from praxigram.tasks.order.sample import Sample
from praxigram.tasks.order.saved import Noise

_CAREFUL_SLIP = 0.0005
# Weak priors, each a mean and the number of observations that it is worth.
_SLIP, _SLIP_WEIGHT = 0.1, 50.0
_CARELESS_IF_SKIPPING, _CARELESS_WEIGHT = 0.7, 8.0
# Past this, "an order that is mostly ignored" would explain runs that have none.
_MOST_SLIP = 0.3
_ROUNDS = 100


@dataclass(frozen=True)
class Rates:
    """A careless run's slip rate, and the careless share of complete and of skipping runs."""

    slip: float
    careless: Floats


class Likelihood:
    """Scores transitively closed graphs against one sample."""

    def __init__(self, sample: Sample) -> None:
        self._codes = np.concatenate(sample.orders)
        self._bounds = np.cumsum([0, *map(len, sample.orders)])
        self._counts = sample.counts
        self._logs = np.log(np.arange(len(sample.steps) + 1).clip(1))
        usual = 2 * sample.sightings() >= sample.counts.sum()
        skipping = np.add.reduceat(usual[self._codes], self._bounds[:-1]) < usual.sum()
        self._skipping = skipping.astype(np.int64)
        # Where many runs skip steps, the complete ones are less to be trusted too.
        if_complete = np.clip(0.8 * np.average(skipping, weights=sample.counts), 0.02, 0.5)
        self.prior = Rates(_SLIP, np.array([if_complete, _CARELESS_IF_SKIPPING]))

    def score(self, closed: Bools, rates: Rates) -> float:
        """The log-likelihood of the runs, plus the log-prior of the rates."""
        choices, held, slips = self.tally(closed)
        runs = np.logaddexp(*self._by_kind(held, slips, rates)) - choices
        prior = _SLIP_WEIGHT * _log_beta(rates.slip, _SLIP)
        prior += _CARELESS_WEIGHT * _log_beta(rates.careless, self.prior.careless)
        return float((runs * self._counts).sum()) + prior

    def fit(self, closed: Bools) -> tuple[Rates, Noise]:
        """The rates that suit a graph best, by expectation-maximisation, and their summary."""
        _, held, slips = self.tally(closed)
        rates, runs = self.prior, np.bincount(self._skipping, self._counts, 2)
        for _ in range(_ROUNDS):
            careful, careless = self._by_kind(held, slips, rates)
            weights = self._counts * expit(careless - careful)
            slipped, chances = (weights * slips).sum(), (weights * (held + slips)).sum()
            slip = (slipped + _SLIP_WEIGHT * _SLIP) / (chances + _SLIP_WEIGHT)
            found = np.bincount(self._skipping, weights, 2) + _CARELESS_WEIGHT * self.prior.careless
            rates = Rates(min(float(slip), _MOST_SLIP), found / (runs + _CARELESS_WEIGHT))
        share = float(weights.sum() / runs.sum())
        return rates, Noise(careless=round(share, 3), slip=round(rates.slip, 3))

    def tally(self, closed: Bools) -> Floats:
        """(3, orders): the summed log of the number of choices; chances to slip let pass; slips."""
        tallies = np.zeros((3, len(self._counts)))
        work = np.zeros((3, len(closed)), np.int64)
        _tally(self._codes, self._bounds, closed.T.copy(), self._logs, work, tallies)
        return tallies

    def _by_kind(self, held: Floats, slips: Floats, rates: Rates) -> tuple[Floats, Floats]:
        careful = held * np.log1p(-_CAREFUL_SLIP) + slips * np.log(_CAREFUL_SLIP)
        careless = held * np.log1p(-rates.slip) + slips * np.log(rates.slip)
        share = rates.careless[self._skipping]
        return careful + np.log1p(-share), careless + np.log(share)


def _log_beta(rate: Floats | float, mean: Floats | float) -> float:
    return float(np.sum(mean * np.log(rate) + (1 - mean) * np.log1p(-rate)))


@kernel
def _tally(codes: Ints, bounds: Ints, needs: Bools, logs: Floats, work: Ints, out: Floats) -> None:
    """Replay each run. Only its own steps count, so a skipped step blocks nothing.

    `clear[j]` is the turn from which the run's j-th step blocks no other, and `opened[i]` the
    number of steps that become available at turn i. A step taken too early never does.
    """
    clear, opened, slipped = work[0], work[1], work[2]
    for run in range(len(bounds) - 1):
        first, length = bounds[run], bounds[run + 1] - bounds[run]
        for turn in range(length):
            clear[turn], opened[turn] = turn + 1, 0
        for turn in range(length):
            step, ready, overtaken, last = codes[first + turn], 0, 0, 0
            for other in range(length):
                if needs[step, codes[first + other]]:
                    if clear[other] > ready:
                        ready = clear[other]
                    if other > turn:
                        overtaken, last = overtaken + 1, other
            slipped[turn] = ready > turn
            if ready <= turn:
                opened[ready] += 1
            elif overtaken == 1:
                # One step put off is one slip, however many later steps needed it.
                clear[last] = turn + 1
        available = 0
        for turn in range(length):
            available += opened[turn]
            blocked = length - turn - available
            if slipped[turn]:
                out[0, run] += logs[blocked]
                out[2, run] += 1
            else:
                out[0, run] += logs[available]
                out[1, run] += blocked > 0
                available -= 1
