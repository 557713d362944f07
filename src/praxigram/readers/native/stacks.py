"""Stack the files of one table that have the same columns, so that they are typed in one go."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from praxigram.readers.merge import stack
from praxigram.readers.native.recognition import Candidate
from praxigram.readers.tabular import Table, stack_tables
from praxigram.study.omission import Omission


@dataclass(frozen=True)
class Stacks:
    """The files of one native table.

    Attributes
    ----------
    candidates
        One for each set of columns. Its source and stem are those of its first file.
    files
        The candidate of each of their tables' parts, in the order of the input.
    copies
        The files that were left out as exact copies of an earlier one.
    """

    candidates: Sequence[Candidate]
    files: Mapping[Table, Candidate]
    copies: Sequence[Omission]

    def in_order(self, frames: Mapping[Candidate, pl.DataFrame]) -> pl.DataFrame:
        """Put the typed rows of some candidates below each other, in the order of their files."""
        whole = stack(list(frames.values()))
        if len(frames) == 1:
            return whole
        position = {part: index for index, part in enumerate(self.files)}
        ranks = pl.concat(
            item.table.spread([position[part] for part in item.table.parts]) for item in frames
        )
        return whole if ranks.is_sorted() else whole[np.argsort(ranks.to_numpy(), kind="stable")]


def stack_alike(candidates: Sequence[Candidate]) -> Stacks:
    """Stack the candidates that have the same columns, and leave out exact copies."""
    groups: dict[Hashable, list[Candidate]] = defaultdict(list)
    for item in candidates:
        frame = item.table.frame
        groups[*frame.columns, *frame.dtypes, *item.chosen.items()].append(item)
    stacked, copies = [], []
    for group in groups.values():
        table = stack_tables([item.table for item in group])
        twins = _twins(table, group)
        copies += [
            Omission("file", f"a copy of {first.table.name}", (item.table.name,), "duplicate")
            for item, first in twins.items()
        ]
        if twins:
            table = stack_tables([item.table for item in group if item not in twins])
        # Even one table is made a stack, so that it stays the same part whatever is noted on it.
        stacked.append(replace(group[0], table=replace(table, stacked=table.parts)))
    files = {part: item for item in candidates for part in item.table.parts}
    return Stacks(stacked, files, copies)


def _twins(table: Table, group: Sequence[Candidate]) -> dict[Candidate, Candidate]:
    """Each candidate that is a copy, with the first that has the same cells."""
    heights = [item.table.frame.height for item in group]
    if max(Counter(heights).values()) == 1:
        return {}
    running = np.append(np.uint64(0), table.frame.hash_rows().to_numpy().cumsum())
    sums = np.diff(running[np.cumsum([0, *heights])]).tolist()
    alike: dict[int, list[Candidate]] = defaultdict(list)
    twins = {}
    for item, total in zip(group, sums, strict=True):
        for other in alike[total]:
            if item.table.frame.equals(other.table.frame):
                twins[item] = other
                break
        else:
            alike[total].append(item)
    return twins
