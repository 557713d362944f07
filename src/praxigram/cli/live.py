"""The commands that serve a page on this machine."""

import gc
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from praxigram.cli import options
from praxigram.cli.terminal import say, working
from praxigram.errors import InputError
from praxigram.wording import how_to_install

if TYPE_CHECKING:
    from praxigram.live.trainer import Access

_EXTRA = ("starlette", "uvicorn", "websockets")

Port = Annotated[
    int, typer.Option(min=0, max=65535, metavar="N", help="The port to listen on; 0 for any.")
]


def guide(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The task.json that `praxigram task` wrote.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="STUDY",
            show_default="task.study, beside the model",
            help="The folder that gathers the sessions.",
        ),
    ] = None,
    port: Port = 8765,
    replay: Annotated[
        list[Path] | None,
        typer.Option(metavar="INPUT", help="Recorded runs that the page can replay. Repeatable."),
    ] = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    study_file: options.StudyFile = None,
) -> None:
    """Guide operators through a task as they do it, in a page on this machine."""
    with working():
        _require_extra()
        from praxigram.live.guidance import guidance_app
        from praxigram.live.serving import serve
        from praxigram.readers import read

        columns = options.column_choices(column)
        study = None
        if replay:
            study = read(*replay, format=format, columns=columns, study=study_file, prefer="steps")
            say([f"Input: {study.summary}", *(f"  {omission}" for omission in study.omissions)])
        app = guidance_app(model, recordings=study, study=output)
        say(f"  {omission}" for omission in app.state.omissions)
        serve(app, port=port, ready=lambda address: _announce(address, app.state.study))


def fly(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="STUDY", help="The folder that gathers the runs."),
    ] = Path("praxigram-study"),
    port: Port = 8766,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            show_default="this machine only",
            help="Open a classroom at this address of the machine; 0.0.0.0 for all of them.",
        ),
    ] = None,
    mission: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE|FOLDER",
            show_default="the four shipped",
            help="The missions to offer. Repeatable.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|FOLDER", help="A profiles.json, so that debriefs show a profile."
        ),
    ] = None,
    copy_missions: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Copy the shipped missions here to edit, and stop."),
    ] = None,
) -> None:
    """Train UAV operators in a browser, and record their runs as a study."""
    with working():
        _require_extra()
        from praxigram.live.serving import HOST, serve
        from praxigram.live.trainer import Access, mission_files, trainer_app
        from praxigram.live.trainer.reviews import warm_up
        from praxigram.profiles import load_profiles

        if copy_missions:
            say(f"Wrote {file}" for file in mission_files.copy_shipped(copy_missions))
            say([f"Edit them, then add --mission {copy_missions} to `praxigram fly`."])
            return
        missions = mission_files.load_missions(mission) if mission else None
        saved = load_profiles(options.model_file(model, "profiles.json")) if model else None
        access = None if host is None else Access.create(host, output)
        app = trainer_app(output, missions=missions, model=saved, access=access)
        say(f"  {omission}" for omission in app.state.omissions)
        warm_up(saved)
        # Otherwise each full collection walks every imported library, and all clocks wait for it.
        gc.freeze()
        serve(
            app,
            host=HOST if host is None else host,
            port=port,
            ready=lambda *addresses: _announce_trainer(addresses, output, access),
        )


def _require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise InputError(f"This command needs the extra `live`. {how_to_install('live')}")


def _announce(address: str, study: Path) -> None:
    folder = f"Sessions are recorded in {study.resolve()}"
    say([f"Guidance is at {address}", folder, "Press Ctrl+C to stop."])


def _announce_trainer(addresses: tuple[str, ...], study: Path, access: "Access | None") -> None:
    first, *others = addresses
    say([f"The trainer is at  {first}", *(f"               or  {other}" for other in others)])
    if access:
        say([f"Join code          {access.join_code}"])
    key = f"#{access.instructor_key}" if access else ""
    say(
        [
            f"Instructor's page  {first}/instructor.html{key}",
            f"Study folder       {study.resolve()}",
        ]
    )
    if access:
        say(
            ["Keep the instructor's link to yourself. This is plain HTTP: use a network you trust."]
        )
    say(["Press Ctrl+C to stop."])
