"""Find the specimens that were digitised wrongly, and tell them from those that are just rare.

Lying far from the others is no fault. A specimen is set aside only if the way in which it differs
is one that digitising causes.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.pca import principal_components
from praxigram.shapes.procrustes import reflected, superimposed

ACTIONS = {
    "mirror_image": "reflected",
    "missing_landmark": "set aside",
    "zero_size": "set aside",
    "half_digitised": "set aside",
    "swapped_landmarks": "set aside",
    "misplaced_landmark": "set aside",
    "scrambled": "set aside",
    "rare_shape": "kept",
}

# In median distances from the median shape. Of 654 real wings, skulls and bodies in seven sets, the
# farthest lay at 3.4.
_ORDINARY, _SUSPECT, _FAR = 2.5, 3, 4
# Procrustes distances. An error under the first matters little, however alike the others are. The
# second is beyond that between any two of 167 skulls of gorillas, chimpanzees and orang-utans.
_NOTICEABLE, _GROSS = 0.08, 0.3
_FEWEST_SPECIMENS = 8
_FEWEST_LANDMARKS = 5
_LEADING_MODES = 3
# These bound the cost for each far specimen.
_MOST_SUSPECTS, _MOST_COMPARED = 12, 500


@dataclass(frozen=True)
class Fault:
    """What was found in one specimen: its row, a key of `ACTIONS`, and any landmarks to blame.

    `distance` is its Procrustes distance from the median shape, as it was given.
    """

    specimen: int
    reason: str
    distance: float
    landmarks: tuple[int, ...] = ()


def screen(points: Floats, sole: Bools) -> tuple[Floats, list[Fault]]:
    """Reflect the mirror images among complete specimens, and list them and the far ones.

    `sole` marks those that are the only one of their group, and so may be unlike all others.
    """
    reference = _median_shape(points)
    given, other = (_distances(one, reference) for one in (points, reflected(points)))
    usual = float(np.median(np.minimum(given, other)))
    # A shape that is nearly flat has a mirror image much like itself.
    flip = (2 * other < given) & (given > max(_FAR * usual, _NOTICEABLE))
    faults = [Fault(at, "mirror_image", given[at]) for at in np.flatnonzero(flip).tolist()]
    points = np.where(flip[:, None, None], reflected(points), points)
    distances = np.where(flip, other, given)
    far = distances > max(_SUSPECT * usual, _NOTICEABLE)
    if len(points) < _FEWEST_SPECIMENS or not far.any():
        return points, faults
    aligned = superimposed(points, reference).reshape(len(points), -1)
    compared = np.argsort(-distances, kind="stable")
    compared = compared[: max(_MOST_COMPARED, far.sum()) : -(-far.sum() // _MOST_COMPARED)]
    smooth = _smooth_changes(reference, aligned[~far])
    for at in np.flatnonzero(far).tolist():
        nearest = np.linalg.norm(aligned[compared[compared != at]] - aligned[at], axis=1).min()
        reason, landmarks = _slip(points[at], reference, distances[at], usual)
        has_likeness = nearest < max(distances[at] / 2, 2 * usual)
        if reason is None and not (sole[at] or has_likeness):
            reason, landmarks = _error(points[at], reference, distances[at], usual, smooth)
        if reason or distances[at] > _FAR * usual:
            faults.append(Fault(at, reason or "rare_shape", given[at], landmarks))
    return points, faults


def _distances(points: Floats, reference: Floats) -> Floats:
    return np.asarray(np.linalg.norm(superimposed(points, reference) - reference, axis=(1, 2)))


def _unit(shape: Floats) -> Floats:
    centred = shape - shape.mean(axis=0)
    return np.asarray(centred / np.linalg.norm(centred))


def _median_shape(points: Floats) -> Floats:
    """The median of the aligned specimens, all facing the way that most of them do.

    A mean would collapse if half were mirror images. It starts from the specimen whose landmarks'
    distances from the centre are the most typical, which no reflection changes.
    """
    points = points[:: -(-len(points) // _MOST_COMPARED)]
    radii = np.linalg.norm(points - points.mean(axis=1, keepdims=True), axis=2)
    radii /= np.linalg.norm(radii, axis=1, keepdims=True)
    shape = _unit(points[np.abs(radii - np.median(radii, axis=0)).sum(axis=1).argmin()])
    for _ in range(3):
        flip = _distances(reflected(points), shape) < _distances(points, shape)
        facing = np.where(flip[:, None, None], reflected(points), points)
        middle = np.median(superimposed(facing, shape), axis=0)
        shape = _unit(middle) if np.ptp(middle, axis=0).any() else shape
    # In a tie, the first specimen decides.
    return reflected(shape) if 2 * flip.sum() + flip[0] > len(flip) else shape


def _suspects(shape: Floats, reference: Floats) -> Ints:
    off = np.linalg.norm(superimposed(shape[None], reference)[0] - reference, axis=1)
    return np.argsort(-off, kind="stable")[:_MOST_SUSPECTS]


def _slip(
    shape: Floats, reference: Floats, distance: float, usual: float
) -> tuple[str | None, tuple[int, ...]]:
    """A fault that no anatomy could cause, and that several specimens may share."""
    _, place, counts = np.unique(shape, axis=0, return_inverse=True, return_counts=True)
    if (unplaced := (counts[place] > 1) | ~shape.any(axis=1)).any():
        rest = ~unplaced
        if rest.sum() < 3 or 2 * _partial_distance(shape, reference, rest) < distance:
            return "half_digitised", tuple(np.flatnonzero(unplaced).tolist())
    pairs = np.array(list(combinations(np.sort(_suspects(shape, reference)), 2)))
    orders = np.tile(np.arange(len(shape)), (len(pairs), 1))
    np.put_along_axis(orders, pairs, pairs[:, ::-1], axis=1)
    mended = _distances(shape[orders], reference)
    if mended.min() < min(distance / 2, max(_FAR * usual, distance / 5)):
        return "swapped_landmarks", tuple(pairs[mended.argmin()].tolist())
    return None, ()


def _error(
    shape: Floats, reference: Floats, distance: float, usual: float, smooth: Floats
) -> tuple[str | None, tuple[int, ...]]:
    """For a specimen like no other: whether it differs in a few landmarks alone, or at random."""
    change = (superimposed(shape[None], reference)[0] - reference).ravel()
    rough = np.linalg.norm(change - smooth @ np.linalg.lstsq(smooth, change)[0])
    if rough < max(_ORDINARY * usual, distance / 3) and rough < _GROSS / 2:
        return None, ()
    kept = np.ones(len(shape), np.bool_)
    for _ in range(min(3, 1 + len(shape) // 8) * (len(shape) >= _FEWEST_LANDMARKS)):
        suspects = np.flatnonzero(kept)[_suspects(shape[kept], _unit(reference[kept]))]
        trials = [kept & (np.arange(len(shape)) != at) for at in suspects]
        left = [_partial_distance(shape, reference, trial) for trial in trials]
        kept = trials[int(np.argmin(left))]
        if min(left) < min(distance / 2, max(_ORDINARY * usual, distance / 5)):
            return "misplaced_landmark", tuple(np.flatnonzero(~kept).tolist())
    return ("scrambled" if distance > _GROSS and rough > min(distance, _GROSS) / 2 else None), ()


def _partial_distance(shape: Floats, reference: Floats, kept: Bools) -> float:
    if not (np.ptp(shape[kept], axis=0).any() and np.ptp(reference[kept], axis=0).any()):
        return np.inf
    return float(_distances(shape[None, kept], _unit(reference[kept]))[0])


def _smooth_changes(reference: Floats, others: Floats) -> Floats:
    """Columns that span the changes which anatomy makes: stretches, bends and the leading modes.

    Few landmarks can be bent into anything, so bends need four for each term.
    """
    count, axes = reference.shape
    terms = np.column_stack([np.ones(count), reference])
    first, second = np.triu_indices(axes)
    if count >= 4 * len(first):
        terms = np.column_stack([terms, reference[:, first] * reference[:, second]])
    sample = others[:: -(-len(others) // _MOST_COMPARED)]
    modes = principal_components(sample).axes[: min(_LEADING_MODES, count // 4)]
    return np.column_stack([np.kron(terms, np.eye(axes)), modes.T])
