"""Who gets in, what each may see, and what is turned away."""

import socket
import stat
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus

from praxigram.errors import InputError
from praxigram.live import guards, serving
from praxigram.live.trainer import Access, access, reviews, trainer_app
from praxigram.live.trainer.access import CLASSROOM_FILE, CODES_FILE, Roster, tidy_name


@pytest.fixture
def frozen(monkeypatch):
    """Rate limits that never refill, and refusals that come at once."""
    monkeypatch.setattr(guards, "monotonic", lambda: 0.0)
    monkeypatch.setattr(access, "_HOLD_SECONDS", 0)


def test_joining_needs_the_code_and_a_known_name_its_own(classroom):
    for wrong in (None, "", "é", classroom.access.instructor_key):
        assert classroom.knock("Zoë", join_code=wrong).json()["needs"] == "join_code"
    typed = classroom.access.join_code.lower().replace("-", " ")
    first = classroom.knock("Zoë", join_code=typed).json()
    for name in ("zoë ", "ZOE\u0308", "Zo\u200bë", "\uff3aoë"):
        assert classroom.knock(name).json()["needs"] == "personal_code"
        assert classroom.knock(name, personal_code=first["personal_code"]).json() == first


def test_invisible_characters_make_no_new_name(classroom):
    classroom.join("Ana")
    for blank in "\u034f\u200d\u202e\u2800\u3164\ufe0f\U000e0100":
        assert classroom.knock(f"Ana{blank}").json()["needs"] == "personal_code"


def test_a_second_server_on_a_folder_is_refused_and_changes_nothing(classroom, start_trainer):
    with pytest.raises(InputError, match="Another Praxigram server is recording"):
        start_trainer(access=Access.create())
    assert Access.create(folder=classroom.folder) == classroom.access
    assert classroom.short_run(classroom.join("Ana"))


def test_a_sign_in_outlasts_the_server_but_not_new_codes(classroom, start_trainer):
    folder, token = classroom.folder, classroom.join("Ana")
    assert stat.S_IMODE((folder / CLASSROOM_FILE).stat().st_mode) == 0o600
    for deleted, status in [("nothing", 200), (CODES_FILE, 401), (CLASSROOM_FILE, 401)]:
        classroom.short_run(token)
        classroom.stop()
        (folder / deleted).unlink(missing_ok=True)
        classroom = start_trainer(access=Access.create(folder=folder))
        assert classroom.ask("me", token).status_code == status
        (ana,) = classroom.ask("class", classroom.access.instructor_key).json()["trainees"]
        token = classroom.join(**ana)


@pytest.mark.parametrize("name", ["", "\u3164", " \u200b", "a" * 61, "a\x1b[2J", None])
def test_unusable_names(trainer, name):
    assert "name" in trainer.knock(name).json()["error"]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=15))
def test_a_tidy_name_stays_as_it_is(text):
    name = tidy_name(f" A{text}")
    assert tidy_name(name) == name == name.strip()


def test_codes_are_private_and_outlast_the_server(trainer, start_trainer):
    trainer.short_run(open_token := trainer.join("Ana"))
    assert not (trainer.folder / CODES_FILE).exists()
    trainer.stop()
    first = start_trainer(access=Access.create())
    assert first.ask("me", open_token).status_code == 401
    assert first.knock("ana").json()["needs"] == "personal_code"
    first.join("Ben")
    assert stat.S_IMODE((first.folder / CODES_FILE).stat().st_mode) == 0o600
    listed = first.ask("class", first.access.instructor_key).json()["trainees"]
    first.stop()
    second = start_trainer(access=Access.create())
    tokens = [second.join(**trainee) for trainee in listed]
    assert [len(second.ask("me", token).json()["runs"]) for token in tokens] == [1, 0]


def test_a_damaged_file_of_codes_is_left_alone(tmp_path):
    (tmp_path / CODES_FILE).write_text('{"Ana": ""}')
    with pytest.raises(InputError, match="is damaged"):
        Roster(tmp_path, ["Ben"], Access.create())
    assert (tmp_path / CODES_FILE).read_text() == '{"Ana": ""}'


def test_a_trainee_sees_nothing_of_another(classroom):
    other, own = classroom.join("Zenobia"), classroom.join("Ben")
    theirs, mine = classroom.short_run(other), classroom.short_run(own)
    key = classroom.access.instructor_key
    for part in ("debrief", "replay", "views"):
        hidden, absent = (classroom.ask(f"runs/{run}/{part}", own) for run in (theirs, "none"))
        assert (hidden.status_code, hidden.text) == (404, absent.text)
        assert classroom.get(f"/api/runs/{theirs}/{part}").status_code == 401
        assert classroom.ask(f"runs/{theirs}/{part}", key).status_code == 200
    for path in ("setup", "me", *(f"runs/{mine}/{p}" for p in ("debrief", "replay", "views"))):
        text = classroom.ask(path, own).raise_for_status().text
        assert not [word for word in ("Zenobia", theirs, str(classroom.folder)) if word in text]
    for method, path in [
        *(("GET", path) for path in ("class", "class/report", "class/trainee?name=Zenobia")),
        ("POST", "class/report"),
        ("DELETE", "class/report"),
        ("PUT", "class/settings"),
    ]:
        assert classroom.ask(path, own, method).status_code == 403
        assert classroom.ask(path, classroom.access.join_code, method).status_code == 401
    whole = classroom.ask("class", key).json()
    assert (whole["folder"], len(whole["runs"])) == ("study", 2)
    assert whole["addresses"] == [classroom.address]
    (classroom.folder / "flights" / f"{(gone := classroom.short_run(own))}.jsonl").unlink()
    for part in ("debrief", "replay"):
        assert (
            str(classroom.folder) not in classroom.ask(f"runs/{gone}/{part}", own).json()["error"]
        )


