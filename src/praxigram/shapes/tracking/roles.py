"""Which rows of the tracks are the group's members, and which its driver."""

import shlex
from dataclasses import dataclass

import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools
from praxigram.study import Finding, Priority
from praxigram.study.schema import UNIQUE_PART
from praxigram.wording import counted, listed, quoted

_NO_ROLE = ""


@dataclass(frozen=True)
class Roles:
    """The rows of the members and of the driver, and their names as the tracks spell them."""

    member_rows: Bools
    driver_rows: Bools | None
    members: str | None
    driver: str | None
    notes: tuple[Finding, ...]


def assign_roles(tracks: pl.DataFrame, *, driver: str | None, members: str | None) -> Roles:
    """Find the driver by role or id, and the members by role: by default, the most numerous."""
    role = pl.col("role").fill_null(_NO_ROLE) if "role" in tracks.columns else pl.lit(_NO_ROLE)
    rows = tracks.select("id", role=role)
    roles = sorted(rows["role"].unique())
    driving, driver_name = pl.repeat(False, pl.len()), None
    if driver is not None:
        driving, driver_name = _find_driver(rows, roles, driver)
    sizes = _sizes(rows.with_columns(tracks["run"]).filter(~driving))
    if members is not None and not any(_alike(roles, members)):
        raise InputError(
            f"The tracks have no role {quoted(members)} to take as the members. {_choices(roles)}"
        )
    # The corners of an arena may outnumber its animals.
    largest = max(sizes, key=lambda name: (name != UNIQUE_PART, sizes[name]), default="")
    wanted = largest if members is None else members
    spellings = _alike(roles, wanted)
    if _plain(wanted) not in sizes:
        raise InputError(
            f"With {quoted(driver)} as the driver, no members are left. Name another role, or one "
            f"individual's id, as the driver. {_choices(roles)}"
        )
    belonging = pl.col("role").is_in(spellings) & ~driving
    notes = []
    if others := [name for name in sizes if name != _plain(wanted)]:
        fewest = min(filter(None, others), key=sizes.__getitem__, default=None)
        values = {
            "members": {"role": spellings[0]},
            "others": [{"role": _alike(roles, name)[0]} for name in others],
            "likely_driver": fewest if driver is None else None,
            "argument": shlex.quote(fewest or ""),
        }
        notes.append(Finding("shape.other_roles", values, priority=Priority.HINT))
    return Roles(
        rows.select(belonging).to_series().to_numpy(),
        None if driver is None else rows.select(driving).to_series().to_numpy(),
        spellings[0] or None,
        driver_name,
        tuple(notes),
    )


def _find_driver(rows: pl.DataFrame, roles: list[str], driver: str) -> tuple[pl.Expr, str]:
    if any(spellings := _alike(roles, driver)):
        return pl.col("role").is_in(spellings), spellings[0]
    ids = sorted(rows["id"].unique())
    if spellings := [driver] if driver in ids else _alike(ids, driver):
        return pl.col("id").is_in(spellings), spellings[0]
    raise InputError(
        f"The tracks have no role or id {quoted(driver)} to take as the driver. {_choices(roles)} "
        f"They have {counted(len(ids), 'id')}: {listed(map(quoted, ids))}."
    )


def _sizes(rows: pl.DataFrame) -> dict[str, int]:
    """The individuals of each role, summed over runs, in alphabetical order."""
    sizes: dict[str, int] = {}
    individuals = rows.lazy().unique().group_by("role").len().collect(engine="streaming")
    for role, size in individuals.iter_rows():
        sizes[_plain(role)] = sizes.get(_plain(role), 0) + size
    return dict(sorted(sizes.items()))


def _plain(name: str) -> str:
    return name.strip().casefold()


def _alike(names: list[str], wanted: str) -> list[str]:
    return [name for name in names if _plain(name) == _plain(wanted)]


def _choices(roles: list[str]) -> str:
    if given := [quoted(role) for role in roles if role]:
        return f"Their roles are {listed(given, most=12)}."
    return "They give no roles: add a role column."
