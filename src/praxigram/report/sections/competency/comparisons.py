"""Which differences the data supports, and the probability of improvement."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.competency.scoring import CompetencyResult
from praxigram.competency.scoring.comparisons import wins_of
from praxigram.competency.scoring.result import TITLES, RateStanding, Standing
from praxigram.report.blocks import (
    Block,
    Chart,
    Column,
    Details,
    Heading,
    Note,
    Paragraph,
    Picker,
    Table,
    Terms,
)
from praxigram.report.charts.base import Axis, Reference
from praxigram.report.charts.rows import dots
from praxigram.report.formatting import (
    cap_note,
    number_column,
    p_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.competency.shared import (
    MOST_ROWS,
    estimates,
    in_order,
    interval,
)
from praxigram.wording import counted, listed

_MOST_DIFFERENCES = 400
_FEW_WINS = 6


def blocks(result: CompetencyResult) -> Iterator[Block]:
    """The verdicts, if the scores have a scale, and each operator against its rivals."""
    if result.standing:
        yield from verdicts(result.standing)
        yield Heading("Probability of improvement")
    yield Paragraph(
        "This is the chance that a run of one operator beats a run of another, on a task picked at "
        "random from those that both ran. It says how often, not by how much."
    )
    panels = [
        (shortened(name, 60), [_against(rows, name, result)])
        for name in result.operators[:MOST_ROWS]
        if (rows := result.improvement.filter(operator=name)).height
    ]
    yield Picker("improvement", "Operator", panels)
    if note := cap_note(MOST_ROWS, len(result.operators), "operator", "improvement.csv"):
        yield Note(note)


def verdicts(standing: Standing) -> Iterator[Block]:
    """Which differences the data supports, and a table of all."""
    whole = TITLES[standing.statistic] if standing.profiles.height else "Overall"
    names = dict(standing.behaviours)
    rows = standing.differences
    if len(names) == 1:
        names = dict.fromkeys(names, "Competency")
        if isinstance(standing, RateStanding):  # The one competency is the rate itself.
            rows = rows.filter(statistic=standing.statistic)
    rows = rows.with_columns(measure=col("behaviour").replace(names).fill_null(whole))
    tested, supported = rows["p"].count(), rows.filter("supported")
    if not tested:
        yield Paragraph("There are too few runs to test any difference.")
    else:
        yield Paragraph(
            f"The data supports {supported.height or 'none'} of the "
            f"{counted(tested, 'difference')} tested. One that is not supported may still be "
            "real: these runs are too few, or vary too much, to show it."
        )
        if supported.height:
            measures = [whole, *names.values()]
            groups = in_order(rows, list(dict.fromkeys(measures)), "measure").partition_by(
                "measure"
            )
            yield Terms([(shortened(g["measure"][0]), shortened(_wins(g), 1500)) for g in groups])
        sampled = isinstance(standing, RateStanding) and standing.sampled
        test = (
            "a paired test over the shared tasks" if sampled else "a test that allows for few runs"
        )
        scope = "tasks like these" if sampled else "these tasks, and need not for others"
        yield Note(
            f"A difference is supported if it passes {test}, at 5% after Holm’s correction for "
            f"the number of comparisons. It holds for {scope}."
        )
    yield Details("Every difference", [_table(rows)])


def _wins(rows: pl.DataFrame) -> str:
    """Who beats whom in one measure or, if that is shorter to say, who does not."""
    supported, doubtful = rows.filter("supported"), rows.filter(~col("supported"))
    if supported.height > max(_FEW_WINS, 2 * doubtful.height):
        pairs = [f"{one} against {other}" for one, other in doubtful["operator", "versus"].rows()]
        but = f", but for {listed(pairs)}" if pairs else ""
        return f"The higher score is supported in all {rows.height:,} pairs{but}."
    text = " ".join(f"{who} beats {listed(losers)}." for who, losers in wins_of(supported).rows())
    return text or "No difference is supported."


def _table(every: pl.DataFrame) -> Table:
    rows = every.sort("supported", descending=True, maintain_order=True).head(_MOST_DIFFERENCES)
    columns = [
        text_column("Operator", rows["operator"]),
        text_column("Minus", rows["versus"]),
        text_column("In", rows["measure"]),
        number_column("Difference", rows["difference"], 2),
        Column("95% interval", [interval(*ends) for ends in rows["low", "high"].iter_rows()], True),
        number_column("Shared tasks", rows["tasks"]),
        p_column("p alone", rows["p_uncorrected"]),
        p_column("p corrected", rows["p"]),
        Column(
            "Supported",
            [
                "untested" if p is None else "yes" if one else "no"
                for one, p in rows["supported", "p"].rows()
            ],
        ),
    ]
    if "tasks_needed" in rows.columns:
        columns.append(number_column("Tasks needed", rows["tasks_needed"]))
    note = cap_note(rows.height, every.height, "difference", "differences.csv")
    return Table("Differences", columns, note, sortable=True)


def _against(rows: pl.DataFrame, name: str, result: CompetencyResult) -> Chart:
    rivals = in_order(rows, result.operators, "versus").head(MOST_ROWS)
    points = estimates(rivals, "versus", "probability", result)
    name = shortened(name, 60)
    caption = sentences(
        f"Right of the dashed line, {name} wins more often than it loses.",
        f"Each bar is a 95% {result.interval_name} on its own, with no allowance for the number of "
        "comparisons. So one may clear the line where no difference is supported."
        * bool(rivals["low"].count()),
    )
    axis = Axis(f"Chance that {shortened(name, 24)} wins", (0, 1))
    spec = dots(points, axis, interval="95% interval", marked=[Reference(0.5, "Even chance")])
    return Chart(spec, f"The chance that {name} beats each other operator.", caption)
