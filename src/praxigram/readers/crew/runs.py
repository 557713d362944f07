"""CREW-Wildfire's runs: each log's score at each step, and which of a seed's runs counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers.crew.layout import Place
from praxigram.readers.number_logs import NumberLog, read_number_log
from praxigram.readers.tabular import header_names
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.suites.early_ends import died_early
from praxigram.wording import listed

USAGE = (
    "cumulative_api_calls",
    "cumulative_input_tokens",
    "cumulative_output_tokens",
    "cumulative_cost",
)

_SCORE = "cumulative_score"
_PENALTY = {
    "trees_fire": -1,
    "trees_agents": -1,
    "buildings_destroyed": -10,
    "civilians_destroyed": -100,
    "agents_destroyed": -20,
}
# How a level's name starts, and the weight of each column of the wide form in its score.
_FAMILIES: dict[str, Mapping[str, int]] = {
    "cut_trees": {"correct_trees_cut": 1},
    "scout_fire": {"fire_scouted": 1},
    "transport": {"firefighters_transported": 1},
    "rescue_civilians": {"civilians_rescued": 1},
    "suppress_fire": _PENALTY,
    "full_game": _PENALTY,
}
_WIDE = {column for weights in _FAMILIES.values() for column in weights}
_WANTED = {_SCORE, "timestep", *USAGE, *_WIDE}

_FINITE_NOTE = (
    "Wide CREW logs have no score column. By the level's family, the score is correct_trees_cut, "
    "fire_scouted, firefighters_transported or civilians_rescued."
)
_OPEN_NOTE = (
    "In wide CREW logs, an open-ended level's score is −(trees lost + 10 × buildings + 100 × "
    "civilians + 20 × agents destroyed). This assumes that trees lost are trees_fire plus "
    "trees_agents, and that each destroyed agent is a firefighter or a bulldozer."
)


class Fault(NamedTuple):
    """Why a run does not count, as its omission will say."""

    reason: str
    code: str


_DIED = Fault("it died early in a level that runs to a step limit", "died_early")
_SUPERSEDED = Fault("a newer run of the same seed counts", "superseded")


@dataclass(frozen=True)
class Log:
    """A run's timestep, score and usage columns, or the `fault` that makes it unusable."""

    columns: Mapping[str, Floats] = field(default_factory=dict)
    fault: Fault | None = None
    note: str | None = None
    omissions: tuple[Omission, ...] = ()


def has_crew_header(path: Path) -> bool:
    """Whether a file has CREW's columns, and is no tidy table that names its own operators."""
    names = set(map(plain_name, header_names(path)))
    is_tidy = names & {"operator", "algorithm", "agent", "task", "level"}
    return not is_tidy and (_SCORE in names or len(names & _WIDE) > 2)


def uses(column: str) -> bool:
    """Whether a column of a log is read."""
    return plain_name(column) in _WANTED


def is_open_ended(level: str) -> bool:
    """Whether a level, by its descriptive name, runs to a step limit."""
    return _weights(level) is _PENALTY


def unusable(reason: str, code: str) -> Log:
    """The log of a run that gives no score."""
    return Log(fault=Fault(reason, code))


def read_log(path: Path, name: str, level: str, chosen: str | None) -> Log:
    """Read a log of the level with this descriptive name. `chosen` is the user's score column."""
    score = plain_name(chosen) if chosen else _SCORE
    try:
        if path.is_file() and not path.stat().st_size:
            return unusable("its log is empty", "no_rows")
        log = read_number_log(path, name, {*_WANTED, score})
    except InputError as error:
        return unusable(f"its log cannot be read: {str(error).rstrip('.')}", "unreadable")
    if log.cut_short or _lacks_last_digits(log):
        return unusable("the last line of its log is cut short", "truncated")
    weights = {score: 1} if chosen or score in log.columns else _weights(level)
    if weights is None:
        return unusable(
            "no score is known for its level; name one with --column score=NAME", "no_score"
        )
    if absent := [column for column in weights if column not in log.columns]:
        is_wide = chosen or not _WIDE.isdisjoint(log.columns)
        return unusable(
            f"its log has no column {listed(absent if is_wide else [_SCORE])}", "missing_column"
        )
    return _scored(log, weights)


def _weights(level: str) -> Mapping[str, int] | None:
    plain = plain_name(level)
    return next((weights for start, weights in _FAMILIES.items() if plain.startswith(start)), None)


def _lacks_last_digits(log: NumberLog) -> bool:
    """Spreadsheets may drop the last line break too, but then the last total does not fall."""
    totals = [log.columns[column] for column in USAGE if column in log.columns]
    if not log.unterminated or not totals or len(totals[-1]) < 2:
        return False
    before, last = totals[-1][-2:]
    return bool(np.isfinite(before) and not last >= before)


def _scored(log: NumberLog, weights: Mapping[str, int]) -> Log:
    with np.errstate(over="ignore", invalid="ignore"):
        scores = (
            np.sum([weight * log.columns[key] for key, weight in weights.items()], axis=0) + 0.0
        )
    if not len(scores):
        return unusable("its log has a header but no rows", "no_rows")
    if not np.isfinite(scores[-1]):
        return unusable("its final score is blank", "no_score")
    steps = log.columns.get("timestep")
    if steps is None or np.isnan(steps).any():
        steps = np.arange(len(scores), dtype=float)
    usage = {column: log.columns[column] for column in USAGE if column in log.columns}
    note = None
    if weights is _PENALTY:
        note = _OPEN_NOTE
    elif any(weights is family for family in _FAMILIES.values()):
        note = _FINITE_NOTE
    return Log({"timestep": steps, "score": scores, **usage}, note=note, omissions=log.omissions)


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
