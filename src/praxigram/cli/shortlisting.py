"""The options of the shortlist."""

from typing import Annotated

import typer

from praxigram.cli.options import comma_list, pairs
from praxigram.errors import InputError
from praxigram.wording import quoted

_EXAMPLE = "score=1,reflexes=0.5"

Criteria = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A=WEIGHT,B=WEIGHT",
        show_default="the overall score, or else measures with a known better end",
        help="Rank by these standardised measures. A weight is negative where lower is better.",
    ),
]
Ideal = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A=VALUE,B=VALUE",
        help="Rank by nearness to these values, in the measures' own units.",
    ),
]
Require = Annotated[
    list[str] | None,
    typer.Option(
        metavar='"A>=VALUE"',
        help="A limit that the mean of an operator's latest runs must meet. Repeatable.",
    ),
]
Last = Annotated[
    int, typer.Option(min=1, metavar="N", help="How many of the latest runs --require judges.")
]
Places = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        show_default="a quarter of the class, at most 10",
        help="How many places the shortlist has.",
    ),
]


def named_numbers(given: list[str] | None, option: str) -> dict[str, float] | None:
    """Read lists of "name=number".

    >>> named_numbers(["a=2, b=-0.5", "c=1"], "--criteria")
    {'a': 2.0, 'b': -0.5, 'c': 1.0}
    """
    numbers: dict[str, float] = {}
    for item in (item for text in given or () for item in comma_list(text)):
        [(name, value)] = pairs([item], option, _EXAMPLE).items()
        if name in numbers:
            raise InputError(f"{option} names {quoted(name)} twice. Give it once.")
        try:
            numbers[name] = float(value.replace("−", "-"))
        except ValueError:
            raise InputError(f"{option} {quoted(item)} is not of the form {_EXAMPLE}.") from None
    return numbers or None
