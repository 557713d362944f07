"""All eight measures, for one partition or for many at once."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.distances import conditioned
from praxigram.numerics.partitions import checked_points, renumbered
from praxigram.profiles.measures.quality import calinski_harabasz, connectivity, silhouette_widths
from praxigram.profiles.measures.stability import stability
from praxigram.profiles.measures.survey import survey_distances

MEASURES = ("dunn", "silhouette", "ch", "connectivity", "apn", "ad", "adm", "fom")
_LENGTHS = ("ad", "adm", "fom")


def measure_partition(
    array: ArrayLike, labels: ArrayLike, labels_without_column: ArrayLike | None = None
) -> dict[str, float | None]:
    """Give the eight measures of a partition, as R's clValid and fpc define them.

    Parameters
    ----------
    array
        Finite numbers, (n, d). They are not scaled.
    labels
        Each row's cluster, (n,), under any names.
    labels_without_column
        The clusters found without each column in turn, (d, n). The four stability measures
        need them.

    Returns
    -------
    The value of each of `MEASURES`, or None where it is undefined. AD, ADM and FOM are in the
    units of `array`; the others have none.

    Examples
    --------
    >>> measures = measure_partition([[0], [1], [5], [7]], ["a", "a", "b", "b"])
    >>> measures["dunn"], measures["apn"]
    (2.0, None)
    """
    points = checked_points(array)
    n, d = points.shape
    full = _checked_labels(labels, (n,), "labels")
    reduced = None
    if labels_without_column is not None:
        reduced = _checked_labels(labels_without_column, (d, n), "labels_without_column")[None]
    return measure_partitions(points, full, reduced, jobs=1).row(0, named=True)


def measure_partitions(
    points: Floats, labels: Ints, reduced: Ints | None, *, jobs: int | None = None
) -> pl.DataFrame:
    """Give a row of `MEASURES` for each partition, from one pass over the distances.

    Nothing is checked: `points` is (n, d), `labels` is (partitions, n), `reduced` is
    (partitions, d, n), and each partition numbers its clusters from 0 without gaps.
    """
    points, exponent = conditioned(points)
    survey = survey_distances(points, labels, jobs=jobs)
    columns = {name: np.full(len(labels), np.nan) for name in MEASURES}
    # A ratio or a length that does not fit a float comes out as not finite, and so as null.
    with np.errstate(all="ignore"):
        for row, (own, sums) in enumerate(zip(labels, survey.sums, strict=True)):
            if not 1 < sums.shape[1] < len(points):
                continue
            columns["silhouette"][row] = silhouette_widths(sums, own).mean()
            columns["connectivity"][row] = connectivity(survey.neighbours, own)
            if survey.diameters[row] > 0:
                columns["dunn"][row] = survey.gaps[row] / survey.diameters[row]
                columns["ch"][row] = calinski_harabasz(points, own)
            if reduced is not None:
                for name, value in stability(points, sums, own, reduced[row]).items():
                    columns[name][row] = np.ldexp(value, exponent) if name in _LENGTHS else value
    return pl.DataFrame(columns).select(pl.when(pl.all().is_finite()).then(pl.all()))


def _checked_labels(labels: ArrayLike, shape: tuple[int, ...], name: str) -> Ints:
    remedy = f"Give an array of shape {shape}, with a number or a name in every place."
    try:
        given = np.asarray(labels)
        if given.shape == shape and not (given != given).any():
            return np.stack([renumbered(row) for row in np.atleast_2d(given)])
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read ({error}). {remedy}") from error
    problem = "a missing value" if given.shape == shape else f"shape {given.shape}"
    raise InputError(f"{name} has {problem}. {remedy}")
