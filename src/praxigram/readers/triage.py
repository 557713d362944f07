"""Sort the tables that no reader or study file claims: presets, plain logs, puzzles and the rest.

The rest are native tables and sheets of runs. A puzzle has rows that are no runs, and columns that
leave open what they are. It is never analysed.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from shlex import quote
from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.accounts import NOT_UNDERSTOOD, SAMPLE_ROWS, UNUSED, Account
from praxigram.readers.evidence import Layout, layout_of, numeric_columns, who_columns
from praxigram.readers.evidence.proposals import draft_of
from praxigram.readers.evidence.tracks import are_together, track_columns
from praxigram.readers.evidence.words import AGENT
from praxigram.readers.native.recognition import Candidate, by_columns, by_name, nearly
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.study_file.cells import OpenUnitError
from praxigram.readers.study_file.drafts import Draft, first_names, resolved
from praxigram.readers.study_file.fields import stacks
from praxigram.readers.study_file.formats import matches, presets
from praxigram.readers.study_file.kinds import with_own_names
from praxigram.readers.study_file.language import Place, Source, StudyFile
from praxigram.readers.study_file.sources import Part, read_stack
from praxigram.readers.study_file.stated import job_of
from praxigram.readers.tabular import Table
from praxigram.study.bookkeeping import MOST_CONDITIONS, is_result_name
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import SCHEMAS
from praxigram.wording import listed, quoted

# Beside a score, these say what a run used up or when it was, and are no rival outcomes.
_USAGE = {
    *("tokens", "token", "calls", "cost", "usd", "price", "steps", "turns", "length", "agents"),
    *("iteration", "episode", "episodes", "epoch", "seed", "attempt", "trial"),
}


@dataclass
class Triage:
    """What became of some tables.

    Attributes
    ----------
    parts, presets
        The rows that were read, and the presets that read some of them.
    puzzles
        The accounts of the tables that were not understood.
    blocking
        Those of them that the user named, which cannot just be passed over.
    left
        The tables for the native reader.
    """

    parts: list[Part] = field(default_factory=list)
    presets: list[StudyFile] = field(default_factory=list)
    puzzles: list[Account] = field(default_factory=list)
    blocking: list[Account] = field(default_factory=list)
    left: list[Candidate] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)


@dataclass(frozen=True)
class _Group:
    """Tables with the same columns, which are judged together."""

    items: list[Candidate]
    stack: Table
    paths: list[str]

    @property
    def first(self) -> Candidate:
        return self.items[0]

    @property
    def direct(self) -> bool:
        return any(item.source.direct and item.alone for item in self.items)


def triage(
    candidates: Sequence[Candidate],
    options: ReadOptions,
    labels: Mapping[Path, str],
    *,
    formats: Iterable[str],
    logs: bool,
    study_file: StudyFile | None,
) -> Triage:
    """Read what a preset or plain columns explain, and set aside what looks like no runs.

    Parameters
    ----------
    formats
        The presets to try.
    logs
        Other files of the input have been read, so a table that merely lies beside them is not.
    """
    found, prefer = Triage(), options.prefer
    chosen = {name: presets()[name] for name in formats}
    native: dict[Candidate, Candidate] = {}
    layouts: list[tuple[_Group, Layout]] = []
    scores = []
    for group in _groups(candidates, labels, prefer):
        named = by_name(group.first, prefer)
        whole = named is not None and (named == "runs" or not group.first.lacks(named))
        if not whole and _read_by_preset(group, chosen, options, found):
            continue
        if named in (None, "tracks") and _read_as_tracks(group, options, found):
            continue
        table = named if whole else by_columns(group.first, prefer)
        if layout := _doubted(group, table, options, named=whole, study_file=study_file):
            layouts.append((group, layout))
            continue
        logs |= table not in (None, "runs", "scores") or (whole and table == "scores")
        native |= {item: item for item in group.items}
        scores += group.items * (table == "scores" and not whole)
    logs |= bool(found.parts)
    sourced = bool(study_file and study_file.says.source)
    for group, layout in layouts:
        draft = draft_of(group.stack, layout, group.paths, group.first)
        named = by_name(group.first, prefer)
        wanted = group.direct or named or layout.marker or not (logs or sourced)
        if wanted and _is_plain(layout, draft):
            found.parts.append(_read_plain(group, draft, options))
            continue
        account = _puzzle(group.stack, draft)
        found.puzzles.append(account)
        is_whole = named and not group.first.lacks(named)
        if not is_whole and (named or (nearly(group.first, prefer) and not sourced)):
            # The native reader names the column that such a table lacks.
            native |= {item: item for item in group.items}
            continue
        found.blocking += [account] * bool(group.direct or named)
        why = f"{layout.rows}, not runs, and " + (
            "no [[source]] names it" if sourced else "`praxigram describe` drafts a way to read it"
        )
        found.omissions.append(
            Omission("file", f"its rows look like {why}", account.files, "not_understood")
        )
    alone = not (logs or found.parts or prefer == "scores")
    native |= {item: _with_rivals(item, alone=alone) for item in scores}
    found.left = [native[item] for item in candidates if item in native]
    return found


def _groups(
    candidates: Sequence[Candidate], labels: Mapping[Path, str], prefer: str | None
) -> Iterable[_Group]:
    by_title: dict[str | None, list[Candidate]] = defaultdict(list)
    for item in candidates:
        by_title[by_name(item, prefer)].append(item)
    for title, items in by_title.items():
        owners = {(item.table.path, item.table.name): item for item in items}
        # A file that is named as a native table is that table on its own merits.
        for stack in stacks((item.table for item in items), loosely=title is None):
            own = [owners[part.path, part.name] for part in stack.parts]
            yield _Group(
                own, stack, [labels.get(item.source.path, item.source.name) for item in own]
            )


def _read_by_preset(
    group: _Group, chosen: Mapping[str, StudyFile], options: ReadOptions, found: Triage
) -> bool:
    for name, preset in chosen.items():
        fitting = [(source, one) for source, rows in matches(preset, group.stack) for one in rows]
        for source, stack in fitting:
            job = job_of(source, preset.place, f"the {name} format", options)
            draft = Draft(resolved(job.source, stack), group.paths)
            try:
                part = read_stack(job, stack)
            except OpenUnitError as error:
                timed = (key for key in ("start", "end") if key in draft.keys["columns"])
                keys = {**draft.keys, "units": dict.fromkeys(timed, error.unit)}
                about = f"It is in the {name} format, but {error.doubt}."
                puzzle = _puzzle(stack, Draft(keys, group.paths, about, {"units": "a guess"}))
                found.puzzles.append(puzzle)
                found.blocking.append(puzzle)
                continue
            found.parts.append(_with_draft(part, _with_offers(draft, part, preset)))
        if fitting:
            found.presets.append(preset)
            return True
    return False


def _read_as_tracks(group: _Group, options: ReadOptions, found: Triage) -> bool:
    """Read positions as tracks if those were asked for, or if the clock shows a group."""
    columns = track_columns(group.stack, group.first, options.prefer)
    if columns is None:
        return False
    keys: dict[str, Any] = {"table": "tracks", "columns": columns}
    asked = options.prefer == "tracks" or not group.first.lacks("tracks")
    try:
        part = _read_plain(group, Draft(keys, group.paths, "The rows are positions."), options)
    except OpenUnitError as error:
        if not asked:
            return False
        keys["units"], about = {"time": error.unit}, f"It holds tracks, but {error.doubt}."
        puzzle = _puzzle(group.stack, Draft(keys, group.paths, about, {"units": "a guess"}))
        found.puzzles.append(puzzle)
        found.blocking.append(puzzle)
        return True
    except InputError:
        if asked:
            raise
        return False
    if is_group := asked or (part.clock and are_together(part.frame)):
        found.parts.append(part)
    return is_group


def _with_offers(draft: Draft, part: Part, preset: StudyFile) -> Draft:
    """The draft of a preset, with those of its measures that these files can give."""
    stated = {
        name: spec.model_dump(exclude_unset=True, by_alias=True)
        for name, spec in preset.says.measures.items()
        if (getattr(spec, spec.rule) if spec.rule else name) in part.stack.frame.columns
    }
    return replace(
        draft,
        about=f"In {part.job.how}, which is read like this even without these lines.",
        names=first_names(part.frame, "step"),
        measures=stated,
    )


def _likely_factor(part: Part) -> str | None:
    """The column of some trials that is likeliest a condition: that with the fewest levels."""
    known = {*(column.name for column in SCHEMAS["trials"].columns), *part.factors}
    free = (name for name in part.account.columns.values() if name in part.frame)
    levels = {name: part.frame[name].drop_nulls().n_unique() for name in free if name not in known}
    few = {name: count for name, count in levels.items() if 1 < count <= MOST_CONDITIONS}
    return min(few, key=few.__getitem__, default=None)


def _with_draft(part: Part, draft: Draft) -> Part:
    """Keep a part's draft and, for trials, point to a condition that nobody has asked about."""
    notes = part.notes
    if part.table == "trials" and not part.factors and (factor := _likely_factor(part)):
        remark = "columns whose levels are to be compared, each as a run"
        draft = replace(
            draft,
            optional={**draft.optional, "factors": [factor]},
            remarks={**draft.remarks, "factors": remark},
        )
        advice = f"praxigram compare INPUT --by {quote(factor)}"
        notes += (f"A run's trials are averaged. To set them apart by a column, try `{advice}`.",)
    return replace(part, account=replace(part.account, draft=draft), notes=notes)


