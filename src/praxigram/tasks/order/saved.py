"""The order of a task's steps, as it is saved."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from praxigram.study.options import Checked
from praxigram.tasks.order.graphs import Pair, find_cycle
from praxigram.wording import quoted

MOST_SAMPLED_RUNS = 2_000
MOST_RUNS = 10**9 - 1
"""The most that NumPy's hypergeometric sampler takes. The count stops there."""

_LONGEST_CYCLE_SHOWN = 12

_Numbers = Annotated[str, Field(pattern=r"^[0-9]{1,6}( [0-9]{1,6})*$")]
_Link = Annotated[str, Field(pattern=r"^[0-9]{1,6} [0-9]{1,6}$")]


class Edge(Checked):
    """One step comes before another. A hand-written edge needs only `before` and `after`.

    Attributes
    ----------
    enforced
        Whether a breach counts as a mistake.
    kept, broken
        Of the sampled runs that have both steps, how many have them this way and the other way.
    """

    before: str
    after: str
    enforced: bool = True
    kept: int = Field(default=0, ge=0, le=10**12)
    broken: int = Field(default=0, ge=0, le=10**12)

    @property
    def pair(self) -> Pair:
        """Its two steps."""
        return self.before, self.after


class Noise(Checked):
    """How far the runs depart from the order.

    Attributes
    ----------
    careless
        The share of runs that are careless.
    slip
        The chance, at each step, that a careless run takes one whose turn has not come.
    """

    careless: float = Field(default=0, ge=0, le=1)
    slip: float = Field(default=0, ge=0, le=1)


class Memory(Checked):
    """What taking in new runs needs. Steps are written as their places in `steps`.

    Attributes
    ----------
    runs
        How many runs the sample stands for.
    sample
        Each distinct order of first occurrences in the sample, and how many runs have it.
    written
        The edges as they were saved, and whether each was enforced: a user's edits differ.
    pinned, deleted
        The edges that a user had added or changed, or deleted, by then.
    """

    runs: int = Field(default=0, ge=0, le=MOST_RUNS)
    steps: tuple[str, ...] = ()
    sample: dict[_Numbers, Annotated[int, Field(ge=1)]] = Field(default_factory=dict)
    written: dict[_Link, bool] = Field(default_factory=dict)
    pinned: tuple[_Link, ...] = ()
    deleted: tuple[_Link, ...] = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(set(self.steps)) < len(self.steps):
            raise ValueError("it lists a step twice. Edit the edges only")
        if sum(self.sample.values()) > min(self.runs, MOST_SAMPLED_RUNS):
            raise ValueError("its sample has too many runs. Edit the edges only")
        if self.runs and not self.sample:
            raise ValueError("its sample is missing. Edit the edges only")
        for text in (*self.sample, *self.written, *self.pinned, *self.deleted):
            places = [int(number) for number in text.split()]
            if max(places) >= len(self.steps) or len(set(places)) < len(places):
                raise ValueError(f"{quoted(text)} does not fit its steps. Edit the edges only")
        return self

    def names(self, text: str) -> tuple[str, ...]:
        """The steps that a string of places stands for."""
        return tuple(self.steps[int(number)] for number in text.split())

    def pair(self, link: str) -> Pair:
        """The two steps of an edge."""
        before, after = self.names(link)
        return before, after


class Order(Checked):
    """Which step must come before which.

    Attributes
    ----------
    edges
        No learned edge is implied by others, except that an enforced edge stays if every path
        that implies it has an unenforced one. Users may add, delete and un-enforce edges.
    """

    edges: tuple[Edge, ...] = ()
    noise: Noise = Noise()
    memory: Memory = Memory()

    @model_validator(mode="after")
    def _can_be_followed(self) -> Self:
        seen: set[Pair] = set()
        for edge in self.edges:
            if edge.pair in seen:
                raise ValueError(
                    f"the edge from {quoted(edge.before)} to {quoted(edge.after)} is listed "
                    "twice. Delete one"
                )
            seen.add(edge.pair)
        if cycle := [quoted(step) for step in find_cycle(edge.pair for edge in self.edges)]:
            if len(cycle) > _LONGEST_CYCLE_SHOWN:
                cycle[_LONGEST_CYCLE_SHOWN // 2 : -_LONGEST_CYCLE_SHOWN // 2] = ["…"]
            raise ValueError(f"the edges form a cycle, {' before '.join(cycle)}. Delete one")
        return self

    def named(self) -> set[str]:
        """The steps that the edges name."""
        return {step for edge in self.edges for step in edge.pair}
