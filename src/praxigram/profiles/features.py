"""The numbers to cluster: which of the measures and runs, and on what scale."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.scaling import SCALINGS, Scaling, central_range, clip_tails
from praxigram.stats.arrays import Floats, Ints
from praxigram.study import Finding, Measure, Measures, Omission
from praxigram.study.columns import plain_name
from praxigram.study.measure import SEVEN_METRICS
from praxigram.study.result import run_names
from praxigram.wording import listed, quoted

MOST_COLUMNS = 500
MOST_GAPS = 1 / 3
"""The share of the runs that may lack a measure before it is left out by default."""

SCALES = ("auto", *SCALINGS, "entropy")

# A weight of 0 could not be saved as a divisor.
_LEAST_WEIGHT = 1e-3
_PASSED_OVER = {
    "judgement": "a judgement of the run, not a measure of it",
    "empty": "missing for every run",
    "many_gaps": "not profiled, because too many runs lack it",
    "constant": "the same in every run",
    "constant_in_tasks": "not profiled, because it hardly differs within a task",
}


@dataclass(frozen=True)
class Features:
    """The numbers to cluster.

    Attributes
    ----------
    runs
        The rows of `Measures.runs` that are profiled.
    values
        (runs, measures), in the measures' own units, with NaN for gaps. A ratio to the task's
        typical value is its logarithm to base 2.
    """

    runs: pl.DataFrame
    measures: tuple[Measure, ...]
    values: Floats
    omissions: tuple[Omission, ...]

    @property
    def names(self) -> list[str]:
        """The measures' columns."""
        return [measure.name for measure in self.measures]

    def shown(self, values: Floats) -> pl.DataFrame:
        """Rows like those of `values` as the user sees them, with ratios for their logarithms."""
        ratios = np.array([is_ratio(measure) for measure in self.measures])
        return pl.DataFrame(
            np.exp2(values, out=values.copy(), where=ratios), self.names, orient="row"
        ).fill_nan(None)


def is_ratio(measure: Measure) -> bool:
    """Whether it is clustered as the logarithm of a ratio to the task's typical value."""
    return measure.relative and measure.ratio


def named_measures(measures: Measures, names: Iterable[str]) -> Measures:
    """Just these measures. Unlike other analyses, profiles let the trial be one."""
    found = list(dict.fromkeys(map(measures.find, names)))
    chosen = measures.choose(name for name in found if name != "trial")
    described = tuple(Measure(name) if name == "trial" else chosen[name] for name in found)
    return replace(chosen, described=described)


def choose_features(measures: Measures, *, named: bool, label: str | None = None) -> Features:
    """Take the measures that differ between runs. Unless they were `named`, few may be missing."""
    names = [name for name in measures.names if name != label]
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"The table has {len(names):,} columns of numbers, and at most {MOST_COLUMNS} can be "
            "clustered. Choose some with --columns."
        )
    passed_over = {"grade": "judgement"} if "grade" in names and not named else {}
    numbers = [_numbers(measures, name) for name in names if name not in passed_over]
    passed_over |= {column.name: "empty" for column in numbers if not column.count()}
    numbers = [column for column in numbers if column.count()]
    gappy = [column.name for column in numbers if column.null_count() > MOST_GAPS * len(column)]
    if not named and len(numbers) - len(gappy) >= 2:
        passed_over |= dict.fromkeys(gappy, "many_gaps")
    numbers = [column for column in numbers if column.name not in passed_over]

    if measures.runs.height > 1:
        passed_over |= {c.name: "constant" for c in numbers if c.min() == c.max()}
    numbers = [column for column in numbers if column.name not in passed_over]
    omissions = (*measures.omissions, *columns_left_out(passed_over))
    if not numbers:
        causes = "".join(f"{omission}. " for omission in omissions)
        raise InputError(
            f"No column of numbers is left to cluster. {causes}"
            "Give a table with one row per run and measures that differ between runs."
        )
    described = [measures[column.name] for column in numbers]
    return with_any_measure(measures.runs, described, numbers, omissions)


