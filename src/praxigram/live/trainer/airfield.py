"""Who may start or resume a flight, and of what."""

import asyncio
import math
from contextlib import suppress
from pathlib import Path

from starlette.websockets import WebSocket

from praxigram.errors import InputError
from praxigram.live.guards import TokenBucket, parse_message
from praxigram.live.trainer.access import JOIN_AGAIN, Roster, Trainee, address
from praxigram.live.trainer.course import Course
from praxigram.live.trainer.flying import Flight, Tick, content, dismiss, unsaved
from praxigram.live.trainer.journal import Journal
from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav.engine import Engine
from praxigram.simulation.uav.mission import Mission, load_mission
from praxigram.study.options import Checked
from praxigram.wording import listed, quoted

MOST_FLIGHTS = 100
MOST_UNKNOWN_SOCKETS = 64
GREETING_SECONDS = 5
# A page that closes one flight and opens the next may be heard in the other order. A page that is
# flying allows more ticks four times a second, so one that is silent for this long is not.
HANDOVER_SECONDS = 2


class _Greeting(Checked):
    token: str
    mission: str | None = None
    tutorial: bool = False
    resume: str | None = None
    until: Tick | None = None


class Airfield:
    """Turns sockets into flights, one at a time for each trainee."""

    def __init__(self, logbook: Logbook, roster: Roster, course: Course) -> None:
        self._logbook, self._roster, self._course = logbook, roster, course
        self._tutorial = load_mission(Path(__file__).with_name("tutorial.toml"))
        self._landings: dict[Trainee, asyncio.Event] = {}
        self._flights: dict[Trainee, Flight] = {}
        self._unknown: dict[asyncio.Timeout, str] = {}
        self._starts = TokenBucket(rate=0.2, burst=15)

    async def socket(self, socket: WebSocket) -> None:
        """Serve one socket from its first message to its last."""
        await socket.accept()
        try:
            greeting = await self._greeting(socket)
            trainee, mission = self._check(greeting)
            await self._make_room(trainee)
            self._landings[trainee] = asyncio.Event()
            try:
                record = await self._record(trainee, mission, greeting.resume)
                flight = self._flights[trainee] = Flight(socket, record, greeting.until)
                await flight.fly()
            finally:
                self._flights.pop(trainee, None)
                self._landings.pop(trainee).set()
        except InputError as error:
            await dismiss(socket, str(error))
        else:
            await flight.take_leave()

    async def _greeting(self, socket: WebSocket) -> _Greeting:
        source = address(socket)
        # The longest silent makes way, so that idle sockets cannot keep a trainee out.
        waiting = [wait for wait, at in self._unknown.items() if at == source]
        if len(waiting) >= MOST_UNKNOWN_SOCKETS:
            del self._unknown[waiting[0]]
            if not waiting[0].expired():
                waiting[0].reschedule(0)
        wait = asyncio.timeout(GREETING_SECONDS)
        self._unknown[wait] = source
        try:
            async with wait:
                message = await socket.receive()
        except TimeoutError:
            raise InputError("Send a token and a mission as soon as the socket opens.") from None
        finally:
            self._unknown.pop(wait, None)
        return parse_message(content(message), _Greeting)

    def _check(self, greeting: _Greeting) -> tuple[Trainee, Mission | None]:
        """The trainee, and their mission unless it is the tutorial or is being resumed."""
        if (trainee := self._roster.holding(greeting.token)) is None:
            raise InputError(JOIN_AGAIN)
        if not self._starts.take(trainee):
            raise InputError("You have started too many flights. Wait a few seconds.")
        if greeting.tutorial or greeting.resume:
            return trainee, None
        missions = {mission.name: mission for mission in self._course.missions}
        if greeting.mission not in missions:
            choices = listed(map(quoted, missions), last="or")
            raise InputError(f"There is no mission {quoted(greeting.mission)}. Choose {choices}.")
        return trainee, missions[greeting.mission]

    async def _make_room(self, trainee: Trainee) -> None:
        """Wait for the trainee's other flight to stop, or stop it if its page has fallen silent."""
        if landed := self._landings.get(trainee):
            flight = self._flights.get(trainee)
            allowed = flight.until if flight else math.inf
            with suppress(TimeoutError):
                await asyncio.wait_for(landed.wait(), HANDOVER_SECONDS)
            if flight and not landed.is_set() and flight.until == allowed < math.inf:
                flight.oust()
                await landed.wait()
        if trainee in self._landings:
            raise InputError(
                "You are already flying in another tab or on another device. Close that one first."
            )
        if len(self._landings) >= MOST_FLIGHTS:
            raise InputError(f"{MOST_FLIGHTS} flights are in the air. Wait for one to end.")

    async def _record(
        self, trainee: Trainee, mission: Mission | None, paused: str | None
    ) -> Journal | Engine:
        try:
            if paused:
                return await asyncio.to_thread(self._logbook.resume, trainee.name, paused)
            if mission:
                return await asyncio.to_thread(self._logbook.start, trainee.name, mission)
        except OSError as error:
            raise InputError(unsaved(error)) from None
        return Engine(self._tutorial)
