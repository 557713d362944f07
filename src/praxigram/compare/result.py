"""From the measures of runs to their comparison by some factors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from polars import col
from scipy.special import stdtrit

from praxigram.compare.factors import Factor, condition_columns, goes_with, people_columns
from praxigram.compare.findings import comparison_findings
from praxigram.compare.tables import Layout, Readout, Row
from praxigram.errors import InputError
from praxigram.estimates.fitting import practised
from praxigram.stats.arrays import without_rounding_error
from praxigram.stats.inference import LEVEL, adjust
from praxigram.study import Measures, Omission, Result
from praxigram.study.result import run_names
from praxigram.wording import listed, quoted

MOST_FACTORS, MOST_MEASURES = 4, 500
POWER = 0.8

# Where slopes are tested too, they get this share of the level, and means the rest.
_SHARE_OF_SLOPES = 0.2
_MOST_CELLS = 60


def _schema(text: str = "", numbers: str = "", **others: Any) -> dict[str, Any]:
    return dict.fromkeys(text.split(), pl.String) | dict.fromkeys(numbers.split(), float) | others


_COMPARISONS = (
    _schema("measure factor level versus quantity", "difference low high p p_adjusted effect_size")
    | _schema(paired=pl.Boolean, operators=pl.Int64)
    | _schema(numbers="level_mean versus_mean ratio error df detectable spread")
    | _schema("start end model confounded_with")
)
_EFFECTS = _schema("measure factor", "f df1 df2 p p_adjusted", quantity=pl.String)
_MEANS = _schema("measure factor level series", "mean low high", operators=int, runs=int)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ComparisonResult(Result):
    """How each measure differs between the levels of some factors.

    docs/compare.md explains the main columns.

    Attributes
    ----------
    comparisons
        A row for each measure and pair of levels, with the difference, its interval and its test.
    effects
        The F test of each factor, of an interaction, and of the trial.
    means
        Each level's mean with its interval, allowing for task and trial.
    points
        Each operator's mean at each of their levels.
    design
        factor, levels, varies ("within", "between" or "partly"), allowed_for and confounded_with.
    compared
        The runs and the measures that all this rests on.
    """

    name = "compare"
    title = "Comparison"

    comparisons: pl.DataFrame
    effects: pl.DataFrame
    means: pl.DataFrame
    points: pl.DataFrame
    design: pl.DataFrame
    compared: Measures

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {
            "comparisons": self.comparisons,
            "effects": self.effects,
            "level_means": self.means,
            "operator_means": self.points,
        }

    def figures(self) -> dict[str, Any]:
        """How each factor varies, and what it cannot be told from."""
        return {"design": self.design.to_dicts()}


def compare_measures(
    measures: Measures, by: Sequence[str], *, chosen: bool = False, independent: bool = False
) -> ComparisonResult:
    """Compare measures by these columns. `praxigram.compare_conditions` gathers them from a study.

    Parameters
    ----------
    chosen
        Whether Praxigram chose the columns. They then share the level of the tests.
    independent
        Whether each run is by a different person, where the runs name no operator.
    """
    factors = [Factor.of(measures, name) for name in _factor_names(measures, by)]
    names = [factor.name for factor in factors]
    named = bool(measures.runs["operator"].count())
    runs = practised(measures)
    if not named:
        _require_strangers(measures, names, independent)
        runs = runs.with_columns(operator=pl.int_range(1, pl.len() + 1).cast(pl.String))

    placed = runs["operator"].is_not_null()
    for factor in factors:
        placed &= factor.codes.is_not_null()
    omissions = [one for one in measures.omissions if one.kind != "column"]
    if not placed.all():
        reason = f"no {listed(['operator', *names], last='or')}, so not compared"
        left = run_names(measures.runs.filter(~placed))
        omissions.append(Omission("run", reason, left, "no_level"))

    readouts: list[Readout] = []
    layouts: dict[Any, Layout] = {}
    for name in _measure_names(measures, names):
        values = measures.runs[name]
        usable = placed & values.is_not_null()
        for own, others in _models(factors, usable):
            if obstacle := _obstacle(values.filter(usable), own, usable):
                reason, code = obstacle
                omissions.append(Omission("column", reason, (measures[name].title,), code))
                continue
            key = (own[0].name, np.packbits(usable.to_numpy()).tobytes())
            if key not in layouts:
                layouts[key] = Layout(runs, usable, own, others)
            readouts.append(Readout(values, layouts[key]))
    if not readouts:
        raise InputError(
            f"No measure both varies and has values at two levels of {listed(map(quoted, names))}, "
            "so there is nothing to compare. Name a column of numbers with --columns."
        )

    families = len(factors) if chosen else 1
    effects = _adjusted([row for one in readouts for row in one.effects()], families, _EFFECTS)
    effects = effects.unique(["measure", "factor"], keep="first", maintain_order=True)
    comparisons = _adjusted([row for one in readouts for row in one.comparisons()], families)
    comparisons = _protected(comparisons, effects)
    tables: dict[str, Any] = {
        "comparisons": comparisons,
        "effects": effects,
        "means": _table([row for one in readouts for row in one.means()], _MEANS),
        "points": pl.concat(one.points() for one in readouts),
        "design": _design(measures, factors, readouts, runs["operator"]),
    }
    compared = measures.choose(one.name for one in readouts)
    facts = comparison_findings(
        comparisons, effects, tables["design"], compared, chosen=chosen, named=named
    )
    return ComparisonResult(
        **tables,
        compared=compared,
        settings={"by": names, "chosen": chosen, "columns": compared.names, "level": LEVEL},
        facts=tuple(facts),
        omissions=(*_unused(measures, [*names, *measures.names]), *_merged(omissions)),
    )


def _factor_names(measures: Measures, by: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(map(measures.find, by)))
    if not 1 <= len(names) <= MOST_FACTORS:
        raise InputError(f"Compare by 1 to {MOST_FACTORS} columns, as with --by group,trial.")
    if keys := {"operator", "run"} & set(names):
        raise InputError(
            f"Each {keys.pop()} would be a group of one. To compare operators with each other, "
            "use `praxigram competency`."
        )
    return names


def _measure_names(measures: Measures, factors: list[str]) -> list[str]:
    names = [name for name in measures.names if name not in factors]
    if len(names) > MOST_MEASURES:
        raise InputError(
            f"There are {len(names):,} measures, and at most {MOST_MEASURES} can be compared. "
            "Choose some with --columns."
        )
    return names


def _require_strangers(measures: Measures, factors: list[str], independent: bool) -> None:
    named = [name for name in factors if name in measures.study.runs.columns]
    if not independent and (columns := people_columns(measures.study.runs, named)):
        raise InputError(
            f"The runs name no operator, and the values of {listed(map(quoted, columns))} repeat. "
            f"If {quoted(columns[0])} says who did each run, add --column operator={columns[0]}. "
            "If every run is by a different person, add --independent."
        )


def _models(factors: list[Factor], rows: pl.Series) -> Iterator[tuple[list[Factor], list[Factor]]]:
    """The factors to compare by, with those to allow for. Two that are crossed share one model."""
    if len(factors) == 2 and _crossed(factors, rows):
        yield factors, []
        return
    for factor in factors:
        yield (
            [factor],
            [other for other in factors if other is not factor and _crossed([other], rows)],
        )


def _crossed(factors: Sequence[Factor], rows: pl.Series) -> bool:
    """Whether each factor has two levels in these rows, and every combination of them occurs."""
    table = pl.DataFrame({f.name: f.codes for f in factors}).filter(rows).drop_nulls()
    levels = [column.n_unique() for column in table]
    return bool(min(levels) > 1 and table.n_unique() == np.prod(levels) <= _MOST_CELLS)


def _obstacle(values: pl.Series, own: list[Factor], rows: pl.Series) -> tuple[str, str] | None:
    if not _crossed(own, rows):
        return f"values at fewer than two levels of {own[0].name}", "too_few_levels"
    ends = without_rounding_error(np.array([values.min(), values.max()], float))
    return None if np.ptp(ends) else ("it never varies", "constant")


def _unused(measures: Measures, used: list[str]) -> Iterator[Omission]:
    for one in measures.omissions:
        if one.kind == "column" and (items := tuple(n for n in one.items if n not in used)):
            yield Omission(one.kind, one.reason, items, one.code)


def _merged(omissions: list[Omission]) -> Iterator[Omission]:
    items: dict[tuple[Any, str, str], dict[str, None]] = {}
    for one in omissions:
        items.setdefault((one.kind, one.reason, one.code), {}).update(dict.fromkeys(one.items))
    return (Omission(kind, why, tuple(own), code) for (kind, why, code), own in items.items())


def _table(rows: list[Row], schema: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema).fill_nan(None)


def _adjusted(
    rows: list[Row], families: int, schema: dict[str, Any] = _COMPARISONS
) -> pl.DataFrame:
    """Holm's correction over the measures and pairs of each factor, and the effect within reach."""
    sloped = any(row["quantity"] == "slope" for row in rows)
    shares = {"mean": 1 - _SHARE_OF_SLOPES * sloped, "slope": _SHARE_OF_SLOPES}
    for factor, quantity in {(row["factor"], row["quantity"]) for row in rows}:
        family = [row for row in rows if (row["factor"], row["quantity"]) == (factor, quantity)]
        p, parts = np.array([row["p"] for row in family]), families / shares[quantity]
        level = LEVEL / parts / max(np.isfinite(p).sum(), 1)
        for row, adjusted in zip(family, adjust(p, control="fwer", families=parts), strict=True):
            row["p_adjusted"] = adjusted
            if "error" in row:
                row["detectable"] = row["error"] * stdtrit(row["df"], [1 - level / 2, POWER]).sum()
    return _table(rows, schema)


