"""One table of the runs, with what every result says of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from praxigram.analyze import Analysis, kinds
from praxigram.metrics import MetricsResult
from praxigram.report.blocks import Badge, Column, Key
from praxigram.report.charts.base import with_unit
from praxigram.report.charts.presets.measures import Box
from praxigram.report.charts.theme import profile_badge, stray_badge
from praxigram.report.formatting import (
    cap_note,
    decimals_for,
    number_column,
    shortened,
)
from praxigram.study import RUN_KEYS
from praxigram.study.measure import Measure

if TYPE_CHECKING:
    from praxigram.profiles import AssignResult, ProfilesResult

MOST_COLUMNS = 20

_SURENESS = {
    "firmness": "Firmness is the share of resamples that place the run in the same way, up to 1. "
    "It is less for a run that lacks some measures.",
    "probability": "Probability is the chance that the run comes from its nearest profile.",
}


@dataclass(frozen=True)
class Spread:
    """A measure, with its place among the runs' columns and its spread over all runs.

    `decimals` suits its means. Its box has none if every run has a whole number.
    """

    described: Measure
    column: str
    runs: int
    mean: float
    sd: float
    decimals: int
    box: Box

    @property
    def title(self) -> str:
        return self.box.title

    @property
    def heading(self) -> str:
        """Its title with its unit, short enough to head a column."""
        return with_unit(shortened(self.title, 40), self.described.unit)


@dataclass(frozen=True)
class Roster:
    """The runs as the report shows them.

    Attributes
    ----------
    runs
        run, operator, task, trial, profile, stray, nearest, firmness or else probability and the
        columns of `AssignResult.misfits`, and each measure under its `Spread.column`, so that no
        name of the user's can clash with another. A run with no profile that is no stray was not
        profiled.
    excluded
        run, operator, task, reason.
    profiles
        The name of each profile, if the runs were divided.
    distinct
        False if the verdict is that there are no distinct profiles.
    file
        Where the reader finds the whole of a table of runs.
    """

    runs: pl.DataFrame
    excluded: pl.DataFrame
    measures: list[Spread]
    profiles: dict[int, str]
    distinct: bool
    file: str

    def badge(self, profile: int | None, *, stray: bool = False) -> Badge:
        """A profile with its name, or why a run has none."""
        if profile is None:
            return stray_badge("Stray") if stray else profile_badge(None, "Not profiled")
        return profile_badge(profile, shortened(self.profiles[profile], 80))

    def badges(self, runs: pl.DataFrame) -> list[Badge]:
        """The badge of each of these runs, without the words that `key` gives."""
        placed = zip(runs["profile"], runs["stray"], strict=True)
        return [replace(self.badge(profile, stray=stray), text="") for profile, stray in placed]

    def key(self) -> list[Key]:
        """What the runs' badges stand for, if there are profiles."""
        if not self.profiles:
            return []
        strays = self.runs.filter(pl.col("profile").is_null())["stray"].unique().sort()
        unplaced = (self.badge(None, stray=stray) for stray in strays)
        return [Key([*map(self.badge, self.profiles), *unplaced])]

    def profile_columns(self, runs: pl.DataFrame) -> list[Column]:
        """The profile of each of these runs and how sure it is, if there are profiles."""
        if not self.profiles:
            return []
        title = "Profile" if self.distinct else "Group"
        return [Column(title, self.badges(runs)), *self.sureness_columns(runs)]

    def sureness_columns(self, runs: pl.DataFrame) -> list[Column]:
        """The firmness of these runs, or their probability in a saved profile."""
        return [number_column(n.capitalize(), runs[n], 2) for n in _SURENESS if n in runs.columns]

    @property
    def sureness_note(self) -> str:
        """What `sureness_columns` means."""
        if not self.profiles:
            return ""
        return next((note for name, note in _SURENESS.items() if name in self.runs.columns), "")

    def measure_columns(self, rows: pl.DataFrame) -> list[Column]:
        """As many measures as a table can hold."""
        return [
            number_column(measure.heading, rows[measure.column], measure.box.decimals)
            for measure in self.measures[:MOST_COLUMNS]
        ]

    @property
    def columns_note(self) -> str:
        """What `measure_columns` leaves out."""
        if len(self.measures) <= MOST_COLUMNS:
            return ""
        if self.file == "metrics.csv":
            return cap_note(MOST_COLUMNS, len(self.measures), "measure", self.file)
        return f"This shows the first {MOST_COLUMNS} of the {len(self.measures):,} measures."


