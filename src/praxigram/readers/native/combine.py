"""Make one native table of all the files that hold a part of it, counting copies once."""

from collections.abc import Mapping
from shlex import quote

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.accounts import SAMPLE_ROWS, Account
from praxigram.readers.merge import join_runs, stack
from praxigram.readers.native.recognition import PEOPLE, Candidate, by_name
from praxigram.readers.native.stacks import Stacks
from praxigram.readers.native.typed import exactly_typed, mostly_numbers
from praxigram.readers.protocol import Reading
from praxigram.study.checks import check_table
from praxigram.study.chunks import cut_like
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.geography import named_as_degrees
from praxigram.study.omission import Omission
from praxigram.study.origin import FILE, LINE, places
from praxigram.study.schema import RUN_KEYS, Schema
from praxigram.wording import counted, listed, quoted

# Outside a table of runs, a name is as often that of a thing.
_PEOPLE = (*PEOPLE, "name")
# These name people if each of their values recurs, even as numbers.
_RECURRING = ("worker", "learner", "user", "person", "respondent", "candidate", "patient", "driver")


def combine(stacks: Stacks, schema: Schema, accounts: list[Account], *, alone: bool) -> Reading:
    """Type each part and stack them. Runs tables that add columns to each other are joined.

    The account of each is added to `accounts`. `alone` says that the input has no other table.
    """
    parts: dict[Candidate, pl.DataFrame] = {}
    omissions = list(stacks.copies)
    notes: list[str] = []
    for item in stacks.candidates:
        parts[item], remarks = _native_frame(item, stacks, schema, alone=alone)
        omissions += item.table.omissions
        notes += remarks
        accounts.append(_account(item, schema, parts[item]))
    if not any(frame.height for frame in parts.values()):
        name = stacks.candidates[0].table.parts[0].name
        raise InputError(f"{name} has a header but no rows. Check that it was saved in full.")
    if schema.name == "runs":
        frame = _join_or_stack(parts, stacks, schema, omissions)
    else:
        _refuse_shared_runs(parts, stacks)
        frame = stacks.in_order(parts)
    if schema.name == "events":
        once = count_copies_once(frame)
        frame = once.tables["events"]
        omissions += once.omissions
        notes += once.notes
    return Reading({schema.name: frame}, tuple(omissions), tuple(notes))


def _account(item: Candidate, schema: Schema, frame: pl.DataFrame) -> Account:
    table = item.table
    how = "its name" if item.role is None and by_name(item, None) else "its columns"
    columns = dict(zip(table.frame.columns, frame.columns, strict=False))
    files = tuple(part.name for part in table.parts)
    return Account(files, how, schema.name, columns, sample=table.frame.head(SAMPLE_ROWS))


def _native_frame(
    item: Candidate, stacks: Stacks, schema: Schema, *, alone: bool
) -> tuple[pl.DataFrame, list[str]]:
    table, match = item.table, item.match(schema)
    names = {name: match.renames.get(name, name) for name in table.frame.columns}
    notes = [*table.notes, *match.notes]
    if len({*names.values(), FILE, LINE}) < len(names) + 2:
        raise InputError(f"{table.name} has two columns that would take one name. Rename one.")
    # Beside other input, a guess would overrule the operators and tasks that it gives.
    if schema.name == "runs" and alone:
        notes += [*_settle_level(item, names), *_choose_operator_column(item, names)]
    if schema.name == "runs" and "run" not in names.values():
        notes.append(_choose_run_column(item, names))
    elif schema.name == "events" and schema.missing(set(names.values())) == ["kind"]:
        raise _no_kind(item, names)
    elif schema.missing(set(names.values())):
        # Checked file by file, because stacking would fill the missing column with empty cells.
        check_table(pl.DataFrame({**dict.fromkeys(names.values()), FILE: table.name}), schema)
    native = {column.name: column for column in schema.columns}
    model = table.frame.to_series()
    frame = pl.DataFrame(
        [
            cut_like(exactly_typed(table, old, native.get(new)), model).alias(new)
            for old, new in names.items()
        ]
    )
    if schema.name == "tracks":
        frame = frame.rename(named_as_degrees(frame, names))
    if schema.name == "runs" and "run" not in frame.columns:
        number = (pl.int_range(1, pl.len() + 1) - table.spread(table.bounds[:-1])).cast(pl.String)
        if len(stacks.files) > 1:
            sources = ((part, stacks.files[part].source) for part in table.parts)
            labels = [f"{s.label}{part.name.removeprefix(s.name)} " for part, s in sources]
            number = pl.lit(table.spread(labels)) + number
        frame = frame.with_columns(run=number)
    return frame.with_columns(table.origin()), notes


