"""Who may come in: a classroom's codes, the trainees who have joined, and their rate limits."""

import asyncio
import hashlib
import hmac
import logging
import re
import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, TypeAdapter
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from praxigram.errors import InputError
from praxigram.files import atomic_path
from praxigram.live.guards import TokenBucket, read_message
from praxigram.live.serving import own_names
from praxigram.study.options import Checked

MOST_NAME_CHARACTERS = 60
MOST_TRAINEES = 2000
CODES_FILE = ".personal-codes.json"
CLASSROOM_FILE = ".classroom-codes.json"

# Without 0, 1, I, L and O, which are misread from a board. Eight give about 10¹² codes, so a right
# code can always be let in, however many wrong ones came from its address.
_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_JOINERS = "\u200c\u200d"  # Invisible, but part of the spelling in Persian and Indic scripts.
# Drawn as nothing, though not format characters: variation selectors, fillers and the like.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u2800\u3164\ufe00-\ufe0f\uffa0"
    f"\ufff0-\ufff8\U000e0000-\U000e0fff{_JOINERS}]"
)
_CODES = TypeAdapter(dict[str, Annotated[str, StringConstraints(pattern=r"\w")]])

JOIN_PATH = "/api/join"
JOIN_AGAIN = "The trainer does not know you. Join again."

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


def new_code() -> str:
    """A code that is easy to read out and to type."""
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(2))


def same_code(typed: str | None, code: str) -> bool:
    """Compare in constant time, whatever the case, spaces and dashes."""
    given, right = ("".join(filter(str.isalnum, _folded(each or ""))) for each in (typed, code))
    return secrets.compare_digest(_digest(given), _digest(right))


def tidy_name(typed: str) -> str:
    """A name as it is shown and recorded.

    >>> tidy_name("  Ana\\u00a0 María ")
    'Ana María'
    """
    visible = (c for c in typed if c in _JOINERS or unicodedata.category(c) != "Cf")
    name = unicodedata.normalize("NFC", " ".join("".join(visible).split()))
    if len(name) > MOST_NAME_CHARACTERS:
        raise InputError(f"A name may have at most {MOST_NAME_CHARACTERS} characters.")
    if not any(map(str.isalnum, _folded(name))) or any(
        unicodedata.category(c) == "Cc" for c in name
    ):
        raise InputError("Enter a name, with at least one letter or digit and no control codes.")
    return name


@dataclass(frozen=True)
class Access:
    """A classroom's two secrets, its host, and the names it answers at besides IP addresses."""

    join_code: str
    instructor_key: str = field(repr=False)
    names: frozenset[str] = frozenset()
    host: str = "127.0.0.1"

    @classmethod
    def create(cls, host: str = "127.0.0.1", folder: Path | None = None) -> Self:
        """The secrets of a classroom at `host`: those kept in a study folder, or else new ones."""
        kept = _read_codes(folder / CLASSROOM_FILE, "the class gets new codes") if folder else {}
        return cls(
            kept.get("join_code") or new_code(),
            kept.get("instructor_key") or secrets.token_urlsafe(24),
            own_names() | {host.lower()},
            host,
        )

    def keep(self, folder: Path) -> None:
        """Save the secrets, for the next start on this study folder."""
        codes = {"join_code": self.join_code, "instructor_key": self.instructor_key}
        _write_codes(folder / CLASSROOM_FILE, codes)

    def is_key(self, token: str) -> bool:
        """Say, in constant time, whether this is the instructor's key."""
        return secrets.compare_digest(_digest(token), _digest(self.instructor_key))


@dataclass(frozen=True)
class Trainee:
    """Someone who has joined. Their token lasts as long as their code and the instructor's key."""

    name: str
    personal_code: str | None = field(repr=False)
    token: str = field(repr=False)


