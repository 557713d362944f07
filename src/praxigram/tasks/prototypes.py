"""The runs that show best how a task is done, and their recall and precision against its manual.

They are chosen by Algorithm 1 of Chen, Nakamura and Kondo (arXiv:2003.03025): hotspots vote for
runs, by the skill features at each and by global features of each run's bag of steps.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
import polars as pl
import scipy
from polars import col
from pydantic import Field
from rapidfuzz.distance import LCSseq

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.skill import SkillResult
from praxigram.skill.clues import CHANCE, Clues, leading
from praxigram.stats.arrays import without_rounding_error
from praxigram.study.options import Checked
from praxigram.study.schema import UNNAMED_TASK
from praxigram.tasks.manual import Manual
from praxigram.tasks.sequences import TaskRuns
from praxigram.wording import counted

POOL = 5
"""How many runs each hotspot votes for (section 6.4)."""
_GLOBAL_WEIGHTS = {"unessential": -1.0, "distance": -1.0}

MAJORITY = 0.3
"""The share of runs from which a hotspot counts as essential here (section 6.4)."""
_NEEDED = 0.5
# Beginners repeat steps, so a repeat must be commoner than a step before it is demanded.
_REPEAT_NEEDED = 0.75

_WHO = ["run", "operator"]


class PrototypeOptions(Checked):
    """Which variant of Algorithm 1 chooses the prototypes.

    Attributes
    ----------
    hotspots
        Which of them vote. All do in a task that has no difficult one.
    features
        How many of the best skill features are used. The paper tries 3, 5 and 7.
    global_features
        Whether the two global features join them. They are always used where no other can be.
    prototypes
        How many runs are chosen.
    """

    hotspots: Literal["all", "difficult"] = "difficult"
    features: int = Field(default=5, ge=1, le=100)
    global_features: bool = True
    prototypes: int = Field(default=3, ge=1, le=100)


def choose_prototypes(
    runs: TaskRuns, skill: SkillResult | None, options: PrototypeOptions
) -> pl.DataFrame:
    """The runs of one task that its model is built from, the best first.

    Returns
    -------
    polars.DataFrame
        index (into `runs`), run, operator, rank (from 1), steps (a list of names), votes (null
        if only the global features were used), unessential, distance, missing (as defined in
        docs/methods/task-models.md); and what was used: basis (in words), features and
        hotspots (lists); and ties, how many other runs are just as good.

    Examples
    --------
    >>> runs = TaskRuns.of(["ac", "abxc", "abc", "abbbc"])
    >>> choose_prototypes(runs, None, PrototypeOptions(prototypes=1))["steps"].to_list()
    [['a', 'b', 'c']]
    """
    bags = bags_of(runs)
    described = describe_runs(runs, bags).with_row_index()
    weights = skill_weights(skill.clues, options.features) if skill else {}
    hotspots: list[str] = []
    if skill and weights:
        values = hotspot_values(runs, skill, list(weights))
        weights = {name: weight for name, weight in weights.items() if values[name].count()}
        # A rare hotspot would vote for the few runs that strayed there.
        common = {runs.steps[code] for code in np.flatnonzero(majority(bags))}
        common &= set(values["step"].unique())
        hard = common & hard_steps(skill, runs.task) if options.hotspots == "difficult" else set()
        hotspots = [step for step in runs.steps if weights and step in (hard or common)]
    if hotspots:
        basis = _basis(len(weights), len(hotspots), bool(hard), options.global_features)
        weights |= _GLOBAL_WEIGHTS if options.global_features else {}
        ranked = _voted(values.filter(col("step").is_in(hotspots)), described, weights)
    else:
        basis, weights = "the two global features alone", _GLOBAL_WEIGHTS
        ranked = described.with_columns(votes=pl.lit(None, pl.Int64), score=_mean_rank(weights))
    merits = [col("missing"), -col("votes"), col("score"), -col("usualness")]
    ranked = ranked.with_columns(ties=pl.len().over("missing", "votes", "score", "usualness") - 1)
    chosen = ranked.sort(*merits, "index", nulls_last=True).head(options.prototypes)
    return _table(runs, chosen).with_columns(
        basis=pl.lit(basis),
        features=pl.lit(list(weights), pl.List(pl.String)),
        hotspots=pl.lit(hotspots, pl.List(pl.String)),
        ties=chosen["ties"].cast(pl.Int64),
    )


def _mean_rank(weights: Mapping[str, float]) -> pl.Expr:
    """Steps 1 and 2: the weighted mean of ranks, from 0 (best) to 1. A gap ranks in the middle."""
    ranks = (
        abs(weight)
        * ((col(name).rank(descending=weight > 0) - 0.5) / col(name).count()).fill_null(0.5)
        for name, weight in weights.items()
    )
    return (pl.sum_horizontal(ranks) / sum(map(abs, weights.values()))).round(9)


def _voted(
    values: pl.DataFrame, described: pl.DataFrame, weights: Mapping[str, float]
) -> pl.DataFrame:
    """Steps 3 to 5: every run, with its votes and its mean score over the hotspots."""
    values = values.join(described, on="index", maintain_order="left")
    values = values.with_columns(
        pl.Series(n, without_rounding_error(values[n].cast(float).to_numpy()), nan_to_null=True)
        for n in weights
    )
    values = values.with_columns(score=_mean_rank(weights).over("step"))
    places = values.sort("missing", "score", -col("usualness"), "index")
    tally = (
        places.with_columns(vote=pl.int_range(pl.len()).over("step") < POOL)
        .group_by("index")
        .agg(votes=col("vote").sum().cast(pl.Int64), score=col("score").sort().mean().round(9))
    )
    return described.join(tally, on="index", how="left").with_columns(col("votes").fill_null(0))


def _basis(features: int, hotspots: int, hard: bool, with_global: bool) -> str:
    places = counted(hotspots, "difficult step" if hard else "step")
    words = f"{counted(features, 'skill feature')} at {places}"
    return f"{words}, and the two global features" if with_global else words


def _table(runs: TaskRuns, chosen: pl.DataFrame) -> pl.DataFrame:
    index = chosen["index"].cast(pl.Int64)
    return chosen.select(
        index,
        *runs.runs[index].select("run", "operator"),
        pl.int_range(1, pl.len() + 1).alias("rank"),
        pl.Series("steps", [[runs.steps[code] for code in runs[run]] for run in index]),
        "votes",
        "unessential",
        "distance",
        "missing",
    )


def bags_of(runs: TaskRuns) -> "scipy.sparse.csr_array":
    """(runs, steps): how often each run has each step."""
    places = (runs.run_of_step, runs.codes)
    return scipy.sparse.csr_array(
        (np.ones(len(runs.codes)), places), shape=(len(runs), len(runs.steps))
    )


def majority(bags: "scipy.sparse.csr_array") -> Bools:
    """(steps,): which are in at least `MAJORITY` of the runs."""
    return np.asarray((bags > 0).sum(axis=0) / bags.shape[0] >= MAJORITY)


def describe_runs(runs: TaskRuns, bags: "scipy.sparse.csr_array") -> pl.DataFrame:
    """One row per run.

    Returns
    -------
    polars.DataFrame
        unessential (the share of its interactions with minority hotspots), distance (Euclidean,
        from its bag to the mean bag), missing (how many needed steps it lacks) and usualness (how
        often its moves from step to step are made in a run, on average).
    """
    centre = bags.sum(axis=0) / len(runs)
    squares = bags.power(2).sum(axis=1) - 2 * (bags @ centre) + centre @ centre
    return pl.DataFrame(
        {
            "unessential": bags @ ~majority(bags) / np.diff(runs.bounds),
            "distance": np.sqrt(squares.clip(0)).round(6),
            "missing": _missing(bags),
            "usualness": _usualness(runs),
        }
    )


def _missing(bags: "scipy.sparse.csr_array") -> Ints:
    by_step = bags.tocsc()
    needed = np.zeros(bags.shape[1])
    for step in np.flatnonzero(np.diff(by_step.indptr) >= _NEEDED * bags.shape[0]):
        counts = by_step.data[by_step.indptr[step] : by_step.indptr[step + 1]]
        needed[step] = np.quantile(counts, 1 - _REPEAT_NEEDED, method="lower")
    met = bags.copy()
    met.data = np.minimum(bags.data, needed[bags.indices])
    return np.asarray(needed.sum() - met.sum(axis=1), np.int64)


def _usualness(runs: TaskRuns) -> Floats:
    before = np.roll(runs.codes, 1)
    before[runs.bounds[:-1]] = len(runs.steps)
    moves = before * len(runs.steps) + runs.codes
    totals = np.bincount(runs.run_of_step, np.bincount(moves)[moves])
    return np.asarray(totals / np.diff(runs.bounds) / len(runs))


def skill_weights(clues: Clues, count: int) -> dict[str, float]:
    """The correlation with skill of the best features that follow it beyond chance."""
    if clues.confounded:
        return {}
    known = clues.features.filter(col("p_value") <= CHANCE, col("skill_correlation") != 0)
    return dict(leading(known, "rank").head(count).select("feature", "skill_correlation").rows())


def hard_steps(skill: SkillResult, task: str) -> set[str]:
    """The task's difficult hotspots."""
    return set(_of_task(skill.difficulty.steps, task).filter("hard")["step"])


