"""Check every sentence of a debrief against the journals.

This imports nothing of Praxigram. It reads the journal's own lines and states, and has its own
geometry, where the debrief flies the run again. A sentence that no rule knows is a failure too.
"""

import json
import math
import re
from collections import Counter
from itertools import pairwise

WINDOW = 15
INPUTS = ("interaction", "waypoint")
EVENTS = (*INPUTS, "alert", "detection", "refuel", "loss", "end")
FULL = ("complete", "time limit", "fleet lost")
EDITS = {
    "moving a waypoint": "move waypoint",
    "adding a waypoint": "add waypoint",
    "deleting a waypoint": "delete waypoint",
    "replacing its path": "replace path",
    "undoing an edit": "undo",
}
# In a rule: a UAV, a time of play, a number, how often, and any words.
SLOTS = {
    "<U>": (r"([A-Z]\w+)", str),
    "<T>": (r"(\d+:\d\d)", lambda text: 60 * int(text[:-3]) + int(text[-2:])),
    "<N>": (r"(\d+(?:\.\d)?)", float),
    "<X>": (r"(once|twice|\d+ times)", lambda t: {"once": 1, "twice": 2}.get(t) or int(t[:-6])),
    "<W>": (r"(.+?)", str),
}
REFUEL = "select <U>, choose Add and click the nearest fuel station."
DETOUR = (
    "select <U>, drag any waypoint out of the circle in Monitor mode, and put one beside the "
    "circle in Add mode, until no leg touches it."
)
SWEEP = (
    "select <W>, choose Manual, click three or four points spread round the area, and press Fly "
    "this path."
)
# These say how the simulator works or what to try, and nothing of the run.
GENERAL = (
    "It refuels only at a waypoint, not by flying past.",
    "A route is a loop, so check the leg back too.",
    "Keep its speed at cruising, which goes farthest on a tank.",
    "Put its next waypoint just outside the nearest edge of the circle, and raise its speed.",
    "The target can be anywhere in the circle, and only a working sensor finds it.",
    "Speed up again afterwards.",
    "If nothing seems to happen, raise the simulation speed to 100 or more, and lower it when an "
    "alert comes.",
    "It then refuels on each lap, and is free when a search needs it.",
    "Raise its speed if it has fuel to spare.",
    "Fly a harder mission, or this one with a higher simulation speed between alerts.",
    "With fewer, it would give away one person's results.",
    "Missions differ in difficulty.",
)


def check(text, rules, seen):
    """Each sentence must fit a rule, and pass its test. `seen` counts the rules."""
    rules = rules | dict.fromkeys(GENERAL, lambda: True)
    for sentence in re.split(r"(?<=\.) (?=[A-Z])", text):
        for rule, holds in rules.items():
            slots = [SLOTS[slot] for slot in re.findall("<.>", rule)]
            pattern = re.sub("<.>", lambda slot: SLOTS[slot[0]][0], re.escape(rule))
            if match := re.fullmatch(pattern, sentence):
                values = (read(part) for (_, read), part in zip(slots, match.groups(), strict=True))
                assert holds(*values), f"Untrue: {sentence}"
                seen[rule] += 1
                break
        else:
            raise AssertionError(f"No rule for: {sentence}")


def touches(points, centre, radius):
    """Whether a line through some points comes within a circle."""
    for start, end in pairwise(complex(*point) - complex(*centre) for point in points):
        along = (-start / (end - start)).real if end != start else 0
        if abs(start + min(1, max(0, along)) * (end - start)) <= radius:
            return True
    return False


def lap(uav):
    stops = [point for _, point in uav["route"]] or [uav["position"]]
    return [uav["position"], *stops, stops[0]]


def leads_into(uav, danger):
    inside = uav["route"] and math.dist(uav["position"], danger["centre"]) <= danger["radius"]
    return touches(lap(uav)[bool(inside) :], danger["centre"], danger["radius"])


