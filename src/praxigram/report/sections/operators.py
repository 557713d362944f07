"""All operators in one table, and each one's runs against those of everyone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from praxigram.report.blocks import (
    Badge,
    Block,
    Cell,
    Chart,
    Choice,
    Column,
    Heading,
    Paragraph,
    Picker,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.spread import runs_on_boxes
from praxigram.report.charts.theme import PALETTE
from praxigram.report.formatting import MISSING, cap_note, number, sentences, shortened
from praxigram.report.roster import MOST_COLUMNS, Roster, roster_of
from praxigram.study.ordering import by_name
from praxigram.wording import counted

MOST_OPERATORS = 200

_PICKER = "operator"
_RUNS_IN_ALL_PANELS = 2400
_MOST_RUNS_IN_A_PANEL = 100
_MOST_BADGES = 8
_MOST_STRIPS = 10


@dataclass(frozen=True)
class _Operator:
    name: str
    runs: pl.DataFrame
    excluded: pl.DataFrame


def sections(result: Any, analysis: Any = None) -> Iterator[Section]:
    """The section on the operators, unless no run names one."""
    if not (roster := roster_of(analysis) if analysis else result):
        return
    measured, excluded = (
        by_name(table.select("operator").drop_nulls().unique(), "operator").to_series()
        for table in (roster.runs, roster.excluded)
    )
    names = pl.concat([measured, excluded]).unique(maintain_order=True)
    if names.is_empty():
        return
    operators = _gather(roster, names.head(MOST_OPERATORS).to_list())
    most = min(_RUNS_IN_ALL_PANELS // len(operators), _MOST_RUNS_IN_A_PANEL)
    panels = [(one.name, list(_panel(roster, one, most))) for one in operators]
    blocks: tuple[Block, ...] = (
        Paragraph(_introduction(roster)),
        *roster.key(),
        _overview(roster, operators, len(names)),
        Heading("One operator"),
        Picker(_PICKER, "Operator", panels),
    )
    yield Section("operators", "The operators", Place.OPERATORS, blocks)


def _gather(roster: Roster, names: list[str]) -> list[_Operator]:
    chosen = pl.col("operator").is_in(names)
    runs = roster.runs.filter(chosen).sort("trial", maintain_order=True, nulls_last=True)
    own = runs.partition_by("operator", as_dict=True)
    lost = roster.excluded.filter(chosen).partition_by("operator", as_dict=True)
    return [
        _Operator(
            shortened(name),
            own.get((name,), runs.clear()),
            lost.get((name,), roster.excluded.clear()),
        )
        for name in names
    ]


def _introduction(roster: Roster) -> str:
    return sentences(
        "The figures are means over each operator’s measured runs." if roster.measures else "",
        "Each disc is one run, with the number of its profile." if roster.profiles else "",
        "" if roster.distinct else "These profiles are not distinct, so judge nobody by them.",
        "Operators who did different tasks may differ because of the tasks."
        if roster.runs["task"].drop_nulls().n_unique() > 1
        else "",
        "Choose a name to see that operator’s runs below.",
    )


def _overview(roster: Roster, operators: list[_Operator], total: int) -> Table:
    columns = [
        Column("Operator", [Choice(one.name, _PICKER, at) for at, one in enumerate(operators)]),
        Column("Runs", [number(one.runs.height) for one in operators], numeric=True),
    ]
    if roster.excluded.height:
        lost = [number(one.excluded.height) for one in operators]
        columns.append(Column("Excluded", lost, numeric=True))
    if roster.profiles:
        columns.append(Column("Profiles", [_path(roster, one.runs) for one in operators]))
    if shown := [measure.column for measure in roster.measures[:MOST_COLUMNS]]:
        means = {name: [one.runs[name].mean() for one in operators] for name in shown}
        columns += roster.mean_columns(pl.DataFrame(means, dict.fromkeys(shown, pl.Float64)))
    note = cap_note(len(operators), total, "operator", roster.operators_file)
    return Table("Operators", columns, sentences(note, roster.columns_note), sortable=True)


def _path(roster: Roster, runs: pl.DataFrame) -> Cell:
    """The profile of each run, and a count of those that there is no room for."""
    shown = roster.badges(runs.head(_MOST_BADGES))
    if not shown:
        return MISSING
    rest = f"+{runs.height - len(shown):,}" if runs.height > len(shown) else ""
    return (*shown[:-1], replace(shown[-1], text=rest))


def _panel(roster: Roster, operator: _Operator, most: int) -> Iterator[Block]:
    yield Paragraph(_summary(roster, operator))
    if operator.runs.height:
        runs = operator.runs.head(most)
        if roster.measures:
            yield _against_everyone(roster, operator.name, runs)
        columns = [
            *roster.name_columns(runs, "trial", "task"),
            *roster.profile_columns(runs),
            *roster.measure_columns(runs),
            *roster.name_columns(runs, "run"),
        ]
        note = cap_note(runs.height, operator.runs.height, "run", roster.file)
        yield Table("Measured runs", columns, sentences(note, roster.columns_note))
    if operator.excluded.height:
        lost = operator.excluded.head(most)
        note = cap_note(lost.height, operator.excluded.height, "run", "excluded.csv")
        yield Table("Excluded runs", roster.name_columns(lost, "task", "reason", "run"), note)


def _summary(roster: Roster, operator: _Operator) -> str:
    runs, lost = operator.runs.height, operator.excluded.height
    summary = f"{operator.name} has {counted(runs, 'measured run') if runs else 'no measured run'}"
    summary += f", and {lost:,} excluded." if lost else "."
    if strays := int(operator.runs["stray"].sum()):
        summary += f" {counted(strays, 'run fits', 'runs fit')} no profile."
    profiles = operator.runs["profile"].drop_nulls()
    if profiles.is_empty():
        return summary
    commonest = profiles.mode()
    if len(commonest) > 1:
        return f"{summary} No one profile is the commonest."
    count = int((profiles == commonest[0]).sum())
    share = "It is" if runs == 1 else "All are" if count == runs else f"{count:,} of {runs:,} are"
    if count == 1 < runs:
        share = "One is"
    return f"{summary} {share} in profile {commonest[0]}, “{roster.badge(commonest[0]).text}”."


def _against_everyone(roster: Roster, name: str, runs: pl.DataFrame) -> Chart:
    measures = roster.measures[:_MOST_STRIPS]
    plain = Badge("", *PALETTE[0])
    badges = roster.badges(runs) if roster.profiles else [plain] * runs.height
    values = runs.select(measure.column for measure in measures).rows()
    caption = sentences(
        "Each disc is one run" + (", with the number of its profile." if roster.profiles else "."),
        "The line reaches from the lowest to the highest of everyone’s runs, the box holds their "
        "middle half, and the bar is their median.",
        f"These are the first {len(measures)} measures." if roster.measures[_MOST_STRIPS:] else "",
    )
    spec = runs_on_boxes([m.box for m in measures], list(zip(badges, values, strict=True)))
    return Chart(spec, f"The runs of {name} against all runs.", caption)
