"""Free play: a few inputs that come again and again, with no procedure to hold a run to."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise
from statistics import median

import numpy as np
import polars as pl
from polars import col
from rapidfuzz.distance import Levenshtein

from praxigram.study import Study
from praxigram.study.schema import UNNAMED_TASK
from praxigram.tasks.sequences import TaskRuns
from praxigram.tasks.states import States
from praxigram.tasks.states.model import MOST_SUCCESSORS, State

_SIMULATORS = ("dwr", "openmatb", "trainer")
_RECURRING = 1 / 3
_ALIKE = 0.3
_FORESEEN = 0.9
_MILESTONE_RUNS, _MILESTONES = 0.7, 1 / 3
_JUDGED_RUNS, _JUDGED_STEPS = 200, 2_000


def simulator_tasks(study: Study) -> set[str]:
    """The tasks whose runs are all logs of DWR, OpenMATB or the trainer, which have no procedure.

    A few short runs of theirs could pass for one.
    """
    if "log_format" not in study.runs.columns:
        return set()
    logged = col("log_format").cast(pl.String).is_in(_SIMULATORS).fill_null(False)
    tasks = study.runs.group_by(col("task").fill_null(UNNAMED_TASK)).agg(logs=logged.all())
    return set(tasks.filter("logs")["task"])


def is_free_play(runs: TaskRuns) -> bool:
    """Whether inputs recur, and the runs show none of the three signs of a procedure.

    The signs are milestones, runs that are alike, and a cycle.

    >>> is_free_play(TaskRuns.of(["abacbcab", "cbcbab", "bacacabcbc"]))
    True
    >>> is_free_play(TaskRuns.of(["sabababe", "sabe", "sabababababe"]))
    False
    """
    chosen = np.unique(np.linspace(0, len(runs) - 1, _JUDGED_RUNS).astype(int))
    whole = [runs[run][:_JUDGED_STEPS].tolist() for run in chosen]
    if 1 - sum(len(set(run)) for run in whole) / sum(map(len, whole)) < _RECURRING:
        return False
    ways = [[step for step, _ in groupby(run)] for run in whole]
    return len(runs.steps) == 1 or not (_has_milestones(ways) or _alike(ways) or _cycles(ways))


def _has_milestones(ways: list[list[int]]) -> bool:
    """Whether several of the usual steps are done at just one point of a run."""
    having = Counter(step for way in ways for step in set(way))
    once = Counter(step for way in ways for step, times in Counter(way).items() if times == 1)
    usual = sum(2 * count >= len(ways) for count in having.values())
    milestones = sum(count >= _MILESTONE_RUNS * len(ways) for count in once.values())
    return milestones >= max(2, _MILESTONES * usual)


def _alike(ways: list[list[int]]) -> bool:
    # Runs half the list apart, since neighbours are often by one operator.
    pairs = zip(ways, ways[len(ways) // 2 :], strict=False)
    return len(ways) > 1 and median(Levenshtein.normalized_distance(*p) for p in pairs) <= _ALIKE


def _cycles(ways: list[list[int]]) -> bool:
    """Whether each step all but settles the next. Two steps cannot help taking turns."""
    moves = Counter(move for way in ways for move in pairwise(way))
    best = {step: count for (step, _), count in reversed(moves.most_common())}
    turning = sum(count >= (1 - _FORESEEN) * moves.total() / 2 for count in best.values())
    return turning > 2 and sum(best.values()) >= _FORESEEN * moves.total()


def transition_counts(chains: Iterable[States]) -> pl.DataFrame:
    """step, next and count: how often one step follows another, the commonest first."""
    rows = [
        (state.step, chain.states[to].step, count)
        for chain in chains
        for state in chain.states
        for to, count in state.next.items()
    ]
    moves = pl.DataFrame(rows, {"step": str, "next": str, "count": int}, orient="row")
    return moves.group_by("step", "next").sum().sort(-col("count"), "step", "next")


def learn_chain(runs: TaskRuns, *, earlier: States | None = None) -> States:
    """A Markov chain with one state for each step, adding to an `earlier` one.

    >>> [(s.step, s.next) for s in learn_chain(TaskRuns.of(["aab", "ba"])).states]
    [('a', {0: 1, 1: 1}), ('b', {0: 1})]
    """
    old = earlier.states if earlier else ()
    size, codes = len(runs.steps), runs.codes
    firsts, lasts = runs.bounds[:-1], runs.bounds[1:] - 1
    visitors = np.unique(runs.run_of_step * size + codes) % size
    tallied = {"runs": visitors, "visits": codes, "starts": codes[firsts], "ends": codes[lasts]}
    totals = {name: np.bincount(own, minlength=size).tolist() for name, own in tallied.items()}
    counts = {
        step: Counter({name: total[code] for name, total in totals.items()})
        for code, step in enumerate(runs.steps)
    }
    onward = np.delete(np.arange(len(codes)), lasts)
    pairs, times = np.unique(codes[onward] * size + codes[onward + 1], return_counts=True)
    seen = [
        (runs.steps[pair // size], runs.steps[pair % size], count)
        for pair, count in zip(pairs.tolist(), times.tolist(), strict=True)
    ]
    moves: dict[str, Counter[str]] = {}
    for step, to, count in (*seen, *(transition_counts([earlier]).rows() if earlier else ())):
        moves.setdefault(step, Counter())[to] += count
    for state in (state for state in old if state.visits):
        totalled = state.model_dump(include={"runs", "visits", "starts", "ends"})
        counts.setdefault(state.step, Counter()).update(totalled)
    # A run may have passed through several states of one step, and still counts once.
    all_runs = sum(count["starts"] for count in counts.values())
    for count in counts.values():
        count["runs"] = min(count["runs"], all_runs)
    names = sorted(counts, key=lambda step: (-counts[step]["visits"], step))
    number = {step: place for place, step in enumerate(names)}

    def successors(step: str) -> dict[int, int]:
        ranked = sorted((-count, number[to]) for to, count in moves.get(step, {}).items())
        return dict(sorted((to, -count) for count, to in ranked[:MOST_SUCCESSORS]))

    states = ({"step": step, "next": successors(step), **counts[step]} for step in names)
    return States(states=tuple(map(State.model_validate, states)))


def successor_table(chain: States) -> pl.DataFrame:
    """Each input with the other one that most often follows it, the commonest input first.

    Returns
    -------
    polars.DataFrame
        step, visits, next, and the shares of its visits that go on to that (share) and to itself
        (repeated).
    """
    counts, same = transition_counts([chain]), col("step") == col("next")
    visits = pl.DataFrame([{"step": state.step, "visits": state.visits} for state in chain.states])
    return (
        visits.group_by("step")
        .sum()
        .join(counts.filter(same).select("step", again="count"), on="step", how="left")
        .join(counts.filter(~same).filter(col("step").is_first_distinct()), on="step", how="left")
        .sort(-col("visits"), "step")
        .select(
            "step",
            "visits",
            "next",
            share=col("count") / col("visits"),
            repeated=col("again").fill_null(0) / col("visits"),
        )
    )
