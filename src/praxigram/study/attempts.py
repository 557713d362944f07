"""Run parts of the work so that one that fails does not cost the others."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from polars.exceptions import PanicException

from praxigram.errors import ClusterError, InputError
from praxigram.study.omission import Omission

Value = TypeVar("Value")

FAILED = "failed"
"""The code of an omission that is a fault of the program, and none of the data."""


@dataclass
class Attempts:
    """Calls work, and gives None for work that fails. `skipped` then says why."""

    skipped: list[Omission] = field(default_factory=list)

    def __call__(self, name: str, work: Callable[[], Value], *, by: str = "") -> Value | None:
        """`by` is the module that the work comes from, if that may be a plug-in's."""
        try:
            return work()
        except ClusterError:
            raise
        except InputError as error:
            reason, code = str(error), "unsuitable_input"
        except MemoryError:
            reason, code = "There was not enough memory. Try part of the data.", FAILED
        except (Exception, PanicException) as error:
            package = by.partition(".")[0]
            who = "Praxigram" if package in ("", "praxigram") else f"The plug-in {package}"
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
            reason, code = f"{who} failed, which is no fault of the data ({cause}).", FAILED
            # Python's -W error turns this into the whole traceback.
            warnings.warn(f"No {name}. {reason}", RuntimeWarning, stacklevel=2)
        self.skipped.append(Omission("analysis", reason, (name,), code))
        return None
