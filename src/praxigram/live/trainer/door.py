"""Joining, telling who is asking, and turning floods of requests away."""

import asyncio
import logging

from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from praxigram.errors import InputError
from praxigram.live.allowances import Allowances
from praxigram.live.guards import read_message
from praxigram.live.trainer.access import Access, Roster, Trainee, same_code, tidy_name
from praxigram.study.options import Checked

JOIN_PATH = "/api/join"
JOIN_AGAIN = "The trainer does not know you, perhaps since it was restarted. Join again."

# A refusal that comes late slows its sender down, and costs the server nothing.
_HOLD_SECONDS = 0.5
_TOO_MANY = "Too many requests. Wait a moment and try again."
_NEEDS = {
    "join_code": "That is not the join code. Ask your instructor for it.",
    "personal_code": (
        "That name is taken. If it is yours, enter your personal code, which your instructor can "
        "look up. If not, choose another name."
    ),
}
_log = logging.getLogger(__name__)


class _Joining(Checked):
    name: str = Field(max_length=1000)
    join_code: str | None = Field(None, max_length=100)
    personal_code: str | None = Field(None, max_length=100)


class Door:
    """Lets trainees in, and knows them and the instructor by their tokens."""

    def __init__(self, roster: Roster, access: Access | None) -> None:
        self._roster, self._access = roster, access
        self._known = Allowances(rate=30, burst=150)
        self._connections = Allowances(rate=30, burst=150)
        # A whole class may load its pages at once from behind one address.
        self._addresses = Allowances(rate=200, burst=3000)
        self._failures = Allowances(rate=0.5, burst=20)
        self._newcomers = Allowances(rate=0.1, burst=80)
        self._returns = Allowances(rate=1, burst=20)

    def trainee(self, request: HTTPConnection) -> Trainee | None:
        """The trainee who is asking, if it is one."""
        return self._roster.holding(_token(request))

    def instructs(self, request: HTTPConnection) -> bool:
        """Say whether the instructor is asking. Outside a classroom, everyone is."""
        return self._access is None or self._access.is_key(_token(request))

    def sender(self, request: HTTPConnection) -> Trainee | str | None:
        """Whose allowance a request draws on, or None for a stranger's."""
        keyed = self._access and self.instructs(request)
        return "instructor" if keyed else self.trainee(request)

    def has_allowance(self, request: HTTPConnection) -> bool:
        """Count a request against its sender."""
        if sender := self.sender(request):
            return self._known[sender].take()
        # The connection comes first, so that its flood does not use up a shared address.
        return self._connections[request.client].take() and self._addresses[address(request)].take()

    async def join(self, request: Request) -> Response:
        """Give a token for a name. Wrong guesses are slowed, but never keep a right code out."""
        try:
            joining = await read_message(request, _Joining)
            found = await self._admit(joining, address(request))
        except (InputError, HTTPException):
            if self._failures[address(request)].take():
                raise
            return await too_many()
        if isinstance(found, Trainee):
            if not self._returns[found].take():
                return await too_many()
            return JSONResponse(
                {"token": found.token, "name": found.name, "personal_code": found.personal_code}
            )
        if self._failures[address(request)].take():
            return JSONResponse({"error": _NEEDS[found], "needs": found}, 403)
        return await too_many(error=f"Too many wrong tries. {_NEEDS[found]}", needs=found)

    async def _admit(self, joining: _Joining, source: str) -> Trainee | str:
        """The trainee, or the code that is wanting."""
        if self._access and not same_code(joining.join_code, self._access.join_code):
            return "join_code"
        name = tidy_name(joining.name)
        if self._roster.named(name) is None and (new := await self._enrol(name, source)):
            return new
        known = self._roster.named(name)
        assert known
        if known.personal_code and not same_code(joining.personal_code, known.personal_code):
            return "personal_code"
        return known

    async def _enrol(self, name: str, source: str) -> Trainee | None:
        if not self._newcomers[source].take():
            raise HTTPException(429, "Too many new names from this computer. Wait ten seconds.")
        try:
            return await self._roster.enrol(name)
        except OSError as error:
            _log.error("A personal code could not be saved: %s", error)
            raise HTTPException(
                500, f"Your code could not be saved ({error.strerror}). Tell the instructor."
            ) from None


class Throttle:
    """Refuses the requests of a sender who has used up their allowance."""

    def __init__(self, app: ASGIApp, door: Door) -> None:
        self._app, self._door = app, door

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        joining = (scope.get("method"), scope.get("path")) == ("POST", JOIN_PATH)
        counted = scope["type"] != "lifespan" and not joining
        if counted and not self._door.has_allowance(HTTPConnection(scope)):
            refusal = await too_many()
            app = refusal if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)


async def too_many(**details: str) -> Response:
    """Refuse a flood, after a pause."""
    await asyncio.sleep(_HOLD_SECONDS)
    return JSONResponse({"error": _TOO_MANY, **details}, 429, {"retry-after": "1"})


def address(request: HTTPConnection) -> str:
    """The IP address that a request came from."""
    return request.client.host if request.client else ""


def _token(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""
