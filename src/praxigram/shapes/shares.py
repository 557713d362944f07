"""How much of the variation in shape goes with size (allometry), and with each grouping."""

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components
from praxigram.shapes.differences import PERMUTATIONS
from praxigram.shapes.examples import Examples
from praxigram.stats.arrays import codes, group_means, group_sums
from praxigram.stats.inference import permutation_p

_SCHEMA = {
    "term": pl.String,
    "kind": pl.String,
    "specimens": pl.Int64,
    "share": pl.Float64,
    "own_share": pl.Float64,
    "p": pl.Float64,
}
_FEWEST_SPECIMENS = 5
# These bound the cost, as those of the test of groups do.
_MOST_COLUMNS, _MOST_UNITS, _MOST_AXES = 100, 2000, 50


def find_shares(examples: Examples, differences: pl.DataFrame, *, seed: int) -> pl.DataFrame:
    """Regress the aligned landmarks on log size, and on each grouping that was tested.

    Returns
    -------
    term, kind ("size" or "groups"), specimens, the `share` that it explains alone, the `own_share`
    that it adds to all the other terms, and p.
    """
    if (traits := examples.traits) is None:
        return pl.DataFrame(schema=_SCHEMA)
    shapes = examples.points.reshape(len(examples.points), -1)
    rows, terms = [], []
    if (size := examples.log_size) and (
        known := np.isfinite(size.values)
    ).sum() >= _FEWEST_SPECIMENS:
        x, y = size.values[known], shapes[known]
        share = 1 - _unexplained(y, [x[:, None]]) / _unexplained(y, [])
        p = _slope_p(y, x, codes(examples.clusters.numbers[known]), np.random.default_rng(seed))
        rows.append([size.name, "size", len(x), share, None, p])
        terms.append(size.values)
    for name, specimens, share, p in differences["column", "specimens", "share", "p"].rows():
        rows.append([name, "groups", specimens, share, None, p])
        terms.append(traits.table[name].rank("dense").cast(pl.Float64).to_numpy())
    complete = np.isfinite(terms).all(axis=0) if terms else np.zeros(0, np.bool_)
    width = sum(len(np.unique(t)) for row, t in zip(rows, terms, strict=True) if row[1] == "groups")
    if len(terms) > 1 and width <= _MOST_COLUMNS and complete.sum() > width + 2:
        y = shapes[complete]
        blocks = [
            t[complete, None] if row[1] == "size" else 1.0 * (t[complete, None] == np.unique(t))
            for row, t in zip(rows, terms, strict=True)
        ]
        left, total = _unexplained(y, blocks), _unexplained(y, [])
        for at, row in enumerate(rows):
            row[4] = max(_unexplained(y, blocks[:at] + blocks[at + 1 :]) - left, 0) / total
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _unexplained(shapes: Floats, blocks: list[Floats]) -> float:
    design = np.column_stack([np.ones(len(shapes)), *blocks])
    left = shapes - design @ np.linalg.lstsq(design, shapes)[0]
    return max(float((left**2).sum()), np.finfo(float).tiny)


def _slope_p(shapes: Floats, size: Floats, owners: Ints, rng: np.random.Generator) -> float:
    """Whether shape goes with size, with whole individuals as the evidence.

    Their sizes are shuffled. Where they grow, so that size varies mostly within them, the sign of
    each one's own trend is flipped instead.
    """
    shapes = principal_components(shapes[:: -(-len(shapes) // _MOST_UNITS)]).project(shapes)
    shapes, means = shapes[:, :_MOST_AXES], group_means(size, owners)
    growth = size - means[owners]
    units = rng.permutation(len(means))[:_MOST_UNITS]
    if 2 * growth.var() > size.var():
        trends = group_sums(shapes * growth[:, None], owners)[units]
        weights = np.ones(len(units))
        drawn = rng.choice([-1.0, 1.0], (PERMUTATIONS, len(units)))
    else:
        trends = group_means(shapes, owners)[units]
        weights = means[units] - means[units].mean()
        drawn = rng.permuted(np.tile(weights, (PERMUTATIONS, 1)), axis=1)
    return float(
        permutation_p(((weights @ trends) ** 2).sum(), ((drawn @ trends) ** 2).sum(axis=1))
    )
