"""Logs of OpenMATB, the open Multi-Attribute Task Battery. Each log is one run."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.folder_names import stem
from praxigram.readers.keywords import Keywords, unknown_keywords
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.pseudonyms import HOW_TO_NAME, pseudonyms
from praxigram.readers.tabular import header_names, read_table
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.study.spellings import plain_words
from praxigram.wording import listed

_TEXT_COLUMNS = ("type", "module", "address", "value")
_COLUMNS = ("scenario_time", *_TEXT_COLUMNS)
_BATCH = 2
_SCREENS = ["instructions", "genericscales"]
_LONGEST_FRAME = 0.25  # s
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
_SOLVER = _TYPE.is_in(["event", "parameter"]) & (_ADDRESS == "automaticsolver")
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
    names = set(map(plain_name, header_names(path)))
    return {"logtime", "scenario_time"} <= names or names.issuperset(_COLUMNS)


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
    log = _load_log(file)
    return None if log.is_empty() else (_summarise(log), _events(log))


def _load_log(file: LogFile[None]) -> pl.DataFrame:
    """Read a log in time order, marking the rows at which a subtask was `automatic`."""
    table = read_table(file.path, name=file.name)
    headers = {plain_name(header): header for header in table.frame.columns}
    if absent := [column for column in _COLUMNS if column not in headers]:
        raise InputError(
            f"{file.name} is an OpenMATB log without {listed(absent)}. "
            "Give the log as OpenMATB wrote it."
        )
    log = pl.DataFrame(
        {"time": table.numbers(headers["scenario_time"])}
        | {column: table.texts(headers[column]) for column in _TEXT_COLUMNS}
    ).with_columns(plain_words(pl.col(*_TEXT_COLUMNS)), key=_ADDRESS, text=_VALUE)
    file.omissions.extend([*table.omissions, *unknown_keywords(log, _KEYWORDS, table.place)])
    usable = (_TIME.is_finite() & (_TIME >= 0) & _TYPE.is_not_null()).fill_null(False)
    if rows := log.select(usable.not_().arg_true()).to_series().to_list():
        reason = "it has no scenario time or no type"
        file.omissions.append(
            Omission("row", reason, tuple(map(table.place, rows)), "missing_value")
        )
    automatic = pl.when(_SOLVER).then(_TRUE).forward_fill().over("module").fill_null(False)
    return log.filter(usable).sort("time", maintain_order=True).with_columns(automatic=automatic)


def _events(log: pl.DataFrame) -> pl.DataFrame:
    pressed = _PRESS & ~_TIME.is_in(_screen_times(log).implode())
    gauge = _ADDRESS.str.replace(r"^(\w+?)s?-(\d+)-\w+$", "$1 $2 failure")
    label = (
        pl.when(_PRESS)
        .then("press " + pl.col("key"))
        .when(_PROMPT)
        .then(pl.lit("radio prompt"))
        .otherwise(gauge)
    )
    kind = pl.when(_PRESS).then(pl.lit("interaction")).otherwise(pl.lit("alert"))
    wanted = pressed | _FAILURE | _PROMPT | _PUMP_FAILURE
    return log.filter(wanted).select("time", kind=kind, label=label)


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


def _summarise(log: pl.DataFrame) -> dict[str, object]:
    duration: float = log["time"][-1]
    scenario = log.filter(_TYPE == "scenario_path")["text"].drop_nulls()
    own = log.filter(~pl.col("automatic"))
    results = own.filter(_RESULT)
    answers = _answers(results)
    hits = answers.filter(pl.col("verdict") == "hit")
    due = own.filter(_FAILURE | _PROMPT).height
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


def _answers(results: pl.DataFrame) -> pl.DataFrame:
    """Pair each `verdict` with its response time in `seconds`, which is on a row of its own."""
    keys = ["module", "time", "order"]
    order = pl.int_range(pl.len()).over("module", "time").alias("order")
    milliseconds = _VALUE.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
    verdicts = results.filter(_VERDICT)
    times = results.filter(_ADDRESS == "response_time")
    return verdicts.select("module", "time", order, verdict=_VALUE).join(
        times.select("module", "time", order, seconds=milliseconds / 1000),
        on=keys,
        how="left",
        maintain_order="left",
    )


def _share(results: pl.DataFrame, samples: pl.Expr) -> object:
    return results.filter(samples & (_TRUE | _FALSE)).select(_TRUE.mean()).item()
