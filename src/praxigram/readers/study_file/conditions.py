"""Conditions on rows, such as "phase == test". The grammar is closed, and parsed by hand.

COLUMN == VALUE      also =, !=, and with a number <, <=, > and >=
COLUMN in [A, B]     also not in
COLUMN is empty      also is not empty
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from praxigram.readers.tabular import spelling
from praxigram.wording import quoted

_ORDERS: dict[str, Callable[[pl.Expr, float], pl.Expr]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SIGNS = {"=": "in", "==": "in", "!=": "not in", "≠": "not in", "≤": "<=", "≥": ">="}
_QUOTED = r"""\"[^"]*+"|'[^']*+'|`[^`]*+`"""
# Every repeat is possessive, so that matching takes time in proportion to the text.
_NAME = re.compile(_QUOTED)
_SIGN = re.compile(r"[=!<>]=|[=<>≠≤≥]| (?:not )?in ?(?=\[)| is (?:not )?empty$")
_ITEM = re.compile(rf"\s*+({_QUOTED}|[^,]++)\s*+(?:,|$)")
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,3})?")
_JOINED = re.compile(r"[=<>]|\s(?:and|or|&&?|\|\|?)\s")
_FORMS = 'Write it like "rt > 0.2", "phase == test", "key in [f, j]" or "rt is not empty".'


@dataclass(frozen=True)
class Condition:
    """A test of one column. `sign` is "in", "not in", "is empty", "is not empty" or an order.

    Examples
    --------
    >>> Condition.parse("'Flight phase' != taxi")
    Condition(column='Flight phase', sign='not in', values=('taxi',))
    """

    column: str
    sign: str
    values: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """Read a condition, or raise a `ValueError` that says how to write one."""
        text = text.strip()
        name = _NAME.match(text)
        sign = _SIGN.search(text, name.end() if name else 0)
        if sign is None or not text[: sign.start()].strip():
            raise ValueError(f"{quoted(text)} is not a condition. {_FORMS}")
        column, rest = _bare(text[: sign.start()]), text[sign.end() :].strip()
        word = sign[0].strip()
        if word.endswith("empty"):
            return cls(column, word)
        values = _ITEM.findall(rest[1:-1]) if word.endswith("in") else [rest]
        if not rest or not values or (word.endswith("in") and not rest.endswith("]")):
            raise ValueError(f"{quoted(text)} lacks its value, or a closing bracket. {_FORMS}")
        if any(_JOINED.search(value) and not _NAME.fullmatch(value) for value in values):
            raise ValueError(
                f"{quoted(text)} is more than one condition. List them, as in "
                '["a > 1", "b == 2"], or put quotes round the value.'
            )
        word = _SIGNS.get(word, word)
        if word in _ORDERS and not _NUMBER.fullmatch(rest):
            raise ValueError(f"in {quoted(text)}, {word} needs a number with a decimal point.")
        return cls(column, word, tuple(map(_bare, values)))

    @property
    def orders(self) -> bool:
        """Whether every cell must be a number."""
        return self.sign in _ORDERS

    @property
    def numbers(self) -> list[float]:
        """Those of its values that are numbers, and so equal a cell in any spelling."""
        return [float(value) for value in self.values if _NUMBER.fullmatch(value)]

    def holds(self, texts: pl.Series, numbers: pl.Series | None = None) -> pl.Series:
        """Which cells meet it. An empty one meets only "not in" and "is empty"."""
        if self.sign.endswith("empty"):
            return spelling.is_missing(texts) == (self.sign == "is empty")
        if numbers is None:
            numbers = texts.cast(pl.Float64, strict=False) if self.numbers else None
        if self.orders and numbers is not None:
            meets = _ORDERS[self.sign](pl.lit(numbers), self.numbers[0])
            return pl.select(meets.fill_null(False)).to_series()
        among = texts.is_in(self.values).fill_null(False)
        if truths := [value.lower() for value in self.values if value.lower() in ("true", "false")]:
            among |= texts.str.to_lowercase().is_in(truths).fill_null(False)
        if numbers is not None:
            among |= numbers.is_in(pl.Series(self.numbers, dtype=pl.Float64).implode()).fill_null(
                False
            )
        return among if self.sign == "in" else ~among


def _bare(text: str) -> str:
    text = text.strip()
    return text[1:-1] if _NAME.fullmatch(text) else text
