"""Which quantities go together."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import Cell, Column, Paragraph, Place, Section, Strong, Table
from praxigram.report.formatting import MISSING, cap_note, number, sentences, shortened
from praxigram.shapes import ShapeResult
from praxigram.shapes.links import NEGLIGIBLE
from praxigram.wording import counted

_MOST_LINKS = 40


def sections(result: ShapeResult) -> Iterator[Section]:
    """The test of each pair, if there are any."""
    if result.links.is_empty():
        return
    order = [pl.col("supported"), pl.col("correlation").abs()]
    shown = result.links.sort(order, descending=True, maintain_order=True).head(_MOST_LINKS)
    pairs, values, intervals = [], [], []
    verdicts: list[Cell] = []
    for first, second, value, low, high, supported, negligible in shown.iter_rows():
        pairs.append(f"{shortened(first, 40)}, {shortened(second, 40)}")
        values.append(number(value, 2))
        intervals.append(MISSING if low is None else f"{number(low, 2)} to {number(high, 2)}")
        doubt = "untested" if low is None else "cannot tell"
        verdicts.append("little or none" if negligible else Strong("yes") if supported else doubt)
    columns = [
        Column("Pair", pairs),
        Column("Link", verdicts),
        Column("Correlation", values, numeric=True),
        Column("Interval", intervals, numeric=True),
    ]
    introduction = sentences(
        "A correlation runs from −1 (one falls as the other rises) through 0 to 1 (they rise "
        "together). A link counts as shown when its interval leaves out 0. It does not tell which "
        "is the cause. An interval that holds 0 rules a link out only if it is narrow, within "
        f"±{NEGLIGIBLE}.",
        "The changes of shape are the first modes of the shape alone, without the extras."
        * bool(result.model.alignment),
    )
    clusters = counted(result.clusters, result.cluster_unit)
    note = sentences(
        f"Rank correlations. The intervals come from leaving out each of the {clusters} in "
        "turn, and are widened so that all hold together with 95% confidence.",
        "They take the specimens to be independent, so they are too narrow for relatives or for "
        "one individual measured again." * bool(result.traits and not result.traits.individual),
        cap_note(shown.height, result.links.height, "pair", "shape_links.csv"),
    )
    blocks = (Paragraph(introduction), Table("", columns, note))
    yield Section("shape-links", "What goes together", Place.RESULTS, blocks)
