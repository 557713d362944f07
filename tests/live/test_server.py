import json
import mimetypes

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from praxigram.live.guidance import stations
from praxigram.live.guidance.app import guidance_app
from praxigram.tasks.guidance import advice
from tests.servers import serving


def begin(client, operator="trainee-01", **stated):
    answer = client.post("/api/sessions", json={"operator": operator, **stated})
    return f"/api/sessions/{answer.json()['id']}"


def watch(client, session, **options):
    return connect(f"ws://127.0.0.1:{client.base_url.port}{session}/socket", proxy=None, **options)


def heard(socket):
    return json.loads(socket.recv(timeout=10))


def test_operators_have_their_own_views_and_a_sensor_joins_by_name(client):
    first, second = begin(client), begin(client, "trainee-02", level="expert")
    assert begin(client, task="tea") == first
    with watch(client, first) as page:
        assert heard(page)["advice"]["text"] == "How to fill."
        answer = client.post(f"{first}/events", json={"event": "done", "step": "fill"}).json()
        assert heard(page) == answer
        assert answer["advice"]["step"] == "boil"
    other = client.get(second).json()
    assert (other["count"], other["advice"]) == (0, None)


def test_a_sensors_own_clock_is_used(client):
    session = begin(client)
    for number, step in enumerate(["fill", "boil", "warm"]):
        start = 1.7e9 + 3 * number
        event = {"event": "done", "step": step, "start": start, "end": start + 2}
        view = client.post(f"{session}/events", json=event).json()
    assert (view["skill"]["level"], view["hesitating"]) == ("expert", False)


def test_hesitation_is_pushed_without_input(client, monkeypatch):
    session = begin(client, level="expert")
    with watch(client, session) as page:
        assert heard(page)["advice"] is None
        monkeypatch.setattr(advice, "_PATIENT_FACTORS", (0, 0))
        monkeypatch.setattr(advice, "_LEAST_PATIENCE", 0.3)
        page.send('{"event": "done", "step": "fill"}')
        while not (view := heard(page))["hesitating"]:
            assert view["advice"] is None
        assert (view["advice"]["prompt"], view["advice"]["step"]) == (True, "boil")


def test_ending_a_session_closes_its_sockets(client):
    session = begin(client)
    with watch(client, session) as page:
        heard(page)
        client.delete(session)
        with pytest.raises(ConnectionClosed, match="has ended"):
            heard(page)
    assert client.get(session).status_code == 404
    for gone in (session, "/elsewhere"):
        with pytest.raises(InvalidStatus, match="403"), watch(client, gone):
            pass


def test_other_sites_and_hosts_are_refused(client):
    session, port = begin(client), client.base_url.port
    for headers in (
        {"origin": "https://example.org"},
        {"origin": "null"},
        {"origin": f"http://127.0.0.1:{port + 1}"},
        {"host": f"example.org:{port}"},
        {"host": f"127.0.0.1.example.org:{port}", "origin": f"http://127.0.0.1.example.org:{port}"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
    ):
        assert client.get("/", headers=headers).status_code == 403
        assert client.delete(session, headers=headers).status_code == 403
    with pytest.raises(InvalidStatus, match="403"), watch(client, session, origin="http://a.test"):
        pass
    upgrade = {
        "connection": "upgrade",
        "upgrade": "websocket",
        "sec-websocket-version": "13",
        "sec-websocket-key": "A" * 22 + "==",
    }
    for host, status in (("example.org", 403), (f"localhost:{port}", 101)):
        with client.stream("GET", f"{session}/socket", headers={**upgrade, "host": host}) as answer:
            assert answer.status_code == status
    own = client.get("/", headers={"origin": f"http://127.0.0.1:{port}"})
    assert own.status_code == 200
    assert own.headers["content-security-policy"].startswith("default-src 'none'")


def test_malformed_messages_are_explained_and_change_nothing(client):
    session = begin(client)
    bad = {
        b"{": "not JSON",
        b"\xff\xfe": "not JSON",
        b"[" * 50_000: "not JSON",
        b'{"event": "done", "step": "\\ud800"}': "not JSON",
        b'{"event": "done", "step": "fill", "end": NaN}': "not JSON",
        b"[]": "JSON object",
        b'{"event": "jump"}': "should be 'started'",
        b'{"event": "done"}': "step is missing",
        b'{"event": "done", "step": "fill", "time": 1}': "takes no time",
        b'{"event": "done", "step": "fill", "end": 1e999}': "end is",
        b'{"event": "done", "step": "fill", "start": 2, "end": 1}': "before its start",
    }
    with watch(client, session) as socket:
        heard(socket)
        for message, words in bad.items():
            answer = client.post(f"{session}/events", content=message)
            assert answer.status_code == 400
            assert words in answer.json()["error"]
            socket.send(message)
            assert heard(socket) == answer.json()
        socket.send('{"event": "done", "step": "fill"}')
        assert heard(socket)["recent"] == ["fill"]


def test_oversized_messages_are_refused_without_disturbing_others(client):
    session = begin(client)
    large = b'{"event": "done", "step": "fill"}' + b" " * 70_000
    with watch(client, session) as page, watch(client, session) as sender:
        heard(page), heard(sender)
        assert client.post(f"{session}/events", content=large).status_code == 413
        chunked = client.post(f"{session}/events", content=iter([large[:40_000], large[40_000:]]))
        assert chunked.request.headers["transfer-encoding"] == "chunked"
        assert chunked.status_code == 413
        sender.send(large)
        with pytest.raises(ConnectionClosed, match="1009"):
            heard(sender)
        page.send('{"event": "done", "step": "fill"}')
        assert heard(page)["count"] == 1


def test_a_burst_loses_nothing_and_others_are_answered_meanwhile(client):
    busy, other = begin(client, "a"), begin(client, "b")
    with watch(client, busy, max_queue=None) as sender:
        for _ in range(200):
            sender.send('{"event": "done", "step": "fill"}')
        assert client.get(other).json()["count"] == 0
        while (count := heard(sender)["count"]) < 200:
            pass
    assert count == client.get(busy).json()["count"] == 200


def test_sessions_are_bounded_and_only_abandoned_ones_make_room(client, monkeypatch):
    monkeypatch.setattr(stations, "MOST_SESSIONS", 2)
    watched, idle = begin(client, "a"), begin(client, "b")
    assert client.post("/api/sessions", json={"operator": "c"}).status_code == 429
    monkeypatch.setattr(stations, "_ABANDONED_AFTER", 0)
    with watch(client, watched):
        assert client.post("/api/sessions", json={"operator": "c"}).status_code == 201
    assert [client.get(session).status_code for session in (watched, idle)] == [200, 404]


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(model_file):
    mimetypes.add_type("text/plain", ".js")
    with serving(guidance_app(model_file)) as address:
        answer = httpx.get(f"{address}/main.js", trust_env=False)
    assert answer.headers["content-type"].startswith("text/javascript")
