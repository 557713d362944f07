"""Draft the lines of a study file: for files that were read, and for those that could not be."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import polars as pl

from praxigram.readers.study_file.conditions import Condition
from praxigram.readers.study_file.fields import Columns, texts_of
from praxigram.readers.study_file.kinds import event_names, slug
from praxigram.readers.study_file.language import Choice, Source
from praxigram.readers.study_file.patterns import captures, pattern_of, placeholders
from praxigram.readers.tabular import Table
from praxigram.study.columns import plain_name
from praxigram.study.schema import SCHEMAS
from praxigram.wording import counted, listed

_MOST_LISTED, _MOST_MEASURED = 40, 8
_HEAD_ROWS, _LINE = 50_000, 96
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_INPUT = re.compile(
    r"(?:^|_)(?:ack|press|click|key|button|respon|answer|confirm|reset|input|select|dismiss|accept"
    r"|silence|fix|repair|tap|push|brake|resolve|clear)"
)
_ALERT = re.compile(
    r"alarm|alert|warn|fail|fault|caution|prompt|stimul|hazard|malfunction|conflict|(?:^|_)(?:cue|probe)"
)
_ENDED = re.compile(r"(?:^|_)(?:off|end|ended|stop|stopped|timeout|expired|missed)(?:_|$)")
# A response is drafted within this many seconds, which is twice the window of Reflexes.
_WITHIN = 30


@dataclass(frozen=True)
class Draft:
    """A source for some files, with what a person should check in it.

    Attributes
    ----------
    keys
        The keys of the source, but for its files.
    paths
        Those files, within the input.
    about
        What they look like, as a sentence.
    remarks
        A comment for some keys.
    optional
        Further keys, which are written as comments.
    names
        The first rows' names of events or steps, in order.
    measures
        Measures to write, and `columns` to offer as measures.
    needed
        Without it the files are read otherwise, or not at all. If not, it is written as comments.
    """

    keys: Mapping[str, Any]
    paths: Sequence[str]
    about: str = ""
    remarks: Mapping[str, str] = field(default_factory=dict)
    optional: Mapping[str, Any] = field(default_factory=dict)
    names: Sequence[str] = ()
    measures: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    columns: Sequence[str] = ()
    needed: bool = True

    @property
    def source(self) -> Source:
        """The source itself, for files that are already chosen."""
        return Source.model_validate({"files": "**", **self.keys})


def first_names(frame: pl.DataFrame, column: str | None) -> list[str]:
    """The names in a column's first rows, for `Draft.names`."""
    if column is None or column not in frame.columns:
        return []
    return frame[column].head(_HEAD_ROWS).cast(pl.String).drop_nulls().to_list()


def resolved(source: Source, table: Table) -> dict[str, Any]:
    """A preset's source as a user would write it for these files: with only what they have."""
    columns = Columns(table, source.rows)

    def present(names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(cells.name for name in names for cells in columns.find(name)))

    def rule(choices: Sequence[Choice]) -> Any:
        parts: list[Any] = []
        for choice in choices:
            wide = placeholders(choice.first[0]) and present(choice.first)
            first, names = (
                [choice.first[0]] if wide else present(choice.first),
                present(choice.names),
            )
            if first and (names or len(first) > 1):
                parts.append({"first": first} | ({"names": names} if names else {}))
            else:
                parts += first
        return parts[0] if len(parts) == 1 else parts

    keys = source.model_dump(exclude_unset=True, exclude={"files", "match"})
    keys["columns"] = {name: found for name, own in source.columns.items() if (found := rule(own))}
    keys["where"] = [text for text in source.where if present([Condition.parse(text).column])]
    if source.pair:
        pair = {
            "column": rule(source.pair.column),
            "start": source.pair.start,
            "stop": source.pair.stop,
        }
        pair |= {"by": by} if (by := present(source.pair.by)) else {}
        marks = columns.field("", source.pair.column)
        words = (
            {word.lower() for word in texts_of(table, marks.cells).unique().drop_nulls()}
            if marks
            else set()
        )
        keys["pair"] = (
            pair if {source.pair.start[0].lower(), source.pair.stop[0].lower()} <= words else None
        )
    if not source.key or not present([source.key]):
        keys |= {"key": None, "retract": None}
    return {key: value for key, value in keys.items() if value}


