"""The commands that run every analysis."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.job import Job, with_job
from praxigram.cli.telling import whereabouts
from praxigram.cli.terminal import say, working


def demo(
    output: options.Output = Path("praxigram-demo"),
    no_report: options.NoReport = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Simulate some studies and analyse them, to show what Praxigram does."""
    with working(scheduler):
        from praxigram.demo import run_demo

        entries, failed = run_demo(output, seed=seed, jobs=jobs, report=not no_report)
    for entry in entries:
        say([f"{entry.title} (simulated)", *(f"- {line}" for line in entry.findings), ""])
    say(whereabouts(output, no_report=no_report))
    if failed:
        raise typer.Exit(1)


def describe(
    inputs: options.Inputs,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="Write a draft study.toml there."),
    ] = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
    study: options.StudyFile = None,
    jobs: options.Jobs = None,
    _no_report: Annotated[bool, typer.Option("--no-report", hidden=True)] = False,
    _seed: Annotated[int, typer.Option("--seed", hidden=True)] = 0,
) -> None:
    """Show how each file and column would be read, and draft a study.toml. Nothing is analysed."""
    with working():
        columns = options.column_choices(column)
        found = praxigram.describe(
            *inputs, format=format, columns=columns, names=names, study=study, jobs=jobs
        )
        say([str(found), ""])
        if output is not None:
            say([f"Draft: {found.save_draft(output)}", "Check it, then run `praxigram analyze`."])
        elif found.study is None:
            say([found.draft, "To save this draft, add -o and the input's folder."])
        else:
            say(["For a study.toml to edit, add -o and the input's folder."])


@with_job
def analyze(
    job: Job,
    suite: options.SuiteName = None,
    references: options.References = None,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            show_default="all measures",
            help="The measures to find profiles in, and to draw learning curves of.",
        ),
    ] = None,
    label: options.Label = None,
    seed: options.Seed = 0,
) -> None:
    """Run every analysis that the data allows, and write one report.

    Each runs with its defaults. For further options, use its own command, such as `profile`.
    """

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        found = praxigram.analyze_study(
            study,
            suite=suite,
            references=references,
            columns=options.comma_list(columns) if columns else None,
            label=label,
            seed=seed,
            jobs=job.jobs,
        )
        return replace(found, other_files=options.files_among(suite, references))

    job.run(analyse)
