"""Logs of OpenMATB, the open Multi-Attribute Task Battery. Each log is one run.

The rules follow OpenMATB's own plugins/sysmon.py and plugins/communications.py, from 1.2 on.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.folder_names import stem
from praxigram.readers.keywords import Keywords, unknown_keywords
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.pseudonyms import HOW_TO_NAME, pseudonyms
from praxigram.readers.tabular import Table, header_names, read_table
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.study.spellings import plain_words
from praxigram.wording import listed, quoted

_TEXT_COLUMNS = ("type", "module", "address", "value")
_COLUMNS = ("scenario_time", *_TEXT_COLUMNS)
_BATCH = 2
_SCREENS = ["instructions", "genericscales"]
_LONGEST_FRAME = 0.25  # s
# A scenario's times are whole seconds, and the lines of one second are run a frame apart.
_SAME_SECOND = 0.5  # s
_SUBTASKS = ["sysmon", "communications", "resman"]
_GAUGE_NAMES = {f"scales-{n}": f"f{n}" for n in range(1, 5)} | {"lights-1": "f5", "lights-2": "f6"}
_USUAL_KEYS = {
    **{f"{gauge}-key": key for gauge, key in _GAUGE_NAMES.items()},
    **{f"pump-{n}-key": f"num_{n}" for n in range(1, 9)},
    **{"keys-selectradioup": "up", "keys-selectradiodown": "down"},
    **{"keys-tunefrequencyup": "right", "keys-tunefrequencydown": "left"},
    "keys-validateresponse": "enter",
}
_OUTCOMES = (
    "hit_rate",
    "false_alarms",
    "response_time",
    "tracking_in_target",
    "tanks_in_tolerance",
)
_RUN_SCHEMA = {
    "run": pl.String,
    "operator": pl.String,
    "task": pl.String,
    "duration": pl.Float64,
    **dict.fromkeys(_OUTCOMES, pl.Float64),
}
_NOTES = (
    "OpenMATB logs name no participant, so each log counts as a separate operator, under a "
    f"pseudonym made from its file name.{HOW_TO_NAME}",
    "OpenMATB has no simulation speed, paths, targets or fuel. Its own outcomes are hit rate, "
    "false alarms, response time, tracking and tank levels, without the automatic solver's work.",
)

_TIME, _TYPE, _MODULE, _ADDRESS, _VALUE = map(pl.col, ("time", *_TEXT_COLUMNS))
_YES, _NO = ["1", "1.0", "true"], ["0", "0.0", "false"]
_TRUE, _FALSE = _VALUE.is_in(_YES), _VALUE.is_in(_NO)
_EVENT, _RESULT = _TYPE == "event", _TYPE == "performance"
_STARTED = _EVENT & (_ADDRESS == "self") & (_VALUE == "start")
_GAUGE = _EVENT & (_MODULE == "sysmon") & _ADDRESS.str.contains(r"^(scales|lights)-\d+-failure$")
_RADIO = _EVENT & (_MODULE == "communications") & (_ADDRESS == "radioprompt")
_PUMP = _EVENT & (_MODULE == "resman") & _ADDRESS.str.contains(r"^pump-\d+-state$")
_SETTING = _TYPE.is_in(["event", "parameter"])
_SOLVER = _SETTING & (_ADDRESS == "automaticsolver")
_VERDICT = _RESULT & _ADDRESS.is_in(["signal_detection", "sdt_value"])
_FAILURE = _GAUGE & _TRUE
_PROMPT = _RADIO & (_VALUE == "own")
_PUMP_FAILURE = _PUMP & (_VALUE == "failure")
_DEVICE = (_TYPE == "input") & _MODULE.str.contains("^(keyboard|joystick|mouse)")
_PRESS = _DEVICE & (_VALUE == "press")

_TYPES = (
    *("event", "input", "parameter", "performance", "state", "aoi", "dialog", "manual"),
    *("scenario_path", "seed_output", "seed_value", "version"),
)
_MODULES = (
    *("sysmon", "communications", "resman", "track", "scheduling", "performance", *_SCREENS),
    *("labstreaminglayer", "parallelport", "generictrigger", "eyetracker", "system"),
)
_VERDICTS = ("hit", "miss", "fa", "cr", "bad_radio", "bad_freq", "bad_radio_freq")
_KEYWORDS = (
    Keywords("type", _TYPES, pl.lit(True)),
    Keywords("module", _MODULES, _EVENT | _RESULT),
    Keywords("module", (), (_TYPE == "input") & (_VALUE == "press") & ~_DEVICE),
    Keywords("value", ("press", "release"), _DEVICE & (_MODULE == "keyboard")),
    Keywords("value", _YES + _NO, _GAUGE | _SOLVER),
    Keywords("value", ("own", "other"), _RADIO),
    Keywords("value", ("on", "off", "failure"), _PUMP),
    Keywords("value", _VERDICTS, _VERDICT),
)


def uses(column: str) -> bool:
    """Whether a column of a log is read."""
    return plain_name(column) in ("logtime", *_COLUMNS)


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the files with OpenMATB's header."""
    return [path for path in files if _is_log(path)]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Turn OpenMATB logs into `runs` and `events`, in seconds of scenario time.

    `runs` gains `hit_rate`, `tracking_in_target` and `tanks_in_tolerance` (shares),
    `false_alarms` (per minute) and `response_time` (mean seconds). Each is null where the
    person did not have that subtask.
    """
    paths = _name_runs(files)
    operators = pseudonyms(paths)
    omissions: list[Omission] = []
    found = read_each(_digest, dict.fromkeys(paths.values()), options, omissions, batch=_BATCH)
    runs, events, failures = [], [], []
    for run, path in paths.items():
        if (digest := found[path]) is None:
            failures.append(options.name(path))
            continue
        runs.append({"run": run, "operator": operators[run], **digest[0]})
        events.append(digest[1].select(pl.lit(run).alias("run"), pl.all()))
    if not runs:
        raise InputError(f"{listed(failures)}: the OpenMATB log has no rows. Give a full log.")
    if failures:
        omissions.append(
            Omission("file", "an OpenMATB log with no rows", tuple(failures), "no_rows")
        )
    table = pl.DataFrame(runs, schema=_RUN_SCHEMA).with_columns(log_format=pl.lit("openmatb"))
    return Reading({"runs": table, "events": pl.concat(events)}, tuple(omissions), _NOTES)


def _is_log(path: Path) -> bool:
    names = set(_columns(header_names(path)))
    return {"logtime", "scenario_time"} <= names or names.issuperset(_COLUMNS)


def _columns(headers: Iterable[str]) -> dict[str, str]:
    """Each column's header, by its name in today's OpenMATB. In 1.2 the time is scenariotime."""
    return {plain_name(h).replace("scenariotime", "scenario_time"): h for h in headers}


def _name_runs(files: Sequence[Path]) -> dict[str, Path]:
    """Name each run after its file, with as many folders as it takes to tell namesakes apart."""
    given = {path.absolute(): path for path in files}
    paths = sorted(given)

    def spellings(path: Path) -> list[str]:
        parts = (*path.parent.parts[1:], stem(path))
        return [*("/".join(parts[-n:]) for n in range(1, len(parts) + 1)), path.name, str(path)]

    uses = Counter(name for path in paths for name in set(spellings(path)))
    return {
        next(name for name in spellings(path) if uses[name] == 1): given[path] for path in paths
    }


def _digest(file: LogFile[None]) -> tuple[dict[str, object], pl.DataFrame] | None:
    """A log's row of `runs` and its events; None if it has no rows."""
    table = read_table(file.path, name=file.name)
    log = _load_log(file, table)
    if log.is_empty():
        return None
    answers = _answers(log)
    alerts = _follow_alerts(log, answers)
    presses = _presses(log, answers)
    file.omissions.extend(_left_out(alerts, presses, table.place))
    alerts = [alert for alert in alerts if alert.fate == "due"]
    return _summarise(log, alerts, answers), _events(alerts, presses.filter("response"))


