"""What each operator should practise next, in words."""

from typing import Any

import polars as pl
from polars import col

from praxigram.analyze.operators.gaps import PACE, SLIPS
from praxigram.study.measure import KNOWN
from praxigram.tasks.sequences import UNNAMED_TASK
from praxigram.wording import counted, figure, named, percent, uncapitalised

MOST_ITEMS = 3

_STRONG = 0.005
_FEWEST_FOR_A_PART = 3
_ITEM = ("operator", "kind", "name")
_PRACTICE = pl.Schema(
    {"operator": pl.String, "rank": pl.Int64}
    | dict.fromkeys(("what", "why", "evidence", "kind"), pl.String)
    | {"own": pl.Float64, "others": pl.Float64, "runs": pl.Int64, "p_adjusted": pl.Float64}
)
_STRAY_TOUCHES = "Touching only what the task needs"
_MISTAKES = {
    "skipped": "Not skipping {}",
    "late": "Doing {} in time",
    "early": "Not doing {} too early",
    "out of turn": "Doing {} in its turn",
    "repeated": "Doing {} only once",
    "unknown": "Leaving out {}",
}


def practice_of(
    comparisons: pl.DataFrame, mistakes: pl.DataFrame, *, scaled: bool, members: pl.DataFrame
) -> pl.DataFrame:
    """Give `OperatorsResult.practice`.

    Parameters
    ----------
    scaled
        Whether the scores of tasks are normalised.
    members
        name and task: the tasks of each competency.
    """
    behind = comparisons.filter(verdict="behind")
    # A task is no item of its own where a competency that it belongs to is one.
    covered = (
        behind.filter(kind="competency")
        .join(members, on="name")
        .select("operator", kind=pl.lit("task"), name="task")
    )
    chosen = (
        behind.join(covered, on=_ITEM, how="anti")
        .sort("operator", "p_behind", "p", "title", "name")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("operator"))
        .filter(col("rank") <= MOST_ITEMS)
        .join(_clearest(comparisons, members), on=_ITEM, how="left", maintain_order="left")
    )
    rows = []
    for gap in chosen.iter_rows(named=True):
        if gap["kind"] == "mistake":
            what, why = _of_mistake(mistakes.row(int(gap["name"]), named=True))
        else:
            what, why = subject(gap["kind"], gap["title"]), _why(gap, scaled)
        evidence = "strong" if gap["p_behind"] < _STRONG else "moderate"
        numbers = (gap[name] for name in ("kind", "own", "others", "runs", "p_behind"))
        rows.append((gap["operator"], gap["rank"], what, why, evidence, *numbers))
    return pl.DataFrame(rows, _PRACTICE, orient="row")


def strengths_of(comparisons: pl.DataFrame) -> pl.DataFrame:
    """operator, strength (the clearest), and strengths: on how many things they are ahead."""
    # Doing nothing earns a fair Precision, and one quick step says little of anyone.
    ahead = comparisons.filter(
        col("verdict") == "ahead",
        col("kind") != "step",
        (col("kind") != "measure") | (col("name") != "precision"),
        (col("kind") != "task") | (col("kind") != "competency").all(),
    )
    best = (
        ahead.sort("p_ahead", -col("lead"), "title")
        .group_by("operator", maintain_order=True)
        .agg(col("kind", "title").first(), strengths=pl.len())
    )
    words = [subject(*row) for row in best.select("kind", "title").iter_rows()]
    return best.select("operator", "strengths", strength=pl.Series(words, dtype=pl.String))


def subject(kind: str, title: str) -> str:
    """What a comparison is about.

    >>> subject("measure", "Reflexes"), subject("step", "thread")
    ('Reflexes', 'Speed at “thread”')
    """
    return {"task": f"Task {named(title)}", "step": f"Speed at {named(title)}"}.get(kind, title)


def mid_sentence(what: str) -> str:
    """An item as it reads inside a sentence. Measures and competencies keep their capitals.

    >>> mid_sentence("Speed at “Thread”"), mid_sentence("Reflexes")
    ('speed at “Thread”', 'Reflexes')
    """
    phrase = "“" in what or what in (PACE, SLIPS, _STRAY_TOUCHES)
    return uncapitalised(what) if phrase else what


def figures(gap: dict[str, Any]) -> tuple[str, str]:
    """A comparison's own and others' figures, as text.

    >>> figures({"kind": "pace", "own": 6.71, "others": 5.3})
    ('6.7 s', '5.3 s')
    """
    own, others = gap["own"], gap["others"]
    if gap["kind"] in ("pace", "step"):
        return _seconds(own), _seconds(others)
    like = max(abs(own), abs(others))
    return figure(own, like=like), figure(others, like=like)


def _clearest(comparisons: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """The part of a competency (a task) or of pace (a step) that is most clearly behind."""
    short = comparisons.filter(col("high") < 0, col("runs") >= _FEWEST_FOR_A_PART)
    short = short.select("operator", "kind", "p", part="name")
    tasks = (
        short.filter(kind="task")
        .join(members.filter(pl.len().over("name") > 1), left_on="part", right_on="task")
        .with_columns(kind=pl.lit("competency"))
    )
    steps = short.filter(kind="step").with_columns(kind=pl.lit("pace"), name=pl.lit("pace"))
    return pl.concat([tasks, steps]).sort("p", "part").group_by(_ITEM).agg(col("part").first())


def _why(gap: dict[str, Any], scaled: bool) -> str:
    own, others = figures(gap)
    if own == others:
        own, others = (f"{gap[side]:.6g}" for side in ("own", "others"))
    runs = counted(gap["runs"], "run")
    against = f"against {others} for the others"
    part = f" The gap is clearest on {named(gap['part'])}." if gap["part"] else ""
    match gap["kind"]:
        case "measure":
            trait = KNOWN.get(gap["name"])
            fault = trait and (trait.low if trait.better == "higher" else trait.high)
            lead = f"{fault.capitalize()}. " if fault else ""
            return f"{lead}Averages {own} over {runs}, {against} on the same tasks."
        case "competency":
            return f"Averages {own} over {runs}, {against} on the same tasks.{part}"
        case "class":
            return f"Scores {own} over {runs}, against {others} for the class."
        case "task":
            score = "normalised score" if scaled else "score"
            return f"Averages a {score} of {own} over {runs}, {against}."
        case "slips":
            return f"Makes {own} mistakes a run, {against} on the same tasks."
        case "pace":
            return f"Takes {own} for a typical step over {runs}, {against} on the same tasks.{part}"
    return f"Takes {own} over {runs}, {against}."


def _seconds(value: float) -> str:
    return f"{value:,.{2 if value < 1 else 1 if value < 20 else 0}f} s"


def _of_mistake(row: dict[str, Any]) -> tuple[str, str]:
    what = (
        _MISTAKES.get(row["what"], "Doing {} rightly").format(named(row["step"]))
        if row["step"]
        else _STRAY_TOUCHES
    )
    why = f"{row['reason']} That happened in {row['runs']:,} of {counted(row['of_runs'], 'run')}"
    if row["task"] != UNNAMED_TASK:
        why += f" of {named(row['task'])}"
    if row["of_others"]:
        why += f", against {percent(row['others'] / row['of_others'])} of the others’ runs"
    return what, f"{why}."
