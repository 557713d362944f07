"""The list of the files that were saved beside the report."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from praxigram.report.blocks import Block, Column, Link, Paragraph, Place, Section, Table, Widget

_ENDINGS = {".png": "A picture", ".tex": "A table for LaTeX", ".md": "A table in Markdown"}


def section(saved: Mapping[str, Sequence[str]]) -> Section:
    """One table of the files, whose names are given under what each came from."""
    rows = [(name, source) for source, names in saved.items() for name in names]
    columns = [
        Column("File", [Link(name, name) for name, _ in rows]),
        Column("From", [source for _, source in rows]),
        Column("What it holds", [_meaning(PurePosixPath(name)) for name, _ in rows]),
    ]
    blocks: list[Block] = [
        Paragraph(
            "These files were saved with the report. Their links work while it stays in their "
            "folder. Every chart and table of the report also has a button that saves it."
        ),
        Table("Files", columns, sortable=True, page=40),
        Widget("print_all", {}, "Print the whole report."),
    ]
    return Section("files", "The files in this folder", Place.APPENDIX, blocks)


def _meaning(path: PurePosixPath) -> str:
    # A name that two analyses share has the later one's name in front.
    own = _meanings().get(path.name) or _meanings().get(path.name.partition("_")[2])
    return own or _ENDINGS.get(path.suffix, "A table" if path.suffix == ".csv" else "")


@cache
def _meanings() -> dict[str, str]:
    return tomllib.loads(files("praxigram.report").joinpath("files.toml").read_text("utf-8"))
