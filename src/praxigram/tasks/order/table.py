"""The order as a table."""

from collections.abc import Iterable

import polars as pl

from praxigram.tasks.order.graphs import as_matrix, closure, direct
from praxigram.tasks.order.saved import Order

START, END = "START", "END"

_SCHEMA = pl.Schema(
    {
        "before": pl.String(),
        "after": pl.String(),
        "enforced": pl.Boolean(),
        "kept": pl.Int64(),
        "broken": pl.Int64(),
    }
)


def edge_table(order: Order, steps: Iterable[str]) -> pl.DataFrame:
    """The transitively reduced edges: before, after, enforced, kept and broken.

    START leads to each of `steps` that has no prerequisite, and END follows each that is none.
    Those rows constrain nothing, so they are not enforced and have no counts.
    """
    place = {step: row for row, step in enumerate(dict.fromkeys([*steps, *sorted(order.named())]))}
    graph = direct(closure(as_matrix((edge.pair for edge in order.edges), place)))
    has_earlier, has_later = graph.sum(0) > 0, graph.sum(1) > 0
    rows = [
        *(
            (START, _shown(step), False, None, None)
            for step, row in place.items()
            if not has_earlier[row]
        ),
        *(
            (*map(_shown, edge.pair), edge.enforced, edge.kept, edge.broken)
            for edge in order.edges
            if graph[place[edge.before], place[edge.after]]
        ),
        *(
            (_shown(step), END, False, None, None)
            for step, row in place.items()
            if not has_later[row]
        ),
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _shown(step: str) -> str:
    """Keep a step that is itself called START or END apart from the two ends."""
    return f"{step} (step)" if step in (START, END) else step
