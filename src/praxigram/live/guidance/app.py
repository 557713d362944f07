"""The routes of the guidance server, and its WebSocket: events in, views out."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from praxigram.errors import InputError
from praxigram.live.guards import local_app, parse_message, read_body, read_message
from praxigram.live.guidance.messages import Event, Opening, Replay, Wording
from praxigram.live.guidance.notes import MOST_PICTURE_BYTES, Note, Notebook, StaleNoteError
from praxigram.live.guidance.stations import MOST_WATCHERS, Station, Stations
from praxigram.live.serving import lock_folder
from praxigram.study import Study
from praxigram.tasks.guidance import Guide, performed_steps, recorded_runs
from praxigram.tasks.sequences import TaskRuns

_MOST_RECORDINGS_LISTED = 500

# Resting after each message slows a flood down for its sender alone, and loses none of it.
_REST_SECONDS = 0.002


async def _converse(socket: WebSocket, station: Station) -> None:
    """Take events and push views until either side leaves."""
    with station.watched() as changed:
        await socket.accept()
        pushing = asyncio.create_task(_push(socket, station, changed))
        try:
            await _listen(socket, station)
        finally:
            pushing.cancel()


async def _push(socket: WebSocket, station: Station, changed: asyncio.Event) -> None:
    # Nothing is queued: a slow reader is sent the newest view, and holds no one else up.
    with suppress(WebSocketDisconnect, RuntimeError):
        while await changed.wait() and not station.closed:
            changed.clear()
            await socket.send_json(station.snapshot())
        await socket.close(reason="The session has ended.")


async def _listen(socket: WebSocket, station: Station) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        try:
            station.accept(parse_message(message.get("text") or message.get("bytes") or "", Event))
        except (InputError, HTTPException) as error:
            words = error.detail if isinstance(error, HTTPException) else str(error)
            # The other side may have left already.
            with suppress(WebSocketDisconnect, RuntimeError):
                await socket.send_json({"error": words})
        await asyncio.sleep(_REST_SECONDS)


def guidance_app(
    model: str | Path, *, recordings: Study | None = None, study: str | Path | None = None
) -> Starlette:
    """The guidance server for a `task.json`, with recorded runs that it can replay.

    Sessions are recorded in the folder `study`, by default `task.study` beside the model. The app's
    `state` has that `study`, and the `omissions` of the journals that could not be resumed.
    """
    model = Path(model)
    folder = model.with_name(f"{model.stem}.study") if study is None else Path(study)
    desk = _Desk(model, recordings, folder)
    session = "/api/sessions/{id}"
    app = local_app(
        [
            Route("/api/model", desk.model),
            Route("/api/sessions", desk.sessions, methods=["GET", "POST"]),
            Route(session, desk.session, methods=["GET", "DELETE"]),
            Route(f"{session}/events", desk.event, methods=["POST"]),
            WebSocketRoute(f"{session}/socket", desk.socket),
            Route("/api/recordings", desk.recordings),
            Route("/api/replays", desk.replay, methods=["POST"]),
            Route("/api/text", desk.text, methods=["PUT"]),
            Route("/api/picture", desk.picture, methods=["GET", "PUT", "DELETE"]),
        ],
        page=Path(__file__).with_name("page"),
    )
    app.state.study, app.state.lock = folder, desk.lock
    app.state.omissions = desk.omissions
    return app


class _Desk:
    """Answers requests. All run on the one event loop, so sessions need no locks."""

    def __init__(self, model: Path, recordings: Study | None, study: Path) -> None:
        self._guide = Guide(model)
        self._notebook = Notebook(model, self._guide)
        self._orders = {task: _usual_order(self._guide, task) for task in self._guide.steps}
        self._recordings = [] if recordings is None else _recordings(recordings, self._guide)
        self.lock = lock_folder(study)
        self._stations = Stations(self._guide, study)
        self.omissions = self._stations.omissions

    async def model(self, _: Request) -> Response:
        shown = {"essential", "hard", "text", "picture"}
        tasks = [
            {
                "task": task,
                "steps": [
                    {"step": name, **steps[name].model_dump(include=shown)}
                    for name in self._orders[task]
                ],
            }
            for task, steps in self._guide.steps.items()
        ]
        simulated, notes = self._guide.model.simulated, self._notebook.file.name
        return JSONResponse({"simulated": simulated, "notes": notes, "tasks": tasks})

    async def sessions(self, request: Request) -> Response:
        if request.method != "POST":
            return JSONResponse(
                [
                    {"id": s.id, "operator": s.session.operator, "task": s.session.task}
                    for s in self._stations.live()
                ]
            )
        opening = await read_message(request, Opening)
        task = self._guide.task_named(opening.task)
        known = self._stations.find(opening.operator, task)
        station = known or self._stations.open(opening.operator, task)
        station.describe(opening)
        return JSONResponse(station.snapshot(), 200 if known else 201)

    async def session(self, request: Request) -> Response:
        if request.method == "DELETE":
            self._stations.close(request.path_params["id"])
            return Response(status_code=204)
        return JSONResponse(self._stations[request.path_params["id"]].snapshot())

    async def event(self, request: Request) -> Response:
        event = await read_message(request, Event)
        station = self._stations[request.path_params["id"]]
        station.accept(event)
        return JSONResponse(station.snapshot())

    async def socket(self, socket: WebSocket) -> None:
        station = next((s for s in self._stations if s.id == socket.path_params["id"]), None)
        if station is None or len(station.watchers) >= MOST_WATCHERS:
            await socket.close()
        else:
            await _converse(socket, station)

    async def recordings(self, request: Request) -> Response:
        words = request.query_params.get("search", "").casefold().split()[:10]
        found = (
            {"recording": number, **names}
            for number, (names, _, _) in enumerate(self._recordings)
            if all(word in " ".join(names.values()).casefold() for word in words)
        )
        first = list(islice(found, _MOST_RECORDINGS_LISTED))
        return JSONResponse({"total": len(self._recordings), "recordings": first})

    async def replay(self, request: Request) -> Response:
        replay = await read_message(request, Replay)
        if replay.recording >= len(self._recordings):
            raise HTTPException(404, "There is no such recording. See /api/recordings.")
        names, runs, index = self._recordings[replay.recording]
        session = self._guide.start(names["operator"], names["task"])
        steps = performed_steps(runs, index)
        station = self._stations.replay(session, names["run"], steps, replay.speed)
        return JSONResponse(station.snapshot(), 201)

    async def text(self, request: Request) -> Response:
        wording = await read_message(request, Wording)
        new, old = Note(text=wording.text), Note(text=wording.replaces)
        return self._edit(request, partial(self._notebook.note, note=new, replaces=old))

    async def picture(self, request: Request) -> Response:
        notebook, old = self._notebook, Note(picture=request.query_params.get("replaces"))
        if request.method == "PUT":
            image = await read_body(request, MOST_PICTURE_BYTES)
            return self._edit(request, partial(notebook.add_picture, image=image, replaces=old))
        if request.method == "DELETE":
            return self._edit(request, partial(notebook.note, note=Note(picture=""), replaces=old))
        place = self._place(request)
        try:
            image, media_type = notebook.picture(*place)
        except InputError as error:
            raise HTTPException(404, str(error)) from None
        return Response(image, media_type=media_type)

    def _place(self, request: Request) -> tuple[str, str]:
        query = request.query_params
        return self._guide.task_named(query.get("task")), query.get("step", "")

    def _edit(self, request: Request, change: Callable[[str, str], None]) -> Response:
        """Change a step's note. The answer has the note as it then is, also if it was stale."""
        place, refusal = self._place(request), {}
        try:
            change(*place)
        except StaleNoteError as error:
            refusal = {"error": str(error)}
        for station in self._stations:
            station.refresh()
        step = self._guide.step(*place)
        note = {"text": step.text, "picture": step.picture}
        return JSONResponse(note | refusal, 409 if refusal else 200)


def _usual_order(guide: Guide, task: str) -> list[str]:
    """The needed steps as they usually come, and then the others."""
    return list(dict.fromkeys([*guide.start("", task).view().remaining, *guide.steps[task]]))


def _recordings(study: Study, guide: Guide) -> list[tuple[dict[str, str], TaskRuns, int]]:
    """Each run's names, and where its steps are."""
    return [
        ({"run": run, "operator": operator or "", "task": runs.task}, runs, index)
        for runs in recorded_runs(study, guide.model)
        for index, (run, operator) in enumerate(runs.runs.select("run", "operator").iter_rows())
    ]
