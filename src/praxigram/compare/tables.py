"""One measure's differences, tests, means and points, with the names of the levels."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import polars as pl

from praxigram.compare.factors import Factor
from praxigram.errors import InputError
from praxigram.stats.arrays import Floats, codes, group_means
from praxigram.stats.contrasts import FTest
from praxigram.stats.design import MOST_TASKS
from praxigram.stats.factorial import TRIAL, Factorial, FactorialFit, attendance
from praxigram.stats.inference import Estimate

Row = dict[str, Any]

# Past this, the contrasts of an interaction are too many to read, and only its F test is given.
_MOST_INTERACTION_CONTRASTS = 45


def crossed_name(names: Sequence[str]) -> str:
    """The name of an interaction, or of one of its cells."""
    return " × ".join(names)


class Layout:
    """Some rows of the runs as a `Factorial`. Measures without gaps can share one.

    Parameters
    ----------
    runs
        run, operator, task and trial, as a count of practice.
    usable
        The rows to take. They have an operator, and a level of each of `factors` and `others`.
    others
        Factors to allow for.
    """

    def __init__(
        self,
        runs: pl.DataFrame,
        usable: pl.Series,
        factors: Sequence[Factor],
        others: Sequence[Factor] = (),
    ) -> None:
        # A fixed order of summation, so that the order of the input's rows changes nothing.
        placed = runs.with_row_index("row").filter(usable).sort("operator", "run", "task")
        self.rows, self.names = placed["row"].to_numpy(), [factor.name for factor in factors]
        self.operators = placed["operator"].unique(maintain_order=True)
        given = [factor.codes[self.rows].to_numpy() for factor in factors]
        self.levels = [
            [factor.levels[code] for code in np.unique(own)]
            for factor, own in zip(factors, given, strict=True)
        ]
        if placed["task"].filter(placed["task"].is_duplicated()).n_unique() > MOST_TASKS:
            raise InputError(
                f"The runs have more than {MOST_TASKS:,} tasks, which is more than a comparison "
                "can allow for. Give tasks of like difficulty one name."
            )
        task = placed["task"].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
        known = pl.col("trial")
        trial = placed.select(known.fill_null(known.median().over("operator")))["trial"]
        self.design = Factorial(
            placed["operator"].rle_id().cast(pl.Int64).to_numpy(),
            [codes(own) for own in given],
            task=None if "task" in self.names else task,
            trial=None
            if "trial" in self.names or not trial.count()
            else trial.fill_null(trial.median()).to_numpy(),
            others={other.name: codes(other.codes[self.rows].to_numpy()) for other in others},
        )

    @cached_property
    def attended(self) -> list[np.ndarray]:
        """For each factor, (operators, levels): who has a run at which."""
        return [attendance(self.design.operator, factor) for factor in self.design.factors]

    @cached_property
    def units(self) -> pl.DataFrame:
        """Each operator in each of their cells: operator, factor, level, series and runs."""
        design = self.design
        first = np.unique(design.unit, return_index=True)[1]
        levels = [
            pl.Series(names)[factor[first]]
            for names, factor in zip(self.levels, design.factors, strict=True)
        ]
        return pl.DataFrame(
            {"operator": self.operators[design.operator[first]], "runs": np.bincount(design.unit)}
        ).select(
            "operator",
            factor=pl.lit(crossed_name(self.names)),
            level=levels[0],
            series=levels[1] if len(levels) > 1 else pl.lit(None, pl.String),
            runs="runs",
        )


class Readout:
    """The rows that one measure adds to each table of a comparison."""

    def __init__(self, values: pl.Series, layout: Layout) -> None:
        self.layout, self.name = layout, values.name
        self._values = values.to_numpy()[layout.rows]
        self.model = FactorialFit.of(self._values, layout.design)
        self.design = self.model.design

    def comparisons(self) -> Iterator[Row]:
        """Each level less each earlier one, and the differences between such differences."""
        design, coefficients = self.design, self.model.fit.coefficients
        for at, (name, levels) in enumerate(
            zip(self.layout.names, self.layout.levels, strict=True)
        ):
            attended, means = self.layout.attended[at], design.level_means(at)
            for versus, level in combinations(range(len(levels)), 2):
                sizes = attended[:, [level, versus]].sum(axis=0)
                both = int((attended[:, level] & attended[:, versus]).sum())
                paired = bool(both > 0 and 2 * both >= sizes.min())
                pair: Row = {"factor": name, "level": levels[level], "versus": levels[versus]}
                pair |= {"paired": paired, "operators": int(sizes.sum() - both)}
                found = self.model.contrast(means[level] - means[versus], between=not paired)
                own, other = means[[level, versus]] @ coefficients
                yield self._row(found, "mean", self.model.spread) | pair | self._ends(own, other)
                if at in design.sloped:
                    slopes = design.level_slopes(at)
                    found = self.model.contrast(slopes[level] - slopes[versus], between=True)
                    spread = float(found.error) / np.sqrt((1 / sizes).sum())
                    yield self._row(found, "slope", spread) | pair
        if len(design.shape) > 1:
            yield from self._interaction_contrasts()

    def effects(self) -> Iterator[Row]:
        """The F test of each factor, of their interaction, of the trial and of unequal slopes."""
        design, names, test = self.design, self.layout.names, self.model.test
        for at, name in enumerate(names):
            yield self._effect(name, test(design.level_means(at), [design.variation[at]]))
        if len(names) > 1:
            yield self._effect(crossed_name(names), test(design.cell_means(), design.variation))
        if TRIAL in design.allowed:
            yield self._effect(TRIAL, test(design.occasions(), ["within"]))
        for at in design.sloped:
            unequal = test(design.level_slopes(at), ["between"])
            yield self._effect(crossed_name([names[at], TRIAL]), unequal, "slope")

    def means(self) -> Iterator[Row]:
        """Each cell's mean."""
        design, (levels, *second) = self.design, self.layout.levels
        means = design.cell_means()
        for cell, place in enumerate(np.ndindex(design.shape)):
            rows = design.cell == cell
            sizes = {"operators": len(np.unique(design.unit[rows])), "runs": int(rows.sum())}
            mean, low, high = self.model.mean(means[place], **sizes)
            yield {
                "measure": self.name,
                "factor": crossed_name(self.layout.names),
                "level": levels[place[0]],
                "series": second[0][place[1]] if second else None,
                **sizes,
                **{"mean": mean, "low": low, "high": high},
            }

    def points(self) -> pl.DataFrame:
        """Each operator's mean in each of their cells, as observed and as adjusted."""
        return self.layout.units.select(
            pl.lit(self.name).alias("measure"),
            pl.all(),
            observed=group_means(self._values, self.design.unit),
            adjusted=group_means(self.model.adjusted, self.design.unit),
        )

    def _interaction_contrasts(self) -> Iterator[Row]:
        """How much more one level than another changes along the factor that varies within."""
        design, means, (outer, inner) = self.design, self.design.cell_means(), self.layout.levels
        if design.variation[0] == "within" != design.variation[1]:
            means, outer, inner = means.swapaxes(0, 1), inner, outer
        pairs = list(product(*(combinations(range(len(own)), 2) for own in (outer, inner))))
        paired = set(design.variation) == {"within"}
        for (versus, level), (start, end) in pairs * (len(pairs) <= _MOST_INTERACTION_CONTRASTS):
            changes: Floats = means[:, end] - means[:, start]
            found = self.model.contrast(changes[level] - changes[versus], between=not paired)
            own, other = changes[[level, versus]] @ self.model.fit.coefficients
            yield self._row(found, "mean", self.model.spread) | {
                "factor": crossed_name(self.layout.names),
                "level": outer[level],
                "versus": outer[versus],
                "start": inner[start],
                "end": inner[end],
                "paired": paired,
                "level_mean": own,
                "versus_mean": other,
            }

    def _row(self, found: Estimate, quantity: str, spread: float) -> Row:
        figures = found.columns("difference") | {"p": found.p, "error": found.error, "df": found.df}
        return {key: float(value) for key, value in figures.items()} | {
            "measure": self.name,
            "quantity": quantity,
            "effect_size": float(found.value) / spread,
            "spread": spread,
            "model": self.model.family,
            "confounded_with": ", ".join(self.design.confounded) or None,
        }

    def _ends(self, own: float, other: float) -> Row:
        """The two means, with the ratio of rates for counts, or of odds for shares."""
        bounded, ratio = self.model.family != "count", None
        top, bottom = own * (1 - bounded * other), other * (1 - bounded * own)
        if self.model.family != "continuous" and min(top, bottom) > 1e-9:
            ratio = top / bottom
        return {"level_mean": own, "versus_mean": other, "ratio": ratio}

    def _effect(self, factor: str, test: FTest, quantity: str = "mean") -> Row:
        figures = {key: float(value) for key, value in test._asdict().items()}
        return {"measure": self.name, "factor": factor, "quantity": quantity, "p": test.p} | figures
