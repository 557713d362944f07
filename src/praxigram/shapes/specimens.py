"""Training examples from a table of landmarks."""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.differences import individual_numbers
from praxigram.shapes.examples import (
    Clusters,
    Examples,
    Traits,
    check_numeric,
    chosen_names,
    column_covariate,
    specimen_traits,
)
from praxigram.shapes.procrustes import (
    Mirror,
    centroid_sizes,
    consensus,
    landmark_mirror,
    look_reflected,
    to_tangent,
)
from praxigram.study import Finding, Omission, Priority
from praxigram.study.ordering import by_name
from praxigram.study.origin import with_origin
from praxigram.study.values import as_numbers
from praxigram.wording import quoted

SIZE = "centroid_size"
_OWN_COLUMNS = ("specimen", "landmark", "x", "y", "z")
_FEWEST_LANDMARKS = 3
_FEWEST_SPECIMENS = 3
_MOST_LOADINGS = 20_000_000


def specimen_examples(table: pl.DataFrame, extras: Sequence[str], *, mirror: bool) -> Examples:
    """Align the specimens that have every landmark and every extra."""
    columns = [name for name in table.columns if name not in _OWN_COLUMNS]
    numeric = [name for name in columns if table[name].dtype.is_numeric()]
    names = chosen_names(extras, [*numeric, SIZE], columns)
    specimens = _distinct(table["specimen"])
    owners = _positions(table["specimen"], specimens)
    labels, points, omissions = _coordinates(table, owners, len(specimens))
    sizes = centroid_sizes(points)
    values = {
        name: _per_specimen(table, name, owners, specimens) if name in columns else sizes
        for name in names
    }
    collapsed = np.ptp(points, axis=1).max(axis=1) == 0
    faults = [
        ("missing_landmark", "the specimen lacks a landmark", np.isnan(sizes)),
        ("zero_size", "all of the specimen's landmarks are in one place", collapsed),
        *(("no_extra", f"the specimen has no {n}", ~np.isfinite(values[n])) for n in names),
    ]
    kept = _usable(faults, specimens, omissions)
    points, specimens = points[kept], specimens.filter(kept)
    reflection, reference = landmark_mirror(points) if mirror else (None, consensus(points))
    traits = specimen_traits(table, columns, specimens)
    return Examples(
        keys=specimens.to_frame(),
        labels=labels,
        points=to_tangent(points, reference),
        extras=tuple(column_covariate(name, values[name][kept]) for name in names),
        clusters=Clusters(
            individual_numbers(traits) if traits.individual else np.arange(len(points)),
            "individual" if traits.individual else "specimen",
        ),
        traits=traits,
        mirror=reflection,
        reference=reference,
        size=float(sizes[kept].mean()),
        omissions=tuple(omissions),
        notes=(
            *_reflections(specimens.filter(look_reflected(points, reference)), reflection, labels),
            *_traits_notes(traits, names),
        ),
    )


def _distinct(names: pl.Series) -> pl.Series:
    return by_name(names.unique().to_frame(), names.name).to_series()


def _positions(names: pl.Series, among: pl.Series) -> Ints:
    places = names.replace_strict(among, np.arange(len(among)), default=-1, return_dtype=pl.Int64)
    return places.to_numpy()


def _coordinates(
    table: pl.DataFrame, owners: Ints, specimens: int
) -> tuple[tuple[str, ...], Floats, list[Omission]]:
    """The landmarks' names, and (specimens, landmarks, dimensions) with NaN for gaps."""
    # In three dimensions a flat shape could be turned over, which would be a reflection.
    solid = "z" in table.columns and table["z"].drop_nulls().n_unique() > 1
    places = table.select("x", "y", *["z"] * solid).to_numpy()
    every = _distinct(table["landmark"])
    marks = _positions(table["landmark"], every)
    # One misspelt landmark must not cost every other specimen its place.
    usual = 2 * np.bincount(marks, ~np.isnan(places).any(axis=1)) >= specimens
    count, width = int(usual.sum()), int(usual.sum()) * places.shape[1]
    if count < _FEWEST_LANDMARKS:
        raise InputError(
            f"A shape needs {_FEWEST_LANDMARKS} landmarks, but most specimens share only {count}. "
            "Give each landmark one name, and all its coordinates, in every specimen."
        )
    if min(specimens, width) * width > _MOST_LOADINGS:
        raise InputError(
            f"A model of {specimens:,} specimens with {count:,} landmarks would hold more than "
            f"{_MOST_LOADINGS:,} numbers. Use fewer landmarks."
        )
    points = np.full((specimens, count, places.shape[1]), np.nan)
    rows = usual[marks]
    points[owners[rows], (np.cumsum(usual) - 1)[marks[rows]]] = places[rows]
    rare = tuple(f"landmark {name}" for name in every.filter(~usual))
    omission = Omission("value", "fewer than half the specimens have it", rare, "rare_landmark")
    return tuple(every.filter(usual)), points, [omission] if rare else []


def _per_specimen(table: pl.DataFrame, name: str, owners: Ints, specimens: pl.Series) -> Floats:
    """A column's value for each specimen. It need only be written on one of its rows."""
    check_numeric(table[name])
    cells = as_numbers(with_origin(table), name, "landmarks").to_numpy()
    given = ~np.isnan(cells)
    values = np.full(len(specimens), np.nan)
    values[owners[given]] = cells[given]
    if (clash := given & (cells != values[owners])).any():
        raise InputError(
            f"The column {quoted(name)} has several values for the specimen "
            f"{quoted(specimens[int(owners[clash][0])])}. An extra needs one for each specimen."
        )
    return values


def _usable(
    faults: Sequence[tuple[str, str, Bools]], specimens: pl.Series, omissions: list[Omission]
) -> Bools:
    """Which specimens have none of the faults. The others are added to `omissions`."""
    kept = np.ones(len(specimens), bool)
    for code, reason, fault in faults:
        if (lost := kept & fault).any():
            items = tuple(f"specimen {name}" for name in specimens.filter(lost))
            omissions.append(Omission("value", reason, items, code))
            kept &= ~fault
    if kept.sum() < _FEWEST_SPECIMENS:
        raise InputError(
            f"A shape model needs {_FEWEST_SPECIMENS} complete specimens, and the landmarks table "
            f"has {kept.sum()}. " + "".join(f"{one}. " for one in omissions) + "Add specimens."
        )
    return kept


def _traits_notes(traits: Traits, extras: Sequence[str]) -> Iterator[Finding]:
    if traits.individual:
        yield Finding("shape.individuals", subject=traits.individual, priority=Priority.LIMIT)
    used = {traits.individual, *traits.groupings, *extras}
    numeric = (one for one in traits.table if one.dtype.is_numeric() and one.n_unique() > 1)
    if spare := [one.name for one in numeric if one.name not in used]:
        values = {"columns": spare, "argument": shlex.quote(spare[0])}
        yield Finding("shape.spare_columns", values, priority=Priority.HINT)


def _reflections(
    reflected: pl.Series, mirror: Mirror | None, labels: Sequence[str]
) -> Iterator[Finding]:
    if len(reflected):
        yield Finding("shape.reflected", {"specimens": reflected}, priority=Priority.ALERT)
    if mirror is not None:
        pairs = [(labels[a], labels[b]) for a, b in enumerate(mirror.partners) if a < b]
        yield Finding("shape.mirrored", {"pairs": pairs}, priority=Priority.LIMIT)
