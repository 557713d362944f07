"""What is usual for each step of a task."""

import math
from collections.abc import Mapping

import polars as pl
from polars import col
from pydantic import Field

from praxigram.numerics.arrays import Floats, Ints
from praxigram.study.options import Checked
from praxigram.tasks.sequences import TaskRuns

# Times get this much added before their logarithm, so that a pause of 0 has one.
_TICK = 0.1
_SD_PER_MAD = 1.4826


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
        return math.log((max(seconds, 0) + _TICK) / (self.typical + _TICK))

    def joined(self, other: "Timing") -> "Timing":
        """The timing of both sets together, taking each for log-normal."""
        share, gap = other.count / (self.count + other.count), self.excess(other.typical)
        variance = (1 - share) * (self.spread**2 + share * gap**2) + share * other.spread**2
        return Timing(
            typical=round(max((self.typical + _TICK) * math.exp(share * gap) - _TICK, 0), 3),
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
    done = pl.DataFrame({"run": runs.run_of_step, "code": runs.codes})
    times = done.group_by("run", "code").len("count")
    counts: dict[int, dict[int, int]] = {}
    for code, count, number in times.group_by("code", "count").len().iter_rows():
        counts.setdefault(code, {})[count] = number
    return counts


def timings_by_code(codes: Ints, times: Floats) -> dict[int, Timing]:
    """The timing of each code that has any known time."""
    known = pl.DataFrame({"code": codes, "time": times}).drop_nans()
    logs = (col("time") + _TICK).log()
    spread = (_SD_PER_MAD * (logs - logs.median()).abs().median()).clip(0, 50)
    rows = known.group_by("code").agg(
        col("time").median().round(3), spread=spread.round(3), n=pl.len()
    )
    return {
        code: Timing(typical=typical, spread=spread, count=count)
        for code, typical, spread, count in rows.iter_rows()
    }
