"""The result of assessing skill."""

from dataclasses import dataclass

import polars as pl

from praxigram.skill.clues import Clues
from praxigram.skill.difficulty import Difficulty
from praxigram.skill.habits import Habits
from praxigram.skill.heat import GazeHeat
from praxigram.skill.measured import Measured
from praxigram.skill.score import Scores
from praxigram.study import Measures, Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SkillResult(Result):
    """Who is skilled, what shows it, and which steps are hard.

    Attributes
    ----------
    measured
        The operational units and the runs, with their features.
    measures
        Each run's features, for other analyses to take.
    scores
        The skill of each run, unit and operator, and the learning curves.
    clues
        How each feature follows skill and difficulty.
    difficulty
        Each step's class.
    habits
        How each operator goes about the work.
    heat
        Where the gaze lies around each hotspot, if it can be compared with them.
    """

    name = "skill"
    title = "Skill"

    measured: Measured
    measures: Measures
    scores: Scores
    clues: Clues
    difficulty: Difficulty
    habits: Habits
    heat: GazeHeat | None

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        units = self.measured.units.drop("run_row")
        units.insert_column(units.get_column_index("step") + 1, self.scores.units.alias("skill"))
        return {
            **self.scores.tables(),
            "units": units,
            "run_features": self.measured.runs,
            **self.clues.tables(),
            **self.difficulty.tables(),
            **self.habits.tables(),
        }
