"""Made-up tables in the layouts that people keep: sheets of runs, and logs from within runs.

Each maker takes a random generator, and gives one frame or a frame for each file.
"""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

N = 60
EVENTS = ["Alarm", "Ack", "Turn", "Radio"]
MONDAY = datetime(2025, 3, 3, 9)


def who(n=N, each=5, prefix="p"):
    return [f"{prefix}{row // each + 1:02d}" for row in range(n)]


def count(n=N, each=5):
    return np.arange(n) % each + 1


def measure(rng, mean=50.0, n=N, digits=2):
    return np.round(mean * rng.lognormal(0, 0.25, n), digits)


def rising(rng, gap, n=N):
    return np.round(np.cumsum(rng.exponential(gap, n) + gap / 20), 3)


def stamps(seconds, form="%Y-%m-%d %H:%M:%S"):
    return [(MONDAY + timedelta(seconds=float(s))).strftime(form) for s in seconds]


def walk(rng, n=300):
    return np.round(np.cumsum(rng.normal(size=n)), 3)


def sheet(rng, n=N, **columns):
    """Some columns, and two measures."""
    return pl.DataFrame(columns | {"errors": rng.poisson(6, n), "workload": measure(rng, n=n)})


def _sessions(rng):
    starts = rising(rng, 3000)
    return sheet(rng, trainee=who(), start=stamps(starts), end=stamps(starts + measure(rng, 600)))


def _clock_sessions(rng):
    starts = 1200.0 * (np.arange(N) % 20)
    ends = starts + measure(rng, 600)
    times = {"Start time": stamps(starts, "%H:%M:%S"), "End time": stamps(ends, "%H:%M:%S")}
    return sheet(rng, Name=who(), Activity=rng.choice(["hover", "circuit"], N), **times)