def passes(uav, target):
    return touches(lap(uav), target["area"], target["radius"])


def flown_on(uav, seconds):
    """Dead reckoning along the route."""
    here, route, way = uav["position"], list(uav["route"]), uav["speed"] * seconds / 3600
    while route:
        goal = route[0][1]
        if (leg := math.dist(here, goal)) > way:
            here = [a + (b - a) * way / leg for a, b in zip(here, goal, strict=True)]
            break
        here, way, route = goal, way - leg, [*route[1:], route[0]]
        if all(math.dist(here, point) < 1 for _, point in route):
            break
    return uav | {"position": here, "route": route}


def at(line, second):
    return int(line["time"]) == second


def near(value, said, digits=0):
    return abs(value - said) <= 0.5 * 10**-digits + 1e-6


def fleet(line):
    return {uav["name"]: uav for uav in line["state"]["uavs"]}


class Run:
    """A journal."""

    def __init__(self, path):
        self.text = path.read_text()
        self.header, *lines = map(json.loads, self.text.splitlines())
        self.mission = self.header["mission"]
        self.start = self.header | {"line": 1, "time": 0, "mission_time": 0}
        self.events = [{"uav": None} | line for line in lines if line["kind"] in EVENTS]
        self.last = lines[-1] if lines else self.start
        self.ending = next((line["label"] for line in self.of("end")), None)
        self.found, self.targets = len(self.of("detection")), len(self.mission["targets"])
        self.lost, self.uavs = len(self.of("loss")), len(self.mission["uavs"])

    def of(self, *kinds, after=None, before=None, **fields):
        return [
            line
            for line in self.events
            if line["kind"] in kinds and all(line[key] == value for key, value in fields.items())
            if (after or self.start)["line"] < line["line"] < (before or {"line": math.inf})["line"]
        ]

    def just_before(self, line, name):
        earlier = (each for each in [self.start, *self.events] if each["line"] < line["line"])
        *_, known = (each for each in earlier if name in fleet(each))
        return flown_on(fleet(known)[name], line["mission_time"] - known["state"]["mission_time"])

    def around(self, edit):
        return self.just_before(edit, edit["uav"]), fleet(edit)[edit["uav"]]

    def stocked(self, line):
        levels = zip(self.mission["stations"], line["state"]["stations"], strict=True)
        return [station for station, litres in levels if litres > 0]

    def way_to_fuel(self, uav, line):
        stops = lap(uav)[: len(uav["route"]) + 1]
        for count, stop in enumerate(stops[1:], 2):
            if any(math.dist(stop, s["position"]) <= s["radius"] for s in self.stocked(line)):
                return sum(map(math.dist, stops[:count], stops[1:count]))
        return math.inf

    def area_of(self, alert):
        """The danger or target that an alert announces."""
        part = {"danger area": "dangers", "search area": "targets"}[alert["label"]]
        due = [each for each in self.mission[part] if 60 * each["start"] == alert["mission_time"]]
        twins = self.of("alert", label=alert["label"], mission_time=alert["mission_time"])
        return due[twins.index(alert)]

    def finding(self, target):
        label = f"target {self.mission['targets'].index(target) + 1}"
        return next(iter(self.of("detection", label=label)), None)

    def result_is(self, words):
        lost = f"{self.lost} of {self.uavs} UAV{'s' * (self.uavs > 1)}" if self.lost else "no UAV"
        targets = f"{self.targets} target{'s' * (self.targets > 1)}"
        return words == f"{self.found} of {targets} found and {lost} lost"