def _load_log(file: LogFile[None], table: Table) -> pl.DataFrame:
    """A log in time order, marking the rows at which a subtask was `automatic`."""
    headers = _columns(table.frame.columns)
    if absent := [column for column in _COLUMNS if column not in headers]:
        raise InputError(
            f"{file.name} is an OpenMATB log without {listed(absent)}. "
            "Give the log as OpenMATB wrote it."
        )
    log = pl.DataFrame(
        {"time": table.numbers(headers["scenario_time"])}
        | {column: table.texts(headers[column]) for column in _TEXT_COLUMNS}
    ).with_columns(plain_words(pl.col(*_TEXT_COLUMNS)), key=_ADDRESS, text=_VALUE)
    log = log.with_row_index("row")
    file.omissions.extend([*table.omissions, *unknown_keywords(log, _KEYWORDS, table.place)])
    usable = (_TIME.is_finite() & (_TIME >= 0) & _TYPE.is_not_null()).fill_null(False)
    if rows := log.select(usable.not_().arg_true()).to_series().to_list():
        reason = "it has no scenario time or no type"
        file.omissions.append(
            Omission("row", reason, tuple(map(table.place, rows)), "missing_value")
        )
    automatic = pl.when(_SOLVER).then(_TRUE).forward_fill().over("module").fill_null(False)
    return log.filter(usable).sort("time", maintain_order=True).with_columns(automatic=automatic)


