"""The command for comparing conditions."""

from typing import Annotated

import typer

import praxigram
from praxigram.cli import options
from praxigram.cli.job import Job, with_job


@with_job
def compare(
    job: Job,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            show_default="those that look like conditions",
            help="The column to compare by. Give two, as group,trial, for their interaction.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="A,B", show_default="every measure", help="The measures to compare."),
    ] = None,
    independent: Annotated[
        bool,
        typer.Option(
            "--independent", help="The runs name no operator, and each is by a different person."
        ),
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Find whether a condition, a cohort or an occasion made a difference to any measure."""
    native = {own: name for name, own in options.column_choices(job.column).items()}
    factors = [native.get(one, one) for one in options.comma_list(",".join(by))] if by else None

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        result = praxigram.compare_conditions(
            study,
            factors,
            columns=options.comma_list(columns) if columns else None,
            independent=independent,
            seed=seed,
            jobs=job.jobs,
        )
        return praxigram.Analysis(study, (result,))

    job.run(analyse, prefer="runs", factors=factors or ())