def _doubted(
    group: _Group,
    table: str | None,
    options: ReadOptions,
    *,
    named: bool,
    study_file: StudyFile | None,
) -> Layout | None:
    """What a table's rows are, if they are neither runs nor the native table that it passes for."""
    natives = group.first.natives(table or "runs")
    if table == "events":
        return (
            None
            if study_file or "kind" in map(plain_name, options.columns)
            else _own_kinds(group, natives)
        )
    if (
        table == "steps"
        and {"step", "start"} <= natives.keys()
        and not {"end", "duration"} & natives.keys()
    ):
        layout = layout_of(group.stack, natives)
        return replace(layout, columns=natives, doubts=()) if layout and layout.marker else None
    if table == "scores" and not named and "timestep" not in natives:
        layout = layout_of(group.stack, options.columns)
        return (
            layout
            if layout
            and (
                layout.rows != "samples"
                or ("task" not in layout.columns and _one_task(group, natives))
            )
            else None
        )
    if table is None and not group.first.holds_metrics:
        return layout_of(group.stack, options.columns)
    return None


def _one_task(group: _Group, natives: Mapping[str, str]) -> bool:
    """Whether most rows have the operator and the task of the row above, as samples of a run do."""
    who = group.stack.frame.select(natives["operator"], natives["task"]).head(20_000)
    return 15 * who.select(pl.struct(pl.all()).rle_id()).n_unique() <= who.height


