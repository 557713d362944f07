"""The command for learning curves."""

from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.job import Job, with_job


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

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.profiles import holds_logs

        logged = holds_logs(study) or constants
        metrics = (
            praxigram.compute_metrics(study, **options.settings(constants)) if logged else None
        )
        result = praxigram.fit_learning(
            study,
            metrics=metrics,
            columns=options.comma_list(columns) if columns else None,
            higher=options.comma_list(higher),
            lower=options.comma_list(lower),
            jobs=job.jobs,
        )
        return praxigram.Analysis(study, (metrics, result) if metrics else (result,))

    job.run(analyse, prefer="runs")
