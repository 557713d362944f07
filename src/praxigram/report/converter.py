"""Call vl-convert in a child process.

Its JavaScript engine aborts the whole process where it cannot reserve memory, as under
`ulimit -v`. In a child, that costs only the call. The child runs this file as a script, so it
imports nothing else of Praxigram, and the caller's script needs no guard.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import IO, Any


class ConverterStoppedError(RuntimeError):
    """The child process ended without an answer."""


@dataclass(frozen=True)
class Converter:
    """A running child, which serves one thread at a time."""

    _child: "subprocess.Popen[bytes]"
    _log: IO[bytes]

    def __call__(self, function: str, *arguments: Any, **options: Any) -> Any:
        """What that function of `vl_convert` returns. It raises `ValueError` for a bad chart."""
        assert self._child.stdin
        assert self._child.stdout
        request = pickle.dumps((function, arguments, options))
        try:
            self._child.stdin.write(request)
            self._child.stdin.flush()
            answer = pickle.load(self._child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ConverterStoppedError(f"vl-convert stopped: {self._last_words()}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _last_words(self) -> str:
        self._child.kill()
        status = self._child.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").splitlines()
        told = [line.strip("# .") for line in lines if "Fatal" in line or "Error" in line]
        return told[-1] if told else f"exit status {status}"


_READY: list[Converter] = []


@contextmanager
def starting_early() -> Iterator[None]:
    """Let a child load its engine while the block does other work, for the next `converter`."""
    with _child("--warm") as child:
        _READY.append(child)
        try:
            yield
        finally:
            _READY.clear()


def converter() -> AbstractContextManager[Converter]:
    """A child for the length of a block. A new one takes a third of a second to start."""
    try:
        return nullcontext(_READY.pop())
    except IndexError:
        return _child()


@contextmanager
def _child(*flags: str) -> Iterator[Converter]:
    paths = {"PYTHONPATH": os.pathsep.join(str(path) for path in sys.path if path)}
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            [sys.executable, "-P", __file__, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | paths,
        )
        try:
            yield Converter(child, log)
        finally:
            child.kill()
            # This closes the pipes, of which one may still hold part of a request.
            with suppress(OSError):
                child.__exit__(None, None, None)
            child.wait()


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the answers.
    import vl_convert

    if "--warm" in sys.argv:
        vl_convert.vegalite_to_png({"data": {"values": []}, "mark": "point"})
    with suppress(EOFError):
        while True:
            function, arguments, options = pickle.load(sys.stdin.buffer)
            try:
                answer = getattr(vl_convert, function)(*arguments, **options)
            except ValueError as error:
                answer = error
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