class Alert:
    """What a journal shows of one alert, while it lasted."""

    def __init__(self, run, line):
        self.run, self.line, self.label, self.uav = run, line, line["label"], line["uav"]
        self.end, self.losses, self.expiry = None, [], math.inf
        if self.label == "low fuel":
            self.end = next(iter(run.of("refuel", "loss", after=line, uav=self.uav)), None)
            self.losses = [self.end] * (bool(self.end) and self.end["label"] == "out of fuel")
        elif self.label == "sensor fault":
            self.expiry = line["mission_time"]
            for fault in sorted(run.mission["faults"], key=lambda fault: fault["start"]):
                if fault["uav"] == self.uav and 60 * fault["start"] <= self.expiry:
                    self.expiry = max(self.expiry, 60 * fault["end"])
        elif self.label == "search area":
            self.area = run.area_of(line)
            self.end = run.finding(self.area)
        else:
            self.area = run.area_of(line)
            self.expiry = 60 * self.area["end"]
            self.losses = list(filter(self.fell_in, run.of("loss", label="destroyed")))
        self.inputs = [
            each
            for each in run.of(*INPUTS, after=line, before=self.end)
            if each["mission_time"] < self.expiry
        ]
        self.edits = [each for each in self.inputs if each["kind"] == "waypoint"]

    def fell_in(self, loss):
        area, place = self.area, self.run.just_before(loss, loss["uav"])["position"]
        deadly = 60 * (area["start"] + area["warning"]) <= loss["mission_time"] < self.expiry
        return deadly and math.dist(place, area["centre"]) <= area["radius"] + 1e-3

    def after(self, line):
        return round(line["time"] - self.line["time"], 2)

    def edits_of(self, name):
        return [edit for edit in self.edits if edit["uav"] == name]

    def uncovered(self):
        """The open search areas that only this alert's UAV was bound for."""
        uavs, state = fleet(self.line), self.line["state"]
        return [
            target
            for target, found in zip(self.run.mission["targets"], state["found"], strict=True)
            if not found and 60 * target["start"] <= state["mission_time"]
            if self.uav in uavs and passes(uavs[self.uav], target)
            if not any(passes(uav, target) for uav in uavs.values() if uav["sensor_works"])
        ]

    def in_its_way(self):
        names = {name for name, uav in fleet(self.line).items() if leads_into(uav, self.area)}
        return names | {loss["uav"] for loss in self.losses if not self.turns(loss["uav"])}

    def turns(self, name):
        """The edits that took a UAV's route into this danger area, or out of it."""
        return [
            edit
            for edit in self.edits_of(name)
            if len({leads_into(uav, self.area) for uav in self.run.around(edit)}) == 2
        ]

    def needed(self):
        if self.label == "low fuel":
            no_stop = self.uav not in fleet(self.line) or not self.has_stop(self.line)
            return bool(self.run.stocked(self.line) and (self.losses or no_stop))
        if self.label == "sensor fault":
            return bool(self.uncovered()) and any(
                uav["sensor_works"] for uav in fleet(self.line).values()
            )
        return bool(self.in_its_way()) if self.label == "danger area" else self.end is None

    def has_stop(self, line):
        return self.run.way_to_fuel(fleet(line)[self.uav], line) < math.inf

    def helps(self, edit):
        old, new = self.run.around(edit)
        if self.label == "danger area":
            return leads_into(old, self.area) and not leads_into(new, self.area)
        if self.label == "search area":
            added = (p for _, p in new["route"] if p not in [point for _, point in old["route"]])
            inside = any(math.dist(p, self.area["area"]) <= self.area["radius"] for p in added)
            return inside or passes(new, self.area) > passes(old, self.area)
        if self.label == "sensor fault" and (areas := self.uncovered()):
            return new["sensor_works"] and any(passes(new, a) > passes(old, a) for a in areas)
        ways = [self.run.way_to_fuel(uav, edit) for uav in (old, new)]
        return edit["uav"] == self.uav and ways[1] < 0.8 * ways[0]

    def answers(self):
        """The first edit that helped, by UAV."""
        helped = filter(self.helps, reversed(self.edits))
        concerned = self.in_its_way() if self.label == "danger area" else None
        return {e["uav"]: e for e in helped if concerned is None or e["uav"] in concerned}

    def left_at_risk(self, name):
        """After its last edit."""
        last = [self.line, *self.edits_of(name)][-1]
        if self.label == "danger area":
            turns = self.turns(name)
            return not turns or leads_into(fleet(turns[-1])[name], self.area)
        unhelped = name not in self.answers() and bool(self.losses)
        return name == self.uav and (unhelped or not self.has_stop(last))

    def led_in(self, name, second):
        *_, edit = (e for e in self.turns(name) if leads_into(fleet(e)[name], self.area))
        lost = name in [loss["uav"] for loss in self.losses]
        return lost and at(edit, second)

    def burst(self):
        """The number of inputs before the first whole window without one."""
        gaps = [round(b["time"] - a["time"], 2) for a, b in pairwise([self.line, *self.inputs])]
        return [gap > WINDOW for gap in [*gaps, math.inf]].index(True)

    def slowings(self, before=math.inf):
        slower = (each for each in self.inputs if each["speed"] < self.line["speed"])
        return [each for each in slower if each["time"] <= before]