SHEETS = {
    "time is the result": lambda r: sheet(r, participant=who(), time=measure(r)),
    "sorted by the result": lambda r: sheet(
        r, Name=who(each=1), **{"Time (s)": np.sort(measure(r))}, Club=r.choice(list("ABC"), N)
    ),
    "sorted, without names": lambda r: sheet(
        r, time=np.sort(measure(r)), type=r.choice(["novice", "expert"], N)
    ),
    "time is the occasion": lambda r: sheet(r, subject=who(), time=count()),
    "time is the occasion, by id": lambda r: sheet(
        r, id=who(each=8), time=count(each=8) - 1, treatment=np.repeat(["a", "b"], N // 2)
    ),
    "weeks": lambda r: sheet(r, 120, patient=who(120, 12), t=2 * count(120, 12)),
    "time and an event": lambda r: pl.DataFrame(
        {"time": np.sort(measure(r)), "event": r.choice(["yes", "no"], N), "age": measure(r)}
    ),
    "athletics": lambda r: sheet(
        r, athlete=who(), event=r.choice(["100 m", "200 m", "400 m"], N), time=measure(r)
    ),
    "a form's answers": lambda r: sheet(r, Timestamp=stamps(rising(r, 400)), Student=who()),
    "a form's answers, anonymous": lambda r: sheet(r, Timestamp=stamps(rising(r, 40) + 60)),
    "a class that hands in at once": lambda r: sheet(
        r, Timestamp=stamps(rising(r, 8)), Email=[f"{p}@example.org" for p in who(each=1)]
    ),
    "sessions with starts and ends": _sessions,
    "a day's sessions": _clock_sessions,
    "a benchmark's timestamps": lambda r: sheet(
        r, model=who(each=20), problem=count(each=20), timestamp=1.7e9 + rising(r, 12)
    ),
    "a benchmark's start and end": lambda r: sheet(
        r,
        agent=who(each=20),
        instance=count(each=20),
        start_time=(starts := 1.7e9 + rising(r, 100)),
        end_time=starts + measure(r),
    ),
    "an action for the instructor": lambda r: sheet(
        r, pilot=who(), date=stamps(rising(r, 9e4)), action=r.choice(["pass", "repeat"], N)
    ),
    "a count of events": lambda r: sheet(
        r, driver=who(), events=r.poisson(9, N), time=measure(r), steps=r.poisson(40, N)
    ),
    "means of each session": lambda r: pl.DataFrame(
        {
            "participant": who(120, 10),
            "session": count(120, 10),
            "mean_rt": measure(r, 500, 120),
            "accuracy": r.uniform(0.7, 1, 120).round(3),
        }
    ),
    "reaction times by day": lambda r: pl.DataFrame(
        {"subject": who(250, 25), "day": count(250, 25), "reaction_time": measure(r, 300, 250)}
    ),
    "attempts that pass or fail": lambda r: sheet(
        r,
        120,
        trainee=who(120, 10),
        attempt=count(120, 10),
        response_time=measure(r, 4, 120),
        hit=r.integers(0, 2, 120),
        fuel=measure(r, n=120),
        altitude_error=measure(r, n=120),
    ),
    "smooth learning": lambda r: pl.DataFrame(
        {
            "trainee": who(300, 30),
            "trial": count(300, 30),
            "seconds": 100 * count(300, 30) ** -0.4 * r.lognormal(0, 0.03, 300),
            "path": 900 * count(300, 30) ** -0.3 * r.lognormal(0, 0.03, 300),
        }
    ),
    "a time that grows with the level": lambda r: sheet(
        r, 120, player=who(120, 10), stage=count(120, 10), time=count(120, 10) * measure(r, 20, 120)
    ),
    "start and end of a quantity": lambda r: sheet(
        r, pilot=who(), weight_start=(w := np.sort(measure(r, 70))), weight_end=w + measure(r, 2)
    ),
    "a landing's place": lambda r: sheet(r, pilot=who(), x=walk(r, N), y=measure(r)),
    "sorted by a code that repeats": lambda r: sheet(
        r, 200, county=np.repeat(rising(r, 9, 40).round(), 5), year=2000 + count(200)
    ),
    "sorted within groups": lambda r: sheet(
        r, time=np.r_[rising(r, 3, 30), rising(r, 3, 30)], arm=np.repeat([1, 2], 30)
    ),
    "in German": lambda r: sheet(r, Proband=who(), Durchgang=count(), Zeit=measure(r)),
    "a file for each class": lambda r: [sheet(r, Name=who(each=1), time=measure(r)) for _ in "ab"],
    "a file for each trainee": lambda r: [
        sheet(r, 8, session=count(8, 8), time=np.sort(measure(r, n=8))[::-1]) for _ in range(6)
    ],
}


def _log(rng, time="Time (s)", name="Event", scale=1.0, n=40, **more):
    return pl.DataFrame({time: scale * rising(rng, 4, n), name: rng.choice(EVENTS, n), **more})


def _trials(rng, n=48, **columns):
    return pl.DataFrame({"stimulus": rng.choice(["left", "right"], n)} | columns)


def _flight(rng, **clock):
    return pl.DataFrame(clock | {name: walk(rng) for name in ("alt", "ias", "pitch")})


LOGS = {
    "one log": lambda r: _log(r),
    "a log for each run": lambda r: [_log(r) for _ in range(5)],
    "short logs": lambda r: [_log(r, n=4) for _ in range(8)],
    "milliseconds": lambda r: [_log(r, "t_ms", "what", 1000) for _ in range(5)],
    "in French": lambda r: [_log(r, "Temps", "Quoi") for _ in range(5)],
    "unknown words": lambda r: [_log(r, "aika", "tapahtuma") for _ in range(5)],
    "unknown words, one file": lambda r: _log(r, "aika", "tapahtuma"),
    "events with values": lambda r: [_log(r, value=measure(r, n=40)) for _ in range(5)],
    "one file of many runs": lambda r: pl.concat(
        _log(r, "sim_clock", "message", sortie=[f"s{k}"] * 40) for k in range(5)
    ),
    "dated events": lambda r: pl.DataFrame(
        {"when": stamps(rising(r, 6)), "user": r.choice(who(), N), "action": r.choice(EVENTS, N)}
    ),
    "a course's log": lambda r: pl.DataFrame(
        {
            "Time": stamps(rising(r, 900)[::-1], "%d/%m/%y, %H:%M"),
            "User full name": r.choice(who(), N),
            "Event name": r.choice(EVENTS, N),
            "Course module": r.integers(100, 140, N),
        }
    ),
    "coded events": lambda r: [
        pl.DataFrame({"time": rising(r, 3), "code": r.integers(1, 6, N)}) for _ in range(4)
    ],
    "intervals": lambda r: pl.DataFrame(
        {"onset": (t := rising(r, 9)), "offset": t + measure(r, 2), "code": r.choice(EVENTS, N)}
    ),
    "onsets and durations": lambda r: pl.DataFrame(
        {"onset": rising(r, 9), "duration": measure(r, 2), "trial_type": r.choice(EVENTS, N)}
    ),
    "fixations": lambda r: pl.DataFrame(
        {
            "participant": who(300, 100),
            "fixation_start": np.tile(rising(r, 300, 100).round(), 3),
            "fixation_duration": measure(r, 250, 300, 0),
            "fix_x": measure(r, 800, 300),
            "fix_y": measure(r, 500, 300),
        }
    ),
    "telemetry": lambda r: _flight(r, time=np.arange(300) / 10),
    "telemetry by the second": lambda r: _flight(r, time=np.arange(300)),
    "telemetry by frame": lambda r: _flight(r, Frame=np.arange(300)),
    "telemetry without a clock": lambda r: _flight(r),
    "telemetry of many drivers": lambda r: pl.concat(
        _flight(r, driver=[f"d{k}"] * 300, SimTime=np.arange(300) / 60) for k in range(4)
    ),
    "a noisy sensor": lambda r: pl.DataFrame(
        {"timestamp": 1.7e12 + 20 * np.arange(300), "ax": r.normal(size=300), "ay": walk(r)}
    ),
    "trials": lambda r: _trials(
        r, 240, subject=who(240, 48), RT=measure(r, 500, 240), ACC=r.integers(0, 2, 240)
    ),
    "trials of words": lambda r: pl.DataFrame(
        {"subject": who(240, 60), "latency": measure(r, 500, 240), "acc": r.integers(0, 2, 240)}
    ),
    "a report of fixations": lambda r: pl.DataFrame(
        {
            "subject": who(150, 75),
            "CURRENT_FIX_INDEX": count(150, 75),
            "CURRENT_FIX_DURATION": measure(r, 250, 150, 0),
        }
    ),
    "trials with latencies": lambda r: [
        _trials(
            r, trialnum=count(48, 48), latency=measure(r, 500, 48), correct=r.integers(0, 2, 48)
        )
        for _ in range(5)
    ],
    "trials of E-Prime": lambda r: _trials(
        r,
        240,
        Subject=who(240, 48),
        Session=[1] * 240,
        **{"Target.RT": measure(r, 500, 240), "Target.ACC": r.integers(0, 2, 240)},
    ),
    "one person's trials": lambda r: _trials(
        r, rt=measure(r, 0.5, 48), correct=r.integers(0, 2, 48)
    ),
    "an agent's steps": lambda r: pl.DataFrame(
        {
            "episode": count(400, 400) // 41,
            "step": count(400, 40),
            "action": r.integers(0, 4, 400),
            "reward": r.normal(size=400),
        }
    ),
}


def write(folder, made):
    """Save a maker's frames, and give what a user would name: the file, or the folder."""
    frames = made if isinstance(made, list) else [made]
    for number, frame in enumerate(frames, 1):
        frame.write_csv(folder / f"p{number}.csv")
    return folder if len(frames) > 1 else folder / "p1.csv"
