"""What each operator should practise next, how, and which of their runs show it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from polars import col

from praxigram.estimates.reliability import POOR
from praxigram.standards import StandardResult
from praxigram.standards.progress import SHORTFALLS
from praxigram.stats.inference import LEVEL
from praxigram.study import RUN_KEYS, Finding, Measure, Measures, Priority, Study
from praxigram.study.schema import UNNAMED_TASK

MOST_ITEMS = 3

_STRONG = LEVEL / 10
_UNRELIABLE = (col("reliability") < POOR).fill_null(False)
_FEWEST_FOR_A_PART = 3
_MOST_NAMED = 3
_ITEM = ("operator", "kind", "name")
_PRACTICE = ("operator", "rank", "what", "why", "evidence", "kind", "own", "others", "runs")
# Losing one vehicle of three is a usual run. Losing most is a failure, whatever the class does.
_MOST_OF_THE_FLEET = 0.5


def lost_fleets(study: Study) -> pl.DataFrame:
    """run, operator, task, vehicles and lost, for each run that lost most of its vehicles.

    Runs that the metrics exclude count too, since a lost fleet ends a run early.
    """
    if not study.meets(["runs.vehicles", "runs.vehicles_lost"]):
        return study.runs.select(RUN_KEYS).clear().with_columns(vehicles=0.0, lost=0.0)
    runs = study.runs.select(
        *RUN_KEYS, study.run_numbers("vehicles"), lost=study.run_numbers("vehicles_lost")
    )
    return runs.filter(col("lost") > _MOST_OF_THE_FLEET * col("vehicles")).drop_nulls("operator")


def shortfalls_of(standard: StandardResult | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What keeps each operator from the standard, the most often missed first, and its runs.

    Returns
    -------
    operator, name (of the requirement), title, runs, own, others (the limit) and shortfall. And
    the recent runs that missed: operator, name, run, task and value.
    """
    missed = standard.shortfalls if standard else SHORTFALLS.to_frame()
    needs = standard.requirements if standard else ()
    titles = {need.measure.name: need.measure.title for need in needs}
    name = pl.concat_str("task", "requirement", separator=" ", ignore_nulls=True)
    items = missed.sort(col("failed") / col("runs"), descending=True, maintain_order=True).select(
        "operator",
        "runs",
        name=name,
        title=col("measure").replace(titles),
        own="recent",
        others="limit",
        shortfall=pl.struct("measure", "task", "sign", "failed"),
    )
    shown = [pl.DataFrame(schema=dict.fromkeys(("name", *RUN_KEYS), pl.String) | {"value": float})]
    for need in needs:
        assert standard
        value = col(f"value_{need.measure.name}")
        runs = standard.runs.filter(col("recent"), ~need.met_by(value)).sort(need.direction * value)
        where = "task" if standard.by_task is not None else pl.lit(None, pl.String)
        name = pl.concat_str(where, pl.lit(str(need)), separator=" ", ignore_nulls=True)
        shown.append(runs.select(name.alias("name"), *RUN_KEYS, value=value))
    return items, pl.concat(shown)


def weaknesses_of(
    comparisons: pl.DataFrame,
    mistakes: pl.DataFrame,
    members: pl.DataFrame,
    *,
    losses: pl.DataFrame,
    trailing: pl.DataFrame,
    shortfalls: pl.DataFrame,
) -> pl.DataFrame:
    """Each operator's clearest gaps, with rank, the `part` most at fault, and the `mistake` if any.

    Parameters
    ----------
    members
        name and task: the tasks of each competency.
    losses
        operator, runs and own: how many runs they have, and in how many they lost the fleet. That
        is a fact and no estimate, so it comes first.
    trailing
        operator, name, runs, p_adjusted: those clearly below the class in its ranking, which is
        `name`. That is an item for those who have no other.
    shortfalls
        From `shortfalls_of`. These are facts too, and take the place of a gap in the same measure.
    """
    required = shortfalls.select(
        "operator", kind=pl.lit("measure"), name=col("shortfall").struct.field("measure")
    )
    behind = comparisons.filter(verdict="behind").join(required, on=_ITEM, how="anti")
    # A task is no item of its own where a competency that it belongs to is one.
    covered = (
        behind.filter(kind="competency")
        .join(members, on="name")
        .select("operator", kind=pl.lit("task"), name="task")
    )
    made = mistakes.with_columns(col("task").replace(UNNAMED_TASK, None)).select(
        "operator",
        kind=pl.lit("mistake"),
        name=pl.int_range(pl.len()).cast(pl.String),
        mistake=pl.struct(pl.exclude("operator", "seen_in")),
    )
    items = [
        behind.join(covered, on=_ITEM, how="anti"),
        losses.with_columns(**dict.fromkeys(("kind", "name", "title"), pl.lit("fleet"))),
        shortfalls.with_row_index("place").with_columns(kind=pl.lit("standard")),
        trailing.join(behind, on="operator", how="anti").with_columns(
            kind=pl.lit("overall"), title="name"
        ),
    ]
    return (
        pl.concat(items, how="diagonal_relaxed")
        .sort("operator", _UNRELIABLE, "p_adjusted", "p", "place", "title", "name")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("operator"))
        .filter(col("rank") <= MOST_ITEMS)
        .join(_clearest(comparisons, members), on=_ITEM, how="left", maintain_order="left")
        .join(made, on=_ITEM, how="left", maintain_order="left")
    )