def draft_text(drafts: Sequence[Draft], others: Sequence[str], *, whole: bool = True) -> str:
    """A study file, with comments and offers if `whole`. `others` are all the input's files."""
    blocks = [_source_lines(draft, others, comments=whole) for draft in drafts]
    names = [draft.names for draft in drafts if draft.keys["table"] == "events"]
    flat = [name for own in names for name in own]
    kinds = _kinds(flat)
    blocks.append(list(_kind_lines(flat, kinds, comments=whole)) if flat else [])
    measures = {name: own for draft in drafts for name, own in draft.measures.items()}
    measures = (
        _event_measures(flat, kinds) | measures if whole else dict(list(measures.items())[:2])
    )
    for name, keys in measures.items():
        lines = [f"[measures.{_key(name)}]", *(f"{_key(k)} = {_value(v)}" for k, v in keys.items())]
        blocks.append(
            lines + ['# better = "higher"  # or "lower"'] * (whole and "better" not in keys)
        )
    if whole:
        blocks.insert(
            0, ["# A draft of what these files mean. Check each line, and edit it as needed."]
        )
        blocks += {offer[0]: offer for offer in _offers(drafts, flat, measures)}.values()
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _source_lines(draft: Draft, others: Sequence[str], *, comments: bool) -> list[str]:
    table = draft.keys["table"]
    named = {*draft.keys.get("columns", ()), *draft.keys.get("constants", ())}
    native = {column.name for column in SCHEMAS[table].columns}
    wanted = [name for name in ("id", "operator", "task", "trial") if name in native - named]
    wanted = [] if table == "runs" else wanted
    patterns = _patterns(draft.paths, wanted, others)
    keys = {"files": patterns[0] if len(patterns) == 1 else patterns, **draft.keys}
    remarks = dict(draft.remarks)
    if taken := captures(patterns[0], draft.paths[:1], paths=True).get(draft.paths[0]):
        remarks["files"] = f"such as {listed(f'{k} {v}' for k, v in taken.items())}"
    elif len(draft.paths) > 1 and wanted:
        remarks["files"] = "{operator}, {task} and {trial} take those from the path"
    lines = [*map(_comment, textwrap.wrap(draft.about * comments, _LINE)), "[[source]]"]
    for key, value in keys.items():
        remark = f"  {_comment(remarks[key])}" if key in remarks else ""
        lines.append(f"{key} = {_value(value)}{remark}")
    optional = {
        k: v for k, v in draft.optional.items() if k != "constants" or "task" not in (taken or ())
    }
    for key, value in optional.items() if comments else ():
        remark = f"  {_comment(remarks[key])}" if key in remarks else ""
        lines.append(f"# {key} = {_value(value)}{remark}")
    return [line if draft.needed or line.startswith("#") else f"# {line}" for line in lines]


def _patterns(paths: Sequence[str], wanted: Sequence[str], others: Sequence[str]) -> list[str]:
    """Patterns that these files fit, and no others."""
    own, groups = set(paths), dict[object, list[str]]()
    for path in dict.fromkeys(paths):
        groups.setdefault((path.count("/"), path.lower().rpartition(".")[2]), []).append(path)
    patterns = []
    for group in groups.values():
        tried = filter(None, (pattern_of(group, names) for names in (wanted, [])))
        fits = (
            p for p in tried if set(group) <= set(captures(p, [*group, *others], paths=True)) <= own
        )
        patterns += (
            [fit] if (fit := next(fits, None)) else [str(pattern_of([p], [])) for p in group]
        )
    return patterns


