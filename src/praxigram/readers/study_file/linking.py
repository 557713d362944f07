"""Put the parts that sources gave into one reading: name their runs, and tie them together."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.readers.merge import join_runs, stack, stack_typed
from praxigram.readers.native.combine import count_copies_once
from praxigram.readers.native.linking import since_run_starts
from praxigram.readers.positions import by_individual
from praxigram.readers.protocol import Reading
from praxigram.readers.study_file.cells import MOMENTS
from praxigram.readers.study_file.kinds import with_own_names
from praxigram.readers.study_file.sources import PART, Part, restarts
from praxigram.readers.tabular import Table
from praxigram.study.checks import check_table
from praxigram.study.columns import match_columns, plain_name
from praxigram.study.omission import Omission
from praxigram.study.origin import FILE, LINE, places, with_clock
from praxigram.study.schema import OF_RUNS, RUN_KEYS, SCHEMAS
from praxigram.study.values import as_ordinal
from praxigram.wording import listed, quoted

_WHO = ("operator", "task", "trial")
_OF_ONE_RUN = ("events", "trials", "steps", "signals", "tracker_events", "tracks")
_ROW = "__row__"


def is_sheet(part: Part) -> bool:
    """Whether it describes runs without naming them, and so is tied to them by who did what."""
    return part.table == "runs" and "run" not in part.frame.columns


def assemble(parts: Sequence[Part], labels: Mapping[Path, str]) -> tuple[Reading, list[Part]]:
    """The tables of all parts but sheets, and the parts with their final accounts.

    `labels` has each file's path within the input.
    """
    parts = _individuals_together(parts, labels)
    ids = _file_ids([part for part in parts if _runs_by_file(part)], labels)
    linked: list[Part] = []
    for part in sorted(_spelled_alike(parts), key=_runs_by_file):
        if _runs_by_file(part):
            part = _aligned(_named_by_file(part, ids), linked)
        linked.append(_by_factors(part))
    linked = _from_run_starts(linked)
    frames: dict[str, list[pl.DataFrame]] = defaultdict(list)
    facts, notes = [], []
    for at, part in enumerate(linked):
        frame = part.frame.drop(PART)
        if part.table in _OF_ONE_RUN and "run" in frame.columns:
            about, linked[at] = _about_runs(part)
            facts.append(about)
            notes += _on_restarts(part)
        if part.table == "events":
            frame = with_own_names(frame)
        if not is_sheet(part):
            frames[part.table].append(_with_factors(frame, part) if part.table == "runs" else frame)
    tables = {name: stack_typed(own) for name, own in frames.items()}
    omissions = [omission for part in parts for omission in part.omissions]
    notes = [*(note for part in parts for note in part.notes), *notes]
    if "events" in tables and len(set(tables["events"].columns) & {"run", "time"}) == 2:
        once = count_copies_once(tables["events"])
        tables["events"] = once.tables["events"]
        omissions += once.omissions
        notes += once.notes
    if given := frames.get("runs"):
        checked = [check_table(frame, SCHEMAS["runs"]) for frame in _by_layout(given)]
        omissions += (omission for one in checked for omission in one.omissions)
        facts += (one.frame for one in checked)
    if facts:
        tables["runs"] = _one_row_each(facts)
    return Reading(tables, tuple(omissions), tuple(notes)), linked


def _spelled_alike(parts: Sequence[Part]) -> Iterator[Part]:
    """A column that some files head ALTITUDE and others Altitude takes its first spelling."""
    first: dict[tuple[str, str], str] = {}
    for part in parts:
        own = (name for name in part.frame.columns if name in part.account.columns)
        usual = {name: first.setdefault((part.table, plain_name(name)), name) for name in own}
        new = {name: other for name, other in usual.items() if other not in part.frame.columns}
        new = {name: other for name, other in new.items() if [*new.values()].count(other) == 1}
        columns = {header: new.get(name, name) for header, name in part.account.columns.items()}
        yield replace(
            part,
            frame=part.frame.rename(new),
            account=replace(part.account, columns=columns),
            factors=tuple(new.get(name, name) for name in part.factors),
        )


def _individuals_together(parts: Sequence[Part], labels: Mapping[Path, str]) -> list[Part]:
    """Make a run of each folder of files that hold one individual's track each."""
    single = [
        part
        for part in parts
        if part.table == "tracks"
        and "id" not in part.by_path
        and not _varying(part.frame, ["id"], [PART])
    ]
    names = _file_ids(single, labels)
    placed = dict(zip(names, by_individual(list(names.values())), strict=True))
    return [_placed(part, placed) if part in single else part for part in parts]


