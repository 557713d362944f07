"""From scaled points to groups, by either selection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.mixture.density import STRAY, Mixture
from praxigram.numerics.mixture.fitting import (
    FEWEST_POINTS,
    SHARED,
    Fit,
    memberships,
    nearest_centre,
)
from praxigram.numerics.mixture.rivals import Margins, margins
from praxigram.numerics.mixture.search import choose, divide, refine, refit, search
from praxigram.numerics.mixture.separation import merge_overlapping, separation
from praxigram.numerics.mixture.space import Table, Transform
from praxigram.numerics.parallel import parallel_map
from praxigram.profiles import validation
from praxigram.profiles.algorithms.protocol import Space
from praxigram.profiles.algorithms.registry import partition
from praxigram.profiles.evidence import (
    Evidence,
    Replicate,
    Units,
    firmness,
    judge,
    overlaps,
    replicate,
)
from praxigram.profiles.features import owner_numbers
from praxigram.profiles.paper_run import PaperRun
from praxigram.profiles.settings import ProfileSettings
from praxigram.stats.arrays import Floats, Ints, codes

Shape = Literal["round", "upright", "tilted"]


@dataclass(frozen=True)
class Mixtures:
    """How the default selection went.

    Attributes
    ----------
    fits
        The best mixture for each number of components: k, shape (that which they share), own_sizes,
        own_shapes, heavy_tails, strays, smallest, icl, bic, and selected.
    better_k
        A number of profiles that was not asked for, if it fits better than any that was.
    """

    fits: pl.DataFrame
    better_k: int | None


@dataclass(frozen=True)
class Grouping:
    """Groups of points, numbered from 0 by falling size.

    Attributes
    ----------
    labels, nearest
        Each point's group or `STRAY`, and its likeliest group even if it is a stray.
    transform
        From the points to the space of the mixture.
    rows
        The points that the groups were fitted to and tested on.
    """

    labels: Ints
    nearest: Ints
    firmness: Floats
    transform: Transform
    mixture: Mixture
    evidence: Evidence
    rows: Ints
    paper: PaperRun
    mixtures: Mixtures | None


def group_points(
    points: Floats, runs: pl.DataFrame, units: Units, settings: ProfileSettings
) -> Grouping:
    """Group points (n, d), which have NaN for gaps.

    `runs` has the operator and the task of each, and `units` says which stand or fall together.
    """
    by_paper = settings.selection == "paper"
    rows = np.flatnonzero(~np.isnan(points).any(axis=1)) if by_paper else np.arange(len(points))
    rows = rows[validation.sample_rows(len(rows), settings.seed, validation.SAMPLE_ROWS)]
    units = units.of(rows)
    table = Table(points[rows], units.weights(points[rows]))
    copies = units.resamples(np.random.default_rng([settings.seed, 2]))
    paper = PaperRun(table, settings)
    if by_paper:
        choice = _by_paper(table, paper.fitted, paper.choice.index, copies, settings)
    else:
        choice = _by_mixture(table, runs.select("operator", "task")[rows], units, copies, settings)

    placed = choice.transform.apply(points)
    placement = choice.mixture.place(placed)
    labels, nearest = placement.labels, placement.nearest
    if by_paper:
        nearest[rows] = choice.labels
        labels = nearest
    rank = np.argsort(np.argsort(-np.bincount(labels[labels != STRAY]), kind="stable"))
    labels = np.append(rank, STRAY)[labels]
    replicates = [one.renumbered(rank) for one in choice.replicates]
    apart = separation(choice.fit.cloud, labels[rows])
    return Grouping(
        labels=labels,
        nearest=rank[nearest],
        firmness=firmness(placed, labels, replicates, jobs=settings.jobs)
        * (~np.isnan(points)).mean(axis=1),
        transform=choice.transform,
        mixture=choice.mixture.regrouped(rank[choice.mixture.groups]),
        evidence=judge(choice.margins, apart, replicates, units),
        rows=rows,
        paper=paper if by_paper else replace(paper, groups=labels[rows]),
        mixtures=choice.mixtures,
    )


@dataclass(frozen=True)
class _Choice:
    """Groups of a table's rows, with the fit that stands for them in the tests."""

    labels: Ints
    transform: Transform
    mixture: Mixture
    fit: Fit
    margins: Margins | None
    replicates: list[Replicate]
    mixtures: Mixtures | None = None


def _by_paper(
    table: Table,
    candidates: validation.Candidates,
    index: int,
    copies: Floats,
    settings: ProfileSettings,
) -> _Choice:
    algorithm, k = candidates.table.select("algorithm", "k").row(index)
    points, labels = table.points, candidates.labels[index]

    def resample(number: int) -> Replicate:
        drawn = np.repeat(np.arange(len(points)), copies[number].astype(np.int64))
        (found,) = partition(
            Space(points[drawn]), algorithm, [k], seed=settings.seed, stream=number
        )
        regrouped = np.zeros(len(points), np.int64)
        regrouped[drawn] = found
        return replicate(
            nearest_centre(points[drawn], found), regrouped, labels, copies[number] > 0
        )

    # The groups are tested as the start of a mixture, in which those of one or two runs are strays.
    large = np.flatnonzero(np.bincount(labels) >= FEWEST_POINTS)
    start = memberships(labels, k)[None, large if len(large) > 1 else slice(None)]
    one = search(table, [1])[1]
    clouds = (table.cloud(), one.cloud)
    fits = [refine(cloud, start) for cloud in clouds]
    best = max(fits, key=lambda fit: fit.icl)
    return _Choice(
        labels,
        Transform.identity(points.shape[1]),
        nearest_centre(points, labels),
        fits[0],
        margins(table, one, [best]) if np.isfinite(best.icl) else None,
        parallel_map(resample, range(len(copies)), jobs=settings.jobs, label="Resampling"),
    )


