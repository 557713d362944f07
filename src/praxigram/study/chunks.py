"""Keep the columns of a large frame in the same pieces.

Polars parses a file in chunks. Given one column that is cut differently, it copies every column
into one piece at the next operation, which takes as long as the parsing did.
"""

from itertools import accumulate

import polars as pl


def cut_like(column: pl.Series, model: pl.Series) -> pl.Series:
    """The same values, in chunks of the lengths that `model` has."""
    lengths = model.chunk_lengths()
    if column.chunk_lengths() == lengths:
        return column
    whole = column.rechunk()
    starts = accumulate(lengths, initial=0)
    return pl.concat(map(whole.slice, starts, lengths), rechunk=False)
