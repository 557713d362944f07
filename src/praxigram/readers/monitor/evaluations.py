"""evaluations.npz, in which SB3's EvalCallback keeps each episode of each evaluation."""

from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.npy import numbers_of
from praxigram.readers.tabular.archives import Archive, first_member
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.wording import listed

_TIMESTEPS = "timesteps.npy"
_ARRAYS = {"r": "results", "l": "ep_lengths", "is_success": "successes"}  # by a monitor's names


def is_archive(path: Path) -> bool:
    """Whether a file starts with one of the arrays that EvalCallback saves."""
    return path.suffix.lower() == ".npz" and first_member(path) in (_TIMESTEPS, "results.npy")


def load(score: str | None, file: LogFile[None]) -> pl.DataFrame | None:
    """The timestep of each evaluation, and the mean over its episodes."""
    chosen = plain_name(score or "r")
    wanted = f"{_ARRAYS.get(chosen, chosen)}.npy"
    try:
        archive = Archive(file.path, file.name)
        if absent := [name for name in (_TIMESTEPS, wanted) if name not in archive.members]:
            present = listed(name.removesuffix(".npy") for name in archive.members)
            raise InputError(f"it has no {absent[0].removesuffix('.npy')} (it has {present})")
        steps, values = (numbers_of(archive.read(name), file.name) for name in (_TIMESTEPS, wanted))
        if steps.shape != values.shape[:1]:
            raise InputError("its timesteps and its evaluations differ in number")
    except InputError as error:
        file.omissions.append(Omission("file", str(error).rstrip("."), (file.name,), "unreadable"))
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        means = values.reshape(len(steps), -1).mean(axis=1)
    return pl.DataFrame({"timestep": steps, "score": means}, nan_to_null=True)
