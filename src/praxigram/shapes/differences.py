"""Whether groups of specimens differ in shape: Goodall's test, by permutation."""

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components
from praxigram.shapes.examples import Examples, Traits

PERMUTATIONS = 1999
MOST_GROUPINGS = 10
_MOST_UNITS = 2000
_MOST_AXES = 50
_RISK = 0.05
_SCHEMA = {
    "column": pl.String,
    "groups": pl.Int64,
    "specimens": pl.Int64,
    "share": pl.Float64,
    "p": pl.Float64,
    "shuffled": pl.String,
    "within": pl.String,
    "confounded_with": pl.String,
}


def find_differences(examples: Examples, *, seed: int) -> pl.DataFrame:
    """Test each grouping of the specimens, on their shape alone.

    Returns
    -------
    column, groups, specimens, the `share` of the variation that lies between the groups, p, what
    was `shuffled` and `within` which columns, the columns that it is `confounded_with`, and
    whether it `differs` (Bonferroni, at 5%).
    """
    rows, traits = [], examples.traits
    if traits and traits.groupings:
        shapes = examples.points.reshape(len(examples.points), -1)
        # Axes that no label had a say in keep the test exact, and bound its cost.
        space = principal_components(shapes[:: -(-len(shapes) // _MOST_UNITS)])
        leading = space.project(shapes)[:, :_MOST_AXES]
        for name in traits.groupings[:MOST_GROUPINGS]:
            known = traits.table[name].is_not_null().to_numpy()
            groups = _numbered(traits.table[name])[known]
            centred, count = shapes[known] - shapes[known].mean(axis=0), len(np.unique(groups))
            share = _between_squares(centred, groups) / max(
                (centred**2).sum(), np.finfo(float).tiny
            )
            test = _test(leading, traits, name, np.random.default_rng(seed))
            rows.append((name, count, len(groups), share, *test))
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    return table.with_columns(differs=pl.col("p") * len(rows) <= _RISK)


def individual_numbers(traits: Traits) -> Ints:
    """Number each specimen's individual. A specimen that names none is one by itself."""
    own = np.arange(traits.table.height)
    if traits.individual is None:
        return own
    named = _numbered(traits.table[traits.individual])
    return _renumbered(np.where(named > 0, -named, own))


def _test(
    shapes: Floats, traits: Traits, name: str, rng: np.random.Generator
) -> tuple[float, str, str | None, str | None]:
    """The p value, what was shuffled, within what, and what could not be held fixed."""
    known = traits.table[name].is_not_null().to_numpy()
    shapes, owners = shapes[known], _renumbered(individual_numbers(traits)[known])
    labels = {one: _numbered(traits.table[one])[known] for one in traits.groupings[:MOST_GROUPINGS]}
    groups, shuffled = labels.pop(name), "specimen"
    strata, within, confounded = np.zeros_like(groups), [], []
    if traits.individual and _varies_within(groups, owners):
        strata, within = owners, [traits.individual]
    elif traits.individual:
        first, shuffled = np.unique(owners, return_index=True)[1], traits.individual
        labels = {one: of[first] for one, of in labels.items() if not _varies_within(of, owners)}
        shapes, groups, strata = _means(shapes, owners), groups[first], strata[first]
    for other, values in labels.items():
        finer = _renumbered(strata * (values.max() + 1) + values)
        if not _varies_within(groups, finer):
            confounded.append(other)
        elif finer.max() > strata.max():
            strata = finer
            within.append(other)
    rows = rng.permutation(len(groups))
    if traits.individual in within:
        rows = rows[np.argsort(rng.permutation(owners.max() + 1)[owners[rows]], kind="stable")]
    rows = rows[:_MOST_UNITS]
    p = _p_value(shapes[rows], groups[rows], _renumbered(strata[rows]), rng)
    return p, shuffled, ", ".join(within) or None, ", ".join(confounded) or None


def _p_value(shapes: Floats, groups: Ints, strata: Ints, rng: np.random.Generator) -> float:
    shapes = shapes - _means(shapes, strata)[strata]
    order = np.argsort(strata, kind="stable")
    shapes, groups, strata = shapes[order], groups[order], strata[order]
    by_group, sizes = np.argsort(groups), np.unique(groups, return_counts=True)[1]
    starts = sizes.cumsum() - sizes

    def between(rows: Ints) -> float:
        return float(
            (np.add.reduceat(shapes[rows[by_group]], starts) ** 2).sum(axis=1) @ (1 / sizes)
        )

    # A shuffle that only renames the groups must tie, whatever the rounding.
    seen = between(np.arange(len(groups))) * (1 - 1e-9)
    shuffles = (np.argsort(strata + rng.random(len(strata))) for _ in range(PERMUTATIONS))
    return (1 + sum(between(rows) >= seen for rows in shuffles)) / (1 + PERMUTATIONS)


def _between_squares(centred: Floats, groups: Ints) -> float:
    groups = _renumbered(groups)
    return float((_means(centred, groups) ** 2).sum(axis=1) @ np.bincount(groups))


def _means(shapes: Floats, groups: Ints) -> Floats:
    sizes = np.bincount(groups)
    sums = np.add.reduceat(shapes[np.argsort(groups, kind="stable")], sizes.cumsum() - sizes)
    return np.asarray(sums / sizes[:, None])


def _varies_within(values: Ints, strata: Ints) -> bool:
    return len(np.unique(strata * (values.max() + 1) + values)) > len(np.unique(strata))


def _numbered(column: pl.Series) -> Ints:
    """From 1, with 0 for an empty cell."""
    return column.rank("dense").fill_null(0).to_numpy().astype(np.int64)


def _renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
