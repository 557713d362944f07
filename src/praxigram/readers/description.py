"""How an input would be read, and a draft of its study file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.accounts import NOT_UNDERSTOOD, Account
from praxigram.readers.evidence.proposals import with_draft
from praxigram.readers.intake import Intake, NotUnderstoodError
from praxigram.readers.study_file.drafts import draft_text
from praxigram.readers.study_file.language import FILE_NAME
from praxigram.study import Study
from praxigram.study.omission import NOT_DATA
from praxigram.wording import counted, listed

_ROWS, _MOST_ACCOUNTS, _MOST_COLUMNS, _WIDEST, _LINE = 3, 20, 60, 28, 110
_TERMINAL = 160
_ENDS = {"higher": "Higher is better.", "lower": "Lower is better.", "neither": ""}


@dataclass(frozen=True, repr=False)
class Description:
    """How each file and column of an input is read. Print it.

    Attributes
    ----------
    columns
        files (how many), file (the first), read_by, table, column, becomes and example. There is a
        row for each column of each layout, and `becomes` is null for one that nothing uses.
    study
        What is read. None if the input is not understood.
    problem
        Why not, in that case.
    draft
        The text of a `study.toml`. Where the input has one, it is that.
    """

    columns: pl.DataFrame
    study: Study | None
    problem: str | None
    draft: str
    _accounts: tuple[tuple[Account, frozenset[str]], ...]

    def save_draft(self, path: str | Path) -> Path:
        """Write the draft into a folder or as a .toml file, and give its path.

        Raises
        ------
        InputError
            If another file is there. It is never overwritten.
        """
        path = Path(path) if Path(path).suffix.lower() == ".toml" else Path(path) / FILE_NAME
        try:
            if not path.is_file() or path.read_text("utf-8-sig", "replace") != self.draft:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("x", encoding="utf-8", errors="replace") as file:
                    file.write(self.draft)
        except OSError as error:
            cause = "it exists" if path.exists() else error.strerror
            raise InputError(f"{path} cannot be written: {cause}. Choose another place.") from error
        return path

    def __repr__(self) -> str:
        return "\n".join(self._lines()).rstrip()

    def _lines(self) -> Iterator[str]:
        if self.study:
            yield from (f"Input: {self.study.summary}", "")
        for account, unused in self._accounts[:_MOST_ACCOUNTS]:
            yield from (*_account_lines(account, unused), "")
        if (more := len(self._accounts) - _MOST_ACCOUNTS) > 0:
            yield from (f"... and {counted(more, 'more layout')}.", "")
        if self.study is None:
            yield self.problem or ""
            return
        for name, table in self.study.tables.items():
            if table.height:
                yield f"The {name} table has {counted(table.height, 'row')}:"
                filled = table.head(_ROWS).select(c.name for c in table if c.count())
                yield from (*_aligned([filled.columns, *filled.rows()]), "")
        measures = [
            (name, " ".join(filter(None, [one.meaning, _ENDS[one.better]])))
            for name, one in self.study.meanings.items()
        ]
        if measures:
            yield from ("Measures:", *_aligned(measures, last=_LINE), "")
        omissions = (each for each in self.study.omissions if each.code != NOT_DATA)
        if notes := [*self.study.notes, *map(str, omissions)]:
            yield from ("Notes:", *(f"  {note}" for note in notes))


def description_of(intake: Intake) -> Description:
    """Read an input as far as it is understood. A fault in it or in its study file is an error."""
    study, problem = None, None
    try:
        study = intake.study()
    except NotUnderstoodError:
        problem = (
            "As it stands, this input is not understood, and no command analyses it. A "
            f"{FILE_NAME} says what it means."
        )
    labels = {intake.options.name(path): label for path, label in intake.found.labels.items()}
    accounts = [
        with_draft(one, [labels.get(name.partition(", sheet ")[0], name) for name in one.files])
        for one in intake.accounts
        if one.files
    ]
    unused = [frozenset(account.unused(study, intake.measured)) for account in accounts]
    drafts = [account.draft for account in accounts if account.draft]
    file = intake.found.file
    text = file.text if file else draft_text(drafts, list(labels.values()))
    rows = [
        (
            len(one.files),
            one.files[0],
            one.how,
            one.table,
            own,
            None if own in spare else name,
            _examples(one, own),
        )
        for one, spare in zip(accounts, unused, strict=True)
        for own, name in one.columns.items()
    ]
    texts = dict.fromkeys(("file", "read_by", "table", "column", "becomes", "example"), pl.String)
    columns = pl.DataFrame(rows, {"files": pl.Int64, **texts}, orient="row")
    return Description(columns, study, problem, text, tuple(zip(accounts, unused, strict=True)))


def _examples(account: Account, column: str) -> str:
    if column not in account.sample.columns:
        return ""
    values = dict.fromkeys(map(_cell, account.sample[column].drop_nulls()))
    values.pop("NA", None)
    return ", ".join(list(values)[:_ROWS])


def _account_lines(account: Account, unused: frozenset[str]) -> Iterator[str]:
    files = listed(account.files, most=2)
    if account.how == NOT_UNDERSTOOD and account.draft:
        yield f"{files}: not understood. {account.draft.about}"
        guessed = account.draft.keys.get("columns", {})
        fates = dict.fromkeys(account.columns, "?")
        fates |= {own: f"{name}?" for name, own in guessed.items() if own in list(fates)}
    else:
        yield f"{files}: read{f' as {account.table}' * bool(account.table)}, by {account.how}"
        fates = {own: name if account.table else "used" for own, name in account.columns.items()}
        fates |= dict.fromkeys(unused, "not used")
    rows = [(own, fate, _examples(account, own)) for own, fate in fates.items()]
    rows = [*((f"({where})", name, "") for name, where in account.added.items()), *rows]
    if rows:
        yield from _aligned([("Column", "Becomes", "Examples"), *rows[:_MOST_COLUMNS]], last=60)
    if rest := rows[_MOST_COLUMNS:]:
        yield f"  ... and {listed((f'{own} ({name})' for own, name, _ in rest), most=200)}"


def _cell(value: object, most: int = _WIDEST) -> str:
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else text[: most - 1] + "…"


def _aligned(rows: Sequence[Sequence[object]], last: int = _WIDEST) -> Iterator[str]:
    """Rows in columns, cut off at the width of a wide terminal."""
    cells = [[*(_cell(value, 40) for value in row[:-1]), _cell(row[-1], last)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        line = "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
        yield line if len(line) <= _TERMINAL else line[: _TERMINAL - 1] + "…"
