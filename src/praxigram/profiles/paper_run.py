"""The paper's candidates for one table, and its choice among them, made when first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from praxigram.numerics.mixture.space import Table
from praxigram.profiles.evidence import overlaps
from praxigram.profiles.paper_rule import PaperChoice, choose_by_paper
from praxigram.profiles.settings import ProfileSettings
from praxigram.profiles.validation import Candidates, fit_candidates
from praxigram.stats.arrays import Ints

# Removing each column in turn costs their square, so past this many the default selection, which
# only shows the paper's candidates, makes them of the principal components.
_MOST_COLUMNS = 30


@dataclass(frozen=True, eq=False)
class PaperRun:
    """The paper's rule on a table. `groups` are those of the default selection, if that ran."""

    table: Table
    settings: ProfileSettings
    groups: Ints | None = None

    @property
    def wanted(self) -> bool:
        """Whether the files and the report are to show it."""
        return self.settings.selection == "paper" or self.settings.algorithms is not None

    @property
    def exact(self) -> bool:
        """Whether the candidates are the paper's own, with no gaps filled or columns reduced."""
        points = self.table.points
        plain = points.shape[1] <= _MOST_COLUMNS and not np.isnan(points).any()
        return plain or self.settings.selection == "paper"

    @cached_property
    def fitted(self) -> Candidates:
        """Every algorithm at every k."""
        return fit_candidates(
            self.table.points if self.exact else self.table.cloud().points,
            algorithms=self.settings.candidate_algorithms,
            ks=self.settings.candidate_ks,
            seed=self.settings.seed,
            jobs=self.settings.jobs,
        )

    @cached_property
    def choice(self) -> PaperChoice:
        """The stages of the rule."""
        return choose_by_paper(self.fitted.table)

    @property
    def sizes(self) -> tuple[int, ...] | None:
        """The sizes of the groups that the rule makes, the largest first. None unless `exact`."""
        counts = np.bincount(self.fitted.labels[self.choice.index]).tolist()
        return tuple(sorted(counts, reverse=True)) if self.exact else None

    @cached_property
    def candidates(self) -> pl.DataFrame:
        """The candidates' measures, with the rule's choice or that most like `groups` selected."""
        row = self.choice.index if self.groups is None else _closest(self.fitted, self.groups)
        return self.fitted.table.with_columns(selected=pl.int_range(pl.len()) == row)


def _closest(candidates: Candidates, labels: Ints) -> int:
    """The valid candidate with as many groups that shares the most points with `labels`."""
    k = labels.max() + 1

    def likeness(row: int) -> tuple[bool, bool, int]:
        theirs = candidates.labels[row]
        shared = overlaps(labels, theirs, k, theirs.max() + 1)[:-1, :-1]
        valid = candidates.table["silhouette"][row] is not None
        agreeing = shared.max(axis=0).sum() + shared.max(axis=1).sum()
        return valid, candidates.table["k"][row] == k, agreeing

    return max(range(candidates.table.height), key=likeness)
