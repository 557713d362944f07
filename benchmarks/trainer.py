"""Load a classroom on loopback, and give each trainee's share of ticks on time.

Scripted trainees fly, end runs and fetch debriefs and replays while a class report is built and
other clients misbehave. The server, the class and those clients each have a process.

Tick n of a flight is due n periods after its start, which is the earliest that any tick's arrival
implies. It is on time if it is received within one period of that. Every other tick that fell due
is late, including those skipped and those after a flight broke off.

All data is simulated. Run: python benchmarks/trainer.py [--seconds 60] [--trainees 30]
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import monotonic

import httpx
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from praxigram.errors import InputError
from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav.engine import TICKS_PER_SECOND
from praxigram.simulation.uav.inputs import parse_input
from praxigram.simulation.uav.mission import shipped_missions

PERIOD = 1 / TICKS_PER_SECOND
TARGET = 0.9
LEAD, RENEW_EVERY = 20, 5  # The ticks that the page lets the clock run ahead, as in link.js.


@dataclass(frozen=True)
class Room:
    address: str
    join_code: str
    key: str

    def client(self, token: str = "") -> httpx.AsyncClient:
        headers = {"authorization": f"Bearer {token}"} if token else {}
        return httpx.AsyncClient(
            base_url=f"{self.address}/api",
            headers=headers,
            trust_env=False,
            verify=False,
            timeout=60,
        )

    def socket(self, **options):
        address = f"{self.address.replace('http', 'ws')}/api/flight"
        return connect(address, proxy=None, close_timeout=1, **options)

    async def join(self, name: str) -> str:
        async with self.client() as client:
            answer = await client.post("join", json={"name": name, "join_code": self.join_code})
        return answer.raise_for_status().json()["token"]


@dataclass
class Tally:
    due: int = 0
    on_time: int = 0
    replies: Counter = field(default_factory=Counter)
    debriefs: list[float] = field(default_factory=list)

    def count(self, arrivals: dict[int, float], end: float) -> None:
        start = min(time - tick * PERIOD for tick, time in arrivals.items())
        due = max(max(arrivals), int((end - start) / PERIOD))
        self.due += due
        self.on_time += sum(
            tick in arrivals and arrivals[tick] - start - tick * PERIOD <= PERIOD
            for tick in range(1, due + 1)
        )


def gesture(view: dict, rng: random.Random) -> list[dict]:
    """The inputs of one thing that a trainee might do on seeing a view."""

    def point() -> list[float]:
        return [rng.uniform(0, side) for side in view["size"]]

    if rng.random() < 0.2 or not view["uavs"]:
        return [{"kind": "set simulation speed", "speed": rng.choice([30, 100, 300, 1000])}]
    uav = rng.choice(view["uavs"])
    edits = [
        ("add", {"kind": "add waypoint", "position": point()}),
        ("manual", {"kind": "replace path", "positions": [point() for _ in range(5)]}),
    ]
    for waypoint, _ in uav["route"][:1]:
        move = {"kind": "move waypoint", "waypoint": waypoint, "position": point()}
        edits.append(("monitor", move))
    mode, edit = rng.choice(edits)
    return [{"kind": "select UAV", "uav": uav["name"]}, {"kind": "set mode", "mode": mode}, edit]


def earlier_lesson(folder: Path, runs: int) -> None:
    """Give the debriefs a class to compare with, and the report something to analyse."""
    logbook, rng = Logbook(folder), random.Random(0)
    for run in range(runs):
        journal = logbook.start(f"Earlier {run // 2}", shipped_missions()[run % 4], simulated=True)
        while journal.engine.outcome is None:
            for action in gesture(asdict(journal.engine.view()), rng):
                with suppress(InputError):
                    journal.apply(parse_input(json.dumps(action)))
            journal.advance(rng.randint(20, 80))
        journal.close()


async def fly(room: Room, token: str, until: float, rng: random.Random, tally: Tally) -> str | None:
    """Fly with a gesture about every second, abort at `until`, and give the run if it ended."""
    arrivals, next_gesture, number, allowed = {}, 0.0, 0, LEAD
    async with room.socket() as socket:
        mission = rng.choice(shipped_missions()).name
        await socket.send(json.dumps({"token": token, "mission": mission, "until": allowed}))
        with suppress(ConnectionClosed):
            async for text in socket:
                now, message = monotonic(), json.loads(text)
                if message["type"] == "ended":
                    tally.count(arrivals, max(arrivals.values()))
                    return message["run"]
                if message["type"] != "tick":
                    tally.replies[message["type"]] += 1
                    continue
                arrivals.setdefault(message["tick"], now)
                if message["tick"] + LEAD >= allowed + RENEW_EVERY:
                    allowed = message["tick"] + LEAD
                    with suppress(ConnectionClosed):
                        await socket.send(json.dumps({"until": allowed}))
                if now >= min(next_gesture, until) and not message["view"]["outcome"]:
                    next_gesture = now + rng.expovariate(1)
                    actions = [{"kind": "abort"}] if now >= until else gesture(message["view"], rng)
                    for action in actions:
                        number += 1
                        with suppress(ConnectionClosed):  # The run's end is still to be read.
                            await socket.send(json.dumps({"id": number, "input": action}))
    tally.count(arrivals or {0: monotonic()}, until)
    tally.replies["broken off"] += 1
    return None


async def trainee(room: Room, token: str, number: int, seconds: float) -> Tally:
    """Every third trainee aborts on the way. All look at each ended run, then fly again."""
    rng, tally, end = random.Random(number), Tally(), monotonic() + seconds
    until = end - seconds * rng.uniform(0.3, 0.7) * (number % 3 == 0)
    async with room.client(token) as client:
        while monotonic() < end and (run := await fly(room, token, until, rng, tally)):
            asked, until = monotonic(), end
            (await client.get(f"runs/{run}/debrief")).raise_for_status()
            tally.debriefs.append(monotonic() - asked)
            (await client.get(f"runs/{run}/views")).raise_for_status()
    return tally


async def lesson(room: Room, trainees: int, seconds: float) -> tuple[list[Tally], str]:
    tokens = [await room.join(f"Trainee {number}") for number in range(trainees)]
    flying = asyncio.gather(*(trainee(room, t, n, seconds) for n, t in enumerate(tokens)))
    async with room.client(room.key) as instructor:
        standard = {"percent_found": 50, "most_lost": 1}
        (await instructor.put("class/settings", json={"standard": standard})).raise_for_status()
        report = (await instructor.post("class/report")).raise_for_status()
        while not flying.done():
            await asyncio.sleep(2)
            (await instructor.get("class")).raise_for_status()
            report = await instructor.get("class/report")
    return await flying, report.json()["state"]


async def abuse_socket(room: Room, token: str, message: str, count: int, **options) -> str:
    try:
        async with room.socket(**options) as socket:
            await socket.send(json.dumps({"token": token, "tutorial": True}))
            with suppress(ConnectionClosed):
                for _ in range(count):
                    await socket.send(message)
            async for text in socket:
                if (kind := json.loads(text)["type"]) == "error" or (kind, count) == ("refused", 1):
                    return kind
    except InvalidStatus as error:
        return str(error.response.status_code)
    except ConnectionClosed:
        pass
    return "closed"


async def mischief(room: Room, seconds: float) -> Counter:
    """Each kind of bad client at once, over and over, with a count of the server's answers."""
    answers, end = Counter(), monotonic() + seconds
    valid = json.dumps({"id": 1, "input": {"kind": "set mode", "mode": "add"}})

    async def sockets(kind: str, message: str, count: int = 1, **options) -> None:
        token = await room.join(kind)
        while monotonic() < end:
            answers[kind, await abuse_socket(room, token, message, count, **options)] += 1
            await asyncio.sleep(1)

    async def requests(kind: str, token: str, method: str, path: str, **options) -> None:
        async with room.client(token) as client:
            while monotonic() < end:
                answer = await client.request(method, path, **options)
                answers[kind, str(answer.status_code)] += 1

    token = await room.join("Greedy")
    run = await fly(room, token, monotonic() + 1, random.Random(0), Tally())
    floods = [
        ("debrief flood", token, "GET", f"runs/{run}/debrief"),
        ("views flood", token, "GET", f"runs/{run}/views"),
    ]
    guess = {"name": "Guesser", "join_code": "wrong"}
    await asyncio.gather(
        sockets("malformed", "{"),
        sockets("oversized", "x" * 1_000_000),
        sockets("message flood", valid, 5000),
        sockets("foreign origin", valid, origin="http://example.org"),
        *(requests(*flood) for flood in floods * 4),
        *(requests("code guessing", "", "POST", "join", json=guess) for _ in range(4)),
    )
    return answers


