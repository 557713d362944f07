"""For labelled events: what usually follows an input, and what follows an alert."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.report.blocks import Block, Column, Heading, Paragraph, Table
from praxigram.report.formatting import MISSING, cap_note, number_column, sentences, text_column
from praxigram.report.sections.task.states import short_time
from praxigram.report.sections.task.view import TaskView
from praxigram.tasks.free_play import successor_table
from praxigram.wording import percent

_MOST_ROWS = 15


def free_play(task: TaskView) -> Iterator[Block]:
    """Each input, with the other one that most often comes next."""
    inputs = successor_table(task.model.states)
    shown = inputs.head(_MOST_ROWS)
    yield Paragraph(
        "This is free play. The same inputs come again and again, in no set order, so no input is "
        "essential and none counts as a mistake."
    )
    yield Heading("What follows each input")
    columns = [
        text_column("Input", shown["step"]),
        text_column("Usually changes to", shown["next"]),
        _shares("Share", shown["share"]),
        _shares("Repeated", shown["repeated"]),
        number_column("Times", shown["visits"]),
    ]
    note = sentences(
        "“Share” is how often the very next input is the one named, and “Repeated” how often it is "
        "the same again.",
        cap_note(shown.height, inputs.height, "input", "transitions.csv"),
    )
    yield Table("", columns, note)


def alerts(task: TaskView) -> Iterator[Block]:
    """Each alert, with the input that most often comes first after it."""
    if task.result.responses is None:
        return
    responses = task.rows(task.result.responses)
    usual = responses.sort(col("step").is_null(), maintain_order=True)
    usual = usual.filter(col("alert").is_first_distinct()).sort(-col("alerts"), "alert")
    if usual.is_empty():
        return
    shown = usual.head(_MOST_ROWS)
    waits = [MISSING if seconds is None else short_time(seconds) for seconds in shown["seconds"]]
    yield Heading("What follows each alert")
    columns = [
        text_column("Alert", shown["alert"]),
        number_column("Times", shown["alerts"]),
        text_column("Next input, most often", shown["step"].fill_null("none")),
        _shares("Share", shown["share"]),
        _shares("At any time", shown["usual_share"]),
        Column("After", waits, numeric=True),
    ]
    note = sentences(
        "“Share” is how often that input is the first after the alert, and “At any time” is its "
        "share of all inputs. Where they are alike, the alert may have nothing to do with it. "
        "“After” is the median wait.",
        cap_note(shown.height, usual.height, "alert", "alert_responses.csv"),
    )
    yield Table("", columns, note)


def _shares(title: str, shares: pl.Series) -> Column:
    cells = [MISSING if share is None else percent(share) for share in shares]
    return Column(title, cells, numeric=True)
