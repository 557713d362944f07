"""The command for learning curves."""

from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.run import Source, run_analysis


def learning(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    columns: Annotated[
        str | None,
        typer.Option(metavar="A,B", show_default="every measure", help="The measures to follow."),
    ] = None,
    no_report: options.NoReport = False,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Find whether operators improve over their trials, who does, and whether they level off."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.learning import fit_learning

        chosen = None if columns is None else options.comma_list(columns)
        return praxigram.Analysis(study, (fit_learning(study, columns=chosen),))

    run_analysis(Source(inputs, format, column, names), analyse, output, no_report=no_report)
