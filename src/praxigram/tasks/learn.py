"""From a study's steps to a model of each task."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.numerics.parallel import parallel_map
from praxigram.skill import SkillResult, assess_skill
from praxigram.study import Omission, Study
from praxigram.study.options import checked
from praxigram.study.result import run_names
from praxigram.tasks.checking import common_mistakes
from praxigram.tasks.findings import task_findings
from praxigram.tasks.manuals import manual_scores
from praxigram.tasks.model import Habit, TaskBook, TaskModel, load_tasks
from praxigram.tasks.order import edge_table, learn_order
from praxigram.tasks.prototypes import PrototypeOptions, choose_prototypes
from praxigram.tasks.result import TaskResult
from praxigram.tasks.routine import learn_routine
from praxigram.tasks.sequences import UNNAMED_TASK, TaskRuns, runs_by_task
from praxigram.tasks.states import learn_states, state_table, transition_table, variant_table
from praxigram.tasks.steps import describe_steps
from praxigram.wording import quoted

Facts = dict[str, dict[str, dict[str, object]]]


def learn_task(
    study: Study,
    *,
    manual: pl.DataFrame | str | Path | None = None,
    earlier: TaskBook | str | Path | None = None,
    skill: SkillResult | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **prototypes: Any,
) -> TaskResult:
    """Learn how each task is done, from recordings that may hold mistakes.

    Parameters
    ----------
    study
        Needs a steps table. Their order is enough; times and signals add to the model.
    manual
        Each right order in full (task, variant, step), to score the prototypes against.
    earlier
        A model, or its `task.json`, to add these runs to. Edits made in it are kept.
    skill
        The study's skill, if it was assessed already.
    seed, jobs
        The same seed gives the same result, whatever the number of threads.
    **prototypes
        Any of the fields of `PrototypeOptions`.

    References
    ----------
    Chen, Nakamura and Kondo, arXiv:2003.03025, section 6.

    Examples
    --------
    >>> steps = pl.DataFrame({"run": [run for run in "123456" for _ in "ab"], "step": [*"ab"] * 6})
    >>> learn_task(Study(steps=steps)).edges.select("before", "after").rows()
    [('START', 'a'), ('a', 'b'), ('b', 'END')]
    """
    options = checked(PrototypeOptions, prototypes, source="The options of the prototypes")
    known = None if earlier is None else load_tasks(earlier)
    tasks, steps, omissions = runs_by_task(study)
    skill = skill or _skill_if_timed(study, steps, seed, jobs)
    facts = _facts(steps, skill)
    chosen = {runs.task: choose_prototypes(runs, skill, options) for runs in tasks}

    def learn(runs: TaskRuns) -> TaskModel:
        old = known.tasks.get(runs.task) if known else None
        return _model(runs, chosen[runs.task]["index"].to_list(), facts[runs.task], old, seed)

    learned = parallel_map(learn, tasks, jobs=jobs, label="Learning the tasks")
    book = TaskBook(
        simulated=study.simulated or bool(known and known.simulated),
        tasks=(known.tasks if known else {}) | dict(zip(chosen, learned, strict=True)),
        operators=(known.operators if known else {}) | _habits(skill),
    )
    models = book.tasks
    best = _by_task({task: table.drop("index") for task, table in chosen.items()})
    mistakes = _by_task({runs.task: common_mistakes(models[runs.task], runs) for runs in tasks})
    scores, unscored = (None, ()) if manual is None else manual_scores(best, manual)
    edges = _by_task({name: edge_table(m.order, list(m.steps)) for name, m in models.items()})
    return TaskResult(
        model=book,
        edges=edges,
        prototypes=best,
        states=_by_task({name: state_table(model.states) for name, model in models.items()}),
        transitions=_by_task({name: transition_table(m.states) for name, m in models.items()}),
        variants=_by_task({r.task: variant_table(r, models[r.task].steps) for r in tasks}),
        steps=_by_task({name: _step_table(model) for name, model in models.items()}),
        mistakes=mistakes,
        manual_scores=scores,
        settings=options.model_dump(mode="json") | {"seed": seed},
        findings=tuple(task_findings(book, edges, mistakes, scores)),
        omissions=(*omissions, *_without_steps(study, steps), *unscored),
    )


def _model(
    runs: TaskRuns,
    prototypes: list[int],
    facts: Mapping[str, Mapping[str, object]],
    old: TaskModel | None,
    seed: int,
) -> TaskModel:
    done = old.runs if old else 0
    steps = describe_steps(runs, facts, old.steps if old else {}, done)
    parts = {
        "runs": done + len(runs),
        "steps": steps,
        "order": learn_order(runs, earlier=old.order if old else None, seed=seed),
        "states": learn_states(runs, prototypes, earlier=old.states if old else None),
        "routine": learn_routine(runs, steps, earlier=old.routine if old else None),
    }
    return checked(TaskModel, parts, source=f"The model of {quoted(runs.task)} cannot be extended")


def _skill_if_timed(
    study: Study, steps: pl.DataFrame, seed: int, jobs: int | None
) -> SkillResult | None:
    try:
        return assess_skill(study, seed=seed, jobs=jobs) if steps["start"].count() else None
    except InputError:  # every step is briefer than a touch, so the order is all there is
        return None


def _facts(steps: pl.DataFrame, skill: SkillResult | None) -> Facts:
    """Each step's hotspot and difficulty, by task."""
    table = steps.group_by("task", "step").agg(col("x", "y").median())
    if skill is not None:
        classes = skill.difficulty.steps.select(
            col("task").fill_null(UNNAMED_TASK),
            "step",
            col("hard").fill_null(False),
            difficulty="class",
        )
        table = table.join(classes, on=["task", "step"], how="left")
    facts: Facts = {}
    for row in table.iter_rows(named=True):
        task, step = row.pop("task"), row.pop("step")
        facts.setdefault(task, {})[step] = {k: v for k, v in row.items() if v is not None}
    return facts


def _habits(skill: SkillResult | None) -> dict[str, Habit]:
    rows = skill.habits.operators.select("operator", "searches", "checks").rows() if skill else []
    return {
        operator: Habit(searches=searches, checks=checks)
        for operator, searches, checks in rows
        if searches is not None or checks is not None
    }


def _step_table(model: TaskModel) -> pl.DataFrame:
    steps = model.steps.values()
    seconds = [step.seconds.typical if step.seconds else None for step in steps]
    return pl.DataFrame(
        {
            "step": list(model.steps),
            "runs": [step.runs for step in steps],
            "share": [step.runs / model.runs for step in steps],
            "essential": [step.essential for step in steps],
            "hard": [step.hard for step in steps],
            "seconds": pl.Series(seconds, dtype=pl.Float64),
        }
    )


def _by_task(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    named = (
        table.select(pl.repeat(task, pl.len()).alias("task"), pl.exclude("task"))
        for task, table in tables.items()
    )
    return pl.concat(named, how="diagonal_relaxed")


def _without_steps(study: Study, steps: pl.DataFrame) -> list[Omission]:
    idle = study.runs.filter(~pl.int_range(pl.len()).is_in(steps["run_row"].unique().implode()))
    return [Omission("run", "it has no step", run_names(idle))] if idle.height else []
