"""A task model as arrays that all its followers share, and one run's progress through it."""

import weakref
from collections.abc import Mapping
from copy import copy
from graphlib import TopologicalSorter
from typing import Self

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.tasks.following.patterns import Codes, find_patterns, given_patterns
from praxigram.tasks.manual import Manual
from praxigram.tasks.model import TaskModel
from praxigram.tasks.order import Order
from praxigram.tasks.steps import Step

# A step that this share of the runs do without is a choice, and no slip.
_OPTIONAL_SHARE = 0.25
_UNUSUAL_REPEAT = 0.15
_FEWEST_RUNS = 5


class CompiledModel:
    """What following needs. Steps are numbered as in `names`, and one more number means none.

    Attributes
    ----------
    precedes
        (steps, steps): the first must come before the second, directly or not.
    overtaken
        (steps, steps): once the second is done, the first is late. A step that is not essential
        may be a stray touch, so it makes no essential step late, unless the user edited its edges.
    needed
        The steps that a run must have. `insisted` marks those that the user, or a manual,
        made essential.
    excuses
        (steps, steps): runs with the first do without the second, as in another method.
    ahead
        (steps, steps): the share of the runs with the second in which the first came before it.
    edited
        The steps of a manual, and of the edges that the user has changed, for which habits count
        for nothing. `binding` has the pairs of `precedes` between them, which no tolerance covers.
    requires
        (steps, steps): by the manual, a run with the second must have the first.
    ways, weights, orders
        The recorded ways, how many runs each stands for, and the manual's right orders.
    first, having
        In how many runs the first of two steps came before the second; and how many have each
        step, and lastly the number of all runs.
    after, before
        (steps + 1, ways): each step's neighbours among a way's first occurrences; -1 if absent.
    has
        (steps, ways): 1 where the way has the step.
    follows, again
        (steps + 1, steps): in how many runs the second came straight after the first, for the
        first time, and the chance that it comes next as a repeat.
    forecasts
        The chances of the next new step after some first occurrences, which many runs share.
    chain
        In free play, (steps + 1, steps): the chance that the second comes straight after the first.
    """

    def __init__(self, model: TaskModel) -> None:
        self.steps = model.steps
        self.names = tuple(model.steps)
        self.failed_steps = frozenset(model.failed_steps)
        self.number = {name: code for code, name in enumerate(self.names)}
        steps = model.steps.values()
        self.share = np.array([min((step.runs + 0.5) / (model.runs + 1), 1) for step in steps])
        self.insisted = np.array([s.essential and 2 * s.runs < model.runs for s in steps])
        self.needed = self.insisted | [_is_needed(step, model.runs) for step in steps]
        self.most_times = [most_times(step.runs_by_count) for step in steps]
        self.free_play = model.free_play
        self.allows_new_steps = model.free_play or model.allows_anything
        self.chain = self._chain(model) if model.free_play else None
        if model.free_play:
            self.needed = self.insisted = np.array([step.essential for step in steps])
            self.most_times = [np.inf] * len(steps)
        self._read_order(model)
        self.ways, self.weights = self._ways(model)
        self._read_habits(self.ways)
        self.has_manual = model.manual is not None
        self.orders: list[Codes] = []
        self.requires = np.zeros_like(self.precedes)
        twice = [2 * (s.runs - s.runs_by_count.get(1, 0)) > model.runs for s in steps]
        repeated = self.needed & twice & (not model.free_play)
        if model.manual:
            repeated = self._read_manual(model.manual, repeated)
        self.binds = bool(self.binding.any() or self.insisted.any())
        self.forecasts: dict[tuple[int, ...], Floats] = {}
        tied = self.precedes[repeated].any(axis=0) | self.precedes[:, repeated].any(axis=1)
        self.patterns = (
            given_patterns(self.orders, repeated, tied & ~repeated)
            if self.orders
            else find_patterns(self.ways, self.weights, repeated, tied & ~repeated)
        )
        self.patterned: Bools = repeated & bool(self.patterns)

    def _read_manual(self, manual: Manual, repeated: Bools) -> Bools:
        """Let the manual say which steps are needed. Gives those that have a pattern of repeats."""
        essential = np.array([step.essential for step in self.steps.values()])
        self.requires = manual.requirements(self.number) & self.precedes
        self.orders = [tuple(self.number[step] for step in order) for order in manual.orders]
        if self.orders:
            counts = np.array([np.bincount(way, minlength=len(essential)) for way in self.orders])
            # A step of every order that is not essential was made optional by the user.
            optional = counts.all(axis=0) & ~essential
            self.order_has = (counts > 0) & ~optional
            self.requires[optional] = False
            self.needed = self.insisted = essential
            self.most_times = np.maximum(self.most_times, counts.max(axis=0)).tolist()
            repeated = (counts > 1).any(axis=0) & ~optional
        self.excuses &= ~self.insisted
        return repeated

    def _chain(self, model: TaskModel) -> Floats:
        size, states = len(self.names), model.states.states
        # The last column takes the ends of runs, and any step that the user has taken out.
        counts = np.zeros((size + 1, size + 1))
        codes = [self.number.get(state.step, size) for state in states]
        for code, state in zip(codes, states, strict=True):
            if code < size:
                counts[size, code] += state.starts
                counts[code, size] += state.ends
                for to, count in state.next.items():
                    counts[code, codes[to]] += count
        chances: Floats = counts[:, :size] / counts.sum(axis=1, keepdims=True).clip(1)
        return chances

    def _read_order(self, model: TaskModel) -> None:
        size = len(self.names)
        later: dict[int, list[int]] = {}
        for edge in model.order.edges:
            if edge.enforced:
                later.setdefault(self.number[edge.before], []).append(self.number[edge.after])
        self.precedes = np.zeros((size, size), np.bool_)
        for step in TopologicalSorter(later).static_order():
            direct = later.get(step, [])
            self.precedes[step] = self.precedes[direct].any(axis=0)
            self.precedes[step, direct] = True
        edited = {
            *_steps_of_edited_edges(model.order),
            *(model.manual.steps if model.manual else ()),
        }
        self.edited = np.array([name in edited for name in self.names])
        self.binding = self.precedes & np.outer(self.edited, self.edited)
        essential = np.array([step.essential for step in model.steps.values()])
        self.aside = ~essential & ~self.edited
        self.overtaken = self.precedes & ~np.outer(essential, self.aside)

    def _ways(self, model: TaskModel) -> tuple[list[Codes], Floats]:
        """The recorded ways, without any step that the user has taken out of the model."""
        codes = [self.number.get(name, -1) for name in model.routine.steps]
        ways = [tuple(codes[s] for s in way.codes if codes[s] >= 0) for way in model.routine.ways]
        weights = [way.runs for way, steps in zip(model.routine.ways, ways, strict=True) if steps]
        return [way for way in ways if way], np.array(weights, np.float64)

    def _read_habits(self, ways: list[Codes]) -> None:
        size = len(self.names)
        first = np.zeros((size, size))
        self.follows, repeats = np.zeros((size + 1, size)), np.zeros((size + 1, size))
        visits = np.zeros(size + 1)
        self.after, self.before = np.full((2, size + 1, len(ways)), -1, np.int32)
        self.after[size] = size
        for column, (way, weight) in enumerate(zip(ways, self.weights, strict=True)):
            ring = np.array([size, *dict.fromkeys(way), size])
            steps = ring[1:-1]
            self.after[ring[:-1], column], self.before[ring[1:], column] = ring[1:], ring[:-1]
            self.follows[ring[:-2], steps] += weight
            first[np.ix_(steps, steps)] += weight * np.tri(len(steps)).T
            path = np.array([size, *way])
            old = np.ones(len(way), np.bool_)
            old[np.unique(way, return_index=True)[1]] = False
            np.add.at(repeats, (path[:-1][old], path[1:][old]), weight)
            np.add.at(visits, path, weight)
        self.has = (self.after[:-1] >= 0).astype(np.float64)
        having = first.diagonal().copy()
        np.fill_diagonal(first, 0)
        self.first, self.having = first, np.append(having, self.weights.sum())
        self.again = repeats / (visits[:, None] + 1)
        self.ahead = first / (having + 1)
        self.hindrance = -np.log1p(-self.ahead)
        together = (first + first.T + 0.5) / (having[:, None] + 1)
        self.excuses = (together < _OPTIONAL_SHARE) & ~self.insisted
        self.usual_order = np.lexsort((self.ahead.sum(axis=0), self.precedes.sum(axis=0)))
        self.first_open = self.precedes[self.needed].sum(axis=0)
        self.first_hindrance = self.hindrance[self.needed].sum(axis=0)


