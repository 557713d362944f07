"""How far a run may stray before it is flagged, set on good runs that are each held out in turn.

This is leave-one-out conformal anomaly detection. A run's nonconformity is the surprise of its
departures, as `Judge` adds it up. See docs/methods/task-checks.md.
"""

import math
from collections import Counter

import numpy as np
from scipy.special import bdtr, bdtrc

from praxigram.numerics.arrays import Bools, Floats
from praxigram.stats.inference import LEVEL
from praxigram.tasks.following.judge import Judge
from praxigram.tasks.following.tables import CompiledModel, compiled
from praxigram.tasks.mistakes import find_slips
from praxigram.tasks.model import Basis, TaskModel, Tolerance

# These were chosen with benchmarks/task_alarms.py, for at most 5% of good runs to be flagged.
# The order may flag this share of the good runs, and so may skips, and so may repeats.
_ORDER_ALARMS, _OTHER_ALARMS = 0.04, 0.01
# The worst of n runs is still passed by 1 in n + 1, so the limit is widened by this over n.
_MARGIN = 4.0
# With fewer runs, that none of them breaks a rule says little, so all their surprises count.
_MANY_RUNS = 50
# With fewer runs, a repeat that none of them makes may yet be in over 5% of good runs.
_ENOUGH_FOR_REPEATS = 19
# Careless runs may stray by at most this many departures that no recorded run makes. It was chosen
# on the cooking data, where larger ones lower the F1 of the labelled order errors.
_MOST_UNPRECEDENTED = 1.5
# Runs are careless if this share of them skip something, and either this share of the steps is
# skipped, or as many runs (and two) break the order and some step is skipped by no more than that.
_SKIPPING_RUNS, _SKIPPED_STEPS = 0.07, 0.2
# A step is an option if over this share of the runs do without it, at this p-value.
_OPTIONAL, _CLEARLY = 0.1, 0.01
# A task has standard ways if two of its runs have this chance of taking the same order. It takes
# twice as much where no run skips a step, since nothing else then shows that runs go wrong.
_STANDARD = 0.15
# Runs that break the order are at fault if they are fewer than this. Otherwise the rules are.
_MINORITY = 1 / 3
# Tukey's fence for values that are far out, in interquartile ranges above the upper quartile.
_FAR_OUT = 3.0
_MANY_WAYS = 20
# A rule needs this many runs too.
_FEWEST_RUNS = 3


def calibrate(model: TaskModel, *, vouched: bool) -> Tolerance | None:
    """The tolerance of a model's runs, all of which are good if outcomes have `vouched` for them.

    There is none where nothing is flagged, a manual gives the right orders in full, or hardly any
    run is good.
    """
    tables = compiled(model)
    if model.allows_anything or model.free_play or tables.orders or not tables.ways:
        return None
    # In a sample, the rarest ways stand for several runs, which are all held out with them.
    unit = float(tables.weights.min()) if len(tables.ways) >= _MANY_WAYS else 1.0
    judges = [Judge(model, tolerant=False, held_out=unit) for _ in tables.ways]
    slips = []
    for judge, way in zip(judges, tables.ways, strict=True):
        steps = [tables.names[step] for step in way]
        slips.append({s.what for s in find_slips(steps, list(map(judge.observe, steps)), judge)})
    clean = np.array([not found for found in slips])
    broke = np.array([bool(found - {"skipped", "repeated"}) for found in slips])
    alone = [judge.unprecedented() for judge in judges]
    skips, repeats, unknown = (
        np.array([what in a | b for a, b in zip(slips, alone, strict=True)])
        for what in ("skipped", "repeated", "unknown")
    )
    suspect = ~clean | [bool(found - {"unknown"}) for found in alone]
    scores = np.array([judge.final_surprise for judge in judges])
    basis: Basis = "outcomes"
    runs = obedient = tables.weights / unit * [not judge.disobeyed for judge in judges]
    loose = True
    if not vouched:
        basis, good, loose = _good_runs(tables, scores, clean, broke)
        runs = runs * good
    if (total := float(runs.sum())) < _FEWEST_RUNS:
        return None
    if total >= _MANY_RUNS:
        scores *= suspect
    limit = loose * _quantile(scores, runs)
    if basis == "careless":
        limit, lenient = min(limit, _MOST_UNPRECEDENTED * math.log(model.runs + 1)), [False, False]
    else:
        limit *= 1 + _MARGIN / total
        lenient = [bool(limit and runs @ made > _OTHER_ALARMS * total) for made in (skips, repeats)]
        lenient[1] |= bool(limit) and total < _ENOUGH_FOR_REPEATS
    flagged = scores > limit if limit else suspect
    flagged |= unknown | (skips & ~np.bool_(lenient[0])) | (repeats & ~np.bool_(lenient[1]))
    return Tolerance(
        surprise=math.ceil(1000 * limit) / 1000,
        skips=lenient[0],
        repeats=lenient[1],
        basis=basis,
        runs=round(total),
        flagged=round(runs @ flagged),
        doubted=round((obedient - runs).sum()),
        doubted_flagged=round((obedient - runs) @ flagged),
    )