def hotspot_values(runs: TaskRuns, skill: SkillResult, features: Sequence[str]) -> pl.DataFrame:
    """index (the run's, in `runs`), step, and each feature's mean over the run's units there.

    A feature of the whole run, such as its duration, has the same value at every hotspot.
    """
    units, wholes = (_of_task(t, runs.task) for t in (skill.measured.units, skill.measured.runs))
    local = [name for name in features if name in units.columns]
    values = units.group_by(*_WHO, "step", maintain_order=True).agg(col(local).sort().mean())
    wholes = wholes.select(*_WHO, *(name for name in features if name not in local))
    for table in (wholes, runs.runs.select(_WHO).with_row_index()):
        values = values.join(table, on=_WHO, nulls_equal=True)
    return values.drop(_WHO).sort("index", "step")


def _of_task(table: pl.DataFrame, task: str) -> pl.DataFrame:
    return table.filter(col("task").fill_null(UNNAMED_TASK) == task)


@dataclass(frozen=True)
class ManualScore:
    """How near some sequences come to the manual.

    Attributes
    ----------
    recall
        The mean share of the manual's steps that a sequence has, in order.
    precision
        The mean share of a sequence's steps that the manual calls for.
    """

    recall: float
    precision: float

    @property
    def f(self) -> float:
        """The harmonic mean of the two."""
        total = self.recall + self.precision
        return 2 * self.recall * self.precision / total if total else 0.0

    @classmethod
    def mean(cls, scores: Sequence["ManualScore"]) -> "ManualScore":
        """Several scores as one, such as those of all tasks. F follows from the means."""
        return cls(fmean(s.recall for s in scores), fmean(s.precision for s in scores))


