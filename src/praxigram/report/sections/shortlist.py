"""The shortlist: who leads, by what, and how surely."""

from collections.abc import Iterator

import polars as pl

from praxigram.profiles import ProfilesResult
from praxigram.profiles.shortlist import Shortlist
from praxigram.report.blocks import (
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
    Terms,
)
from praxigram.report.charts.base import Axis
from praxigram.report.charts.rows import dots
from praxigram.report.charts.theme import AMBER, BLUE, GREY, INK, Look
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    decimals_for,
    number,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sentences import AT_TERMINAL
from praxigram.study.columns import plain_name
from praxigram.study.measure import SEVEN_METRICS
from praxigram.wording import counted, listed, percent

_MOST_DRAWN = 25
_MOST_ROWS = 200
_MOST_MEASURES = 8
_MOST_CRITERIA = 30

_HOW_TO_ASK = Terms(
    [
        ("--criteria A=2,B=-1", "Weigh measures. A weight is negative where lower is better."),
        ("--ideal A=1,B=0.8", "Rank by nearness to these values, in the measures’ own units."),
        ('--require "A>=0.5"', "Set a limit that an operator’s latest runs must meet."),
        ("--shortlist 5", "Set the number of places."),
    ]
)


def sections(result: ProfilesResult) -> Iterator[Section]:
    """The shortlist, or how to ask for one."""
    if result.shortlist is None and (result.basis or not AT_TERMINAL.get()):
        return
    if result.shortlist is None:
        why = "Nobody is ranked, because it is not known which end of each measure is better."
        blocks: list[Block] = [
            Paragraph(f"{why} Ask for a shortlist with these options."),
            _HOW_TO_ASK,
        ]
    else:
        blocks = list(_blocks(result.shortlist))
    place = Place.METHOD if result.shortlist is None else Place.RESULTS
    yield Section("shortlist", "Shortlist", place, blocks)


def _blocks(shortlist: Shortlist) -> Iterator[Block]:
    yield from (Paragraph(shortened(str(fact), 1500)) for fact in shortlist.facts)
    cards = [_ranking(shortlist)] if shortlist.places else []
    yield Cards([*cards, _criteria(shortlist)])
    yield Note(
        sentences(
            *map(str, shortlist.method),
            "The ranking does not rest on the grouping of the runs, and stray runs count.",
        )
    )
    yield Details(f"The {shortlist.unit}s in order, with their means", [_table(shortlist)])
    if AT_TERMINAL.get():
        yield Details("How to rank in another way", [_HOW_TO_ASK])


def _ranking(shortlist: Shortlist) -> Card:
    ranked = shortlist.table.drop_nulls("rank")
    shown = ranked.head(_MOST_DRAWN)
    uncertain = bool(shown["chance"].count())
    decimals = decimals_for(shown[shortlist.measure])
    colours = {"safely in": BLUE, "undecided": AMBER, "in": INK, "out": GREY}
    rows = pl.DataFrame(
        {
            "label": row[shortlist.unit],
            shortlist.unit: row[shortlist.unit],
            "value": row[shortlist.measure],
            "low": row["low"],
            "high": row["high"],
            "group": row["verdict"]
            if row["verdict"] in colours
            else "in"
            if row["shortlisted"]
            else "out",
            "note": _chance(row["chance"])
            if uncertain
            else number(row[shortlist.measure], decimals),
        }
        for row in shown.iter_rows(named=True)
    )
    above = int(shown["shortlisted"].sum())
    by_merit = shortlist.measure == "merit"
    spec = dots(
        rows,
        Axis("Merit (0 is the average run)" if by_merit else "Distance from the ideal"),
        interval="95% interval",
        looks={name: Look(colour) for name, colour in colours.items()},
        notes="chance" if uncertain else shortlist.measure,
        line_after=above if above < len(rows) else None,
    )
    caption = sentences(
        "The shortlist ends at the dashed line." if above < len(rows) else "",
        f"Bars are 95% intervals, and the chance is that of truly being among the best "
        f"{shortlist.places:,}."
        if uncertain
        else "",
        cap_note(len(rows), ranked.height, shortlist.unit, "shortlist.csv"),
    )
    chart = Chart(spec, f"The leading {shortlist.unit}s, best first.", caption)
    size = f"{counted(shortlist.places, 'place')} for {counted(ranked.height, shortlist.unit)}"
    return Card("Ranking", size, [chart])


