"""One table of the runs, with what every result says of them."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.analyze import Analysis
from praxigram.metrics import MetricsResult
from praxigram.profiles import ProfilesResult
from praxigram.report.blocks import Badge, Column
from praxigram.report.charts.spread import Box
from praxigram.report.charts.theme import profile_badge
from praxigram.report.formatting import (
    cap_note,
    decimals_for,
    number_column,
    shortened,
    text_column,
)
from praxigram.study import RUN_KEYS
from praxigram.study.traits import Trait

MOST_COLUMNS = 20


@dataclass(frozen=True)
class Measure:
    """A measure, with its place among the runs' columns and its spread over all runs.

    `decimals` suits its means. Its box has none if every run has a whole number.
    """

    trait: Trait
    column: str
    runs: int
    mean: float
    sd: float
    decimals: int
    box: Box

    @property
    def title(self) -> str:
        return self.box.title


@dataclass(frozen=True)
class Roster:
    """The runs as the report shows them.

    Attributes
    ----------
    runs
        run, operator, task, trial, profile, and each measure under its `Measure.column`,
        so that no name of the user's can clash with another.
    excluded
        run, operator, task, reason.
    profiles
        The name of each profile, if there are any.
    file, operators_file
        Where the reader finds the whole of a table of runs, or of operators.
    """

    runs: pl.DataFrame
    excluded: pl.DataFrame
    measures: list[Measure]
    profiles: dict[int, str]
    file: str
    operators_file: str

    def badge(self, profile: int | None) -> Badge:
        """A profile with its name."""
        return profile_badge(profile, shortened(self.profiles.get(profile or 0, "No profile"), 80))

    def name_columns(self, runs: pl.DataFrame, *names: str) -> list[Column]:
        """Those of the named columns that say anything."""
        return [text_column(name.capitalize(), runs[name]) for name in names if runs[name].count()]

    def profile_columns(self, runs: pl.DataFrame) -> list[Column]:
        """The profile of each of these runs, if there are profiles."""
        badges = [self.badge(profile) for profile in runs["profile"]]
        return [Column("Profile", badges)] if self.profiles else []

    def measure_columns(self, rows: pl.DataFrame) -> list[Column]:
        """As many measures as a table can hold."""
        return [
            number_column(shortened(measure.title, 40), rows[measure.column], measure.box.decimals)
            for measure in self.measures[:MOST_COLUMNS]
        ]

    def mean_columns(self, means: pl.DataFrame) -> list[Column]:
        """The same, for means over runs."""
        return [
            number_column(shortened(measure.title, 40), means[measure.column], measure.decimals)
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
    """Join the metrics and the profiles, of which either may be absent."""
    metrics = next((r for r in analysis.results if isinstance(r, MetricsResult)), None)
    profiles = next((r for r in analysis.results if isinstance(r, ProfilesResult)), None)
    names = dict(profiles.profiles.select("profile", "name").iter_rows()) if profiles else {}
    if metrics:
        runs = _keys(metrics.table).with_columns(profile=pl.lit(None, pl.Int64))
        if profiles:
            placed = profiles.assignments.select(*RUN_KEYS, "profile")
            runs = runs.drop("profile").join(
                placed, on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left"
            )
        measures = measures_of(metrics)
        runs = _with_measures(runs, metrics.table, measures)
        return Roster(
            runs, metrics.excluded, measures, names, "metrics.csv", "operator_metrics.csv"
        )
    if profiles:
        measures = measures_of(profiles)
        runs = _keys(profiles.assignments).with_columns(profiles.assignments["profile"])
        runs = _with_measures(runs, profiles.values, measures)
        excluded = runs.clear().select(*RUN_KEYS, reason="run")
        return Roster(runs, excluded, measures, names, "assignments.csv", "operator_profiles.csv")
    return None


def measures_of(result: MetricsResult | ProfilesResult) -> list[Measure]:
    """The measures of a result that at least one run has."""
    values = result.table if isinstance(result, MetricsResult) else result.values
    spreads = {row["metric"]: row for row in result.distributions.iter_rows(named=True)}
    return [
        _measure(trait, f"measure_{place}", spreads[trait.name], values[trait.name])
        for place, trait in enumerate(result.traits)
        if spreads[trait.name]["runs"]
    ]


def _measure(trait: Trait, column: str, spread: dict[str, Any], values: pl.Series) -> Measure:
    low, q1, median, q3, high = (spread[name] for name in ("min", "q1", "median", "q3", "max"))
    decimals = decimals_for([low, q1, median, spread["mean"], q3, high])
    if low >= 0 and 0.1 <= high <= 1:
        decimals = 2 if high - low >= 0.1 or high == low else decimals
    whole = high - low > 1 and median % 1 == 0 and bool((values % 1 == 0).all())
    box = Box(shortened(trait.title), low, q1, median, q3, high, 0 if whole else decimals)
    sd = spread["sd"] or 0.0
    return Measure(trait, column, spread["runs"], spread["mean"], sd, decimals, box)


def _keys(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(*RUN_KEYS, trial="trial" if "trial" in table.columns else None)


def _with_measures(
    runs: pl.DataFrame, values: pl.DataFrame, measures: list[Measure]
) -> pl.DataFrame:
    return runs.with_columns(
        values[measure.trait.name].cast(pl.Float64).alias(measure.column) for measure in measures
    )
