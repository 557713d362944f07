"""Open a saved model, and check the version of any saved file."""

import json
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.tabular import limits, read_json_documents
from praxigram.study.options import Model, checked


def read_model(file: Path, kind: type[Model], *, made_by: str, file_name: str) -> Model:
    """Read JSON into `kind`, whose `format` and `version` fields say what the file must be.

    `made_by` and `file_name` are the command that writes such files, and what it calls them.
    """
    remedy = f"Give the {file_name} that `praxigram {made_by}` wrote."
    try:
        documents = read_json_documents(file, most=limits.MAX_MODEL_BYTES)
        json.dumps(documents, ensure_ascii=False).encode()
    except UnicodeError as error:
        raise InputError(f"{file.name} holds half of a Unicode character. {remedy}") from error
    except InputError as error:
        raise InputError(f"The model cannot be read. {error} {remedy}") from error
    fields = kind.model_fields
    match documents:
        case [{"format": name, "version": int(version)} as document] if (
            name == fields["format"].default
        ):
            check_version(file, version, fields["version"].default)
            return checked(kind, document, source=f"{file.name} cannot be used")
    raise InputError(f"{file.name} is not a model that this command takes. {remedy}")


def check_version(file: Path, version: int, latest: int) -> None:
    """Refuse a saved file whose format is newer than any that this release knows."""
    if version > latest:
        raise InputError(
            f"{file.name} has format version {version}, from a later Praxigram. Upgrade."
        )
