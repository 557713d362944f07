"""The result of joining what is known of each operator."""

from dataclasses import dataclass

import polars as pl

from praxigram.study import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class OperatorsResult(Result):
    """Each operator, across the analyses."""

    name = "operators"
    title = "Operators"

    operators: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {"operators": self.operators}