class Roster:
    """The trainees of a study. Only in a classroom do they have personal codes."""

    def __init__(self, folder: Path, flown: Iterable[str], access: Access | None) -> None:
        self._file = folder / CODES_FILE if access else None
        # Outside a classroom anyone may take any name, so a token there need be no secret.
        self._key = access.instructor_key.encode() if access else b""
        self._by_name: dict[str, Trainee] = {}
        self._by_token: dict[bytes, Trainee] = {}
        self._enrolling = asyncio.Lock()
        try:
            remedy = "every trainee gets a new personal code"
            stored = _read_codes(self._file, remedy) if self._file else {}
            codes = {_folded(name): code for name, code in stored.items()}
            for name in (*flown, *stored):
                if self.named(name) is None:
                    self._add(self._new(name, codes.get(_folded(name))))
            if len(self._by_name) > len(codes):
                self._save(self.trainees())
            if access:
                access.keep(folder)
        except OSError as error:
            raise InputError(f"{self._file}: {error.strerror}. Choose another folder.") from None

    def trainees(self) -> list[Trainee]:
        """Everyone, in order of name."""
        return [self._by_name[key] for key in sorted(self._by_name)]

    def named(self, name: str) -> Trainee | None:
        """The trainee of this name, in any case and any Unicode form."""
        return self._by_name.get(_folded(name))

    def holding(self, token: str) -> Trainee | None:
        """The trainee with this token. Digests are compared, so timing gives none of it away."""
        return self._by_token.get(_digest(token))

    async def enrol(self, name: str) -> Trainee | None:
        """Add a trainee once their code is on disk. None if the name is taken."""
        async with self._enrolling:
            if self.named(name):
                return None
            if len(self._by_name) >= MOST_TRAINEES:
                raise InputError(
                    f"A study holds at most {MOST_TRAINEES:,} trainees. "
                    "Ask the instructor to start another."
                )
            trainee = self._new(name)
            await asyncio.to_thread(self._save, [*self.trainees(), trainee])
            self._add(trainee)
            return trainee

    def _new(self, name: str, code: str | None = None) -> Trainee:
        code = (code or new_code()) if self._file else None
        signed = f"{code} {_folded(name)}".encode()
        return Trainee(name, code, hmac.new(self._key, signed, "sha256").hexdigest())

    def _add(self, trainee: Trainee) -> None:
        self._by_name[_folded(trainee.name)] = self._by_token[_digest(trainee.token)] = trainee

    def _save(self, trainees: list[Trainee]) -> None:
        if self._file is not None:
            _write_codes(self._file, {each.name: each.personal_code or "" for each in trainees})


def _read_codes(file: Path, if_deleted: str) -> dict[str, str]:
    try:
        return _CODES.validate_json(file.read_text("utf-8-sig")) if file.exists() else {}
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Choose another folder.") from None
    except ValueError:
        raise InputError(
            f"The study's {file.name} is damaged. Delete it and start again, and {if_deleted}."
        ) from None


def _write_codes(file: Path, codes: dict[str, str]) -> None:
    with atomic_path(file) as draft:
        draft.write_bytes(_CODES.dump_json(codes, indent=1))
        draft.chmod(0o600)


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKD", _BLANKS.sub("", text))
    return " ".join(unicodedata.normalize("NFKC", plain.casefold()).split())


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


class _Joining(Checked):
    name: str = Field(max_length=1000)
    join_code: str | None = Field(None, max_length=100)
    personal_code: str | None = Field(None, max_length=100)


class Authenticator:
    """Lets trainees in, and knows them and the instructor by their tokens."""

    def __init__(self, roster: Roster, access: Access | None) -> None:
        self._roster, self._access = roster, access
        # The limits that docs/trainer.md states.
        self._requests = TokenBucket(rate=30, burst=150)
        # A whole class may load its pages at once from behind one address.
        self._strangers = TokenBucket(rate=200, burst=3000)
        self._failures = TokenBucket(rate=0.5, burst=20)
        self._newcomers = TokenBucket(rate=0.1, burst=80)

    def trainee(self, request: HTTPConnection) -> Trainee | None:
        """The trainee who is asking, if it is one."""
        return self._roster.holding(_token(request))

    def instructs(self, request: HTTPConnection) -> bool:
        """Say whether the instructor is asking. Outside a classroom, everyone is."""
        return self._access is None or self._access.is_key(_token(request))

    def sender(self, request: HTTPConnection) -> Trainee | str | None:
        """Whose limit a request counts against, or None for a stranger's."""
        keyed = self._access and self.instructs(request)
        return "instructor" if keyed else self.trainee(request)

    def within_limit(self, request: HTTPConnection) -> bool:
        """Count a request against its sender."""
        if sender := self.sender(request):
            return self._requests.take(sender)
        # The connection comes first, so that its flood does not use up a shared address.
        return self._requests.take(request.client) and self._strangers.take(address(request))

    async def join(self, request: Request) -> Response:
        """Give a token for a name. Wrong guesses are slowed, but never keep a right code out."""
        try:
            joining = await read_message(request, _Joining)
            found = await self._admit(joining, address(request))
        except (InputError, HTTPException):
            if self._failures.take(address(request)):
                raise
            return await too_many()
        if isinstance(found, Trainee):
            if not self._requests.take(found):
                return await too_many()
            return JSONResponse(
                {"token": found.token, "name": found.name, "personal_code": found.personal_code}
            )
        if self._failures.take(address(request)):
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
        if not self._newcomers.take(source):
            raise HTTPException(429, "Too many new names from this computer. Wait ten seconds.")
        try:
            return await self._roster.enrol(name)
        except OSError as error:
            _log.error("A personal code could not be saved: %s", error)
            raise HTTPException(
                500, f"Your code could not be saved ({error.strerror}). Tell the instructor."
            ) from None


class RateLimitMiddleware:
    """Refuses the requests of a sender who is past their rate limit."""

    def __init__(self, app: ASGIApp, auth: Authenticator) -> None:
        self._app, self._auth = app, auth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        joining = (scope.get("method"), scope.get("path")) == ("POST", JOIN_PATH)
        counted = scope["type"] != "lifespan" and not joining
        if counted and not self._auth.within_limit(HTTPConnection(scope)):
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
