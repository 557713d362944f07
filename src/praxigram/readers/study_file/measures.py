"""Compile the user's measures to Polars expressions, and give each run its values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl
from polars import col

from praxigram.readers.accounts import Account
from praxigram.readers.study_file.conditions import Condition
from praxigram.readers.study_file.fields import matching
from praxigram.readers.study_file.kinds import (
    OTHER,
    check_names,
    check_values,
    event_names,
    is_named,
    slug,
    spelled,
)
from praxigram.readers.study_file.language import (
    DETECTIONS,
    SUMMARIES,
    OwnMeasure,
    Place,
    Span,
    State,
    StudyFile,
)
from praxigram.readers.study_file.pairing import OPENS, PARTNER, with_partners
from praxigram.readers.tabular import spelling
from praxigram.study import Measure, Omission, Study
from praxigram.study.columns import literal_name, plain_name
from praxigram.study.schema import RUN_KEYS, SCHEMAS
from praxigram.study.spellings import TRUTHS
from praxigram.wording import did_you_mean, listed, nearest, quoted

MOST_COUNTED = 20
"""How many of a log's commonest event names are counted, if nobody has said what to measure."""

_TAKEN = (*RUN_KEYS, "trial", "runs", "excluded", "simulated", "log_format")
_SEARCHED = ("runs", "trials", "events", "steps", "signals", "tracks", "scores")
_RUN = "__run__"
# A response exactly at the limit counts, and 0.1 + 30 need not equal 30.1 in binary.
_SLACK = 1e-6
_CLOCK_TIME = 1e8  # s; a run that starts later than this carries a date

_OF_TRIALS = {
    "response_time": OwnMeasure(
        mean="rt",
        table="trials",
        better="lower",
        role="outcome",
        unit="s",
        title="Response time",
        meaning="Mean seconds to respond, over right and wrong answers.",
        high="responds late",
        low="responds promptly",
    ),
    "accuracy": OwnMeasure(
        mean="correct",
        table="trials",
        better="higher",
        role="outcome",
        title="Accuracy",
        meaning="The share of trials answered rightly.",
        high="answers rightly",
        low="makes errors",
        baseline=0,
        target=1,
    ),
}
_MEANINGS = {
    "count": ("How often {} occurs.", ""),
    "rate": ("How often {} occurs in a minute.", "per minute"),
    "share": ("The share of {}.", ""),
    "time_in": ("Seconds spent in {}.", "s"),
    "time_share": ("The share of the run's time spent in {}.", ""),
    "response": ("Mean seconds from {}.", "s"),
    "hits": ("How often the response came, from {}.", ""),
    "misses": ("How often the response did not come, from {}.", ""),
    "false_alarms": ("Responses that answered nothing, from {}.", ""),
    "hit_rate": ("The share of times that the response came, from {}.", ""),
    **{rule: (f"The {rule} of {{}}.", "") for rule in SUMMARIES},
    "sd": ("The standard deviation of {}.", ""),
    **{rule: (f"The {rule} value of {{}}.", "") for rule in ("first", "last")},
}


@dataclass(frozen=True)
class _Asked:
    """One measure to compute. A `lenient` one is passed over where the input lacks its columns."""

    name: str
    spec: OwnMeasure
    place: Place
    lenient: bool = False


class _AbsentError(Exception):
    """The input has nothing to compute a measure from."""


def with_measures(
    study: Study, file: StudyFile | None, presets: Sequence[StudyFile], accounts: Sequence[Account]
) -> tuple[Study, set[tuple[str, str]]]:
    """The study with the measures of its file and presets, and each table's columns that they use.

    Trials get their response time and accuracy. Events of which nothing is known are counted.
    """
    asked = {name: _Asked(name, spec, Place(name), True) for name, spec in _OF_TRIALS.items()}
    for one in (*presets, *filter(None, [file])):
        for name, spec in one.says.measures.items():
            ours = _OF_TRIALS.get(name) if study.has("trials") and name not in study.runs else None
            if ours and spec.rule is None and not spec.where:
                spec = ours.model_copy(update=spec.model_dump(exclude_unset=True))
            asked[name] = _Asked(name, spec, one.place / "measures" / name, one is not file)
    compiler = _Compiler(study, accounts)
    for wanted in asked.values():
        compiler.add(wanted)
    if not compiler.meanings and study.meets(["events.label"]) and _all_other(study):
        compiler.count_everything()
    study = study.adding(
        compiler.columns,
        without=compiler.renamed,
        meanings=compiler.meanings,
        omissions=compiler.omissions,
        notes=compiler.notes,
    )
    return study, compiler.used


