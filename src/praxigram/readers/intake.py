"""The stages from files to a Study, and the account that they keep of each file.

Files go to the first that claims them: the sources of the study file, the log formats, the presets,
and then the native tables and plain logs.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers import native
from praxigram.readers.accounts import UNUSED, Account, unused_columns
from praxigram.readers.eye_trackers import join_steps
from praxigram.readers.flights.class_settings import with_class_standard
from praxigram.readers.formats import FORMATS, NATIVE, TENSORBOARD
from praxigram.readers.merge import merge, overlay
from praxigram.readers.names import apply_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.specimens import specimen_sheets, with_specimens
from praxigram.readers.stand_ins import with_stand_ins
from praxigram.readers.study_file.drafts import draft_text
from praxigram.readers.study_file.formats import presets
from praxigram.readers.study_file.kinds import with_kinds
from praxigram.readers.study_file.language import FILE_NAME
from praxigram.readers.study_file.linking import assemble, is_sheet, with_sheets
from praxigram.readers.study_file.measures import with_measures
from praxigram.readers.study_file.stated import Found, find_study_file, read_stated
from praxigram.readers.tabular import header_names, remembering_heads
from praxigram.readers.triage import Triage, sheets_among, triage
from praxigram.readers.walk import Source, find_sources
from praxigram.study import Omission, Study
from praxigram.study.columns import plain_name
from praxigram.study.origin import FILE, LINE
from praxigram.suites import FILE_NAME as SUITE_FILE
from praxigram.wording import listed

_MOST_DRAFTED = 3
# Logs that come by the thousand have one writer, and this many of their headers stand for all.
_MOST_HEADERS = 200


class NotUnderstoodError(InputError):
    """Some files hold no runs, and nothing says how to read them."""


@dataclass
class Intake:
    """One reading of an input. If it fails, it keeps the accounts of the files up to there.

    Attributes
    ----------
    found
        The study file, and each file's path within the input.
    measured
        The table and name of each column that the user's measures rest on.
    """

    options: ReadOptions
    frames: Sequence[pl.DataFrame] = ()
    format: str | None = None
    names: Path | None = None
    study_file: str | Path | None = None
    accounts: list[Account] = field(default_factory=list)
    found: Found = field(default_factory=lambda: Found(None, (), {}, whole=False))
    measured: set[tuple[str, str]] = field(default_factory=set)
    _logged: set[Path] = field(default_factory=set)

    @remembering_heads()
    def study(self) -> Study:
        """Read the input, or raise an `InputError`."""
        options = self.options
        sources, omissions = find_sources(options.paths)
        self.found = found = find_study_file(self.study_file, options.paths, sources)
        settings = [*found.paths, *filter(None, [self.names])]
        data = [source for source in sources if not _is_among(source.path, settings)]
        # A suite is no table. It stays among the study's files, where the analyses find it.
        suites = {source.path for source in data if source.path.name.lower() == SUITE_FILE}
        data = [source for source in data if source.path not in suites]

        parts, claimed, unread = read_stated(found, data, options)
        logs, rest = self._read_logs([source for source in data if source.path not in claimed])
        if self.format in FORMATS:
            omissions += _refuse_others(rest, self.format)
            rest = []
        candidates, unloaded = native.load(rest, options, self.frames)
        headers = [name for part in parts for name in part.account.columns]
        native.check_chosen_columns(candidates, options, logs, headers)
        marked = [part.frame for part in parts if part.table == "landmarks"]
        marked += [frame for name, frame in logs.tables.items() if name == "landmarks"]
        specimens, candidates = specimen_sheets(candidates, marked)
        self.accounts += (sheet.account for sheet in specimens)
        formats = [name for name in presets() if self.format in (None, name)]
        sorted_out = triage(
            candidates,
            options,
            found.labels,
            formats=formats,
            logs=bool(logs.tables or parts),
            study_file=found.file,
        )
        left = sorted_out.left
        if self.format in formats:
            omissions += _refuse_others([item.source for item in left], self.format)
            left = []
        mapped, parts = assemble([*parts, *sorted_out.parts], found.labels)
        unasked, left = sheets_among(left, mapped, options)
        sheets = [*filter(is_sheet, parts), *unasked]
        self.accounts += [*(part.account for part in (*parts, *unasked)), *sorted_out.puzzles]
        if sorted_out.blocking:
            raise self._not_understood(sorted_out.blocking)

        with self._drafting(sorted_out):
            beside = merge(
                [logs, mapped, with_sheets(Reading({}), sheets[:1])] if sheets else [logs, mapped]
            )
            own, used, accounts = native.read(left, options, logs=beside)
            puzzling = {account.files for account in sorted_out.puzzles}
            self.accounts += (account for account in accounts if account.files not in puzzling)
            reading = overlay(*join_steps(overlay(*join_steps(logs, mapped)), own))
            reading = with_stand_ins(with_sheets(with_specimens(reading, specimens), sheets))
            reading = with_kinds(reading, found.file) if found.file else reading
            omissions += (*unread, *unloaded, *sorted_out.omissions, *reading.omissions)
            omissions += (omission for part in unasked for omission in part.omissions)
            is_empty = not any(frame.height for frame in reading.tables.values())
            if not reading.tables or (parts and is_empty):
                raise _nothing_usable(options.paths, self.format, omissions)
            if self.names is not None:
                before, reading = len(reading.omissions), apply_names(reading, self.names)
                omissions += reading.omissions[before:]
            read = {file.path for part in (*parts, *unasked) for file in part.stack.parts}
            read |= {sheet.item.source.path for sheet in specimens}
            read |= {source.path for source in used} | suites | self._logged - logs.unread
            study = Study(
                **reading.tables,
                omissions=_grouped(omissions),
                notes=reading.notes,
                files=[*(source.path for source in sources if source.path in read), *settings],
            ).adding(
                standard=found.file.says.standard if found.file else None,
                areas=found.file.says.areas if found.file else None,
            )
        study = with_class_standard(study, self._logged, options.paths)
        study, self.measured = with_measures(study, found.file, sorted_out.presets, self.accounts)
        understood = [account for account in self.accounts if account not in sorted_out.puzzles]
        in_use = self.measured | {("runs", factor) for factor in self.options.factors}
        return study.adding(omissions=unused_columns(understood, study, in_use))

    def _read_logs(self, sources: Sequence[Source]) -> tuple[Reading, list[Source]]:
        """Read what the log formats claim, and give back the files that are left."""
        readings, rest = list[Reading](), list(sources)
        for name, reader in FORMATS.items():
            if self.format in (None, name) and (claimed := reader.claim([s.path for s in rest])):
                if name == TENSORBOARD and any("scores" in other.tables for other in readings):
                    reading = _passed_over(claimed, self.options)
                else:
                    reading = reader.read(claimed, self.options)
                readings.append(reading)
                self._logged.update(claimed)
                rest = [source for source in rest if source.path not in self._logged]
                files = [path for path in claimed if path not in reading.unread]
                self.accounts.append(_log_account(name, files, reading, self.options))
        return merge(readings), rest

    @contextmanager
    def _drafting(self, sorted_out: Triage) -> Iterator[None]:
        """Where the failure is over files that were not understood, say how to read those."""
        try:
            yield
        except InputError as error:
            cause = str(error)
            nothing = cause.startswith("Nothing in")
            puzzles = [one for one in sorted_out.puzzles if nothing or one.files[0] in cause]
            if not puzzles:
                raise
            raise self._not_understood(puzzles, "" if nothing else cause) from error

    def _not_understood(self, puzzles: Sequence[Account], cause: str = "") -> InputError:
        largest = sorted(puzzles, key=lambda account: -len(account.files))[:_MOST_DRAFTED]
        drafts = [account.draft for account in largest if account.draft]
        said = cause or " ".join(
            f"{listed(account.files, most=1)} cannot be analysed yet. {draft.about}"
            for account, draft in zip(largest, drafts, strict=True)
        )
        lines = draft_text(drafts, list(self.found.labels.values()), whole=False)
        return NotUnderstoodError(
            f"{said}\n\nThese lines would read it. Check them, and save them as {FILE_NAME} beside "
            f"the input:\n\n{lines}\n`praxigram describe INPUT -o FOLDER` writes a fuller draft. "
            'If each row is a run after all, write table = "runs", or name the file runs.'
        )


def _passed_over(files: Sequence[Path], options: ReadOptions) -> Reading:
    reason = f"other logs give the scores; add --format {TENSORBOARD} to read these instead"
    omission = Omission("file", reason, tuple(map(options.name, files)), "other_format")
    return Reading({}, (omission,), unread=frozenset(files))


def _log_account(
    name: str, files: Sequence[Path], reading: Reading, options: ReadOptions
) -> Account:
    """The columns of a format's tables, or else the attributes that it gives its steps."""
    names, how, uses = tuple(map(options.name, files)), f"the {name} format", FORMATS[name].uses
    if uses is None:
        if (steps := reading.tables.get("steps")) is None:
            return Account(names, how)
        kept = {column: column for column in steps.columns if column not in (FILE, LINE)}
        return Account(names, how, "steps", kept)
    tables = [p for p in files if ".json" not in p.name.lower() and p not in reading.untabulated]
    looked_at = tables[:: len(tables) // _MOST_HEADERS + 1]
    headers = dict.fromkeys(header for path in looked_at for header in header_names(path))
    chosen = plain_name(options.score) if options.score else None
    columns = {h: h if uses(h) or plain_name(h) == chosen else UNUSED for h in headers}
    return Account(names, how, None, columns)


def _is_among(path: Path, files: Sequence[Path]) -> bool:
    named = path.name.lower() == FILE_NAME
    return named or any(
        path.name == file.name and path.resolve() == file.resolve() for file in files
    )


def _refuse_others(rest: Sequence[Source], format: str | None) -> list[Omission]:
    for source in rest:
        if source.direct:
            raise InputError(
                f"{source.name} is not in the {format} format. Leave out --format, and each "
                "file is recognised from its content."
            )
    names = tuple(source.name for source in rest)
    return [Omission("file", f"not in the {format} format", names, "other_format")] * bool(names)


def _nothing_usable(
    given: Sequence[Path], format: str | None, omissions: Sequence[Omission]
) -> InputError:
    wanted = (
        "the trainer's journals, DWR's export, OpenMATB or agents' logs, an eye tracker's export, "
        "TPS files, tracks from video or GPS, or tables named runs, events and so on"
    )
    if format not in (None, NATIVE):
        wanted = f"files in the {format} format"
    found = " ".join(f"{omission}." for omission in _grouped(omissions)[:4]) or "It has no files."
    return InputError(f"Nothing in {listed(given)} can be read. {found} Give {wanted}.")


def _grouped(omissions: Sequence[Omission]) -> list[Omission]:
    """Make one record of all that was left out for one reason."""
    groups: dict[Omission, list[str]] = {}
    for omission in omissions:
        groups.setdefault(replace(omission, items=()), []).extend(omission.items)
    return [replace(key, items=tuple(items)) for key, items in groups.items()]
