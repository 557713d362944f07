"""A client of a running UAV trainer."""

import json
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect


class Trainer(httpx.Client):
    """An HTTP client that also knows the trainer's `address`, `folder` and `access`."""

    def __init__(self, address, folder, access=None):
        super().__init__(base_url=address, trust_env=False, verify=False, timeout=60)
        self.address, self.folder, self.access = address, folder, access

    def knock(self, name, **codes):
        codes = {"join_code": self.access.join_code if self.access else None} | codes
        return self.post("/api/join", json={"name": name, **codes})

    def join(self, name, **codes):
        """Join, and give the token."""
        return self.knock(name, **codes).raise_for_status().json()["token"]

    def ask(self, path, token, method="GET"):
        return self.request(method, f"/api/{path}", headers={"authorization": f"Bearer {token}"})

    def socket(self, **options):
        address = f"ws://127.0.0.1:{self.base_url.port}/api/flight"
        return connect(address, proxy=None, max_queue=None, **options)

    @contextmanager
    def flight(self, token, mission="coast-watch", **greeting):
        with self.socket() as socket:
            socket.send(json.dumps({"token": token, "mission": mission, **greeting}))
            yield Pilot(socket)

    def short_run(self, token):
        """Fly and abort, and give the run."""
        with self.flight(token) as pilot:
            pilot.do("abort")
            return pilot.until("ended")["run"]


class Pilot:
    """One flight's socket, and all that it has `heard`."""

    def __init__(self, socket):
        self.socket, self.heard, self.sent = socket, [], 0

    def until(self, *types):
        while True:
            self.heard.append(json.loads(self.socket.recv(timeout=30)))
            if self.heard[-1]["type"] in types:
                return self.heard[-1]

    def send(self, kind, **fields):
        self.sent += 1
        self.socket.send(json.dumps({"id": self.sent, "input": {"kind": kind, **fields}}))

    def do(self, kind, **fields):
        self.send(kind, **fields)
        return self.until("ack", "refused", "error")
