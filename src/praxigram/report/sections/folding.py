"""One section for a whole result that is not the main matter of the report."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from praxigram.report.blocks import Block, Bullets, Choice, Details, Note, Picker, Place, Section
from praxigram.study import Result


def crossed(sections: Sequence[Section], result: Result, folder: str) -> Section:
    """A result drawn from another: its first section, with the others folded away below."""
    first, *rest = sorted(sections, key=lambda section: section.place)
    name = f"{result.name}-{result.basis_slug}"
    blocks: list[Block] = [*first.blocks, *map(_fold, rest)]
    if folder:
        blocks.append(Note(f"The files of this section are in the subfolder {folder.strip('/')}."))
    return Section(name, result.heading, Place.CROSSED, _with_own_ids(blocks, name))


def aside(sections: Sequence[Section], result: Result) -> Section:
    """The shape of a fleet, beside its pilots: the findings, with all else folded away."""
    blocks = [Bullets(result.findings), *map(_fold, sections)]
    return Section("shape", "The shape of the fleet or group", Place.ASIDE, blocks)


def _fold(section: Section) -> Block:
    return Details(section.title, section.blocks)


def _with_own_ids(part: Any, prefix: str) -> Any:
    """The same blocks, with pickers that cannot be taken for those of another result."""
    if isinstance(part, list | tuple):
        return type(part)(_with_own_ids(item, prefix) for item in part)
    if isinstance(part, Choice):
        return replace(part, picker=f"{prefix}-{part.picker}")
    if not is_dataclass(part) or isinstance(part, type):
        return part
    changed = {f.name: _with_own_ids(getattr(part, f.name), prefix) for f in fields(part)}
    if isinstance(part, Picker):
        changed["id"] = f"{prefix}-{part.id}"
    return replace(part, **changed)
