"""The commands for tasks that are done step by step."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.run import Source, run_analysis
from praxigram.cli.terminal import say


def skill(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    no_report: options.NoReport = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Find who is skilled, what shows it and which steps are hard, from gaze, hands and head."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        return praxigram.Analysis(study, (praxigram.assess_skill(study, seed=seed, jobs=jobs),))

    source = Source(inputs, format, column, names, prefer="steps")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)


def task(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    manual: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Each right order in full (task, variant, step)."),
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
    no_report: options.NoReport = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Learn how each task is done from steps or labelled events, mistakes and all."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.study.options import checked
        from praxigram.tasks.prototypes import PrototypeOptions

        earlier = options.model_file(update, "task.json") if update else None
        chosen = checked(PrototypeOptions, options.settings(prototypes), source="--set")
        result = praxigram.learn_task(
            study, manual=manual, earlier=earlier, seed=seed, jobs=jobs, **chosen.model_dump()
        )
        others = options.files_among(manual, earlier)
        return praxigram.Analysis(study, (result,), other_files=others)

    source = Source(inputs, format, column, names, prefer="steps")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)
    model = shlex.quote(str(output / "task.json"))
    say(
        [
            f"To check new runs: praxigram check {model} NEW-RUNS",
            f"To guide someone live: praxigram guide {model}",
        ]
    )


def check(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The task.json that `task` wrote.")
    ],
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="the one that their steps fit",
            help="The model's task, for runs that name none of them.",
        ),
    ] = None,
    no_report: options.NoReport = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Check new runs against a task model: what was expected, and what went wrong."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        file = options.model_file(model, "task.json")
        result = praxigram.check_runs(study, file, task=task)
        return praxigram.Analysis(study, (result,), other_files=(file,))

    source = Source(inputs, format, column, names, prefer="steps")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)
