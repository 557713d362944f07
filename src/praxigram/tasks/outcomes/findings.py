"""What the outcomes of the runs showed."""

from collections.abc import Iterator, Mapping

from praxigram.study import Finding, Priority
from praxigram.tasks.model import TaskModel
from praxigram.tasks.outcomes.verdicts import Verdicts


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