def _steps_of_edited_edges(order: Order) -> set[str]:
    memory = order.memory
    saved = {(memory.pair(link), enforced) for link, enforced in memory.written.items()}
    changed = [pair for pair, _ in saved ^ {(edge.pair, edge.enforced) for edge in order.edges}]
    changed += map(memory.pair, (*memory.pinned, *memory.deleted))
    return {step for pair in changed for step in pair}


def _is_needed(step: Step, runs: int) -> bool:
    without = runs - step.runs
    return step.essential and (without < 2 or without < _OPTIONAL_SHARE * runs)


def most_times(runs_by_count: Mapping[int, int]) -> float:
    """How often a step may be done: up to the count from which few runs go on to another."""
    reached = total = sum(max(runs, 0) for runs in runs_by_count.values())
    if total < _FEWEST_RUNS:
        return np.inf
    for count in sorted(runs_by_count):
        further = reached - max(runs_by_count[count], 0)
        if (further + 1) / (reached + 2) <= _UNUSUAL_REPEAT:
            return count
        reached = further
    return 2 * max(runs_by_count)


_made: dict[int, CompiledModel] = {}


def compiled(model: TaskModel) -> CompiledModel:
    """The model's tables, kept for as long as the model lives. Models cannot be hashed."""
    if id(model) not in _made:
        _made[id(model)] = CompiledModel(model)
        weakref.finalize(model, _made.pop, id(model), None)
    return _made[id(model)]


