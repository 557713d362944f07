"""The section of a result that has no pages of its own, as a plug-in's: its charts and tables."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from praxigram.analyze import Analysis
from praxigram.report.blocks import (
    Block,
    Chart,
    Column,
    Details,
    Place,
    Section,
    Spec,
    Table,
)
from praxigram.report.converter import ConverterStoppedError, converter
from praxigram.report.formatting import (
    cap_note,
    number_column,
    p_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.study import Result

_MOST_ROWS, _MOST_COLUMNS = 200, 12


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """Its charts, its main table, and the other tables folded away."""
    blocks: list[Block] = [Chart(_checked(s), title, title) for title, s in result.charts().items()]
    tables = [_table(name, frame) for name, frame in result.tables().items() if frame.width]
    blocks += [*tables[:1], *(Details(table.title, [table]) for table in tables[1:])]
    yield Section(f"of-{result.name}", result.heading, Place.RESULTS, blocks)


def _checked(spec: Spec) -> Spec:
    """A specification that does not compile must fail here, and not in the reader's browser."""
    with suppress(ConverterStoppedError), converter() as convert:
        convert("vegalite_to_vega", spec)
    return spec


def _table(name: str, frame: pl.DataFrame) -> Table:
    shown = frame[:_MOST_ROWS, :_MOST_COLUMNS]
    note = sentences(
        cap_note(shown.height, frame.height, "row", f"{name}.csv"),
        cap_note(shown.width, frame.width, "column", f"{name}.csv"),
    )
    return Table(name.replace("_", " ").capitalize(), [*map(_column, shown)], note, sortable=True)


def _column(values: pl.Series) -> Column:
    title = shortened(values.name.replace("_", " ").capitalize(), 40)
    if values.dtype.is_float() and values.name.partition("_")[0] == "p":
        return p_column(values.name.replace("_", " "), values)
    if values.dtype.is_numeric():
        return number_column(title, values)
    return text_column(title, values.cast(pl.String))
