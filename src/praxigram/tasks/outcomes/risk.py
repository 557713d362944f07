"""A run's chance of failure, from the runs whose outcomes are known.

It is stacked generalisation (Wolpert, 1992). Nearest-neighbour and naive Bayes predictors compare a
run with the others, and a logistic regression on their held-out values weighs and calibrates them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.special import expit, logit

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.tasks.outcomes.model import LONGEST_RECORD, PREDICTORS, Outcomes, Record, Weights
from praxigram.tasks.outcomes.ways import Bags, Successes, as_way

# These are round numbers set by judgement. The regression rescales what they give.
_BANDWIDTH = 0.1
_RELATED_TASKS, _RELATED_RUNS = 10, 200
_PRIOR_RUNS = 1.0
_SHARPNESS = 4
_IDLE_ODDS = 10
# The precision of a normal prior on each weight.
_RIDGE = 1.0
# Operators are held out whole from this many on, so that no operator vouches for themselves.
_FEWEST_OPERATORS = 3
# How many lengths of unfinished runs are learned from, over all tasks, and from how many tasks.
_CUTS, _MOST_CUT_TASKS = 24, 300
_BATCH = 1_000
_DEEPEST = 6


class Pool(NamedTuple):
    """The runs that a task's runs are compared with: its `own` first, then related tasks'.

    `closeness` is 1 for its own runs, and else the similarity of the tasks.
    """

    records: list[Record]
    ways: list[str]
    failed: Bools
    closeness: Floats
    own: int


class Comparison(NamedTuple):
    """A run against its task's successes.

    Attributes
    ----------
    left_at, nearest
        As `Successes.departure` gives them. None if the task has no success.
    """

    risk: float
    left_at: int | None = None
    nearest: Record | None = None


class RiskModel:
    """Compares runs with those that `outcomes` remembers."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self._codes = {name: code for code, name in enumerate(outcomes.steps)}
        self._tasks = {name: row for row, name in enumerate(outcomes.runs)}
        self._records = list(outcomes.runs.values())
        self._ways = [[as_way(record.codes) for record in task] for task in self._records]
        failed = [record.failed for task in self._records for record in task]
        self._rate = (sum(failed) + 1) / (len(failed) + 2)
        self._mixed = 0 < sum(failed) < len(failed)
        self._pools: dict[str, Pool] = {}

    def knows(self, task: str | None) -> bool:
        """Whether it can judge this task, which takes runs of it and both outcomes in some task."""
        return task in self._tasks and self._mixed

    def way(self, steps: Sequence[str | None]) -> str:
        """A run's string. All steps that no remembered run has share a character."""
        return as_way(self._codes.get(s or "", len(self._codes)) for s in steps[:LONGEST_RECORD])

    def steps(self, record: Record) -> list[str]:
        """The names of a remembered run's steps."""
        return [self.outcomes.steps[code] for code in record.codes]

    def compare(
        self, task: str, ways: Sequence[str], names: Sequence[tuple[str, str | None]]
    ) -> list[Comparison]:
        """Judge finished runs of one task.

        `names` has each one's run and operator. A remembered run with the same names and steps is
        the run itself, and is left out of its comparison.
        """
        pool = self._pool(task)
        own = zip(pool.records[: pool.own], pool.ways, strict=False)
        known = {((r.run, r.operator), way): at for at, (r, way) in enumerate(own)}
        asked = [(way, known.get((name, way), -1)) for name, way in zip(names, ways, strict=True)]
        distinct = list(dict.fromkeys(asked))
        good = np.flatnonzero(~pool.failed[: pool.own]).tolist()
        successes = Successes([pool.ways[at] for at in good])
        among_good = {place: at for at, place in enumerate(good)}
        found: list[Comparison] = []
        for first in range(0, len(distinct), _BATCH):
            some, selves = zip(*distinct[first : first + _BATCH], strict=True)
            seen = np.array(selves)[:, None] != np.arange(len(pool.ways))
            risks = _chance(self.outcomes.finished, self._predictors(some, pool, seen))
            for risk, way, own_place in zip(risks.tolist(), some, selves, strict=True):
                left_at, at = successes.departure(way, without=among_good.get(own_place))
                found.append(
                    Comparison(risk, left_at, None if at is None else pool.records[good[at]])
                )
        answers = dict(zip(distinct, found, strict=True))
        return [answers[key] for key in asked]

    def so_far(self, task: str, steps: Sequence[str], *, finished: bool = False) -> float:
        """The risk of a run that has had these steps, and goes on unless it has `finished`."""
        way, pool = self.way(steps), self._pool(task)
        pool = pool if finished else _cut(pool, len(way))
        weights = self.outcomes.finished if finished else self.outcomes.under_way
        seen = np.ones((1, len(pool.ways)), bool)
        return float(_chance(weights, self._predictors([way], pool, seen))[0])

    def fitted(self, seed: int) -> Outcomes:
        """The same outcomes, with the weights that best predict each run from the others."""
        if not self._mixed:
            return self.outcomes
        random = np.random.default_rng(seed)
        operators = {record.operator for task in self._records for record in task}
        by_operator = len(operators - {None}) >= _FEWEST_OPERATORS
        cut_tasks = random.permutation(len(self._tasks))[:_MOST_CUT_TASKS]
        cuts = -(-_CUTS // len(cut_tasks))
        whole, begun = [], []
        for task, row in self._tasks.items():
            pool = self._pool(task)
            seen = _held_out(pool, by_operator=by_operator)
            ways, failed = pool.ways[: pool.own], pool.failed[: pool.own]
            whole.append((self._predictors(ways, pool, seen), failed))
            sizes = np.array([len(way) for way in ways])
            # Each moment of each run is as likely to be drawn as any other.
            moments = np.concatenate([np.arange(size + 1) for size in sizes])
            for length in random.choice(moments, cuts * (row in cut_tasks)).tolist():
                going, short = np.flatnonzero(sizes >= length), _cut(pool, length)
                starts = [short.ways[at] for at in going]
                begun.append((self._predictors(starts, short, seen[going]), failed[going]))
        update = {"finished": _regress(whole, 1), "under_way": _regress(begun, 1 / cuts)}
        return self.outcomes.model_copy(update=update)

    @cached_property
    def _profiles(self) -> "scipy.sparse.csr_array":
        """(tasks, steps): in how many runs each step is, as unit vectors of tf-idf."""
        cells = [
            (row, ord(step)) for row, ways in enumerate(self._ways) for w in ways for step in set(w)
        ]
        rows, columns = np.array(cells, np.int64).reshape(-1, 2).T
        shape = len(self._ways), len(self._codes)
        counts = scipy.sparse.csr_array((np.ones(len(cells)), (rows, columns)), shape)
        weighted = scipy.sparse.csr_array(
            counts * np.log1p(shape[0] / (counts > 0).sum(axis=0).clip(1))
        )
        return scipy.sparse.csr_array(
            weighted / np.sqrt(weighted.power(2).sum(axis=1)).clip(1e-9)[:, None]
        )

    @cached_property
    def _folders(self) -> Ints:
        """(tasks, depth): numbers for the folders of names like "bank/pay/3", padded with -1."""
        numbers: dict[tuple[str, ...], int] = {}
        folders = np.full((len(self._tasks), _DEEPEST), -1)
        for name, row in self._tasks.items():
            parts = tuple(name.split("/")[:-1])
            for depth in range(min(len(parts), _DEEPEST)):
                folders[row, depth] = numbers.setdefault(parts[: depth + 1], len(numbers))
        return folders

    def _pool(self, task: str) -> Pool:
        if task in self._pools:
            return self._pools[task]
        row, profiles = self._tasks[task], self._profiles
        span, profile = slice(*profiles.indptr[row : row + 2]), np.zeros(profiles.shape[1])
        profile[profiles.indices[span]] = profiles.data[span]
        folders = self._folders[row] >= 0
        shared = (self._folders == self._folders[row])[:, folders].sum(axis=1)
        cosines = (profiles @ profile * (1 + (shared + 1) / (folders.sum() + 1)) / 2).round(9)
        cosines[row] = 0
        records, ways = list(self._records[row]), list(self._ways[row])
        own, closeness = len(ways), [1.0] * len(ways)
        for other in np.argsort(-cosines, kind="stable")[:_RELATED_TASKS].tolist():
            room = min(own + _RELATED_RUNS - len(ways), len(self._ways[other]))
            if cosines[other] > 0:
                records += self._records[other][:room]
                ways += self._ways[other][:room]
                closeness += [cosines[other]] * room
        failed = np.array([record.failed for record in records])
        pool = self._pools[task] = Pool(records, ways, failed, np.array(closeness), own)
        return pool

    def _predictors(self, ways: Sequence[str], pool: Pool, seen: Bools) -> Floats:
        """(runs, predictors), where each run is compared only with those that it has `seen`."""
        distance = cdist(ways, pool.ways, scorer=Levenshtein.normalized_distance, dtype=np.float64)
        is_own = np.arange(len(pool.ways)) < pool.own
        own, related = seen & is_own, seen * ~is_own * pool.closeness**_SHARPNESS
        kernel = np.exp(-distance / _BANDWIDTH)

        def log_odds(weights: Floats | Bools, prior: Floats | float) -> Floats:
            failures = (weights * pool.failed).sum(axis=1) + _PRIOR_RUNS * prior
            return np.asarray(logit(failures / (weights.sum(axis=1) + _PRIOR_RUNS)))

        def least(values: Floats, among: Bools) -> Floats:
            return np.asarray(values.min(axis=1, where=among, initial=1))

        base = logit(self._rate)
        bags = Bags.of([*pool.ways, *ways])
        has, size = bags.counts > 0, len(pool.ways)
        weights = (own + related) * ~pool.failed
        total = weights.sum(axis=1, keepdims=True)
        usual = weights @ has[:size] / total.clip(1e-9)
        columns = (
            log_odds(own, self._rate) - base,
            log_odds(own * kernel, self._rate) - base,
            log_odds(related * kernel, self._rate) - base,
            least(distance, own & ~pool.failed),
            least(1 - (1 - distance) * pool.closeness, seen & ~pool.failed),
            -least(distance, own & pool.failed),
            (usual**_SHARPNESS * ~has[size:]).max(axis=1, initial=0),
            ((1 - usual) ** _SHARPNESS * has[size:]).max(axis=1, initial=0),
            _trait_evidence(bags, pool.failed, own + related),
        )
        return np.column_stack(columns)


def _trait_evidence(bags: Bags, failed: Bools, weights: Floats) -> Floats:
    """Naive Bayes on the steps done, repeated and ordered, with most traits taken to be idle.

    `bags` has the known runs and then the judged ones, and `weights` is (judged, known). A trait's
    log-likelihood ratio counts by the chance that it matters, as in a spike-and-slab model.
    """
    size = len(failed)
    traits = np.hstack([bags.counts > 0, bags.counts > 1, bags.orders(slice(size))[2]])
    traits = traits[:, traits[:size].any(axis=0)]
    (bad, bad_runs), (good, good_runs) = (
        ((weights * side) @ traits[:size] + 0.5, (weights @ side)[:, None] + 1)
        for side in (failed, ~failed)
    )
    if_bad, if_good, share = bad / bad_runs, good / good_runs, (bad + good) / (bad_runs + good_runs)
    chi_square = (if_bad - if_good) ** 2 / (share * (1 - share) * (1 / bad_runs + 1 / good_runs))
    matters = expit(chi_square / 2 - np.log(_IDLE_ODDS * max(traits.shape[1], 1)))
    ratio = np.log(np.where(traits[size:], if_bad / if_good, (1 - if_bad) / (1 - if_good)))
    # Traits that matter tend to say the same thing, so their sum would overstate it.
    return np.asarray((matters * ratio).sum(axis=1) / np.sqrt(matters.sum(axis=1).clip(1)))


def _cut(pool: Pool, length: int) -> Pool:
    return pool._replace(ways=[way[:length] for way in pool.ways])


def _held_out(pool: Pool, *, by_operator: bool) -> Bools:
    """(own runs, pool): what each of a task's runs may be compared with, to learn the weights."""
    seen = ~np.eye(pool.own, len(pool.ways), dtype=bool)
    if by_operator:
        who = np.array([record.operator or "" for record in pool.records])
        seen &= (who[: pool.own, None] != who) | (who == "")
    return seen


def _chance(weights: Weights, predictors: Floats) -> Floats:
    slopes = np.array([weights.slopes.get(name, 0) for name in PREDICTORS])
    return np.asarray(expit(weights.intercept + predictors @ slopes))


def _regress(parts: Sequence[tuple[Floats, Bools]], weight: float) -> Weights:
    """Ridge logistic regression with no negative slope, where each row has this `weight`.

    Leaving a run out moves the others' failure rate away from its outcome. A negative slope would
    read the outcome back from that.
    """
    from scipy.optimize import minimize

    x, failed = (np.concatenate(part) for part in zip(*parts, strict=True))
    centre = x.mean(axis=0)
    x = np.column_stack([np.ones(len(x)), x - centre])

    def loss(w: Floats) -> tuple[float, Floats]:
        z = x @ w
        value = weight * (np.logaddexp(0, z) - failed * z).sum() + _RIDGE * w @ w / 2
        return value, weight * (expit(z) - failed) @ x + _RIDGE * w

    bounds = [(None, None), *[(0, None)] * len(PREDICTORS)]
    w = minimize(loss, np.zeros(x.shape[1]), jac=True, bounds=bounds, tol=1e-12).x
    slopes = dict(zip(PREDICTORS, w[1:].round(3).tolist(), strict=True))
    return Weights(intercept=round(float(w[0] - w[1:] @ centre), 3), slopes=slopes)
