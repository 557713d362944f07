"""Whether groups of specimens differ in mean shape: a Procrustes ANOVA by permutation."""

import numpy as np
import polars as pl
import scipy

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components
from praxigram.shapes.examples import Examples, Traits
from praxigram.stats.arrays import codes, group_means
from praxigram.stats.inference import LEVEL, adjust, permutation_p

PERMUTATIONS = 1999
MOST_GROUPINGS = 10
_MOST_UNITS = 2000
_MOST_AXES = 50
_SHUFFLES_AT_ONCE = 100
_SCHEMA = {
    "column": pl.String,
    "groups": pl.Int64,
    "specimens": pl.Int64,
    "share": pl.Float64,
    "p": pl.Float64,
    "shuffled": pl.String,
    "within": pl.String,
    "confounded_with": pl.String,
    "lone_groups": pl.Int64,
}


def find_differences(examples: Examples, *, seed: int) -> pl.DataFrame:
    """Test each grouping of the specimens, on their shape alone.

    Returns
    -------
    column, groups, specimens, the `share` of the variation that lies between the groups, p, what
    was `shuffled` and `within` which columns, the columns that it is `confounded_with`, how many
    `lone_groups` of one took no part, and whether it `differs`, by p_adjusted (Holm's).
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
            between = (group_means(centred, groups)[groups] ** 2).sum()
            share = between / max((centred**2).sum(), np.finfo(float).tiny)
            test = _test(leading, traits, name, np.random.default_rng(seed))
            rows.append((name, count, len(groups), share, *test))
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    adjusted = adjust(table["p"].to_numpy(), control="fwer")
    return table.with_columns(differs=adjusted < LEVEL, p_adjusted=adjusted)


def individual_numbers(traits: Traits) -> Ints:
    """Number each specimen's individual. A specimen that names none is one by itself."""
    own = np.arange(traits.table.height)
    if traits.individual is None:
        return own
    named = _numbered(traits.table[traits.individual])
    return codes(np.where(named > 0, -named, own))


def _test(
    shapes: Floats, traits: Traits, name: str, rng: np.random.Generator
) -> tuple[float, str, str | None, str | None, int]:
    """The p value, what was shuffled, within what, what was not held fixed, and the lone groups."""
    known = traits.table[name].is_not_null().to_numpy()
    shapes, owners = shapes[known], codes(individual_numbers(traits)[known])
    labels = {one: _numbered(traits.table[one])[known] for one in traits.groupings[:MOST_GROUPINGS]}
    groups, shuffled = labels.pop(name), "specimen"
    strata, within, confounded = np.zeros_like(groups), [], []
    if traits.individual and _varies_within(groups, owners):
        strata, within = owners, [traits.individual]
    elif traits.individual:
        first, shuffled = np.unique(owners, return_index=True)[1], traits.individual
        labels = {one: of[first] for one, of in labels.items() if not _varies_within(of, owners)}
        shapes, groups, strata = group_means(shapes, owners), groups[first], strata[first]
    for other, values in labels.items():
        finer = codes(strata * (values.max() + 1) + values)
        if not _varies_within(groups, finer):
            confounded.append(other)
        elif finer.max() > strata.max():
            strata = finer
            within.append(other)
    if traits.individual in within:
        # An individual's replicates in one group are no independent evidence of a change.
        cells = codes(owners * (groups.max() + 1) + groups)
        first = np.unique(cells, return_index=True)[1]
        shapes = group_means(shapes - group_means(shapes, strata)[strata], cells)
        groups, strata = groups[first], owners[first]
    rows = rng.permutation(len(groups))
    if traits.individual in within:
        rows = rows[np.argsort(rng.permutation(owners.max() + 1)[strata[rows]], kind="stable")]
    rows = rows[:_MOST_UNITS]
    # A group of one shows no variance, so its mean cannot be told from its spread.
    sizes = np.bincount(groups[rows])
    rows, p = rows[sizes[groups[rows]] > 1], 1.0
    if (sizes > 1).sum() > 1:
        p = _p_value(shapes[rows], groups[rows], codes(strata[rows]), rng)
    lone = int((sizes == 1).sum())
    return p, shuffled, ", ".join(within) or None, ", ".join(confounded) or None, lone


def _p_value(shapes: Floats, groups: Ints, strata: Ints, rng: np.random.Generator) -> float:
    """Shuffle the labels within strata, whose means are first taken out.

    Shuffles give every group the same spread, but the test errs most where small groups vary most.
    So they are also scored with variances in inverse proportion to size, and the larger p counts.
    """
    order = np.argsort(strata, kind="stable")
    shapes = (shapes - group_means(shapes, strata)[strata])[order]
    groups, strata = codes(groups[order]), strata[order]
    sizes = np.bincount(groups)
    spreads = np.array([np.ones(len(sizes)), np.sqrt(sizes.max() / sizes)])
    shuffled = []
    for done in range(0, PERMUTATIONS, _SHUFFLES_AT_ONCE):
        lots = rng.random((min(_SHUFFLES_AT_ONCE, PERMUTATIONS - done), len(strata)))
        shuffled.append(_brown_forsythe(shapes, groups, np.argsort(strata + lots), spreads))
    observed = _brown_forsythe(shapes, groups, np.arange(len(groups))[None], spreads)[0, 0]
    return float(permutation_p(observed, np.concatenate(shuffled)).max())


def _brown_forsythe(shapes: Floats, groups: Ints, orders: Ints, spreads: Floats) -> Floats:
    """F / (1 + F) as (orders, spreads), for centred shapes.

    The labels go to the rows of each order, and each group is multiplied by its spread. Each has
    its own variance in Brown and Forsythe's F. With Goodall's pooled one, a small group that
    varies widely would pass for one with another mean.
    """
    sizes, squares = np.bincount(groups), (shapes**2).sum(axis=1)
    members = orders[:, np.argsort(groups)].ravel()
    bounds = np.r_[0, np.tile(sizes, len(orders)).cumsum()]
    summing = scipy.sparse.csr_array(
        (np.ones(len(members)), members, bounds), (len(bounds) - 1, len(groups))
    )
    sums = np.asarray(summing @ shapes).reshape(len(orders), len(sizes), -1)
    of_means = (sums**2).sum(axis=2) / sizes
    within = (summing @ squares).reshape(of_means.shape) - of_means
    variances = within / (sizes - 1)
    between = of_means @ spreads.T**2 - ((spreads @ sums) ** 2).sum(axis=2) / len(groups)
    total = between + (variances * (1 - sizes / len(groups))) @ spreads.T**2
    return np.asarray(between / np.maximum(total, np.finfo(float).tiny))


def _varies_within(values: Ints, strata: Ints) -> bool:
    return len(np.unique(strata * (values.max() + 1) + values)) > len(np.unique(strata))


def _numbered(column: pl.Series) -> Ints:
    """From 1, with 0 for an empty cell."""
    return column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
