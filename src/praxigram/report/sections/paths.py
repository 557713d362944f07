"""Each operator's profiles, trial by trial."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.profiles import ProfilesResult
from praxigram.profiles.paths import Paths
from praxigram.report.blocks import (
    Badge,
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.presets.profiles import badge_grid, stacked_shares
from praxigram.report.charts.theme import profile_badge, stray_badge
from praxigram.report.formatting import cap_note, number, sentences, shortened
from praxigram.study.ordering import natural_order

_MOST_OPERATORS = 40
_MOST_TRIALS = 20


def sections(result: ProfilesResult) -> Iterator[Section]:
    """The paths, if anyone has two runs."""
    if result.paths:
        title = f"Paths through the {result.noun}s"
        yield Section("paths", title, Place.RESULTS, list(_blocks(result, result.paths)))


def badges_of(result: ProfilesResult) -> dict[int | None, Badge]:
    """Each profile's badge with its name, and last that of the stray runs, if there are any."""
    named = result.profiles.select("profile", "name").rows()
    badges = {profile: profile_badge(profile, shortened(name)) for profile, name in named}
    strays = result.assignments["profile"].has_nulls()
    return badges | {None: stray_badge("Stray run")} if strays else badges


def _blocks(result: ProfilesResult, paths: Paths) -> Iterator[Block]:
    badges = badges_of(result)
    runs, axis = _in_columns(paths.table)
    shown = runs.filter(col("column") < _MOST_TRIALS)
    columns = shown.unique("column", keep="first").sort("column")["heading"].to_list()
    yield from (Paragraph(str(fact)) for fact in paths.facts)
    yield Cards([draw(shown, columns, axis, badges, result.noun) for draw in (_operators, _shares)])
    yield Details("From one run to the next", [_transitions(paths.transitions, result.noun)])
    yield Note(
        sentences(
            str(paths.order),
            f"The charts stop after {_MOST_TRIALS} trials." if shown.height < runs.height else "",
            "A change of task can move a run as much as learning can."
            if runs["task"].n_unique() > 1
            else "",
            "The groups are not distinct, so a small change can move a run to another."
            if result.evidence.verdict == "none"
            else "",
        )
    )


def _in_columns(runs: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """Line the runs up by trial if the operators share their trials, and else by their order."""
    if "trial" in runs.columns:
        once = runs.select("operator", "trial").n_unique() == runs.height
        if once and runs["trial"].n_unique() < 1.5 * runs["step"].n_unique():
            column = natural_order(runs["trial"]) - 1
            return runs.with_columns(column=column, heading=col("trial").cast(pl.String)), "trial"
    by_step = runs.with_columns(column=col("step") - 1, heading=col("step").cast(pl.String))
    return by_step, "runs, in order"


def _operators(
    runs: pl.DataFrame, columns: list[str], axis: str, badges: dict[int | None, Badge], noun: str
) -> Card:
    people = runs["operator"].unique(maintain_order=True)
    rows: dict[str, list[tuple[int, Badge, str]]] = {name: [] for name in people[:_MOST_OPERATORS]}
    drawn = runs.filter(col("operator").is_in(list(rows)))
    for name, column, profile, run in drawn.select(
        "operator", "column", "profile", "run"
    ).iter_rows():
        rows[name].append((column, badges[profile], run))
    chart = Chart(
        badge_grid(rows, columns, axis=axis),
        f"The {noun} of each run, with a row for each operator.",
        cap_note(len(rows), len(people), "operator", "paths.csv"),
    )
    return Card("Each operator", f"The {noun} of each run", [chart])


def _shares(
    runs: pl.DataFrame, columns: list[str], axis: str, badges: dict[int | None, Badge], noun: str
) -> Card:
    stacks: list[list[tuple[Badge, int]]] = [[] for _ in columns]
    counts = runs.group_by("column", "profile").len().sort("profile", nulls_last=True)
    for column, profile, count in counts.iter_rows():
        stacks[column].append((badges[profile], count))
    uneven = len({sum(count for _, count in stack) for stack in stacks}) > 1
    chart = Chart(
        stacked_shares(stacks, columns, axis=axis),
        f"The share of each {noun}, trial by trial.",
        "Not everyone is in every bar, so a shift may come from who took part." if uneven else "",
    )
    return Card("All operators", f"The share of each {noun}", [chart])


def _transitions(transitions: pl.DataFrame, noun: str) -> Table:
    starts = transitions["from_profile"].unique(maintain_order=True)
    columns = [Column("From", [profile_badge(profile) for profile in starts])]
    for (profile,), moves in transitions.group_by("to_profile", maintain_order=True):
        cells = [
            f"{count:,} ({number(expected, int(expected < 10))})"
            for count, expected in moves.select("count", "expected").iter_rows()
        ]
        columns.append(Column(profile_badge(profile), cells, numeric=True))
    note = (
        f"How often a run in the row’s {noun} was followed by one in the column’s. In brackets, "
        "how often chance alone would give that."
    )
    return Table("", columns, note)
