"""Choose the form of the simulator's rule, and its optional terms, by their held-out errors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.motion.dynamics import Behaviour, directions
from praxigram.shapes.motion.episodes import Episodes
from praxigram.shapes.motion.fitting import BOUNDARY, DRIVER_VELOCITY
from praxigram.stats.arrays import codes, group_sums, lengths, ratio

# The share of the error that a form must save to replace a simpler one. Beyond 0, it must also save
# one standard error. These and the next two were set on simulated groups of one to six runs.
_BARS: dict[Behaviour, float] = {
    "slowing": 0,
    "coasting": 0.03,
    "resting": 0.05,
    "following": 0.1,
    "travelling": 0.1,
}
# A form's error at its worst horizon, as a multiple of the best baseline's: a tie, and a failure.
_TIED, _FAILED = 1.01, 1.1
# With this share of its speed leading straight from the driver or to it, a group flees or follows.
_DIRECTED = 0.5
_LEAST_TERM_GAIN = 0.005
# On fewer starts than this, held-out errors rank six forms by little more than chance. These three
# were set on simulated groups in four runs of 11 s, which give 48 starts. Walkers who meet a
# vehicle have up to 0.7 of their speed leading towards it, and followers 0.9 or more.
_FEW_STARTS = 100
_SHRUNK_BAR = 0.04
_FOLLOWS = 0.8


def needs_shrinkage(episodes: Episodes) -> bool:
    """Whether the tracks are too few to choose a form on, and their direction suggests none."""
    return len(episodes) < _FEW_STARTS and -_FOLLOWS <= _share_away(episodes) <= _DIRECTED


@dataclass(frozen=True)
class Choice:
    """A form and its optional terms, with the share by which each term tried lowered the error."""

    behaviour: Behaviour
    terms: tuple[str, ...]
    term_gains: dict[str, float]


@dataclass(frozen=True)
class Selection:
    """What a choice is made from.

    Attributes
    ----------
    errors
        Gives the held-out errors (n, horizons) of a form with some optional terms.
    baselines
        Those of the baselines.
    clusters
        (n,): the units that are taken as independent.
    """

    episodes: Episodes
    errors: Callable[[Behaviour, tuple[str, ...]], Floats]
    baselines: list[Floats]
    clusters: Ints

    def choose(self, rows: Bools) -> Choice:
        """Choose on these episodes alone. Only the resting form has optional terms."""
        labels, plain = codes(self.clusters[rows]), self.errors("resting", ())[rows]
        gains, kept = {}, []
        for term in (DRIVER_VELOCITY, BOUNDARY):
            saved = ratio(plain - self.errors("resting", (term,))[rows], plain.mean(axis=0), 0)
            gains[term], error = _clustered_mean(saved.mean(axis=1), labels)
            if gains[term] > max(error, _LEAST_TERM_GAIN):
                kept.append(term)
        behaviour = self._behaviour(rows, tuple(kept))
        if behaviour == "resting":
            return Choice(behaviour, tuple(kept), gains)
        return Choice(behaviour, (), {})

    def _behaviour(self, rows: Bools, terms: tuple[str, ...]) -> Behaviour:
        """From constant velocity on, take each richer form that clears its bar."""
        best = np.min([errors[rows].mean(axis=0) for errors in self.baselines], axis=0)
        chosen: Behaviour = "steady"
        if not best.all():
            return min(("steady", *_BARS), key=lambda form: self.errors(form, ())[rows].mean())
        if needs_shrinkage(self.episodes):
            return self._cautious_behaviour(rows, terms, best)
        labels, held = codes(self.clusters[rows]), self.errors(chosen, ())[rows] / best
        for behaviour, bar in _bars(self.episodes[rows]).items():
            new = self.errors(behaviour, terms if behaviour == "resting" else ())[rows] / best
            gain, error = _clustered_mean((held - new).mean(axis=1), labels)
            worst, new_worst = held.mean(axis=0).max(), new.mean(axis=0).max()
            wins = gain > (bar and max(error, bar * held.mean())) and new_worst <= max(worst, _TIED)
            if wins or worst > _FAILED * max(new_worst, 1):
                chosen, held = behaviour, new
        return chosen

    def _cautious_behaviour(self, rows: Bools, terms: tuple[str, ...], best: Floats) -> Behaviour:
        """The slowing form or the shrunk travelling one, unless that fails and another does not."""

        def relative(form: Behaviour) -> Floats:
            errors = self.errors(form, terms if form == "resting" else ())
            return np.asarray(errors[rows].mean(axis=0) / best)

        saved = 1 - ratio(relative("travelling"), relative("slowing"), 0).mean()
        chosen: Behaviour = "travelling" if saved > _SHRUNK_BAR else "slowing"
        for other in ("resting", "following"):
            if relative(chosen).max() > _FAILED * max(relative(other).max(), 1):
                chosen = other
        return chosen


def _share_away(episodes: Episodes) -> float:
    """The share of the group's speed that leads away from the driver, or below 0 towards it."""
    away = (episodes.velocity * directions(episodes.centre - episodes.driver)).sum()
    return float(away / (lengths(episodes.velocity).sum() or 1))


def _bars(episodes: Episodes) -> dict[Behaviour, float]:
    """The forms to try, in order. The one that the group's direction suggests has no bar."""
    away, bars = _share_away(episodes), dict(_BARS)
    if away > _DIRECTED:
        bars["resting"] = 0
        # A driver that chases a group also matches its velocity, and would pass for its leader.
        del bars["following"]
    elif away < -_DIRECTED:
        bars["following"] = 0
        del bars["resting"]
    return bars


def _clustered_mean(values: Floats, labels: Ints) -> tuple[float, float]:
    error = np.linalg.norm(group_sums(values - values.mean(), labels)) / len(values)
    return float(values.mean()), float(error)
