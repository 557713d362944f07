"""The ways in which a task was done: a bounded sample of its runs, from which habits are read."""

from collections import Counter
from collections.abc import Mapping
from hashlib import blake2b
from typing import Self

from pydantic import Field, field_validator, model_validator

from praxigram.study.options import Checked
from praxigram.tasks.sequences import MOST_STEP_NAMES, TaskRuns
from praxigram.tasks.steps import Step

MOST_WAYS = 200
LONGEST_WAY = 20_000

# The ways hold at most this many steps in all, unless the first few are longer.
_ROOM = 20_000
_FEWEST_WAYS = 5


class Way(Checked):
    """One order in which the task was done.

    Attributes
    ----------
    steps
        Positions in `Routine.steps`, with spaces between them.
    runs
        How many runs it stands for.
    """

    steps: str = Field(pattern=r"^[0-9]{1,4}( [0-9]{1,4})*$", max_length=5 * LONGEST_WAY)
    runs: float = Field(ge=1, le=1e12)

    @property
    def codes(self) -> list[int]:
        """Its steps, as numbers."""
        return list(map(int, self.steps.split()))


class Routine(Checked):
    """What people tend to do: every distinct run, or a weighted sample if there are too many."""

    steps: tuple[str, ...] = Field(default=(), max_length=MOST_STEP_NAMES)
    ways: tuple[Way, ...] = Field(default=(), max_length=MOST_WAYS)

    @field_validator("ways")
    @classmethod
    def _is_bounded(cls, ways: tuple[Way, ...]) -> tuple[Way, ...]:
        if sum(way.steps.count(" ") + 1 for way in ways) > _FEWEST_WAYS * LONGEST_WAY:
            raise ValueError(f"they hold more than {_FEWEST_WAYS * LONGEST_WAY:,} steps")
        return ways

    @model_validator(mode="after")
    def _knows_its_steps(self) -> Self:
        if any(max(way.codes) >= len(self.steps) for way in self.ways):
            raise ValueError("one of its ways has a number beyond its list of steps")
        return self


def learn_routine(
    runs: TaskRuns, steps: Mapping[str, Step], *, earlier: Routine | None = None
) -> Routine:
    """Count the distinct runs, adding to an `earlier` routine.

    If they do not all fit, a priority sample is kept: common ways stay with their counts, and a few
    rare ones stand for all the rare ones. The lots are hashes, so row order changes nothing.
    """
    names = tuple(steps)[:MOST_STEP_NAMES]
    number = {name: str(code) for code, name in enumerate(names)}
    tally: dict[str, float] = {}

    def add(known: tuple[str, ...], counts: Mapping[tuple[int, ...], float]) -> None:
        words = [number.get(name, "") for name in known]
        for codes, count in counts.items():
            if way := " ".join(filter(None, (words[code] for code in codes))):
                tally[way] = tally.get(way, 0) + count

    if earlier:
        add(earlier.steps, {tuple(way.codes): way.runs for way in earlier.ways})
    add(runs.steps, Counter(tuple(run[:LONGEST_WAY].tolist()) for run in runs))
    return Routine(steps=names, ways=_sample(tally))


def _sample(tally: Mapping[str, float]) -> tuple[Way, ...]:
    # Salted with the total, so that a way which was lucky once draws afresh when runs are added.
    salt = str(round(sum(tally.values()))).encode()

    def lot(way: str) -> float:
        return (int.from_bytes(blake2b(way.encode(), digest_size=6, key=salt).digest()) + 1) / 2**48

    ranked = sorted(((count / lot(way), way) for way, count in tally.items()), reverse=True)
    kept: list[str] = []
    size, least = 0, 0.0
    for priority, way in ranked:
        size += way.count(" ") + 1
        if len(kept) == MOST_WAYS or (size > _ROOM and len(kept) >= _FEWEST_WAYS):
            least = priority
            break
        kept.append(way)
    kept.sort(key=lambda way: (-tally[way], way))
    return tuple(Way(steps=way, runs=round(max(tally[way], least), 2)) for way in kept)
