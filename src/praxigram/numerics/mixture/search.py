"""Find the best mixture for each number of components, choose among them, and refit resamples."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from operator import attrgetter

import numpy as np

from praxigram.numerics.mixture.density import Mixture
from praxigram.numerics.mixture.fitting import (
    FEWEST_POINTS,
    NORMAL,
    SHARED,
    Batch,
    Family,
    Fit,
    memberships,
)
from praxigram.numerics.mixture.space import Cloud, Table
from praxigram.numerics.parallel import thread_map
from praxigram.stats.arrays import Floats, Ints

DECISIVE = 5.0
"""The log Bayes factor from which Kass and Raftery (1995) call evidence very strong."""

# Student's degrees of freedom, and the points for each dimension at which a component's own shape
# counts for half. On the development tables of docs/benchmarks/accuracy.md, 8 to 16 did about
# equally well for the first, and 2.5 to 3 for the second.
_TAILS, _OWN_SHAPE = 10.0, 3.0
_ROUND = Family(False, 0, False, SHARED, False, NORMAL)
# The heaviest whole number of degrees of freedom that has a variance.
_HEAVY = 3.0
_FAMILIES = (
    _ROUND,
    _ROUND._replace(tails=_HEAVY),
    Family(True, 0, True, _OWN_SHAPE, True, _TAILS),
    # Long groups that each point their own way have no shape in common, and are held more loosely.
    Family(False, 0, False, _OWN_SHAPE / 2, False, _TAILS),
    *(
        Family(by_column, -1, volumes, prior, False, _TAILS)
        for by_column in (False, True)
        for volumes in (False, True)
        for prior in (SHARED, _OWN_SHAPE)
    ),
)
# One group gets every chance, with tails from heavy to normal.
_FOR_ONE = tuple(
    Family(by_column, -1, False, prior, False, tails)
    for by_column in (False, True)
    for prior in (SHARED, _OWN_SHAPE)
    for tails in (_HEAVY, _TAILS, NORMAL)
)
# Each start is tried as round groups, as parallel ones, and as groups of their own shapes.
_SCOUTS = (
    _ROUND,
    Family(True, -2, False, SHARED, False, _TAILS),
    Family(True, -1, True, _OWN_SHAPE, False, _TAILS),
)
# Successive halving: all contenders get a few rounds, and the leaders get the rest.
_FIRST_ROUNDS, _LEADERS, _MORE_ROUNDS = 3, 3, 15
# The search stops when this many more components have not helped.
_PATIENCE = 3
# Gaps in a smaller share of the cells are too few for their filling to decide the family.
_FEW_GAPS = 0.01
# With fewer points than this, a fit mostly holds the GIL, and threads gain nothing.
_FEW_POINTS = 1000
_CELLS_AT_ONCE = 2**20


def search(table: Table, ks: Collection[int]) -> dict[int, Fit]:
    """The best fit for each number of components from 1, as far as is needed to choose from `ks`.

    The starts are Ward's trees, the splits of the best fit with one component fewer, and the merges
    of that with one more. Nothing is random.
    A number that leaves some component with too few points is absent.
    """
    transform = table.unskewing()
    last = refine(table.cloud(transform), np.ones((1, 1, len(table.points))))
    fits, trees, n = {1: last}, _ward_trees(last.cloud.standard), len(table.points)
    each = thread_map if n > _FEW_POINTS else map
    for k in range(2, min(max(ks), n // FEWEST_POINTS) + 1):
        cuts = [_cut(tree, k) for tree in trees]
        starts = np.array([*cuts, *_splits(last)])
        last = _settle(table, refine(last.cloud, _scout(last.cloud, starts, k)))
        fits[k] = last
        asked = [fit for fit in fits.values() if fit.k in ks]
        if asked and k >= max(asked, key=attrgetter("bic")).k + _PATIENCE:
            break
    if len(fits) > 1 and transform.curvature.any():
        # Groups of unequal size make a column look skewed too. So each fit is tried again with only
        # the logarithms that the skew within the groups bears out, and with none.
        labels = choose(list(fits.values())[1:]).memberships.argmax(axis=0)
        confirmed = table.unskewing(labels).curvature * transform.curvature > 0
        for kept in np.unique([confirmed, confirmed & False], axis=0):
            if kept.sum() < np.count_nonzero(transform.curvature):
                again = partial(_challenge, table, table.cloud(transform.only(kept)))
                found = each(again, list(fits.values()))
                fits = dict(zip(fits, found, strict=True))
    for k in range(len(fits) - 1, 1, -1):
        fits[k] = _by_merging(table, fits[k + 1], fits[k])
    return {k: fit for k, fit in fits.items() if np.isfinite(fit.icl)}


def choose(fits: Sequence[Fit]) -> Fit:
    """The best by ICL. Among those that ICL cannot decisively tell from it, the best by BIC.

    Gaps take their share of the evidence for each component, and so take that of its penalty too.
    Otherwise a table with gaps would get fewer groups than the whole table does.
    """
    waived = np.array([fit.penalty * fit.cloud.missing for fit in fits])
    icl, bic = np.array([(fit.icl, fit.bic) for fit in fits]).T + waived
    return fits[int(np.where(icl >= icl.max() - DECISIVE, bic, -np.inf).argmax())]


def refine(cloud: Cloud, starts: Floats, to_beat: float = -np.inf) -> Fit:
    """The best mixture of any family, from these memberships (starts, k, n).

    A fit is given up once it could not come near the leader, or the ICL `to_beat`, even if each
    further round gained as much as its last, and its components ceased to overlap.
    """
    families = [
        family
        for family in (_FAMILIES if starts.shape[1] > 1 else _FOR_ONE)
        # Principal components are uncorrelated by construction, which no fit may take credit for.
        if cloud.transform.axes is None or not family.by_column
    ]
    batch = Batch(cloud, np.repeat(starts, len(families), axis=0), families * len(starts))
    for left in range(_MORE_ROUNDS, -1, -_FIRST_ROUNDS):
        leaders = np.argsort(-batch.run(_FIRST_ROUNDS).icl, kind="stable")[: 2 * _LEADERS]
        hopes = (batch.bic + left * np.abs(batch.gain))[leaders]
        leaders = leaders[hopes >= max(batch.icl.max(), to_beat) - DECISIVE]
        if not left or not len(leaders) or batch.settled[leaders].all():
            break
        batch.keep(leaders)
    return batch.best()


def _challenge(table: Table, cloud: Cloud, known: Fit, start: Fit | None = None) -> Fit:
    """`known`, unless a better fit is found in this cloud, from its memberships or another's."""
    # Filling many gaps afresh can gain more than any round shows.
    to_beat = known.icl if cloud.missing < _FEW_GAPS else -np.inf
    rival = refine(cloud, (start or known).memberships[None], to_beat)
    return max(known, _settle(table, rival), key=attrgetter("icl"))


