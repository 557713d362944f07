"""Who stands out, and what most need to practise."""

import polars as pl
from polars import col

from praxigram.analyze.operators.advice import mid_sentence
from praxigram.wording import counted, listed

_MOST_NAMED = 3


def findings_of(
    operators: pl.DataFrame, practice: pl.DataFrame, comparisons: pl.DataFrame
) -> tuple[str, ...]:
    """At most two findings, or none if nothing that was measured has a better end."""
    if comparisons.is_empty():
        return ()
    tested = comparisons.filter(col("verdict") != "untested")["operator"].n_unique()
    if not tested:
        return (
            "Nobody can be told what to work on. That takes several operators who did the same "
            "tasks, with at least two runs each.",
        )
    return (_who(operators, practice, tested), *_commonest(operators, practice))


def _who(operators: pl.DataFrame, practice: pl.DataFrame, tested: int) -> str:
    firsts = practice.filter(rank=1).sort("p_adjusted", maintain_order=True)
    if firsts.is_empty():
        who = f"None of the {tested:,} operators compared is clearly behind the others at anything."
    else:
        clearest = listed(
            f"{operator} ({mid_sentence(what)})"
            for operator, what in firsts.select("operator", "what").head(_MOST_NAMED).iter_rows()
        )
        who = (
            f"Of the {counted(tested, 'operator')} compared, {firsts.height:,} "
            f"{'has' if firsts.height == 1 else 'have'} a clear weakness"
            f"{', above all' if firsts.height > _MOST_NAMED else ':'} {clearest}."
        )
    ahead = operators.filter(col("strengths") > 0, col("weakness").is_null())
    if ahead.height:
        names = ahead.sort("strengths", descending=True, maintain_order=True)["operator"]
        verb = "has" if ahead.height == 1 else "have"
        who += f" {listed(names, most=_MOST_NAMED)} {verb} a clear strength and no weakness."
    return who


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