class Progress:
    """One run's standing against the rules of order.

    Attributes
    ----------
    needed
        The steps that it must have, given the method that it has taken.
    open
        Those that are neither done nor passed over.
    overtakers
        For each step, how many that belong after it are done.
    waiting, hindrance
        For each step, how many open steps must come first, and how strongly they usually do.
    slips
        How many steps have passed over an open one.
    """

    def __init__(self, tables: CompiledModel) -> None:
        self._tables = tables
        self.done = np.zeros(len(tables.names), np.bool_)
        self.needed = tables.needed.copy()
        self.open = tables.needed.copy()
        self.overtakers = np.zeros(len(tables.names), np.int64)
        self.waiting = tables.first_open.copy()
        self.hindrance = tables.first_hindrance.copy()
        self.just_skipped = np.zeros_like(self.done)
        self.slips = 0

    def fork(self) -> Self:
        """A copy that goes its own way."""
        other = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(other, name, value.copy())
        return other

    def breaks_binding_rule(self, step: int) -> bool:
        """Whether doing this step now would go against the manual, or an edit of the user's."""
        tables = self._tables
        wanted = tables.binding[:, step] & (self.open | tables.requires[:, step])
        wanted |= tables.precedes[:, step] & tables.insisted
        return bool((wanted & ~self.done).any() or (tables.binding[step] & self.done).any())

    def unchosen(self) -> Bools:
        """What the nearest of a manual's right orders has, and the run does not."""
        if not self._tables.orders:
            return np.zeros_like(self.done)
        has = self._tables.order_has
        lacking = has & ~self.done
        nearest = np.lexsort((lacking.sum(axis=1), (self.done & ~has).sum(axis=1)))[0]
        return np.asarray(lacking[nearest])

    def take(self, step: int) -> Ints:
        """Do a step for the first time. Gives the open steps that it passes over."""
        earlier = self._tables.precedes[:, step]
        self.done[step] = True
        self.needed &= ~self._tables.excuses[step]
        if self._tables.has_manual:
            self.needed |= self._tables.requires[:, step]
            self._reopen()
        self.just_skipped = self.open & self.needed & earlier
        self.overtakers += self._tables.overtaken[:, step]
        skipped: Ints = self.just_skipped.nonzero()[0]
        self.slips += len(skipped) > 0
        self._reopen()
        return skipped

    def pass_over(self, steps: list[int]) -> None:
        """Stop waiting for these steps."""
        self.needed[steps] = False
        self._reopen()

    def withdraw(self, step: int) -> None:
        """Take this step to have come early, so that those it overtook are on time again."""
        self.overtakers -= self._tables.overtaken[:, step]
        self._reopen()

    def _reopen(self) -> None:
        now: Bools = self.needed & ~self.done & (self.overtakers == 0)
        for step in (now != self.open).nonzero()[0].tolist():
            change = np.add if now[step] else np.subtract
            change(self.waiting, self._tables.precedes[step], out=self.waiting)
            change(self.hindrance, self._tables.hindrance[step], out=self.hindrance)
        self.open = now