def _kinds(names: Sequence[str]) -> dict[str, list[str]]:
    """The names that sound like alerts and like inputs."""
    known = event_names(pl.DataFrame({"label": names}, {"label": pl.String}))[:_MOST_LISTED]
    inputs = [name for name in known if _INPUT.search(plain_name(name))]
    alerts = [name for name in known if _ALERT.search(plain_name(name)) and name not in inputs]
    alerts = [name for name in alerts if not _ENDED.search(plain_name(name))]
    rest = [name for name in known if name not in (*inputs, *alerts)]
    return {"alert": alerts, "interaction": inputs, "other": rest}


def _kind_lines(
    names: Sequence[str], kinds: Mapping[str, list[str]], *, comments: bool
) -> Iterator[str]:
    if comments:
        yield "# Each name's kind is a guess from its spelling. Move it if that is wrong."
    yield "[events]"
    remarks = {
        "alert": "what calls for a response",
        "interaction": "what the operator did",
        "other": "the rest, which your own measures can still use",
    }
    for kind, own in kinds.items():
        yield f"{kind} = {_value(own)}  # {remarks[kind]}"
    if (more := len(set(names)) - _MOST_LISTED) > 0:
        yield f"# The logs have {counted(more, 'rarer name')} too. A * stands for any text."


def _event_measures(names: Sequence[str], kinds: Mapping[str, list[str]]) -> dict[str, Any]:
    """The time to answer each alert, by the input that most often comes next, and some counts."""
    measures: dict[str, Any] = {}
    kept = [name for name in names if name in kinds["alert"] or name in kinds["interaction"]]
    follows, answered = Counter(pairwise(kept)), dict[str, list[str]]()
    for alert in kinds["alert"]:
        answers = {
            name: follows[alert, name] for name in kinds["interaction"] if follows[alert, name]
        }
        if answers:
            answered.setdefault(max(answers, key=answers.__getitem__), []).append(alert)
    for answer, alerts in list(answered.items())[: _MOST_MEASURED // 2]:
        span = {"from": alerts[0] if len(alerts) == 1 else alerts, "to": answer, "within": _WITHIN}
        measures[f"{slug(answer)}_seconds"] = {"response": span, "better": "lower"}
        measures[f"{slug(answer)}_hit_rate"] = {"hit_rate": span, "better": "higher"}
    times = Counter(names)
    rest = [*(name for name in kinds["interaction"] if name not in answered), *kinds["other"]]
    for name in [name for name in rest if times[name] > 1][:_MOST_MEASURED]:
        measures.setdefault(f"{slug(name)}_count", {"count": name})
    return measures


def _offers(
    drafts: Sequence[Draft],
    names: Sequence[str],
    written: Mapping[str, Any],
) -> Iterator[list[str]]:
    """Measures as comments, to be taken up by removing the # signs."""
    if len(set(names)) > 1 and not any("response" in keys for keys in written.values()):
        start, to = next(
            pair for pair, _ in Counter(pairwise(names)).most_common() if pair[0] != pair[1]
        )
        span = _value({"from": start, "to": to, "within": _WITHIN})
        yield ["# [measures.response_seconds]", f"# response = {span}", '# better = "lower"']
    for draft in drafts:
        if draft.keys["table"] == "steps" and draft.names:
            step = Counter(draft.names).most_common(1)[0][0]
            yield [f"# [measures.{slug(step)}_count]", f"# count = {_value(step)}"]
        for column in draft.columns[:_MOST_LISTED]:
            rule = [f"# mean = {_value(column)}"] * (draft.keys["table"] not in ("runs", "scores"))
            yield [f"# [measures.{_key(column)}]", *rule, '# better = "higher"  # or "lower"']


def _comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else _value(name)


def _value(value: Any) -> str:
    """A value in TOML, whose strings are those of JSON."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(k)} = {_value(v)}" for k, v in value.items()) + " }"
    if isinstance(value, tuple) and len(value) == 1:
        return _value(value[0])
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
