"""What every local app needs so that other sites, bad messages and floods cannot harm it."""

import mimetypes
import re
from collections.abc import Collection, Hashable, Sequence
from pathlib import Path
from time import monotonic

from pydantic_core import from_json
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Lifespan, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketClose

from praxigram.errors import InputError
from praxigram.study.options import Model, checked

MOST_MESSAGE_BYTES = 64 * 1024

# On Windows, Python takes these from the registry, where other programs often leave text/plain. A
# browser then refuses the page's scripts and styles.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}

_MOST_SENDERS = 10_000  # five times the trainees that a study may have
_LOCAL_NAMES = ("127.0.0.1", "localhost")
# No top-level domain is a number, so no site can take such a name.
_HOST = re.compile(
    r"(?:(?P<address>\d+(?:\.\d+){3}|\[[\da-f:.]+\])|[^:]*)(?P<port>:\d*)?", re.ASCII
)
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    # The Back button shows a stored response without asking, even to the next person who sits down.
    "cache-control": "no-store",
}


class TokenBucket:
    """A rate limit: each sender has up to `burst` tokens, which return at `rate` a second.

    The senders heard from longest ago are forgotten first.
    """

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._levels: dict[Hashable, tuple[float, float]] = {}

    def take(self, sender: Hashable = None) -> bool:
        """Use one of the sender's tokens, or say that there is none."""
        allowed = self.charge(sender, 0) >= 1
        self.charge(sender, allowed)
        return allowed

    def charge(self, sender: Hashable, tokens: float) -> float:
        """Use tokens, into debt if need be, and give the number left."""
        now = monotonic()
        left, then = self._levels.pop(sender, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._rate) - tokens
        self._levels[sender] = left, now
        if len(self._levels) > _MOST_SENDERS:
            del self._levels[next(iter(self._levels))]
        return left


def local_app(
    routes: Sequence[BaseRoute],
    *,
    page: Path,
    names: Collection[str] | None = None,
    middleware: Sequence[Middleware] = (),
    lifespan: Lifespan[Starlette] | None = None,
) -> Starlette:
    """An app for its own pages and for programs, whose errors are {"error": words}.

    It answers at 127.0.0.1 and localhost. Given `names`, it also answers at those and at any IP
    address, so that other machines can reach it.
    """
    for suffix, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)
    handlers = dict.fromkeys((InputError, HTTPException, ClientDisconnect), _explain)
    routes = [
        *routes,
        WebSocketRoute("/{elsewhere:path}", WebSocket.close),
        Mount("/shared", StaticFiles(directory=Path(__file__).with_name("shared"))),
        Mount("/", StaticFiles(directory=page, html=True)),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(_OwnSiteOnly, names), *middleware],
        exception_handlers=handlers,
        lifespan=lifespan,
    )


async def read_body(request: Request, most: int) -> bytes:
    """The body, refused as soon as it passes `most` bytes, whatever length it declares."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise HTTPException(413, f"That is too large. Send at most {most // 1024:,} KiB.")
    return bytes(body)


async def read_message(request: Request, kind: type[Model]) -> Model:
    """The request's JSON, checked."""
    return parse_message(await read_body(request, MOST_MESSAGE_BYTES), kind)


def parse_message(text: str | bytes, kind: type[Model]) -> Model:
    """Check a JSON message, or raise an `InputError` that says what is wrong with it."""
    try:
        values = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"The message is not JSON: {error}.") from None
    if not isinstance(values, dict):
        raise InputError("The message must be a JSON object.")
    return checked(kind, values, source="The message cannot be used")


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 400)


class _OwnSiteOnly:
    def __init__(self, app: ASGIApp, names: Collection[str] | None) -> None:
        self._app = app
        self._names = names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (reason := _refusal(Headers(scope=scope), self._names)):
            app = (
                JSONResponse({"error": reason}, 403)
                if scope["type"] == "http"
                else WebSocketClose()
            )
        await app(scope, receive, send_with_headers)


def _is_ours(host: str, names: Collection[str] | None) -> bool:
    if not (parts := _HOST.fullmatch(host)):
        return False
    name = host.removesuffix(parts["port"] or "")
    return name in _LOCAL_NAMES or (names is not None and (name in names or bool(parts["address"])))


def _refusal(headers: Headers, names: Collection[str] | None) -> str | None:
    # A site that points its own name at 127.0.0.1 is its own origin, but cannot forge the Host.
    host = headers.get("host", "").lower()
    if not _is_ours(host, names):
        where = "127.0.0.1 and localhost" if names is None else "its IP address and its own name"
        return f"This server answers only at {where}."
    # Programs send no Origin. Nor do browsers for images and scripts, but they name the site.
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if foreign or (embedded and headers.get("sec-fetch-dest") != "document"):
        return "Pages of other sites may not use this server."
    return None