def alert_rules(alert):
    run, line, end = alert.run, alert.line, alert.end
    following = run.of(*INPUTS, after=line)

    def answered(aim, label):
        def holds(seconds, name, how):
            edit = alert.answers()[name]
            timed = near(alert.after(edit), seconds, 1)
            return timed and edit["label"] == EDITS[how] and alert.label == label

        return {f"After <N> s you {aim} by <W>.": holds}

    def lost(label):
        return lambda name, second: any(
            (each["uav"], each["label"]) == (name, label) and at(each, second)
            for each in [*alert.losses, *([end] if end else [])]
        )

    def names(words):
        return set(re.split(", | and ", words))

    def bound():
        return {name for name, uav in fleet(line).items() if passes(uav, alert.area)}

    def blind_one_lost():
        return any(e["mission_time"] < alert.expiry for e in run.of("loss", uav=alert.uav))

    def too_late(seconds):
        gone = alert.label == "danger area" and not alert.in_its_way() & set(fleet(following[0]))
        return near(alert.after(following[0]), seconds, 1) and (gone or not alert.inputs)

    return {
        "Its route had a stop at a station with fuel.": lambda: alert.has_stop(line),
        "Its route had no stop at a station with fuel.": lambda: not alert.has_stop(line),
        "It was lost a moment later.": lambda: end["kind"] == "loss" and not alert.after(end),
        "No station had any fuel.": lambda: not run.stocked(line),
        "It lay across the route of <U>.": lambda name: alert.in_its_way() == {name},
        "It lay across the routes of <W>.": lambda words: alert.in_its_way() == names(words),
        "No route led into it.": lambda: not alert.in_its_way(),
        "No UAV had a route through it.": lambda: not bound(),
        "<W> had a route through it.": lambda words: bound() == names(words),
        "No other UAV with a working sensor was bound for its search area.": alert.uncovered,
        "No search depended on it.": lambda: not alert.uncovered(),
        "It called for no edit.": lambda: not alert.needed(),
        "No input followed.": lambda: not following,
        "No input followed within 15 s.": lambda: alert.after(following[0]) > WINDOW,
        "Your next input, after <N> s, came too late.": too_late,
        "After <N> s you lowered the simulation speed from <N>, going down to <N>.": (
            lambda seconds, old, new: (
                near(alert.after(alert.slowings()[0]), seconds, 1)
                and old == line["speed"]
                and new in [each["speed"] for each in alert.slowings()]
            )
        ),
        **answered("sent <U> to a station", "low fuel"),
        **answered("took <U> clear of it", "danger area"),
        **answered("sent <U> into the area", "search area"),
        **answered("sent <U> to search in its place", "sensor fault"),
        **answered("sent <U> to refuel meanwhile", "sensor fault"),
        "A later edit put <U> at risk again.": lambda name: (
            name in alert.answers() and alert.left_at_risk(name)
        ),
        "You edited <U>'s route <X>, starting after <N> s, but it was still at risk.": (
            lambda name, count, seconds: (
                len(edits := alert.edits_of(name)) == count
                and near(alert.after(edits[0]), seconds, 1)
                and alert.left_at_risk(name)
            )
        ),
        "You did not edit <U>'s route.": lambda name: not alert.edits_of(name),
        "You gave <N> <W>, starting after <N> s, but no edit <W>.": lambda count, _, seconds, __: (
            count == alert.burst()
            and near(alert.after(alert.inputs[0]), seconds, 1)
            and not alert.answers()
        ),
        "Your edit at <T> led <U> into it.": lambda second, name: alert.led_in(name, second),
        "<U> was still flying at the end, on <N> litres.": lambda name, litres: (
            not end and name == alert.uav and near(fleet(run.last)[name]["fuel"], litres)
        ),
        "<U> took on <N> litres at <T>.": lambda name, litres, second: (
            (end["kind"], end["uav"]) == ("refuel", name)
            and near(end["fuel"], litres)
            and at(end, second)
        ),
        "<U> ran out of fuel at <T>.": lost("out of fuel"),
        "<U> was destroyed in a danger area at <T>.": lost("destroyed"),
        "No UAV was lost in it.": lambda: (
            not alert.losses and run.last["mission_time"] >= alert.expiry
        ),
        "No UAV was lost in it by the end.": lambda: not alert.losses,
        "<U> found the target at <T>.": lambda name, second: end["uav"] == name and at(end, second),
        "The target was not found.": lambda: end is None,
        "<U> was lost before its sensor came back.": lambda _: blind_one_lost(),
        "The sensor was still out at the end.": lambda: (
            not fleet(run.last)[alert.uav]["sensor_works"]
        ),
        "The sensor came back after <N> minutes of mission time.": lambda minutes: (
            not blind_one_lost() and near((alert.expiry - line["mission_time"]) / 60, minutes)
        ),
    }


