"""What an instructor sets for a class on the trainer's page, as its study folder keeps it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, ValidationError

from praxigram.errors import InputError
from praxigram.study import Study
from praxigram.study.options import Checked
from praxigram.study.standard import ClassStandard

SETTINGS_FILE = ".class.json"


class PassStandard(Checked):
    """What each of a trainee's `last` runs must achieve, in `every_mission` set or in any."""

    percent_found: int = Field(ge=1, le=100)
    most_lost: int = Field(ge=0, le=100)
    last: int = Field(1, ge=1, le=20)
    every_mission: bool = True


class ClassSettings(Checked):
    """The instructor's choices. With no `missions`, all that the server was given are offered."""

    version: Literal[1] = 1
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)] = ""
    missions: tuple[str, ...] | None = Field(default=None, min_length=1)
    standard: PassStandard | None = None

    def as_standard(self) -> ClassStandard | None:
        """The pass standard, if one is set, as a study holds it."""
        if self.standard is None:
            return None
        found, lost = self.standard.percent_found, self.standard.most_lost
        return ClassStandard(
            require=(f"percent_found>={found}", f"vehicles_lost<={lost}"),
            last=self.standard.last,
            per_task=self.standard.every_mission,
            tasks=self.missions or (),
        )


def read_settings(file: Path) -> ClassSettings:
    """The saved settings, or the defaults if there is no file."""
    if not file.exists():
        return ClassSettings()
    try:
        return ClassSettings.model_validate_json(file.read_bytes())
    except (ValidationError, OSError):
        raise InputError(
            f"The study's {file.name} is damaged, or from a later Praxigram. Upgrade, or delete it "
            "and set the class up again on the instructor's page."
        ) from None


def with_class_standard(study: Study, logs: Iterable[Path], given: Sequence[Path]) -> Study:
    """Add the pass standard of the trainer's study folders that are among the `given` paths."""
    folders = {path.parent.parent for path in logs if path.parent.name == "flights"}
    standards = {
        read_settings(folder / SETTINGS_FILE).as_standard()
        for folder in folders
        if any(map(folder.is_relative_to, given))
    }
    if not any(standards):
        return study
    if study.standard:
        note = "The study file's standard is used in place of the one set on the instructor's page."
    elif len(standards) > 1:
        note = (
            "The classes do not share one pass standard, so none is used. Analyse each by itself."
        )
    else:
        return study.adding(standard=standards.pop())
    return study.adding(notes=[note])
