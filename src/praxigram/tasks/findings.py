"""What the task models, and the checks of runs against them, found."""

from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl
from polars import col

from praxigram.study import RUN_KEYS, Finding, Priority
from praxigram.study.result import run_names
from praxigram.tasks.events import TrainingRuns, clearest_response, lacks_kinds
from praxigram.tasks.free_play import transition_counts
from praxigram.tasks.mistakes import WHAT
from praxigram.tasks.model import TaskBook, TaskModel, TaskResult

_ANSWER, _LIMIT = Priority.ANSWER, Priority.LIMIT
_MOST_DESCRIBED = 3
_MOST_RUNS = 3
_FEW_RUNS = 5
# Two false-alarm rates that are nearer than this are stated as one. It was set by judgement.
_RATES_DIFFER = 0.02


def task_findings(
    result: TaskResult, given: TrainingRuns, *, checked: int, seed: int
) -> Iterator[Finding]:
    """The tasks, what goes wrong in them, and how far to trust the models.

    `checked` is how many of the `given` runs were searched for mistakes.
    """
    tasks = result.model.tasks
    free = [name for name, model in tasks.items() if model.free_play]
    procedures = [name for name in tasks if name not in free and not tasks[name].unsolved]
    yield from _procedures(result, procedures)
    yield from _against_manual(result)
    if free:
        yield _free_play(result, free)
    if given.events is not None and result.responses is not None:
        for row in clearest_response(given.events, result.responses, seed=seed).to_dicts():
            values = row | {"tasks": len(tasks)}
            yield Finding("tasks.alert_response", values, subject=row["alert"])
        values = {"unlabelled": given.unlabelled, "every": lacks_kinds(given.events)}
        yield Finding("tasks.from_events", values, priority=_LIMIT)
    learned = sum(map(len, given.tasks))
    if result.mistakes.height:
        worst = result.mistakes.row(result.mistakes["runs"].arg_max() or 0, named=True)
        runs = next(len(runs) for runs in given.tasks if runs.task == worst["task"])
        values = worst | {"of_runs": runs, "estimated": checked < learned}
        yield Finding("tasks.commonest_mistake", values, subject=worst["task"])
    if result.manual_scores is not None and result.manual_scores.height:
        means = result.manual_scores.select("recall", "precision", "f").mean()
        yield Finding("tasks.against_manual", means.row(0, named=True))
    if result.sampling:
        yield result.sampling
    if checked < learned and procedures:
        yield Finding("tasks.mistakes_sampled", {"runs": checked}, priority=_LIMIT)
    yield from false_alarms(tasks.values())
    yield from _provisional(result)
    if thin := [name for name in procedures if tasks[name].runs < _FEW_RUNS]:
        yield Finding("tasks.few_runs", {"tasks": thin, "fewest": _FEW_RUNS}, priority=_LIMIT)


def _procedures(result: TaskResult, names: list[str]) -> Iterator[Finding]:
    rules, models = Counter(result.edges.filter("enforced")["task"]), result.model.tasks
    if len(names) > _MOST_DESCRIBED:
        totals = {
            "tasks": len(names),
            "runs": sum(models[name].runs for name in names),
            "rules": rules.total(),
            "unordered": sum(not rules[name] for name in names),
        }
        yield Finding("tasks.learned", totals, priority=_ANSWER)
        names = [max(names, key=lambda name: models[name].runs)]
    for name in names:
        essential = sum(step.essential for step in models[name].steps.values())
        values = {
            "runs": models[name].runs,
            "essential": essential,
            "unessential": len(models[name].steps) - essential,
            "rules": rules[name],
            "manual": bool((manual := models[name].manual) and manual.orders),
            "main_path": models[name].states.main_path,
        }
        yield Finding("tasks.procedure", values, subject=name, priority=_ANSWER)
        if len(models) == 1 and (branches := result.branches.head(_MOST_DESCRIBED)).height:
            yield Finding("tasks.branches", {"branches": branches}, subject=name)


def _against_manual(result: TaskResult) -> Iterator[Finding]:
    if result.manual_conflicts is None:
        return
    models = {name: model for name, model in result.model.tasks.items() if model.manual}
    if result.manual_conflicts.is_empty():
        yield Finding("tasks.manual_kept")
    for habits in result.manual_conflicts.partition_by("task")[:_MOST_DESCRIBED]:
        values = {"habits": habits.head(_MOST_DESCRIBED), "count": habits.height}
        yield Finding("tasks.manual_broken", values, subject=habits["task"][0], priority=_ANSWER)
    unseen = [name for m in models.values() for name, step in m.steps.items() if not step.runs]
    if unseen:
        yield Finding("tasks.manual_unseen", {"steps": unseen}, priority=_LIMIT)


