"""From the measures of runs to their reliability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.estimates.reliability import POOR, Reliability, of_unknown_task, reliability_of
from praxigram.reliability.raters import Agreement, compare_raters
from praxigram.stats.inference import LEVEL
from praxigram.stats.operators import FEWEST_OPERATORS
from praxigram.stats.reliability import ENOUGH, runs_needed, spearman_brown
from praxigram.study import Finding, Measures, Omission, Priority, Result
from praxigram.study.result import run_names

MOST_MEASURES = 500

RELIABILITY = pl.Schema(
    {"measure": pl.String, "icc": pl.Float64, "low": pl.Float64, "high": pl.Float64}
    | dict.fromkeys(("runs_needed", "runs_needed_low", "runs_needed_high", "usual_runs"), pl.Int64)
    | dict.fromkeys(("reliability", "reliability_low", "reliability_high"), pl.Float64)
    | {"verdict": pl.String, "operators": pl.Int64, "runs": pl.Int64}
    | dict.fromkeys(("sd_operator", "sd_interaction", "sd_residual"), pl.Float64)
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ReliabilityResult(Result):
    """How far each measure tells operators apart, and how well any raters agree.

    Attributes
    ----------
    measures
        measure; icc, the reliability of one run, with its 95% interval low to high; runs_needed for
        a reliability of 0.8; usual_runs, which the median operator has, and the reliability of
        their mean; verdict, which is "enough runs", "too few runs" or "unclear"; and the model's
        standard deviations. runs_needed and reliability have a _low and a _high too.
    agreement
        For each grade of several raters: statistic ("icc" for numbers, "alpha" for categories),
        agreement, low, high; consistency, which forgives a rater's leniency; same, the share of
        runs on which all agree; raters_needed, raters, runs and ratings.
    raters
        measure, rater, runs, mean, and leniency over the other raters of the same runs, with low,
        high, p and p_adjusted.
    titles
        The measures' headings, by their names.
    unit
        "task" for a benchmark with one run of each task, where a further run is another task.
    """

    name = "reliability"
    title = "Reliability"

    measures: pl.DataFrame
    agreement: pl.DataFrame
    raters: pl.DataFrame
    titles: dict[str, str]
    unit: str = "run"

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        of_raters = {"rater_agreement": self.agreement, "raters": self.raters}
        return {"reliability": self.measures} | {n: t for n, t in of_raters.items() if t.height}

    def figures(self) -> dict[str, Any]:
        """Each measure's intraclass correlation, and the agreement on each grade."""
        return {
            "icc": dict(self.measures.select("measure", "icc").iter_rows()),
            "agreement": dict(self.agreement.select("measure", "agreement").iter_rows()),
        }


def estimate_reliability(
    measures: Measures, *, raters: Sequence[str] | None = None
) -> ReliabilityResult:
    """The reliability of measures. `praxigram.assess_reliability` gathers these from a study."""
    if len(measures) > MOST_MEASURES:
        raise InputError(
            f"There are {len(measures):,} measures, and the reliability of at most {MOST_MEASURES} "
            "can be found. Choose some with --columns."
        )
    agreement = compare_raters(measures, raters)
    found = {name: reliability_of(measures, name) for name in measures.names}
    known = {name: one for name, one in found.items() if one and one.known}
    if not known and agreement.grades.is_empty():
        raise InputError(
            f"Reliability needs a measure that varies over repeated runs of {FEWEST_OPERATORS} "
            "operators or more, on tasks that they share, or several raters' grades of "
            f"{FEWEST_OPERATORS} runs. Name the operator with --column operator=NAME, what was "
            "rated with --column run=NAME, or the raters' columns with --raters A,B."
        )
    rows = [{"measure": name, **_figures(one)} for name, one in known.items()]
    table = pl.DataFrame(rows, RELIABILITY, strict=False).fill_nan(None)
    table = table.with_columns(col(pl.Float64).round_sig_figs(6))
    titles = {one.name: one.title for one in measures}
    cells = measures.runs.select("operator", "task")
    is_single = measures.study.has("scores") and cells.is_unique().all()
    unit = "task" if is_single else "run"
    left_out = (*measures.omissions, *_left_out(measures, found)) if known else ()
    return ReliabilityResult(
        measures=table,
        agreement=agreement.grades,
        raters=agreement.raters,
        titles=titles,
        unit=unit,
        settings={"columns": measures.names, "raters": list(raters or ())},
        facts=(
            *_of_raters(agreement),
            *_findings(table.with_columns(col("measure").replace(titles)), unit),
            *_of_models({titles[name]: one for name, one in known.items()}),
        ),
        omissions=(*left_out, *agreement.omissions),
    )