def check_alert(alert, shown, seen):
    """Its sentences, its verdict, and that nothing which bore on it is left unsaid."""
    assert (shown["time"], shown["label"]) == (alert.line["time"], alert.label)
    for part in ("situation", "response", "result"):
        check(shown[part], alert_rules(alert), seen)
    answers, response = alert.answers(), shown["response"]
    delay = min(map(alert.after, answers.values()), default=None)
    assert shown["delay"] == delay
    assert all(name in response for name in answers)
    assert {loss["uav"] for loss in alert.losses} <= set(shown["lost"])
    concerned = {"danger area": alert.in_its_way, "low fuel": lambda: {alert.uav}}
    at_risk = concerned.get(alert.label, set)() if alert.needed() else set()
    tried = [edit for name in at_risk for edit in alert.edits_of(name)]
    if tried and alert.slowings(before=min(edit["time"] for edit in tried) - 0.01):
        assert "lowered the simulation speed" in response
    stop = alert.end or alert.run.last
    holds = {
        "answered": answers and not alert.losses,
        "partly answered": answers and len(at_risk) > 1,
        "tried": tried and (alert.losses or any(map(alert.left_at_risk, at_risk))),
        "made worse": {loss["uav"] for loss in alert.losses} - at_risk,
        "unanswered": alert.needed() and not (tried or answers),
        "no need": not alert.needed() and (not alert.losses or alert.label == "low fuel"),
        "no time": not alert.losses and alert.after(stop) < WINDOW,
    }
    assert holds[shown["verdict"]], shown
    seen[shown["verdict"]] += 1


