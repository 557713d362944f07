"""What the task models say, in plain words."""

from collections import Counter
from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.tasks.events import transition_counts
from praxigram.tasks.material import Material
from praxigram.tasks.model import TaskResult
from praxigram.wording import counted, figure, listed, named, percent

_MOST_DESCRIBED = 3
_MOST_STEPS, _MOST_LETTERS = 8, 240
_FEW_RUNS = 5
_WHOLE_SECONDS = 10
# A response to an alert stands out if it is this many standard errors above its usual share.
_CLEAR = 3.0


def task_findings(result: TaskResult, given: Material, checked: int) -> Iterator[str]:
    """Sentences on the tasks, on what goes wrong in them, and on how far to trust the models.

    `checked` is how many of the `given` runs were searched for mistakes.
    """
    tasks = result.model.tasks
    free = [name for name, model in tasks.items() if model.free_play]
    if procedures := [name for name in tasks if name not in free]:
        yield from _procedures(result, procedures)
    if free:
        yield _free_play(result, free)
    if result.responses is not None:
        yield from _response(result.responses, several=len(tasks) > 1)
    learned = sum(map(len, given.tasks))
    if result.mistakes.height:
        worst = result.mistakes.row(result.mistakes["runs"].arg_max() or 0, named=True)
        runs = next(len(runs) for runs in given.tasks if runs.task == worst["task"])
        yield (
            f"The commonest mistake is in {'about ' * (checked < learned)}{worst['runs']:,} of "
            f"{counted(runs, 'run')} of {named(worst['task'])}. {worst['reason']}"
        )
    if result.manual_scores is not None and result.manual_scores.height:
        recall, precision, f = result.manual_scores.select("recall", "precision", "f").mean().row(0)
        yield (
            f"Against the manual, the prototypes have a recall of {recall:.2f} and a precision of "
            f"{precision:.2f} (F {f:.2f}, where 1 is a perfect match)."
        )
    if given.events is not None:
        yield what_a_step_is(given.unlabelled)
    if result.sampling:
        yield result.sampling
    if checked < learned and procedures:
        yield f"Mistakes were counted in a random sample of {counted(checked, 'run')}."
    if thin := [named(name) for name in procedures if tasks[name].runs < _FEW_RUNS]:
        yield (
            f"Fewer than {_FEW_RUNS} runs show {listed(thin, most=3)}, too few to tell a rule "
            "from a habit. Add runs, or correct task.json by hand."
        )


def what_a_step_is(unlabelled: int) -> str:
    """The sentence that every result from labelled events carries."""
    others = f" or the {counted(unlabelled, 'input')} without a label" if unlabelled else ""
    return f"The steps are the operators’ labelled inputs, and not the alerts{others}."


def _procedures(result: TaskResult, names: list[str]) -> Iterator[str]:
    rules = Counter(result.edges.filter("enforced")["task"])
    models = result.model.tasks
    if len(names) <= _MOST_DESCRIBED:
        yield from (_described(result, name, rules[name]) for name in names)
        return
    unordered = sum(not rules[name] for name in names)
    yield (
        f"{counted(len(names), 'task')} were learned from "
        f"{counted(sum(models[name].runs for name in names), 'run')}, with "
        f"{counted(rules.total(), 'rule')} of order in all."
        + (f" In {unordered:,} of them no order is firm enough to enforce." if unordered else "")
    )
    most = max(names, key=lambda name: models[name].runs)
    yield _described(result, most, rules[most])


def _described(result: TaskResult, name: str, rules: int) -> str:
    model = result.model.tasks[name]
    essential = sum(step.essential for step in model.steps.values())
    others = len(model.steps) - essential
    steps = f"From {counted(model.runs, 'run')}, {named(name)} has "
    steps += counted(essential, "essential step")
    steps += f", and {others:,} that most runs do without." if others else "."
    if not rules:
        return f"{steps} The runs show no firm order, so none is enforced."
    path = [named(step, most=60) for step in result.states.filter("main", task=name)["step"]]
    if len(path) > _MOST_STEPS or sum(map(len, path)) > _MOST_LETTERS:
        way = f"leads from {path[0]} to {path[-1]}"
    else:
        way = f"is {' → '.join(path)}"
    return f"{steps} The main path {way}, with {counted(rules, 'rule')} of order."


def _free_play(result: TaskResult, names: list[str]) -> str:
    if len(names) == len(result.model.tasks):
        subject = "The runs are"
    else:
        subject = f"The runs of {listed(map(named, names), most=3)} are"
    sentence = f"{subject} free play, with no set order of inputs, so none counts as a mistake."
    changes = transition_counts(result.model.tasks[name].states for name in names)
    changes = changes.filter(col("step") != col("next"))
    if changes.is_empty():
        return sentence
    step, following, count = changes.row(0)
    return (
        f"{sentence} The commonest change of input is from {named(step)} to {named(following)} "
        f"({percent(count / int(changes['count'].sum()))} of all changes)."
    )


def _response(responses: pl.DataFrame, *, several: bool) -> Iterator[str]:
    """The usual answer to an alert that stands out most from the inputs at large, if any does."""
    alerts, usual = col("count") / col("share"), col("usual_share")
    excess = (col("share") - usual) / (usual * (1 - usual) / alerts).sqrt()
    tops = responses.drop_nulls("step").filter(pl.struct("task", "alert").is_first_distinct())
    tops = tops.filter(col("count") >= _FEW_RUNS, usual < 1).with_columns(excess=excess)
    clear = tops.filter(col("excess") >= _CLEAR).sort("excess", maintain_order=True)
    for row in clear.tail(1).iter_rows(named=True):
        where = f" in the task {named(row['task'])}" * several
        wait = (
            figure(row["seconds"]) if row["seconds"] < _WHOLE_SECONDS else f"{row['seconds']:,.0f}"
        )
        yield (
            f"After the alert {named(row['alert'])}{where}, the next input is most often "
            f"{named(row['step'])} ({percent(row['share'])} of the time, against "
            f"{percent(row['usual_share'])} of all inputs), typically {wait} s later."
        )