def _no_kind(item: Candidate, names: dict[str, str]) -> InputError:
    """A log of what was done, and when, looks like events but is more often steps."""
    own = {new: quote(old) for old, new in names.items()}
    rename = "give the table the name steps, and " if by_name(item, None) else ""
    return InputError(
        f"{item.table.name} lacks the column 'kind', which every events table needs. It has "
        f"{listed(map(quoted, names), most=12)}. If each row is a step or action, {rename}add "
        f"--column step={own.get('label', 'NAME')} --column start={own['time']} to the command. "
        "For events, add a column kind that holds interaction, waypoint or alert in each row, "
        "or name one that does with --column kind=NAME."
    )


def _settle_level(item: Candidate, names: dict[str, str]) -> list[str]:
    """A column called level is the task, unless fractions show it to be a measure."""
    table = item.table
    old = next((old for old, new in names.items() if new == "task"), "")
    chosen = map(plain_name, item.chosen.values())
    if plain_name(old) != "level" or "level" in chosen or not mostly_numbers(table.texts(old)):
        return []
    numbers, _ = table.split_numbers(old)
    # Levels such as 1.1 and 1.2 recur, as readings seldom do.
    if (numbers % 1 != 0).any() and 2 * numbers.n_unique() > len(numbers):
        names[old] = f"{old}_value"
        return [f"In {table.name}, {quoted(old)} holds readings, and is read as {names[old]}."]
    return [f"In {table.name}, {quoted(old)} is the task. If it is a measure, rename it."]


def _choose_operator_column(item: Candidate, names: dict[str, str]) -> list[str]:
    """Let a column of people's names be the operator, if no other is. Gives any note on it."""
    table = item.table
    free = {plain_name(old): old for old, new in names.items() if new == old}
    if "operator" in names.values():
        return []
    worded = (free[word] for word in _PEOPLE if word in free)
    found = [old for old in worded if (t := table.texts(old)).count() and not mostly_numbers(t)]
    coded = (old for plain, old in free.items() if plain.removesuffix("_id") in _RECURRING)
    for old in (*found, *(old for old in coded if _recurs(table.texts(old)))):
        names[old] = "operator"
        return [f"{table.name} has no operator column, so {quoted(old)} names them."]
    return []


def _recurs(ids: pl.Series) -> bool:
    """Whether there are several values, none a fraction, and most rows share theirs."""
    ids = ids.drop_nulls()
    return 2 < ids.n_unique() <= len(ids) / 2 and not ids.str.contains(r"^\d*[.,]\d+$").any()


def _choose_run_column(item: Candidate, names: dict[str, str]) -> str:
    """Let a column that identifies the rows be the run, if there is one. Gives the note on it."""
    table = item.table
    for old, new in names.items():
        if is_id_name(new):
            ids = table.texts(old)
            # An id need only be unique within its file.
            file = table.spread(np.arange(len(table.parts))).alias(FILE)
            distinct = pl.DataFrame([file, ids]).n_unique()
            if not ids.has_nulls() and distinct in (
                len(ids),
                table.frame.hstack([file]).n_unique(),
            ):
                names[old] = "run"
                return f"{table.name} has no run column, so {quoted(old)} names its runs."
    return f"{table.name} has no run column, so its runs are numbered by row, from 1."


def _join_or_stack(
    parts: Mapping[Candidate, pl.DataFrame],
    stacks: Stacks,
    schema: Schema,
    omissions: list[Omission],
) -> pl.DataFrame:
    alike: dict[frozenset[str], dict[Candidate, pl.DataFrame]] = {}
    for item, frame in parts.items():
        alike.setdefault(frozenset(frame.columns), {})[item] = frame
    runs, *others = map(stacks.in_order, alike.values())
    for other in others:
        shared = set(runs.columns) & set(other.columns) - {FILE, LINE}
        keys = [key for key in RUN_KEYS if key in shared]
        if shared == set(keys) and not runs.select(keys).is_duplicated().any():
            checked = check_table(other, schema)
            omissions += checked.omissions
            runs = join_runs(runs, checked.frame, keys)
        else:
            runs = stack([runs, other])
    return runs