def _placed(part: Part, placed: Mapping[Table, tuple[str, str]]) -> Part:
    frame, named = part.frame, "id" in part.frame.columns
    each = pl.DataFrame([placed[file] for file in part.stack.parts], ["run", "id"], orient="row")
    each = each.drop(frame.columns, strict=False)
    frame = frame.with_columns(cells.gather(frame[PART]) for cells in each)
    if named and frame.select("run", "id", PART).unique().drop(PART).is_duplicated().any():
        return part  # The files are one individual's several runs.
    added = {name: "the folder" if name == "run" else "the file" for name in each.columns}
    note = f"Each file is one individual in {part.stack.name}, and those of a folder make a run."
    return replace(
        part,
        frame=frame,
        account=replace(part.account, added={**added, **part.account.added}),
        notes=(*part.notes, *[note] * ("run" in added)),
    )


def _runs_by_file(part: Part) -> bool:
    """Files of one individual each are one run between them."""
    return part.table in _OF_ONE_RUN and "run" not in part.frame and "id" not in part.by_path


def _file_ids(parts: Sequence[Part], labels: Mapping[Path, str]) -> dict[Table, str]:
    """Each file's path without its suffix, below the folder that the files of its table share."""
    ids = {}
    for table in {part.table for part in parts}:
        files = [file for part in parts if part.table == table for file in part.stack.parts]
        paths = {file.path: labels.get(file.path, file.name) for file in files}
        shared = posixpath.commonpath([posixpath.dirname(p).lstrip("/") for p in paths.values()])
        names = {key: p.lstrip("/").removeprefix(shared).lstrip("/") for key, p in paths.items()}
        stems = {key: posixpath.splitext(n.removesuffix(".gz"))[0] for key, n in names.items()}
        stems = stems if len(set(stems.values())) == len(stems) else names
        sheets = Counter(path for path, _ in {(file.path, file.sheet) for file in files})
        for file in files:
            ids[file] = stems[file.path] + f" {file.sheet}" * (sheets[file.path] > 1)
    return ids


def _varying(frame: pl.DataFrame, names: Sequence[str], within: Sequence[str]) -> list[str]:
    """Those of some columns that have more than one value in some group."""
    present = [name for name in names if name in frame.columns and name not in within]
    if not present:
        return []
    counts = frame.group_by(within).agg(col(present).drop_nulls().n_unique())
    return [name for name in present if (counts[name] > 1).any()]


def _named_by_file(part: Part, ids: Mapping[Table, str]) -> Part:
    frame = part.frame
    files = pl.Series([ids[file] for file in part.stack.parts]).gather(frame[PART])
    more = _varying(frame, [name for name in _WHO if name not in part.by_path], [PART])
    run = pl.concat_str(pl.lit(files), *more, separator=" ", ignore_nulls=True) if more else files
    added = {"run": f"the file{''.join(f' and {name}' for name in more)}"}
    account = replace(part.account, added={**added, **part.account.added})
    return replace(part, frame=frame.with_columns(run=run), account=account)


def _who(frame: pl.DataFrame, keys: Sequence[str]) -> list[pl.Series]:
    """The columns that say whose run it is, as text in which trial 01 is trial 1."""
    return [(as_ordinal(frame[k]) if k == "trial" else frame[k]).cast(pl.String) for k in keys]


def _shared(frame: pl.DataFrame, other: pl.DataFrame) -> list[str]:
    return [key for key in _WHO if all(key in one and one[key].count() for one in (frame, other))]


def _aligned(part: Part, earlier: Sequence[Part]) -> Part:
    """Give its runs the ids that another table has for the same operator, task and trial."""
    frame = part.frame
    for other in (one.frame for one in earlier if one.table != part.table and "run" in one.frame):
        if "operator" in (keys := _shared(frame, other)):
            ours, theirs = (
                pl.DataFrame([runs["run"], *_who(runs, keys)]).filter(pl.len().over(keys) == 1)
                for runs in (one.select("run", *keys).unique() for one in (frame, other))
            )
            same = ours.join(theirs, on=keys).filter(col("run").is_unique())
            frame = frame.with_columns(col("run").replace(same["run"], same["run_right"]))
    return replace(part, frame=frame)