def _figures(found: Reliability) -> dict[str, Any]:
    model, one = found.model, found.model.consistency()
    icc = np.array([one.value, one.low, one.high])
    of_mean = spearman_brown(icc, found.usual_effective_runs)
    needed = [None if np.isnan(runs) else int(runs) for runs in runs_needed(icc[[0, 2, 1]])]
    enough, too_few = of_mean[1] >= ENOUGH, of_mean[2] < ENOUGH
    row: dict[str, Any] = dict(zip(("icc", "low", "high"), icc, strict=True))
    for name, values in (("runs_needed", needed), ("reliability", of_mean)):
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
    return row | {
        "usual_runs": found.usual_runs,
        "verdict": "enough runs" if enough else "too few runs" if too_few else "unclear",
        "operators": len(model.design.runs),
        "runs": len(model.design.task),
        **{f"sd_{name}": value for name, value in model.deviations().items()},
    }


def _left_out(measures: Measures, found: dict[str, Reliability | None]) -> Iterator[Omission]:
    runs = measures.runs
    unnamed = runs["operator"].is_null()
    if unnamed.any():
        reason = "from reliability, as it names no operator"
        yield Omission("run", reason, run_names(runs.filter(unnamed)), "no_operator")
    if (unplaced := of_unknown_task(measures) & ~unnamed).any():
        reason = "from reliability, as its task is not known"
        yield Omission("run", reason, run_names(runs.filter(unplaced)), "no_task")
    lacking = {measures[name].title: one for name, one in found.items() if not (one and one.known)}
    if steady := tuple(title for title, one in lacking.items() if one and one.model.steady):
        yield Omission("column", "an operator's runs never differ in it", steady, "constant")
    if few := tuple(title for title in lacking if title not in steady):
        yield Omission("column", "too few operators have repeated runs of it", few, "too_few_runs")


def _findings(table: pl.DataFrame, unit: str) -> Iterator[Finding]:
    table = table.sort("icc", descending=True, maintain_order=True)
    if table.height == 1:
        values: dict[str, Any] = table.row(0, named=True) | {"enough": ENOUGH, "unit": unit}
        values["vague"] = (table["reliability_low"] < POOR).any()
        yield Finding(
            "reliability.one", values, subject=values["measure"], priority=Priority.ANSWER
        )
    elif table.height:
        shown = ("measure", "reliability", "runs_needed")
        values = {
            "usual_runs": table["usual_runs"].sort()[(table.height - 1) // 2],
            "good": table.filter(col("reliability") >= ENOUGH).select(shown),
            "best": table.select(*shown, "reliability_low", "reliability_high").row(0, named=True),
            "measures": table.height,
            "enough": ENOUGH,
            "unit": unit,
        }
        yield Finding("reliability.best", values, priority=Priority.ANSWER)
        if (weak := table.filter(col("reliability") < POOR).reverse()).height:
            values = {"measures": weak.select(shown), "all": weak.height == table.height}
            yield Finding("reliability.weak", values, priority=Priority.ANSWER)
        fair = table.filter(col("reliability").is_between(POOR, ENOUGH, closed="left"))
        if fair.height:
            yield Finding(
                "reliability.fair", {"measures": fair.select(shown), "enough": ENOUGH, "unit": unit}
            )
    # An interval that spans both marks leaves open what the figures seem to settle.
    vague = table.filter(col("reliability_low") < POOR, col("reliability_high") >= ENOUGH)
    if vague.height:
        values = {"measures": vague["measure"], "operators": vague["operators"].max()}
        yield Finding("reliability.vague", values, priority=Priority.LIMIT)


def _of_models(known: dict[str, Reliability]) -> Iterator[Finding]:
    if suited := [title for title, one in known.items() if one.model.fit.terms.cell is not None]:
        yield Finding("reliability.by_task", {"measures": suited})
    if scaled := [title for title, one in known.items() if one.standardised]:
        yield Finding("reliability.standardised", {"measures": scaled}, priority=Priority.LIMIT)


def _of_raters(agreement: Agreement) -> Iterator[Finding]:
    for row in agreement.grades.iter_rows(named=True):
        values, name = row | {"enough": ENOUGH}, row["measure"]
        yield Finding("reliability.raters", values, subject=name, priority=Priority.ANSWER)
        apart = agreement.raters.filter(col("measure") == name, col("p_adjusted") < LEVEL)
        if apart.height:
            apart = apart.sort("leniency", descending=True).head(1 if row["raters"] == 2 else 99)
            values = {"raters": apart.select("rater", "leniency"), "two": row["raters"] == 2}
            yield Finding("reliability.lenient", values, subject=name)
