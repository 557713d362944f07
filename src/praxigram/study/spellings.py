"""Names and answers that were typed in more than one way."""

from collections.abc import Iterator, Mapping
from unicodedata import normalize

import polars as pl

from praxigram.study.origin import FILE
from praxigram.wording import listed, quoted

VERDICTS = (
    *(("pass", "fail"), ("passed", "failed"), ("success", "failure"), ("correct", "incorrect")),
    *(("yes", "no"), ("y", "n"), ("true", "false")),
)
"""The pairs of words that stand for 1 and 0, even in a column of which nothing else is known."""

TRUTHS = {
    word: digit
    for pair in (*VERDICTS, ("t", "f"), ("correct", "wrong"))
    for word, digit in zip(pair, "10", strict=True)
}
"""The digit for each such word, in a column that should hold numbers."""

_NAMES = {"runs": ("operator", "task"), "steps": ("step",), "tracks": ("role",)}
_EXCEPT = {
    "task": ", except that letter case is ignored in comparing people with agents, and in "
    "finding a task in a suite or in references"
}


def plain_word(word: str) -> str:
    """A word without its letter case, width, padding or full stop.

    >>> plain_word(" Alert. ")
    'alert'
    """
    return normalize("NFKC", word).strip().removesuffix(".").casefold()


def plain_words(words: pl.Expr) -> pl.Expr:
    """The same for a column of keywords."""
    return words.str.normalize("NFKC").str.strip_chars().str.strip_suffix(".").str.to_lowercase()


def lookalike_notes(tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    """Say which names count as two although they differ only as `plain_word` ignores."""
    groups_of_specimens = tables.get("landmarks", pl.DataFrame()).select(pl.col(pl.String))
    own = [name for name in groups_of_specimens.columns if name not in ("specimen", FILE)]
    for table, columns in {**_NAMES, "landmarks": own}.items():
        for column in (name for name in columns if name in tables.get(table, ())):
            groups: dict[str, list[str]] = {}
            for name in tables[table][column].unique().drop_nulls().sort():
                groups.setdefault(plain_word(name), []).append(name)
            if alike := [" and ".join(map(quoted, g)) for g in groups.values() if len(g) > 1]:
                what = f"values of {quoted(column)}" if table == "landmarks" else f"{column}s"
                yield (
                    f"The {what} {listed(alike, most=3, last='as well as')} are spelled almost "
                    f"alike, and count separately{_EXCEPT.get(column, '')}. If they are one, "
                    "spell them one way."
                )
