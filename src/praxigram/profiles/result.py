"""The result of finding profiles."""

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.profiles.dimensions import Dimensions, RunMap
from praxigram.profiles.evidence import Evidence, noun_for
from praxigram.profiles.grouping import Mixtures
from praxigram.profiles.markers import Markers
from praxigram.profiles.model import ProfileModel
from praxigram.profiles.outside_label import OutsideLabel
from praxigram.profiles.paper_run import PaperRun
from praxigram.profiles.paths import Paths
from praxigram.profiles.portraits import Contrasts
from praxigram.profiles.shortlist import Shortlist
from praxigram.study import RUN_KEYS, Finding, Result
from praxigram.study.measure import Measure


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ProfilesResult(Result):
    """The kinds of run that a study holds.

    Attributes
    ----------
    profiles
        profile (from 1, the largest first), name, description, size, share, operators, stability
        (mean Jaccard similarity in resamples), separation (standard deviations from its nearest
        neighbour) and neighbour. Runs without profiles are one group, which lacks the last three.
    centres
        The mean of each measure in each profile, row for row with `profiles`.
    contrasts
        How those centres differ from the average run.
    assignments
        run, operator, task, trial (if known), profile and name (empty for a stray), firmness (the
        share of resamples that agree, times the share of the measures that the run has) and
        nearest (the likeliest profile, also for a stray).
    values
        The measures of each run, in their own units, row for row with `assignments`. From scores
        or skill features, they are ratios to the task's typical value or deviations from its mean.
    operators
        operator, runs, main_profile, the number of their runs in each profile, as profile_1
        and so on, and strays. Empty if no run has an operator.
    evidence
        The verdict, and the tests behind it.
    map
        The runs on their first two principal components.
    paper
        The paper's candidates, and the stages of its selection.
    mixtures
        The stages of the default selection, or None if the paper's was asked for.
    dimensions
        The main dimensions on which the runs differ, whether or not they form profiles.
    markers
        Which measures go with the label, or else with the outcome. None without either.
    shortlist, paths, label
        The operators in order of merit, their profiles trial by trial, and how the profiles relate
        to the label. None with nothing to rank by, nobody with two runs, or no label, and the last
        two also if the runs are one group.
    distributions, correlations
        As in `praxigram.study.overview.Overview`.
    measures
        What the measures mean, in the order of their columns.
    method
        How the profiles were found.
    """

    name = "profiles"
    title = "Profiles"

    profiles: pl.DataFrame
    centres: pl.DataFrame
    contrasts: Contrasts
    assignments: pl.DataFrame
    values: pl.DataFrame
    operators: pl.DataFrame
    evidence: Evidence
    map: RunMap
    paper: PaperRun
    mixtures: Mixtures | None
    dimensions: Dimensions
    markers: Markers | None
    shortlist: Shortlist | None
    paths: Paths | None
    label: OutsideLabel | None
    distributions: pl.DataFrame
    correlations: pl.DataFrame
    measures: tuple[Measure, ...]
    method: tuple[Finding, ...]
    model: ProfileModel

    @property
    def candidates(self) -> pl.DataFrame:
        """The paper's candidates: algorithm, k, the eight validation measures, and selected.

        The default selection does not need them, and makes them when they are first asked for.
        """
        return self.paper.candidates

    @property
    def noun(self) -> str:
        """What to call one of them: a "profile", or a "group" if there are no distinct profiles."""
        return noun_for(self.evidence.verdict)

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        taken = set(self.profiles.columns)
        centres = self.centres.rename(lambda name: f"mean_{name}" if name in taken else name)
        scores = [
            pl.Series(f"dimension_{at + 1}", column)
            for at, column in enumerate(self.dimensions.scores.T)
        ]
        uses = [use for use in (self.shortlist, self.paths, self.label, self.markers) if use]
        return {
            "profiles": self.profiles.hstack(centres),
            "assignments": self.assignments,
            "operator_profiles": self.operators,
            **(
                {"candidates": self.candidates, "rankings": self.paper.choice.rankings}
                if self.paper.wanted
                else {}
            ),
            "dimensions": self.dimensions.table(self.values.columns),
            **(
                {"run_dimensions": self.assignments.select(RUN_KEYS).hstack(scores)}
                if scores
                else {}
            ),
            **relative_table(self.assignments, self.values, self.model),
            **{name: table for use in uses for name, table in use.tables().items()},
        }

    def figures(self) -> dict[str, Any]:
        """The verdict and its figures."""
        paper = None
        if self.paper.wanted:
            algorithm = self.candidates["algorithm"][self.paper.choice.index]
            paper = {"algorithm": algorithm, "sizes": self.paper.sizes}
        weakest = min(self.evidence.margins or [math.nan])
        return {
            "verdict": self.evidence.verdict,
            "profiles": self.profiles.height,
            "strays": self.assignments["profile"].null_count(),
            "separation": self.evidence.separation.mean or None,
            "log_bayes_factor": weakest if math.isfinite(weakest) else None,
            "dimensions": self.dimensions.shares.tolist(),
            "stability": self.profiles["stability"].to_list(),
            "resampled": self.evidence.resampled,
            "fitted_runs": self.map.points.height,
            "paper_choice": paper,
        }

    def documents(self) -> dict[str, str]:
        """The model, as JSON."""
        return {"profiles.json": self.model.as_json()}


def relative_table(
    assignments: pl.DataFrame, values: pl.DataFrame, model: ProfileModel
) -> dict[str, pl.DataFrame]:
    """Each run's measures, if they are relative to its task and so are in no other table."""
    if model.basis is None:
        return {}
    return {"relative_measures": assignments.select(RUN_KEYS).hstack(values)}
