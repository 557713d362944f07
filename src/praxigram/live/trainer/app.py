"""The routes of the trainer."""

import asyncio
import secrets
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, WebSocketRoute

from praxigram.live.guards import local_app, read_message
from praxigram.live.serving import lock_folder, reachable
from praxigram.live.trainer.access import (
    JOIN_AGAIN,
    JOIN_PATH,
    Access,
    Authenticator,
    RateLimitMiddleware,
    Roster,
)
from praxigram.live.trainer.airfield import Airfield
from praxigram.live.trainer.class_report import ClassReport
from praxigram.live.trainer.course import Course, Standing
from praxigram.live.trainer.logbook import Logbook
from praxigram.live.trainer.reviews import Reviews
from praxigram.profiles.model import ProfileModel
from praxigram.readers.flights.class_settings import ClassSettings
from praxigram.simulation.uav.mission import Mission, shipped_missions

# The report has its scripts inline. The sandbox keeps them from the trainer's pages and tokens.
_REPORT_HEADERS = {
    "content-security-policy": (
        "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
        "script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
        "img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
}
# As in common.js: a page that Back or Forward restores from memory must ask the server again.
_ASK_AGAIN = (
    b'<script>addEventListener("pagehide", (e) => e.persisted && document.body.replaceChildren());'
    b'addEventListener("pageshow", (e) => e.persisted && location.reload())</script>'
)
# The event loop gives up the interpreter at every write. While a thread works on a debrief, it
# would wait the usual 5 ms to get it back each time, which for a class is several ticks.
_SWITCH_SECONDS = 0.0001


def trainer_app(
    folder: str | Path,
    *,
    missions: Sequence[Mission] | None = None,
    model: ProfileModel | None = None,
    access: Access | None = None,
) -> Starlette:
    """The UAV trainer, recording into a study folder.

    Parameters
    ----------
    missions
        Those that the instructor can set. By default, the four shipped.
    model
        Saved profiles, in which debriefs place each run.
    access
        The codes of a classroom. Without them, all who reach the server may see every run.

    Raises
    ------
    InputError
        If another server is recording in the folder.
    """
    missions = shipped_missions() if missions is None else missions
    lock = lock_folder(Path(folder))
    course = Course(Path(folder), missions)
    logbook = Logbook(Path(folder))
    flown = [entry.operator for entry in logbook.entries()]
    roster = Roster(logbook.folder, flown, access)
    auth = Authenticator(roster, access)
    reviews = Reviews(logbook, auth, model)
    desk = _Desk(logbook, roster, auth, course, access)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            yield
        finally:
            sys.setswitchinterval(usual)
            desk.class_report.close()
            reviews.close()

    app = local_app(
        [
            Route("/api/setup", desk.setup),
            Route(JOIN_PATH, auth.join, methods=["POST"]),
            Route("/api/me", desk.me),
            WebSocketRoute("/api/flight", Airfield(logbook, roster, course).socket),
            Route("/api/runs/{run}/debrief", reviews.debrief),
            Route("/api/runs/{run}/replay", reviews.replay),
            Route("/api/runs/{run}/views", reviews.views),
            Route("/api/class", desk.whole_class),
            Route("/api/class/settings", desk.settings, methods=["PUT"]),
            Route("/api/class/trainee", desk.trainee),
            Route("/api/class/report", desk.report, methods=["GET", "POST", "DELETE"]),
            Route("/report/{ticket}", desk.report_page),
        ],
        page=Path(__file__).with_name("page"),
        names=access.names if access else None,
        middleware=[Middleware(RateLimitMiddleware, auth)],
        lifespan=lifespan,
    )
    app.state.real_time = True
    app.state.lock = lock
    app.state.omissions = logbook.omissions
    return app


class _Desk:
    """Answers about the missions, a trainee and the class."""

    def __init__(
        self,
        logbook: Logbook,
        roster: Roster,
        auth: Authenticator,
        course: Course,
        access: Access | None,
    ) -> None:
        self._logbook, self._roster, self._auth, self._access = logbook, roster, auth, access
        self._course = course
        self._hosts = reachable(access.host if access else "127.0.0.1")
        self._judging = asyncio.Lock()
        self._ticket = secrets.token_urlsafe(24)
        self.class_report = ClassReport(logbook.folder, course)

    async def setup(self, _: Request) -> Response:
        missions = [
            mission.model_dump(include={"name", "briefing", "size", "time_limit"})
            | {part: len(getattr(mission, part)) for part in ("uavs", "targets", "dangers")}
            for mission in self._course.missions
        ]
        return _json(classroom=self._access is not None, missions=missions)

    async def me(self, request: Request) -> Response:
        if (trainee := self._auth.trainee(request)) is None:
            raise HTTPException(401, JOIN_AGAIN)
        return _json(**await self._record_of(trainee.name), personal_code=trainee.personal_code)

    async def trainee(self, request: Request) -> Response:
        """A trainee's page for the instructor, which may be on a projector and so has no code."""
        self._require_instructor(request)
        name = request.query_params.get("name", "")
        if not (self._roster.named(name) or self._logbook.entries(name)):
            raise HTTPException(404, "There is no such trainee.")
        return _json(**await self._record_of(name))

    async def _record_of(self, name: str) -> dict[str, Any]:
        standing = (await self._standings()).get(name, Standing())
        return {
            "name": name,
            "runs": self._logbook.entries(name),
            "paused": self._logbook.resumable().get(name),
            "settings": self._course.in_force,
            "standing": standing,
        }

    async def _standings(self) -> dict[str, Standing]:
        if self._course.settings.standard is None:
            return {}
        async with self._judging:
            return await asyncio.to_thread(self._course.standings, self._logbook.entries())

    async def settings(self, request: Request) -> Response:
        self._require_instructor(request)
        settings = await read_message(request, ClassSettings)
        try:
            async with self._judging:
                await asyncio.to_thread(self._course.change, settings)
        except OSError as error:
            raise HTTPException(500, f"That could not be saved ({error.strerror}).") from None
        return _json(settings=self._course.in_force)

    async def whole_class(self, request: Request) -> Response:
        self._require_instructor(request)
        standings, runs = await self._standings(), self._logbook.entries()
        return _json(
            folder=self._logbook.folder.resolve().name,
            addresses=[f"http://{host}:{request.scope['server'][1]}" for host in self._hosts],
            join_code=self._access.join_code if self._access else None,
            trainees=[
                {"name": each.name, "personal_code": each.personal_code}
                for each in self._roster.trainees()
            ],
            runs=[vars(run) | {"is_result": run.is_result} for run in runs],
            paused=[entry.run for entry in self._logbook.resumable().values()],
            settings=self._course.in_force,
            available=list(self._course.available),
            standings=standings,
        )

    async def report(self, request: Request) -> Response:
        self._require_instructor(request)
        if request.method == "DELETE":  # The link stays in the history of whoever signs out.
            self._ticket = secrets.token_urlsafe(24)
            return Response(status_code=204)
        report = self.class_report
        # In a thread, as both measure every journal.
        status = await asyncio.to_thread(
            report.start if request.method == "POST" else report.status
        )
        link = {"url": f"/report/{self._ticket}"} if report.page.is_file() else {}
        return _json(**status | link)

    async def report_page(self, request: Request) -> Response:
        missing = HTTPException(404, "There is no such report. Open it from the instructor's page.")
        if not secrets.compare_digest(
            request.path_params["ticket"].encode(), self._ticket.encode()
        ):
            raise missing
        try:
            page = await asyncio.to_thread(self.class_report.page.read_bytes)
        except OSError:
            raise missing from None
        return HTMLResponse(
            page.replace(b"<head>", b"<head>" + _ASK_AGAIN, 1), headers=_REPORT_HEADERS
        )

    def _require_instructor(self, request: Request) -> None:
        if not self._auth.instructs(request):
            raise HTTPException(
                403 if self._auth.trainee(request) else 401,
                "This is for the instructor. Open the link that `praxigram fly` printed.",
            )


def _json(**values: Any) -> Response:
    return Response(to_json(values), media_type="application/json")
