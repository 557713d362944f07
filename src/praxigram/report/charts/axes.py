"""Axes with round ticks, and text that fits, for charts placed in pixels."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from praxigram.report.formatting import number, shortened

_LARGEST = 1e300
_UNITS = ((1e9, 1e9, "bn"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))


@dataclass(frozen=True)
class Axis:
    """A range of values, and its labelled ticks."""

    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]

    def at(self, value: float, start: float, end: float) -> float:
        """Where a value lies, if `low` is at the pixel `start` and `high` at `end`."""
        share = (value - self.low) / (self.high - self.low)
        return round(start + (end - start) * min(max(share, 0), 1), 1)


def axis_for(values: Iterable[float], *, ticks: int, margin: float = 0, whole: bool = True) -> Axis:
    """An axis that holds these values, and a `margin` as a share of their range.

    It has no more than about `ticks` ticks, at whole numbers if `whole` and the values all are.

    >>> [label for _, label in axis_for([0, 43721.8], ticks=5).ticks]
    ['0', '10k', '20k', '30k', '40k']
    """
    known = [min(max(value, -_LARGEST), _LARGEST) for value in set(values)]
    low, high = min(known), max(known)
    if high - low <= max(1e-12 * abs(high), 1 / _LARGEST):
        reach = max(abs(high) / 10, 1)
        low, high = low - reach if low else 0, high + reach
    low, high = low - margin * (high - low), high + margin * (high - low)
    power = 10.0 ** math.floor(math.log10((high - low) / ticks))
    step = next((m * power for m in (1, 2, 5) if (high - low) / (m * power) <= ticks), 10 * power)
    if whole and all(value == round(value) for value in known):
        step = max(step, 1)
    places = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    size = max(abs(low), abs(high))
    unit, sign = next(((u, sign) for least, u, sign in _UNITS if least <= size < 1e12), (1, ""))
    decimals = max(-math.floor(math.log10(1.01 * step / unit)), 0)
    labels = [number(place * step / unit, decimals) + sign if place else "0" for place in places]
    return Axis(low, high, tuple(zip((place * step for place in places), labels, strict=True)))


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = 12) -> float:
    """A generous guess at the width of text, in pixels."""
    return size * sum(map(_letter_width, text))


def fitted(text: str, width: float, size: float = 12) -> str:
    """Text on one line, without control characters, cut in the middle to fit a width.

    >>> fitted("a_very_long_name\\nindeed", 80)
    'a_ve…deed'
    """
    whole = "".join(c if c.isprintable() else " " for c in shortened(text, int(width))).strip()
    text, most = whole, len(whole)
    while most > 3 and text_width(text, size) > width:
        most -= 1
        text = shortened(whole, most)
    return text


def _letter_width(letter: str) -> float:
    if letter in "MWmw…@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    if letter in "iljtfrI.,:;' ()-":
        return 0.35
    return 0.73 if letter.isupper() else 0.62
