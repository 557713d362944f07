"""What is usual in a task: the frequency and timing of each step, and a sample of its traces."""

import math
from collections import Counter
from collections.abc import Mapping
from hashlib import blake2b
from typing import Self

import numpy as np
import polars as pl
from polars import col
from pydantic import Field, field_validator, model_validator

from praxigram.numerics.arrays import Floats, Ints
from praxigram.study.options import Checked
from praxigram.tasks.sequences import MOST_STEP_NAMES, TaskRuns

# Times get this much added before their logarithm, so that a pause of 0 has one.
_LOG_OFFSET = 0.1
_SD_PER_MAD = 1.4826

MOST_TRACES = 200
LONGEST_TRACE = 20_000

# The ways hold at most this many steps in all, unless the first few are longer.
_ROOM = 20_000
_FEWEST_TRACES = 5


class Timing(Checked):
    """Times that spread evenly around their median on a logarithmic scale.

    Attributes
    ----------
    typical
        The median, in seconds.
    spread
        A robust standard deviation of their natural logarithms.
    """

    typical: float = Field(ge=0)
    spread: float = Field(ge=0, le=50)
    count: int = Field(ge=1)

    def excess(self, seconds: float) -> float:
        """The logarithm of how many times the typical this is."""
        return math.log((max(seconds, 0) + _LOG_OFFSET) / (self.typical + _LOG_OFFSET))

    def joined(self, other: "Timing") -> "Timing":
        """The timing of both sets together, taking each for log-normal."""
        share, gap = other.count / (self.count + other.count), self.excess(other.typical)
        variance = (1 - share) * (self.spread**2 + share * gap**2) + share * other.spread**2
        return Timing(
            typical=round(
                max((self.typical + _LOG_OFFSET) * math.exp(share * gap) - _LOG_OFFSET, 0), 3
            ),
            spread=round(min(math.sqrt(variance), 50), 3),
            count=self.count + other.count,
        )


class Step(Checked):
    """One step of a task. Users may edit any field.

    Attributes
    ----------
    essential
        Whether a run must have it.
    hard, difficulty
        Whether it is hard, and its class: "easy", "know-how" or "skill-required".
    text, picture
        An instructor's words for it, and the path of an image from the model's folder.
    seconds, wait
        How long it takes, and the pause before it.
    x, y
        Its hotspot.
    runs_by_count
        In how many runs it was done once, twice and so on.
    """

    essential: bool = True
    hard: bool = False
    difficulty: str | None = None
    text: str = ""
    picture: str | None = None
    seconds: Timing | None = None
    wait: Timing | None = None
    x: float | None = None
    y: float | None = None
    runs_by_count: dict[int, int] = Field(default_factory=dict)

    @property
    def runs(self) -> int:
        """In how many runs it was done at all."""
        return sum(self.runs_by_count.values())


def describe_steps(
    runs: TaskRuns,
    facts: Mapping[str, Mapping[str, object]],
    earlier: Mapping[str, Step],
    done: int,
    *,
    free_play: bool = False,
) -> dict[str, Step]:
    """Describe each step, adding to what `done` earlier runs showed and keeping users' edits.

    A step is essential if at least half of the runs have it, as in the paper's section 6.3.
    In free play none is. `facts` gives further fields for some steps.
    """
    counts = _runs_by_count(runs)
    seconds, waits = (
        timings_by_code(runs.codes, runs.seconds),
        timings_by_code(runs.codes, runs.waits),
    )
    described = {}
    for name in dict.fromkeys([*earlier, *runs.steps]):
        code = runs.steps.index(name) if name in runs.steps else -1
        old = earlier.get(name) or Step.model_validate(facts.get(name, {}))
        tally = dict(old.runs_by_count)
        for count, number in counts.get(code, {}).items():
            tally[count] = tally.get(count, 0) + number
        edited = name in earlier and (free_play or old.essential != (2 * old.runs >= done))
        usual = not free_play and 2 * sum(tally.values()) >= done + len(runs)
        described[name] = old.model_copy(
            update={
                "essential": old.essential if edited else usual,
                "seconds": joined_timings(old.seconds, seconds.get(code)),
                "wait": joined_timings(old.wait, waits.get(code)),
                "runs_by_count": dict(sorted(tally.items())),
            }
        )
    return described


