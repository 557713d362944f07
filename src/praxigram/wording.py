"""Small helpers for the sentences in findings and messages."""

from collections.abc import Iterable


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


def quoted(value: object, *, most: int = 60) -> str:
    """Quote a user's value for a message: short, and with control characters made visible.

    >>> print(quoted("fast\\n"))
    'fast\\n'
    """
    text = str(value)
    return repr(text if len(text) <= most else text[:most] + "…")
