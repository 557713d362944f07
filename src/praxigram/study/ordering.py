"""The order in which people expect names and trials."""

import polars as pl


def natural_order(values: pl.Series) -> pl.Series:
    """Rank values from 1, reading the digits in text as numbers.

    >>> natural_order(pl.Series(["T10", "t2", "T1"])).to_list()
    [3, 2, 1]
    """
    if values.dtype != pl.String:
        return values.rank("dense")
    distinct = values.drop_nulls().unique()
    padded = distinct.str.to_lowercase().str.replace_all(r"[0-9]+", "0" * 20 + "${0}")
    ranks = padded.str.replace_all(r"0*([0-9]{20})", "${1}").rank("dense")
    return values.replace_strict(distinct, ranks, default=None)


def by_name(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """Sort a table by a column of names, so that trainee-2 comes before trainee-10."""
    return table.sort(natural_order(table[column]), column) if table.height else table
