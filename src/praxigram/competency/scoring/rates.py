"""Success rates, and means of other scores from 0 to 1, over sampled or fixed tasks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.outcomes import with_ties
from praxigram.competency.scoring import comparisons
from praxigram.competency.scoring.samples import Behaviours, frame
from praxigram.stats import rates
from praxigram.stats.arrays import Floats
from praxigram.stats.inference import LEVEL, adjust

_PAIR = ("operator", "versus")
_USUAL_K = (*range(1, 11), 16, 20, 25, 32, 50, 64, 100)
_CLUSTER = pl.selectors.by_name("cluster", require_all=False)
_AGGREGATE = ("operator", "statistic", "value", "low", "high", "tasks", "standard_error")


@dataclass(frozen=True)
class Rates:
    """The tables that rest on each operator's mean on each task.

    Attributes
    ----------
    cells
        operator, task, value, variance (of that mean), runs and, if tasks have any, cluster.
    statistic
        "success_rate" for pass/fail scores, and else "mean".
    sampled
        Whether the tasks stand for others like them.
    """

    cells: pl.DataFrame
    statistic: str
    sampled: bool

    @classmethod
    def of(cls, runs: pl.DataFrame, *, sampled: bool, autocorrelation: float) -> "Rates":
        """From runs with operator, task, clipped and, optionally, cluster."""
        score, n = col("clipped").sort(), pl.len().cast(pl.Float64)
        inflation = (1 + autocorrelation) / (1 - autocorrelation)
        cells = runs.group_by("operator", "task").agg(
            _CLUSTER.first(), value=score.mean(), variance=inflation * score.var() / n, runs=n
        )
        statistic = "success_rate" if runs["clipped"].is_in([0.0, 1.0]).all() else "mean"
        return cls(cells.sort("operator", "task"), statistic, sampled)

    def aggregates(self, *, rliable: bool) -> pl.DataFrame:
        """The leading statistic, then pass@k and pass^k, and rliable's mean and gap if wanted."""
        main = _rates(self.cells, ["operator"], sampled=self.sampled)
        parts = {self.statistic: main}
        if self.statistic == "success_rate":
            parts |= {"pass@1": main, "pass^1": main, **dict(self._passes())}
        if rliable:
            gap = main.with_columns(
                value=1 - col("value"), low=1 - col("high"), high=1 - col("low")
            )
            parts |= {"mean": main, "optimality_gap": gap}
        named = (rows.with_columns(statistic=pl.lit(name)) for name, rows in parts.items())
        return pl.concat(named).select(_AGGREGATE).sort("operator", maintain_order=True)

    def _passes(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """For each k that at least half of an operator's tasks have the runs for."""
        most = col("runs").quantile(0.5, "higher").over("operator")
        cells = self.cells.with_columns(most=most)
        ends = {int(k) for k in cells["most"].unique()}
        for k in sorted({*_USUAL_K, max(ends)} - {1}):
            if (own := cells.filter(col("runs") >= k, col("most") >= k)).height:
                runs = own["runs"].to_numpy()
                won = (own["value"].to_numpy() * runs).round()
                chances = {
                    "@": 1 - rates.all_of(runs - won, runs, k),
                    "^": rates.all_of(won, runs, k),
                }
                for sign, chance in chances.items():
                    # The spread between tasks includes that within, so it serves fixed tasks too.
                    rows = own.with_columns(value=chance)
                    yield f"pass{sign}{k}", _rates(rows, ["operator"], sampled=True)

    def competencies(self, behaviours: Behaviours) -> pl.DataFrame:
        """operator, behaviour, score, low, high, tasks_run and tasks, for every such pair."""
        rows = self.cells.join(members_table(behaviours), on="task")
        found = _rates(rows, ["operator", "behaviour"], sampled=self.sampled)
        found = found.rename({"value": "score", "tasks": "tasks_run"})
        sizes = frame([(c, len(own)) for c, own in behaviours.items()], behaviour=str, tasks=int)
        every = self.cells.select(col("operator").unique(maintain_order=True))
        every = every.join(sizes, how="cross", maintain_order="left_right")
        every = every.join(found, on=["operator", "behaviour"], how="left", maintain_order="left")
        ran = col("tasks_run").fill_null(0)
        return every.select("operator", "behaviour", "score", "low", "high", ran, "tasks")

    def differences(self, ranked: Sequence[str], behaviours: Behaviours) -> pl.DataFrame:
        """Each pair's difference over all its shared tasks, and over those of each behaviour.

        With several behaviours, the two kinds are two families that share the level.
        """
        pairs = frame(comparisons.candidate_pairs(ranked), operator=str, versus=str)
        rivals = self.cells.rename({"operator": "versus"})
        gaps = (
            pairs.join(self.cells, on="operator")
            .join(rivals, on=["versus", "task"])
            .select(
                *_PAIR,
                "task",
                _CLUSTER,
                value=col("value") - col("value_right"),
                variance=col("variance") + col("variance_right"),
                runs=2 / (1 / col("runs") + 1 / col("runs_right")),
            )
        )
        several, level = len(behaviours) > 1, comparisons.level_for(len(ranked), pairs.height)
        parts = {
            self.statistic: (gaps.with_columns(behaviour=pl.lit(None, pl.String)), 1),
            "competency": (gaps.join(members_table(behaviours), on="task"), len(behaviours)),
        }
        chosen = len(ranked) > comparisons.MOST_IN_ALL_PAIRS
        tables = []
        for statistic, (rows, each) in parts.items():
            keys, means = _grouped(rows, [*_PAIR, "behaviour"])
            found = rates.paired(means, sampled=self.sampled, level=level)
            possible = chosen * each * math.comb(len(ranked), 2)
            p = adjust(found["p"], control="fwer", tests=possible, families=1 + several)
            table = _beside(keys, found | {"p": p, "p_uncorrected": found["p"]})
            tables.append(table.with_columns(statistic=pl.lit(statistic)))
        clear = (col("p") < LEVEL) & (col("low") * col("high") > 0)
        return pairs.join(pl.concat(tables), on=_PAIR, maintain_order="left_right").select(
            *(*_PAIR, "statistic", "behaviour", "difference", "low", "high", "tasks", "p"),
            clear.fill_null(False).alias("supported"),
            "p_uncorrected",
            "standard_error",
            col("wins", "losses", "tasks_needed").cast(pl.Int64, strict=False),
        )

    def leads(self, behaviours: Behaviours) -> pl.DataFrame:
        """Each operator against the mean of the others, task by task, in each behaviour."""
        rivals = pl.len().over("task") - 1

        def others(figure: pl.Expr) -> pl.Expr:
            return (figure.sum().over("task") - figure) / rivals

        unknown = col("variance").is_null().any().over("task")
        gaps = self.cells.filter(rivals > 0).with_columns(
            own="value",
            count="runs",
            value=col("value") - others(col("value")),
            variance=pl.when(~unknown).then(col("variance") + others(col("variance")) / rivals),
        )
        rows, by = gaps.join(members_table(behaviours), on="task"), ["operator", "behaviour"]
        keys, means = _grouped(rows, by)
        found = _beside(keys, rates.paired(means, sampled=self.sampled))
        # One score less a mean of several is skewed, so each tail is tested as a family by itself.
        p = adjust(found["p"].to_numpy(), families=2)
        own = rows.group_by(by).agg(score=col("own").sort().mean(), runs=col("count").sum())
        return found.join(own, on=by, maintain_order="left").select(
            *by,
            "runs",
            "score",
            lead="difference",
            p_corrected=pl.Series(p, nan_to_null=True),
        )


def improvements_of_rates(differences: pl.DataFrame) -> pl.DataFrame:
    """The probability of improvement of pass/fail scores: a half, plus half the difference."""
    rows = differences.filter(statistic="success_rate").rename({"difference": "probability"})
    return _both_orders(rows.with_columns(col("probability", "low", "high") / 2 + 0.5))


def improvements_over_tasks(runs: pl.DataFrame, differences: pl.DataFrame) -> pl.DataFrame:
    """The probability of improvement of other scores, with the tasks as a sample."""
    pairs = differences.select(_PAIR).unique()
    scores = runs.select("task", "clipped", _CLUSTER, who="operator")
    both = pl.concat(
        pairs.join(scores, left_on=side, right_on="who").with_columns(own=side == "operator")
        for side in _PAIR
    )
    own, others = col("own").sum().cast(pl.Float64), (~col("own")).sum().cast(pl.Float64)
    chances = (
        both.with_columns(rank=col("clipped").rank().over(*_PAIR, "task"))
        .group_by(*_PAIR, "task")
        .agg(
            _CLUSTER.first(),
            value=((col("rank") * col("own")).sum() - own * (own + 1) / 2) / (own * others),
            runs=own * others,
        )
        .filter(col("runs") > 0)
    )
    found = _rates(chances.with_columns(variance=np.nan), _PAIR, sampled=True)
    return _both_orders(found.rename({"value": "probability"}))


def members_table(behaviours: Behaviours) -> pl.DataFrame:
    """behaviour and task."""
    pairs = [(code, task) for code, own in behaviours.items() for task in own]
    return frame(pairs, behaviour=str, task=str)


def _both_orders(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.select(*_PAIR, "probability", "low", "high", "tasks")
    turned = rows.with_columns(
        operator="versus",
        versus="operator",
        probability=1 - col("probability"),
        low=1 - col("high"),
        high=1 - col("low"),
    )
    return pl.concat([rows, turned]).sort(_PAIR)


def _rates(rows: pl.DataFrame, by: Sequence[str], *, sampled: bool) -> pl.DataFrame:
    keys, means = _grouped(rows, by)
    return with_ties(_beside(keys, rates.rates(means, sampled=sampled)), "value")


def _grouped(rows: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, rates.TaskMeans]:
    """Each group's keys with its number of tasks, and the groups' rows in one fixed order."""
    figures = rows.select("value", "variance", "runs", _CLUSTER).columns
    groups = rows.group_by(by).agg(col(figures).sort_by("task"), tasks=pl.len()).sort(by)
    keys = groups.select(*by, col("tasks").cast(pl.Int64))
    flat = groups.select(figures).explode(figures, empty_as_null=False)
    group = np.repeat(np.arange(keys.height), keys["tasks"].to_numpy())
    cluster = None
    if "cluster" in figures:
        units = flat.select(pl.struct(pl.Series("group", group), "cluster").rank("dense") - 1)
        cluster = units.to_series().cast(pl.Int64).to_numpy()
    value, variance, runs = (flat[name].to_numpy() for name in figures[:3])
    return keys, rates.TaskMeans(group, value, variance, runs, cluster)


def _beside(keys: pl.DataFrame, columns: Mapping[str, Floats]) -> pl.DataFrame:
    return keys.hstack([pl.Series(name, own, nan_to_null=True) for name, own in columns.items()])
