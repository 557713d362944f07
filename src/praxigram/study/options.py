"""Checked settings, and checked files of settings."""

from typing import Any, TypeVar

import pydantic

from praxigram.errors import InputError


class Checked(pydantic.BaseModel):
    """Values that are checked once and never change. A misspelt name is an error."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


Model = TypeVar("Model", bound=pydantic.BaseModel)


def checked(model: type[Model], values: Any, *, source: str) -> Model:
    """Build `model` from plain values, or raise an `InputError` that lists the problems."""
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
            for problem in error.errors()[:5]
        ]
        text = "; ".join(problems).replace("Value error, ", "")
        raise InputError(f"{source}: {text}.") from None