def loss_rules(run, alerts, loss):
    """Advice on a lost UAV."""
    alert = next((each for each in alerts if loss in each.losses), None)
    name, uav = loss["uav"], run.just_before(loss, loss["uav"])
    edits = alert.edits_of(name) if alert else []
    given = run.of(*INPUTS, after=alert.line, before=loss) if alert else []
    speeds = [each["speed"] for each in [alert.line, *given]] if alert else []
    way = run.way_to_fuel(uav, loss)

    def dry(who, second, why):
        if short := re.fullmatch(r"(\d+) km short of the station on its route", why):
            true = near(way, int(short[1]))
        else:
            true = {
                "when no station had any fuel": not run.stocked(loss),
                "with no stop at a station with fuel on its route": way == math.inf,
            }[why]
        return true and (who, loss["label"]) == (name, "out of fuel") and at(loss, second)

    def hurried(speed, seconds):
        return speed == loss["speed"] and near(alert.after(loss), seconds, 1)

    def destroyed(who, second):
        return (who, loss["label"]) == (name, "destroyed") and at(loss, second)

    return {
        "<U> warned of low fuel at <T> and ran dry at <T>, <W>.": lambda who, first, last, why: (
            dry(who, last, why) and at(run.of("alert", label="low fuel", uav=name)[-1], first)
        ),
        "<U> ran dry at <T>, <W>.": dry,
        "Your edit at <T> led <U> into a danger area, and <U> was destroyed at <T>.": (
            lambda first, who, _, last: alert.led_in(who, first) and destroyed(who, last)
        ),
        "A danger area appeared in <U>'s way at <T>, and <U> was destroyed at <T>.": (
            lambda who, first, _, last: (
                who in alert.in_its_way() and at(alert.line, first) and destroyed(who, last)
            )
        ),
        "In between, you edited its route <X>.": lambda count: len(edits) == count,
        "Keep <U>'s speed at or below cruising: a faster UAV burns much more an hour.": name.__eq__,
        "Make the nearest station that has fuel <U>'s very next waypoint, if need be before it "
        "warns.": lambda who: who == name and run.stocked(loss),
        f"When its fuel runs low, {REFUEL}": lambda who: who == name and run.stocked(loss),
        "Look along the whole route after each edit.": lambda: edits,
        f"If it meets a danger area, {DETOUR}": name.__eq__,
        f"As soon as one appears, {DETOUR}": lambda who: who == name and not edits,
        "<U> was on its way out, but not in time.": lambda who: (
            who == name and not leads_into(flown_on(uav, 1e-3), alert.area)
        ),
        "At simulation speed <N> you had only <N> s, so lower that first.": lambda speed, seconds: (
            hurried(speed, seconds) and set(speeds) == {speed}
        ),
        "You rightly lowered the simulation speed to <N>, but still had only <N> s, so go lower "
        "still.": lambda speed, seconds: hurried(speed, seconds) and max(speeds) > speed > 1,
        "You raised the simulation speed to <N> before <U> was safe, which left only <N> s in "
        "all.": lambda speed, _, seconds: hurried(speed, seconds) and min(speeds) < speed,
    }


