"""The small JSON files in which a tracker describes a recording."""

from pathlib import Path
from unicodedata import normalize

from praxigram.readers.tabular import read_json_documents
from praxigram.readers.tabular.documents import whole_characters


def fact(path: Path, *keys: str) -> object:
    """The value under these nested keys of a JSON file; None if there is none."""
    value = next(iter(read_json_documents(path)), None)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def person(path: Path, *keys: str) -> str | None:
    """A person's name in a JSON file."""
    name = fact(path, *keys)
    if not isinstance(name, str):
        return None
    return normalize("NFC", whole_characters(name)).strip() or None