def runs_that_show(
    study: Study, weaknesses: pl.DataFrame, observed: Sequence[pl.LazyFrame], missed: pl.DataFrame
) -> pl.DataFrame:
    """Give `OperatorsResult.evidence`: the runs that fall furthest short of what is usual.

    That allows for the task and the trial, or a beginner's first runs would always be named.
    `observed` has tables of `comparisons.OBSERVED`, and `missed` the runs of `shortfalls_of`.
    """
    items = weaknesses.lazy().select(*_ITEM, "rank")
    trial = col("trial") if "trial" in study.runs.columns else pl.lit(0)
    short = col("short")
    furthest = (
        pl.concat(observed)
        .join(items, on=("kind", "name"), how="semi")
        .join(study.runs.lazy().select(*RUN_KEYS, trial=trial), on=RUN_KEYS, nulls_equal=True)
        .with_columns(short=col("sign") * col("value"))
        .with_columns(short - short.median().over("kind", "name", "task"))
        .with_columns((short - short.median().over("kind", "name", "trial")).fill_null(-1))
        .filter(short < 0)
        .join(items, on=_ITEM)
        .sort("operator", "rank", "short", "run", "task")
    )
    failed = missed.lazy().join(
        items.filter(kind="standard"), on=("operator", "name"), maintain_order="left"
    )
    return (
        pl.concat(
            runs.select("operator", "rank", "run", "task", "value") for runs in (furthest, failed)
        )
        .sort("operator", "rank", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("operator", "rank") < _MOST_NAMED)
        .collect()
    )


def strengths_of(comparisons: pl.DataFrame) -> pl.DataFrame:
    """operator, the kind and title of their clearest strength, and their clear `strengths`."""
    # Any input earns Reflexes, even an abort, and one quick step says little of anyone.
    ahead = comparisons.filter(
        col("verdict") == "ahead",
        col("kind") != "step",
        (col("kind") != "measure") | (col("name") != "reflexes"),
        (col("kind") != "task") | (col("kind") != "competency").all(),
    )
    return (
        ahead.sort("p_adjusted", -col("lead"), "title")
        .group_by("operator", maintain_order=True)
        .agg(col("kind", "title").first(), strengths=pl.len())
    )


def item(gap: Mapping[str, Any], *, inside: bool = False) -> Finding:
    """What a comparison is about, to stand alone or `inside` a sentence."""
    values = {"kind": gap["kind"], "title": gap["title"], "mistake": gap.get("mistake")}
    values["drags"] = gap.get("drags")
    return Finding("advice.item", values | {"inside": inside, "shortfall": gap.get("shortfall")})


def practice_of(
    weaknesses: pl.DataFrame,
    evidence: pl.DataFrame,
    measures: Measures | None,
    *,
    drags: pl.DataFrame | None,
    scaled: bool,
    ids_suffice: bool,
) -> pl.DataFrame:
    """Give `OperatorsResult.practice`.

    `drags` is `Scores.drags`, and `scaled` is whether the scores of tasks are normalised.
    `ids_suffice` is whether an operator's runs can be named without their tasks.
    """
    known = {one.name: one for one in measures or ()}
    pulling = {} if drags is None else drags.rows_by_key("operator", named=True)
    rows = weaknesses.rows(named=True)
    for gap in rows:
        name = {"measure": gap["name"], "overall": gap["part"]}.get(gap["kind"])
        gap["measure"] = known.get(gap["shortfall"]["measure"] if gap["shortfall"] else name or "")
        gap["drags"] = pulling.get(gap["operator"], []) if gap["name"] == "skill" else []
    sentences = {
        "what": map(item, rows),
        "why": (_why(gap, scaled) for gap in rows),
        "action": map(_action, rows),
    }
    strong = (col("p_adjusted").fill_null(0) < _STRONG) & ~_UNRELIABLE
    strength = pl.when(strong).then(pl.lit("strong"))
    run = (
        col("run")
        if ids_suffice
        else pl.concat_str("task", "run", separator=" ", ignore_nulls=True)
    )
    seen = evidence.group_by("operator", "rank").agg(seen_in=run.str.join("; "))
    return (
        weaknesses.with_columns(
            *(pl.Series(name, list(map(str, said)), pl.String) for name, said in sentences.items()),
            evidence=strength.otherwise(pl.lit("moderate")),
        )
        .join(seen, on=("operator", "rank"), how="left", maintain_order="left")
        .select(*_PRACTICE, "p_adjusted", "action", "seen_in", "reliability")
    )


