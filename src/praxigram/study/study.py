"""The Study."""

from collections.abc import Iterable, Mapping
from copy import copy
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.study.areas import Area
from praxigram.study.checks import check_table
from praxigram.study.chunks import cut_like
from praxigram.study.linking import link_runs
from praxigram.study.measure import Measure
from praxigram.study.omission import Omission
from praxigram.study.origin import CLOCK, FILE, LINE
from praxigram.study.schema import OF_RUNS, RUN_KEYS, SCHEMAS
from praxigram.study.spellings import lookalike_notes
from praxigram.study.standard import Standard
from praxigram.study.values import as_numbers, as_polars
from praxigram.wording import counted, listed

_ROWS = {
    "events": "event",
    "trials": "trial",
    "steps": "step",
    "scores": "score",
    "signals": "sample",
    "tracker_events": "tracker event",
    "tracks": "position",
    "landmarks": "landmark",
    "references": "reference",
}


class Study:
    """An immutable set of tidy tables, checked once, when it is made.

    Native columns are recognised in any letter case and by their synonyms. Ids become text.
    A row that cannot be true is left out and recorded in `omissions`. Every table about runs
    gets the columns run, operator and task, and `runs` gets a row for every run mentioned.

    Parameters
    ----------
    omissions, notes, files
        For readers: what they left out, how they understood the input, and the files they read.
    **tables
        Polars or pandas frames named runs, events, trials, scores, references, steps, signals,
        tracker_events, tracks or landmarks. None stands for an absent table.

    Examples
    --------
    >>> events = pl.DataFrame({"Run": ["007"], "Agent": ["A"], "time": [2], "kind": ["Alert"]})
    >>> Study(events=events).runs.rows()
    [('007', 'A', None)]
    """

    __slots__ = (
        "_areas",
        "_files",
        "_meanings",
        "_notes",
        "_numbered",
        "_omissions",
        "_projected",
        "_ratings",
        "_run_origins",
        "_run_rows",
        "_standard",
        "_tables",
        "_track_origins",
    )

    def __init__(
        self,
        *,
        omissions: Iterable[Omission] = (),
        notes: Iterable[str] = (),
        files: Iterable[Path] = (),
        **tables: Any,
    ) -> None:
        checked = {
            name: check_table(as_polars(frame, name), SCHEMAS[name])
            for name, frame in _given(tables).items()
        }
        frames = {name: _with_run_ids(table.frame, name) for name, table in checked.items()}
        links = link_runs(
            frames.get("runs"), {name: frames[name] for name in OF_RUNS if name in frames}
        )
        for name, rows in links.rows.items():
            rows.flags.writeable = False
            frames[name] = _with_run_keys(frames[name], links.runs, rows)
        frames["runs"] = links.runs

        origin = pl.selectors.by_name(FILE, LINE, CLOCK, require_all=False)
        self._tables = {name: frames[name].drop(origin) for name in SCHEMAS if name in frames}
        self._track_origins = frames.get("tracks", pl.DataFrame()).select(origin)
        self._projected = any(table.projected for table in checked.values())
        self._run_rows = links.rows
        rated = (table.ratings for table in checked.values() if table.ratings is not None)
        self._ratings = next(rated, None)
        self._numbered = {name for name, table in checked.items() if "run" not in table.frame}
        self._run_origins = links.runs.select(FILE, LINE)
        self._files = tuple(files)
        self._omissions = (*omissions, *(o for table in checked.values() for o in table.omissions))
        own_notes = (note for table in checked.values() for note in table.notes)
        self._notes = tuple(dict.fromkeys([*notes, *own_notes, *lookalike_notes(frames)]))
        self._meanings: dict[str, Measure] = {}
        self._standard: Standard | None = None
        self._areas: dict[str, tuple[Area, ...]] = {}

    def adding(
        self,
        columns: Iterable[pl.Series] = (),
        *,
        without: Iterable[str] = (),
        meanings: Iterable[Measure] = (),
        standard: Standard | None = None,
        areas: Mapping[str, Iterable[Area]] | None = None,
        omissions: Iterable[Omission] = (),
        notes: Iterable[str] = (),
    ) -> "Study":
        """The same study, with more columns of `runs`, in place of those that it is `without`.

        A column that has one of the `meanings` is a measure in every analysis.
        """
        study = copy(self)
        runs = self._tables["runs"].drop(set(without)).with_columns(columns)
        study._tables = self._tables | {"runs": runs}
        study._meanings = self._meanings | {measure.name: measure for measure in meanings}
        study._standard = standard or self._standard
        study._areas = self._areas | {name: tuple(own) for name, own in (areas or {}).items()}
        study._omissions = (*self._omissions, *omissions)
        study._notes = tuple(dict.fromkeys([*self._notes, *notes]))
        return study

    @property
    def tables(self) -> Mapping[str, pl.DataFrame]:
        """The tables that the study has, by name."""
        return MappingProxyType({name: frame.clone() for name, frame in self._tables.items()})

    @property
    def runs(self) -> pl.DataFrame:
        """One row for each run that any table mentions."""
        return self.table("runs")

    @property
    def events(self) -> pl.DataFrame:
        """One row per event."""
        return self.table("events")

    @property
    def ratings(self) -> pl.DataFrame | None:
        """The single ratings, if the runs came with a row for each of several raters."""
        return None if self._ratings is None else self._ratings.clone()

    @property
    def omissions(self) -> tuple[Omission, ...]:
        """The files and rows that were left out, and why."""
        return self._omissions

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on how the input was understood."""
        return self._notes

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that the study was read from."""
        return self._files

    @property
    def meanings(self) -> Mapping[str, Measure]:
        """The user's own measures, by their columns in `runs` or in `scores`."""
        return MappingProxyType(self._meanings)

    @property
    def own_measures(self) -> tuple[Measure, ...]:
        """Those of the `meanings` that are columns of `runs`."""
        return tuple(one for name, one in self._meanings.items() if name in self._tables["runs"])

    @property
    def standard(self) -> Standard | None:
        """The pass mark that the study file states."""
        return self._standard

    @property
    def areas(self) -> Mapping[str, tuple[Area, ...]]:
        """The shapes of each area of interest that the study file draws."""
        return MappingProxyType(self._areas)

    @property
    def summary(self) -> str:
        """What the input was taken to be: "237 runs by 24 operators, 74,152 events"."""
        runs, parts = self._tables["runs"], []
        operators, tasks = (runs[key].drop_nulls().n_unique() for key in ("operator", "task"))
        if runs.height:
            by = f" by {counted(operators, 'operator')}" * bool(operators)
            on = f" on {counted(tasks, 'task')}" * (tasks > 1)
            parts.append(counted(runs.height, "run") + by + on)
        if self.has("landmarks"):
            parts.append(counted(self._tables["landmarks"]["specimen"].n_unique(), "specimen"))
        rows = [counted(self._tables[t].height, noun) for t, noun in _ROWS.items() if self.has(t)]
        return ", ".join([*parts, *(rows or ["one to a row"] * bool(runs.height))]) or "no rows"

    @property
    def simulated(self) -> bool:
        """Whether any run is marked as simulated, in the `simulated` column of `runs`."""
        marks = self._tables["runs"].get_column("simulated", default=None)
        if marks is None or marks.dtype.is_nested():
            return False
        spelled = marks.cast(pl.String).str.to_lowercase()
        return bool(spelled.is_in(["true", "yes", "1", "1.0"]).any())

    @property
    def projected(self) -> bool:
        """Whether tracks came in latitude and longitude, so that their x and y are metres."""
        return self._projected

    def has(self, table: str) -> bool:
        """Whether the study has rows in this table."""
        return table in self._tables and not self._tables[table].is_empty()

    def meets(self, needs: Iterable[str]) -> bool:
        """Whether it has rows in these tables, and values in these columns: "events.label"."""
        return all(
            self.has(table)
            and (not column or self._tables[table].get_column(column, default=pl.Series()).count())
            for table, _, column in (need.partition(".") for need in needs)
        )

    @staticmethod
    def checked_needs(needs: str | Iterable[str]) -> tuple[str, ...]:
        """Refuse needs that name no table, since no study could ever meet them."""
        needs = (needs,) if isinstance(needs, str) else tuple(needs)
        if unknown := [need for need in needs if need.partition(".")[0] not in SCHEMAS]:
            raise ValueError(f"needs names {unknown[0]!r}. The tables are {listed(SCHEMAS)}.")
        return needs

    def table(self, name: str) -> pl.DataFrame:
        """One table, or an `InputError` that says what it would have to hold."""
        if name not in SCHEMAS:
            raise InputError(f"There is no {name} table. The tables are {listed(SCHEMAS)}.")
        if name not in self._tables:
            raise InputError(
                f"The input has no {name} table; it holds {self._contents()}. "
                f"Add one with the columns {listed(SCHEMAS[name].required)}."
            )
        return self._tables[name].clone()

    def names_runs(self, table: str) -> bool:
        """Whether a table came with run ids. If not, its runs were numbered in their order."""
        return table not in self._numbered

    def run_rows(self, table: str) -> Ints:
        """For each row of a table about runs, the position of its run in `runs`."""
        return self._run_rows[table]

    def section_codes(self) -> Ints:
        """A code for the `section` of each row of the signals. A blank continues the one before."""
        signals = self.table("signals")
        if "section" not in signals.columns:
            return np.broadcast_to(np.int64(0), signals.height)
        codes = signals["section"].rank("dense").fill_null(strategy="forward").fill_null(0)
        return codes.cast(pl.Int64).to_numpy()

    def track_origins(self, rows: pl.Series) -> pl.DataFrame:
        """The file, line and clock (the time of day, as text) of some rows of `tracks`."""
        origins = self._track_origins[rows]
        seconds = pl.col(CLOCK) if CLOCK in origins.columns else pl.lit(None, pl.Float64)
        moment = (seconds * 1000).round().cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))
        return origins.select(
            file=pl.col(FILE).cast(pl.String),
            line=pl.col(LINE).cast(pl.Int64),
            clock=moment.dt.to_string("%F %T%.f").str.strip_prefix("1970-01-01 "),
        )

    def run_numbers(self, column: str) -> pl.Series:
        """A column of `runs` as floats, or an `InputError` naming the first cell with text."""
        return as_numbers(self._run_origins.with_columns(self.runs[column]), column, "runs")

    def _contents(self) -> str:
        sizes = [
            f"{name} ({counted(frame.height, 'row')})"
            for name, frame in self._tables.items()
            if frame.height
        ]
        return listed(sizes) or "no rows"

    def __repr__(self) -> str:
        return f"<Study: {self._contents()}>"


