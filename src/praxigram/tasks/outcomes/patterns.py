"""The patterns of steps that go with failure.

Each pattern gets a one-sided Cochran-Mantel-Haenszel statistic, with tasks as strata. Shuffling the
outcomes within tasks gives the largest statistic that chance makes among all patterns, which
corrects for the search (Westfall and Young's max-T).
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Bools, Floats
from praxigram.stats.inference import LEVEL, permutation_p
from praxigram.tasks.outcomes.cases import Case, Cases
from praxigram.tasks.outcomes.ways import Bags

KINDS = ("no steps", "tool error", "stopped early", "loop", "skipped", "extra", "repeated", "order")
"""The kinds of pattern. Of two that mark much the same runs, the earlier kind is named."""

PATTERNS: dict[str, Any] = {
    **dict.fromkeys(("task", "kind", "step"), str),
    "steps": list[str],
    **dict.fromkeys(("tasks", "runs", "failed", "other_runs", "other_failed"), int),
    **dict.fromkeys(("difference", "difference_at_same_length", "auc", "length_auc"), float),
    **dict.fromkeys(("z", "p_adjusted"), float),
    **dict.fromkeys(("rank", "echoes"), int),
}

_SHUFFLES = 999
# With fewer runs, no split of a task's own is rare enough to outlast the correction.
_FEWEST_ALONE = 8
_MOST_LISTED = 100
# A pattern is an echo if its statistic falls below this, given the patterns ranked above it.
_OWN_Z = 3.0
# From this correlation on, two patterns are two names for one thing. Both were set by judgement.
_SYNONYMS = 0.9
_LOOP = re.compile(r"(.{1,4}?)\1{2,}", re.S)

Key = tuple[str, tuple[str, ...]]
"""A kind, and the steps that it is about."""


@dataclass(frozen=True)
class Stratum:
    """One task's runs, and the patterns that some but not all of them have, as (runs, patterns)."""

    task: str
    failed: Bools
    lengths: Floats
    columns: dict[Key, int]
    has: Bools

    def scores(self, outcomes: Floats) -> Floats:
        """(..., patterns): the failures among runs with a pattern, less those expected."""
        return np.asarray((outcomes - self.failed.mean()) @ self.has)

    @property
    def variances(self) -> Floats:
        """(patterns,): the hypergeometric variance of the scores."""
        runs = len(self.failed)
        return np.asarray(self.has.var(axis=0) * self.failed.var() * runs**2 / (runs - 1))


class Found(NamedTuple):
    """A pattern, the strata in which it was tested, and its statistic."""

    key: Key
    strata: list[Stratum]
    z: float


class Search(NamedTuple):
    """The table of `PATTERNS`, how many were tried, and in how many runs that could be compared."""

    patterns: pl.DataFrame
    tried: int
    runs: int


def find_patterns(cases: Cases, seed: int) -> Search:
    """The patterns that go with failure beyond chance, in single tasks or pooled over tasks."""
    names, ways = cases.spelled()
    strata = [
        _stratum(task, own, ways[task], names)
        for task, own in cases.tasks.items()
        if len({case.failed for case in own}) == 2
    ]
    tried, maxima = _test(strata, np.random.default_rng(seed))

    def p(one: Found) -> float:
        return float(permutation_p(one.z, maxima))

    tried.sort(key=lambda one: (-round(one.z, 9), _precedence(one.key), one.key))
    clear = [one for one in tried[: 10 * _MOST_LISTED] if p(one) < LEVEL]
    # A pattern is listed once: pooled, unless it is clearer in a single task.
    pooled = {one.key: one.z for one in clear if len(one.strata) > 1}
    clear = [one for one in clear if len(one.strata) > 1 or one.z > pooled.get(one.key, 0)]
    rows = [
        _described(one) | {"p_adjusted": p(one), "rank": rank, "echoes": echo}
        for rank, (one, echo) in enumerate(_ranked(clear[:_MOST_LISTED], strata), 1)
    ]
    return Search(pl.DataFrame(rows, PATTERNS), len(tried), sum(len(s.failed) for s in strata))


