"""A study with its results."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from praxigram.shapes import ShapeResult
from praxigram.study import Omission, Result, Study

Kind = TypeVar("Kind", bound=Result)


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
    suggestions
        What one more column or table would add, in sentences.
    """

    study: Study
    results: tuple[Result, ...]
    skipped: tuple[Omission, ...] = ()
    other_files: tuple[Path, ...] = ()
    suggestions: tuple[str, ...] = ()

    @property
    def by_name(self) -> dict[str, Result]:
        """Each result under its name, which follows its subfolder if it has one."""
        return {self.folder(result) + result.name: result for result in self.results}

    def folder(self, result: Result) -> str:
        """Where a result's files go: "" for the first of its name, or "from-metrics/"."""
        first = next(other for other in self.results if other.name == result.name)
        return "" if first is result else f"from-{result.basis.replace(' ', '-')}/"

    def first(self, kind: type[Kind]) -> Kind | None:
        """The first result of a kind, if there is one."""
        return next((result for result in self.results if isinstance(result, kind)), None)

    def is_aside(self, result: Result) -> bool:
        """Whether a result stands at the back, as the shape of a fleet does beside its pilots."""
        return isinstance(result, ShapeResult) and len(self.results) > 1

    @property
    def reading_order(self) -> list[Result]:
        """The results, the main ones first and among those the last drawn."""
        main = [result for result in reversed(self.results) if not result.basis]
        crossed = [result for result in self.results if result.basis]
        return sorted([*main, *crossed], key=self.is_aside)

    @property
    def omissions(self) -> tuple[Omission, ...]:
        """What was left out before any result was drawn. Each result has its own besides."""
        return (*self.skipped, *self.study.omissions)

    @property
    def findings(self) -> tuple[str, ...]:
        """The findings of every result, in reading order, each once."""
        every = (finding for result in self.reading_order for finding in result.findings)
        return tuple(dict.fromkeys(every))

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
        return "".join(
            f"<h4>{result.heading}</h4>{result._repr_html_()}" for result in self.results
        )
