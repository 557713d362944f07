"""The options of a search for profiles."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, TypedDict

from pydantic import Field

from praxigram.profiles.algorithms import ALGORITHMS
from praxigram.study.options import Checked

MOST_PROFILES = 50


class ProfileOptions(TypedDict, total=False):
    """The keyword options of `praxigram.find_profiles`, which describes them."""

    columns: Sequence[str] | None
    scale: str
    selection: str
    algorithms: Sequence[str]
    k: Iterable[int]
    seed: int
    jobs: int | None


class ProfileSettings(Checked):
    """Those options, checked and with their defaults."""

    columns: tuple[str, ...] | None = None
    scale: str = "auto"
    selection: Literal["robust", "paper"] = "robust"
    algorithms: tuple[str, ...] = tuple(ALGORITHMS)
    k: tuple[Annotated[int, Field(ge=2, le=MOST_PROFILES)], ...] = Field(
        tuple(range(3, 9)), min_length=1
    )
    seed: int = Field(0, ge=0)
    jobs: int | None = Field(None, exclude=True)
