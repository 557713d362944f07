"""The command for learning curves."""

from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.operators import Constants
from praxigram.cli.run import Source, run_analysis


def learning(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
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
    constants: Constants = None,
    no_report: options.NoReport = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Find whether operators improve over their trials, who does, and whether they level off."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        logged = study.has("events") or constants
        metrics = (
            praxigram.compute_metrics(study, **options.settings(constants)) if logged else None
        )
        result = praxigram.fit_learning(
            study,
            metrics=metrics,
            columns=options.comma_list(columns) if columns else None,
            higher=options.comma_list(higher),
            lower=options.comma_list(lower),
            jobs=jobs,
        )
        return praxigram.Analysis(study, (result, metrics) if metrics else (result,))

    source = Source(inputs, format, column, names, prefer="runs")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)