def _chance(chance: float | None) -> str:
    """A chance is counted in a limited number of draws, so it is never written as certain."""
    return MISSING if chance is None else percent(min(max(chance, 0.001), 0.999))


def _criteria(shortlist: Shortlist) -> Card:
    criteria = shortlist.criteria[:_MOST_CRITERIA]
    columns = [Column("Measure", [shortened(one.measure.title, 40) for one in criteria])]
    if shortlist.measure == "distance":
        columns.append(Column("Ideal", [f"{one.value:g}" for one in criteria], numeric=True))
        how = (
            "The distance is that of a run from the ideal, on the scale that the profiles use, "
            "averaged over an operator’s runs. Overshooting counts as much as falling short."
        )
    else:
        columns += [
            Column("Better", ["higher" if one.value > 0 else "lower" for one in criteria]),
            Column("Weight", [f"{abs(one.value):.3g}" for one in criteria], numeric=True),
        ]
        how = (
            "Merit is the overall competency score, in standard deviations from the average run."
            if shortlist.by == "overall"
            else "Merit is the weighted mean of these, in standard deviations from the average."
        )
    if shortlist.reliability:
        known = pl.Series([shortlist.reliability.get(one.measure.name) for one in criteria])
        columns.append(number_column("Reliability", known, 2))
    note = cap_note(len(criteria), len(shortlist.criteria), "measure", "shortlist.csv")
    blocks: list[Block] = [Table("", columns, note)]
    if shortlist.requirements:
        needs = listed(shortened(str(need), 60) for need in shortlist.requirements)
        last = shortlist.last
        judged = f"the mean of the last {counted(last, 'run')}" if last else "the plain mean"
        blocks.append(Paragraph(f"Required of {judged}: {needs}."))
    blocks.append(Note(sentences(how, _why_these(shortlist))))
    whose = (
        "The defaults: change them to suit the job"
        if shortlist.by in ("overall", "default")
        else "As given"
    )
    return Card("Criteria", whose, blocks)


def _why_these(shortlist: Shortlist) -> str:
    names = {plain_name(one.measure.name) for one in shortlist.criteria}
    if shortlist.by != "overall" or not names & {measure.name for measure in SEVEN_METRICS}:
        return ""
    return sentences(
        "The outcome of the mission weighs most." if "score" in names else "",
        ""
        if any(not one.judged and one.name in names for one in SEVEN_METRICS)
        else "Styles are left out, and so is whatever doing nothing would earn.",
    )


def _table(shortlist: Shortlist) -> Table:
    shown = shortlist.table.head(_MOST_ROWS)
    decimals = decimals_for(shown[shortlist.measure])
    columns = [
        number_column("Rank", shown["rank"]),
        text_column(shortlist.unit.capitalize(), shown[shortlist.unit]),
        *([number_column("Runs", shown["runs"])] if shortlist.unit == "operator" else []),
        number_column(shortlist.measure.capitalize(), shown[shortlist.measure], decimals),
    ]
    if shown["low"].count():
        columns += [
            number_column("Low", shown["low"], decimals),
            number_column("High", shown["high"], decimals),
            Column("Chance", [_chance(chance) for chance in shown["chance"]], numeric=True),
        ]
    if shown["verdict"].count():
        verdicts = shown.select(pl.coalesce("fails " + pl.col("unmet"), "verdict"))
        columns.append(text_column("Verdict", verdicts.to_series()))
    recent = shown.select(pl.selectors.starts_with("recent_"))
    for level in recent.get_columns()[:_MOST_MEASURES]:
        title = level.name.removeprefix("recent_")
        columns.append(
            number_column(shortened(f"{title}, lately" if shortlist.last else title, 30), level)
        )
    for measure in [one.measure for one in shortlist.criteria][
        : max(_MOST_MEASURES - recent.width, 1)
    ]:
        columns.append(number_column(shortened(measure.title, 30), shown[f"mean_{measure.name}"]))
    note = cap_note(shown.height, shortlist.table.height, shortlist.unit, "shortlist.csv")
    return Table("Best first", columns, note, sortable=True)
