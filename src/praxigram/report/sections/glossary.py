"""The technical words that a page uses, each in plain words."""

import re
from collections.abc import Iterator, Sequence

from praxigram.report.blocks import (
    Banner,
    Block,
    Bullets,
    Cards,
    Chart,
    Details,
    Heading,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
    Terms,
    Verdict,
    View,
)

# The term, how to know it in lower-case text, and its meaning.
_TERMS = (
    (
        "95% interval",
        r"95% interval",
        "The range in which the true figure plausibly lies. More runs make it narrower.",
    ),
    ("API call", r"api call", "One request from an agent to its language model."),
    (
        "Baseline and target",
        r"the baseline|a baseline",
        "The scores that count as 0 and as 1. A baseline is often an agent that does nothing, or "
        "acts at random.",
    ),
    (
        "Correlation",
        r"correlation",
        "How closely two figures move together: 1 if they rise together, −1 if one falls as the "
        "other rises, and 0 if there is no such link. A rank correlation looks only at their "
        "order. Neither shows a cause.",
    ),
    (
        "Extras",
        r"the extras",
        "Figures that are modelled together with a shape, such as a group’s speed.",
    ),
    (
        "Feature",
        r"\bfeatures\b",
        "A figure taken from a run’s steps, such as their time or how far the gaze moves.",
    ),
    (
        "Firmness",
        r"firmness",
        "How surely a run belongs where it was put, from 0 to 1: the share of resamples that put "
        "it there again. It is less for a run that lacks some measures.",
    ),
    ("Frame", r"\d frames", "One moment of a recording."),
    (
        "Gazing, approach and operating",
        r"\bgazing\b|the approach|the touch\b|\boperating\b",
        "The three periods of a step, whose time counts from the end of the step before. The "
        "operator only looks, then the hand approaches, and then it operates. That last period is "
        "also called the touch.",
    ),
    (
        "Holm’s correction",
        r"holm",
        "Among many comparisons, some look real by luck. This asks for stronger evidence the more "
        "of them there are.",
    ),
    ("Hotspot", r"hotspot", "The place that a step touches, such as a button or a lever."),
    (
        "IQM (interquartile mean)",
        r"\biqm\b",
        "The mean of the scores after the lowest quarter and the highest quarter are set aside, "
        "so that no freak run sways it.",
    ),
    ("Median", r"\bmedian", "The middle figure: half lie below it, and half above."),
    (
        "Mode",
        r"\bmode \d|\d modes?\b",
        "One way in which a shape varies, such as from narrow to wide. Mode 1 holds the most "
        "variation, mode 2 the most of what is left, and so on.",
    ),
    (
        "Nats",
        r"\d nats\b",
        "The unit of entropy, which says how evenly the modes share the variation. One mode alone "
        "gives 0, two equal ones 0.69, and ten 2.3.",
    ),
    (
        "Normalised score",
        r"normalised score",
        "A score put on a scale that all tasks share, so that they can be averaged.",
    ),
    ("Operator", r"\boperators?\b", "A person or an agent who does tasks."),
    (
        "p",
        r"\bp [=<]|^p$",
        "How often luck alone would give a result at least this strong. Under 0.05, luck is "
        "usually taken to be a poor explanation.",
    ),
    (
        "Prototype",
        r"prototype",
        "A run chosen as a good example of its task. The task’s model starts from these.",
    ),
    (
        "Reliability",
        r"reliability",
        "The share of the differences between operators that would still be there in new runs, "
        "from 0 to 1. The rest is luck. That of a single run is the intraclass correlation.",
    ),
    (
        "Resampling",
        r"resampl",
        "Doing an analysis many times over, each time on a random draw from the same runs or "
        "operators, to see how much the answer depends on who happened to take part.",
    ),
    ("Run", r"\bruns?\b", "One attempt by one operator at a task."),
    (
        "Standard deviation (SD)",
        r"standard deviation|\bsd\b",
        "The usual distance of a figure from its mean. About two runs in three lie within one SD "
        "of the mean, and few beyond two.",
    ),
    (
        "Standard error",
        r"standard error",
        "How far an estimate is typically off. The truth is seldom more than two of these away.",
    ),
    (
        "t test",
        r"\bt test",
        "A check of whether a gap is larger than the scatter of the runs would give by luck. “At "
        "5%” means that luck passes it one time in twenty.",
    ),
    ("Timestep", r"timestep", "One tick of a task’s clock, in which an agent acts once."),
    (
        "Token",
        r"\btokens?\b",
        "A piece of a word. A language model’s reading (input) and writing (output) are counted, "
        "and paid for, in tokens.",
    ),
    (
        "Variance",
        r"variance",
        "How widely something scatters: the square of its standard deviation. A steady gaze or "
        "head has a low one.",
    ),
)


def sections(views: Sequence[View]) -> Iterator[Section]:
    """The terms that these views use, if there are any."""
    texts = {text for view in views for block in view.blocks for text in _prose(block)}
    prose = "\n".join(text for text in texts if isinstance(text, str)).lower()
    used = [(term, meaning) for term, sign, meaning in _TERMS if re.search(sign, prose, re.M)]
    if used:
        yield Section("terms", "Terms", Place.APPENDIX, [Terms(used, columns=True)])


def _prose(block: Block) -> Sequence[object]:
    """A block's own words, without the cells of a table."""
    match block:
        case Paragraph() | Note() | Heading() | Banner() | Verdict():
            return [block.text]
        case Bullets():
            return block.items
        case Terms():
            return [text for item in block.items for text in item]
        case Chart():
            return [block.caption]
        case Details():
            return [block.summary]
        case Cards():
            return [text for card in block.cards for text in (card.title, card.subtitle)]
        case Table():
            return [block.title, block.note, *(column.title for column in block.columns)]
        case _:
            return []