def advice_findings(
    operators: pl.DataFrame,
    weaknesses: pl.DataFrame,
    comparisons: pl.DataFrame,
    drags: pl.DataFrame | None,
) -> Iterator[Finding]:
    """Who is behind at something, and at what most are. Nothing if nobody could be compared."""
    if (lost := weaknesses.filter(kind="fleet")).height:
        losses = {"operators": lost["operator"], "runs": lost["own"].sum()}
        yield Finding("advice.lost_fleets", losses, priority=Priority.ANSWER)
    if comparisons.is_empty():
        return
    tested = comparisons.filter(col("verdict") != "untested")
    if tested.is_empty():
        yield Finding("advice.untested", priority=Priority.ANSWER)
        return
    counts = {"compared": tested["operator"].n_unique(), "everyone": operators.height}
    # A gap still counts here where a missed standard has taken its place in the advice.
    displaced = (
        tested.filter(col("verdict") == "behind", col("kind") != "mistake")
        .join(weaknesses.filter(kind="standard"), on="operator", how="semi", maintain_order="left")
        .join(weaknesses, on=_ITEM, how="anti", maintain_order="left")
    )
    gaps = weaknesses.filter(~col("kind").is_in(["fleet", "standard"]))
    if (behind := pl.concat([gaps, displaced], how="diagonal_relaxed")).is_empty():
        # A lone operator's mistakes are tested too, but there is nobody to be behind.
        if "behind" in tested["verdict"] or operators.height == 1:
            return
        yield Finding("advice.nobody_behind", counts, priority=Priority.ANSWER)
        return
    firsts = behind.unique("operator", keep="first", maintain_order=True)
    firsts = firsts.sort("p_adjusted", "p", maintain_order=True)
    clearest = firsts.select("operator", "kind", "title", "mistake").head(_MOST_NAMED).to_dicts()
    if drags is not None:
        for gap in clearest:
            gap["drags"] = drags.filter(operator=gap["operator"]).to_dicts()
    values = counts | {"behind": firsts.height, "clearest": clearest}
    yield Finding("advice.behind", values, priority=Priority.ANSWER)
    shared = (
        behind.filter(col("kind") != "overall")
        .group_by("kind", "title", how=col("mistake").struct.field("what"))
        .agg(col("operator").n_unique(), col("mistake").first())
    )
    top = shared.filter(col("operator") == col("operator").max(), col("operator") > 1)
    if top.height:
        values = {"things": top.sort("title", "kind", "how").select("kind", "title", "mistake")}
        values |= {"operators": top["operator"][0], "agents": operators["benchmarked"].all()}
        yield Finding("advice.commonest", values)


def _why(gap: Mapping[str, Any], scaled: bool) -> Finding:
    measure: Measure | None = gap["measure"]
    if gap["kind"] == "mistake":
        return Finding("advice.why_mistake", gap["mistake"])
    if gap["kind"] == "fleet":
        return Finding("advice.why_fleet", {"lost": gap["own"], "runs": gap["runs"]})
    if gap["kind"] == "standard":
        values = {name: gap[name] for name in ("own", "others", "runs")}
        return Finding("advice.why_standard", values | gap["shortfall"])
    if gap["kind"] == "overall":
        values = {"by": gap["name"], "runs": gap["runs"], "drags": gap["drags"]}
        return Finding("advice.why_overall", values | {"lowest": measure and measure.title})
    values = {name: gap[name] for name in ("kind", "own", "others", "runs")}
    values["unreliable"] = gap["reliability"] is not None and gap["reliability"] < POOR
    fault = None
    if measure and measure.meaning:
        fault = measure.low if measure.direction > 0 else measure.high
    return Finding(
        "advice.why", values | {"clearest": gap["part"], "fault": fault, "scaled": scaled}
    )


def _action(gap: Mapping[str, Any]) -> Finding:
    values = {name: gap[name] for name in ("kind", "title", "part", "own", "others", "mistake")}
    if measure := gap["measure"]:
        values |= {"title": measure.title, "advice": measure.advice, "better": measure.better}
    if short := gap["shortfall"]:
        values |= {"sign": short["sign"], "task": short["task"]}
        return Finding("advice.action_standard", {"advice": ""} | values)
    return Finding("advice.action", {"advice": "", "better": None, "drags": gap["drags"]} | values)


def _clearest(comparisons: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """The part that is most clearly behind.

    That is a task of a competency, a step for pace, and a measure for the overall score. That last
    is untested, so its lead counts only as far as the measure is reliable.
    """
    short = comparisons.filter(col("high") < 0, col("runs") >= _FEWEST_FOR_A_PART)
    short = short.select("operator", "kind", "high", part="name")
    tasks = (
        short.filter(kind="task")
        .join(members.filter(pl.len().over("name") > 1), left_on="part", right_on="task")
        .with_columns(kind=pl.lit("competency"))
    )
    steps = short.filter(kind="step").with_columns(kind=pl.lit("pace"), name=pl.lit("pace"))
    measures = (
        comparisons.filter(col("kind") == "measure", col("lead") < 0)
        .select(
            "operator",
            kind=pl.lit("overall"),
            high=col("lead") * col("reliability").fill_null(1),
            part="name",
        )
        .join(pl.DataFrame({"name": ["overall", "merit"]}), how="cross")
    )
    parts = pl.concat([tasks, steps, measures])
    return parts.sort("high", "part").group_by(_ITEM).agg(col("part").first())
