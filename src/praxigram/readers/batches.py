"""Reading many log files through the parallel map."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from praxigram.numerics.parallel import parallel_map
from praxigram.readers.protocol import ReadOptions
from praxigram.study.omission import Omission

About = TypeVar("About")
Value = TypeVar("Value")


@dataclass(frozen=True)
class LogFile(Generic[About]):
    """One file, as a worker gets it.

    Attributes
    ----------
    path
        Absolute, since the worker may be in another folder.
    name
        What messages call it.
    about
        What the reader knows of it already. A path that must stay as it was given travels as text.
    omissions
        Where to add what is left out of it.
    """

    path: Path
    name: str
    about: About
    omissions: list[Omission] = field(default_factory=list)


def read_each(
    function: Callable[[LogFile[About]], Value],
    files: Mapping[Path, About],
    options: ReadOptions,
    omissions: list[Omission],
    *,
    batch: int = 1,
) -> dict[Path, Value]:
    """Apply `function` to each file, `batch` files to a piece of work.

    The values, what is added to `omissions` and the first error all follow the files' order.
    """
    items = [LogFile(path.absolute(), options.name(path), about) for path, about in files.items()]
    batches = [items[start : start + batch] for start in range(0, len(items), batch)]
    values = []
    for outcome in parallel_map(partial(_read_batch, function), batches, jobs=options.jobs):
        for value, left_out in outcome:
            values.append(value)
            omissions += left_out
    return dict(zip(files, values, strict=True))


def _read_batch(
    function: Callable[[LogFile[About]], Value], batch: Sequence[LogFile[About]]
) -> list[tuple[Value, list[Omission]]]:
    # A batch may be run twice, so each file starts with a list of its own.
    files = [replace(item, omissions=[]) for item in batch]
    return [(function(file), file.omissions) for file in files]