def score_against_manual(
    sequences: Iterable[Sequence[Hashable]], variants: Iterable[Sequence[Hashable]]
) -> ManualScore:
    """Score each sequence by its longest common subsequence with the variant that suits it best.

    This is the measure of Table 1 in Chen, Nakamura and Kondo (arXiv:2003.03025). The best variant
    is the one that gives the highest F.

    Examples
    --------
    >>> score = score_against_manual(["bac", "abxxc"], ["abcd", "bacd"])
    >>> score.recall, score.precision, round(score.f, 3)
    (0.75, 0.8, 0.774)
    """
    done, right = [list(steps) for steps in sequences], [list(steps) for steps in variants]
    if not (done and right and all(done) and all(right)):
        raise InputError("Give at least one sequence and one variant, each with at least one step.")
    return ManualScore.mean([_best(steps, right) for steps in done])


def _best(steps: list[Hashable], variants: list[list[Hashable]]) -> ManualScore:
    shared = ((LCSseq.similarity(steps, variant), len(variant)) for variant in variants)
    scores = (ManualScore(common / size, common / len(steps)) for common, size in shared)
    return max(scores, key=lambda score: (score.f, score.recall))


def manual_scores(prototypes: pl.DataFrame, manuals: Mapping[str, Manual]) -> pl.DataFrame | None:
    """task, recall, precision and f, for the tasks whose manual gives right orders in full."""
    rows = []
    for task, manual in manuals.items():
        if manual.orders and (sequences := prototypes.filter(task=task)["steps"].to_list()):
            score = score_against_manual(sequences, manual.orders)
            rows.append((task, score.recall, score.precision, score.f))
    return pl.DataFrame(rows, ["task", "recall", "precision", "f"], orient="row") if rows else None
