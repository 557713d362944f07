"""The standard that a study's operators are held to."""

from pydantic import Field

from praxigram.study.options import Checked


class Standard(Checked):
    """A pass mark.

    Attributes
    ----------
    require
        Limits on measures, such as "accuracy >= 80".
    last
        How many of an operator's latest runs must meet them.
    per_task
        Whether that must be so in each task by itself.
    """

    require: tuple[str, ...]
    last: int = Field(1, ge=1)
    per_task: bool = False


class ClassStandard(Standard):
    """One set on the trainer's page. It is judged on the results of the missions in `tasks`.

    With no `tasks`, those are all that were flown.
    """

    tasks: tuple[str, ...] = ()
