"""The commands for benchmarks of agents or people."""

from typing import Annotated, Literal

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.job import Job, with_job


@with_job
def performance(
    job: Job,
    suite: options.SuiteName = None,
) -> None:
    """Plot and tabulate a benchmark's scores, run lengths and costs."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        result = praxigram.summarize_performance(study, suite=suite)
        return praxigram.Analysis(study, (result,), other_files=options.files_among(suite))

    job.run(analyse, prefer="scores")


@with_job
def competency(
    job: Job,
    suite: options.SuiteName = None,
    references: options.References = None,
    tasks: Annotated[
        Literal["fixed", "sampled"] | None,
        typer.Option(
            metavar="READING",
            help="sampled: intervals hold for tasks like these (usual for pass/fail scores). "
            "fixed: for these tasks alone.",
        ),
    ] = None,
    errors: Annotated[
        Literal["fail", "drop"],
        typer.Option(
            metavar="RULE", help="fail or drop the runs that end in an error or a timeout."
        ),
    ] = "fail",
    interval: Annotated[
        Literal["small-sample", "percentile"],
        typer.Option(
            metavar="METHOD",
            help="small-sample, or percentile to match rliable (too narrow with few runs).",
        ),
    ] = "small-sample",
    resamples: Annotated[
        int, typer.Option(metavar="N", help="How many bootstrap resamples to draw.")
    ] = 10_000,
    seed: options.Seed = 0,
) -> None:
    """Score the competencies of people or agents, with intervals, and compare them."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.competency import competency_results

        results = competency_results(
            study,
            suite=suite,
            references=references,
            tasks=tasks,
            errors=errors,
            interval=interval,
            resamples=resamples,
            seed=seed,
            jobs=job.jobs,
        )
        others = options.files_among(suite, references)
        return praxigram.Analysis(study, results, other_files=others)

    job.run(analyse, prefer="scores")