def all_features(measures: Measures) -> Features:
    """Take every one of the measures."""
    numbers = [_numbers(measures, name) for name in measures.names]
    features = with_any_measure(measures.runs, measures.described, numbers, measures.omissions)
    if features.runs.is_empty():
        raise InputError("No run has any of the model's measures. Give runs that have them.")
    return features


def with_any_measure(
    runs: pl.DataFrame,
    measures: Sequence[Measure],
    columns: Sequence[pl.Series],
    earlier: Sequence[Omission],
) -> Features:
    """The features of the runs that have a value in at least one of the columns."""
    values = np.column_stack([column.to_numpy() for column in columns])
    kept = ~np.isnan(values).all(axis=1)
    reason, lost = (
        "not profiled, because it has none of the measures",
        run_names(runs.filter(~kept)),
    )
    omissions = (*earlier, *[Omission("run", reason, lost, "no_measure")] * bool(lost))
    return Features(runs.filter(kept), tuple(measures), values[kept], omissions)


def owner_numbers(runs: pl.DataFrame) -> Ints:
    """Number the operators from 0 without gaps. A run without one gets a number of its own."""
    number = pl.col("operator").rank("dense").cast(pl.Int64)
    own = number.fill_null(-1 - pl.int_range(pl.len())).rank("dense").cast(pl.Int64) - 1
    return runs.select(own).to_series().to_numpy()


def columns_left_out(codes: Mapping[str, str]) -> list[Omission]:
    """The columns that were passed over, from the code of each one's reason."""
    return [
        Omission("column", _PASSED_OVER[code], tuple(n for n in codes if codes[n] == code), code)
        for code in dict.fromkeys(codes.values())
    ]


def _numbers(measures: Measures, name: str) -> pl.Series:
    return measures.runs[name].cast(pl.Float64, strict=False)


def choose_scaling(features: Features, scale: str) -> tuple[Scaling, Finding]:
    """Fit the scaling that the `scale` option names, and say what it does."""
    if scale not in SCALES:
        raise InputError(f"There is no scale {quoted(scale)}. Use {listed(SCALES, last='or')}.")
    if scale == "entropy":
        return _by_entropy(features)
    if scale != "auto":
        return SCALINGS[scale](features.values), Finding("profiles.scaled", {"scale": scale})

    meanings = {metric.name: metric.meaning for metric in SEVEN_METRICS}
    metric = np.array([meanings.get(plain_name(m.name)) == m.meaning for m in features.measures])
    metric &= ~((features.values < 0) | (features.values > 1)).any(axis=0)
    ranged = central_range(features.values)
    scaling = Scaling(np.where(metric, 0.0, ranged.offset), np.where(metric, 1.0, ranged.span))
    return scaling, Finding(
        "profiles.scaled_by_range", {"metrics": metric.sum(), "others": (~metric).sum()}
    )


def _by_entropy(features: Features) -> tuple[Scaling, Finding]:
    """Reweight the range-scaled measures, keeping the total variance of their middle 95%."""
    from praxigram.numerics.entropy import entropy_scales  # Slow to import.

    ranged = central_range(features.values)
    middle = ranged.apply(clip_tails(features.values))
    middle = np.where(np.isnan(middle), np.nanmean(middle, axis=0), middle)
    found = entropy_scales(None, middle)
    varies = found.scales > 0
    weights = np.ones(len(varies))  # a measure that differs only in its tails stays as it is
    if varies.any():
        weights[varies] = found.scales[varies] * np.sqrt(middle.var(axis=0, ddof=1)[varies].mean())
    values = {
        "redundant": [features.measures[column].title for column in found.redundant],
        "gap": None if found.converged else found.gap,
    }
    scaling = Scaling(ranged.offset, ranged.span / np.maximum(weights, _LEAST_WEIGHT))
    return scaling, Finding("profiles.scaled_by_entropy", values)
