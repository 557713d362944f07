"""How often the best of many features would follow skill so well by chance."""

from collections.abc import Callable

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.parallel import parallel_map
from praxigram.skill.clues.design import Design
from praxigram.skill.groups import Groups, ratio

_BATCHES, _BATCH = 8, 250
_TIE = 1e-9

Shuffle = Callable[[np.random.Generator], Floats]


def p_values(values: Floats, design: Design, *, seed: int, jobs: int | None) -> Floats:
    """Permutation p-values by the maximum statistic, which allow for the number of features.

    Every feature meets the same shuffles, so near-copies cost no more than one feature does.
    `values` has shape (runs, features).
    """
    peers = design.peers
    ranks = np.nan_to_num(_scaled_ranks(peers, values))
    levels = _scaled_ranks(peers, design.level[:, None])[:, 0]
    shuffle = (_grade_shuffle if design.graded else _trial_shuffle)(levels, design)
    batches = parallel_map(
        lambda stream: shuffle(np.random.default_rng(stream)) @ ranks,
        np.random.SeedSequence(seed).spawn(_BATCHES),
        jobs=jobs,
    )
    sums = np.vstack([levels @ ranks, *batches])
    # Features with gaps or ties vary less under shuffling, so each is put on its own scale.
    scale = np.sqrt((sums**2).mean(axis=0))
    scores = np.nan_to_num(ratio(np.abs(sums), np.where(scale > _TIE, scale, 0)))
    return np.asarray((scores.max(axis=1)[:, None] >= scores[0] - _TIE).mean(axis=0))


def _scaled_ranks(peers: Groups, values: Floats) -> Floats:
    ranks = peers.ranks(values)
    return ranks / (peers.count(ranks)[peers.codes] + 1)


def _trial_shuffle(levels: Floats, design: Design) -> Shuffle:
    """Shuffle each operator's trials, alike in all their tasks: a bad day affects every task."""
    series = design.series.codes
    order = np.lexsort((design.trial, series))
    ties = Groups(series[order], design.trial[order])
    repeat = np.arange(len(order)) - ties.first[ties.codes]
    days = Groups(design.person[order], design.trial[order], repeat)
    back = np.argsort(order)

    def shuffle(rng: np.random.Generator) -> Floats:
        keys = series[order] + rng.random((_BATCH, days.size))[:, days.codes]
        return levels[order][np.argsort(keys, axis=1)[:, back]]

    return shuffle


def _grade_shuffle(levels: Floats, design: Design) -> Shuffle:
    """Shuffle operators, then their tasks, then their runs, each with its own part of the grade.

    Shuffling runs freely would count one operator's many runs as many operators.
    """
    people, cells = Groups(design.person), Groups(design.person, design.task)
    of_person, of_cell = (groups.mean(levels[:, None])[:, 0] for groups in (people, cells))
    owner = people.codes[cells.first]

    def shuffle(rng: np.random.Generator) -> Floats:
        return (
            _shuffled(of_person, np.zeros(people.size, np.int64), rng)[:, people.codes]
            + _shuffled(of_cell - of_person[owner], owner, rng)[:, cells.codes]
            + _shuffled(levels - of_cell[cells.codes], cells.codes, rng)
        )

    return shuffle


def _shuffled(values: Floats, group: Ints, rng: np.random.Generator) -> Floats:
    """A batch of copies of the values, each shuffled within groups."""
    back = np.argsort(np.argsort(group, kind="stable"))
    return values[np.argsort(group + rng.random((_BATCH, len(values))), axis=1)[:, back]]
