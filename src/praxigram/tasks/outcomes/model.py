"""The runs with a known outcome, and the weights of the risk, as `task.json` holds them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from praxigram.study.options import Checked

MOST_RECORDS = 500
"""How many runs of one task are remembered."""
LONGEST_RECORD = 1_000
"""How many steps of a run are compared with other runs."""
PREDICTORS = (
    "task",
    "similar_runs",
    "related_runs",
    "from_successes",
    "from_related_successes",
    "near_failures",
    "skipped",
    "extra",
    "traits",
)
"""What the risk is computed from. Each is higher for a run that is likelier to fail."""

_Weight = Annotated[float, Field(ge=-1e3, le=1e3)]


class Record(Checked):
    """One run with a known outcome.

    Attributes
    ----------
    steps
        Positions in `Outcomes.steps`, with spaces between them. Empty for a run without steps.
    """

    run: str
    operator: str | None = None
    failed: bool
    steps: str = Field(pattern=r"^([0-9]{1,6}( [0-9]{1,6})*)?$", max_length=7 * LONGEST_RECORD)

    @property
    def codes(self) -> list[int]:
        """Its steps, as numbers."""
        return list(map(int, self.steps.split()))


class Weights(Checked):
    """A logistic regression of failure on the `PREDICTORS`, by their names."""

    intercept: _Weight = 0
    slopes: dict[str, _Weight] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _knows_its_predictors(self) -> Self:
        if unknown := sorted(set(self.slopes) - set(PREDICTORS)):
            raise ValueError(f"there is no predictor {unknown[0]!r}")
        return self


class Outcomes(Checked):
    """How runs ended.

    Attributes
    ----------
    runs
        Each task's runs, or a sample of them.
    finished, under_way
        The weights for a whole run, and for one that is still going.
    """

    steps: tuple[str, ...] = Field(max_length=1_000_000)
    runs: dict[str, Annotated[tuple[Record, ...], Field(min_length=1, max_length=MOST_RECORDS)]]
    finished: Weights = Weights()
    under_way: Weights = Weights()

    @model_validator(mode="after")
    def _knows_its_steps(self) -> Self:
        ways = {record.steps: record for task in self.runs.values() for record in task}
        if any(max(way.codes, default=-1) >= len(self.steps) for way in ways.values()):
            raise ValueError("one of its runs has a number beyond its list of steps")
        return self
