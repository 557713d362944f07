"""The commands for metrics and profiles."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import praxigram
from praxigram.cli import options, shortlisting
from praxigram.cli.run import Source, run_analysis
from praxigram.cli.terminal import working
from praxigram.errors import InputError

if TYPE_CHECKING:
    from praxigram.profiles import ProfileModel

_TABLES = {
    "metrics": "events",
    "scores": "scores",
    "skill": "steps",
    "skill features": "steps",
    "recordings": "signals",
}

Constants = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Change a constant of the metrics. Repeatable. The constants are max_speed (1000), "
        "alert_window (15 s), response_window (15 s), manual_weight (1), add_weight (0.5), "
        "monitor_weight (0.15), min_duration (20 s), min_alerts (1) and redundant_above (0.75).",
    ),
]


def metrics(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    constants: Constants = None,
    no_report: options.NoReport = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Compute the seven performance metrics of each run from its logs."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        result = praxigram.compute_metrics(study, **options.settings(constants))
        return praxigram.Analysis(study, (result,))

    source = Source(inputs, format, column, names, prefer="events")
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)


def profile(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    basis: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="NAME",
            show_default="what the input has",
            help="What to compare the runs by: metrics (of logs), runs (a table's numbers), "
            "scores (score, cost and length) or skill (pace, gaze, hand and head). "
            "The last two compare each run with the others of its task.",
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
            help="robust sets stray runs apart; paper is the published rule.",
        ),
    ] = "robust",
    algorithms: Annotated[
        str, typer.Option(metavar="A,B", help="The clustering algorithms to try.")
    ] = "kmeans,pam,som,sota,agnes",
    k: Annotated[
        str | None,
        typer.Option(
            "--k", metavar="RANGE", show_default="3-8", help="The numbers of profiles to try."
        ),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            show_default="grade",
            help="An outside label: held out of the clustering, then compared with the profiles.",
        ),
    ] = None,
    criteria: shortlisting.Criteria = None,
    ideal: shortlisting.Ideal = None,
    require: shortlisting.Require = None,
    shortlist: shortlisting.Places = None,
    constants: Constants = None,
    no_report: options.NoReport = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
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
            columns=chosen,
            scale=scale.lower(),
            selection=selection.lower(),
            algorithms=options.comma_list(algorithms.lower()),
            label=label,
            criteria=shortlisting.named_numbers(criteria, "--criteria"),
            ideal=shortlisting.named_numbers(ideal, "--ideal"),
            require=require or (),
            shortlist=shortlist,
            seed=seed,
            jobs=jobs,
            **counts,
        )
        return praxigram.Analysis(study, (measured, profiles) if measured else (profiles,))

    source = Source(inputs, format, column, names, prefer=_TABLES.get(basis or "", "runs"))
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)


def assign(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The profiles.json that `profile` wrote.")
    ],
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    no_report: options.NoReport = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Place new runs in saved profiles, and say which fit none."""
    from praxigram.analyze.profiles import metrics_for

    file = options.model_file(model, "profiles.json")
    with working():
        saved = _saved_profiles(file, inputs)

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        measured = metrics_for(saved, study)
        placed = praxigram.assign_profiles(study, saved, metrics=measured, jobs=jobs)
        results = (measured, placed) if measured else (placed,)
        return praxigram.Analysis(study, results, other_files=(file,))

    source = Source(inputs, format, column, names, prefer=_TABLES.get(saved.basis or "", "runs"))
    run_analysis(source, analyse, output, no_report=no_report, jobs=jobs, scheduler=scheduler)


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