def _stratum(task: str, cases: Sequence[Case], ways: list[str], names: list[str]) -> Stratum:
    keys, columns = zip(*_patterns(cases, ways, names), strict=True)
    has = np.column_stack(columns)
    varied = np.flatnonzero(has.any(axis=0) & ~has.all(axis=0))
    return Stratum(
        task,
        np.array([case.failed for case in cases]),
        np.log1p([len(way) for way in ways]),
        {keys[column]: at for at, column in enumerate(varied)},
        has[:, varied],
    )


def _patterns(
    cases: Sequence[Case], ways: list[str], names: list[str]
) -> Iterator[tuple[Key, Bools]]:
    """Every pattern, with the runs that have it. None depends on an outcome."""
    bags = Bags.of(ways)
    steps = [names[code] for code in bags.codes.tolist()]
    done = bags.counts > 0
    yield ("no steps", ()), np.array([not way for way in ways])
    ends = np.array([ord(way[-1]) if way else -1 for way in ways])[:, None] == bags.codes
    # A run that only changed its order also ends on an unusual step, but has got as far.
    reach, onward = done.sum(axis=1, keepdims=True), done & ~ends
    short = reach + 0.5 < (reach * onward).sum(axis=0) / onward.sum(axis=0).clip(1)
    early = (ends & short & (ends.sum(axis=0) < onward.sum(axis=0))).any(axis=1, keepdims=True)
    yield ("stopped early", ()), early[:, 0]
    for at in np.flatnonzero(ends[~early[:, 0]].any(axis=0)):
        yield ("stopped early", (steps[at],)), early[:, 0] & ~done[:, at]
    for kind, has in (("skipped", ~done), ("extra", done), ("repeated", bags.counts > 1)):
        yield from (((kind, (step,)), has[:, at]) for at, step in enumerate(steps))
    for earlier, later, has in zip(*(part.T for part in bags.orders()), strict=True):
        yield ("order", (steps[earlier], steps[later])), has
    loops = [{_cycle(block, names) for block in _LOOP.findall(way)} for way in ways]
    errors = [{(step,) for step in case.errors} for case in cases]
    for kind, marks in (("loop", loops), ("tool error", errors)):
        for about in sorted(set().union(*marks)):
            yield (kind, about), np.array([about in own for own in marks])
        yield (kind, ()), np.array([bool(own) for own in marks])


def _cycle(block: str, names: list[str]) -> tuple[str, ...]:
    """The steps of a loop, the same wherever a run entered it."""
    return tuple(names[ord(s)] for s in min(block[at:] + block[:at] for at in range(len(block))))


def _test(strata: list[Stratum], random: np.random.Generator) -> tuple[list[Found], Floats]:
    """Every test, and the largest statistic of each shuffle."""
    counts = Counter(key for stratum in strata for key in stratum.columns)
    shared = {key: at for at, key in enumerate(key for key in counts if counts[key] > 1)}
    homes: list[list[Stratum]] = [[] for _ in shared]
    # Row 0 is the data, and the others are the shuffles.
    sums, variances = np.zeros((1 + _SHUFFLES, len(shared)), order="F"), np.zeros(len(shared))
    tried, maxima = list[Found](), np.zeros(_SHUFFLES)
    for stratum in strata:
        outcomes = np.tile(stratum.failed.astype(float), (1 + _SHUFFLES, 1))
        outcomes[1:] = random.permuted(outcomes[1:], axis=1)
        scores, spread = stratum.scores(outcomes), stratum.variances
        if len(stratum.failed) >= _FEWEST_ALONE:
            z = scores / np.sqrt(spread)
            tried += (Found(key, [stratum], z[0, at]) for key, at in stratum.columns.items())
            maxima = np.maximum(maxima, z[1:].max(axis=1, initial=0))
        own = [at for key, at in stratum.columns.items() if key in shared]
        places = [shared[key] for key in stratum.columns if key in shared]
        sums[:, places] += scores[:, own]
        variances[places] += spread[own]
        for place in places:
            homes[place].append(stratum)
    sums /= np.sqrt(variances)
    tried += map(Found, shared, homes, sums[0])
    return tried, np.maximum(maxima, sums[1:].max(axis=1, initial=0))


