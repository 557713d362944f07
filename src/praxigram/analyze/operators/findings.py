"""Who stands out, and what most need to practise."""

import polars as pl
from polars import col

from praxigram.analyze.operators.advice import mid_sentence
from praxigram.study.measure import Measure
from praxigram.wording import counted, figure, listed

_MOST_NAMED = 3


def findings_of(
    operators: pl.DataFrame, practice: pl.DataFrame, comparisons: pl.DataFrame, main: Measure | None
) -> tuple[str, ...]:
    """At most two findings, or none if there is nothing to compare anyone on."""
    if comparisons.is_empty():
        return ()
    tested = comparisons.filter(col("verdict") != "untested")
    if tested.is_empty():
        return (
            "Nobody’s weaknesses can be told. That takes several operators who did the same "
            "tasks, with at least two runs each.",
        )
    among = counted(count := tested["operator"].n_unique(), "operator")
    if count < operators.height:
        among += f" who could be compared (of {operators.height:,})"
    if practice.is_empty():
        nobody = f"None of the {among} is clearly behind the others at anything."
        return (nobody + _strong(operators), *_span(tested, main))
    return (_weak(practice, among) + _strong(operators), *_commonest(operators, practice))


def _weak(practice: pl.DataFrame, among: str) -> str:
    firsts = practice.filter(rank=1).sort("p_adjusted", maintain_order=True)
    clearest = listed(
        f"{operator} ({mid_sentence(what)})"
        for operator, what in firsts.select("operator", "what").head(_MOST_NAMED).iter_rows()
    )
    return (
        f"Of the {among}, {counted(firsts.height, 'is', 'are')} clearly behind the others at "
        f"something{', above all' if firsts.height > _MOST_NAMED else ':'} {clearest}."
    )


def _strong(operators: pl.DataFrame) -> str:
    ahead = operators.filter(col("strengths") > 0, col("weaknesses") == 0)
    if ahead.is_empty():
        return ""
    names = ahead.sort("strengths", descending=True, maintain_order=True)["operator"]
    verb = "has" if ahead.height == 1 else "have"
    return f" {listed(names, most=_MOST_NAMED)} {verb} a clear strength and no clear weakness."


def _span(tested: pl.DataFrame, main: Measure | None) -> tuple[str, ...]:
    """How they did, where nobody stands out."""
    means = tested.filter(kind="measure", name=main.name).sort("own", "operator") if main else None
    if not main or means is None or means["own"].n_unique() < 2 or "ahead" in means["verdict"]:
        return ()
    low, high = (
        f"{figure(own, like=means['own'][-1])} ({operator}, {counted(runs, 'run')})"
        for operator, own, runs in means[[0, -1]].select("operator", "own", "runs").iter_rows()
    )
    return (
        f"Among those, the mean {main.title} ranges from {low} to {high}, but the tasks and luck "
        "may account for that.",
    )


def _commonest(operators: pl.DataFrame, practice: pl.DataFrame) -> tuple[str, ...]:
    counts = practice.group_by("what").agg(col("operator").n_unique()).sort("what")
    top = counts.filter(col("operator") == col("operator").max(), col("operator") > 1)
    if top.is_empty():
        return ()
    agents = operators["benchmarked"].all()
    things = listed(map(mid_sentence, top["what"]), most=_MOST_NAMED)
    one, many = (
        ("weakness", "weaknesses") if agents else ("thing to practise", "things to practise")
    )
    subject, each = (f"{one} is", "") if top.height == 1 else (f"{many} are", " each")
    return (f"The commonest {subject} {things}, for {top['operator'][0]:,} operators{each}.",)
