"""Which of the input's tables to use, and as what."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.names import is_names_table
from praxigram.readers.native.recognition import (
    Candidate,
    by_columns,
    by_name,
    model_column,
    nearly,
)
from praxigram.readers.native.typed import holds_numbers
from praxigram.readers.protocol import Reading
from praxigram.study import Omission
from praxigram.study.columns import plain_name
from praxigram.wording import listed, quoted

Chosen = dict[str, list[Candidate]]


def select(
    candidates: Sequence[Candidate], prefer: str | None, logs: Reading
) -> tuple[Chosen, list[Omission]]:
    """Sort candidates into native tables. Gives those, and why each other is passed over.

    A file that the user named is always used. One that merely lies in a folder is used if its
    name says so, or if it supplies a table that no file is named for.
    """
    chosen: Chosen = defaultdict(list)
    passed_over = []
    names = {item: by_name(item, prefer) for item in candidates}
    named = {(name, item.source.path.parent): item for item, name in names.items() if name}
    rest = []
    for item, given in names.items():
        name = given or by_columns(item, prefer)
        rival = named.get((name or "", item.source.path.parent))
        if name is None:
            rest.append(item)
        elif name == "scores" and name in logs.tables and not (given or item.source.direct):
            # Most likely a summary of those very logs, whose runs would then count twice.
            reason = "the logs give the scores; give the file itself to add it"
            passed_over.append(Omission("file", reason, (item.table.name,), "rival_table"))
        elif given or item.source.direct or rival is None:
            chosen[name].append(item)
        else:
            reason = f"{rival.table.name} is the {name} table"
            passed_over.append(Omission("file", reason, (item.table.name,), "rival_table"))

    if chosen or logs.tables:
        unused = _add_beside(rest, chosen, prefer, logs)
    else:
        unused = _add_alone(rest, chosen, prefer)
    passed_over += [_unused(item, prefer) for item in unused]
    _require_named_files(unused, chosen)
    if "scores" in chosen:
        chosen["scores"] = [_with_model_as_operator(item) for item in chosen["scores"]]
    return chosen, passed_over


def not_a_table(name: str) -> Omission:
    """The omission of a file that holds nothing known."""
    return Omission("file", "not a table or a log that Praxigram reads", (name,), "not_a_table")


def _with_model_as_operator(item: Candidate) -> Candidate:
    if (model := model_column(item)) is None:
        return item
    note = f"{item.table.name} has no operator column, so {quoted(model)} names them."
    return replace(item, chosen={**item.chosen, "operator": model}).noting(note)


def _add_beside(
    rest: Sequence[Candidate], chosen: Chosen, prefer: str | None, logs: Reading
) -> list[Candidate]:
    """Beside other usable input, take the tables that were asked for or describe its runs."""
    unused, has_runs = [], "runs" in chosen
    for item in rest:
        if item.source.direct and item.alone:
            if is_names_table(item.table.frame.columns) and item.lacks("runs"):
                raise InputError(
                    f"{item.table.name} looks like a table of names. Give it after --names, or as "
                    "names= in Python."
                )
            name = nearly(item, prefer) or "runs"
            if name == "runs" and prefer != "runs" and item.lacks("runs"):
                if not model_column(item):
                    raise InputError(
                        f"{item.table.name} has no run column, so its rows cannot be tied to the "
                        "rest of the input. Add one, or say which it is with --column run=NAME."
                    )
                name = "scores"
            chosen[name].append(item)
        elif not has_runs and _describes_runs(item, chosen, logs):
            chosen["runs"].append(item)
        else:
            unused.append(item)
    return unused


def _describes_runs(item: Candidate, chosen: Chosen, logs: Reading) -> bool:
    """Whether it gives native facts, such as grades, about runs of the rest of the input."""
    natives = item.natives("runs")
    if "run" not in natives or len(natives) < 2 or item.holds_metrics or nearly(item, None):
        return False
    known: list[pl.Series] = [frame["run"] for frame in logs.tables.values() if "run" in frame]
    for name, others in chosen.items():
        columns = ((other.table, other.natives(name).get("run")) for other in others)
        known += [table.texts(column) for table, column in columns if column]
    typed = item.table.texts(natives["run"])
    own = pl.concat([typed, typed.str.strip_suffix(".0")]).implode()
    return any(runs.is_in(own).any() for runs in known)


def _add_alone(rest: Sequence[Candidate], chosen: Chosen, prefer: str | None) -> list[Candidate]:
    """With nothing else to use, a table of numbers is a table of runs."""
    asked = [item for item in rest if item.source.direct and item.alone]
    tables = asked or [
        item
        for item in rest
        if min(item.table.frame.shape) > 1 and (holds_numbers(item.table) or nearly(item, prefer))
    ]
    shapes = {frozenset(map(plain_name, item.table.frame.columns)) for item in tables}
    if not asked and len(shapes) > 1:
        raise InputError(
            f"{listed((item.table.name for item in tables), last='or')} could each be the table "
            "of runs. Give the one that you mean alone, or name it runs."
        )
    for item in tables:
        name = nearly(item, prefer) or _wanted(item, prefer) or "runs"
        if name == "runs" and item.lacks("runs") and not holds_numbers(item.table):
            raise _not_native(item)
        chosen[name].append(_offering_scores(item) if name == "runs" and not prefer else item)
    return [item for item in rest if item not in tables]


def _offering_scores(item: Candidate) -> Candidate:
    """In a table that serves as runs, a model may as well be a vehicle's."""
    if model_column(item) is None:
        return item
    return item.noting(
        f"{item.table.name} is read as a table of runs. If it holds the scores of models, add "
        "--column operator=model."
    )


def _wanted(item: Candidate, prefer: str | None) -> str | None:
    """The command's table, if this lacks just one of its columns: the error can then name it."""
    return prefer if prefer and len(item.lacks(prefer)) == 1 and not item.holds_metrics else None


def _unused(item: Candidate, prefer: str | None) -> Omission:
    names = (item.table.name,)
    if name := nearly(item, prefer):
        reason = f"like a table of {name}, but with no {item.lacks(name)[0]} column"
        return Omission("file", reason, names, "missing_column")
    if is_names_table(item.table.frame.columns):
        reason = "a table of names; give it after --names to have it used"
        return Omission("file", reason, names, "names_table")
    if min(item.table.frame.shape) > 1 and (not item.lacks("runs") or holds_numbers(item.table)):
        reason = "not named as one of the input's tables; give the file itself to have it read"
        return Omission("file", reason, names, "unrecognised_table")
    if item.alone:
        return not_a_table(item.table.name)
    return Omission("file", "a sheet with none of the native tables", names, "unrecognised_table")


def _require_named_files(unused: Sequence[Candidate], chosen: Chosen) -> None:
    used = {item.source for items in chosen.values() for item in items}
    for item in unused:
        if item.source.direct and item.source not in used:
            raise _not_native(item)


def _not_native(item: Candidate) -> InputError:
    if item.table.frame.is_empty():
        return InputError(
            f"{item.table.name} has no rows of data. Check that it was saved in full."
        )
    return InputError(
        f"{item.table.name} has no run column and no column of numbers, so it is none of the "
        "tables that Praxigram reads. Give a log, a native table such as runs or events, or a "
        "table of numbers with a header and one row for each run."
    )
