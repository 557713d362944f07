"""The robust selection: refine the candidates as mixtures with strays, and keep the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from operator import attrgetter

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.numerics.mixture.density import STRAY
from praxigram.numerics.mixture.fitting import ROUNDS, Cloud, Fit, fit_mixture, spread_start
from praxigram.numerics.mixture.separation import MOST_TILTED_COLUMNS, separation
from praxigram.numerics.mixture.shapes import SHAPES
from praxigram.numerics.parallel import parallel_map

FEWEST_RUNS = 3
"""The size of the smallest profile."""

CLEAR_GAP = 4.0
"""The separation, in standard deviations, from which two groups lie apart."""

_HEAVY_TAILS = 4.0
_RANDOM_STARTS = 3
_WIDE_GAP = 4.5
_VERY_WIDE_GAP = 9.0
# Two groups that are closer than this are often three, of which two overlap.
_PLAIN_GAP = 6.0
_MOST_STRAYS = 0.15
_MOST_STRAYS_WITHOUT_GAPS = 0.05

Form = tuple[str, float | None]


@dataclass(frozen=True)
class Contender:
    """A fitted mixture, and the mean separation of its groups."""

    fit: Fit
    gap: float

    @property
    def score(self) -> float:
        """The fit's score, with a reward for groups that lie very far apart.

        Likelihood alone would split such groups over small differences inside them, like those
        between missions. Each split narrows the mean gap, and so must gain more to win.
        """
        reward = math.log(max(self.gap / _VERY_WIDE_GAP, 1) ** 2)
        return self.fit.score + len(self.fit.labels) * reward

    @property
    def plausible(self) -> bool:
        """Whether its gaps justify its freedom.

        Where there are none, a shape other than round only bends to the skew of the data, and
        a run between groups is no stray.
        """
        strays = float((self.fit.labels == STRAY).mean())
        if self.gap >= _WIDE_GAP:
            return strays <= _MOST_STRAYS
        return self.fit.shape == "round" and strays <= _MOST_STRAYS_WITHOUT_GAPS

    @property
    def merit(self) -> tuple[bool, float]:
        """What contenders are ranked by."""
        return self.plausible, self.score


@dataclass(frozen=True)
class RobustChoice:
    """The winner, and the best contender for each number of groups that was tried.

    `fewer` is a number below those asked for, if it fits better and its groups lie apart.
    """

    best: Contender
    by_k: dict[int, Contender]
    fewer: int | None


def choose_robustly(
    cloud: Cloud,
    partitions: Ints,
    ks: Sequence[int],
    *,
    seed: int,
    jobs: int | None,
    or_fewer: bool = False,
) -> RobustChoice:
    """Choose among `ks` groups, starting from the candidates' `partitions` (candidates, n).

    One group fewer than the fewest asked for is tried too, so that the user can be told if the
    data prefers it. With `or_fewer` it wins, if its groups are plain to see.
    """
    tried = sorted({*ks, max(2, min(ks) - 1)})
    rng = np.random.default_rng([seed, 1])
    random = [spread_start(cloud, k, rng) for k in tried for _ in range(_RANDOM_STARTS)]
    starts = np.unique([_without_crumbs(labels) for labels in (*partitions, *random)], axis=0)
    starts = starts[(starts != STRAY).any(axis=1)]

    field = _contenders(cloud, list(product(starts, [("round", None)])), jobs)
    seeds = [best.fit.labels for best in _best_by_k(field, tried, "score").values()]
    field += _contenders(cloud, list(product(seeds, _forms(cloud))), jobs)
    if not any(len(contender.fit.sizes) in ks for contender in field):
        # Where there are no groups, refinement can starve all but one. The starts still stand.
        field += _contenders(cloud, list(product(starts, [("round", _HEAVY_TAILS)])), jobs, 1)

    by_k = _best_by_k(field, tried, "merit")
    allowed = [best for k, best in by_k.items() if k in ks] or list(by_k.values())
    if not allowed:
        raise InputError(
            f"The runs do not divide into {min(ks)} profiles of at least {FEWEST_RUNS} runs each. "
            "Add runs, or ask for fewer profiles with --k."
        )
    best = max(allowed, key=attrgetter("merit"))
    k, fewest = next(iter(by_k.items()))
    if k >= min(ks) or fewest.merit <= best.merit or fewest.gap < CLEAR_GAP:
        return RobustChoice(best, by_k, None)
    if or_fewer and fewest.gap >= _PLAIN_GAP:
        return RobustChoice(fewest, by_k, None)
    return RobustChoice(best, by_k, k)


def refit(cloud: Cloud, like: Fit, rng: np.random.Generator, *, starts: int, warm: bool) -> Fit:
    """The best mixture of the same size and form as `like`, for other points.

    With `warm`, the groups of `like` compete with the random starts, and win only on merit.
    """
    k = len(like.sizes)
    origins = [spread_start(cloud, k, rng) for _ in range(starts)]
    if warm:
        known = like.mixture.place(cloud.points).labels
        origins += [known] if (known != STRAY).any() else []
    fit = partial(fit_mixture, cloud, shape=like.shape, tails=like.mixture.tails)
    best = max(map(fit, origins), key=attrgetter("score"))
    return best if np.count_nonzero(best.sizes) > 1 else fit(origins[0], rounds=1)


def _without_crumbs(labels: Ints) -> Ints:
    return np.where(np.bincount(labels - STRAY)[labels - STRAY] < FEWEST_RUNS, STRAY, labels)


def _forms(cloud: Cloud) -> list[Form]:
    can_tilt = 1 < cloud.points.shape[1] <= MOST_TILTED_COLUMNS
    shapes = [name for name, shape in SHAPES.items() if can_tilt or not shape.tilted]
    return [(shape, tails) for shape in shapes for tails in (None, _HEAVY_TAILS)]


def _contenders(
    cloud: Cloud, tasks: list[tuple[Ints, Form]], jobs: int | None, rounds: int = ROUNDS
) -> list[Contender]:
    def contend(task: tuple[Ints, Form]) -> Contender:
        start, (shape, tails) = task
        fit = fit_mixture(cloud, start, shape=shape, tails=tails, rounds=rounds)
        return Contender(fit, separation(cloud, fit.labels).mean)

    field = parallel_map(contend, tasks, jobs=cloud_jobs(cloud, jobs), label="Setting strays apart")
    return [contender for contender in field if contender.fit.sizes.min() >= FEWEST_RUNS]


def cloud_jobs(cloud: Cloud, jobs: int | None) -> int | None:
    """One worker for a small cloud, where threads would only queue for the interpreter."""
    return 1 if len(cloud.points) < 1000 else jobs


def _best_by_k(field: list[Contender], ks: list[int], by: str) -> dict[int, Contender]:
    rivals = {k: [contender for contender in field if len(contender.fit.sizes) == k] for k in ks}
    return {k: max(group, key=attrgetter(by)) for k, group in rivals.items() if group}
