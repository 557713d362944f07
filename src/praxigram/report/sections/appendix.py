"""What was left out, how the input was read, and the settings."""

from collections.abc import Iterator, Sequence

from praxigram.analyze import Analysis
from praxigram.report.blocks import (
    Block,
    Bullets,
    Details,
    Heading,
    Note,
    Paragraph,
    Place,
    Section,
    Terms,
)
from praxigram.report.formatting import cap_note, shortened
from praxigram.report.sentences import amount
from praxigram.study import Omission
from praxigram.wording import counted, listed

_MOST_REASONS = 60
_MOST_ITEMS = 20

_SETTINGS = {
    "max_speed": "Simulation speed that earns an Agility of 1",
    "alert_window": "Seconds after an alert in which a path edit is precise",
    "response_window": "Seconds after an alert at which Reflexes fall to 0",
    "manual_weight": "Aggressiveness of replacing a path",
    "add_weight": "Aggressiveness of adding a waypoint",
    "monitor_weight": "Aggressiveness of moving a waypoint",
    "min_duration": "Shortest run that counts, in seconds",
    "min_alerts": "Fewest alerts in a run that counts",
    "redundant_above": "Correlation beyond which a pair is redundant",
    "columns": "Measures compared",
    "scale": "How the measures are put on one scale",
    "selection": "Rule that picks the winner",
    "algorithms": "Methods of the paper’s candidates",
    "k": "Numbers of groups allowed",
    "criteria": "Weights of the measures in the shortlist",
    "ideal": "Ideal profile for the shortlist",
    "require": "Requirements",
    "last": "Latest runs that the requirements judge",
    "per_task": "Whether the standard holds for each task",
    "raters": "Columns of raters’ grades",
    "shortlist": "Places on the shortlist",
    "label": "Outside label, held out of the profiles",
    "suite": "The benchmark’s description",
    "interval": "Method of the intervals",
    "resamples": "Resamples of each bootstrap",
    "standard": "What stands for skill",
    "hotspots": "Steps that vote for the prototypes",
    "features": "Skill features that rank the runs",
    "global_features": "Whether needless steps and unusual methods count against a run",
    "prototypes": "Prototypes chosen for each task",
    "extras": "Parameters modelled with the shape",
    "driver": "Role that drives the group",
    "members": "Role of the group’s members",
    "fps": "Frames a second",
    "mirror": "Whether mirror images were added",
    "map": "Picture of the machine’s surface",
    "overlay": "Whether overlay videos were made",
    "verdict": "Verdict on the saved profiles",
    "seed": "Start of the random numbers",
}


def sections(analysis: Analysis, asides: Sequence[Block]) -> Iterator[Section]:
    """The sections of the notes. `asides` tell of the results that have no view."""
    if missing := [
        f"There are no {name}. {shortened(omission.reason, 600)}"
        for omission in analysis.skipped
        for name in omission.items
    ]:
        yield Section("not-done", "What could not be done", Place.APPENDIX, [Bullets(missing)])
    if analysis.suggestions:
        title = "What one more column or table would add"
        yield Section("suggestions", title, Place.APPENDIX, [Bullets(analysis.suggestions)])
    if asides:
        yield Section("asides", "Also worked out", Place.APPENDIX, asides)
    yield Section("left-out", "What was left out", Place.APPENDIX, list(_left_out(analysis)))
    yield Section("settings", "Input and settings", Place.APPENDIX, list(_settings(analysis)))


def _left_out(analysis: Analysis) -> Iterator[Block]:
    groups = [("From the input", analysis.input_omissions)]
    groups += [(result.heading, result.omissions) for result in analysis.results]
    if not any(omissions for _, omissions in groups):
        yield Paragraph("Nothing was left out.")
    for title, omissions in groups:
        if omissions:
            yield Heading(title)
            yield from map(_omission, omissions[:_MOST_REASONS])
        if note := cap_note(_MOST_REASONS, len(omissions), "reason", "results.json"):
            yield Note(note)


def _omission(omission: Omission) -> Block:
    reason = shortened(omission.reason, 600)
    if len(omission.items) == 1:
        return Terms([(f"{omission.kind.capitalize()} {shortened(omission.items[0])}", reason)])
    return Details(f"{amount(omission)}: {reason}", _some(omission.items))


def _some(items: Sequence[str], most: int = _MOST_ITEMS) -> list[Block]:
    shown = "; ".join(shortened(item) for item in items[:most])
    rest = f"; and {len(items) - most:,} more, all named in results.json" if items[most:] else ""
    return [Note(f"{shown}{rest}.")]


def _settings(analysis: Analysis) -> Iterator[Block]:
    yield Paragraph(f"The input was read as {analysis.study.summary}.")
    if analysis.notes:
        yield Bullets([shortened(note, 1000) for note in analysis.notes[:_MOST_REASONS]])
    if note := cap_note(_MOST_REASONS, len(analysis.notes), "note", "results.json"):
        yield Note(note)
    if analysis.inputs:
        yield Details(f"{counted(len(analysis.inputs), 'file')} read", _some(analysis.inputs))
    for result in analysis.results:
        terms = [
            (f"{_SETTINGS[name]} ({name})" if name in _SETTINGS else name, _written(value))
            for name, value in result.settings.items()
        ]
        yield Details(f"Settings: {result.heading}", [Terms(terms)])


def _written(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name} {setting}" for name, setting in value.items()]
    if isinstance(value, list | tuple):
        return listed((shortened(str(item), 60) for item in value), most=30) or "none"
    return "none" if value is None else shortened(str(value))
