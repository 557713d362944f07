"""Serve an app as `praxigram.live.serving.serve` does, but from a thread that a test can stop."""

from contextlib import contextmanager
from threading import Thread

from praxigram.live.serving import HOST, _addresses, _listen, _server, _unlocking


@contextmanager
def serving(app, *, port=0):
    """Serve on loopback in the background for the length of a block, and give the address.

    Port 0 is any free one.
    """
    with _unlocking(app), _listen(HOST, port) as listener:
        server, address = _server(app, listener), _addresses(listener)[0]
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
