"""What the outcomes of the runs showed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import polars as pl
from polars import col

from praxigram.study import Finding, Omission, Priority
from praxigram.study.result import run_names
from praxigram.tasks.model import TaskModel
from praxigram.tasks.outcomes.cases import Cases
from praxigram.tasks.outcomes.failures import NO_SUCCESS, SAME_STEPS
from praxigram.tasks.outcomes.model import LONGEST_RECORD, Outcomes
from praxigram.tasks.outcomes.patterns import Search
from praxigram.tasks.outcomes.verdicts import Verdicts

_ANSWER, _LIMIT = Priority.ANSWER, Priority.LIMIT
_MOST_PATTERNS = 3
# The usual least number of the rarer outcome for a logistic regression is 10 for each predictor.
_FEW_OF_EACH = 90


def verdict_findings(verdicts: Verdicts, models: Mapping[str, TaskModel]) -> Iterator[Finding]:
    """Which runs the models were learned from, and the tasks that had none to learn from."""
    if verdicts.column and not all(model.free_play for model in models.values()):
        values = {
            "column": verdicts.column,
            "rule": verdicts.rule,
            "runs": verdicts.failed.count(),
            "failed": verdicts.failed.sum(),
            "unknown": verdicts.failed.null_count(),
        }
        yield Finding("outcomes.judged", values)
    if unsolved := [name for name, model in models.items() if model.unsolved]:
        every = len(unsolved) == len(models)
        priority = Priority.ALERT if every else Priority.DETAIL
        yield Finding("outcomes.no_success", {"tasks": unsolved}, priority=priority)


def with_outcomes_used(omissions: Iterable[Omission]) -> list[Omission]:
    """Say that runs without steps, which no task model has, still count for failure and risk."""
    more = ", so it counts only towards failures and risks"
    return [replace(o, reason=o.reason + more) if o.code == "no_steps" else o for o in omissions]


def failure_findings(search: Search, failed: pl.DataFrame, cases: Cases) -> Iterator[Finding]:
    """What goes with failure, and how much of it the steps cannot show."""
    leading = search.patterns.filter(col("echoes").is_null()).head(_MOST_PATTERNS)
    for row in leading.to_dicts():
        values = row | {"several_tasks": len(cases.tasks) > 1}
        priority = _ANSWER if row["rank"] == 1 else Priority.DETAIL
        yield Finding("outcomes.pattern", values, subject=row["step"], priority=priority)
    if leading.height:
        yield Finding("outcomes.associations", {"tried": search.tried}, priority=_LIMIT)
    elif search.runs:
        yield Finding("outcomes.no_pattern", {"tried": search.tried, "runs": search.runs})
    compared = failed.filter(col("kind") != NO_SUCCESS)
    if same := compared.filter(kind=SAME_STEPS).height:
        yield Finding("outcomes.same_steps", {"runs": same, "of_runs": compared.height})
    every = [case for own in cases.tasks.values() for case in own]
    if len(every) < cases.total:
        values = {"sampled": len(every), "runs": cases.total}
        yield Finding("outcomes.sampled", values, priority=_LIMIT)
    if cut := sum(len(case.steps) == LONGEST_RECORD for case in every):
        yield Finding("outcomes.long_runs", {"runs": cut, "steps": LONGEST_RECORD}, priority=_LIMIT)


def risk_findings(risks: pl.DataFrame, outcomes: Outcomes) -> Iterator[Finding]:
    """How many checked runs are likely to have failed, the likeliest, and the risk's footing."""
    known = [record.failed for task in outcomes.runs.values() for record in task]
    counts = {"failed": sum(known), "succeeded": len(known) - sum(known)}
    if not all(counts.values()):
        yield Finding("outcomes.no_risk", counts, priority=_LIMIT)
    if risks.is_empty():
        return
    if risks.height > 1:
        values = {"runs": risks.height, "likely": (risks["risk"] > 0.5).sum()}
        yield Finding("outcomes.risks", values, priority=_ANSWER)
    worst = risks[risks["risk"].arg_max() or 0]
    run = worst.select("risk", "left_at", "left_step", "kind").row(0, named=True)
    yield Finding(
        "outcomes.riskiest",
        run | {"runs": risks.height},
        subject=run_names(worst)[0],
        priority=_ANSWER,
    )
    if min(counts.values()) < _FEW_OF_EACH:
        yield Finding("outcomes.rough_risk", counts, priority=_LIMIT)
