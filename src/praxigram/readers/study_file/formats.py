"""The formats that are only a mapping. Each is a study file in the folder `presets`.

A source of a preset has `match` in place of `files`, and passes over the columns that a file lacks.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

from praxigram.readers.study_file.fields import exploded, has_all, stacks
from praxigram.readers.study_file.language import Place, Source, StudyFile, parse
from praxigram.readers.tabular import Table


@cache
def presets() -> dict[str, StudyFile]:
    """Each preset by its name, which `--format` takes."""
    texts = {
        entry.name.removesuffix(".toml"): entry.read_text(encoding="utf-8")
        for entry in files(__package__).joinpath("presets").iterdir()
        if entry.name.endswith(".toml")
    }
    return {
        name: StudyFile(parse(text, name).says, Place(f"The {name} format"), text)
        for name, text in sorted(texts.items())
    }


def matches(preset: StudyFile, stack: Table) -> Iterator[tuple[Source, Sequence[Table]]]:
    """The sources of a preset that these files fit, one for each table, with their rows."""
    tables = set()
    for source in preset.says.source:
        rows = [stack]
        if source.rows and source.rows.partition(".")[0] in {
            name.partition(".")[0] for name in stack.frame.columns
        }:
            opened = (exploded(part, source.rows) for part in stack.parts)
            rows = stacks(part for part in opened if part and part.frame.height)
        fits = bool(rows) and all(has_all(source.match, one.frame.columns) for one in rows)
        if fits and source.table not in tables:
            tables.add(source.table)
            yield source, rows
