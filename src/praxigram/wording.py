"""Small helpers for the sentences in findings and messages."""

import math
from collections.abc import Iterable
from difflib import SequenceMatcher


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Put a number before its noun.

    >>> counted(1, "run"), counted(1200, "run"), counted(2, "study", "studies")
    ('1 run', '1,200 runs', '2 studies')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], *, most: int = 8, last: str = "and") -> str:
    """Join items as a sentence would, cutting a long list short.

    >>> listed("abc"), listed("ab", last="or"), listed("abcd", most=2)
    ('a, b and c', 'a or b', 'a, b and 2 more')
    """
    words = [str(item) for item in items]
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most:,} more"
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def percent(share: float) -> str:
    """A share in whole percent, which never rounds to all or to none.

    >>> percent(0.254), percent(0.999), percent(0.001), percent(1)
    ('25%', 'over 99%', 'under 1%', '100%')
    """
    if 0.99 < share < 1:
        return "over 99%"
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def figure(value: float, *, like: float | None = None) -> str:
    """A number for a sentence, with the digits that suit the size of `like`, or its own.

    >>> figure(0.021, like=0.38), figure(-0.00042), figure(1234.5)
    ('0.02', '−0.00042', '1,234')
    """
    size = max(abs(value), abs(like or 0))
    text = f"{value:,.0f}" if size >= 100 else f"{value:.2f}" if size >= 0.1 else f"{value:.2g}"
    return text.replace("-", "−")


def against(value: float, other: float) -> str:
    """Two figures that are compared, written alike.

    >>> against(0.5, 12.25), against(0.00029, 0.00006)
    ('0.50 against 12.25', '0.00029 against 0.00006')
    """
    size = max(abs(value), abs(other))
    if 1e-9 < size < 0.1:
        decimals = 1 - math.floor(math.log10(size))
        return f"{value:.{decimals}f} against {other:.{decimals}f}".replace("-", "−")
    return f"{figure(value, like=other)} against {figure(other, like=value)}"


def with_interval(value: float, low: float | None, high: float | None) -> str:
    """A figure for a sentence, with its interval if it has one.

    >>> with_interval(0.5, 0.021, 0.9), with_interval(0.5, None, None)
    ('0.50 (95% interval 0.02 to 0.90)', '0.50')
    """
    if low is None or high is None:
        return figure(value)
    like = max(abs(value), abs(low), abs(high))
    middle, bottom, top = (figure(number, like=like) for number in (value, low, high))
    return f"{middle} (95% interval {bottom} to {top})"


def quoted(value: object, *, most: int = 60) -> str:
    """Quote a user's value for a message: short, and with control characters made visible.

    >>> print(quoted("fast\\n"))
    'fast\\n'
    """
    text = str(value)
    return repr(text if len(text) <= most else text[:most] + "…")


def nearest(word: str, choices: Iterable[str], *, least: float = 0.6) -> str | None:
    """The choice that is spelled most like a word, if their likeness is at least `least` of 1.

    >>> nearest("colums", ["files", "columns"]), nearest("x", ["files"])
    ('columns', None)
    """
    wanted = word.casefold()[:200]
    likeness = {
        choice: SequenceMatcher(None, wanted, choice.casefold()[:200]).ratio() for choice in choices
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best is not None and likeness[best] >= least else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The remedy for a word that is none of the choices: the nearest, or else all of them.

    >>> did_you_mean("low", ["higher", "lower"]), did_you_mean("x", ["higher", "lower"])
    ("Did you mean 'lower'?", "Use 'higher' or 'lower'.")
    """
    choices = list(choices)
    starting = [one for one in choices if word and one.casefold().startswith(word.casefold())]
    if near := nearest(word, choices) or nearest(word, starting, least=0):
        return f"Did you mean {quoted(near)}?"
    return f"Use {listed(map(quoted, choices), most=30, last='or')}." if choices else "Remove it."


def named(value: object, *, most: int = 80) -> str:
    """Set off the name of a step, task, role or profile in a finding. Operators stand bare.

    >>> named("add the egg")
    '“add the egg”'
    """
    text = str(value)
    return f"“{text if len(text) <= most else text[:most].rstrip() + '…'}”"


def uncapitalised(text: str) -> str:
    """A title or a sentence as it reads inside another.

    >>> uncapitalised("Time near the UAV")
    'time near the UAV'
    """
    return text[:1].lower() + text[1:]


def how_to_install(extra: str) -> str:
    """The remedy for a missing extra, quoted so that it works in any shell."""
    return f'Add it with: pip install "praxigram[{extra}]"'