def _good_runs(
    tables: CompiledModel, scores: Floats, clean: Bools, broke: Bools
) -> tuple[Basis, Bools, bool]:
    """Which ways to take for good, where no outcome says, and whether good runs may stray at all.

    Those that are `clean` have no mistake even when nothing is tolerated. Of the others, some
    `broke` a rule of order, and the rest only skip or repeat steps.
    """
    weights, total = tables.weights, tables.weights.sum()
    usual = np.array([step.essential for step in tables.steps.values()])
    lacks = tables.has[tables.needed] == 0
    complete = ~lacks.any(axis=0)
    orders: Counter[tuple[int, ...]] = Counter()
    for way, weight in zip(tables.ways, weights, strict=True):
        orders[tuple(step for step in dict.fromkeys(way) if usual[step])] += weight
    alike = sum(n * (n - 1) for n in orders.values())
    standard = alike >= _STANDARD * (1 + complete.all()) * total * (total - 1)
    lacking, some = lacks @ weights, _SKIPPING_RUNS * total
    scattered = np.count_nonzero(lacking) > _SKIPPED_STEPS * len(lacking)
    slipping = weights @ broke >= max(some, 2) and ((lacking > 0) & (lacking <= max(some, 1))).any()
    if weights @ ~complete >= some and (scattered or slipping):
        # A step that clearly many do without is an option, and rules that most break are no rules.
        optional = bdtrc(round(float(lacking.max())) - 1, round(total), _OPTIONAL) < _CLEARLY
        if standard or (not optional and 2 * weights @ clean >= weights @ complete):
            return "careless", clean, not (standard or tables.patterns)
    rules = tables.precedes & np.outer(usual, usual)
    swapping = sum(
        n for order, n in orders.items() if np.tril(rules[list(order)][:, list(order)]).any()
    )
    if tables.patterns or (standard and swapping < _MINORITY * total):
        return ("typical", clean, True) if clean.all() else ("standard", clean, False)
    if bdtr(round(float(weights @ broke)), round(total), _MINORITY) < LEVEL:
        return "typical", ~broke, True
    low, high = np.quantile(scores, [0.25, 0.75], weights=weights, method="inverted_cdf")
    return "typical", ~broke | (scores <= high + _FAR_OUT * (high - low)), True


def _quantile(scores: Floats, runs: Floats) -> float:
    """The conformal quantile, or the highest score if the runs are too few for it."""
    order = np.argsort(scores, kind="stable")
    passed = np.cumsum(runs[order])
    rank = min((1 - _ORDER_ALARMS) * (passed[-1] + 1), passed[-1])
    return float(scores[order[np.searchsorted(passed, rank - 1e-9)]])
