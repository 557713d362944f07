"""What the instructor sets for a class: its name, its missions and its pass standard."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import polars as pl
from polars import col
from pydantic import Field, StringConstraints

from praxigram.errors import InputError
from praxigram.files import atomic_path
from praxigram.live.guards import parse_message
from praxigram.live.trainer.logbook import Entry
from praxigram.simulation.uav.mission import Mission
from praxigram.standards import StandardResult, judge_standard
from praxigram.standards.progress import NOT_YET
from praxigram.study import Measure, Measures, Study
from praxigram.study.options import Checked
from praxigram.study.requirements import Requirement
from praxigram.wording import quoted

SETTINGS_FILE = ".class.json"

_FOUND = Measure(
    "percent_found",
    "The percentage of the mission's targets that were found.",
    "finds the targets",
    "misses targets",
    "higher",
    title="Targets found (%)",
    advice="Send a UAV through each search area as soon as it is reported.",
    role="outcome",
)
_LOST = Measure(
    "vehicles_lost",
    "The UAVs lost to a danger area or an empty tank.",
    "loses UAVs",
    "keeps the UAVs flying",
    "lower",
    title="UAVs lost",
    advice="Move routes clear of each danger area at once, and refuel at the first warning.",
    role="outcome",
)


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
        with atomic_path(self._file) as draft:
            draft.write_text(settings.model_dump_json(indent=1) + "\n", encoding="utf-8")
        self.settings = settings

    def standings(self, entries: Sequence[Entry]) -> dict[str, Standing]:
        """The standing of each trainee with a result. Judged again only when a run has ended."""
        settings, results = self.in_force, [entry for entry in entries if entry.is_result]
        key, standings = self._judged
        if key != (settings, results):
            standings = {}
            if judged := judge_class(results, settings, forecast=False):
                for name, status in judged.operators["operator", "status"].rows():
                    standings[name] = Standing(status)
                if judged.by_task is not None:
                    for name, task, status in judged.by_task["operator", "task", "status"].rows():
                        standings[name].missions[task] = status
            self._judged = (settings, results), standings
        return standings


def read_settings(file: Path) -> ClassSettings:
    """The saved settings, or the defaults if there is no file."""
    try:
        return parse_message(file.read_bytes(), ClassSettings) if file.exists() else ClassSettings()
    except (InputError, OSError):
        raise InputError(
            f"The study's {file.name} is damaged, or from a later Praxigram. Upgrade, or delete it "
            "and set the class up again on the instructor's page."
        ) from None


def results_table(entries: Sequence[Entry]) -> pl.DataFrame:
    """The runs that count as results, with the percentage of the targets that each found."""
    runs = pl.DataFrame([vars(entry) for entry in entries if entry.is_result])
    if runs.is_empty():
        return runs
    runs = runs.cast(
        dict.fromkeys(("targets", "targets_detected", "vehicles", "vehicles_lost"), pl.Int64)
    )
    return runs.with_columns(percent_found=100 * col("targets_detected") / col("targets"))


def judge_class(
    entries: Sequence[Entry], settings: ClassSettings, *, forecast: bool
) -> StandardResult | None:
    """Hold the results in the missions set to the pass standard, if there are both."""
    standard, missions = settings.standard, settings.missions or ()
    runs = results_table([entry for entry in entries if entry.task in missions])
    if standard is None or runs.is_empty():
        return None
    runs = runs.select("run", "operator", "task", "trial", _FOUND.name, _LOST.name)
    runs = runs.cast({_LOST.name: pl.Float64})
    study = Study(runs=runs)
    needs = [
        Requirement(_FOUND, ">=", standard.percent_found),
        Requirement(_LOST, "<=", standard.most_lost),
    ]
    return judge_standard(
        Measures(study, study.runs, (_FOUND, _LOST)),
        needs,
        last=standard.last,
        per_task=standard.every_mission,
        tasks=missions,
        forecast=forecast,
    )
