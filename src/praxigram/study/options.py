"""Checked settings, and checked files of settings."""

from collections.abc import Mapping
from typing import Any, TypeVar

import pydantic

from praxigram.errors import InputError
from praxigram.wording import listed, quoted


class Checked(pydantic.BaseModel):
    """Values that are checked once and never change. A misspelt name is an error."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )


Model = TypeVar("Model", bound=pydantic.BaseModel)


def checked(model: type[Model], values: Any, *, source: str) -> Model:
    """Build `model` from plain values, or raise an `InputError` that lists the problems."""
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as error:
        problems = (_in_words(problem, model) for problem in error.errors()[:5])
        raise InputError(f"{source}: {'; '.join(problems)}.") from None


def _in_words(problem: Mapping[str, Any], model: type[pydantic.BaseModel]) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        choices = listed(model.model_fields, most=20, last="or")
        return f"there is no {quoted(place)}" + (f". Use {choices}" * (len(problem["loc"]) == 1))
    if problem["type"] == "missing":
        return f"{place} is missing"
    message = str(problem["msg"]).removeprefix("Value error, ").partition(", unable to")[0]
    if message.startswith("Input should"):
        wanted = message.removeprefix("Input ")
        return f"{place or 'it'} is {quoted(problem['input'])}, but {wanted}"
    return f"{place}: {message}".removeprefix(": ")
