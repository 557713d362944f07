"""The words that the names of features are made of."""

from praxigram.report.blocks import Note
from praxigram.report.formatting import sentences
from praxigram.skill.measured import Measured


def feature_terms(measured: Measured) -> Note:
    """Explain those that this study's features use."""
    periods = {feature.period for feature in measured.features}
    placed = any("hotspot" in feature.quantity for feature in measured.features)
    return Note(
        sentences(
            "A step's time counts from the end of the step before.",
            "The touch is the step itself, from its start to its end, and operating is that period."
            * ("operating" in periods),
            "Before it come gazing, when the operator only looks, and the hand's approach."
            * ("gazing" in periods),
            "A hotspot is the place that a step touches." * placed,
        )
    )
