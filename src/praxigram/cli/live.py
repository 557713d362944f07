"""The commands that serve a page on this machine."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from praxigram.cli import options
from praxigram.cli.terminal import say, working
from praxigram.errors import InputError

_EXTRA = ("starlette", "uvicorn", "websockets")

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 for any.")]


def guide(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The task.json that `praxigram task` wrote.")
    ],
    port: Port = 8765,
    replay: Annotated[
        list[Path] | None,
        typer.Option(metavar="INPUT", help="Recorded runs that the page can replay. Repeatable."),
    ] = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
) -> None:
    """Guide operators through a task as they do it, in a page on this machine."""
    with working():
        _require_extra()
        from praxigram.live.guidance import guidance_app
        from praxigram.live.serving import serve
        from praxigram.readers import read

        columns = options.pairs(column or [], "--column", "operator=Pilot")
        study = read(*replay, format=format, columns=columns, prefer="steps") if replay else None
        say(f"  {omission}" for omission in (study.omissions if study else ()))
        serve(guidance_app(model, recordings=study), port=port, ready=_announce)


def _require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise InputError('This command needs the extra `live`: pip install "praxigram[live]"')


def _announce(address: str) -> None:
    say([f"Guidance is at {address}", "Press Ctrl+C to stop."])
