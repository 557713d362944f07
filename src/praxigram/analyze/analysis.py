"""A study with its results."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from praxigram.errors import InputError
from praxigram.study import Finding, Omission, Result, Study
from praxigram.study.attempts import FAILED

Kind = TypeVar("Kind", bound=Result)

_LEADING = 3
# These come along with whichever analysis was asked for.
_SUPPORTING = ("metrics", "operators")


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """A study and the results drawn from it: all that a report or an output folder shows.

    Index it by a result's name: ``analysis["metrics"]``. Where an analysis ran more than once,
    `by_name` has the names of the further results, such as "from-skill-features/profiles".

    Attributes
    ----------
    skipped
        The analyses that could not run, and why.
    other_files
        Inputs that are not part of the study, such as a model. Saving never disturbs them.
    hints
        What one more column or table would add. `suggestions` has them as sentences.
    name
        What the report calls the study, in place of the name of its folder.
    """

    study: Study
    results: tuple[Result, ...]
    skipped: tuple[Omission, ...] = ()
    other_files: tuple[Path, ...] = ()
    hints: tuple[Finding, ...] = ()
    name: str = ""

    @classmethod
    def of(cls, result: Result) -> "Analysis":
        """One result, with the study that it came from."""
        if not isinstance(result, Result) or result.source is None:
            raise InputError(
                f"This {type(result).__name__} is not what a top-level analysis returned. "
                "Give results with their study: praxigram.Analysis(study, (result,))."
            )
        return cls(result.source, (result,))

    def lacking(self, skipped: Iterable[Omission]) -> "Analysis":
        """The same, with more parts that could not be made."""
        return replace(self, skipped=(*self.skipped, *skipped))

    @property
    def suggestions(self) -> tuple[str, ...]:
        """What one more column or table would add, in sentences."""
        return tuple(map(str, self.hints))

    @property
    def failed(self) -> bool:
        """Whether a part is missing through a fault of the program, and not of the data."""
        left_out = (*self.omissions, *(one for result in self.results for one in result.omissions))
        return any(omission.code == FAILED for omission in left_out)

    @property
    def by_name(self) -> dict[str, Result]:
        """Each result under its name, which follows its subfolder if it has one."""
        return {self.folder(result) + result.name: result for result in self.results}

    def folder(self, result: Result) -> str:
        """Where a result's files go: "" for the first of its name, or "from-metrics/"."""
        first = next(other for other in self.results if other.name == result.name)
        return "" if first is result else f"{result.basis_slug}/"

    def first(self, kind: type[Kind]) -> Kind | None:
        """The first result of a kind, if there is one."""
        return next((result for result in self.results if isinstance(result, kind)), None)

    @property
    def asked(self) -> list[Result]:
        """The results, without those that come along with any analysis."""
        own = [result for result in self.results if result.name not in _SUPPORTING]
        return [result for result in own if not result.settings.get("chosen")] or own

    def is_aside(self, result: Result) -> bool:
        """Whether a result is no news of the operators: their fleet's shape, or their free play."""
        free = any(f.code == "tasks.free_play" and f.values["all_tasks"] for f in result.facts)
        return (
            len(self.results) > 1 if result.name == "shape" else free and self.is_secondary(result)
        )

    def is_secondary(self, result: Result) -> bool:
        """Whether a result was drawn from another, and is not all that was asked for."""
        return bool(result.basis) and len(self.asked) > 1

    @property
    def reading_order(self) -> list[Result]:
        """The results, the main ones first and among those the last drawn."""
        main = [r for r in reversed(self.results) if not self.is_secondary(r)]
        main.sort(key=lambda result: result.name in _SUPPORTING)
        return sorted([*main, *filter(self.is_secondary, self.results)], key=self.is_aside)

    @property
    def omissions(self) -> tuple[Omission, ...]:
        """What was left out before any result was drawn. Each result has its own besides."""
        return (*self.skipped, *self.input_omissions)

    @property
    def input_omissions(self) -> tuple[Omission, ...]:
        """What was left out of the input, but for the columns that a result was then divided by."""
        used = [
            name
            for result in self.results
            if result.name in ("compare", "profiles")
            for name in result.settings.get("by") or [result.settings.get("label")]
        ]
        left = (
            replace(one, items=tuple(name for name in one.items if name not in used))
            if one.code == "unused_column"
            else one
            for one in self.study.omissions
        )
        return tuple(one for one in left if one.items or one.code != "unused_column")

    @property
    def findings(self) -> tuple[str, ...]:
        """The findings of every result, in reading order, each once."""
        every = (finding for result in self.reading_order for finding in result.findings)
        return tuple(dict.fromkeys(every))

    @property
    def headlines(self) -> tuple[str, ...]:
        """The first finding of each result that does not stand aside."""
        return tuple(result.findings[0] for result, _ in self.leads)

    @property
    def leads(self) -> list[tuple[Result, int]]:
        """The results that open a report, each with the number of its findings to show at first."""
        shown = [r for r in self.reading_order if r.findings and not self.is_aside(r)]
        if sum(result in self.asked for result in shown) <= 1:
            return [(result, len(result.findings)) for result in shown]
        return [(result, 1 if self.is_secondary(result) else _LEADING) for result in shown]

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on how the input was understood."""
        return self.study.notes

    @property
    def simulated(self) -> bool:
        """Whether the data is simulated."""
        return self.study.simulated

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files read, below the folder that they share, which a reader need not learn."""
        files = [path.absolute() for path in self.study.files]
        levels = zip(*(path.parent.parts for path in files), strict=False)
        shared = sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, levels))
        return tuple("/".join(path.parts[shared:]) for path in files)

    def __getitem__(self, name: str) -> Result:
        return self.by_name[name]

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.results), *map(str, self.omissions)])

    def _repr_html_(self) -> str:
        return "".join(replace(r, source=self.study)._repr_html_() for r in self.reading_order)
