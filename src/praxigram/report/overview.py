"""The first screen: what was read, the answers that matter most, one chart and one table."""

import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from praxigram.analyze import Analysis
from praxigram.report.blocks import Answer, Banner, Block, Chart, Glance, Note, Table
from praxigram.report.formatting import sentences, shortened
from praxigram.report.sentences import worded
from praxigram.study import Finding, Priority, Result
from praxigram.study.attempts import FAILED
from praxigram.study.schema import SCHEMAS
from praxigram.wording import counted, listed

SIMULATED = Banner("Simulated data.", "No real person made these runs.")

_FEWEST_ANSWERS, _MOST_ANSWERS = 3, 5
_MOST_WORDS = 140  # With the warning of simulated data, the screen stays under 150.
_MOST_ALERTS = 2
_LONGEST_REASON = 20
_FEW = 0.2  # A larger share of runs that were not measured gets a warning.
_SAYS_NOTHING = {*SCHEMAS, "input", "inputs", "data", "export", "logs", "raw", "curated", "results"}


@dataclass(frozen=True)
class Offer:
    """What one result has for the overview: the ids of its pages, and charts and tables."""

    result: Result
    view: str
    sections: Collection[str]
    shown: Sequence[Chart | Table]
    fallback: Chart | None


def overview(analysis: Analysis, question: str, offers: Sequence[Offer]) -> list[Block]:
    """The blocks under the title and its `question`, from the results in order of importance."""
    shown = [block for offer in offers for block in offer.shown]
    shown += [offer.fallback for offer in offers if offer.fallback]
    chart = next((block for block in shown if isinstance(block, Chart)), None)
    table = next((block for block in shown if isinstance(block, Table)), None)
    alerts = [f for offer in offers for f in offer.result.facts if f.priority == Priority.ALERT]
    notices = [Banner("Take care.", shortened(str(f), 600)) for f in alerts[:_MOST_ALERTS]]
    opening = [*notices, *_unmeasured(analysis), *_missing(analysis)]
    room = _MOST_WORDS - _words(
        study_name(analysis),
        question,
        what_was_read(analysis),
        *(f"{getattr(block, 'title', '')} {block.text}" for block in opening),
        *((chart.description, chart.caption) if chart else ()),
        *((table.title, table.note) if table else ()),
    )
    answers = _answers(offers, room, alone=len(analysis.asked) == 1)
    return [*opening, Glance(answers, chart, table)]


def _words(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)


def _unmeasured(analysis: Analysis) -> Iterator[Banner]:
    """A warning if the answers rest on only part of the runs."""
    if (found := _measured(analysis)) and found["excluded"] > _FEW * analysis.study.runs.height:
        reason = max(found["reasons"], key=lambda one: one["runs"])["reason"]
        yield Banner(
            f"Only {counted(found['runs'], 'run')} could be measured.",
            f"The commonest fault: {reason}.",
        )


def _measured(analysis: Analysis) -> Mapping[str, Any]:
    facts = (fact for result in analysis.results for fact in result.facts)
    return next((fact.values for fact in facts if fact.code == "metrics.measured"), {})


def _missing(analysis: Analysis) -> Iterator[Banner | Note]:
    """The first thing that could not be done. It stands out only if the fault is the program's."""
    for omission in sorted(analysis.skipped, key=lambda one: one.code != FAILED)[:1]:
        said = f"There are no {listed(omission.items, most=3, last='or')}."
        why = f"{omission.reason.partition('. ')[0].removesuffix('.')}."
        why = why if _words(why) <= _LONGEST_REASON else "The Notes say why."
        yield Banner(said, why) if omission.code == FAILED else Note(f"{said} {why}")


