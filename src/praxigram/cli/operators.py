"""The commands for metrics and profiles."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import praxigram
from praxigram.cli import options, shortlisting
from praxigram.cli.job import Job, with_job
from praxigram.cli.terminal import working
from praxigram.errors import InputError

if TYPE_CHECKING:
    from praxigram.profiles import ProfileModel

_TABLES = {
    "metrics": "events",
    "scores": "scores",
    "gaze": "signals",
    "skill": "steps",
    "skill features": "steps",
    "recordings": "signals",
}


@with_job
def metrics(
    job: Job,
    constants: options.Constants = None,
) -> None:
    """Compute the seven performance metrics of each run from its logs."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        result = praxigram.compute_metrics(study, **options.settings(constants))
        return praxigram.Analysis(study, (result,))

    job.run(analyse, prefer="events")


@with_job
def profile(
    job: Job,
    basis: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="NAME",
            show_default="what the input has",
            help="What to compare the runs by: metrics (of logs), runs (a table's numbers), "
            "gaze (fixations and areas of interest), scores (score, cost and length) or skill "
            "(pace, gaze, hand and head). The last two compare each run with the others of "
            "its task.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="A,B", show_default="all measures", help="The measures to cluster."),
    ] = None,
    scale: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto leaves the seven metrics alone and puts other measures on one scale. "
            "Or none, minmax, zscore, or entropy, which plays down measures that repeat others.",
        ),
    ] = "auto",
    selection: Annotated[
        str,
        typer.Option(
            metavar="robust|paper",
            help="robust fits mixtures and sets stray runs apart; paper is the published rule.",
        ),
    ] = "robust",
    algorithms: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Make the paper's candidates with these: kmeans, pam, som, sota, agnes, or all.",
        ),
    ] = None,
    k: Annotated[
        str | None,
        typer.Option(
            "--k",
            metavar="RANGE",
            show_default="1-8; for the paper's selection, 3-8",
            help="The numbers of profiles to try.",
        ),
    ] = None,
    label: options.Label = None,
    criteria: shortlisting.Criteria = None,
    ideal: shortlisting.Ideal = None,
    require: shortlisting.Require = None,
    last: shortlisting.Last = 3,
    shortlist: shortlisting.Places = None,
    suite: options.SuiteName = None,
    constants: options.Constants = None,
    seed: options.Seed = 0,
) -> None:
    """Find the kinds of run in logs, agents' scores, timed steps or any table of numbers."""
    basis = basis and basis.lower()

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        from praxigram.analyze.profiles import choose_basis

        counts: dict[str, Any] = {} if k is None else {"k": options.whole_numbers(k, "--k")}
        chosen = options.comma_list(columns) if columns else None
        logged = (basis or choose_basis(study, chosen)) == "metrics" or constants
        measured = (
            praxigram.compute_metrics(study, **options.settings(constants)) if logged else None
        )
        profiles = praxigram.find_profiles(
            study,
            basis=basis,
            metrics=measured,
            suite=suite,
            columns=chosen,
            scale=scale.lower(),
            selection=selection.lower(),
            algorithms=None if algorithms is None else options.comma_list(algorithms.lower()),
            label=label,
            criteria=shortlisting.named_numbers(criteria, "--criteria"),
            ideal=shortlisting.named_numbers(ideal, "--ideal"),
            require=require or (),
            last=last,
            shortlist=shortlist,
            seed=seed,
            jobs=job.jobs,
            **counts,
        )
        return praxigram.Analysis(study, (measured, profiles) if measured else (profiles,))

    job.run(analyse, prefer=_TABLES.get(basis or "", "runs"))


@with_job
def assign(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The profiles.json that `profile` wrote.")
    ],
    job: Job,
) -> None:
    """Place new runs in saved profiles, and say which fit none."""
    from praxigram.analyze.profiles import metrics_for

    file = options.model_file(model, "profiles.json")
    with working():
        saved = _saved_profiles(file, job.inputs)

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        measured = metrics_for(saved, study)
        placed = praxigram.assign_profiles(study, saved, metrics=measured, jobs=job.jobs)
        results = (measured, placed) if measured else (placed,)
        return praxigram.Analysis(study, results, other_files=(file,))

    job.run(analyse, prefer=_TABLES.get(saved.basis or "", "runs"))


def _saved_profiles(file: Path, inputs: list[Path]) -> "ProfileModel":
    from praxigram.profiles import load_profiles

    last = options.model_file(inputs[-1], "profiles.json")
    if (
        last.name == "profiles.json"
        and last.is_file()
        and not (file.suffix == ".json" and file.is_file())
    ):
        raise InputError(f"The model comes first, then the new runs: praxigram assign {last} INPUT")
    return load_profiles(file)
