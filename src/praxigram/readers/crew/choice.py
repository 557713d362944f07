"""Which of a seed's runs counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from praxigram.readers.crew.layout import Place
from praxigram.readers.crew.log import Fault, Log, is_open_ended
from praxigram.study import Omission
from praxigram.suites.early_ends import died_early

_DIED = Fault("it died early in a level that runs to a step limit", "died_early")
_SUPERSEDED = Fault("a newer run of the same seed counts", "superseded")


@dataclass(frozen=True, eq=False)
class Attempt:
    """One run of a seed.

    Attributes
    ----------
    name
        What messages call its file or folder.
    level
        The descriptive name of its level, however the folder spells it.
    """

    name: str
    operator: str
    level: str
    place: Place
    log: Log

    @property
    def seed(self) -> tuple[str, str, str]:
        """What it shares with the runs that it competes with."""
        return self.operator, self.level, self.place.seed


def choose(attempts: Sequence[Attempt]) -> tuple[list[Attempt], list[Omission]]:
    """The newest usable run of each seed, and why each of the others is passed over."""
    ordered = sorted(attempts, key=lambda run: (run.seed, run.place.time, run.name))
    faults = {run: run.log.fault for run in ordered if run.log.fault}
    usable = [run for run in ordered if run not in faults]
    faults |= dict.fromkeys(_died(usable), _DIED)
    # Many short retries would pass for the step limit, so the newest runs are compared alone too.
    while True:
        newest = list({run.seed: run for run in usable if run not in faults}.values())
        if not (dead := _died(newest)):
            break
        faults |= dict.fromkeys(dead, _DIED)
    counting = set(newest)
    others = {run: faults.get(run, _SUPERSEDED) for run in ordered if run not in counting}
    return newest, [Omission("run", f.reason, (run.name,), f.code) for run, f in others.items()]


def _died(attempts: Sequence[Attempt]) -> list[Attempt]:
    levels = set(filter(is_open_ended, {run.level for run in attempts}))
    runs = [run for run in attempts if run.level in levels]
    lengths = pl.DataFrame(
        [(run.level, run.log.columns["timestep"].max()) for run in runs],
        schema={"task": pl.String, "reach": pl.Float64},
        orient="row",
    )
    return [runs[row] for row in lengths.select(died_early("reach").arg_true()).to_series()]
