"""Whether the class improves, who does, and whether they have levelled off."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from praxigram.stats import trends
from praxigram.stats.design import FEWEST_TRIALS
from praxigram.stats.inference import LEVEL
from praxigram.study import Finding, Measures, Priority
from praxigram.study.trials import are_renumbered

_ENDS = ("measure", "unit", "first", "last", "change")
_WAYS = {
    "better": trends.IMPROVED,
    "worse": (trends.DECLINING,),
    "up": trends.MOVED[:1],
    "down": trends.MOVED[1:],
}
# The end of a curve is pointed out once a quarter of the operators have left it.
_MOST_STAYING = 0.75


def learning_findings(
    whole: pl.DataFrame, operators: pl.DataFrame, curves: pl.DataFrame, measures: Measures
) -> Iterator[Finding]:
    """The class, its levelling off, the operators, and what limits them all."""
    title = col("measure").replace({measure.name: measure.title for measure in measures})
    units = {measure.name: measure.unit for measure in measures}
    unit = col("measure").replace(units).alias("unit")
    whole, operators = whole.with_columns(title, unit), operators.with_columns(title, unit)
    yield from _class(whole.filter(col("status") != trends.TURNS))
    for row in _having(whole, trends.TURNS).iter_rows(named=True):
        yield _turn(row, curves.filter(title == row["measure"]))
    yield from _operators(operators, Priority.DETAIL if whole["p"].count() else Priority.ANSWER)
    yield from _obstacles(whole, operators)
    yield from _leavers(curves)
    if are_renumbered(measures.study.runs):
        yield Finding("learning.by_order", priority=Priority.LIMIT)
    moved = pl.concat([_having(table, *trends.MOVED)["measure"] for table in (whole, operators)])
    if unknown := [one.title for one in measures if not one.meaning and one.title in moved]:
        yield Finding("learning.better_end", {"measures": unknown}, priority=Priority.HINT)


def _having(table: pl.DataFrame, *statuses: str) -> pl.DataFrame:
    return table.filter(col("status").is_in(statuses))


def _class(whole: pl.DataFrame) -> Iterator[Finding]:
    tested = whole.drop_nulls("p")
    if tested.is_empty():
        return
    steady = _having(tested, trends.NO_CHANGE)
    values = {
        "first_trial": tested["first_trial"].min(),
        "last_trial": tested["last_trial"].max(),
        "steady": steady["measure"],
    }
    if steady.height == tested.height:
        nearest = steady.filter(col("p") < LEVEL).sort("p", maintain_order=True).head(1)
        more = {"nearest": nearest.select(_ENDS)}
        yield Finding("learning.class_steady", values | more, priority=Priority.ANSWER)
        return
    changes = [
        {"way": way, "measures": rows.select(_ENDS)}
        for way, statuses in _WAYS.items()
        if (rows := _having(tested, *statuses)).height
    ]
    yield Finding("learning.class_changes", values | {"changes": changes}, priority=Priority.ANSWER)
    if (changed := _having(tested, *trends.IMPROVED, *trends.MOVED)).height:
        levelling = {
            "levelled": changed.filter(levelled="yes").select("measure", trial="levelled_trial"),
            "going": changed.filter(levelled="no")["measure"],
            "turned": changed.filter(levelled="turned")["measure"],
            "unclear": changed.filter(levelled="unclear")["measure"],
        }
        yield Finding("learning.levelling", levelling)


def _turn(row: dict[str, Any], curve: pl.DataFrame) -> Finding:
    furthest = (col("fitted") - (row["first"] + row["last"]) / 2).abs().arg_max()
    turn = curve.select(col("trial").get(furthest), turn=col("fitted").get(furthest))
    values = {"first": row["first"], "last": row["last"], **turn.row(0, named=True)}
    return Finding("learning.turns", values, subject=row["measure"], priority=Priority.ANSWER)


def _operators(operators: pl.DataFrame, priority: Priority) -> Iterator[Finding]:
    tested, everyone = operators.drop_nulls("p"), operators["operator"].n_unique()
    if tested.is_empty():
        return
    groups = {way: rows for way, own in _WAYS.items() if (rows := _having(tested, *own)).height}
    if everyone == 1:
        ways = [{"way": way, "measures": rows.select(_ENDS)} for way, rows in groups.items()]
        subject = tested["operator"][0]
        yield Finding(
            "learning.one_operator", {"changes": ways}, subject=subject, priority=priority
        )
        return
    changes = [
        {"way": way}
        | {f"{key}s": rows[key].unique(maintain_order=True) for key in ("operator", "measure")}
        for way, rows in groups.items()
    ]
    counts = {
        "judged": tested["operator"].n_unique(),
        "everyone": everyone,
        "fewest": FEWEST_TRIALS,
    }
    yield Finding("learning.operators", counts | {"changes": changes}, priority=priority)


def _obstacles(whole: pl.DataFrame, operators: pl.DataFrame) -> Iterator[Finding]:
    def of(status: str) -> dict[str, object] | None:
        names = _having(whole, status)["measure"]
        return {"measures": names, "all": len(names) == whole.height} if len(names) else None

    if values := of(trends.CONFOUNDED):
        yield Finding("learning.confounded", values, priority=Priority.LIMIT)
    if values := of(trends.FEW_TRIALS):
        yield Finding("learning.one_trial", values, priority=Priority.LIMIT)
    alone = operators["operator"].n_unique() == 1
    if (values := of(trends.FEW_OPERATORS)) and not alone:
        yield Finding("learning.few_operators", values, priority=Priority.LIMIT)
    if not operators["p"].count() and operators["change"].count():
        enough = (operators["trials"] >= FEWEST_TRIALS).any()
        short = {"fewest": FEWEST_TRIALS, "enough": enough}
        yield Finding("learning.few_trials", short, priority=Priority.LIMIT)
        if alone and enough:
            values = {"measures": operators.drop_nulls("change").select(_ENDS)}
            name = operators["operator"][0]
            yield Finding("learning.untested", values, subject=name, priority=Priority.ANSWER)


def _leavers(curves: pl.DataFrame) -> Iterator[Finding]:
    if curves.is_empty():
        return
    present = curves.group_by("trial").agg(col("operators").max()).sort("trial")
    most, (trial, last) = max(present["operators"]), present.row(-1)
    if last <= _MOST_STAYING * most and most > 2:
        values = {"operators": last, "trial": trial}
        yield Finding("learning.leavers", values, priority=Priority.LIMIT)