def advice_rules(run, alerts, time):
    """Any other advice, which is about the moment `time`."""
    then = [alert for alert in alerts if alert.line["time"] == time]
    reported = {
        index: next((a.line for a in alerts if getattr(a, "area", None) is target), run.start)
        for index, target in enumerate(run.mission["targets"])
    }
    missed = [
        (target, reported[index])
        for index, target in enumerate(run.mission["targets"])
        if not run.finding(target) and reported[index]["time"] == time
    ]

    def sent(target, report):
        names = {name for name, uav in fleet(report).items() if passes(uav, target)}
        edits = run.of("waypoint", after=report)
        return names | {e["uav"] for e in edits if passes(fleet(e)[e["uav"]], target)}

    def some(label, second, holds):
        return any(a.label == label and at(a.line, second) and holds(a) for a in then)

    def first_answer(alert):
        return min(alert.answers().values(), key=lambda edit: edit["line"], default=None)

    def minutes(alert, line):
        return (line["mission_time"] - alert.line["mission_time"]) / 60

    def slowed(name):
        answered = (a for a in then if name in a.answers())
        return [bool(a.slowings(before=first_answer(a)["time"])) for a in answered]

    searches = [minutes(a, a.end) for a in alerts if a.label == "search area" and a.end]
    due = sum(60 * t["start"] <= run.last["mission_time"] for t in run.mission["targets"])
    named = [uav["name"] for uav in run.mission["uavs"]].__contains__
    return {
        "<U> had a route through the search area reported at <T>, but the target was not found.": (
            lambda name, second: int(time) == second and any(name in sent(*m) for m in missed)
        ),
        "No UAV was sent to the search area reported at <T>, and its target was not found.": (
            lambda second: int(time) == second and any(not sent(*m) for m in missed)
        ),
        f"Straight after the report, {SWEEP}": named,
        f"When an area is reported, {SWEEP}": lambda who: named(who) or who == "the nearest UAV",
        "<U> warned of low fuel at <T> and was left with no fuel stop.": lambda name, second: some(
            "low fuel", second, lambda alert: alert.left_at_risk(name)
        ),
        f"At the warning, {REFUEL}": lambda name: any(alert.uav == name for alert in then),
        "<U>'s route was left across the danger area that appeared at <T>.": lambda name, second: (
            some("danger area", second, lambda a: name in a.in_its_way() and a.left_at_risk(name))
        ),
        f"Do not leave it to timing: {DETOUR}": named,
        "<U>'s sensor failed at <T>, and no UAV took over its search.": lambda name, second: some(
            "sensor fault", second, lambda a: a.uav == name and a.uncovered() and not a.answers()
        ),
        f"A UAV finds nothing while its sensor is out, so {SWEEP}": "another UAV".__eq__,
        "You answered the <W> alert at <T> after <N> s.": lambda label, second, seconds: some(
            label, second, lambda a: a.answers() and near(a.after(first_answer(a)), seconds, 1)
        ),
        "By then <U> had flown on for <N> minutes of mission time.": lambda name, took: any(
            name in a.answers() and near(minutes(a, a.answers()[name]), took) for a in then
        ),
        "When an alert comes, lower the simulation speed first, then select <U> and change its "
        "route.": lambda name: not all(slowed(name)),
        "You did lower the simulation speed.": lambda: any(a.slowings() for a in then),
        "Keep it low, and change <U>'s route before anything else.": lambda name: any(slowed(name)),
        "The run stopped at <T>, after <N> of the mission's <N> minutes.": lambda second, a, b: (
            at(run.last, second)
            and near(run.last["state"]["mission_time"] / 60, a)
            and near(run.mission["time_limit"], b)
        ),
        "Stay with the mission until it ends by itself.": lambda: run.ending == "aborted",
        "A run that breaks off is not held against you.": lambda: run.ending is None,
        "Go back to the missions to fly on.": lambda: run.ending is None,
        "You dealt with <U>'s fuel, but only once it warned you at <T>.": lambda name, second: some(
            "low fuel", second, lambda alert: name in alert.answers() and not alert.losses
        ),
        "In a quiet spell, select <U> and put a waypoint on a station in Add mode.": named,
        "Your longest search began at <T>: <U> needed <N> minutes of mission time to find the "
        "target.": lambda second, name, took: (
            near(max(searches), took)
            and some("search area", second, lambda a: a.end and a.end["uav"] == name)
        ),
        "At the report, select the nearest UAV fit to search (<U> here), choose Manual and draw a "
        "path straight to the area and round it.": lambda name: any(
            name in fleet(alert.line) for alert in then
        ),
        "The run ended at <T> with nothing to put right.": lambda second: (
            at(run.last, second) and (run.lost, run.found) == (0, due)
        ),
    }


