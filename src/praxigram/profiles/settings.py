"""The options of a search for profiles."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal, TypedDict

from pydantic import Field, field_validator

from praxigram.profiles.algorithms import ALGORITHMS
from praxigram.profiles.algorithms.registry import checked_algorithms
from praxigram.profiles.shortlist.ranking import RECENT_RUNS
from praxigram.study.options import Checked

MOST_PROFILES = 50
USUAL_K = tuple(range(1, 9))
PAPER_K = tuple(range(3, 9))


class ProfileOptions(TypedDict, total=False):
    """The keyword options of `praxigram.find_profiles`, which describes them."""

    columns: Sequence[str] | None
    scale: str
    selection: str
    algorithms: Sequence[str] | None
    k: Iterable[int] | None
    criteria: Mapping[str, float] | None
    ideal: Mapping[str, float] | None
    require: str | Sequence[str]
    last: int
    shortlist: int | None
    label: str | None
    seed: int
    jobs: int | None


class ProfileSettings(Checked):
    """Those options, checked and with their defaults."""

    columns: tuple[str, ...] | None = None
    scale: str = "auto"
    selection: Literal["robust", "paper"] = "robust"
    algorithms: tuple[str, ...] | None = None
    k: tuple[Annotated[int, Field(ge=1, le=MOST_PROFILES)], ...] | None = Field(None, min_length=1)
    criteria: dict[str, float] | None = None
    ideal: dict[str, Annotated[float, Field(gt=-1e100, lt=1e100)]] | None = None
    require: tuple[str, ...] = ()
    last: int = Field(RECENT_RUNS, ge=1)
    shortlist: int | None = Field(None, ge=1)
    label: str | None = None
    seed: int = Field(0, ge=0)
    jobs: int | None = Field(None, exclude=True)

    @property
    def ks(self) -> tuple[int, ...]:
        """The numbers of profiles to choose from."""
        if self.selection == "paper":
            return self.candidate_ks
        return self.k or USUAL_K

    @property
    def candidate_algorithms(self) -> list[str]:
        """The algorithms of the paper's candidates."""
        return checked_algorithms(ALGORITHMS if self.algorithms is None else self.algorithms)

    @property
    def candidate_ks(self) -> tuple[int, ...]:
        """The numbers of groups in the paper's candidates, which cannot have just one."""
        return tuple(k for k in self.k or PAPER_K if k > 1) or (2,)

    @field_validator("algorithms", "require", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value
