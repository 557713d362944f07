"""The robust selection: refine the candidates as mixtures with strays, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.numerics.mixture.density import STRAY
from praxigram.numerics.mixture.fitting import Cloud, Fit, fit_mixture, spread_start
from praxigram.numerics.mixture.separation import MOST_TILTED_COLUMNS, separation
from praxigram.numerics.mixture.shapes import SHAPES
from praxigram.numerics.parallel import parallel_map

FEWEST_RUNS = 3
"""The size of the smallest profile."""

_HEAVY_TAILS = 4.0
_RANDOM_STARTS = 3
_MOST_STRAYS = 0.15
# Shapes other than round must earn their freedom with gaps this wide. On data without gaps they
# would only bend to its skew, and give profiles that hardly differ in their centres.
_GAP_FOR_SHAPES = 4.5

Form = tuple[str, float | None]


@dataclass(frozen=True)
class RobustChoice:
    """The winning mixture, and the best one for each number of groups that was tried."""

    best: Fit
    by_k: dict[int, Fit]


def choose_robustly(
    cloud: Cloud, partitions: Ints, ks: Sequence[int], *, seed: int, jobs: int | None
) -> RobustChoice:
    """Choose among `ks` groups, starting from the candidates' `partitions` (candidates, n).

    One group fewer than the fewest asked for is tried too, so that the user can be told if the
    data prefers it.
    """
    tried = sorted({*ks, max(2, min(ks) - 1)})
    rng = np.random.default_rng([seed, 1])
    random = [spread_start(cloud, k, rng) for k in tried for _ in range(_RANDOM_STARTS)]
    starts = np.unique([_without_crumbs(labels) for labels in (*partitions, *random)], axis=0)
    starts = starts[(starts != STRAY).any(axis=1)]

    first = [(start, ("round", tails)) for start in starts for tails in (None, _HEAVY_TAILS)]
    fits = _fit_all(cloud, first, jobs)
    seeds = [fit.labels for k, fit in _best_by_k(cloud, fits).items() if k in tried]
    fits += _fit_all(cloud, [(start, form) for start in seeds for form in _forms(cloud)], jobs)

    if not any(len(fit.sizes) in ks for fit in fits):
        # Where there are no groups, refinement can starve all but one. The starts still stand.
        rough = (fit_mixture(cloud, s, shape="round", tails=_HEAVY_TAILS, rounds=1) for s in starts)
        fits += [fit for fit in rough if fit.sizes.min() >= FEWEST_RUNS]

    by_k = {k: fit for k, fit in _best_by_k(cloud, fits).items() if k in tried}
    allowed = [fit for k, fit in by_k.items() if k in ks] or list(by_k.values())
    if not allowed:
        raise InputError(
            f"The runs do not divide into {min(ks)} profiles of at least {FEWEST_RUNS} runs each. "
            "Add runs, or ask for fewer profiles with --k."
        )
    return RobustChoice(max(allowed, key=_merit), by_k)


def refit(cloud: Cloud, like: Fit, rng: np.random.Generator, *, starts: int, warm: bool) -> Fit:
    """The best mixture of the same size and form as `like`, for other points.

    With `warm`, the groups of `like` compete with the random starts, and win only on merit.
    """
    k = len(like.sizes)
    origins = [spread_start(cloud, k, rng) for _ in range(starts)]
    if warm:
        origins.append(like.mixture.place(cloud.points).nearest)
    fits = [fit_mixture(cloud, o, shape=like.shape, tails=like.mixture.tails) for o in origins]
    return max(fits, key=lambda fit: fit.score)


def _without_crumbs(labels: Ints) -> Ints:
    return np.where(np.bincount(labels)[labels] < FEWEST_RUNS, STRAY, labels)


def _forms(cloud: Cloud) -> list[Form]:
    can_tilt = 1 < cloud.points.shape[1] <= MOST_TILTED_COLUMNS
    shapes = [name for name, shape in SHAPES.items() if can_tilt or not shape.tilted]
    return [(shape, tails) for shape in shapes for tails in (None, _HEAVY_TAILS)]


def _fit_all(cloud: Cloud, tasks: list[tuple[Ints, Form]], jobs: int | None) -> list[Fit]:
    def fit(task: tuple[Ints, Form]) -> Fit:
        start, (shape, tails) = task
        return fit_mixture(cloud, start, shape=shape, tails=tails)

    fits = parallel_map(fit, tasks, jobs=cloud_jobs(cloud, jobs), label="Setting strays apart")
    return [fit for fit in fits if fit.sizes.min() >= FEWEST_RUNS]


def cloud_jobs(cloud: Cloud, jobs: int | None) -> int | None:
    """One worker for a small cloud, where threads would only queue for the interpreter."""
    return 1 if len(cloud.points) < 1000 else jobs


def _merit(fit: Fit) -> tuple[bool, float]:
    """Strays are the exception: a fit that sets many apart wins only if all fits do."""
    return bool((fit.labels == STRAY).mean() <= _MOST_STRAYS), fit.score


def _best_by_k(cloud: Cloud, fits: list[Fit]) -> dict[int, Fit]:
    best: dict[int, Fit] = {}
    for fit in sorted(fits, key=_merit, reverse=True):
        if len(fit.sizes) not in best and (
            fit.shape == "round" or separation(cloud, fit.labels).mean >= _GAP_FOR_SHAPES
        ):
            best[len(fit.sizes)] = fit
    return dict(sorted(best.items()))
