"""The formats, in the order in which they are offered the files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from praxigram.errors import FailureError, InputError
from praxigram.readers import (
    crew,
    deeplabcut,
    dwr,
    eye_trackers,
    flights,
    gpx,
    guidance,
    idtracker,
    marl_eval,
    monitor,
    npy,
    openmatb,
    sleap,
    tensorboard,
    tps,
    xes,
)
from praxigram.readers.harnesses import HARNESSES
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.registry import Registry
from praxigram.study.schema import SCHEMAS
from praxigram.study.values import plain_frame

NATIVE = "native"
"""The tidy tables, which come last and account for every file that no other format claims."""

TENSORBOARD = "tensorboard"
"""Trainers write these files beside their other logs, which come first if they give scores."""

Value = TypeVar("Value")
Claim = Callable[[Sequence[Path]], Sequence[Path]]
Read = TypeVar("Read", bound=Callable[[Sequence[Path], ReadOptions], Any])


class Format(NamedTuple):
    """How a format picks out its files, and reads them."""

    claim: Claim
    read: Callable[[Sequence[Path], ReadOptions], Reading]
    uses: Callable[[str], bool] | None = None


FORMATS: Registry[Format] = Registry("reader")


def register_reader(
    name: str, *, claim: Claim, uses: Callable[[str], bool] | None = None
) -> Callable[[Read], Read]:
    """Have every command, and `praxigram.read`, recognise a format. `--format` takes its name.

    The decorated function takes the claimed files and a `ReadOptions`. It gives native tables by
    name, as Polars or pandas frames, or a `Reading`, which can also say what was left out. For a
    file that it cannot read it raises `InputError`.

    Parameters
    ----------
    claim
        Picks the files of this format out of some files, cheaply and by their content. It never
        raises. It is offered those that no earlier format took, and the built-in ones come first.
    uses
        For a format of tables, whether it reads a column of this name. The others are then listed
        as unused.
    """
    if name != name.lower() or name == NATIVE:
        raise ValueError(f"{name!r} cannot name a format. Choose another, in lower case.")

    def register(read: Read) -> Read:
        ours = read.__module__.startswith("praxigram.")
        known = Format(claim, read) if ours else _guarded(read.__module__, claim, read)
        FORMATS.add(name, known._replace(uses=uses), owner=read.__module__)
        return read

    return register


def _guarded(module: str, claim: Claim, read: Callable[..., Any]) -> Format:
    """A plug-in's format, whose faults are put down to it. No input is read without its answer."""

    def blamed(work: Callable[[], Value]) -> Value:
        try:
            return work()
        except InputError:
            raise
        except Exception as error:
            raise FailureError(
                f"The plug-in {module} failed in reading, which is no fault of the data "
                f"({type(error).__name__}: {error}). Mend it, uninstall it, or give --format."
            ) from error

    def reading(files: Sequence[Path], options: ReadOptions) -> Reading:
        found = read(files, options)
        found = found if isinstance(found, Reading) else Reading(found)
        if unknown := [table for table in found.tables if table not in SCHEMAS]:
            raise ValueError(f"there is no table {unknown[0]!r}")
        return replace(
            found, tables={t: plain_frame(frame, t) for t, frame in found.tables.items()}
        )

    return Format(
        lambda files: blamed(lambda: list(claim(files))),
        lambda files, options: blamed(lambda: reading(files, options)),
    )


# CREW is first because it goes by folders, which spares the others opening every chat and video.
for _name, _module in {
    "crew": crew,
    "trainer": flights,
    "guidance": guidance,
    "xes": xes,
    "monitor": monitor,
    "marl-eval": marl_eval,
    "dwr": dwr,
    "openmatb": openmatb,
    "eye-tracker": eye_trackers,
    "tps": tps,
    "deeplabcut": deeplabcut,
    "sleap": sleap,
    "idtracker": idtracker,
    "gpx": gpx,
    "npy": npy,
}.items():
    register_reader(_name, claim=_module.claim, uses=getattr(_module, "uses", None))(_module.read)
for _name, _harness in HARNESSES.items():
    register_reader(_name, claim=_harness.claim)(_harness.read)
register_reader(TENSORBOARD, claim=tensorboard.claim)(tensorboard.read)
