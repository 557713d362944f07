"""Debriefs and replays, worked out beside the flights and shared fairly among those who ask."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import thread_time
from typing import Any
from weakref import WeakValueDictionary

from pydantic import Field
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from praxigram.errors import InputError
from praxigram.live.guards import TokenBucket
from praxigram.live.trainer.access import JOIN_AGAIN, Authenticator, too_many
from praxigram.live.trainer.debrief import Debriefer
from praxigram.live.trainer.logbook import Entry, Logbook
from praxigram.live.trainer.playback import Playback
from praxigram.profiles.model import ProfileModel
from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.engine import TICKS_PER_SECOND
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.study.options import Checked, checked

MOST_VIEWS = 200
MOST_WAITING = 8

_log = logging.getLogger(__name__)


class _Span(Checked):
    start: int = Field(0, ge=0, le=10**9)
    count: int = Field(MOST_VIEWS, ge=1, le=MOST_VIEWS)
    every: int = Field(1, ge=1, le=10**9)


class _Worker:
    """One thread, at which each sender has one place in the queue and a share of the time.

    Errors of the `private` kinds may name a path or another's run, so only the terminal gets them.
    """

    def __init__(self, *private: type[Exception]) -> None:
        self._private = private
        self.thread = ThreadPoolExecutor(1)
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
        self._waiting: Counter[Hashable] = Counter()
        self._centiseconds = TokenBucket(rate=25, burst=1000)

    async def answer(self, sender: Hashable, work: Callable[[], Any]) -> Response:
        if self._waiting[sender] >= MOST_WAITING or not self._centiseconds.take(sender):
            return await too_many()
        self._waiting[sender] += 1
        try:
            async with self._turns.setdefault(sender, asyncio.Lock()):
                body, seconds = await asyncio.wrap_future(self.thread.submit(_timed, work))
        except self._private as error:
            _log.error("A run could not be read: %s", error)
            raise HTTPException(
                500, "This run cannot be shown. The instructor's terminal says why."
            ) from None
        finally:
            self._waiting[sender] -= 1
        # Capped, as the first debrief of a lesson measures the whole class for everyone.
        self._centiseconds.charge(sender, 100 * min(seconds, 5))
        return Response(body, media_type="application/json")


class Reviews:
    """The routes about one run, for its trainee and the instructor."""

    def __init__(self, logbook: Logbook, auth: Authenticator, model: ProfileModel | None) -> None:
        self._logbook, self._auth = logbook, auth
        self._debriefer = Debriefer(logbook, model)
        self._debriefs, self._replays = _Worker(InputError, OSError), _Worker(OSError)
        # Keyed by the entry, which changes while a run is being flown.
        self._playback = lru_cache(32)(self._open)

    def close(self) -> None:
        """Drop the work that is waiting."""
        for worker in (self._debriefs, self._replays):
            worker.thread.shutdown(cancel_futures=True)

    async def debrief(self, request: Request) -> Response:
        """How a run went, against the class."""
        run = self._entry(request).run
        sender = self._auth.sender(request)
        return await self._debriefs.answer(sender, lambda: self._debriefer.debrief(run))

    async def replay(self, request: Request) -> Response:
        """A run's length and events."""
        entry = self._entry(request)

        def outline() -> dict[str, Any]:
            playback = self._playback(entry)
            return {
                "entry": entry,
                "mission": playback.mission.model_dump(include={"name", "size", "time_limit"}),
                "ticks": playback.ticks,
                "disagreement": playback.disagreement,
                "pauses": playback.pauses,
                "events": [event._asdict() for event in playback.events],
            }

        return await self._replays.answer(self._auth.sender(request), outline)

    async def views(self, request: Request) -> Response:
        """What the trainee saw over a span of ticks."""
        entry = self._entry(request)
        span = checked(_Span, dict(request.query_params), source="These views cannot be given")
        return await self._replays.answer(
            self._auth.sender(request),
            lambda: {"views": self._playback(entry).views(span.start, span.count, span.every)},
        )

    def _open(self, entry: Entry) -> Playback:
        return Playback(self._logbook.path(entry.run))

    def _entry(self, request: Request) -> Entry:
        """The run asked for. Another's run is answered exactly as one that does not exist."""
        trainee, instructs = self._auth.trainee(request), self._auth.instructs(request)
        if not (trainee or instructs):
            raise HTTPException(401, JOIN_AGAIN)
        entry = self._logbook.entry(request.path_params["run"])
        if entry and (instructs or (trainee and entry.operator == trainee.name)):
            return entry
        raise HTTPException(404, "There is no such run.")


def _timed(work: Callable[[], Any]) -> tuple[bytes, float]:
    start = thread_time()
    return to_json(work(), inf_nan_mode="null"), thread_time() - start


def warm_up(model: ProfileModel | None) -> None:
    """Debrief a throwaway run. Loading a compiled library holds up every thread while it lasts."""
    with TemporaryDirectory() as folder:
        logbook = Logbook(Path(folder))
        journal = logbook.start("warm-up", shipped_missions()[0])
        for speed in (10, 40, 80):
            journal.apply(inputs.SetSimulationSpeed(speed))
            journal.advance(10 * TICKS_PER_SECOND)
        journal.apply(inputs.Abort())
        journal.close()
        Debriefer(logbook, model).debrief(journal.run)
