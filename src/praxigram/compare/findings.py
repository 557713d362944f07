"""What differs between the levels, what could have been missed, and what else it could be."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from praxigram.compare.tables import crossed_name
from praxigram.stats.inference import LEVEL
from praxigram.study import Finding, Measures, Priority

_CLEAR = col("p_adjusted") < LEVEL
_PAIR = ("measure", "unit", "level", "versus", "difference", "low", "high", "better", "share")
_MOST_NAMED = 3


def comparison_findings(
    comparisons: pl.DataFrame,
    effects: pl.DataFrame,
    design: pl.DataFrame,
    measures: Measures,
    *,
    chosen: bool,
    named: bool,
) -> Iterator[Finding]:
    """Each factor's answer and design, and then their interaction."""

    def meaning(field: str) -> pl.Expr:
        return col("measure").replace_strict({m.name: getattr(m, field) for m in measures})

    rows = comparisons.with_columns(
        measure=meaning("title"),
        unit=meaning("unit"),
        better=meaning("judged") & (meaning("direction") * col("difference") > 0),
        share=col("model") == "pass or fail",
    ).sort("p", nulls_last=True, maintain_order=True)
    effects = effects.with_columns(measure=meaning("title"))
    for factor in design.iter_rows(named=True):
        own = rows.filter(factor=factor["factor"])
        omnibus = effects.filter(_CLEAR, factor=factor["factor"])["measure"]
        yield from _means(own.filter(quantity="mean"), omnibus, factor)
        yield from _slopes(own.filter(quantity="slope"), factor)
        yield Finding("compare.design", factor | {"named": named}, subject=factor["factor"])
        for name in factor["confounded_with"]:
            values = {"other": name, "varies": factor["varies"]}
            yield Finding(
                "compare.confounded", values, subject=factor["factor"], priority=Priority.LIMIT
            )
        if others := factor["goes_with"]:
            values = {"others": others}
            yield Finding(
                "compare.goes_with", values, subject=factor["factor"], priority=Priority.LIMIT
            )
    names = design["factor"].to_list()
    if len(names) == 2:
        both = crossed_name(names)
        tested = effects.filter(factor=both, quantity="mean").drop_nulls("p")
        yield from _interaction(tested, rows.filter(factor=both), names)
    if chosen:
        yield Finding("compare.chosen", {"factors": names}, priority=Priority.LIMIT)
    if not named:
        yield Finding("compare.strangers", priority=Priority.LIMIT)


def _means(rows: pl.DataFrame, omnibus: pl.Series, factor: dict[str, Any]) -> Iterator[Finding]:
    name, tested = factor["factor"], rows.drop_nulls("p")
    if tested.height < rows.height:
        lone = [lvl for lvl, n in zip(factor["levels"], factor["operators"], strict=True) if n < 2]
        values = {"levels": lone, "all": tested.is_empty()}
        priority = Priority.LIMIT if tested.height else Priority.ANSWER
        yield Finding("compare.untested", values, subject=name, priority=priority)
    if tested.is_empty():
        return
    size = col("difference").abs()
    clear = tested.filter(_CLEAR).with_columns(others=pl.len().over("measure") - 1)
    clear = clear.filter(size == size.max().over("measure")).unique("measure", maintain_order=True)
    rest = tested.filter(~col("measure").is_in(clear["measure"].to_list()))
    somewhere = [one for one in rest["measure"].unique(maintain_order=True) if one in omnibus]
    rest = rest.filter(~col("measure").is_in(somewhere))
    doubts = [*factor["confounded_with"], *factor["goes_with"]]
    if clear.height:
        values = {
            "differences": clear.select(*_PAIR, "others").head(_MOST_NAMED),
            "more": [*clear["measure"].slice(_MOST_NAMED), *somewhere],
            "doubts": doubts,
        }
        yield Finding("compare.differs", values, subject=name, priority=Priority.ANSWER)
    if somewhere:
        priority = Priority.DETAIL if clear.height else Priority.ANSWER
        yield Finding("compare.somewhere", {"measures": somewhere}, subject=name, priority=priority)
    if rest.height:
        others = bool(clear.height or somewhere)
        yield Finding(
            "compare.no_difference",
            {
                "measures": rest["measure"].unique(maintain_order=True),
                "others": others,
                "nearest": rest.select(*_PAIR, "detectable").row(0, named=True),
            },
            subject=name,
            priority=Priority.DETAIL if others else Priority.ANSWER,
        )


def _slopes(rows: pl.DataFrame, factor: dict[str, Any]) -> Iterator[Finding]:
    clear = rows.filter(_CLEAR).unique("measure", keep="first", maintain_order=True)
    if clear.height:
        values = {"differences": clear.select(_PAIR).head(_MOST_NAMED)}
        yield Finding("compare.slopes", values, subject=factor["factor"], priority=Priority.ANSWER)
    elif rows["p"].count():
        yield Finding("compare.same_slopes", subject=factor["factor"])


def _interaction(tested: pl.DataFrame, rows: pl.DataFrame, names: list[str]) -> Iterator[Finding]:
    if measures := tested.filter(_CLEAR).sort("p")["measure"].to_list():
        largest = rows.filter(measure=measures[0]).drop_nulls("p").head(1)
        ends = largest.select(*_PAIR, "start", "end", "level_mean", "versus_mean")
        values = {"factors": names, "measures": measures, "largest": ends}
        yield Finding("compare.interaction", values, priority=Priority.ANSWER)
    elif tested.height:
        yield Finding("compare.no_interaction", {"factors": names})
