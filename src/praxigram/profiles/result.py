"""The result of finding profiles."""

from dataclasses import dataclass

import polars as pl

from praxigram.profiles.model import ProfileModel
from praxigram.profiles.paper_rule import PaperChoice
from praxigram.study import Result
from praxigram.study.traits import Trait


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ProfilesResult(Result):
    """The kinds of run that a study holds.

    Attributes
    ----------
    profiles
        profile (from 1, the largest first), name, description, size, share, operators.
    centres
        The mean of each measure in each profile, row for row with `profiles`.
    assignments
        run, operator, task, trial (if known), profile, name.
    values
        The measures of each run, in their own units, row for row with `assignments`.
    operators
        operator, runs, main_profile, and the number of their runs in each profile, as
        profile_1 and so on. Empty if no run has an operator.
    candidates
        algorithm, k, the eight validation measures, and selected.
    paper
        The stages of the paper's selection.
    distributions, correlations
        As in `praxigram.study.overview.Overview`.
    traits
        What the measures mean, in the order of their columns.
    method
        Sentences on how the profiles were found.
    """

    name = "profiles"

    profiles: pl.DataFrame
    centres: pl.DataFrame
    assignments: pl.DataFrame
    values: pl.DataFrame
    operators: pl.DataFrame
    candidates: pl.DataFrame
    paper: PaperChoice
    distributions: pl.DataFrame
    correlations: pl.DataFrame
    traits: tuple[Trait, ...]
    method: tuple[str, ...]
    model: ProfileModel

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        taken = set(self.profiles.columns)
        centres = self.centres.rename(lambda name: f"mean_{name}" if name in taken else name)
        return {
            "profiles": self.profiles.hstack(centres),
            "assignments": self.assignments,
            "operator_profiles": self.operators,
            "candidates": self.candidates,
            "rankings": self.paper.rankings,
        }

    def documents(self) -> dict[str, str]:
        """The model, as JSON."""
        return {"profiles.json": self.model.model_dump_json(indent=2) + "\n"}
