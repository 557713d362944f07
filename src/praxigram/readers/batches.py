"""Reading many log files through the parallel map."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from praxigram.errors import ClusterError, InputError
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
        What the reader knows of it already.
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
    A single batch is read in this process.
    """
    items = [LogFile(path.absolute(), options.name(path), about) for path, about in files.items()]
    present = [(item, os.path.lexists(item.path)) for item in items]
    batches = [present[start : start + batch] for start in range(0, len(items), batch)]
    jobs = options.jobs if len(batches) > 1 else 1
    values = []
    for outcome in parallel_map(partial(_read_batch, function), batches, jobs=jobs):
        if isinstance(outcome, InputError):
            raise outcome
        for value, left_out in outcome:
            values.append(value)
            omissions += left_out
    return dict(zip(files, values, strict=True))


def _read_batch(
    function: Callable[[LogFile[About]], Value], batch: Sequence[tuple[LogFile[About], bool]]
) -> list[tuple[Value, list[Omission]]] | InputError:
    results = []
    for item, present in batch:
        # Readers pass over a log that cannot be opened, which would here lose runs.
        if present and not os.path.lexists(item.path):
            raise ClusterError(
                f"A worker cannot find {item.path}. Keep the input where every worker sees it "
                "under the same path."
            )
        file = replace(item, omissions=[])
        try:
            results.append((function(file), file.omissions))
        except InputError as error:
            return error
    return results
