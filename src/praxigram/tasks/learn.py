"""From a study's steps to a model of each task."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.numerics.parallel import parallel_map
from praxigram.skill import SkillResult, assess_skill
from praxigram.study import Omission, Study
from praxigram.study.options import checked
from praxigram.study.schema import UNNAMED_TASK
from praxigram.tasks.events import BASIS, alert_responses, training_runs
from praxigram.tasks.findings import task_findings
from praxigram.tasks.free_play import is_free_play, learn_chain, simulator_tasks
from praxigram.tasks.main_path import branch_table, main_path
from praxigram.tasks.manual import Manual, Source, load_manuals
from praxigram.tasks.mistakes import tally_mistakes
from praxigram.tasks.model import Failures, Habit, TaskBook, TaskModel, TaskResult, load_tasks
from praxigram.tasks.order import edge_table, learn_order
from praxigram.tasks.outcomes.cases import gather_cases, remember
from praxigram.tasks.outcomes.failures import failed_runs, operator_failures
from praxigram.tasks.outcomes.findings import failure_findings, verdict_findings, with_outcomes_used
from praxigram.tasks.outcomes.patterns import find_patterns
from praxigram.tasks.outcomes.verdicts import judge_runs
from praxigram.tasks.prototypes import PrototypeOptions, choose_prototypes, manual_scores
from praxigram.tasks.sequences import TaskRuns, unlabelled_places
from praxigram.tasks.states import align, learn_states, state_table, transition_table, variant_table
from praxigram.tasks.steps import describe_steps, learn_routine
from praxigram.tasks.tolerance import calibrate
from praxigram.wording import quoted

Facts = dict[str, dict[str, dict[str, object]]]

# The confidence from which a step is clearly hard. It was set by judgement.
_SURE = 0.8
_STEPS = {
    "task": str,
    "step": str,
    "runs": int,
    "share": float,
    "essential": bool,
    "hard": bool,
    "seconds": float,
    "confidence": float,
}


def learn_task(
    study: Study,
    *,
    manual: Source | None = None,
    earlier: TaskBook | str | Path | None = None,
    skill: SkillResult | Literal[False] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **prototypes: Any,
) -> TaskResult:
    """Learn how each task is done, from recordings that may hold mistakes.

    Parameters
    ----------
    study
        Needs a steps table. Their order is enough; times and signals add to the model.
        Without one, the operators' labelled inputs among the events are the steps. Where runs
        have a score, a grade or a status, each task is learned from those that went well.
    manual
        How the task should be done, which wins over what the runs do: each right order in full
        (task, variant, step) or rules (task, before, after), as a file, a table or a list.
    earlier
        A model, or its `task.json`, to add these runs to. Edits made in it are kept.
    skill
        The study's skill, if it was assessed already, or False to do without it.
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
    given = training_runs(study, known.source if known else "steps", seed)
    tasks, from_events = given.tasks, given.events is not None
    if skill is None and not from_events:
        skill = _skill_if_timed(study, given.steps, seed, jobs)
    assessed = None if from_events else skill or None
    facts = _facts(given.steps, assessed)
    old = known.tasks if known else {}
    logs = simulator_tasks(study)
    free = {r.task: from_events and (r.task in logs or is_free_play(r)) for r in tasks}
    free |= {name: model.free_play for name, model in old.items()}
    verdicts = judge_runs(study)
    failed = verdicts.failed.fill_null(False).to_numpy()
    good = {r.task: r if free[r.task] else r.only(np.flatnonzero(~failed[r.rows])) for r in tasks}
    # With no success, a task's model shows what was tried. Its first success replaces that model.
    taught = [good[r.task] or r for r in tasks]
    old = {name: model for name, model in old.items() if not (model.unsolved and good.get(name))}
    chosen = {runs.task: choose_prototypes(runs, assessed, options) for runs in taught}
    recorded = {r.task: r.steps for r in tasks if not free[r.task]}
    manuals, unscored = ({}, ()) if manual is None else load_manuals(manual, recorded)
    judged_runs = verdicts.failed.is_not_null().to_numpy()
    blanks = {} if from_events else unlabelled_places(study)
    work = [
        (
            r,
            chosen[r.task]["index"].to_list(),
            facts[r.task],
            old.get(r.task),
            free[r.task],
            not good[r.task],
            manuals.get(r.task),
            bool(judged_runs[r.rows].all()),
            recorded.get(r.task, ()),
            list(blanks),
            seed,
        )
        for r in taught
    ]
    learned = parallel_map(lambda task: _model(*task), work, jobs=jobs, label="Learning the tasks")
    cases = gather_cases(study, given, verdicts.failed, [name for name in free if free[name]])
    search, failures = find_patterns(cases, seed), failed_runs(cases)
    book = TaskBook(
        simulated=study.simulated or bool(known and known.simulated),
        source=known.source if known else "events" if from_events else "steps",
        tasks={name: _with_main_path(model) for name, model in old.items()}
        | dict(zip(chosen, learned, strict=True)),
        operators=(known.operators if known else {}) | _habits(assessed),
        outcomes=remember(cases.tasks, known.outcomes if known else None, seed),
    )
    models = book.tasks
    best = _by_task({task: table.drop("index") for task, table in chosen.items()})
    # Neither a run of free play nor a failed one is a run to learn from.
    best = best.filter(col("task").is_in([name for name in good if good[name] and not free[name]]))
    tally = tally_mistakes(models, tasks, seed=seed, blanks=blanks)
    conflicts = {
        n: m.manual.conflicts(m.order, m.steps, m.runs) for n, m in models.items() if m.manual
    }
    too_many = Omission(
        "operator", "too many to list everyone's own mistakes", tally.unchecked, "too_many"
    )
    left_out = with_outcomes_used(given.omissions) if cases.total else given.omissions
    result = TaskResult(
        model=book,
        edges=_by_task({name: edge_table(m.order, list(m.steps)) for name, m in models.items()}),
        prototypes=best,
        states=_by_task({name: state_table(model.states) for name, model in models.items()}),
        transitions=_by_task({name: transition_table(m.states) for name, m in models.items()}),
        variants=_by_task({r.task: variant_table(r, models[r.task].steps) for r in taught}),
        steps=_step_table(models, assessed),
        mistakes=tally.common,
        operator_mistakes=tally.operators,
        responses=None if given.events is None else alert_responses(given.events),
        branches=_by_task({r.task: branch_table(r) for r in taught}).filter(
            col("task").is_in(list(recorded))
        ),
        manual_conflicts=_by_task(conflicts) if conflicts else None,
        manual_scores=manual_scores(best, manuals),
        sampling=given.sampling,
        failures=Failures(search.patterns, failures, operator_failures(failures, cases))
        if cases.total
        else None,
        settings=options.model_dump(mode="json") | {"seed": seed},
        facts=(),
        omissions=(*left_out, *verdicts.omissions, *unscored, *[too_many] * bool(tally.unchecked)),
        basis=BASIS if from_events else "",
    )
    found = task_findings(result, given, checked=tally.checked, seed=seed)
    judged = (*verdict_findings(verdicts, models), *failure_findings(search, failures, cases))
    return replace(result, facts=(*judged, *found))