def _precedence(key: Key) -> tuple[bool, int]:
    kind, steps = key
    return not steps and kind != "no steps", KINDS.index(kind)


def _centred(values: Floats | Bools) -> Floats:
    return np.asarray(values - values.mean())


def _ranked(clear: list[Found], strata: list[Stratum]) -> list[tuple[Found, int | None]]:
    """Forward selection, so that one cause's side effects do not crowd out the next cause.

    The patterns that add nothing come last, each with the rank of the one that it most resembles.
    """
    if not clear:
        return []
    ends = np.cumsum([len(stratum.failed) for stratum in strata])
    span = {s.task: slice(end - len(s.failed), end) for s, end in zip(strata, ends, strict=True)}
    x = np.zeros((ends[-1], len(clear)))
    for at, one in enumerate(clear):
        for stratum in one.strata:
            x[span[stratum.task], at] = _centred(stratum.has[:, stratum.columns[one.key]])
    y = np.concatenate([_centred(stratum.failed) for stratum in strata])
    noise = np.concatenate([np.full(len(s.failed), s.failed.var(ddof=1)) for s in strata])
    x /= np.linalg.norm(x, axis=0)
    likeness = x.T @ x

    def best_name(at: int) -> int:
        """Among a pattern's synonyms, the first of the earliest kind that names a step."""
        keys = {int(n): clear[n].key for n in np.flatnonzero(likeness[at] >= _SYNONYMS)}
        fresh = (n for n in keys if n == at or np.linalg.norm(x[:, n]) > 0.1)
        return min(fresh, key=lambda n: (_precedence(keys[n]), n))

    leading = [best_name(0)]
    while True:
        unit = x[:, leading[-1]] / np.linalg.norm(x[:, leading[-1]])
        x = x - np.outer(unit, unit @ x)
        z = (y @ x / np.sqrt(noise @ x**2 + 1e-9)).round(6)
        if z.max() < _OWN_Z:
            break
        leading.append(best_name(int(z.argmax())))
    echoes = (at for at in range(len(clear)) if at not in leading)
    return [
        *((clear[at], None) for at in leading),
        *((clear[at], 1 + int(np.abs(likeness[at, leading]).argmax())) for at in echoes),
    ]


def _described(found: Found) -> dict[str, Any]:
    (kind, steps), strata, z = found
    marks = [stratum.has[:, stratum.columns[found.key]] for stratum in strata]
    has, failed = np.concatenate(marks), np.concatenate([s.failed for s in strata])
    x = np.concatenate([_centred(own) for own in marks])
    length = np.concatenate([_centred(stratum.lengths) for stratum in strata])
    apart = x - length * (x @ length) / max(length @ length, 1e-12)
    # Where length all but gives the pattern away, the two cannot be told apart.
    adjusted = np.clip(apart @ failed / (apart @ apart), -1, 1) if apart @ apart > 1 else None
    length_auc = _within_auc([stratum.lengths for stratum in strata], strata)
    return {
        "task": strata[0].task if len(strata) == 1 else None,
        "kind": kind,
        "step": steps[0] if steps else None,
        "steps": list(steps),
        "tasks": len(strata),
        "runs": has.sum(),
        "failed": (has & failed).sum(),
        "other_runs": (~has).sum(),
        "other_failed": (~has & failed).sum(),
        "difference": x @ failed / (x @ x),
        "difference_at_same_length": adjusted,
        "auc": _within_auc([own.astype(float) for own in marks], strata),
        "length_auc": max(length_auc, 1 - length_auc),
        "z": z,
    }


def _within_auc(values: list[Floats], strata: list[Stratum]) -> float:
    """How often a failure has a higher value than a success of its task. Ties count half."""
    wins = pairs = 0.0
    for own, stratum in zip(values, strata, strict=True):
        good, bad = np.sort(own[~stratum.failed]), own[stratum.failed]
        wins += (good.searchsorted(bad, "left") + good.searchsorted(bad, "right")).sum() / 2
        pairs += len(good) * len(bad)
    return wins / pairs
