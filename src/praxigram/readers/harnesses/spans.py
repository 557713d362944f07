"""OpenTelemetry spans with GenAI attributes, as OTLP's JSON, or as Python's SDK prints them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.folder_names import printable, stem
from praxigram.readers.harnesses.runs import ERROR, OK, UNNAMED, Log, Run
from praxigram.readers.harnesses.values import (
    Object,
    label,
    number,
    objects,
    opening,
    part,
    tool_name,
    total,
)
from praxigram.readers.tabular import peek, read_json_documents
from praxigram.study.omission import Omission

NOTE = "Each OpenTelemetry trace is a run, and its execute_tool spans are its steps."

_OPERATION = "gen_ai.operation.name"
_COSTS = ("gen_ai.usage.input_cost", "gen_ai.usage.output_cost")  # any-agent's; no standard has any
_AGENTS = ("invoke_agent", "invoke_workflow")
_FAILED = ("2", "error", "status_code_error")


@dataclass(frozen=True)
class _Span:
    """Times are in seconds."""

    start: float
    end: float
    failed: bool
    attributes: Object


def recognises(path: Path) -> bool:
    """Whether a file starts with spans, and some have a GenAI attribute."""
    return any(_raw_spans(opening(path))) and '"gen_ai.' in peek(path)


def load(file: LogFile[str | None]) -> Log:
    """A run for each trace."""
    traces = defaultdict(list)
    for document in read_json_documents(file.path):
        for raw in _raw_spans(part(document)):
            trace = label(
                raw.get("traceId"), raw.get("trace_id"), part(raw, "context").get("trace_id")
            )
            traces[trace].append(_span(raw, file.name))
    name, runs = printable(stem(Path(file.name))), []
    for trace, spans in traces.items():
        if any(key.startswith("gen_ai.") for span in spans for key in span.attributes):
            runs.append(_run(f"{name}/{trace}" if len(traces) > 1 else name, spans))
        else:
            place = f"{file.name}, trace {trace}"
            file.omissions.append(Omission("run", "it has no GenAI span", (place,), "no_rows"))
    return Log(runs)


def _raw_spans(document: Object) -> Iterator[Object]:
    for resource in objects(document.get("resourceSpans")):
        for scope in objects(resource.get("scopeSpans")):
            yield from objects(scope.get("spans"))
    yield from objects(document.get("spans"))
    if "attributes" in document and not {"context", "traceId", "trace_id"}.isdisjoint(document):
        yield document


def _span(raw: Object, name: str) -> _Span:
    attributes = part(raw, "attributes") or {
        label(item.get("key")): next(iter(part(item, "value").values()), None)
        for item in objects(raw.get("attributes"))
    }
    start, end = (
        _seconds(raw.get(f"{key}TimeUnixNano", raw.get(f"{key}_time"))) for key in ("start", "end")
    )
    if start is None:
        raise InputError(f"{name} has a span with no start time. Export it again.")
    status = part(raw, "status")
    failed = label(status.get("code"), status.get("status_code")).lower() in _FAILED
    return _Span(start, start if end is None else end, failed, attributes)


def _seconds(value: object) -> float | None:
    if (nanoseconds := number(value)) is not None:
        return nanoseconds / 1e9
    try:
        return datetime.fromisoformat(label(value)).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def _run(name: str, unordered: Sequence[_Span]) -> Run:
    spans = sorted(unordered, key=lambda span: (span.start, -span.end))
    agents = [span for span in spans if span.attributes.get(_OPERATION) in _AGENTS]
    tools = [span for span in spans if span.attributes.get(_OPERATION) == "execute_tool"]
    outermost, origin = (agents or spans)[0], spans[0].start
    agent, model = (
        label(*(span.attributes.get(key) for span in spans))
        for key in ("gen_ai.agent.name", "gen_ai.request.model")
    )
    # An agent's span may repeat the sum of those within it.
    calls = [span for span in spans if span.attributes.get(_OPERATION) not in _AGENTS]
    return Run(
        "/".join(filter(None, (agent, model))) or UNNAMED,
        UNNAMED,
        name,
        status=ERROR if outermost.failed else OK,
        cost=total(span.attributes.get(key) for span in calls for key in _COSTS),
        tools=tuple(tool_name(span.attributes.get("gen_ai.tool.name")) for span in tools),
        errors=tuple(at for at, span in enumerate(tools) if span.failed),
        times=tuple((span.start - origin, span.end - origin) for span in tools),
    )