def _own_kinds(group: _Group, natives: Mapping[str, str]) -> Layout | None:
    """A table of events whose kinds are all the user's own."""
    kinds = group.stack.texts(natives["kind"]).head(20_000).drop_nulls().alias("kind")
    if (
        not len(kinds)
        or (with_own_names(kinds.to_frame())["kind"] != "other").any()
        or "other" in kinds
    ):
        return None
    columns = {
        key: own for key, own in natives.items() if key not in ("kind", "label", "mode", "speed")
    }
    why = f"{quoted(natives['kind'])} holds names such as {quoted(kinds[0])}"
    return Layout(
        "events",
        why,
        columns | {"label": natives["kind"]},
        doubts=("which are alerts and which inputs",),
    )


def _is_plain(layout: Layout, draft: Draft) -> bool:
    if layout.rows == "samples":
        return not layout.doubts and draft.keys["table"] == "signals" and not draft.measures
    return not layout.doubts


def _read_plain(group: _Group, draft: Draft, options: ReadOptions) -> Part:
    job = job_of(draft.source, Place(group.stack.name), "its columns", options)
    source, part = job.source, read_stack(job, group.stack)
    headers = defaultdict(list)
    for own, name in part.account.columns.items():
        headers[name].append(quoted(own))
    taken = listed(
        f"{' with '.join(own)} is the {name}"
        for name, own in headers.items()
        if name in source.columns
    )
    by_file = "run" not in source.columns and source.table != "tracks"
    each = " Each file is a run." * (by_file and len(group.items) > 1)
    note = f"{group.stack.name} is read as {source.table}: {taken}.{each}"
    return _with_draft(replace(part, notes=(note, *part.notes)), draft)