def _given(tables: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := sorted(set(tables) - set(SCHEMAS)):
        raise InputError(f"There is no {unknown[0]} table. The tables are {listed(SCHEMAS)}.")
    given = {name: tables[name] for name in SCHEMAS if tables.get(name) is not None}
    if not given:
        raise InputError(f"A study needs at least one table: {listed(SCHEMAS, last='or')}.")
    return given


def _with_run_ids(frame: pl.DataFrame, table: str) -> pl.DataFrame:
    """Number the runs of the two tables that need not name them."""
    if table not in ("scores", "tracks"):
        return frame
    if table == "scores" and "timestep" not in frame.columns:
        number = pl.int_range(1, pl.len() + 1).over("operator", "task").cast(pl.String)
    elif "trial" in frame.columns:
        number = pl.col("trial").cast(pl.String).fill_null("1")
    else:
        number = pl.lit("1")
    if "run" not in frame.columns:
        return frame.with_columns(run=number)
    return frame.with_columns(pl.col("run").fill_null(pl.lit("unnamed-") + number))


def _with_run_keys(frame: pl.DataFrame, runs: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Put the three keys first, filling in from `runs` those that the table leaves open."""
    open_keys = [key for key in RUN_KEYS if key not in frame.columns or frame[key].null_count()]
    frame = frame.with_columns(
        cut_like(runs[key].gather(rows), frame["run"])
        if runs[key].count()
        else pl.lit(None, pl.String).alias(key)
        for key in open_keys
    )
    return frame.select(*RUN_KEYS, pl.exclude(RUN_KEYS))
