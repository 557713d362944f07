"""The task model as a diagram, with what is rare folded away."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import polars as pl
from polars import col

from praxigram.report.blocks import Block, Bullets, Chart, Details, Heading, Note, Paragraph
from praxigram.report.charts.flow import Move, Node, flow_chart
from praxigram.report.formatting import sentences, shortened
from praxigram.report.sections.task.view import TaskView
from praxigram.tasks.states.tables import has_loose_path
from praxigram.wording import counted, listed, named, percent

_MOST_MAIN, _MOST_BESIDE, _MOST_DETOURS = 30, 6, 6
_MOST_PARTS, _MOST_ESSENTIAL_BESIDE = 7, 15
_RARE = 0.05


@dataclass(frozen=True)
class Part:
    """A stretch of the main path, with what is drawn beside it. `ids` names each node's state."""

    title: str
    ids: list[str]
    nodes: list[Node]
    moves: list[Move]


def blocks(task: TaskView) -> Iterator[Block]:
    """The main path, and the states and moves beside it that are common enough to draw."""
    states, transitions = task.rows(task.result.states), task.rows(task.result.transitions)
    path = ["START", *states.filter("main")["state"].cast(pl.String), "END"]
    loose = has_loose_path(task.model.states)
    parts = [
        _part(task, path, stretch, detours=0 if loose else _MOST_DETOURS)
        for stretch in stretches(len(path) - 2)
    ]
    yield Heading("The model")
    manual = task.model.manual
    yield Paragraph(
        sentences(
            "The main path follows the manual, as near to the runs as it can."
            if manual
            else "The main path is the recorded way that is most like all the others.",
            "The runs take many different routes, and this is only one of them." * loose,
        )
    )
    yield _chart(parts[0], _legend(parts[0], len(task.doubtful)))
    yield from _branches(task)
    yield from (Details(part.title, [_chart(part)]) for part in parts[1:])
    drawn = sum(len(part.nodes) - 2 for part in parts)
    moves = {(part.ids[m.source], part.ids[m.target]) for part in parts for m in part.moves}
    if len(moves) < transitions.height:
        which = "less common" if parts[-1].ids[-1] == "END" else "less common or later"
        yield Note(
            f"Folded away as {which}: {states.height - drawn:,} of "
            f"{counted(states.height, 'state')} and {transitions.height - len(moves):,} of "
            f"{counted(transitions.height, 'move')}. states.csv and transitions.csv have them all."
        )


def _branches(task: TaskView) -> Iterator[Block]:
    items = []
    for kind, steps, share in (
        task.rows(task.result.branches).select("kind", "steps", "share").rows()
    ):
        names = [named(task.label(step), most=60) for step in steps]
        items.append(
            f"Choice: {listed(names, last='or')}. {percent(share)} of the runs take one of them."
            if kind == "choice"
            else f"Loop: {listed(names)}. {percent(share)} of the runs go round it again."
        )
    if items:
        yield Heading("Choices and loops")
        yield Bullets(items)


def stretches(length: int) -> list[range]:
    """Split the places of a main path, from 1, into even parts that each fit a page.

    >>> stretches(31)
    [range(1, 17), range(17, 32)]
    """
    size = math.ceil(length / math.ceil(length / _MOST_MAIN))
    return [range(n + 1, min(n + size, length) + 1) for n in range(0, length, size)][:_MOST_PARTS]


def _part(task: TaskView, path: list[str], stretch: range, *, detours: int) -> Part:
    before, after = path[stretch.start - 1], path[stretch.stop]
    states = task.rows(task.result.states).filter(
        col("state") > (-1 if before == "START" else int(before)),
        col("state") < (math.inf if after == "END" else int(after)),
    )
    drawn = pl.concat([states.filter("main"), _beside(task, states)]).sort("state")
    ahead = counted(len(path) - 1 - stretch.stop, "more state")
    nodes = [
        Node("Start" if before == "START" else "From the part above", "end"),
        *(_node(task, state) for state in drawn.iter_rows(named=True)),
        Node("End" if after == "END" else f"{ahead} on the path", "end"),
    ]
    ids = [before, *drawn["state"].cast(pl.String), after]
    moves = _moves(task, ids, nodes, detours)
    return Part(f"The main path, states {stretch.start} to {stretch[-1]}", ids, nodes, moves)