def _all_other(study: Study) -> bool:
    return bool((study.events["kind"] == OTHER).all())


@dataclass
class _Compiler:
    study: Study
    accounts: Sequence[Account]
    columns: list[pl.Series] = field(default_factory=list)
    meanings: list[Measure] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    used: set[tuple[str, str]] = field(default_factory=set)
    omissions: list[Omission] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _ordered: dict[str, pl.DataFrame] = field(default_factory=dict)

    def add(self, asked: _Asked) -> None:
        name, spec = literal_name(asked.name), asked.spec
        if asked.lenient and name in self.study.runs.columns:
            return
        if plain_name(name) in _TAKEN or not plain_name(name) or name.startswith("__"):
            raise asked.place.error(f"{quoted(name)} cannot name a measure. Choose another name.")
        if twin := next((m for m in self.meanings if plain_name(m.name) == plain_name(name)), None):
            if asked.lenient:
                return
            self.meanings.remove(twin)
            self.columns = [column for column in self.columns if column.name != twin.name]
        try:
            values, subject = self._values(asked)
        except _AbsentError as absent:
            if not asked.lenient:
                reason = f"{asked.place} asks for it, but {absent}"
                self.omissions.append(Omission("metric", reason, (name,), "not_in_the_input"))
            return
        if values is not None:
            if asked.lenient and not values.count():
                return
            self.columns.append(values.alias(name))
            rivals = matching(name.replace("*", "?"), self.study.runs.columns)
            if spec.rule not in (None, "column") and rivals:
                self.renamed += rivals
                self.notes.append(
                    f"{asked.place}: this takes the place of the runs' own {rivals[0]}."
                )
        self.meanings.append(_meaning(name if values is not None else subject, spec, subject))

    def count_everything(self) -> None:
        names = event_names(self.study.events.select("label"))
        slugs = [slug(label) for label in names[:MOST_COUNTED]]
        for at, (label, own) in enumerate(zip(names, slugs, strict=False), 1):
            name = f"{own}_{at}_count" if slugs.count(own) > 1 else f"{own}_count"
            self.add(_Asked(name, OwnMeasure(count=(label,)), Place(name), lenient=True))
        which = f"the {MOST_COUNTED} commonest" if len(names) > MOST_COUNTED else "each"
        self.notes.append(
            f"Nothing says what the events {listed(map(quoted, names), most=4)} mean, so a run's "
            f"measures are its counts of {which}. For response times and measures of your own, "
            "draft a study.toml with `praxigram describe`."
        )

    def _values(self, asked: _Asked) -> tuple[pl.Series | None, str]:
        """Each run's value (None for a column of `scores`), and what the measure is of."""
        spec, rule = asked.spec, asked.spec.rule
        if rule in (None, "column", *SUMMARIES):
            return self._of_column(asked, getattr(spec, rule) if rule else asked.name)
        given = getattr(spec, rule)
        spans: Sequence[Span] = (
            given.spans if isinstance(given, State) else given * (rule in DETECTIONS)
        )
        groups = [names for span in spans for names in (span.start, span.to)]
        groups = groups or [given.names if isinstance(given, State) else given]
        table = self._table_of([*groups, spec.among], asked)
        rows = self._rows(table)
        subject = listed(
            [f"{_either(span.start)} to {_either(span.to)}" for span in spans]
            or [_either(groups[0])]
        )
        subject = listed(spec.where) if groups == [("*",)] and spec.where else subject
        if rule in DETECTIONS:
            per_run = self._detections(table, spans, asked)
        elif isinstance(given, State):
            per_run = self._time_in(table, given, asked)
        else:
            counted = self._is(table, given) & self._where(table, asked)
            among = self._is(table, spec.among) | self._is(table, given) if spec.among else True
            per_run = (
                rows.with_columns(__hit__=counted, __among__=among)
                .group_by(_RUN)
                .agg(
                    value=col("__hit__").sum() / (col("__among__").sum() if rule == "share" else 1)
                )
            )
        values = self._spread(per_run)
        if rule not in ("share", "response", "hit_rate"):
            values = values.fill_null(self._spread(rows.select(col(_RUN).unique(), value=0.0)))
        if rule in ("rate", "time_share"):
            values = values * (60 if rule == "rate" else 1) / self._durations(table, asked)
        return values.set((~values.is_finite()).fill_null(False), None), subject

    def _spread(self, per_run: pl.DataFrame) -> pl.Series:
        """A value for every run of the study, from those of some."""
        empty = pl.repeat(None, self.study.runs.height, dtype=pl.Float64, eager=True)
        return empty.scatter(per_run[_RUN], per_run["value"].cast(pl.Float64))

    def _rows(self, table: str) -> pl.DataFrame:
        """A table's rows with their runs, in order of time if they have one."""
        if table not in self._ordered:
            rows = self.study.table(table)
            numbers = pl.int_range(rows.height) if table == "runs" else self.study.run_rows(table)
            rows = rows.with_columns(**{_RUN: numbers})
            if table == "steps" and "step" in rows.columns:
                rows = rows.with_columns(
                    label="step", **({"time": "start"} if "start" in rows else {})
                )
                rows = rows.drop("kind", "kind_original", strict=False)
            if table not in ("runs", "scores", "trials") and "time" in rows.columns:
                rows = rows.sort(_RUN, "time", maintain_order=True, nulls_last=True)
            self._ordered[table] = rows
        return self._ordered[table]

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        tables = [name for name in ("events", "steps") if self.study.has(name)]
        return {name: event_names(self._rows(name)) for name in tables}

    def _is(self, table: str, names: Sequence[str]) -> pl.Expr:
        if "*" in names:
            return pl.lit(True)
        self.used.add((table, "kind_original"))
        return is_named(self._rows(table), spelled(names, self._names[table]))

    def _table_of(self, groups: Sequence[Sequence[str]], asked: _Asked) -> str:
        """The table that has these names of events or steps."""
        spec, names = asked.spec, [name for group in groups for name in group if name != "*"]
        if not names and spec.where:
            return self._find(Condition.parse(spec.where[0]).column, asked, _SEARCHED[1:])[0]
        tables = list(self._names) if names else [t for t in _SEARCHED[1:] if self.study.has(t)]
        if not (tables := [table for table in tables if spec.table in (None, table)]):
            raise _AbsentError(f"the input has no {spec.table or 'events or steps'}")
        if not names:
            return tables[0]
        table = max(tables, key=lambda table: len(spelled(names, self._names[table])))
        for group in groups if not asked.lenient else ():
            place = asked.place / str(spec.rule)
            self.notes += check_names(
                [n for n in group if n != "*"], self._names[table], names, place
            )
        return table

    def _find(self, name: str, asked: _Asked, tables: Sequence[str] = _SEARCHED) -> tuple[str, str]:
        """The table and column that a name means, as the files or as the study call it."""
        offered: dict[str, str] = {}
        for table in (t for t in tables if self.study.has(t) and asked.spec.table in (None, t)):
            present = self.study.table(table).columns
            mine = (account for account in self.accounts if account.table == table)
            headers = {
                own: new for one in mine for own, new in one.columns.items() if new in present
            }
            spellings = {column: column for column in present} | {
                own: new for own, new in headers.items() if own not in present
            }
            if found := matching(name, list(spellings)):
                self.used.add((table, spellings[found[0]]))
                return table, spellings[found[0]]
            offered |= spellings
        choices = [column for column in offered if column not in (*RUN_KEYS, "trial")]
        if asked.lenient or (asked.spec.rule is None and not nearest(name, choices, least=0.75)):
            raise _AbsentError(f"no table has a column {quoted(name)}")
        raise (asked.place / (asked.spec.rule or "")).error(
            f"no table has a column {quoted(name)}. {did_you_mean(name, choices)}"
        )

    def _where(self, table: str, asked: _Asked) -> pl.Series:
        rows = self._rows(table)
        keep = pl.repeat(True, rows.height, eager=True)
        place = asked.place / "where"
        for condition in map(Condition.parse, asked.spec.where):
            strict = replace(asked, spec=OwnMeasure(column=condition.column), place=place)
            cells = rows[self._find(condition.column, strict, [table])[1]]
            texts = cells.cast(pl.String)
            numbers = _numbers(cells, keep, place) if condition.orders else None
            check_values(condition, texts, place)
            keep &= condition.holds(texts, numbers)
        return keep

    def _of_column(self, asked: _Asked, name: str) -> tuple[pl.Series | None, str]:
        rule = asked.spec.rule if asked.spec.rule in SUMMARIES else None
        table, column = self._find(name, asked, (*_SEARCHED[1:], "runs") if rule else _SEARCHED)
        if table == "scores" and not rule:
            return None, column
        rows, keep = self._rows(table), self._where(table, asked)
        rows = rows.select(_RUN, value=_numbers(rows[column], keep, asked.place)).drop_nulls()
        if table == "runs" and not rule and column not in SCHEMAS["runs"].names("number"):
            self.renamed.append(column)
        self.used |= {(one, column) for one in _SEARCHED if table == "runs"}
        if not rule and rows.n_unique() > rows[_RUN].n_unique():
            self.notes.append(
                f"{asked.place}: {quoted(name)} varies within a run, so the measure is its mean. "
                f'For the final value, add last = "{name}".'
            )
        value = col("value")
        summary = value.std() if rule == "sd" else getattr(value, rule or "mean")()
        return self._spread(rows.group_by(_RUN).agg(summary.round_sig_figs(13))), name

    def _durations(self, table: str, asked: _Asked) -> pl.Series:
        """Each run's stated duration, or else the time up to its last row."""
        rows = self._timed(table, asked)
        first, last = col("time").min(), pl.max_horizontal(col("^(time|end)$").max())
        origin = pl.when((first > _CLOCK_TIME) | (first < 0)).then(first).otherwise(0)
        logged = self._spread(rows.group_by(_RUN).agg(value=last - origin))
        return (
            self.study.run_numbers("duration").fill_null(logged)
            if "duration" in self.study.runs
            else logged
        )

    def _timed(self, table: str, asked: _Asked) -> pl.DataFrame:
        rows = self._rows(table)
        if "time" not in rows.columns or not rows["time"].dtype.is_numeric():
            raise asked.place.error(f"{asked.spec.rule} needs times, and the {table} have none.")
        return rows

    def _marked(self, table: str, span: Span, asked: _Asked) -> tuple[pl.DataFrame, list[str]]:
        """The rows that open or close a span, and the columns within which they are paired."""
        rows, known = self._timed(table, asked), self._names.get(table, [])
        if both := sorted({*spelled(span.start, known)} & {*spelled(span.to, known)}):
            raise asked.place.error(f"{quoted(both[0])} is under both from and to. Keep one.")
        strict = replace(asked, spec=OwnMeasure(column=""))
        by = [self._find(name, strict, [table])[1] for name in span.by]
        opens, closes = self._is(table, span.start), self._is(table, span.to)
        rows = rows.filter(self._where(table, asked), opens | closes).drop_nulls("time")
        return rows.with_columns(opens.alias(OPENS)).select(_RUN, "time", OPENS, *by), [_RUN, *by]

    def _detections(self, table: str, spans: Sequence[Span], asked: _Asked) -> pl.DataFrame:
        answers = [name for span in spans for name in set(span.to)]
        if twice := [name for name in answers if answers.count(name) > 1]:
            raise asked.place.error(
                f"{quoted(twice[0])} answers more than one entry. List all that it answers in one, "
                'as in from = ["A", "B"].'
            )

        def judged(span: Span) -> pl.DataFrame:
            delay = (col(PARTNER) - col("time")).abs()
            in_time = delay <= (span.within or float("inf")) + _SLACK
            rows = with_partners(*self._marked(table, span, asked), "time")
            return rows.select(_RUN, OPENS, delay=pl.when(in_time).then(delay))

        opens, answered = col(OPENS), col("delay").is_not_null()
        value = {
            "response": col("delay").filter(opens).mean().round(9),
            "hits": (opens & answered).sum(),
            "misses": (opens & ~answered).sum(),
            "false_alarms": (~opens & ~answered).sum(),
            "hit_rate": answered.filter(opens).mean(),
        }[str(asked.spec.rule)]
        return pl.concat(map(judged, spans)).group_by(_RUN).agg(value=value)

    def _time_in(self, table: str, state: State, asked: _Asked) -> pl.DataFrame:
        rows, spans = self._timed(table, asked), state.spans
        if not spans and "end" in rows.columns and table == "steps":
            rows = rows.filter(self._is(table, state.names), self._where(table, asked))
            return rows.group_by(_RUN).agg(value=(col("end") - col("time")).sum().round(9))
        if not spans:
            raise asked.place.error(
                f"these {table} have no ends. Say which event ends the state, as in "
                f'{asked.spec.rule} = {{ from = "{"".join(state.names[:1])}", to = "NAME" }}.'
            )
        first = col("time").min()
        origins = rows.group_by(_RUN).agg(
            value=pl.when((first > _CLOCK_TIME) | (first < 0)).then(first).otherwise(0)
        )
        ends = self._durations(table, asked) + self._spread(origins)
        return (
            pl.concat(self._stretches(table, spans, ends, asked))
            .group_by(_RUN)
            .agg(col("value").sum().round(9))
        )

    def _stretches(
        self, table: str, spans: Sequence[Span], ends: pl.Series, asked: _Asked
    ) -> Iterator[pl.DataFrame]:
        """A state lasts until it is ended, however often it is begun, or until the run's end."""
        for span in spans:
            rows, group = self._marked(table, span, asked)
            rows = rows.filter(col(OPENS).ne_missing(col(OPENS).shift().over(group)))
            until = col("time").shift(-1).over(group).fill_null(ends.gather(rows[_RUN]))
            lasted = (until - col("time")).clip(0, span.within)
            yield rows.with_columns(value=lasted).filter(OPENS).select(_RUN, "value")