def _puzzle(stack: Table, draft: Draft) -> Account:
    names = tuple(part.name for part in stack.parts)
    columns, sample = dict.fromkeys(stack.frame.columns, UNUSED), stack.frame.head(SAMPLE_ROWS)
    return Account(names, NOT_UNDERSTOOD, None, columns, sample=sample, draft=draft)


def _with_rivals(item: Candidate, *, alone: bool) -> Candidate:
    """A column is not the outcome just because it is called score, while others could be."""
    natives = item.natives("scores")
    if "timestep" in natives or "score" in map(plain_name, item.chosen):
        return item
    numbers = numeric_columns(item.table, natives.values())
    rivals = [name for name in numbers if not _USAGE & set(plain_name(name).split("_"))]
    # A benchmark logs much beside its score, and nobody would rank agents on most of it.
    by_agents = AGENT.fullmatch(plain_name(natives["operator"]))
    rivals = [name for name in rivals if not is_id_name(name)]
    rivals = list(filter(is_result_name, rivals)) if by_agents else rivals
    if not rivals:
        return item
    names, score = listed(map(quoted, rivals), last="or", most=4), quoted(natives["score"])
    if not alone:
        return item.noting(
            f"In {item.table.name}, operators are ranked on {score}, and not on {names}. To rank "
            "on another column, add --column score=NAME."
        )
    return replace(item, role="runs").noting(
        f"In {item.table.name}, {score} is not taken as the outcome, since {names} could be. To "
        "rank operators on one of them, add --column score=NAME."
    )


def sheets_among(
    candidates: Sequence[Candidate], reading: Reading, options: ReadOptions
) -> tuple[list[Part], list[Candidate]]:
    """The tables that describe the runs of some logs by their operators, and the other tables.

    One that describes them by their ids stays among the others, as a table of runs.
    """
    runs = reading.tables.get("runs", pl.DataFrame())
    sheets, rest = [], []
    for item in candidates:
        table = by_name(item, options.prefer) or by_columns(item, None)
        who = who_columns(item.table) if table in (None, "runs") and runs.height else {}
        key = "run" if "run" in item.natives("runs") else "operator"
        own = item.natives("runs").get(key) or who.get(key)
        tied = (
            who and own and key in runs and item.table.texts(own).is_in(runs[key].implode()).any()
        )
        if tied and key == "operator":
            columns = {name: who[name] for name in ("operator", "task", "trial") if name in who}
            source = Source.model_validate({"files": "**", "table": "runs", "columns": columns})
            job = job_of(source, Place(item.table.name), "its columns", options)
            sheets.append(read_stack(job, item.table))
        else:
            rest.append(replace(item, role="runs") if tied and not item.holds_metrics else item)
    return sheets, rest
