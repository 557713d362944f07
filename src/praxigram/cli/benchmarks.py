"""The commands for benchmarks of agents or people."""

from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.run import Source, run_analysis


def performance(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    suite: options.SuiteName = None,
    no_report: options.NoReport = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
) -> None:
    """Plot and tabulate a benchmark's scores, run lengths and costs."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        result = praxigram.summarize_performance(study, suite=suite)
        return praxigram.Analysis(study, (result,), other_files=options.files_among(suite))

    source = Source(inputs, format, column, prefer="scores")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)


def competency(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    suite: options.SuiteName = None,
    references: options.References = None,
    resamples: Annotated[int, typer.Option(help="How many bootstrap resamples to draw.")] = 10_000,
    no_report: options.NoReport = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
) -> None:
    """Score the competencies of people or agents, with intervals, and compare them."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.competency import competency_results

        results = competency_results(
            study, suite=suite, references=references, resamples=resamples, seed=seed, jobs=jobs
        )
        others = options.files_among(suite, references)
        return praxigram.Analysis(study, results, other_files=others)

    source = Source(inputs, format, column, prefer="scores")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)
