"""Find the study file of an input, and read the files that its sources name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers import walk
from praxigram.readers.folder_names import printable
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.study_file.fields import exploded, has_all, list_columns, stacks
from praxigram.readers.study_file.language import (
    FILE_NAME,
    IGNORED,
    Choice,
    Place,
    Source,
    StudyFile,
    load,
)
from praxigram.readers.study_file.patterns import captures, pattern_of, placeholders
from praxigram.readers.study_file.sources import Job, Part, read_stack
from praxigram.readers.tabular import Table, read_many
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import SCHEMAS
from praxigram.wording import did_you_mean, listed, nearest, quoted


@dataclass(frozen=True)
class Found:
    """The study file of an input, if it has one.

    Attributes
    ----------
    paths
        It, and any copies of it.
    labels
        Each file's path within the folder that the patterns start from.
    whole
        Whole folders were given, so every source must have files.
    """

    file: StudyFile | None
    paths: tuple[Path, ...]
    labels: Mapping[Path, str]
    whole: bool


def find_study_file(
    asked: str | Path | None, given: Sequence[Path], sources: Sequence[walk.Source]
) -> Found:
    """The file that was asked for, or else the one in the input or beside its files."""
    inside = [s.path for s in sources if s.path.name.lower() == FILE_NAME]
    direct = [s.path for s in sources if s.direct]
    roots = [path for path in given if path not in set(direct)] if len(direct) < len(given) else []
    whole, beside = bool(roots), {path.parent / FILE_NAME for path in direct}
    if asked is not None:
        paths = [Path(asked) / FILE_NAME if Path(asked).is_dir() else Path(asked)]
    elif inside:
        paths = [path for path in inside if path.parent in roots or path in direct] or inside
        roots = [*(path.parent for path in paths), *roots] if roots else []
    else:
        paths = [path for path in beside if len(beside) == 1 and not roots and path.is_file()]
    files = [load(path) for path in paths]
    if len({file.text for file in files}) > 1:
        raise InputError(
            f"{listed(paths, most=3)} differ. Give one of their folders, or choose with --study."
        )
    folders = [f"{root.as_posix()}/".removeprefix("./") for root in roots]
    labels = {s.path: printable(_within(s, folders, paths)) for s in sources}
    file = files[0] if files else None
    if file and asked is None and not inside and file.says.source:
        # One that merely lies beside the files counts only if it speaks of them.
        patterns = (pattern for source in file.says.source for pattern in source.files or ["**"])
        if not any(captures(pattern, list(labels.values()), paths=True) for pattern in patterns):
            file, paths = None, []
    return Found(file, tuple(paths), labels, whole)


def _within(source: walk.Source, folders: Sequence[str], study_files: Sequence[Path]) -> str:
    text = source.path.as_posix()
    if not source.direct:
        return text.removeprefix(
            next((folder for folder in folders if text.startswith(folder)), "")
        )
    for home in (path.absolute().parent for path in study_files):
        if source.path.absolute().is_relative_to(home):
            return source.path.absolute().relative_to(home).as_posix()
    return source.path.name


def read_stated(
    found: Found, sources: Sequence[walk.Source], options: ReadOptions
) -> tuple[list[Part], set[Path], list[Omission]]:
    """What the sources make of their files, the files that they claim, and those they pass over."""
    if found.file is None or not found.file.says.source:
        return [], set(), []
    places = [found.file.place / "source" / at for at in range(len(found.file.says.source))]
    jobs = [
        job_of(source, place, str(place), options, _matched(source, place, found, sources))
        for source, place in zip(found.file.says.source, places, strict=True)
    ]
    names = {source.path: source.name for source in sources}
    ignored = {
        path
        for job in jobs
        if job.source.table == IGNORED and not job.source.sheet
        for path in job.taken
    }
    wanted = {path: names[path] for job in jobs for path in job.taken if path not in ignored}
    loaded = read_many(wanted)
    parts, taken = list[Part](), set[Table]()
    omissions = [
        Omission("file", f"{FILE_NAME} ignores it", (names[p],), "ignored") for p in sorted(ignored)
    ]
    for job in jobs:
        tables = list(
            _tables(job, {p: loaded[p] for p in job.taken if p not in ignored}, omissions)
        )
        taken |= set(tables)
        if job.source.table != IGNORED:
            parts += (read_stack(job, stack) for stack in stacks(_rows(tables, job)))
    claimed = {table.path for table in taken}
    sheets = [
        t.name
        for p in claimed
        for own in [loaded[p]]
        if isinstance(own, list)
        for t in own
        if t not in taken
    ]
    if sheets:
        omissions.append(
            Omission(
                "file",
                f"a sheet that {FILE_NAME} does not name",
                tuple(sorted(sheets)),
                "unrecognised_table",
            )
        )
    empty = {
        path for path, own in loaded.items() if isinstance(own, InputError) and _is_empty(path)
    }
    return parts, claimed | ignored | empty, omissions


def job_of(
    source: Source,
    place: Place,
    how: str,
    options: ReadOptions,
    taken: Mapping[Path, Mapping[str, str]] | None = None,
) -> Job:
    """A source with the caller's options, in which `--column` has the last word.

    Without files `taken` by the user's own patterns, it is Praxigram's source, and so lenient.
    """
    native = {c.name for c in SCHEMAS[source.table].columns} if source.table in SCHEMAS else set()
    chosen = {plain_name(name): (Choice(first=(own,)),) for name, own in options.columns.items()}
    columns = source.columns | {name: own for name, own in chosen.items() if name in native}
    source = source.model_copy(update={"columns": columns})
    return Job(source, place, how, taken or {}, lenient=taken is None, factors=options.factors)


def _matched(
    source: Source, place: Place, found: Found, sources: Sequence[walk.Source]
) -> dict[Path, dict[str, str]]:
    """The files of a source, each with the values that its path gives."""
    labels = [found.labels[one.path] for one in sources]
    values: dict[str, dict[str, str]] = {}
    for pattern in source.files or ["**"]:
        fitting = captures(pattern, labels, paths=True)
        if not fitting and found.whole and source.table != IGNORED:
            raise (place / "files").error(
                f"no file matches {quoted(pattern)}. {_nearest(pattern, labels)}"
            )
        values = fitting | values
    pairs = zip(sources, labels, strict=True)
    return {one.path: values[label] for one, label in pairs if label in values}


def _nearest(pattern: str, labels: Sequence[str]) -> str:
    """The most similar pattern that some files do fit, with some of those files."""
    groups: dict[object, list[str]] = {}
    for label in labels:
        folder, _, name = label.rpartition("/")
        kind = name.lower().rpartition(".")[2]
        for key in ((folder, kind, name.count("_")), (folder, kind), (label.count("/"), kind)):
            groups.setdefault(key, []).append(label)
    wanted = placeholders(pattern)
    offers: dict[str, list[str]] = {}
    for group in sorted(groups.values(), key=len, reverse=True)[:30]:
        folder, name = group[0].rpartition("/")[0], pattern.rpartition("/")[2]
        suffix = group[0].rpartition(".")[2]
        moved = f"{folder}/{name}".lstrip("/")
        for offer in (moved, f"{moved.rpartition('.')[0]}.{suffix}", pattern_of(group, wanted)):
            if offer and (fitting := list(captures(offer, group, paths=True))):
                offers.setdefault(offer, fitting)
    if not (best := nearest(pattern, offers, least=0)):
        return "The input has no other file."
    return f"Did you mean {quoted(best, most=120)}? That matches {listed(offers[best], most=2)}."


def _is_empty(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size


def _tables(
    job: Job, loaded: Mapping[Path, list[Table] | InputError], omissions: list[Omission]
) -> Iterator[Table]:
    """The tables of a source. Unless it picks them by their columns, each file must be readable."""
    source, count = job.source, 0
    for path, tables in loaded.items():
        if isinstance(tables, InputError):
            if _is_empty(path):
                omissions.append(Omission("file", "it has no row to read", (path.name,), "no_rows"))
            elif not source.match:
                raise tables
            continue
        if source.sheet and any(table.sheet for table in tables):
            sheets = [str(table.sheet) for table in tables]
            if not (named := captures(source.sheet, sheets, paths=False)):
                remedy = did_you_mean(source.sheet, sheets)
                problem = f"{path.name} has no sheet {quoted(source.sheet)}. {remedy}"
                raise (job.place / "sheet").error(problem)
            tables = [table for table in tables if table.sheet in named]
        for table in tables:
            if source.rows or has_all(source.match, table.frame.columns):
                count += 1
                yield table
    if source.match and loaded and not count:
        raise (job.place / "match").error("no file has all of these columns. Check their names.")


def _rows(tables: Sequence[Table], job: Job) -> Iterator[Table]:
    """The tables with their lists made rows. A file in which the list is missing has no rows."""
    path = job.source.rows
    if path is None:
        yield from tables
        return
    opened = {table: exploded(table, path) for table in tables}
    if tables and not any(opened.values()):
        lists = dict.fromkeys(name for table in tables[:20] for name in list_columns(table))
        raise (job.place / "rows").error(
            f"{tables[0].name} has no list at {quoted(path)}. {did_you_mean(path, lists)}"
        )
    model = next((one for one in opened.values() if one and one.frame.height), None)
    for table, one in opened.items():
        if one and one.frame.height:
            if has_all(job.source.match, one.frame.columns):
                yield one
        elif model:
            yield replace(table, frame=model.frame.clear(), lines=table.lines.clear())