def false_alarms(models: Iterable[TaskModel]) -> Iterator[Finding]:
    """How many good runs can be expected to get a mistake, over the tasks that have a measure."""
    judged = [
        m for m in models if not (m.free_play or m.allows_anything or m.manual) or m.tolerance
    ]
    measured = [model.tolerance for model in judged if model.tolerance]
    if not (runs := sum(one.runs for one in measured)):
        return
    values = {
        "tasks": len(measured),
        "unmeasured": len(judged) - len(measured),
        "runs": runs,
        "flagged": sum(one.flagged for one in measured),
        "rate": sum(one.false_alarms * one.runs for one in measured) / runs,
        "doubted": sum(one.doubted for one in measured),
        "most": sum(one.most_false_alarms * one.runs for one in measured) / runs,
        "vouched": all(one.basis == "outcomes" for one in measured),
    }
    values["unsure"] = values["most"] - values["rate"] > _RATES_DIFFER
    yield Finding("tasks.false_alarms", values, priority=_LIMIT)


def _provisional(result: TaskResult) -> Iterator[Finding]:
    """The learned rules that chance may explain, where no tolerance allows for that."""
    models = result.model.tasks
    strict = [
        name
        for name, m in models.items()
        if not m.manual
        and not (m.tolerance and m.tolerance.surprise and m.tolerance.basis != "careless")
    ]
    rules = result.edges.filter("enforced")
    if unsure := rules.filter(col("task").is_in(strict), supported=False).height:
        values = {"unsure": unsure, "rules": rules.height}
        yield Finding("tasks.provisional_rules", values, priority=_LIMIT)


def _free_play(result: TaskResult, names: list[str]) -> Finding:
    counts = transition_counts(result.model.tasks[name].states for name in names)
    changes = counts.filter(col("step") != col("next"))
    changes = changes.with_columns(share=col("count") / col("count").sum())
    values = {
        "tasks": names,
        "all_tasks": len(names) == len(result.model.tasks),
        "commonest": changes.row(0, named=True) if changes.height else None,
    }
    return Finding("tasks.free_play", values, priority=_ANSWER)


def check_findings(
    runs: pl.DataFrame, made: pl.DataFrame, common: pl.DataFrame
) -> Iterator[Finding]:
    """How many mistakes there are, the worst runs with theirs, and the commonest one."""
    faulty = runs.filter(col("mistakes") > 0).sort("mistakes", descending=True, maintain_order=True)
    if faulty.is_empty():
        totals = {"runs": runs.height, "steps": runs["steps"].sum()}
        yield Finding("checks.no_mistakes", totals, priority=_ANSWER)
    elif runs.height > 1:
        tally = Counter(made["what"])
        counts = [{"what": what, "steps": tally[what]} for what in WHAT if tally[what]]
        split = {"runs": runs.height, "faulty": faulty.height, "counts": counts}
        yield Finding("checks.mistakes", split, priority=_ANSWER)
    worst = faulty.head(_MOST_RUNS)
    for row, name in enumerate(run_names(worst)):
        own = made.join(
            worst[row], on=RUN_KEYS, how="semi", nulls_equal=True, maintain_order="left"
        )
        skipped = own.filter("never_done")["step"]
        others = own.filter(~col("step").is_in(skipped.implode()).fill_null(False))
        values = {
            "mistakes": own.height,
            "skipped": skipped,
            "others": others.select("step", "what", "reason"),
        }
        yield Finding("checks.run_mistakes", values, subject=name, priority=_ANSWER)
    if common.height and (first := common.row(0, named=True))["runs"] > 1:
        yield Finding("checks.commonest_mistake", first, subject=first["step"])
    if unusual := runs["unusual"].sum():
        yield Finding("checks.unusual_steps", {"steps": unusual})
    if slow := runs["slow"].sum():
        yield Finding("checks.slow_steps", {"steps": slow})


def model_limits(rows: pl.DataFrame, book: TaskBook) -> Iterator[Finding]:
    """Which tasks the runs were taken for, and what the model cannot hold them to."""
    guessed = rows.filter("guessed")
    if count := guessed["run_row"].n_unique():
        values = {"runs": count, "tasks": guessed["model"].unique().sort()}
        yield Finding("checks.task_guessed", values, priority=_LIMIT)
    used = {name: book.tasks[name] for name in rows["model"].drop_nulls().unique().sort()}
    if unsolved := [name for name, model in used.items() if model.unsolved]:
        yield Finding("outcomes.no_success", {"tasks": unsolved}, priority=_LIMIT)
    used = {name: model for name, model in used.items() if not model.unsolved}
    if free := [name for name, model in used.items() if model.allows_anything]:
        values = {"tasks": free, "all_tasks": len(free) == len(used)}
        yield Finding("checks.free_play", values, priority=_LIMIT)
    if loose := [name for name, m in used.items() if not (m.enforces_order or m.free_play)]:
        yield Finding("checks.no_rules", {"tasks": loose}, priority=_LIMIT)
    yield from false_alarms(used.values())
    if book.simulated:
        yield Finding("checks.simulated_model", priority=_LIMIT)
