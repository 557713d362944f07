"""Training examples from a table of landmarks."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.differences import individual_numbers
from praxigram.shapes.examples import (
    Clusters,
    Covariate,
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
    superimposed,
    to_tangent,
)
from praxigram.shapes.screening import ACTIONS, Fault, screen
from praxigram.study import Finding, Omission, Priority
from praxigram.study.columns import plain_name
from praxigram.study.ordering import by_name
from praxigram.study.origin import with_origin
from praxigram.study.schema import SIZE
from praxigram.study.values import as_numbers
from praxigram.wording import quoted

_OWN_COLUMNS = ("specimen", "landmark", "x", "y", "z")
_FEWEST_LANDMARKS = 3
_FEWEST_SPECIMENS = 3
_MOST_LOADINGS = 20_000_000
_SIZES = (SIZE, "cs", "csize", "size")
_LOG_SIZES = tuple(f"{log}{name}" for log in ("log", "log_", "ln", "ln_") for name in _SIZES)
# Aligned landmarks have a size of 1, give or take what projecting and sliding them does.
_RESIZED = 0.05
_SAME_SIZE = 1e-3
_SET_ASIDE = {
    "half_digitised": "some of the specimen's landmarks were never placed",
    "swapped_landmarks": "two of the specimen's landmarks are swapped",
    "misplaced_landmark": "a landmark of the specimen is misplaced",
    "scrambled": "the specimen's landmarks are in no order like the others'",
}
_OUTLIERS = dict.fromkeys(("specimen", "reason", "action", "landmarks"), pl.String)


def specimen_examples(
    table: pl.DataFrame, extras: Sequence[str], *, mirror: bool, keep_outliers: bool = False
) -> Examples:
    """Align the specimens that have every landmark and every extra, and pass the checks."""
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
    lacks = [
        ("missing_landmark", "the specimen lacks a landmark", np.isnan(sizes)),
        ("zero_size", "all of the specimen's landmarks are in one place", collapsed),
    ]
    given, complete = points, np.flatnonzero(_usable(lacks, specimens, [*omissions]))
    gaps = np.asarray(np.isnan(points).any(axis=2))
    faults = [
        Fault(at, code, np.nan, tuple(np.flatnonzero(gaps[at]).tolist()))
        for code, _, rows in lacks
        for at in np.flatnonzero(rows).tolist()
    ]
    if not keep_outliers:
        points, sole = points.copy(), _sole(specimen_traits(table, columns, specimens), len(points))
        points[complete], found = screen(points[complete], sole[complete])
        faults += [replace(one, specimen=int(complete[one.specimen])) for one in found]
    for code, reason in _SET_ASIDE.items():
        rows = [one.specimen for one in faults if one.reason == code]
        lacks.append((code, reason, np.isin(np.arange(len(points)), rows)))
    lacks += [("no_extra", f"the specimen has no {n}", ~np.isfinite(values[n])) for n in names]
    kept, outliers = _usable(lacks, specimens, omissions), _outliers(faults, specimens, labels)
    points, specimens = points[kept], specimens.filter(kept)
    reflection, reference = landmark_mirror(points) if mirror else (None, consensus(points))
    traits = specimen_traits(table, columns, specimens)
    outlying, whole = given[[one.specimen for one in faults]], outliers["distance"].is_not_null()
    outlying[whole], outlying[~whole] = superimposed(outlying[whole], reference), np.nan
    log_size = _log_size(traits, sizes[kept])
    scaled = traits.table[SIZE].is_not_null().to_numpy() if SIZE in traits.table else slice(None)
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
        size=float(sizes[kept][scaled].mean()),
        outliers=outliers,
        outlying=outlying,
        log_size=log_size,
        omissions=tuple(omissions),
        notes=(
            *_outlier_findings(outliers),
            *_pairings(reflection, labels),
            *_traits_notes(traits, [*names, *([log_size.name] if log_size else [])]),
        ),
    )


def _sole(traits: Traits, count: int) -> Bools:
    """Which specimens are the only one of a group."""
    alone = (traits.table[name] for name in traits.groupings)
    marks = [(one.is_unique() & one.is_not_null()).to_numpy() for one in alone]
    return np.asarray(np.any([np.zeros(count, np.bool_), *marks], axis=0))


def _outliers(faults: Sequence[Fault], specimens: pl.Series, labels: Sequence[str]) -> pl.DataFrame:
    rows = [
        (
            specimens[one.specimen],
            one.reason,
            ACTIONS[one.reason],
            ", ".join(labels[at] for at in one.landmarks) or None,
            one.distance,
        )
        for one in faults
    ]
    return pl.DataFrame(rows, {**_OUTLIERS, "distance": pl.Float64}, orient="row").fill_nan(None)


def _outlier_findings(outliers: pl.DataFrame) -> Iterator[Finding]:
    if len(names := outliers.filter(action="reflected")["specimen"]):
        yield Finding("shape.reflected", {"specimens": names}, priority=Priority.LIMIT)
    if (rows := outliers.filter(action="set aside")).height:
        yield Finding("shape.set_aside", {"specimens": rows}, priority=Priority.LIMIT)
    if len(names := outliers.filter(action="kept")["specimen"]):
        yield Finding("shape.rare", {"specimens": names}, priority=Priority.LIMIT)


def _log_size(traits: Traits, measured: Floats) -> Covariate | None:
    """The user's column of sizes, or else the landmarks' own if those were not resized to 1."""
    numeric = {plain_name(one.name): one for one in traits.table if one.dtype.is_numeric()}
    word = next((word for word in (*_SIZES, *_LOG_SIZES) if word in numeric), None)
    if word is None and np.allclose(measured, 1, atol=_RESIZED):
        return None
    values = measured if word is None else numeric[word].cast(pl.Float64).to_numpy()
    if word not in _LOG_SIZES:
        values = np.log(np.where(values > 0, values, np.nan))
    known = values[np.isfinite(values)]
    if not len(known) or np.ptp(known) < _SAME_SIZE:
        return None
    return Covariate(SIZE if word is None else numeric[word].name, values)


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


def _pairings(mirror: Mirror | None, labels: Sequence[str]) -> Iterator[Finding]:
    if mirror is not None:
        pairs = [(labels[a], labels[b]) for a, b in enumerate(mirror.partners) if a < b]
        yield Finding("shape.mirrored", {"pairs": pairs}, priority=Priority.LIMIT)