def joined_timings(first: Timing | None, second: Timing | None) -> Timing | None:
    """Two timings as one, where either may be unknown."""
    return first.joined(second) if first and second else first or second


def _runs_by_count(runs: TaskRuns) -> dict[int, dict[int, int]]:
    cells, times = np.unique(runs.codes * len(runs) + runs.run_of_step, return_counts=True)
    limit = int(times.max()) + 1
    pairs, numbers = np.unique(cells // len(runs) * limit + times, return_counts=True)
    counts: dict[int, dict[int, int]] = {}
    for pair, number in zip(pairs.tolist(), numbers.tolist(), strict=True):
        counts.setdefault(pair // limit, {})[pair % limit] = number
    return counts


def timings_by_code(codes: Ints, times: Floats) -> dict[int, Timing]:
    """The timing of each code that has any known time."""
    if np.isnan(times).all():
        return {}
    known = pl.DataFrame({"code": codes, "time": times}).drop_nans()
    logs = (col("time") + _LOG_OFFSET).log()
    spread = (_SD_PER_MAD * (logs - logs.median()).abs().median()).clip(0, 50)
    rows = known.group_by("code").agg(
        col("time").median().round(3), spread=spread.round(3), n=pl.len()
    )
    return {
        code: Timing(typical=typical, spread=spread, count=count)
        for code, typical, spread, count in rows.iter_rows()
    }


class Trace(Checked):
    """One order in which the task was done.

    Attributes
    ----------
    steps
        Positions in `Routine.steps`, with spaces between them.
    runs
        How many runs it stands for.
    """

    steps: str = Field(pattern=r"^[0-9]{1,4}( [0-9]{1,4})*$", max_length=5 * LONGEST_TRACE)
    runs: float = Field(ge=1, le=1e12)

    @property
    def codes(self) -> list[int]:
        """Its steps, as numbers."""
        return list(map(int, self.steps.split()))


class Routine(Checked):
    """What people tend to do: every distinct run, or a weighted sample if there are too many."""

    steps: tuple[str, ...] = Field(default=(), max_length=MOST_STEP_NAMES)
    ways: tuple[Trace, ...] = Field(default=(), max_length=MOST_TRACES)

    @field_validator("ways")
    @classmethod
    def _is_bounded(cls, ways: tuple[Trace, ...]) -> tuple[Trace, ...]:
        if sum(way.steps.count(" ") + 1 for way in ways) > _FEWEST_TRACES * LONGEST_TRACE:
            raise ValueError(f"they hold more than {_FEWEST_TRACES * LONGEST_TRACE:,} steps")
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
    add(runs.steps, Counter(tuple(run[:LONGEST_TRACE].tolist()) for run in runs))
    return Routine(steps=names, ways=_sample(tally))


def _sample(tally: Mapping[str, float]) -> tuple[Trace, ...]:
    # Salted with the total, so that a way which was lucky once draws afresh when runs are added.
    salt = str(round(sum(tally.values()))).encode()

    def lot(way: str) -> float:
        return (int.from_bytes(blake2b(way.encode(), digest_size=6, key=salt).digest()) + 1) / 2**48

    ranked = sorted(((count / lot(way), way) for way, count in tally.items()), reverse=True)
    kept: list[str] = []
    size, least = 0, 0.0
    for priority, way in ranked:
        size += way.count(" ") + 1
        if len(kept) == MOST_TRACES or (size > _ROOM and len(kept) >= _FEWEST_TRACES):
            least = priority
            break
        kept.append(way)
    kept.sort(key=lambda way: (-tally[way], way))
    return tuple(Trace(steps=way, runs=round(max(tally[way], least), 2)) for way in kept)
