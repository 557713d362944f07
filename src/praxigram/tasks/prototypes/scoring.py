"""Recall, precision and F of sequences against a manual."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from rapidfuzz.distance import LCSseq

from praxigram.errors import InputError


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