def _refuse_shared_runs(parts: Mapping[Candidate, pl.DataFrame], stacks: Stacks) -> None:
    """Files of one name that share a run are two copies, or two runs under one id."""
    stems = {part: item.stem.casefold() for part, item in stacks.files.items()}
    if len(set(stems.values())) == len(stems):
        return
    mentions = {
        item: frame.select(
            *(
                key if key in frame.columns else pl.lit(None, pl.String).alias(key)
                for key in RUN_KEYS
            ),
            FILE,
            stem=item.table.spread([stems[part] for part in item.table.parts]),
        )
        for item, frame in parts.items()
    }
    runs = stacks.in_order(mentions).drop_nulls("run").unique(maintain_order=True)
    first = pl.col(FILE).first().over("stem", *RUN_KEYS)
    shared = runs.select(first.alias("first"), FILE, "run").filter(pl.col("first") != pl.col(FILE))
    if shared.height:
        earlier, later, run = shared.row(0)
        raise InputError(
            f"{earlier} and {later} both have a run {quoted(run)}. "
            "If these are two runs, give each its own id or add an operator column. "
            "If they are one, remove a file or join the two."
        )


def count_copies_once(events: pl.DataFrame) -> Reading:
    """Leave out the further copies of a run all of whose events repeat.

    Other equal rows stay, with a note: two clicks can fall in one tick of the clock.
    """
    suspect = _may_repeat(events.drop(FILE, LINE))
    if not suspect.any():
        return Reading({"events": events})
    rows = events.filter(suspect)
    repeat = ~rows.select(pl.struct(pl.exclude(FILE, LINE)).is_first_distinct()).to_series()
    whole = _in_wholly_suspect_runs(events, suspect)
    surplus = pl.repeat(False, rows.height, eager=True)
    surplus.scatter(whole, _surplus(rows[whole].drop(FILE, LINE)))

    twins = rows.filter(repeat & ~surplus)
    notes = tuple(
        f"Each repeat of an earlier row counts as a separate event: {counted(twins.height, 'row')}"
        f", from {first}. Remove any that are copies."
        for first in places(twins.head(1), "events")
    )
    if not surplus.any():
        return Reading({"events": events}, (), notes)
    copies = places(rows.filter(surplus), "events")
    kept = pl.repeat(True, events.height, eager=True).scatter(suspect.arg_true(), ~surplus)
    omission = Omission("row", "part of a second copy of its run", copies, "duplicate")
    return Reading({"events": events.filter(kept)}, (omission,), notes)


def _may_repeat(cells: pl.DataFrame) -> pl.Series:
    """Which rows share their hash with another. Only these few need comparing cell by cell."""
    hashes = cells.hash_rows()
    ordered = np.sort(hashes.to_numpy())
    shared = np.extract(ordered[1:] == ordered[:-1], ordered[1:])
    return hashes.is_in(pl.Series(shared).implode())


def _in_wholly_suspect_runs(events: pl.DataFrame, suspect: pl.Series) -> pl.Series:
    """The positions, among the suspect rows, of those whose run has no other rows."""
    keys = events.select(key for key in RUN_KEYS if key in events.columns)
    rows = keys.filter(suspect)
    nearby = keys["run"].is_in(rows["run"].unique().implode(), nulls_equal=True)
    cleared = keys.filter(nearby & ~suspect).lazy().unique()
    whole = rows.lazy().with_row_index().join(cleared, keys.columns, "anti", nulls_equal=True)
    return whole.collect(engine="streaming")["index"].sort()


def _surplus(cells: pl.DataFrame) -> pl.Series:
    """Which rows belong to a further copy of their run."""
    run = [key for key in RUN_KEYS if key in cells.columns]
    size, nth, fewest = pl.col("size"), pl.col("nth"), pl.col("size").min().over(run)
    rows = cells.select(
        *run,
        "time",
        size=pl.len().over(cells.columns),
        nth=pl.int_range(pl.len()).over(cells.columns),
    ).with_columns(fewest=fewest, spread=pl.col("time").n_unique().over(run) > 1)
    copied = (size % pl.col("fewest") == 0).all().over(run) & pl.col("spread")
    return rows.select(copied & (nth >= size // pl.col("fewest"))).to_series()