def _answers(offers: Sequence[Offer], room: int, *, alone: bool) -> list[Answer]:
    """Each result's first answer, then each one's second, and so on while their words have `room`.

    If one analysis was asked for `alone`, it is the first, and has three turns before the others.
    """
    titles = {offer.result.title for offer in offers}
    distinct: dict[str, tuple[int, Answer]] = {}
    for place, offer in enumerate(offers):
        start = len(distinct)
        for one, urgent in _answers_of(offer):
            turn = len(distinct) - start
            early = alone and not place and turn < _FEWEST_ANSWERS
            # A question is answered once, but a result's title may head several answers.
            key = one.text if one.question in titles else one.question
            distinct.setdefault(key, (-1 if early else 0 if urgent else turn, one))
    offered = distinct.values()
    chosen: list[Answer] = []
    for _, one in sorted(offered, key=lambda pair: pair[0]):
        words = sum(_words(a.question, a.text) for a in (*chosen, one))
        if len(chosen) < _FEWEST_ANSWERS or (len(chosen) < _MOST_ANSWERS and words <= room):
            chosen.append(one)
    return [one for _, one in offered if one in chosen]


def _answers_of(offer: Offer) -> Iterator[tuple[Answer, bool]]:
    """A result's answers, each with whether it is urgent."""
    briefs = _briefs()
    places = {code: place for place, code in enumerate(briefs)}
    facts = [fact for fact in offer.result.facts if fact.priority != Priority.ALERT]
    answers = [fact for fact in facts if fact.priority == Priority.ANSWER] or facts[:1]
    for fact in sorted(facts, key=lambda fact: places.get(fact.code, len(places))):
        if fact.code not in briefs:
            if fact in answers:
                yield Answer(offer.result.title, shortened(str(fact), 600), offer.view), False
        elif said := _brief(fact, "say", offer.result):
            section = briefs[fact.code].get("section", "")
            place = section if section in offer.sections else offer.view
            yield (
                Answer(_brief(fact, "ask", offer.result), said, place),
                "urgent" in briefs[fact.code],
            )


def _brief(fact: Finding, part: str, result: Result) -> str:
    return shortened(" ".join(worded(_briefs()[fact.code][part], fact, result=result).split()), 400)


@cache
def _briefs() -> Mapping[str, Mapping[str, str]]:
    text = files("praxigram.report").joinpath("overview.toml").read_text(encoding="utf-8")
    return {
        f"{analysis}.{name}": brief
        for analysis, own in tomllib.loads(text).items()
        for name, brief in own.items()
    }


def study_name(analysis: Analysis) -> str:
    """The name of its one file or of its files' folder, or else of a folder just above.

    A name such as "data" says nothing, and is passed over. The home folder is never named.
    """
    if analysis.name or not (inputs := analysis.inputs):
        return analysis.name
    first = analysis.study.files[0].absolute()
    start = first if len(inputs) == 1 else first.parents[inputs[0].count("/")]
    for path in (start, *start.parents[:2]):
        if path == Path.home():
            break
        name = path.stem if path is first else path.name
        if name.lower() not in _SAYS_NOTHING:
            return shortened(name, 60)
    return ""


def what_was_read(analysis: Analysis) -> str:
    """The numbers of runs, operators and tasks, the files, and how many runs were not measured."""
    runs, names = analysis.study.runs, analysis.inputs
    operators, tasks = (runs[name].drop_nulls().n_unique() for name in ("operator", "task"))
    counts = sentences(
        f"{counted(runs.height, 'run')}{' (attempts)' * (tasks > 0 and runs.height > 1)}"
        * bool(runs.height),
        f"by {counted(operators, 'operator', 'operators (people or agents)')}" * bool(operators),
        f"on {counted(tasks, 'task')}" * bool(tasks),
    )
    source = (
        shortened(names[0], 40) if len(names) == 1 else counted(len(names), "file") * bool(names)
    )
    read = ", ".join(filter(None, [counts, source and f"from {source}"]))
    lost = _measured(analysis).get("excluded", 0)
    return sentences(
        read and f"{read[0].upper()}{read[1:]}.",
        f"Of those runs, {lost:,} could not be measured." * (0 < lost <= _FEW * runs.height),
    )
