"""From scaled points to tested groups, by either selection."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.mixture.density import STRAY, Mixture
from praxigram.numerics.mixture.fitting import Cloud, nearest_centre
from praxigram.numerics.mixture.shapes import SHAPES
from praxigram.profiles.algorithms.protocol import Space
from praxigram.profiles.algorithms.registry import partition
from praxigram.profiles.evidence import (
    Evidence,
    Method,
    Resampled,
    firmness,
    overlaps,
    weigh_evidence,
)
from praxigram.profiles.paper_rule import PaperChoice, choose_by_paper
from praxigram.profiles.robust_rule import choose_robustly, refit
from praxigram.profiles.settings import ProfileSettings
from praxigram.profiles.validation import Candidates, fit_candidates

# Beyond the sample every run must be placed again in each replicate, so fewer of them are used.
_REPLICATES_FOR_MANY = 20


@dataclass(frozen=True)
class RobustStages:
    """How the robust selection went.

    Attributes
    ----------
    fits
        The best mixture for each k: k, shape (in words), heavy_tails, strays, smallest, score,
        plausible (its gaps justify its shape and its strays), selected.
    fewer
        A number of profiles below those asked for, if it fits better and its groups lie apart.
    """

    fits: pl.DataFrame
    fewer: int | None


@dataclass(frozen=True)
class Grouping:
    """Groups of points, numbered from 0 by falling size.

    Attributes
    ----------
    labels, nearest
        Each point's group or `STRAY`, and its likeliest group even if it is a stray.
    rows
        The points that the groups were fitted to and tested on.
    paper_sizes
        The sizes of the groups that the paper's rule would make of those.
    """

    labels: Ints
    nearest: Ints
    firmness: Floats
    mixture: Mixture
    evidence: Evidence
    rows: Ints
    candidates: pl.DataFrame
    paper: PaperChoice
    paper_sizes: tuple[int, ...]
    robust: RobustStages | None


@dataclass(frozen=True)
class _Choice:
    labels: Ints
    mixture: Mixture
    method: Method
    candidate: int
    robust: RobustStages | None = None


def group_points(
    points: Floats, owners: Ints, settings: ProfileSettings, owner: Resampled = "operators"
) -> Grouping:
    """Group points (n, d). `owners` numbers their operators, or whatever else `owner` says."""
    seed, jobs = settings.seed, settings.jobs
    candidates = fit_candidates(
        points, algorithms=settings.algorithms, ks=settings.k, seed=seed, jobs=jobs
    )
    rows, paper = candidates.rows, choose_by_paper(candidates.table)
    cloud = Cloud(points[rows])
    if settings.selection == "paper":
        choice = _by_paper(cloud, candidates, paper.index)
    else:
        choice = _by_mixture(cloud, candidates, settings)

    placement = choice.mixture.place(points)
    labels, nearest = placement.labels, placement.nearest
    if settings.selection == "paper":
        nearest[rows] = choice.labels
        labels = nearest
    order = np.argsort(-np.bincount(labels[labels != STRAY]), kind="stable")
    rank = np.append(np.argsort(order), STRAY)
    labels = rank[labels]

    evidence, replicates = weigh_evidence(
        cloud, labels[rows], owners[rows], choice.method, seed=seed, jobs=jobs, owner=owner
    )
    if len(rows) < len(points):
        replicates = replicates[:_REPLICATES_FOR_MANY]
    return Grouping(
        labels=labels,
        nearest=rank[nearest],
        firmness=firmness(points, labels, replicates, jobs=jobs),
        mixture=choice.mixture.reordered(order),
        evidence=evidence,
        rows=rows,
        candidates=candidates.table.with_columns(
            selected=pl.int_range(pl.len()) == choice.candidate
        ),
        paper=paper,
        paper_sizes=tuple(sorted(np.bincount(candidates.labels[paper.index]).tolist())[::-1]),
        robust=choice.robust,
    )


def _by_paper(cloud: Cloud, candidates: Candidates, index: int) -> _Choice:
    algorithm, k = candidates.table.select("algorithm", "k").row(index)

    def method(other: Cloud, rng: np.random.Generator, *, resampled: bool) -> tuple[Ints, Mixture]:
        (labels,) = partition(Space(other.points), algorithm, [k], seed=int(rng.integers(2**31)))
        return labels, nearest_centre(other, labels)

    labels = candidates.labels[index]
    return _Choice(labels, nearest_centre(cloud, labels), method, index)


def _by_mixture(cloud: Cloud, candidates: Candidates, settings: ProfileSettings) -> _Choice:
    # The default range is the paper's, not the user's, so two plain groups need not become three.
    or_fewer = "k" not in settings.model_fields_set
    choice = choose_robustly(
        cloud,
        candidates.labels,
        settings.k,
        seed=settings.seed,
        jobs=settings.jobs,
        or_fewer=or_fewer,
    )
    best = choice.best.fit

    def method(other: Cloud, rng: np.random.Generator, *, resampled: bool) -> tuple[Ints, Mixture]:
        fit = refit(other, best, rng, starts=2 if resampled else 1, warm=resampled)
        return fit.labels, fit.mixture

    fits = pl.DataFrame(
        {
            "k": k,
            "shape": SHAPES[rival.fit.shape].words,
            "heavy_tails": rival.fit.mixture.tails is not None,
            "strays": int((rival.fit.labels == STRAY).sum()),
            "smallest": int(rival.fit.sizes.min()),
            "score": rival.score,
            "plausible": rival.plausible,
            "selected": rival is choice.best,
        }
        for k, rival in choice.by_k.items()
    )
    closest = _closest_candidate(candidates, best.labels)
    return _Choice(best.labels, best.mixture, method, closest, RobustStages(fits, choice.fewer))


def _closest_candidate(candidates: Candidates, labels: Ints) -> int:
    """The valid candidate with as many groups that shares the most points with `labels`."""
    k = labels.max() + 1

    def likeness(row: int) -> tuple[bool, bool, int]:
        theirs = candidates.labels[row]
        shared = overlaps(labels, theirs, k, theirs.max() + 1)[:-1, :-1]
        valid = candidates.table["silhouette"][row] is not None
        agreeing = shared.max(axis=0).sum() + shared.max(axis=1).sum()
        return valid, candidates.table["k"][row] == k, agreeing

    return max(range(candidates.table.height), key=likeness)
