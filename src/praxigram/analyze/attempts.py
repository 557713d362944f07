"""Run analyses so that one that fails does not cost the others."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from polars.exceptions import PanicException

from praxigram.errors import ClusterError, InputError
from praxigram.study import Omission

Value = TypeVar("Value")


@dataclass
class Attempts:
    """Calls work, and gives None for work that fails. `skipped` then says why."""

    skipped: list[Omission] = field(default_factory=list)

    def __call__(self, name: str, work: Callable[[], Value]) -> Value | None:
        try:
            return work()
        except ClusterError:
            raise
        except InputError as error:
            reason = str(error)
        except MemoryError:
            reason = "There was not enough memory. Try part of the data."
        except (Exception, PanicException) as error:
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
            reason = f"Praxigram failed, which is no fault of the data ({cause})."
            # Python's -W error turns this into the whole traceback.
            warnings.warn(f"No {name}. {reason}", RuntimeWarning, stacklevel=2)
        self.skipped.append(Omission("analysis", reason, (name,)))
        return None
