"""Pick out the results of the large analyses, without importing those that did not run.

For the same reason, this package imports `profiles`, `shapes`, `skill` and `tasks` only where it
calls them.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Generic, TypeGuard, TypeVar

from praxigram.study import Result

if TYPE_CHECKING:
    from praxigram.profiles import AssignResult, ProfilesResult
    from praxigram.shapes import ShapeResult
    from praxigram.skill import SkillResult
    from praxigram.tasks import CheckResult, TaskResult

Class = TypeVar("Class", bound=Result)


class Kind(Generic[Class]):
    """Some classes of results in a package. Until that is imported, no result is one of them."""

    def __init__(self, package: str, *classes: str) -> None:
        self._package, self._classes = f"praxigram.{package}", classes

    def holds(self, result: object) -> TypeGuard[Class]:
        """Whether a result is of this kind."""
        package = sys.modules.get(self._package)
        return any(isinstance(result, getattr(package, name, ())) for name in self._classes)

    def first(self, results: Iterable[Result]) -> Class | None:
        """The first result of this kind, if there is one."""
        return next(filter(self.holds, results), None)


PROFILES: Kind[ProfilesResult] = Kind("profiles", "ProfilesResult")
ASSIGNED: Kind[AssignResult] = Kind("profiles", "AssignResult")
PLACED: Kind[ProfilesResult | AssignResult] = Kind("profiles", "ProfilesResult", "AssignResult")
SHAPE: Kind[ShapeResult] = Kind("shapes", "ShapeResult")
SKILL: Kind[SkillResult] = Kind("skill", "SkillResult")
TASKS: Kind[TaskResult] = Kind("tasks", "TaskResult")
CHECKS: Kind[CheckResult] = Kind("tasks", "CheckResult")