def _by_mixture(
    table: Table, runs: pl.DataFrame, units: Units, copies: Floats, settings: ProfileSettings
) -> _Choice:
    ks = settings.ks
    fits, fit, groups, evidence = select_mixture(table, units, ks)
    found_first = np.append(groups, STRAY)[_labels(table, fit)]
    if smooth := table.dithered(found_first, np.random.default_rng([settings.seed, 4])):
        fits, fit, groups, evidence = select_mixture(smooth, units, ks)
    if groups.max() > 1 and runs["operator"].count() and runs["task"].n_unique() > 1:
        across = _across_tasks(runs, np.append(groups, STRAY)[_labels(table, fit)])
        groups = across[groups] if across.any() and across.max() + 1 in ks else groups
    mixture = fit.mixture.regrouped(groups)
    points = fit.cloud.transform.apply(table.points)
    labels = mixture.place(points).labels
    found = refit(fit, copies, np.random.default_rng([settings.seed, 3])) if groups.any() else ()
    parts = np.bincount(groups)
    replicates = [
        replicate(other, other.place(points).labels, labels, drawn > 0, parts)
        for other, drawn in zip(found, copies, strict=False)
    ]
    preferred = choose(list(fits.values()))
    better = preferred.k not in ks and preferred.k > 1
    stages = Mixtures(_fit_table(table, fits, fit), preferred.k if better else None)
    return _Choice(labels, fit.cloud.transform, mixture, fit, evidence, replicates, stages)


def select_mixture(
    table: Table, units: Units, ks: Sequence[int]
) -> tuple[dict[int, Fit], Fit, Ints, Margins | None]:
    """The best fit of each size, the chosen one, the group of each component, and the margins."""
    # Operators who each make a group of their own are no kinds of operator.
    most = max(units.count // 2, min(ks))
    fits = search(table, [k for k in ks if k <= most])
    fits = {k: fit for k, fit in fits.items() if k == 1 or _all_hold_runs(table, fit)}
    if 1 not in ks and not any(k in ks for k in fits):
        forced = divide(fits[1].cloud, min(ks))
        if np.isfinite(forced.icl) and _all_hold_runs(table, forced):
            fits[forced.k] = forced
    undivided = np.zeros(1, np.int64)
    if not (asked := [fit for k, fit in fits.items() if k > 1 and k in ks]):
        if 1 in ks:
            return fits, fits[1], undivided, None
        raise InputError(
            f"The runs do not divide into {min(ks)} profiles of at least {FEWEST_POINTS} runs "
            "each. Add runs, or ask for fewer profiles with --k."
        )
    best = choose(asked)
    evidence = margins(table, fits[1], [best, *(one for one in asked if one.k < best.k)])
    groups = merge_overlapping(best.cloud, _labels(table, best), best.k, ks)
    if 1 in ks and not (evidence.decisive and groups.any()):
        return fits, fits[1], undivided, evidence
    return fits, best, groups, evidence


def _across_tasks(runs: pl.DataFrame, labels: Ints) -> Ints:
    """Number the groups afresh, so that those which are one kind at different tasks are one.

    Two are, if most runs of the smaller belong to operators who are also in the larger, and the
    task tells most of what there is to tell about which of the two a run is in.
    """
    k = int(labels.max()) + 1
    operators, tasks = (
        overlaps(labels, numbers, k, int(numbers.max()) + 1)[:-1, :-1]
        for numbers in (
            owner_numbers(runs),
            codes(runs["task"].rank("dense").fill_null(0).to_numpy()),
        )
    )
    kinds, sizes = np.arange(k), tasks.sum(axis=1)
    for smaller, larger in combinations(np.argsort(sizes, kind="stable"), 2):
        shared = operators[smaller] @ (operators[larger] > 0)
        mistaken = np.minimum(tasks[smaller], tasks[larger]).sum()
        if 2 * shared > sizes[smaller] > 2 * mistaken:
            kinds[kinds == kinds[smaller]] = kinds[larger]
    return codes(kinds)


def _labels(table: Table, fit: Fit) -> Ints:
    return fit.mixture.place(fit.cloud.transform.apply(table.points)).labels


def _all_hold_runs(table: Table, fit: Fit) -> bool:
    """A component may have a share of many runs, and yet be the likeliest for none."""
    labels = _labels(table, fit)
    return bool(np.bincount(labels[labels != STRAY], minlength=fit.k).min() >= FEWEST_POINTS)


def _fit_table(table: Table, fits: dict[int, Fit], chosen: Fit) -> pl.DataFrame:
    def row(fit: Fit) -> dict[str, object]:
        family, labels = fit.family, _labels(table, fit)
        shape: Shape = "tilted" if fit.rank else "upright" if family.by_column else "round"
        return {
            "k": fit.k,
            "shape": shape,
            "own_sizes": family.volumes,
            "own_shapes": family.prior < SHARED,
            "heavy_tails": fit.mixture.tails is not None,
            "strays": int((labels == STRAY).sum()),
            "smallest": int(np.bincount(labels[labels != STRAY], minlength=fit.k).min()),
            "icl": fit.icl,
            "bic": fit.bic,
            "selected": fit is chosen,
        }

    return pl.DataFrame(map(row, fits.values()))