def divide(cloud: Cloud, k: int) -> Fit:
    """Round groups after one round, for a k at which full refinement starves some component."""
    draws = np.ones((_LEADERS * _MORE_ROUNDS, len(cloud.points)))
    starts = _spread_starts(cloud.standard.clip(-1, 1), draws, k, np.random.default_rng(0))
    return Batch(cloud, memberships(starts, k), [_ROUND] * len(starts)).run(1).best()


def refit(fit: Fit, copies: Floats, rng: np.random.Generator) -> Iterator[Mixture]:
    """The best mixture of the same family for each resample, which has these `copies` (_, n).

    The fit's own components compete with a random start, and win only on merit.
    """
    cloud, k = fit.cloud, fit.k
    shared = np.tensordot(fit.mixture.weights, fit.mixture.covariances, 1)
    whitened = np.linalg.solve(np.linalg.cholesky(shared), (cloud.points - cloud.origin).T).T
    for some in np.array_split(copies, 1 + 2 * copies.size * k // _CELLS_AT_ONCE):
        if not len(some):
            continue
        random = memberships(_spread_starts(whitened, some, k, rng), k)
        starts = np.concatenate([np.broadcast_to(fit.memberships, random.shape), random])
        batch = Batch(cloud, starts, [fit.family] * len(starts), np.tile(some, (2, 1)))
        scores = batch.run(2 * _FIRST_ROUNDS).likelihood.reshape(2, -1)
        winners = scores.argmax(axis=0) * len(some) + np.arange(len(some))
        yield from map(batch.mixture, winners)


def _scout(cloud: Cloud, starts: Ints, k: int) -> Floats:
    """The memberships (_, k, n) that each of `_SCOUTS` makes of the best of these partitions."""
    count, scouts = len(starts), len(_SCOUTS)
    families = [family for family in _SCOUTS for _ in starts]
    batch = Batch(cloud, np.tile(memberships(starts, k), (scouts, 1, 1)), families)
    order = np.argsort(-batch.run(_FIRST_ROUNDS).icl.reshape(scouts, count), kind="stable")
    leaders = order[:, :_LEADERS] + count * np.arange(scouts)[:, None]
    scores = batch.keep(leaders.ravel()).run(_MORE_ROUNDS).icl.reshape(leaders.shape)
    best = batch.memberships[scores.argmax(axis=1) + leaders.shape[1] * np.arange(scouts)]
    partitions = [labels.tobytes() for labels in best.argmax(axis=1)]
    return np.asarray(best[sorted(set(map(partitions.index, partitions)))] / cloud.weights)


def _by_merging(table: Table, larger: Fit, known: Fit) -> Fit:
    """`known`, unless joining two of the components of a `larger` fit leads to a better one."""
    shares, k = larger.memberships, larger.k
    overlap = np.sqrt(shares) @ np.sqrt(shares).T / np.sqrt(shares.sum(axis=1) + 1e-9)
    np.fill_diagonal(overlap, -1)
    starts = []
    for first, second in np.unique(np.sort(np.c_[:k, overlap.argmax(axis=1)]), axis=0):
        joined = shares + np.outer(np.arange(k) == first, shares[second])
        starts.append(np.delete(joined, second, axis=0))
    batch = Batch(larger.cloud, np.array(starts), [larger.family] * len(starts))
    found = batch.run(2 * _FIRST_ROUNDS).best()
    if found.icl < known.icl - DECISIVE:
        return known
    return _challenge(table, found.cloud, known, found)


def _settle(table: Table, fit: Fit) -> Fit:
    """Fill the table's gaps by the fit itself, and fit again."""
    transform = fit.cloud.transform
    if transform.axes is not None or not fit.cloud.missing:
        return fit
    if fit.cloud.missing < _FEW_GAPS:
        batch = Batch(table.cloud(transform, fit.mixture), fit.memberships[None], [fit.family])
        return batch.run(_MORE_ROUNDS).best()
    for _ in range(2):
        fit = refine(table.cloud(transform, fit.mixture), fit.memberships[None])
    return fit


def _ward_trees(points: Floats) -> list[Floats]:
    """On the points as they are, half whitened (Scrucca and Raftery, 2015) and whitened."""
    from scipy.cluster.hierarchy import linkage  # Slow to import.

    # Wild points would each take a branch. Trees of a subset would miss small groups.
    directions, lengths = _whitened(points.clip(-1, 1))
    return thread_map(lambda power: linkage(directions * lengths**power, "ward"), (1, 0.5, 0))


def _cut(tree: Floats, k: int) -> Ints:
    from scipy.cluster.hierarchy import fcluster

    return np.asarray(fcluster(tree, k, "maxclust"), np.int64) - 1


def _splits(fit: Fit) -> Iterator[Ints]:
    """Halve each component across its longest axis, and across that of its least kurtosis.

    The second finds two groups that lie side by side along a longer axis (Peña and Prieto, 2001).
    """
    labels = np.where(fit.memberships.sum(axis=0) > 0.5, fit.memberships.argmax(axis=0), -1)
    for component in range(fit.k):
        rows = np.flatnonzero(labels == component)
        if len(rows) < 2 * FEWEST_POINTS:
            continue
        white = _whitened(fit.cloud.standard[rows])[0]
        fourth_moments = (white * (white**2).sum(axis=1, keepdims=True)).T @ white
        for along in (white[:, 0], white @ np.linalg.eigh(fourth_moments)[1][:, 0]):
            split = labels.copy()
            split[rows[along > 0]] = fit.k
            yield split


def _whitened(points: Floats) -> tuple[Floats, Floats]:
    """Principal components of unit length, and the length of each. There is at least one."""
    directions, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    kept = max(int((lengths > 1e-6 * lengths[0]).sum()), 1)
    return directions[:, :kept], lengths[:kept]


def _spread_starts(points: Floats, copies: Floats, k: int, rng: np.random.Generator) -> Ints:
    """For each resample, the partition around k seeds that k-means++ draws from it."""
    nearest, labels, odds = np.full(copies.shape, np.inf), np.zeros(copies.shape, np.int64), copies
    lengths = (points**2).sum(axis=1)
    for group in range(k):
        totals = np.cumsum(odds, axis=1)
        seeds = (totals > rng.random((len(odds), 1)) * totals[:, -1:]).argmax(axis=1)
        squares = lengths - 2 * points[seeds] @ points.T + lengths[seeds, None]
        labels[squares < nearest] = group
        nearest = np.minimum(nearest, squares)
        odds = copies * nearest.clip(0)
    return labels
