"""Check a base and its extras, and reduce them to what their eigenvalues depend on."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats

MOST_EXTRAS = 1000
MOST_DIMENSIONS = 5000

_CELLS_AT_ONCE = 2**18
_EPSILON = float(np.finfo(float).eps)
_LARGEST_VALUE = 1e150


@dataclass(frozen=True)
class Columns:
    """The d columns of a base and its extras, the base's first.

    Attributes
    ----------
    factor
        (rank, d): its transpose times itself is the correlation matrix.
    spreads
        (d,): standard deviations, with the divisor n - 1. A constant column has exactly 0.
    width
        The number of columns in the base.
    """

    factor: Floats
    spreads: Floats
    width: int

    @property
    def extras(self) -> int:
        """The number of extra columns."""
        return len(self.spreads) - self.width


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """Read any dense array of real numbers."""
    if scipy.sparse.issparse(values):
        raise InputError(f"{name} is sparse. Give a dense array, from its toarray().")
    try:
        given = np.asarray(values)
        numbers = np.asarray(given.real, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers, in rows of one length: {error}") from None
    if np.iscomplexobj(given):
        raise InputError(f"Complex data not supported: give {name} as real numbers.")
    return numbers


def as_table(values: ArrayLike, name: str) -> Floats:
    """Read an (n, columns) array of finite numbers."""
    table = as_numbers(values, name)
    if table.ndim != 2:
        raise InputError(
            f"{name} has the shape {table.shape}. Reshape your data to a row for each example "
            "and a column for each parameter."
        )
    if table.size and not (table.min() >= -_LARGEST_VALUE and table.max() <= _LARGEST_VALUE):
        row, column = np.unravel_index((np.abs(table) <= _LARGEST_VALUE).argmin(), table.shape)
        raise InputError(
            f"{name}[{row}, {column}] is {table[row, column]}. Drop or fill the rows that hold "
            f"NaN, inf or a number beyond {_LARGEST_VALUE:g}."
        )
    return table


def summarise(base: ArrayLike | None, extras: ArrayLike) -> Columns:
    """Reduce n rows to at most d, in time linear in n and in memory that does not grow with it."""
    right = as_table(extras, "extras")
    left = right[:, :0] if base is None else as_table(base, "base")
    _check_sizes(left, right)
    low = np.append(left.min(axis=0), right.min(axis=0))
    high = np.append(left.max(axis=0), right.max(axis=0))
    # A column that varies only in its last bits is a constant that met rounding.
    varies = high - low > 16 * _EPSILON * np.maximum(np.abs(low), np.abs(high))
    units = np.where(varies, high - low, np.inf)
    reduce = _from_covariance if len(right) > len(low) else _from_rows
    factor, lengths = reduce(left, right, low, units)
    spreads = lengths * (high - low) / np.sqrt(len(right) - 1)
    return Columns(factor * varies, spreads, left.shape[1])


def _check_sizes(base: Floats, extras: Floats) -> None:
    rows, width = len(extras), base.shape[1] + extras.shape[1]
    if len(base) != rows:
        raise InputError(
            f"The base has {len(base):,} rows and the extras have {rows:,}. "
            "Give both a row for each example."
        )
    if rows < 2:
        raise InputError(f"Nothing varies in {rows} sample(s). Give at least 2 rows.")
    if not width:
        raise InputError(
            f"There are 0 feature(s) (shape={extras.shape}) while a minimum of 1 is required. "
            "Give a column."
        )
    if extras.shape[1] > MOST_EXTRAS or min(rows, width) > MOST_DIMENSIONS:
        raise InputError(
            f"{rows:,} rows of {width:,} columns are too many to scale. Give at most "
            f"{MOST_EXTRAS:,} extras, and at most {MOST_DIMENSIONS:,} of either rows or columns."
        )


def _from_covariance(
    base: Floats, extras: Floats, low: Floats, units: Floats
) -> tuple[Floats, Floats]:
    """The factor, and each centred column's length, by the update of Chan, Golub and LeVeque."""
    mean, scatter = np.zeros(len(low)), np.zeros((len(low), len(low)))
    step = max(_CELLS_AT_ONCE // len(low), len(low))
    for seen in range(0, len(extras), step):
        rows = (np.hstack([base[seen : seen + step], extras[seen : seen + step]]) - low) / units
        centre = rows.mean(axis=0)
        rows -= centre
        part = len(rows) / (seen + len(rows))
        scatter += rows.T @ rows + seen * part * np.outer(centre - mean, centre - mean)
        mean += part * (centre - mean)
    lengths = np.sqrt(scatter.diagonal())
    divisors = np.where(lengths > 0, lengths, 1.0)
    values, vectors = np.linalg.eigh(scatter / np.outer(divisors, divisors))
    real = values > len(low) * _EPSILON * values[-1]
    return (vectors[:, real] * np.sqrt(values[real])).T, lengths


def _from_rows(base: Floats, extras: Floats, low: Floats, units: Floats) -> tuple[Floats, Floats]:
    """The same from the Gram matrix, for fewer rows than columns."""
    rows = (np.hstack([base, extras]) - low) / units
    rows -= rows.mean(axis=0)
    lengths = np.linalg.norm(rows, axis=0)
    rows /= np.where(lengths > 0, lengths, 1.0)
    values, vectors = np.linalg.eigh(rows @ rows.T)
    return vectors[:, values > len(rows) * _EPSILON * values[-1]].T @ rows, lengths


def narrowed(block: Floats) -> Floats:
    """A block of a factor with no more columns than rows, which gives the same eigenvalues."""
    if block.shape[1] <= len(block):
        return block
    return np.asarray(np.linalg.qr(block.T, mode="r"), dtype=float).T
