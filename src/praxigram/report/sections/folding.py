"""The sections of a result that is not the main matter of the report."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from praxigram.report.blocks import Block, Bullets, Chart, Choice, Details, Picker, Section, Terms
from praxigram.study import Result


def aside(sections: Sequence[Section], result: Result) -> list[Block]:
    """One line for a result that is no news, with any pages that it has folded away behind it."""
    if not sections:
        return [Terms([(result.heading, " ".join(result.findings) or "Nothing was found.")])]
    folds = (Details(section.title, section.blocks) for section in sections)
    return [Details(result.heading, [Bullets(result.findings), *folds])]


def with_own_ids(part: Any, prefix: str) -> Any:
    """The same sections, with ids that cannot be taken for those of another result."""
    if isinstance(part, list | tuple):
        return type(part)(with_own_ids(item, prefix) for item in part)
    if isinstance(part, Choice):
        return replace(part, picker=f"{prefix}-{part.picker}")
    if not is_dataclass(part) or isinstance(part, type | Chart):
        return part
    changed = {f.name: with_own_ids(getattr(part, f.name), prefix) for f in fields(part)}
    if isinstance(part, Picker | Section):
        changed["id"] = f"{prefix}-{part.id}"
    return replace(part, **changed)
