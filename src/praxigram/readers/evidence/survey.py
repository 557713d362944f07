"""The rules by which a table's rows are seen to lie within runs."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from praxigram.numerics.arrays import Ints
from praxigram.readers.evidence import words
from praxigram.readers.evidence.columns import HEAD_ROWS, Clock, Column, format_of
from praxigram.readers.study_file.cells import header_unit
from praxigram.readers.study_file.fields import list_columns
from praxigram.readers.tabular import Table
from praxigram.study.columns import is_id_name, plain_name
from praxigram.wording import quoted

Rows = Literal["events", "steps", "samples", "trials", "records"]

_MOST_COLUMNS, _MOST_TRIED = 300, 8
# The limits below were set by eye, on R's example tables and those of tests/readers/layouts.py.
_FEWEST_LABELLED, _FEWEST_SAMPLED, _FEWEST_COUNTED, _FEWEST_SMOOTH = 3, 15, 50, 50
_FEWEST_TRIALS, _FEWEST_BARE_TRIALS, _FEWEST_POSITIONS = 8, 20, 1_000
# Runs lie at least this many seconds apart, and the events of one run mostly closer.
_BETWEEN_RUNS, _PAUSE = 30.0, 1_800.0
_MOST_NAMES = 30


@dataclass(frozen=True)
class Layout:
    """What a table's rows look like, and the columns that show it.

    Attributes
    ----------
    why
        The evidence, as a phrase: "'Time (s)' rises from row to row".
    columns
        Native name to the table's column.
    date
        The column of dates that goes with times of day.
    marker
        The column that marks starts and stops, with its words for each.
    unit
        The likely unit of the times, if nothing states it and it is not the second.
    form
        The likely format of dates that do not begin with the year.
    has_unit
        The header or the values show the unit.
    doubts
        What the columns leave open. With none, the rows can be read without asking.
    """

    rows: Rows
    why: str
    columns: Mapping[str, str]
    date: str | None = None
    marker: tuple[str, str, str] | None = None
    unit: str | None = None
    form: str | None = None
    has_unit: bool = False
    doubts: tuple[str, ...] = ()


def layout_of(table: Table, chosen: Mapping[str, str]) -> Layout | None:
    """What the rows of a table are, or None if they stand apart as runs do.

    `chosen` has the user's names for native columns.
    """
    if not table.frame.height or not table.frame.width:
        return None
    if table.frame.height == len(table.parts) and (lists := list_columns(table)):
        why = f"{quoted(lists[0])} holds a list"
        return Layout("records", why, {"rows": lists[0]}, doubts=("which records are wanted",))
    return _Survey(table, chosen).layout()


def who_columns(table: Table) -> dict[str, str]:
    """The columns that may be the operator, task and trial, by their names alone."""
    return _Survey(table, {}).who


class _Survey:
    def __init__(self, table: Table, chosen: Mapping[str, str]) -> None:
        self.table = table
        self.columns = [Column(table, name) for name in table.frame.columns[:_MOST_COLUMNS]]
        self.by_name = {column.name: column for column in self.columns}
        self.height = min(table.frame.height, HEAD_ROWS)
        self.files = np.searchsorted(table.bounds, np.arange(self.height), side="right")
        spelled = {plain_name(column.name): column.name for column in self.columns}
        given = {plain_name(k): spelled.get(plain_name(v)) for k, v in chosen.items()}
        self.chosen = {native: name for native, name in given.items() if name}
        patterns = {
            "run": [words.RUN],
            "operator": [words.PERSON, words.AGENT],
            "task": [words.TASK],
            "trial": [words.TRIAL],
        }
        found = {
            native: self.chosen.get(native)
            or next((c.name for p in own for c in self._named(p)), "")
            for native, own in patterns.items()
        }
        self.who = {native: name for native, name in found.items() if name}

    def _named(self, pattern: re.Pattern[str]) -> list[Column]:
        free = (column for column in self.columns if column.name not in self.chosen.values())
        return [column for column in free if pattern.fullmatch(column.plain[:100])]

    def _own(self, *natives: str) -> tuple[str, ...]:
        return tuple(self.who[native] for native in natives if native in self.who)

    def _groups(self, *names: str) -> Ints:
        """Number the rows by their file and by these columns."""
        groups = self.files - 1
        for name in names:
            pairs = groups * (self.height + 1) + self.by_name[name].codes
            groups = np.unique(pairs, return_inverse=True)[1]
        return groups

    def layout(self) -> Layout | None:
        ids = (
            self.by_name[self.who[native]] for native in ("run", "operator") if native in self.who
        )
        if self.height < 2 or any(
            column.is_unique and 2 * column.kinds > self.height for column in ids
        ):
            return None
        if counters := self._named(words.GAZE_COUNTER):
            why = f"{quoted(counters[0].name)} counts fixations or saccades"
            return Layout("events", why, self._identity(None), doubts=("when each began",))
        return self._trials() or self._steps() or self._events() or self._samples()

    def _trials(self) -> Layout | None:
        occasions = [column.name for column in self._named(words.OCCASION)]
        each = np.median(np.bincount(self._groups(*self._own("operator", "run"), *occasions)))
        rights = [column for column in self._named(words.CORRECT) if column.is_binary]
        shown = self._named(words.SHOWN)
        # Agents' runs have a latency and a verdict too, but each on a task of its own.
        drilled = shown or (each >= _FEWEST_BARE_TRIALS and "task" not in self.who)
        times = self._named(words.RT) or (self._named(words.LATENCY) if rights and drilled else [])
        times = [column for column in times if column.numbers is not None]
        # A trial has little but its response. Further measures show a run with a verdict.
        measures = [c for c in self._others(*times) if not c.words & words.CLOCK_WORDS]
        answers = shown if len(measures) > 1 else rights or shown
        numbered = "trial" in self.who or "operator" in self.who or len(self.table.parts) > 1
        if counters := self._named(words.TRIAL_COUNTER):
            why = f"{quoted(counters[0].name)} counts the trials"
        elif self._by_agents or not times:
            return None
        elif each >= _FEWEST_TRIALS and answers and (numbered or (rights and shown)):
            why = f"each has one {quoted(times[0].name)} and one {quoted(answers[0].name)}"
        elif numbered and each >= _FEWEST_BARE_TRIALS and len(self._continuous) == 1:
            why = f"each has one {quoted(times[0].name)} and no other measure"
        else:
            return None
        columns = self._identity(None)
        columns |= {"rt": times[0].name} if times else {}
        columns |= {"correct": rights[0].name} if rights else {}
        doubts = ["which column is the response time"] * (len(times) != 1)
        doubts += ["which column says whether it was right"] * (
            len(rights) > 1 or any(column.plain.endswith("error") for column in rights[:1])
        )
        if "operator" not in columns and (
            len(self.table.parts) == 1 or any(column.plain == "id" for column in self.columns)
        ):
            doubts.append("whose trials they are")
        return Layout("trials", why, columns, doubts=tuple(doubts))

    @property
    def _by_agents(self) -> bool:
        operator = self.by_name.get(self.who.get("operator", ""))
        return bool(operator and words.AGENT.fullmatch(operator.plain))

    @cached_property
    def _continuous(self) -> list[Column]:
        """The columns of numbers that have many values, and are no ids."""
        numeric = (
            c for c in self.columns if c.name not in self.who.values() and c.numbers is not None
        )
        return [c for c in numeric if c.kinds >= min(10, self.height) and not self._clock(c).counts]

    def _clock(self, column: Column, *within: str) -> Clock:
        assert column.times is not None
        known = ~np.isnan(column.times)
        groups = self._groups(*within)[known]
        order = np.argsort(groups, kind="stable")
        steps = np.diff(column.times[known][order])[np.diff(groups[order]) == 0]
        steps = steps[steps != 0]
        count = len(np.unique(groups)) + min(np.sum(steps < 0), np.sum(steps > 0))
        return Clock(column, steps, len(steps) / max(count, 1) + 1, within)

    def _best_clock(self, column: Column) -> Clock:
        """As it moves within the runs that other columns name, or else within each file."""
        owners, everyone = self._own("run", "operator"), self._own(*self.who)
        for within in dict.fromkeys([(), owners, everyone]):
            if (clock := self._clock(column, *within)).is_ordered:
                return clock
        # Runs that were logged side by side, under an id of any name.
        for other in self._repeated()[:_MOST_TRIED]:
            clock = self._clock(column, other.name)
            if clock.rises and clock.stretch >= _FEWEST_SAMPLED:
                return clock
        return self._clock(column)

    def _repeated(self, rows: int = _FEWEST_SAMPLED) -> list[Column]:
        """The columns that may be ids, each of which has at least so many rows."""
        ids = (c for c in self.columns if is_id_name(c.name) or c.is_text)
        return [c for c in ids if 1 < c.kinds <= self.height / rows]

    @cached_property
    def _clocks(self) -> list[Clock]:
        """The columns that may say when, by their names or their values. The likeliest is first."""
        if name := self.chosen.get("time") or self.chosen.get("start"):
            named = [self.by_name[name]]
        else:
            named = [
                column
                for column in self.columns
                if column.name not in self.who.values()
                and not column.words & (words.LENGTH_WORDS | words.STOPS)
                if column.words & (words.TIME_WORDS | words.STARTS)
                or column.is_tick
                or column.is_stamp
            ]
        clocks = [self._best_clock(c) for c in named if c.times is not None and c.kinds > 1]
        return sorted(
            clocks, key=lambda c: (not c.is_ordered, not c.column.words & words.TIME_WORDS)
        )

    @cached_property
    def _labels(self) -> tuple[list[Column], list[Column]]:
        """The columns whose names say that they name events, and those that might."""
        if name := self.chosen.get("label") or self.chosen.get("step"):
            return [self.by_name[name]], []
        texts = [c for c in self.columns if c.name not in self.who.values() and c.is_text]
        texts = [c for c in texts if 2 * c.texts.count() > self.height and not c.is_binary]
        texts.sort(key=lambda column: (not column.alternates, len(column.words)))
        strong = [
            c for c in texts if c.words & words.LABEL_WORDS and not c.words & {"id", "category"}
        ]
        weak = [c for c in texts if c.words & words.WEAK_LABEL_WORDS and c.kinds < self.height]
        coded = [
            c for c in self.columns if c.words & {"event", "trigger", "marker"} and c.alternates
        ]
        return strong, [
            c
            for c in dict.fromkeys([*weak, *coded])
            if c not in strong and (c.is_text or c.kinds > 2)
        ]

    def _marker(self) -> tuple[str, str, str] | None:
        """A column, beside the names, that has little but a word for start and one for stop."""
        for column in (
            c for c in self.columns if c.kinds in (2, 3) and c not in self._labels[0][:1]
        ):
            said = {word.lower(): word for word in column.texts.unique().drop_nulls()}
            starts, stops = said.keys() & words.MARKED_START, said.keys() & words.MARKED_STOP
            if starts and stops and not said.keys() - starts - stops - {"point"}:
                return column.name, said[min(starts)], said[min(stops)]
        return None

    def _steps(self) -> Layout | None:
        strong, weak = self._labels
        starts = [clock for clock in self._clocks if clock.column.words & words.STARTS]
        stops = [c for c in self.columns if c.words & words.STOPS and c.times is not None]
        if (strong or weak) and self._clocks and (marker := self._marker()):
            why = f"{quoted(marker[0])} marks starts and stops"
            return replace(self._timed("steps", why, self._clocks[0]), marker=marker)
        for clock, stop in product(starts[:3], stops[:3]):
            start = clock.column
            if start.times is None or stop.times is None or start is stop:
                continue
            lengths = stop.times - start.times
            if not np.any(lengths > 0) or np.sum(lengths < 0) > 0.1 * len(lengths):
                continue
            apart = start.is_stamp and (clock.step >= _BETWEEN_RUNS or not clock.is_ordered)
            in_turn = np.nanmedian(lengths) <= 1.5 * clock.step or clock.starts_at_zero
            following = clock.is_ordered and clock.stretch >= 5 and in_turn and not apart
            stamped = start.is_stamp or "timestamp" in start.words
            brief = stamped and not self._own("operator", "task") and np.nanmedian(lengths) < 1
            if strong or following or brief or (weak and not self._others(start, stop)):
                why = f"each has a start and a stop ({quoted(start.name)}, {quoted(stop.name)})"
                layout = self._timed("steps", why, clock)
                return replace(layout, columns={**layout.columns, "end": stop.name})
        return None

    def _others(self, *times: Column) -> list[Column]:
        lengths = {"duration", "length"}
        return [c for c in self._continuous if c not in times and not c.words & lengths]

    def _events(self) -> Layout | None:
        strong, weak = self._labels
        for clock in self._clocks:
            ordered = clock.is_ordered and clock.stretch >= _FEWEST_LABELLED
            close = not clock.column.is_stamp or clock.step < _BETWEEN_RUNS
            bare = not self._others(clock.column)
            long = clock.stretch >= (_FEWEST_COUNTED if clock.counts else 2 * _FEWEST_LABELLED)
            if clock.is_regular and clock.stretch >= _FEWEST_SAMPLED and not bare:
                continue
            if not bare and self._dates_or_ranks_runs(clock, is_named=bool(strong)):
                continue
            timed = ordered and (not clock.counts or bare)
            if (strong and (timed or clock.column.is_stamp or bare)) or (
                weak
                and ((ordered and long and close) or (bare and (timed or clock.column.is_stamp)))
            ):
                label = quoted((strong or weak)[0].name)
                return self._timed(
                    "events",
                    f"each has a time and a name ({quoted(clock.column.name)}, {label})",
                    clock,
                )
        if strong and strong[0].alternates and "run" in self.who:
            columns = {"run": self.who["run"], "step": strong[0].name}
            if np.median(np.bincount(self._groups(columns["run"]))) >= _FEWEST_LABELLED:
                why = f"each {quoted(columns['run'])} has several of {quoted(columns['step'])}"
                return Layout("steps", why, columns, doubts=("when each step began",))
        return None

    def _dates_or_ranks_runs(self, clock: Clock, *, is_named: bool) -> bool:
        """Whether a time beside other measures is when each run was, or what they are sorted by."""
        if clock.column.is_stamp:
            return clock.step >= _PAUSE and "run" not in self.who
        return not (is_named or clock.starts_at_zero or self._restarts(clock))

    def _restarts(self, clock: Clock) -> bool:
        """Whether it rises anew in each of several files, or for long in each run or person."""
        if len(self.table.parts) > 1:
            return True
        if clock not in self._clocks or not (owners := self._own("run", "operator")):
            return False
        own, whole = self._clock(clock.column, *owners), self._clock(clock.column)
        return own.rises and own.stretch >= _FEWEST_SAMPLED and bool(np.any(whole.steps < 0))

    def _samples(self) -> Layout | None:
        first = next((c for c in self.columns if c.times is not None and c.kinds > 1), None)
        unnamed = first and first.name not in self.who.values() and not self._clocks
        for clock in [self._best_clock(first)] if first and unnamed else self._clocks:
            if self._runs_on(clock, named=not unnamed):
                names = [c for c in self.columns if c.is_text and c.alternates]
                names = [c for c in names if c.name not in self.who.values()]
                why = f"{quoted(clock.column.name)} rises from row to row"
                if names and not (clock.is_regular and self._others(clock.column)):
                    return self._timed("events", why, clock, names[0])
                return self._timed("samples", why, clock)
        if not (sign := self._smooth() or self._totals() or self._positions()):
            return None
        if self._clocks and self._clocks[0].rises:
            return self._timed("samples", sign, self._clocks[0])
        return Layout("samples", sign, self._identity(None), doubts=("which column is the time",))

    def _totals(self) -> str | None:
        """A running total, which may also stand still."""
        totals = [c for c in self._named(words.TOTAL) if c.numbers is not None]
        clocks = (self._best_clock(column) for column in totals)
        rising = (c.column for c in clocks if c.rises or (len(totals) > 1 and not c.steps.size))
        return next((f"{quoted(column.name)} is a running total" for column in rising), None)

    def _positions(self) -> str | None:
        """Very many places of a few things are their tracks."""
        used = set[str]().union(*(column.words for column in self._continuous))
        placed = any(axes <= used for axes in words.AXES) and self.height > _FEWEST_POSITIONS
        ids = (column for column in self._repeated() if placed and is_id_name(column.name))
        return next((f"each {quoted(column.name)} has very many positions" for column in ids), None)

    def _runs_on(self, clock: Clock, *, named: bool) -> bool:
        """Whether a column rises as a clock does, and not as one that the rows are sorted by."""
        if not clock.rises or clock.stretch < 2 * _FEWEST_LABELLED:
            return False
        long, column = clock.stretch >= _FEWEST_SAMPLED, clock.column
        if column.is_stamp:
            if clock.is_regular and not column.words & words.STARTS:
                return clock.step < _BETWEEN_RUNS or (long and clock.step <= 3_600)
            # A benchmark's runs, and the forms of a class, also come seconds apart.
            keyed = self._by_agents or any(c.is_text and c.is_unique for c in self.columns)
            return long and clock.step < (1 if keyed and self._others(column) else _BETWEEN_RUNS)
        if clock.counts:
            ticks = column.is_tick or bool(header_unit(column.name))
            return named and clock.stretch >= (_FEWEST_SAMPLED if ticks else _FEWEST_COUNTED)
        several, fine = self._restarts(clock), clock.is_regular and clock.step < 1
        listing = self._has_names() and (not self._others(column) or (named and long))
        if not named:
            sampled = fine and clock.stretch >= _FEWEST_COUNTED
            return clock.starts_at_zero and (sampled or several or listing)
        stated = column.is_tick or bool(column.words & {"timestamp", "ts", "elapsed", "clock"})
        steady = clock.is_regular and (long or clock.step < 0.2)
        return several or stated or steady or (listing and clock.starts_at_zero)

    def _has_names(self) -> bool:
        return any(
            c.is_text and c.alternates for c in self.columns if c.name not in self.who.values()
        )

    def _smooth(self) -> str | None:
        """A column that wanders as a signal does, if most do.

        Rows that are sorted or grouped also resemble their neighbours. But there, rows four apart
        differ no more than the next ones do, while in a signal they differ far more.
        """
        if self.height < _FEWEST_SMOOTH:
            return None
        verdicts = {}
        for column in self._continuous:
            assert column.numbers is not None
            values = column.numbers[~np.isnan(column.numbers)]
            ups, downs = (np.sum(sign * np.diff(values) > 0) for sign in (1, -1))
            # A column that the rows are sorted by, or that holds for a group of them, says nothing.
            if min(ups, downs) > max(0.2 * len(values), _FEWEST_SAMPLED) and 0.5 < ups / downs < 2:
                near, far = (np.mean(np.abs(values[lag:] - values[:-lag])) for lag in (1, 4))
                spread = np.mean(np.abs(values - np.median(values)))
                verdicts[column.name] = near < 0.3 * spread and far > 1.7 * near
        smooth = [name for name, is_smooth in verdicts.items() if is_smooth]
        if len(smooth) < 2 or 2 * len(smooth) < len(verdicts):
            return None
        return f"{quoted(smooth[0])} changes little from row to row"

    def _identity(self, clock: Clock | None) -> dict[str, str]:
        """The columns that name a row's run. Task and trial count if the clock restarts."""
        found = {key: name for key, name in self.who.items() if key in ("run", "operator")}
        if clock and not self._is_unbroken(clock, found):
            found |= {key: self.who[key] for key in ("task", "trial") if key in self.who}
        if clock and not self._is_unbroken(clock, found) and "run" not in found:
            repeated = self._repeated(_FEWEST_LABELLED)[:_MOST_TRIED]
            ids = (c for c in repeated if self._is_unbroken(clock, {"run": c.name} | found))
            steady = (
                c.name
                for c in ids
                if is_id_name(c.name) or not c.alternates or c.name in clock.within
            )
            found |= {"run": name} if (name := next(steady, None)) else {}
        return found

    def _is_unbroken(self, clock: Clock, within: Mapping[str, str]) -> bool:
        """Whether the clock never turns far back within a run."""
        assert clock.column.times is not None
        span = np.nanmax(clock.column.times) - np.nanmin(clock.column.times)
        steps = self._clock(clock.column, *within.values()).steps
        return bool(np.all(steps > -span / 4) or np.all(steps < 0))

    def _timed(self, rows: Rows, why: str, clock: Clock, label: Column | None = None) -> Layout:
        """A layout with this clock, and all that is in doubt about it."""
        column, columns, doubts = clock.column, self._identity(clock), []
        in_any_order = "run" in self.who and (column.is_stamp or rows == "steps")
        guessed = columns.get("run") != self.who.get("run")
        # Dates run on from one run to the next, so there only a long pause shows a new one.
        pauses = column.is_stamp and "run" not in columns and np.any(np.abs(clock.steps) > _PAUSE)
        if guessed or pauses or not (in_any_order or self._is_unbroken(clock, columns)):
            doubts.append("where one run ends and the next begins")
        columns["start" if rows == "steps" else "time"] = column.name
        if rows != "samples":
            name, is_sure = self._label(label)
            columns |= {"step" if rows == "steps" else "label": name} if name else {}
            doubts += [f"which column names the {rows}"] * (not is_sure)
        stated = bool(header_unit(column.name) or column.epoch or column.stamps is not None)
        unit = "ms" if not stated and clock.step >= (4 if rows == "samples" else 100) else None
        rivals = [
            c for c in self._clocks if c.is_ordered and not c.column.is_stamp and c is not clock
        ]
        is_time = column.words & (words.TIME_WORDS | words.STARTS) or column.is_stamp
        is_sure = column.plain in ("time", "timestamp") or rows == "steps" or not rivals
        if column.name not in self.chosen.values() and not (is_time and is_sure):
            doubts.append("which column is the time")
        elif unit:
            doubts.append(f"the unit of {quoted(column.name)}")
        undated = (
            column.stamps is not None and np.nanmax(column.stamps) < 86_400 and column.is_stamp
        )
        date = next((c for c in self.columns if undated and c.kinds and c.is_date), None)
        form, is_sure = format_of(column, date)
        doubts += ["whether the day or the month is first"] * (not is_sure)
        return Layout(
            rows, why, columns, date.name if date else None, None, unit, form, stated, tuple(doubts)
        )

    def _label(self, otherwise: Column | None) -> tuple[str | None, bool]:
        """The likeliest column of names, and whether no other is as likely."""
        strong, weak = self._labels
        if not (names := [*strong, *weak, *filter(None, [otherwise])]):
            return None, False
        best, texts = names[0], [c for c in self.columns if c.is_text and c.alternates]
        if strong:
            alone = len(strong) == 1 or len(best.words) < len(strong[1].words)
        else:
            rivals = [c for c in texts if c is not best and c.name not in self.who.values()]
            alone = best.plain in ("label", "activity", "type", "kind") and not rivals
        return best.name, alone and best.kinds <= max(_MOST_NAMES, self.height // 4)


def numeric_columns(table: Table, but: Collection[str]) -> list[str]:
    """The columns of numbers that vary, and are no counters."""
    survey = _Survey(table, {})
    numeric = (c for c in survey.columns if c.name not in but and c.numbers is not None)
    return [
        c.name
        for c in numeric
        if c.kinds > 1 and not c.is_stamp and not (c.is_unique and survey._clock(c).counts)
    ]