def test_the_report_is_behind_a_ticket_and_in_a_sandbox(classroom):
    key = classroom.access.instructor_key
    assert "url" not in classroom.ask("class/report", key).json()
    (classroom.folder / "report").mkdir()
    (classroom.folder / "report" / "report.html").write_text("Ana")
    page = classroom.get(classroom.ask("class/report", key).json()["url"])
    policy = page.headers["content-security-policy"]
    assert (page.text, policy.split()[0], "allow-same-origin" in policy) == (
        "Ana",
        "sandbox",
        False,
    )
    assert classroom.get("/report/report.html").status_code == 404


def test_hosts_and_origins(classroom, start_trainer, tmp_path):
    trainer = start_trainer(tmp_path / "alone")

    def status(server, host, **headers):
        return server.get("/api/setup", headers={"host": host, **headers}).status_code

    for host in ("192.0.2.7:8766", "[2001:db8::1]:80", socket.gethostname().upper()):
        assert status(classroom, host) == 200
        assert status(classroom, host, origin="http://example.org") == 403
    assert status(trainer, "192.0.2.7:8766") == 403
    for host in ("example.org", "192.0.2.7.example.org", "192.0.2.7:80@example.org"):
        assert status(classroom, host, origin=f"http://{host}") == 403
    for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"), classroom.socket(origin=origin):
            pass


def test_all_interfaces_are_announced_by_a_usable_address(monkeypatch):
    assert "127.0.0.1" in serving._interface_addresses()
    found = ["127.0.0.1", "169.254.3.3", "192.0.2.7"]
    monkeypatch.setattr(serving, "_interface_addresses", lambda: found)
    assert serving.reachable("0.0.0.0") == ["192.0.2.7"]
    found.pop()
    assert serving.reachable("0.0.0.0") == [socket.gethostname().lower()]


def test_wrong_guesses_are_refused_but_lock_no_one_out(frozen, classroom):
    code = classroom.knock("Ana").json()["personal_code"]
    guesses = [classroom.knock("Ana", personal_code=str(n)).status_code for n in range(25)]
    assert guesses == [403] * 20 + [429] * 5
    assert classroom.join("Ana", personal_code=code) != classroom.join("Ben")


def test_a_flood_of_requests_is_refused_for_its_sender(frozen, classroom):
    ana, ben = classroom.join("Ana"), classroom.join("Ben")
    # Joining was the first of the 150.
    assert [classroom.ask("me", ana).status_code for _ in range(150)][-2:] == [200, 429]
    assert classroom.ask("me", ben).status_code == classroom.get("/api/setup").status_code == 200


def test_costly_requests_use_up_only_their_senders_share(frozen, classroom, monkeypatch):
    monkeypatch.setattr(reviews, "thread_time", iter(range(0, 600, 6)).__next__)
    ana, ben = classroom.join("Ana"), classroom.join("Ben")
    path = f"runs/{classroom.short_run(ana)}/views"
    assert [classroom.ask(path, ana).status_code for _ in range(3)] == [200, 200, 429]
    assert classroom.ask(f"runs/{classroom.short_run(ben)}/views", ben).status_code == 200


def test_a_token_bucket_refills_up_to_its_burst(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(guards, "monotonic", lambda: clock.now)
    bucket, taken = guards.TokenBucket(rate=2, burst=3), []
    for clock.now in (0, 1, 100):
        taken.append(sum(bucket.take() for _ in range(9)))
    assert taken == [3, 2, 3]


def test_idle_connections_make_way(trainer, monkeypatch):
    monkeypatch.setattr(serving, "MOST_CONNECTIONS", 2)
    with ExitStack() as stack:
        place = ("127.0.0.1", trainer.base_url.port)
        idle = [stack.enter_context(socket.create_connection(place, 30)) for _ in range(2)]
        assert trainer.get("/api/setup").status_code == 200
        assert idle[0].recv(1) == b""


def test_a_full_study_still_lets_its_trainees_back(trainer, monkeypatch):
    monkeypatch.setattr(access, "MOST_TRAINEES", 1)
    token = trainer.join("Ana")
    assert "at most 1 trainees" in trainer.knock("Ben").json()["error"]
    assert trainer.join("ana ") == token


def test_there_must_be_a_mission(tmp_path):
    with pytest.raises(InputError, match="at least one mission"):
        trainer_app(tmp_path, missions=[])