def _by_factors(part: Part) -> Part:
    """Each level of a factor that varies within a run makes a run of its own."""
    frame = part.frame
    if part.table not in _OF_ONE_RUN or "run" not in frame.columns:
        return part
    stated = [name for name in part.factors if name not in part.account.added]
    if not (varying := _varying(frame, stated, [key for key in RUN_KEYS if key in frame])):
        return part
    levels = (pl.lit(f"{name}=") + col(name).cast(pl.String) for name in varying)
    run = pl.concat_str("run", *levels, separator=" ", ignore_nulls=True)
    return replace(part, frame=frame.with_columns(run=pl.when(col("run").is_not_null()).then(run)))


def _from_run_starts(parts: list[Part]) -> list[Part]:
    """Count times of day from each run's earliest, in all tables alike."""
    timed = [p for p in parts if p.table in _OF_ONE_RUN and set(MOMENTS) & set(p.frame.columns)]
    if not (clocked := [part for part in timed if part.clock]):
        return parts
    tables = {part.table for part in clocked}
    if other := next((part for part in timed if part.table not in tables), None):
        raise InputError(
            f"{clocked[0].stack.name} gives times of day, which cannot be set against the seconds "
            f"in {other.stack.name}. Give both by one clock."
        )
    frames = [with_clock(p.frame) if p.table == "tracks" else p.frame for p in clocked]
    _, frames = since_run_starts(frames, [MOMENTS] * len(clocked))
    note = "The times of day in {} are counted from each run's earliest."
    counted = {
        part: replace(part, frame=frame, notes=(*part.notes, note.format(part.stack.name)))
        for part, frame in zip(clocked, frames, strict=True)
    }
    return [counted.get(part, part) for part in parts]


def _on_restarts(part: Part) -> list[str]:
    time = next((name for name in MOMENTS[:2] if name in part.frame.columns), None)
    run = [key for key in (*RUN_KEYS, "id") if key in part.frame.columns]
    if time is None or part.clock or not restarts(part.frame, time, [PART, *run]):
        return []
    return [
        f"In {part.stack.name}, the {time} falls back within a run, and its rows are put in order "
        "of time. If a new run begins there, name the column of the run or the trial."
    ]


def _with_factors(frame: pl.DataFrame, part: Part) -> pl.DataFrame:
    """A factor's levels are no measure, even if they are numbers."""
    plain = [name for name in part.factors if frame.schema.get(name) == pl.String]
    return frame.with_columns(col(plain).cast(pl.Categorical))


def _about_runs(part: Part) -> tuple[pl.DataFrame, Part]:
    """A part's runs, with its stated columns and its text where these have one value in each."""
    frame, keys = part.frame, [key for key in RUN_KEYS if key in part.frame.columns]
    native = {column.name for column in SCHEMAS[part.table].columns}
    texts = [n for n, kind in frame.schema.items() if kind == pl.String and n not in native]
    of_runs = match_columns(texts, SCHEMAS["runs"], source=part.stack.name).renames
    asked = [*part.stated, *part.factors]
    offered = list(dict.fromkeys([*asked, *(name for name in texts if name not in of_runs)]))
    varying = _varying(frame, offered, keys)
    steady = [
        name
        for name in offered
        if name not in varying and frame[name].drop_nulls().n_unique() > (name not in asked)
    ]
    trial = ["trial"] if "trial" in frame.columns else []
    runs = frame.drop_nulls("run").group_by(keys, maintain_order=True)
    facts = runs.agg(col(*trial, *steady, FILE, LINE).drop_nulls().first())
    account = replace(part.account, about_runs=tuple(name for name in steady if name in asked))
    return _with_factors(facts, part), replace(part, account=account)


