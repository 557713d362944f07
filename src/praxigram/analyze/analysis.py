"""A study with its results."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from praxigram.study import Omission, Result, Study


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """A study and the results drawn from it: all that a report or an output folder shows.

    Index it by a result's name: ``analysis["metrics"]``.

    Attributes
    ----------
    skipped
        The analyses that could not run, and why.
    other_files
        Inputs that are not part of the study, such as a model. Saving never disturbs them.
    """

    study: Study
    results: tuple[Result, ...]
    skipped: tuple[Omission, ...] = ()
    other_files: tuple[Path, ...] = ()

    @property
    def omissions(self) -> tuple[Omission, ...]:
        """What was left out before any result was drawn. Each result has its own besides."""
        return (*self.skipped, *self.study.omissions)

    @property
    def findings(self) -> tuple[str, ...]:
        """The findings of every result, the last drawn first, each once."""
        every = (finding for result in reversed(self.results) for finding in result.findings)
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
        return {result.name: result for result in self.results}[name]

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.results), *map(str, self.omissions)])

    def _repr_html_(self) -> str:
        return "".join(
            f"<h4>{result.name.capitalize()}</h4>{result._repr_html_()}" for result in self.results
        )
