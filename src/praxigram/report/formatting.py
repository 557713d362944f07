"""Numbers and names as a reader wants them."""

import math
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from praxigram.report.blocks import Column
from praxigram.wording import counted

MISSING = "–"

_MOST_DECIMALS = 8
_LONGEST_CELL = 200
_SPARE_LETTERS = 2


def decimals_for(values: Iterable[float | None]) -> int:
    """How many decimals show these values to two or three digits, and tell them apart.

    >>> [decimals_for(v) for v in ([0, 0.31, 1], [3, 40], [0.0042], [117.2], [500.01, 500.04])]
    [2, 0, 4, 0, 3]
    """
    known = sorted(value for value in values if value is not None and math.isfinite(value))
    if all(value == round(value) for value in known):
        return 0
    sizes = sorted(abs(value) for value in known if value)
    power = math.floor(math.log10(sizes[len(sizes) // 2]))
    decimals = 1 - power if power < 0 else 2 - power
    if 0 < (span := known[-1] - known[0]) < math.inf:
        decimals = max(decimals, 1 - math.floor(math.log10(span)))
    return max(decimals, 0)


def number(value: float | None, decimals: int = 0) -> str:
    """Write a number, or a dash for a missing one.

    >>> number(-1234.5, 1), number(-0.001, 2), number(None), number(3e-20, 21)
    ('−1,234.5', '0.00', '–', '3e−20')
    """
    if value is None or not math.isfinite(value):
        return MISSING
    extreme = decimals > _MOST_DECIMALS or abs(value) >= 1e12
    return (f"{value:.3g}" if extreme else f"{value:z,.{decimals}f}").replace("-", "−")


def floored(value: float, decimals: int) -> float:
    """Round down, so that a figure short of a threshold is never written as reaching it.

    >>> floored(0.7499, 2), floored(0.29, 2)
    (0.74, 0.29)
    """
    return math.floor(round(value * 10.0**decimals, 9)) / 10.0**decimals


def shortened(text: str, most: int = _LONGEST_CELL) -> str:
    """Cut the middle out of a long name, since names often differ only at one end.

    >>> shortened("reaction_time_left", 11)
    'react…_left'
    """
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def label_lines(text: str, width: int) -> list[str]:
    """Fit a name into at most two lines of a chart, breaking between its words if it can.

    A word that is a little too long is kept whole.

    >>> label_lines("NumberOfPACs", 14), label_lines("SelectByHotkeys", 14)
    (['NumberOfPACs'], ['SelectBy', 'Hotkeys'])
    >>> label_lines("Communications", 12), label_lines("Agent Transportation", 12)
    (['Communications'], ['Agent', 'Transportation'])
    """
    text = shortened(" ".join(text.split()), 2 * width)
    if len(text) <= width:
        return [text]
    most = width + _SPARE_LETTERS
    breaks = [
        place
        for place in range(max(len(text) - most, 1), min(most + 1, len(text)))
        if text[place - 1] in " _.-/" or (text[place - 1].islower() and text[place].isupper())
    ]
    if not breaks and len(text) <= most:
        return [text]
    place = min(breaks, key=lambda place: abs(2 * place - len(text)), default=width)
    return [text[:place].strip(), text[place:]]


def number_column(title: str, values: pl.Series, decimals: int | None = None) -> Column:
    """A column of numbers, all with the same decimals."""
    places = decimals_for(values) if decimals is None else decimals
    return Column(title, [number(value, places) for value in values], numeric=True)


def p_column(title: str, values: Iterable[float | None]) -> Column:
    """A column of p values, none of which reads as 0.

    >>> p_column("p", [0.04321, 1e-9, None]).cells
    ['0.043', '< 0.001', '–']
    """
    cells = ["< 0.001" if p is not None and p < 0.001 else number(p, 3) for p in values]
    return Column(title, cells, numeric=True)


def text_column(title: str, values: pl.Series) -> Column:
    """A column of names."""
    names = [None if text is None else str(text) for text in values]
    return Column(title, [MISSING if n is None else shortened(n) for n in names], ids=names)


def clock_times(times: pl.Expr) -> pl.Expr:
    """ISO 8601 times to the minute.

    >>> pl.select(clock_times(pl.lit("2014-11-05T12:58:54.123456+00:00"))).item()
    '2014-11-05 12:58 UTC'
    """
    minutes = times.str.replace(r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d):\d\d(\.\d+)?", "${1} ${2}")
    return minutes.str.replace(r"(:\d\d)(\+00:00|Z)$", "${1} UTC")


def name_columns(runs: pl.DataFrame, *names: str) -> list[Column]:
    """Those of the named columns of some runs that say anything."""
    columns = {n: text_column(n.capitalize(), runs[n]) for n in names if runs[n].count()}
    if "run" in columns:
        columns["run"] = replace(
            columns["run"], cells=text_column("", short_ids(runs["run"])).cells
        )
    return list(columns.values())


def short_ids(ids: pl.Series) -> pl.Series:
    """Cut long hexadecimal ids to their ends, if that tells them apart, so that none wraps.

    >>> short_ids(pl.Series(["5629f1c2e4b0a7d3c8f93a1c", "the-first-run-after-lunch"])).to_list()
    ['5629…3a1c', 'the-first-run-after-lunch']
    """
    short = ids.str.replace(r"(?i)^([0-9a-f]{4})[0-9a-f-]{12,}([0-9a-f]{4})$", "${1}…${2}")
    return short if short.n_unique() == ids.n_unique() else ids


def cap_note(shown: int, total: int, noun: str, file: str) -> str:
    """Say that a table is cut short and where the rest is, or nothing if it is whole.

    >>> cap_note(10, 2000, "run", "metrics.csv")
    'This shows 10 of the 2,000 runs; metrics.csv has them all.'
    """
    if shown >= total:
        return ""
    return f"This shows {shown:,} of the {counted(total, noun)}; {file} has them all."


def sentences(*parts: str) -> str:
    """Join the sentences that are not empty."""
    return " ".join(part for part in parts if part)