def _answers(log: pl.DataFrame) -> pl.DataFrame:
    """Each `verdict`, with its gauge's `name`, its `seconds`, and whether it is the person's `own`.

    Each part of an answer is on a row of its own. In 1.2 the radios log no verdict.
    """
    results = log.filter(_RESULT, _MODULE.is_in(["sysmon", "communications"]))
    keys = ["module", "time", "order"]
    order = pl.int_range(pl.len()).over("module", "time").alias("order")
    has_verdicts = _VERDICT.any().over("module")
    heads = pl.when(has_verdicts).then(_VERDICT).otherwise(_ADDRESS == "response_was_needed")
    answers = results.filter(heads).select("row", "module", "time", order, "automatic", "value")
    for part in ("name", "response_time", "resolved_by", "correct_radio", "response_deviation"):
        cells = results.filter(part == _ADDRESS).select("module", "time", order, _VALUE.alias(part))
        answers = answers.join(cells, on=keys, how="left", maintain_order="left")
    seconds, deviation = (
        pl.col(part).str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
        for part in ("response_time", "response_deviation")
    )
    right = pl.col("correct_radio").is_in(_YES) & (deviation == 0)
    verdict = (
        pl.when(_FALSE).then(pl.lit("fa"))
        .when(~_TRUE).then(_VALUE)
        .when(right).then(pl.lit("hit"))
        .when(seconds.is_null()).then(pl.lit("miss"))
        .otherwise(pl.lit("bad_radio_freq"))
    )  # fmt: skip
    by = pl.col("resolved_by")
    own = pl.when(by.is_in(["human", "agent"])).then(by == "human").otherwise(~pl.col("automatic"))
    return answers.select(
        "row", "module", "time", "name", verdict=verdict, seconds=seconds / 1000, own=own
    )


@dataclass
class _Alert:
    """A failure or a prompt in the scenario.

    Attributes
    ----------
    part
        The gauge, pump or radio prompt: "scales-1".
    fate
        It was "due" from the person, or the "solver" had it, or it was a "repeat" on a gauge that
        had failed already, or it stayed "unseen" in a subtask that was paused.
    """

    row: int
    time: float
    module: str
    part: str
    fate: Literal["due", "solver", "repeat", "unseen"] = "unseen"

    @property
    def label(self) -> str:
        """What the events call it: "scale 1 failure"."""
        kind, _, number = self.part.partition("-")
        return f"{kind.removesuffix('s')} {number} failure" if number else "radio prompt"


class _Replay:
    """The state of the subtasks, row by row, from which follows what became of each alert."""

    def __init__(self, log: pl.DataFrame) -> None:
        self.alerts: list[_Alert] = []
        self._solver = log.filter(_SOLVER).select("module", "time", on=_TRUE)
        self._names = dict(_GAUGE_NAMES)
        self._paused: dict[str, list[_Alert]] = {}
        self._open: list[_Alert] = []

    def script(self, row: int, time: float, module: str, address: str, value: str) -> None:
        """Take a line of the scenario."""
        part, _, setting = address.rpartition("-")
        if setting == "name":
            self._names[part] = value
        elif value in ("pause", "stop"):
            self._paused.setdefault(module, [])
        elif setting == "self":
            for alert in self._paused.pop(module, []):
                self._begin(alert, time)
        else:
            self.alerts.append(alert := _Alert(row, time, module, part))
            if module in self._paused:
                self._paused[module].append(alert)
            else:
                self._begin(alert, time)

    def close(self, module: str, name: str | None, *, own_hit: bool) -> None:
        """Take a hit or a miss, which ends the oldest alert of the gauge that it names."""
        found = [alert for alert in self._open if alert.module == module]
        if name in self._names.values():
            found = [alert for alert in found if self._names.get(alert.part) == name]
        if found:
            self._open.remove(found[0])
            found[0].fate = "due" if own_hit else found[0].fate

    def _begin(self, alert: _Alert, time: float) -> None:
        if alert.module == "sysmon" and any(other.part == alert.part for other in self._open):
            alert.fate = "repeat"
            return
        solver = self._solver.filter(alert.module == _MODULE, time + _SAME_SECOND > _TIME)["on"]
        alert.time, alert.fate = time, "solver" if solver.last() else "due"
        if alert.module != "resman":
            self._open.append(alert)


def _follow_alerts(log: pl.DataFrame, answers: pl.DataFrame) -> list[_Alert]:
    running = _EVENT & (_ADDRESS == "self") & _VALUE.is_in(["start", "resume", "pause", "stop"])
    renamed = _SETTING & _ADDRESS.str.contains(r"^(scales|lights)-\d+-name$")
    script = log.filter(_FAILURE | _PROMPT | _PUMP_FAILURE | running | renamed)
    closing = answers.filter(pl.col("verdict").is_in(["hit", "miss"]))
    replay = _Replay(log)
    for row in pl.concat([script, closing], how="diagonal").sort("time", "row").to_dicts():
        if row["verdict"]:
            replay.close(row["module"], row["name"], own_hit=row["own"] and row["verdict"] == "hit")
        else:
            replay.script(*(row[key] for key in ("row", "time", "module", "address", "value")))
    return replay.alerts


