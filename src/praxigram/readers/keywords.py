"""Report the words in a log that its reader gives no meaning to."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import polars as pl

from praxigram.study.omission import Omission
from praxigram.wording import quoted


class Keywords(NamedTuple):
    """The words that a column may hold in some rows."""

    column: str
    words: Collection[str]
    rows: pl.Expr


def unknown_keywords(
    log: pl.DataFrame, keywords: Iterable[Keywords], place: Callable[[int], str]
) -> list[Omission]:
    """Each other word, with the first place at which it stands."""
    rows = log.lazy().with_row_index("__row")
    found = pl.concat(
        rows.filter(where, ~pl.col(column).is_in(list(words))).select("__row", word=column)
        for column, words, where in keywords
    )
    firsts = found.sort("__row").unique("word", keep="first", maintain_order=True).collect()
    items = tuple(f"{quoted(word)}, first at {place(row)}" for row, word in firsts.iter_rows())
    return (
        [Omission("value", "a keyword that Praxigram does not know", items, "unknown_keyword")]
        if items
        else []
    )