def misbehave(room: Room, seconds: float) -> Counter:
    return asyncio.run(mischief(room, seconds))


def measure(folder: Path, trainees: int, seconds: float) -> tuple[list[Tally], str, Counter]:
    command = [sys.executable, "-m", "praxigram", "fly", "-o", str(folder), "--port", "0"]
    with (
        subprocess.Popen(
            [*command, "--host", "127.0.0.1"], stdout=subprocess.PIPE, text=True
        ) as server,
        ProcessPoolExecutor(1, get_context("spawn")) as others,
    ):
        try:
            others.submit(Tally).result()  # Its imports are no part of the load.
            said = "".join(server.stdout.readline() for _ in range(3))
            address, key = re.search(r"(http\S+)/instructor.html#(\S+)", said).groups()
            room = Room(address, re.search(r"Join code +(\S+)", said)[1], key)
            answers = others.submit(misbehave, room, seconds)
            return *asyncio.run(lesson(room, trainees, seconds)), answers.result()
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--trainees", type=int, default=30, choices=range(1, 71), metavar="1-70")
    asked = parser.parse_args()
    with TemporaryDirectory() as folder:
        earlier_lesson(Path(folder), 60)
        tallies, report, answers = measure(Path(folder), asked.trainees, asked.seconds)
    shares = [tally.on_time / tally.due for tally in tallies]
    for number, (tally, share) in enumerate(zip(tallies, shares, strict=True)):
        print(f"Trainee {number:2}: {share:6.1%} of {tally.due:,} ticks on time")
    print(f"Lowest {min(shares):.1%}, median {median(shares):.1%}; the target is {TARGET:.0%}.")
    print(f"Other messages to trainees: {dict(sum((t.replies for t in tallies), Counter()))}")
    if waits := [wait for tally in tallies for wait in tally.debriefs]:
        print(f"{len(waits)} debriefs: median {median(waits):.2f} s, longest {max(waits):.2f} s")
    print(f"Class report at the end: {report}")
    for (kind, answer), count in sorted(answers.items()):
        print(f"{kind}: {answer} × {count:,}")
    sys.exit(min(shares) < TARGET)


if __name__ == "__main__":
    main()