def _numbers(cells: pl.Series, keep: pl.Series, place: Place) -> pl.Series:
    """The kept cells as numbers, in which true is 1. Other text in them is an error."""
    cells = cells.zip_with(keep, cells.clear(len(cells)))
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).fill_nan(None)
    texts = cells.cast(pl.String)
    numbers = texts.str.to_lowercase().replace(TRUTHS).cast(pl.Float64, strict=False)
    if len(words := texts.filter(numbers.is_null() & ~spelling.is_missing(texts))):
        raise place.error(
            f"the column {quoted(cells.name)} holds {quoted(words[0])}, which is no number. Choose "
            "the rows with where, or give the source its values or its codes for missing."
        )
    return numbers.fill_nan(None)


def _either(names: Sequence[str]) -> str:
    return listed(names, last="or", most=4)


def _meaning(name: str, spec: OwnMeasure, subject: str) -> Measure:
    sentence, unit = _MEANINGS.get(spec.rule or "", ("", ""))
    scale = None if spec.baseline is None or spec.target is None else (spec.baseline, spec.target)
    return Measure(
        name,
        spec.meaning or sentence.replace("{}", subject),
        spec.high,
        spec.low,
        spec.better,
        title=spec.title,
        unit=unit if spec.unit is None else spec.unit,
        role=spec.role or ("outcome" if spec.better != "neither" else None),
        scale=scale,
    )
