"""The command for shapes and moving groups."""

from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.run import Source, run_analysis


def shape(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    extras: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            show_default="for tracks, speed and the driver's heading and distance",
            help="Further parameters to model with the shape.",
        ),
    ] = None,
    driver: Annotated[
        str | None, typer.Option(metavar="ROLE", help="Who drives the group. Adds the simulator.")
    ] = None,
    members: Annotated[
        str | None,
        typer.Option(metavar="ROLE", show_default="the most numerous", help="Who is in the group."),
    ] = None,
    scale: Annotated[
        str,
        typer.Option(
            metavar="entropy|none|zscore|mfa", help="How to weigh the further parameters."
        ),
    ] = "entropy",
    fps: Annotated[
        float | None, typer.Option(help="Frames a second, for tracks that count frames.")
    ] = None,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Add each shape's mirror image to the data.")
    ] = False,
    no_report: options.NoReport = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
) -> None:
    """Model how a shape varies, from landmarks or a group's tracks, and how it answers a driver."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        result = praxigram.fit_shape(
            study,
            extras=None if extras is None else options.comma_list(extras),
            driver=driver,
            members=members,
            scale=scale.lower(),
            fps=fps,
            mirror=mirror,
            seed=seed,
            jobs=jobs,
        )
        return praxigram.Analysis(study, (result,))

    source = Source(inputs, format, column, prefer="tracks")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)