def summary_rules(run, others):
    """The ending, and the comparisons with one's own runs and with the class."""
    task, trial, name = (run.header[key] for key in ("task", "trial", "operator"))
    own = [o for o in others if o.header["operator"] == name and o.header["trial"] < trial]
    full = {o.header["trial"]: o for o in own if o.ending in FULL}
    alike = [number for number, o in full.items() if o.header["task"] == task]

    def ended(ending):
        return lambda second, result: (
            run.ending == ending and at(run.last, second) and run.result_is(result)
        )

    def against(*expected):
        def holds(which, number, result):
            last = full[max(alike or full)]
            found = run.found * last.targets - last.found * run.targets
            kept = last.lost * run.uavs - run.lost * last.uavs
            return (
                (run.ending in FULL and last.header["trial"] == number and last.result_is(result))
                and which == ("this" if alike else "another")
                and (found > 0 or kept > 0, found < 0 or kept < 0) == expected
            )

        return holds

    def counted(runs, *, mission):
        return [
            each
            for each in runs
            if each.ending and each.of("alert") and (each.header["task"] == task or not mission)
            if each.last["time"] >= 20 or each.lost or each.found == each.targets
        ]

    def peers(*, mission):
        return len({each.header["operator"] for each in counted(others, mission=mission)} - {name})

    last = "your last full run of <W> mission (run <N>), which had <W>."
    return {
        "You completed the mission in <T>, with <W>.": ended("complete"),
        "Time ran out after <T>, with <W>.": ended("time limit"),
        "The mission ended after <T>, with <W>.": ended("fleet lost"),
        "You aborted the mission after <T>, with <W>.": ended("aborted"),
        "The run broke off after <T>, with <W>.": ended(None),
        "This run was not flown to its end, so it is neither better nor worse than another.": (
            lambda: run.ending not in FULL
        ),
        "This is the first run that you have flown to its end.": lambda: not full,
        f"This run was better than {last}": against(True, False),
        f"This run was worse than {last}": against(False, True),
        f"This run had the same result as {last}": against(False, False),
        f"This run was better in one way and worse in another than {last}": against(True, True),
        "The class is shown once 5 other trainees have a measured run.": lambda: (
            peers(mission=False) < 5
        ),
        "The class is <N> other trainees, each by their mean on this mission.": lambda count: (
            peers(mission=True) == count
        ),
        "The class is <N> other trainees, each by their mean over all missions, as too few have "
        "flown this one.": lambda count: peers(mission=True) < 5 <= peers(mission=False) == count,
        "You have no earlier measured run.": lambda: not counted(own, mission=False),
        "You are compared with your <N> earlier <W> of this mission.": lambda count, _: (
            len(counted(own, mission=True)) == count
        ),
        "You are compared with your <N> earlier <W> of other missions, as you have none of this "
        "one.": lambda count, _: (
            not counted(own, mission=True) and len(counted(own, mission=False)) == count
        ),
    }


def audit(debrief, run, others=()):
    """Raise an AssertionError at the first untruth. Otherwise count the rules that were met."""
    seen, comparison = Counter(), debrief["comparison"]
    for text in (debrief["progress"], comparison["class"], comparison["earlier"]):
        check(text["words"], summary_rules(run, others), seen)
    check(debrief["summary"], summary_rules(run, others), seen)
    alerts = [Alert(run, line) for line in run.of("alert")]
    for alert, shown in zip(alerts, debrief["alerts"], strict=True):
        check_alert(alert, shown, seen)
    # The first loss of each kind comes before all other advice.
    losses = {loss["label"]: loss for loss in reversed(run.of("loss"))}
    losses = sorted(losses.values(), key=lambda loss: loss["line"])
    assert len(debrief["practise"]) >= max(1, len(losses))
    for place, advice in enumerate(debrief["practise"]):
        if place < len(losses):
            rules = loss_rules(run, alerts, losses[place])
        else:
            rules = advice_rules(run, alerts, advice["time"])
        check(f"{advice['happened']} {advice['do']}", rules, seen)
    return seen
