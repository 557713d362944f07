"""Values out of JSON that may have any shape, and the tool calls in a list of messages."""

import hashlib
import json
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.tabular import peek, read_json_documents
from praxigram.readers.tabular.content import remembered
from praxigram.readers.tabular.documents import is_json, whole_characters

Object = dict[str, Any]

# Anthropic's blocks end in tool_use, and the items of OpenAI's Responses API in _call.
_CALL = re.compile(r"(?:server_|mcp_)?tool_use|([a-z_]{1,40})_call")
_TOOL_NAME = re.compile(r"[\w.:/-]{1,128}")
_NO_NAME = "(invalid name)"


@remembered
def opening(path: Path) -> Object:
    """As much of a JSON file's first object as its start holds, with nested values as they are."""
    if ".json" not in path.name.lower() or not is_json(head := peek(path)):
        return {}
    head = head[max(head.find("{"), 0) :]
    try:
        try:
            return part(json.JSONDecoder().raw_decode(head)[0])
        except json.JSONDecodeError:
            return part(from_json(head, allow_partial="trailing-strings"))
    except (ValueError, RecursionError):
        return {}


def records_of(file: LogFile[str | None], *needed: str) -> list[Object]:
    """The objects of a file, each of which must have a name or a number under some keys."""
    documents = read_json_documents(file.path)
    for place, document in enumerate(documents, 1):
        absent = [key for key in needed if not label(part(document).get(key))]
        if absent or not isinstance(document, dict):
            raise InputError(
                f"{file.name}, record {place} has no {absent[0] if absent else 'keys'}. "
                "Check that its run finished."
            )
    return objects(documents)


def digest(*settings: object) -> str:
    """Stands for some settings, which may hold secrets."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def part(value: object, *keys: str) -> Object:
    """The object that some keys lead to, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Object]:
    """The objects in an array."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def label(*values: object) -> str:
    """The first of some values that is a name or a number, as text; empty if none is."""
    plain = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    texts = (str(value).strip() for value in plain if isinstance(value, str | int | float))
    return unicodedata.normalize("NFC", whole_characters(next(filter(None, texts), "")))


def number(value: object) -> float | None:
    """A finite number, from a number, a truth value or a numeral."""
    try:
        found = float(value) if isinstance(value, str | int | float) else math.nan
    except (ValueError, OverflowError):
        return None
    return found if math.isfinite(found) else None


def total(values: Iterator[object]) -> float | None:
    """The sum of those values that are numbers, if any is."""
    known = [found for found in map(number, values) if found is not None]
    return sum(known) if known else None


def tool_name(value: object) -> str:
    """A tool's name. A model can put any text in its place, and that is not kept."""
    return value if isinstance(value, str) and _TOOL_NAME.fullmatch(value) else _NO_NAME


def tool_calls(messages: object) -> tuple[str, ...]:
    """The tools that some messages call, in order, in OpenAI's, Anthropic's or Inspect's form.

    >>> tool_calls([{"role": "assistant", "content": [{"type": "tool_use", "name": "search"}]}])
    ('search',)
    """
    calls = (call for message in objects(messages) for call in _calls(message))
    inners = (call.get("function") or call.get("custom") or call for call in calls)
    return tuple(
        tool_name(one if isinstance(one, str) else part(one).get("name")) for one in inners
    )


def tool_errors(messages: object) -> tuple[int, ...]:
    """The positions among `tool_calls` of those that were answered with an error.

    An answer says so in `error` or `is_error`, or begins with "Error:" as tau-bench's do. It
    belongs to the waiting call with its id, or else to the first that waits.

    >>> calls = {"role": "assistant", "tool_calls": [{"id": "a"}, {"id": "b"}]}
    >>> tool_errors([calls, {"role": "tool", "tool_call_id": "b", "content": "Error: no seat"}])
    (1,)
    """
    waiting: dict[int, str] = {}
    count, errors = 0, []
    for message in objects(messages):
        if calls := _calls(message):
            waiting = {at: label(call.get("id")) for at, call in enumerate(calls, count)}
            count += len(calls)
        blocks = [b for b in objects(message.get("content")) if b.get("type") == "tool_result"]
        for answer in [message] if message.get("role") in ("tool", "function") else blocks:
            if not waiting:
                break
            own = label(answer.get("tool_call_id"), answer.get("tool_use_id"), answer.get("id"))
            at = next((at for at in waiting if waiting[at] == own), min(waiting))
            del waiting[at]
            text = answer.get("content")
            worded = isinstance(text, str) and text.startswith("Error:")
            if worded or answer.get("error") or answer.get("is_error") is True:
                errors.append(at)
    return tuple(errors)


def _calls(message: Object) -> list[Object]:
    # Some logs give a call both ways.
    calls = objects(message.get("tool_calls")) or objects([message.get("function_call")])
    blocks = (message, *objects(message.get("content")), *objects(message.get("output")))
    # A built-in tool, such as web_search, is named only by the type of its call.
    return calls or [
        {"name": match[1]} | block
        for block in blocks
        if isinstance(kind := block.get("type"), str) and (match := _CALL.fullmatch(kind))
    ]
