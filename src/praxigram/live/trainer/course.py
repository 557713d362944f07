"""What the instructor sets for a class: its name, its missions and its pass standard."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from praxigram.analyze.class_standard import judge_class
from praxigram.errors import InputError
from praxigram.files import atomic_path
from praxigram.live.trainer.logbook import Entry
from praxigram.readers.flights.class_settings import SETTINGS_FILE, ClassSettings, read_settings
from praxigram.simulation.uav.mission import Mission
from praxigram.standards.progress import NOT_YET
from praxigram.wording import quoted


@dataclass(frozen=True)
class Standing:
    """A trainee's status: overall, and by mission if the standard holds for each."""

    status: str = NOT_YET
    missions: dict[str, str] = field(default_factory=dict)


class Course:
    """The settings of a study folder, among the missions that are `available`."""

    def __init__(self, folder: Path, available: Sequence[Mission]) -> None:
        self.available = {mission.name: mission for mission in available}
        if not available or len(self.available) < len(available):
            raise InputError("Give at least one mission, and each a name of its own.")
        self._file = folder / SETTINGS_FILE
        self.settings = read_settings(self._file)
        self._judged: tuple[object, dict[str, Standing]] = None, {}

    @property
    def missions(self) -> list[Mission]:
        """Those on offer. If the server has none of those that were set, it offers all it has."""
        chosen = self.settings.missions or ()
        every = list(self.available.values())
        return [mission for mission in every if mission.name in chosen] or every

    @property
    def in_force(self) -> ClassSettings:
        """The settings, with the missions on offer named."""
        names = tuple(mission.name for mission in self.missions)
        return self.settings.model_copy(update={"missions": names})

    def change(self, settings: ClassSettings) -> None:
        """Take up new settings, once they are on disk."""
        if unknown := [name for name in settings.missions or () if name not in self.available]:
            raise InputError(f"There is no mission {quoted(unknown[0])}. Reload the page.")
        if settings.standard and not settings.missions:
            # Whoever reads the folder without this server must know which missions to pass.
            settings = settings.model_copy(update={"missions": tuple(self.available)})
        with atomic_path(self._file) as draft:
            draft.write_text(settings.model_dump_json(indent=1) + "\n", encoding="utf-8")
        self.settings = settings

    def standings(self, entries: Sequence[Entry]) -> dict[str, Standing]:
        """The standing of each trainee with a result. Judged again only when a run has ended."""
        settings, results = self.in_force, [entry for entry in entries if entry.is_result]
        key, standings = self._judged
        if key != (settings, results):
            standings = {}
            standard = settings.as_standard()
            if standard and any(entry.task in standard.tasks for entry in results):
                judged = judge_class(runs_of(results), standard, forecast=False)
                for name, status in judged.operators["operator", "status"].rows():
                    standings[name] = Standing(status)
                if judged.by_task is not None:
                    for name, task, status in judged.by_task["operator", "task", "status"].rows():
                        standings[name].missions[task] = status
            self._judged = (settings, results), standings
        return standings


def runs_of(entries: Sequence[Entry]) -> pl.DataFrame:
    """The runs that count as results."""
    return pl.DataFrame([vars(entry) for entry in entries if entry.is_result])