def _presses(log: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """The presses made outside instructions and questionnaires, and whether each is a `response`.

    It is if a subtask has that key, or if nothing else explains an answer at that moment.
    """
    settings = log.filter(_SETTING, _MODULE.is_in(_SUBTASKS))
    bound = settings.filter(_ADDRESS.str.contains("-key$|^keys-"))
    keys = {key for address, key in _USUAL_KEYS.items() if address not in bound["address"]}
    keys.update(bound["value"].drop_nulls())
    if settings.filter(_ADDRESS == "allowanykey", _TRUE).height:
        keys.add("space")
    known = _ADDRESS.is_in(list(keys)).fill_null(False)
    answered = answers.filter("own", pl.col("verdict") != "miss")["time"].implode()
    presses = log.filter(_PRESS, ~_TIME.is_in(_screen_times(log).implode()))
    return presses.with_columns(
        response=known | (_TIME.is_in(answered) & ~known.any().over("time"))
    )


def _left_out(
    alerts: Sequence[_Alert], presses: pl.DataFrame, place: Callable[[int], str]
) -> Iterator[Omission]:
    for fate, code, reason in (
        ("solver", "automatic_solver", "an alert that the automatic solver had to answer"),
        ("repeat", "duplicate", "a failure of a gauge that had failed already"),
        ("unseen", "never_shown", "an alert in a subtask that stayed paused"),
    ):
        if rows := tuple(place(alert.row) for alert in alerts if alert.fate == fate):
            yield Omission("row", reason, rows, code)
    idle = presses.filter(~pl.col("response")).select("row", "key").rows()
    if keys := tuple(f"{quoted(key)} at {place(row)}" for row, key in idle):
        yield Omission("row", "a press of a key that no subtask uses", keys, "no_response")


def _events(alerts: Sequence[_Alert], responses: pl.DataFrame) -> pl.DataFrame:
    schema = {"row": pl.UInt32, "time": pl.Float64, "kind": pl.String, "label": pl.String}
    raised = pl.DataFrame([(a.row, a.time, "alert", a.label) for a in alerts], schema, orient="row")
    pressed = responses.select(
        "row", "time", kind=pl.lit("interaction"), label="press " + pl.col("key")
    )
    return pl.concat([raised, pressed]).sort("time", "row").drop("row")


def _screen_times(log: pl.DataFrame) -> pl.Series:
    """The scenario times at which the clock stood still for instructions or a questionnaire.

    It stops on the frame that starts the screen or on the next, and there the screen is drawn.
    """
    screen = _MODULE.is_in(_SCREENS)
    frames = log.group_by("time", maintain_order=True).agg(
        started=(screen & _STARTED).any(),
        drawn=(screen & _TYPE.is_in(["state", "aoi", "performance"])).any(),
    )
    follows_start = pl.col("started").shift() & (_TIME.diff() <= _LONGEST_FRAME)
    return frames.filter(pl.col("started") | pl.col("drawn") | follows_start)["time"]


def _summarise(
    log: pl.DataFrame, alerts: Sequence[_Alert], answers: pl.DataFrame
) -> dict[str, object]:
    duration: float = log["time"][-1]
    scenario = log.filter(_TYPE == "scenario_path")["text"].drop_nulls()
    own = log.filter(~pl.col("automatic"))
    results = own.filter(_RESULT)
    answers = answers.filter("own")
    hits = answers.filter(pl.col("verdict") == "hit")
    due = sum(alert.module != "resman" for alert in alerts)
    watching = own.filter(_STARTED & _MODULE.is_in(["sysmon", "communications"])).height
    false_alarms = answers.filter(pl.col("verdict") == "fa").height
    watched = duration > 0 and (watching or due or answers.height)
    return {
        # The path was written on the participant's computer, with either kind of slash.
        "task": PureWindowsPath(scenario[0]).stem if len(scenario) else None,
        "duration": duration,
        "hit_rate": min(hits.height / due, 1.0) if due else None,
        "false_alarms": 60 * false_alarms / duration if watched else None,
        "response_time": hits["seconds"].mean(),
        "tracking_in_target": _share(results, _ADDRESS == "cursor_in_target"),
        "tanks_in_tolerance": _share(results, _ADDRESS.str.ends_with("_in_tolerance")),
    }


def _share(results: pl.DataFrame, samples: pl.Expr) -> object:
    return results.filter(samples & (_TRUE | _FALSE)).select(_TRUE.mean()).item()