def _by_layout(frames: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    alike = defaultdict(list)
    for frame in frames:
        alike[frozenset(frame.columns)].append(frame)
    return [stack(group) for group in alike.values()]


def _one_row_each(facts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Merge what several tables say of runs. The later of two values wins."""
    runs = stack(facts)
    owners = [key for key in RUN_KEYS[1:] if key in runs.columns]
    if len(facts) > 1:
        # A table that leaves out the operator or the task means the only one that the id has.
        for key in owners:
            only = col(key).drop_nulls().n_unique().over("run") == 1
            runs = runs.with_columns(
                col(key).fill_null(pl.when(only).then(col(key).min().over("run")))
            )
    return runs.group_by("run", *owners, maintain_order=True).agg(pl.all().drop_nulls().last())


def with_sheets(reading: Reading, sheets: Sequence[Part]) -> Reading:
    """Add sheets without run ids. A row describes every run of its operator, task and trial.

    With no other runs, the sheets that have the most of those columns are the runs.
    """
    groups = _by_layout([_with_factors(part.frame.drop(PART), part) for part in sheets])
    groups.sort(key=lambda frame: -len(set(_WHO) & set(frame.columns)))
    for sheet in groups:
        known = _known_runs(reading)
        if known.is_empty():
            reading = replace(reading, tables={**reading.tables, "runs": _numbered(sheet)})
        else:
            reading = _with_sheet(reading, sheet, known)
    return reading


def _numbered(sheet: pl.DataFrame) -> pl.DataFrame:
    """Name runs by who did what, if that tells them apart, and otherwise by their rows."""
    if keys := [col(key).cast(pl.String) for key in _WHO if key in sheet.columns]:
        ids = sheet.select(pl.concat_str(keys, separator=" ")).to_series()
        if ids.is_unique().all() and not ids.has_nulls():
            return sheet.with_columns(run=ids)
    return sheet.with_columns(run=pl.int_range(1, pl.len() + 1).cast(pl.String))


def _known_runs(reading: Reading) -> pl.DataFrame:
    frames = (reading.tables[name] for name in ("runs", *OF_RUNS) if name in reading.tables)
    said = [
        f.select(k for k in ("run", *_WHO) if k in f).unique(maintain_order=True)
        for f in frames
        if "run" in f
    ]
    return _one_row_each(said).drop_nulls("run") if said else pl.DataFrame()


def _with_sheet(reading: Reading, sheet: pl.DataFrame, known: pl.DataFrame) -> Reading:
    file = sheet[FILE][0] if sheet.height else "A sheet"
    if not (keys := _shared(sheet, known)):
        raise InputError(
            f"{file} has no run column, and shares no operator, task or trial with the rest of "
            "the input, so its rows cannot be tied to runs. Name one of those under columns."
        )
    rows = sheet.with_columns(_who(sheet, keys)).with_row_index(_ROW)
    if (twins := rows.drop_nulls(keys).filter(pl.struct(keys).is_duplicated())).height:
        twins = twins.join(twins.head(1), on=keys, how="semi").head(2)
        raise InputError(
            f"{' and '.join(places(twins, 'runs'))} have the same {listed(keys)}, and nothing else "
            "ties them to the runs of the logs. Give both a run or a trial."
        )
    identity = [key for key in RUN_KEYS if key in known.columns]
    runs = known.with_columns(_who(known, keys)).select(dict.fromkeys([*identity, *keys]).keys())
    runs = runs.drop(name for name in runs.columns if not runs[name].count())
    tied = runs.join(
        rows.drop(set(runs.columns) - set(keys), strict=False), on=keys, maintain_order="left"
    )
    strays = rows.join(tied, on=_ROW, how="anti", maintain_order="left")
    if tied.is_empty() and strays.height:
        theirs, ours = (" ".join(map(str, one.select(keys).row(0))) for one in (rows, runs))
        raise InputError(
            f"No row of {file} has the {listed(keys)} of any run: it has {quoted(theirs)}, and the "
            f"rest of the input has {quoted(ours)}. Spell them alike, or rename them under values."
        )
    tied = tied.drop(_ROW, *({"trial"} & set(keys)))
    if (before := reading.tables.get("runs")) is not None:
        shared = [key for key in RUN_KEYS if key in before and key in runs and before[key].count()]
        tied = join_runs(before, tied, shared)
    reason = f"no run has its {listed(keys)}"
    lost = [Omission("row", reason, places(strays, "runs"), "unknown_run")] * bool(strays.height)
    tables = {**reading.tables, "runs": tied}
    return replace(reading, tables=tables, omissions=(*reading.omissions, *lost))
