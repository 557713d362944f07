"""The commands for gaze, and for tasks that are done step by step."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.job import Job, with_job
from praxigram.cli.terminal import say


@with_job
def skill(
    job: Job,
    seed: options.Seed = 0,
) -> None:
    """Find who is skilled, what shows it and which steps are hard, from gaze, hands and head."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.comparison import with_comparison

        found = praxigram.assess_skill(study, seed=seed, jobs=job.jobs)
        return with_comparison(praxigram.Analysis(study, (found,)), skill=found)

    job.run(analyse, prefer="steps")


@with_job
def gaze(
    job: Job,
    events: Annotated[
        str,
        typer.Option(
            metavar="SOURCE",
            help="Where fixations and saccades come from: detect, or tracker for its own.",
        ),
    ] = "detect",
    seed: options.Seed = 0,
) -> None:
    """Find fixations, saccades, pursuit and blinks, and the time spent on areas of interest."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.comparison import with_comparison

        found = praxigram.analyze_gaze(study, events=events, seed=seed, jobs=job.jobs)
        return with_comparison(praxigram.Analysis(study, (found,)), gaze=found)

    job.run(analyse, prefer="signals")


@with_job
def task(
    job: Job,
    manual: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The right way, as a list of steps or rules, or a table of orders. It wins "
            "over what the runs do.",
        ),
    ] = None,
    update: Annotated[
        Path | None,
        typer.Option(
            metavar="MODEL", help="A task.json to add these runs to. Your edits are kept."
        ),
    ] = None,
    prototypes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Change how prototypes are chosen. Repeatable. The names are prototypes, "
            "hotspots (all or difficult), features (3, 5 or 7) and global_features.",
        ),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Learn how each task is done from steps or labelled events, mistakes and all."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.study.options import checked
        from praxigram.tasks.prototypes import PrototypeOptions

        earlier = options.model_file(update, "task.json") if update else None
        chosen = checked(PrototypeOptions, options.settings(prototypes), source="--set")
        result = praxigram.learn_task(
            study, manual=manual, earlier=earlier, seed=seed, jobs=job.jobs, **chosen.model_dump()
        )
        others = options.files_among(manual, earlier)
        return praxigram.Analysis(study, (result,), other_files=others)

    job.run(analyse, prefer="steps")
    model = shlex.quote(str(job.output / "task.json"))
    say(
        [
            f"To check new runs: praxigram check {model} NEW-RUNS",
            f"To guide someone live: praxigram guide {model}",
        ]
    )


@with_job
def check(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The task.json that `task` wrote.")
    ],
    job: Job,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="the one that their steps fit",
            help="The model's task, for runs that name none of them.",
        ),
    ] = None,
) -> None:
    """Check new runs against a task model: what was expected, and what went wrong."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        file = options.model_file(model, "task.json")
        result = praxigram.check_runs(study, file, task=task)
        return praxigram.Analysis(study, (result,), other_files=(file,))

    job.run(analyse, prefer="steps")
