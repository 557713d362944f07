"""The states, the transitions and the variants of a task, as tables."""

from collections import Counter
from collections.abc import Mapping
from heapq import nsmallest
from itertools import pairwise

import numpy as np
import polars as pl
from polars import col

from praxigram.tasks.sequences import TaskRuns
from praxigram.tasks.states.model import States
from praxigram.tasks.steps import Step

MOST_VARIANTS = 20


def state_table(states: States) -> pl.DataFrame:
    """One row per state, in the task's order.

    Returns
    -------
    polars.DataFrame
        state (its number), step, runs, share (of all runs), seconds (typical, or null), main
        (whether it is on the main path) and position: 0, 1, 2 and so on along the main path, and
        a fraction for a state between two of those.
    """
    size, main = len(states.states), sorted(set(states.main))
    rows = [(s.step, s.runs, s.seconds.typical if s.seconds else None) for s in states.states]
    schema = pl.Schema({"step": pl.String, "runs": pl.Int64, "seconds": pl.Float64})
    position = np.interp(np.arange(size), [-1, *main, size], np.arange(-1, len(main) + 1))
    return pl.DataFrame(rows, schema, orient="row").select(
        pl.int_range(size).alias("state"),
        "step",
        "runs",
        (col("runs") / states.runs).alias("share"),
        "seconds",
        main=pl.int_range(size).is_in(main),
        position=pl.Series(position.round(4)),
    )


def transition_table(states: States) -> pl.DataFrame:
    """One row per transition that was seen.

    Returns
    -------
    polars.DataFrame
        from and to (a state's number as text, START or END), count, probability (its share of
        the visits to `from`) and kind: "forward", or "back" to the same state or an earlier one.
    """
    runs = states.runs
    rows = [
        ("START", str(n), s.starts, s.starts / runs, "forward") for n, s in enumerate(states.states)
    ]
    for number, state in enumerate(states.states):
        for to, count in state.next.items():
            kind = "forward" if to > number else "back"
            rows.append((str(number), str(to), count, count / max(state.visits, 1), kind))
        rows.append((str(number), "END", state.ends, state.ends / max(state.visits, 1), "forward"))
    table = pl.DataFrame(rows, ["from", "to", "count", "probability", "kind"], orient="row")
    return table.filter(col("count") > 0)


def variant_table(runs: TaskRuns, steps: Mapping[str, Step]) -> pl.DataFrame:
    """The commonest ways in which the task is done, at most `MOST_VARIANTS` of them.

    A way is a run's essential steps in order, with immediate repeats counted once.

    Returns
    -------
    polars.DataFrame
        variant (from 1), steps (a list of names), runs, and share (of all runs).

    Examples
    --------
    >>> steps = {"a": Step(), "b": Step(), "x": Step(essential=False)}
    >>> variant_table(TaskRuns.of(["axb", "ba", "aab", "ab"]), steps).rows()
    [(1, ['a', 'b'], 3, 0.75), (2, ['b', 'a'], 1, 0.25)]
    """
    essential = np.array([name in steps and steps[name].essential for name in runs.steps])
    run, codes = (values[essential[runs.codes]] for values in (runs.run_of_step, runs.codes))
    fresh = (np.diff(run, prepend=-1) != 0) | (np.diff(codes, prepend=-1) != 0)
    edges = np.flatnonzero(np.diff(run[fresh], prepend=-1, append=-1)).tolist()
    flat = codes[fresh].tolist()
    ways = Counter(tuple(flat[begin:end]) for begin, end in pairwise(edges))
    commonest = nsmallest(MOST_VARIANTS, ways, key=lambda way: (-ways[way], -len(way), way))
    rows = [
        (variant, [runs.steps[code] for code in way], ways[way], ways[way] / len(runs))
        for variant, way in enumerate(commonest, 1)
    ]
    schema = pl.Schema({"variant": int, "steps": list[str], "runs": int, "share": float})
    return pl.DataFrame(rows, schema, orient="row")


def has_loose_path(states: States) -> bool:
    """Whether, from a typical state of the main path, most runs do not go on to the next."""
    path = ["START", *map(str, states.main), "END"]
    steps = pl.DataFrame({"from": path[:-1], "to": path[1:]})
    chances = steps.join(transition_table(states), on=["from", "to"], how="left").fill_null(0)
    return chances.select(col("probability").median() < 0.5).item() is True