def _model(
    runs: TaskRuns,
    prototypes: list[int],
    facts: Mapping[str, Mapping[str, object]],
    old: TaskModel | None,
    free: bool,
    unsolved: bool,
    new_manual: Manual | None,
    vouched: bool,
    seen: Sequence[str],
    with_blanks: list[int],
    seed: int,
) -> TaskModel:
    tried = sorted({*seen, *(old.failed_steps if old else ())})
    if unsolved and old and not old.unsolved:
        return old.model_copy(
            update={"failed_steps": tuple(s for s in tried if s not in old.steps)}
        )
    loose = free or unsolved
    done = old.runs if old else 0
    steps = describe_steps(runs, facts, old.steps if old else {}, done, free_play=loose)
    manual = new_manual or (old.manual if old else None)
    if manual:
        edits = {} if new_manual or not old else old.steps
        steps = {
            name: step.model_copy(update={"essential": edits.get(name, step).essential})
            for name, step in manual.described(steps).items()
        }
    states = old.states if old else None
    # The way of a run with an unlabelled step is not known in full.
    whole = runs.only(np.flatnonzero(~np.isin(runs.rows, with_blanks))) if with_blanks else runs
    parts = {
        "runs": done + len(runs),
        "free_play": free,
        "unsolved": unsolved,
        "steps": steps,
        "failed_steps": tuple(step for step in tried if step not in steps),
        "order": learn_order(
            runs,
            earlier=old.order if old else None,
            enforce=not loose,
            overrule=manual.imposed if manual else dict,
            seed=seed,
        ),
        "states": learn_chain(runs, earlier=states),
        "manual": manual,
        "routine": learn_routine(whole or runs, steps, earlier=old.routine if old else None),
    }
    model = checked(TaskModel, parts, source=f"The model of {quoted(runs.task)} cannot be extended")
    if free:
        return model
    vouched &= not old or (old.tolerance is not None and old.tolerance.basis == "outcomes")
    path = main_path(model)
    # A prototype that goes round a loop would unroll it into further states.
    most = [max(path.count(step), 1) for step in runs.steps]
    plain = [n for n in prototypes if (np.bincount(runs[n], minlength=len(most)) <= most).all()]
    states = learn_states(runs, plain, main=path, earlier=states)
    return model.model_copy(
        update={"states": states, "tolerance": calibrate(model, vouched=vouched)}
    )


def _with_main_path(model: TaskModel) -> TaskModel:
    """A model of format version 1 has none."""
    if model.free_play or model.states.main:
        return model
    states = model.states.model_copy(update={"main": tuple(align(model.states, main_path(model)))})
    return model.model_copy(update={"states": states})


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


def _step_table(models: Mapping[str, TaskModel], skill: SkillResult | None) -> pl.DataFrame:
    known = skill.difficulty.steps.select("task", "step", "confidence").rows() if skill else []
    confidence = {(task or UNNAMED_TASK, step): value for task, step, value in known}
    rows = [
        (
            task,
            name,
            step.runs,
            step.runs / model.runs,
            step.essential,
            step.hard,
            step.seconds.typical if step.seconds else None,
            confidence.get((task, name)),
        )
        for task, model in models.items()
        for name, step in model.steps.items()
    ]
    doubtful = (col("hard") & (col("confidence") < _SURE)).fill_null(False)
    return pl.DataFrame(rows, _STEPS, orient="row").with_columns(doubtful=doubtful)


def _by_task(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    owners = np.repeat(np.arange(len(tables)), [table.height for table in tables.values()])
    joined = pl.concat(tables.values(), how="diagonal_relaxed", rechunk=True)
    return joined.select(pl.Series("task", list(tables), pl.String)[owners], pl.exclude("task"))