def roster_of(analysis: Analysis) -> Roster | None:
    """Join the metrics and the profiles, found or saved, of which either may be absent."""
    own = [result for result in analysis.results if not result.basis]
    metrics = analysis.first(MetricsResult)
    placed = kinds.PLACED.first(own)
    names = {one.profile: one.name for one in placed.model.profiles} if placed else {}
    names = names if len(names) > 1 else {}
    distinct = not placed or placed.model.verdict != "none"
    if metrics:
        runs = _keys(metrics.table)
        if placed:
            places = _places(placed).drop("trial")
            runs = runs.join(
                places, on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left"
            ).with_columns(pl.col("stray").fill_null(False))
        else:
            runs = runs.with_columns(profile=pl.lit(None, pl.Int64), stray=False)
        measures = measures_of(metrics)
        runs = _with_measures(runs, metrics.table, measures)
        return Roster(runs, metrics.excluded, measures, names, distinct, "metrics.csv")
    if placed:
        measures = measures_of(placed)
        runs = _with_measures(_places(placed), placed.values, measures)
        excluded = runs.clear().select(*RUN_KEYS, reason="run")
        return Roster(runs, excluded, measures, names, distinct, "assignments.csv")
    return None


def measures_of(result: MetricsResult | ProfilesResult | AssignResult) -> list[Spread]:
    """The measures of a result that at least one run has."""
    values = result.table if isinstance(result, MetricsResult) else result.values
    spreads = {row["metric"]: row for row in result.distributions.iter_rows(named=True)}
    return [
        _measure(described, f"measure_{place}", spreads[described.name], values[described.name])
        for place, described in enumerate(result.measures)
        if spreads[described.name]["runs"]
    ]


def _measure(described: Measure, column: str, spread: dict[str, Any], values: pl.Series) -> Spread:
    low, q1, median, q3, high = (spread[name] for name in ("min", "q1", "median", "q3", "max"))
    decimals = decimals_for([low, q1, median, spread["mean"], q3, high])
    if low >= 0 and 0.1 <= high <= 1:
        decimals = 2 if high - low >= 0.1 or high == low else decimals
    whole = high - low > 1 and median % 1 == 0 and bool((values % 1 == 0).all())
    numbers = (low, q1, median, q3, high)
    box = Box(shortened(described.title), *numbers, 0 if whole else decimals, described.unit)
    sd = spread["sd"] or 0.0
    return Spread(described, column, spread["runs"], spread["mean"], sd, decimals, box)


def _keys(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(*RUN_KEYS, trial="trial" if "trial" in table.columns else None)


def _places(placed: ProfilesResult | AssignResult) -> pl.DataFrame:
    assignments = placed.assignments
    if kinds.ASSIGNED.holds(placed):
        assignments = assignments.hstack(placed.misfits)
    places = assignments.select(
        "profile",
        "nearest",
        *(name for name in (*_SURENESS, "title", "side") if name in assignments.columns),
        stray=pl.col("profile").is_null(),
    )
    return _keys(assignments).hstack(places)


def _with_measures(
    runs: pl.DataFrame, values: pl.DataFrame, measures: list[Spread]
) -> pl.DataFrame:
    return runs.with_columns(
        values[measure.described.name].cast(pl.Float64).alias(measure.column)
        for measure in measures
    )
