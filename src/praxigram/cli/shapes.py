"""The command for shapes and moving groups."""

from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.job import Job, with_job


@with_job
def shape(
    job: Job,
    extras: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            show_default="for tracks, speed and the driver's heading and distance",
            help="Further parameters to model with the shape.",
        ),
    ] = None,
    driver: Annotated[
        str | None,
        typer.Option(metavar="ROLE", help="Who drives or leads the group. Adds the simulator."),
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
        float | None,
        typer.Option(metavar="NUMBER", help="Frames a second, for tracks that count frames."),
    ] = None,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Add each shape's mirror image to the data.")
    ] = False,
    keep_outliers: Annotated[
        bool, typer.Option("--keep-outliers", help="Set nothing aside, and reflect nothing.")
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Model how a shape varies, from landmarks or a group's tracks, and how it answers a driver."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.shapes import fit_or_measure  # Loaded only when the command runs.

        result = fit_or_measure(
            study,
            extras=None if extras is None else options.comma_list(extras),
            driver=driver,
            members=members,
            scale=scale.lower(),
            fps=fps,
            mirror=mirror,
            keep_outliers=keep_outliers,
            seed=seed,
            jobs=job.jobs,
        )
        return praxigram.Analysis(study, (result,))

    job.run(analyse, prefer="tracks")
