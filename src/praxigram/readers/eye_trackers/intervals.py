"""Steps from the events that mark a start and an end."""

import re
from collections.abc import Iterable

_EDGE = "(?:interval)?(?P<edge>start|begin|end|stop)"
_PATTERNS = (
    re.compile(rf"(?P<step>.*[^ ._:-])[ ._:-]{{1,3}}{_EDGE}", re.IGNORECASE),
    re.compile(rf"{_EDGE}[ ._:-]{{1,3}}(?P<step>.+)", re.IGNORECASE),
)
_THE_TRACKERS_OWN = re.compile(r"recording|(eye tracker )?(calibration|validation)", re.IGNORECASE)


def intervals(marks: Iterable[tuple[int, str]]) -> tuple[list[tuple[str, int, int]], list[str]]:
    """Pair the marks into steps, each with its start and end. Gives the unpaired marks too.

    >>> intervals([(1, "cut.start"), (4, "Cut end"), (5, "start sew"), (6, "cough")])
    ([('cut', 1, 4)], ['start sew'])
    """
    edges = []
    for stamp, name in set(marks):
        match = next(filter(None, (pattern.fullmatch(name) for pattern in _PATTERNS)), None)
        if match and not _THE_TRACKERS_OWN.fullmatch(match["step"]):
            edges.append((stamp, match["edge"].lower() in ("start", "begin"), match["step"], name))
    steps, unpaired = [], []
    begun: dict[str, tuple[str, int, str]] = {}
    # At one stamp, ends sort before starts, so a step may follow itself without a pause.
    for stamp, starts, step, name in sorted(edges):
        earlier = begun.pop(step.casefold(), None)
        if starts:
            begun[step.casefold()] = (step, stamp, name)
            unpaired += [earlier[2]] if earlier else []
        elif earlier:
            steps.append((earlier[0], earlier[1], stamp))
        else:
            unpaired.append(name)
    return sorted(steps, key=lambda step: step[1]), unpaired + [name for *_, name in begun.values()]
