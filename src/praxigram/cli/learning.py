"""The commands for learning curves, reliability and a standard."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.job import Job, with_job

if TYPE_CHECKING:
    from praxigram.metrics import MetricsResult


def run_on_measures(
    job: Job,
    constants: list[str] | None,
    analyse: Callable[["praxigram.Study", "MetricsResult | None"], "praxigram.Result"],
) -> None:
    """Run an analysis of the runs' measures. Logs are measured first, and give their tables too."""

    def both(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.profiles import holds_logs

        logged = holds_logs(study) or constants
        metrics = (
            praxigram.compute_metrics(study, **options.settings(constants)) if logged else None
        )
        result = analyse(study, metrics)
        return praxigram.Analysis(study, (metrics, result) if metrics else (result,))

    job.run(both, prefer="runs")


@with_job
def learning(
    job: Job,
    columns: Annotated[
        str | None,
        typer.Option(metavar="A,B", show_default="every measure", help="The measures to follow."),
    ] = None,
    higher: Annotated[
        str, typer.Option(metavar="A,B", help="Measures of your own in which higher is better.")
    ] = "",
    lower: Annotated[
        str, typer.Option(metavar="A,B", help="Measures of your own in which lower is better.")
    ] = "",
    constants: options.Constants = None,
) -> None:
    """Find whether operators improve over their trials, who does, and whether they level off."""

    run_on_measures(
        job,
        constants,
        lambda study, metrics: praxigram.fit_learning(
            study,
            metrics=metrics,
            columns=options.comma_list(columns) if columns else None,
            higher=options.comma_list(higher),
            lower=options.comma_list(lower),
            jobs=job.jobs,
        ),
    )


@with_job
def reliability(
    job: Job,
    columns: Annotated[
        str | None,
        typer.Option(metavar="A,B", show_default="every measure", help="The measures to assess."),
    ] = None,
    raters: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            show_default="columns such as rater1",
            help="The columns that each hold one rater's grades.",
        ),
    ] = "",
    constants: options.Constants = None,
    seed: options.Seed = 0,
) -> None:
    """Find how far each measure tells operators apart, and how well raters agree."""
    run_on_measures(
        job,
        constants,
        lambda study, metrics: praxigram.assess_reliability(
            study,
            metrics=metrics,
            columns=options.comma_list(columns) if columns else None,
            raters=options.comma_list(raters),
            seed=seed,
            jobs=job.jobs,
        ),
    )


@with_job
def standard(
    job: Job,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar='"A>=VALUE"',
            help='A limit that a run must meet, or "TASK: A>=VALUE" for one task. Repeatable.',
        ),
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", show_default="1", help="How many of the latest runs must all pass."
        ),
    ] = None,
    per_task: Annotated[
        bool, typer.Option("--per-task", help="The standard must be met in each task by itself.")
    ] = False,
    constants: options.Constants = None,
    seed: options.Seed = 0,
) -> None:
    """Find who meets a standard, how many trials each took, and how many the rest still need."""
    run_on_measures(
        job,
        constants,
        lambda study, metrics: praxigram.check_standard(
            study,
            require,
            last=last,
            per_task=per_task or None,
            metrics=metrics,
            seed=seed,
            jobs=job.jobs,
        ),
    )
