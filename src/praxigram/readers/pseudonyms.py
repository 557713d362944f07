"""Short, stable stand-ins for operators whom a log does not name."""

from collections.abc import Iterable
from hashlib import sha256

_DIGITS = 6
PATTERN = rf"^op-[0-9a-f]{{{_DIGITS},}}$"
"""What every pseudonym looks like."""

HOW_TO_NAME = (
    " For real names, fill in the output folder's names_template.csv and run again with --names "
    "and that file."
)
"""The end of a note on pseudonyms, until names are given."""


def pseudonyms(runs: Iterable[str]) -> dict[str, str]:
    """Give each run id its own pseudonym. Should two collide, the later one is made longer.

    >>> pseudonyms(["abc"])
    {'abc': 'op-ba7816'}
    """
    owners: dict[str, str] = {}
    for run in dict.fromkeys(runs):
        full = "op-" + sha256(run.encode(errors="replace")).hexdigest()
        length = len("op-") + _DIGITS
        while full[:length] in owners and length < len(full):
            length += 1
        owners[full[:length]] = run
    return {run: pseudonym for pseudonym, run in owners.items()}