def _protected(comparisons: pl.DataFrame, effects: pl.DataFrame) -> pl.DataFrame:
    """No pair differs unless its factor's F test says that some do, so the two never disagree."""
    whole = effects.filter(quantity="mean").select(
        "measure", "factor", "quantity", gate="p_adjusted"
    )
    gated = col("p_adjusted").clip(col("gate").fill_null(0))
    joined = comparisons.join(whole, whole.columns[:3], how="left", maintain_order="left")
    return joined.with_columns(gated).drop("gate")


def _design(
    measures: Measures, factors: list[Factor], readouts: list[Readout], operator: pl.Series
) -> pl.DataFrame:
    """Each factor's design, as it is for the measure with the most runs."""
    names = [factor.name for factor in factors]
    candidates = condition_columns(measures.runs.with_columns(operator))
    rows = []
    for factor in factors:
        own = [one for one in readouts if factor.name in one.layout.names]
        if not own:
            continue
        layout = max((one.layout for one in own), key=lambda layout: len(layout.rows))
        at = layout.names.index(factor.name)
        rows.append(
            {
                "factor": factor.name,
                "levels": layout.levels[at],
                "operators": layout.attended[at].sum(axis=0).tolist(),
                "varies": layout.design.variation[at],
                "allowed_for": list(
                    dict.fromkeys(name for one in own for name in one.design.allowed)
                ),
                "confounded_with": list(
                    dict.fromkeys(name for one in own for name in one.design.confounded)
                ),
                "goes_with": [
                    name
                    for name in candidates
                    if name not in names and goes_with(operator, factor, measures.runs[name])
                ],
            }
        )
    lists = dict.fromkeys(("allowed_for", "confounded_with", "goes_with"), pl.List(pl.String))
    return pl.DataFrame(rows, schema_overrides=lists)