def _beside(task: TaskView, stretch: pl.DataFrame) -> pl.DataFrame:
    """The commonest states off the main path, and one for each essential or branching step."""
    ranked = task.rows(task.result.states).sort(
        "main", "runs", descending=True, maintain_order=True
    )
    essential = [name for name, step in task.model.steps.items() if step.essential]
    branching = {step for steps in task.rows(task.result.branches)["steps"] for step in steps}
    essential += [s for s in branching if task.model.steps[s].runs >= _fewest(task.model.runs)]
    needed = col("step").is_first_distinct() & col("step").is_in(essential)
    off = ranked.with_columns(needed=needed).filter(
        ~col("main"), col("state").is_in(stretch["state"].implode())
    )
    common = off.filter(col("runs") >= _fewest(task.model.runs)).head(_MOST_BESIDE)
    chosen = pl.concat([off.filter("needed").head(_MOST_ESSENTIAL_BESIDE), common])
    return chosen.unique("state").drop("needed")


def _fewest(runs: int) -> float:
    """How often a thing must be seen to be drawn. Once is enough only among very few runs."""
    return max(_RARE * runs, 1 if runs < 5 else 2)


def _chart(part: Part, caption: str = "") -> Chart:
    description = f"{part.title}, as a diagram that reads downwards."
    return Chart(flow_chart(part.nodes, part.moves), description, caption, large=True)


def _legend(part: Part, doubtful: int) -> str:
    return sentences(
        "Read downwards. Each box is a state: one step at one place in the task, so a step that "
        "is done twice has two. Blue boxes are the main path.",
        "Dashed boxes are optional steps, and steps whose place varies, with the share of runs "
        "that do them there." * any(node.kind == "side" for node in part.nodes),
        "Thicker lines are more common.",
        "Grey lines leave the path or skip ahead, and orange lines jump back."
        * (len(part.moves) >= len(part.nodes)),
        "Times are typical for the step at that place." * any(node.note for node in part.nodes),
        "▲ marks a step that is clearly hard." * any(node.hard for node in part.nodes),
        f"{counted(doubtful, 'step')} without a mark may be hard, but the runs leave it open; "
        "task_steps.csv has the confidence." * bool(doubtful),
    )


def _moves(task: TaskView, ids: list[str], nodes: list[Node], detours: int) -> list[Move]:
    """The main path, the commonest way into and out of each other state, and common detours."""
    transitions, runs = task.rows(task.result.transitions), task.model.runs
    row = {state: number for number, state in enumerate(ids)}
    among = transitions.filter(col("from").is_in(ids[:-1]), col("to").is_in(ids[1:]))
    among = among.sort("count", descending=True, maintain_order=True)
    moves = [
        Move(row[a], row[b], count / runs, f"{counted(count, 'time')} in {counted(runs, 'run')}")
        for a, b, count in among.select("from", "to", "count").iter_rows()
    ]
    path = [number for number, node in enumerate(nodes) if node.kind != "side"]
    steps = set(pairwise(path))
    needed = [move for move in moves if move[:2] in steps]
    untaken = sorted(steps - {move[:2] for move in needed})
    needed += [Move(*pair, 0, "In the manual, but in no run") for pair in untaken]
    for loop in task.rows(task.result.branches).filter(kind="loop")["steps"]:
        states = task.rows(task.result.states).filter(col("step").is_in(loop.implode()))["state"]
        inside = {row.get(str(state)) for state in states}
        back = [m for m in moves if m.target < m.source and inside >= set(m[:2])]
        needed += back[:1] + [m for m in back if m.source in path or m.target in path][:2]
    onward = [move for move in moves if move.source != move.target]
    for side in (number for number, node in enumerate(nodes) if node.kind == "side"):
        needed += [move for move in onward if move.target == side][:1]
        needed += [move for move in onward if move.source == side][:1]
    others = [move for move in moves if move not in needed and move.share >= _fewest(runs) / runs]
    return list(dict.fromkeys([*needed, *others[:detours]]))


def _node(task: TaskView, state: dict[str, Any]) -> Node:
    step, share = state["step"], percent(state["share"])
    return Node(
        task.label(step) if state["main"] else f"{task.label(step)} ({share})",
        "main" if state["main"] else "side",
        "" if state["seconds"] is None else short_time(state["seconds"]),
        task.model.steps[step].hard and step not in task.doubtful,
        f"{shortened(step, 160)}: {share} of runs come here",
    )


def short_time(seconds: float) -> str:
    """A time in a few letters.

    >>> [short_time(seconds) for seconds in (0.04, 2.34, 45.2, 200, 9000)]
    ['0.04 s', '2.3 s', '45 s', '3.3 min', '2.5 h']
    """
    size, unit = (1, "s") if seconds < 99.5 else (60, "min") if seconds < 5970 else (3600, "h")
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"
