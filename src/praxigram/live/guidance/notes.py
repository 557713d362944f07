"""Instructors' text and pictures, kept beside the model, which is never written to."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from praxigram.errors import InputError
from praxigram.files import atomic_path
from praxigram.live.guidance.pictures import check_whole, image_kind
from praxigram.readers.models import read_model
from praxigram.study.options import Checked
from praxigram.tasks.guidance import Guide
from praxigram.wording import quoted

MOST_PICTURE_BYTES = 16 * 1024 * 1024


class Note(Checked):
    """What replaces a step's own text and picture. None leaves one as it is, and "" hides it."""

    text: str | None = None
    picture: str | None = None


class NoteFile(Checked):
    """What `task.notes.json` holds: notes by task and step."""

    format: Literal["praxigram-notes"] = "praxigram-notes"
    version: Literal[1] = 1
    tasks: dict[str, dict[str, Note]] = Field(default_factory=dict)


class StaleNoteError(InputError):
    """A note has changed since its editor saw it."""


class Notebook:
    """Keeps the notes of the model at `path`, and attaches them to its guide."""

    def __init__(self, path: Path, guide: Guide) -> None:
        self._guide = guide
        self._folder = path.parent.resolve()
        self._pictures = f"{path.stem}.pictures"
        self.file = self._folder / f"{path.stem}.notes.json"
        # Notes on steps that the model has lost stay in the file, in case they come back.
        for task, notes in self._read().tasks.items():
            for step, note in notes.items():
                if step in guide.steps.get(task, ()):
                    guide.attach(task, step, text=note.text, picture=note.picture)

    def note(self, task: str, step: str, note: Note, *, replaces: Note | None = None) -> None:
        """Save a note and then show it, unless the step no longer has what it `replaces`."""
        saved = self._current(task, step, replaces or Note(), note)
        notes = saved.tasks.setdefault(task, {})
        notes[step] = notes.get(step, Note()).model_copy(update=note.model_dump(exclude_none=True))
        _write(self.file, saved.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")
        self._guide.attach(task, step, text=note.text, picture=note.picture)

    def add_picture(self, task: str, step: str, image: bytes, *, replaces: Note) -> None:
        """Save a whole picture under a name made from its content, and attach it."""
        check_whole(image)
        name = f"{self._pictures}/{hashlib.sha256(image).hexdigest()[:16]}.{image_kind(image)}"
        self._current(task, step, replaces, Note(picture=name))
        _write(self._inside(name), image)
        self.note(task, step, Note(picture=name))

    def _current(self, task: str, step: str, replaces: Note, new: Note) -> NoteFile:
        """The file as it is now, with whatever has been typed into it meanwhile."""
        self._guide.step(task, step)
        saved = self._read()
        own = saved.tasks.get(task, {}).get(step, Note())
        self._guide.attach(task, step, text=own.text, picture=own.picture)
        for field, seen in replaces.model_dump(exclude_none=True).items():
            now = getattr(self._guide.step(task, step), field) or ""
            if now not in (seen, getattr(new, field)):
                raise StaleNoteError(f"Someone has changed this step's {field} meanwhile.")
        return saved

    def picture(self, task: str, step: str) -> tuple[bytes, str]:
        """A step's picture, and its media type."""
        name = self._guide.step(task, step).picture or ""
        path = self._inside(name)
        try:
            if not path.is_file() or path.stat().st_size > MOST_PICTURE_BYTES:
                most = MOST_PICTURE_BYTES >> 20
                raise InputError(
                    f"The picture {quoted(name)} is missing, or over {most} MiB. Choose another."
                )
            image = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"The picture {quoted(name)} cannot be read: {error.strerror}. "
                "Check its permissions."
            ) from None
        return image, f"image/{image_kind(image)}"

    def _inside(self, name: str) -> Path:
        if "\0" not in name:
            path = Path(os.path.realpath(self._folder / name))
            if path.is_relative_to(self._folder):
                return path
        raise InputError(f"The picture {quoted(name)} is not in the model's folder. Move it there.")

    def _read(self) -> NoteFile:
        if not self.file.exists():
            return NoteFile()
        return read_model(self.file, NoteFile, made_by="guide", file_name=self.file.name)


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with atomic_path(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"{path.name} cannot be saved: {error.strerror}. Keep the model in a writable folder."
        ) from None
