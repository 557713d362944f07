"""What the task models say, in plain words."""

from collections import Counter

import polars as pl

from praxigram.tasks.model import TaskBook, TaskModel
from praxigram.wording import counted, listed, quoted

_MOST_DESCRIBED = 3
_FEW_RUNS = 5


def task_findings(
    book: TaskBook, edges: pl.DataFrame, mistakes: pl.DataFrame, scores: pl.DataFrame | None
) -> list[str]:
    """Sentences on the tasks, on what goes wrong in them, and on how far to trust the models."""
    rules = Counter(edges.filter("enforced")["task"])
    if len(book.tasks) <= _MOST_DESCRIBED:
        findings = [_described(name, model, rules[name]) for name, model in book.tasks.items()]
    else:
        findings = [_summed_up(book, rules)]
    if mistakes.height:
        worst = mistakes.row(mistakes["runs"].arg_max() or 0, named=True)
        findings.append(
            f"The commonest mistake, in {counted(worst['runs'], 'run')} of "
            f"{quoted(worst['task'])}: {worst['reason']}"
        )
    if scores is not None and scores.height:
        recall, precision, f = scores.select("recall", "precision", "f").mean().row(0)
        findings.append(
            f"Against the manual, the prototypes have a recall of {recall:.2f} and a precision of "
            f"{precision:.2f} (F {f:.2f}, where 1 is a perfect match)."
        )
    if thin := [quoted(name) for name, model in book.tasks.items() if model.runs < _FEW_RUNS]:
        findings.append(
            f"Fewer than {_FEW_RUNS} runs show {listed(thin, most=3)}, too few to tell a rule "
            "from a habit. Add runs, or correct task.json by hand."
        )
    return findings


def _described(name: str, model: TaskModel, rules: int) -> str:
    essential = sum(step.essential for step in model.steps.values())
    others = len(model.steps) - essential
    order = (
        f"The runs show {counted(rules, 'rule')} of order."
        if rules
        else "The runs show no firm order, so none is enforced."
    )
    return (
        f"From {counted(model.runs, 'run')}, {quoted(name)} has "
        f"{counted(essential, 'essential step')}"
        + (f", and {others:,} that most runs do without. " if others else ". ")
        + order
    )


def _summed_up(book: TaskBook, rules: Counter[str]) -> str:
    models = book.tasks.values()
    unordered = sum(not rules[name] for name in book.tasks)
    return (
        f"{counted(len(models), 'task')} were learned from "
        f"{counted(sum(model.runs for model in models), 'run')}, with "
        f"{counted(rules.total(), 'rule')} of order in all."
        + (f" In {unordered:,} of them no order is firm enough to enforce." if unordered else "")
    )
