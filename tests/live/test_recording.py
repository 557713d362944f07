"""Guidance sessions in the study folder: resumed, undone, and read as a study."""

import asyncio
import errno
import shutil
from contextlib import contextmanager
from pathlib import Path

import httpx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import praxigram
from praxigram.errors import InputError
from praxigram.live.guidance import guidance_app, stations
from praxigram.live.guidance.messages import Event
from praxigram.skill.features.tables import measure
from praxigram.study.bookkeeping import measure_columns
from praxigram.tasks.guidance import Guide
from tests.live.test_server import begin
from tests.servers import serving
from tests.tea import STEPS, tea_model

SAMPLE = Path(__file__).parents[1] / "formats" / "guidance-1.jsonl"


@contextmanager
def served(model_file):
    with (
        serving(guidance_app(model_file)) as address,
        httpx.Client(base_url=address, trust_env=False, verify=False) as client,
    ):
        yield client


def send(client, session, event, step=None, **fields):
    message = {"event": event, **({"step": step} if step else {}), **fields}
    return client.post(f"{session}/events", json=message)


def tap(client, session, steps):
    return [send(client, session, "done", step).json() for step in steps][-1]


def steady(view):
    """A view without what the passing of time, or of events, changes."""
    return {k: v for k, v in view.items() if k not in ("hesitating", "advice", "revision", "id")}


@pytest.fixture
def study(model_file):
    return model_file.with_name("task.study")


def test_open_sessions_resume_and_ended_ones_do_not(model_file):
    with served(model_file) as client:
        kept, ended = begin(client, "Ana", level="expert"), begin(client, "Ben")
        before = tap(client, kept, ["fill", "warm"])
        client.delete(ended)
    with served(model_file) as client:
        assert steady(client.get(kept).json()) == steady(before)
        assert (before["skipped"], before["skill"]["level"]) == (["boil"], "expert")
        assert client.get(ended).status_code == 404
        assert begin(client, "Ana") == kept


@pytest.fixture(scope="module")
def guide():
    return Guide(tea_model())


ACTS = st.tuples(st.sampled_from(["done", "started", "whole"]), st.sampled_from([*STEPS, "sing"]))
ACTS |= st.tuples(st.sampled_from(["undo", "undo", "finish", "restart"]), st.none())


@given(st.lists(ACTS, max_size=25))
def test_undone_and_resumed_sessions_equal_one_without_the_undone(tmp_path_factory, guide, acts):
    folder = tmp_path_factory.mktemp("study")

    def events(act, step, time):
        if act == "done":
            return [Event(event="done", step=step, start=time, end=time + 4)]
        if step is None:
            return [Event(event=act)]
        pair = [Event(event="started", step=step, time=time)]
        return pair + [Event(event="ended", step=step, time=time + 4)] * (act == "whole")

    async def run():
        ours = stations.Stations(guide, folder).open("Ana", "tea")
        plain = stations.Stations(guide, tmp_path_factory.mktemp("plain")).open("Ana", "tea")
        kept = []
        for number, (act, step) in enumerate(acts):
            # "done" would end a step that is under way, so is no action of its own.
            if (act == "undo" and not kept) or (act == "done" and ("started", step) in acts):
                continue
            own = events(act, step, 6.0 * number)
            kept = kept[:-1] if act == "undo" else [*kept, own]
            for event in own:
                ours.accept(event)
        for event in (event for own in kept for event in own):
            plain.accept(event)
        resumed = stations.Stations(guide, folder)[ours.id]
        assert steady(ours.snapshot()) == steady(plain.snapshot()) == steady(resumed.snapshot())
        return [own[0].step for own in kept if own[0].step]

    if steps := asyncio.run(run()):
        assert praxigram.read(folder).table("steps")["step"].to_list() == steps


def test_an_event_for_an_older_view_changes_nothing(client):
    session = begin(client)
    seen = client.get(session).json()
    assert (seen["undo"], send(client, session, "undo").status_code) == (None, 400)
    twice = [send(client, session, "done", "fill", revision=seen["revision"]) for _ in range(2)]
    assert [answer.status_code for answer in twice] == [200, 409]
    view = client.get(session).json()
    assert (view["recent"], view["undo"]) == (["fill"], {"event": "done", "step": "fill"})


def test_a_stated_level_stays_until_it_is_given_up(client):
    levels = [{"level": "expert"}, {}, {"level": None}, {"level": "adaptive"}]
    views = [client.post("/api/sessions", json={"operator": "Ana", **it}).json() for it in levels]
    assert [view["skill"]["level"] for view in views] == ["expert"] * 3 + ["novice"]


def test_the_folder_is_a_study_and_only_finished_runs_teach(client, study, model_file):
    ana, ben = begin(client, "Ana"), begin(client, "Ben")
    begin(client, "Cy")
    tap(client, ana, STEPS)
    send(client, ana, "restart")
    tap(client, ana, STEPS[:2])
    for number, step in enumerate(STEPS):
        send(client, ben, "started", step, time=1.7e9 + 6 * number)
        send(client, ben, "ended", step, time=1.7e9 + 6 * number + 4)

    found = praxigram.read(study)
    assert sorted(found.runs.select("operator", "trial", "outcome").rows()) == [
        ("Ana", 1, "finished"),
        ("Ana", 2, "unfinished"),
        ("Ben", 1, "finished"),
    ]
    assert [omission.code for omission in found.omissions] == ["no_rows"]
    timed = found.table("steps").filter(operator="Ben").select("start", "end")
    assert timed.rows() == [(6 * number, 6 * number + 4) for number in range(8)]
    learned = praxigram.learn_task(found, earlier=model_file, jobs=1)
    assert learned.model.tasks["tea"].runs == 20 + 2
    assert [len(each.items) for each in learned.omissions if each.code == "unfinished"] == [1]
    measured = measure(found)
    assert measured.runs.height == found.runs["duration"].count() == 2
    assert [each.code for each in measured.omissions] == ["unfinished"]


def test_runs_can_be_added_to_a_model_in_which_a_step_has_two_states():
    steps = pl.DataFrame(
        [(str(n), s) for n in range(8) for s in "abcad"], ["run", "step"], orient="row"
    )
    first = praxigram.learn_task(praxigram.Study(steps=steps), jobs=1).model
    assert [state.step for state in first.tasks["task"].states.states].count("a") == 2
    second = praxigram.learn_task(praxigram.Study(steps=steps), earlier=first, jobs=1).model
    assert second.tasks["task"].states.runs == 16


def test_a_journal_cut_anywhere_resumes_with_its_whole_lines(guide, tmp_path):
    data = SAMPLE.read_bytes()
    second = data.index(b"\n", data.index(b"\n") + 1)
    (tmp_path / "sessions").mkdir()
    path = tmp_path / "sessions" / "cut.jsonl"

    async def resume(size):
        path.write_bytes(data[:size])
        (station,) = stations.Stations(guide, tmp_path)
        assert station.snapshot()["revision"] == data[: size + 1].count(b"\n") - 1
        station.accept(Event(event="done", step="serve"))
        (again,) = stations.Stations(guide, tmp_path)
        assert again.snapshot()["recent"][-1] == "serve"

    for size in (*range(second, second + 3), *range(second, data.rindex(b"\n", 0, -1), 97)):
        asyncio.run(resume(size))


def test_what_cannot_be_recorded_is_not_done(client, study):
    session = begin(client)
    tap(client, session, ["fill"])
    (journal,) = study.glob("sessions/*")
    aside = journal.rename(study / "aside")
    for event in (("done", "boil"), ("undo",)):
        assert send(client, session, *event).status_code == 507
        assert client.get(session).json()["recent"] == ["fill"]
    aside.rename(journal)
    assert tap(client, session, ["boil"])["recent"] == ["fill", "boil"]


def test_a_step_that_does_not_reach_the_disk_is_not_done(client, study, monkeypatch):
    def failing(_):
        raise OSError(errno.EIO, "Input/output error")

    session = begin(client)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", failing)
        assert send(client, session, "done", "boil").status_code == 507
    assert tap(client, session, ["fill"])["recent"] == ["fill"]
    assert praxigram.read(study).table("steps")["step"].to_list() == ["fill"]


def test_a_journals_own_columns_are_not_reported_as_left_out(client, study):
    tap(client, begin(client), ["fill"])
    runs = praxigram.read(study).runs
    assert measure_columns(runs) == (["duration"], ())
    (omission,) = measure_columns(runs.drop("log_format"))[1]
    assert omission.items == ("started", "outcome")


def test_two_servers_never_share_a_folder(client, model_file):
    with pytest.raises(InputError, match="Another Praxigram server"):
        guidance_app(model_file)


def test_a_journal_that_cannot_be_used_costs_only_itself(guide, tmp_path):
    text, folder = SAMPLE.read_text(), tmp_path / "sessions"
    folder.mkdir()
    shutil.copy(SAMPLE, folder / "a.jsonl")
    first, *lines = text.splitlines(keepends=True)
    other = first.replace('"session":"', '"session":"x')
    (folder / "copy.jsonl").write_text(first + "".join(lines[:3]))
    (folder / "gap.jsonl").write_text(other + "".join(lines[:2] + lines[3:]))
    (folder / "later.jsonl").write_text(other.replace('"version":1', '"version":2'))
    (folder / "headless.jsonl").write_text("".join(lines))
    left = {each.items[0]: each.code for each in praxigram.read(folder).omissions}
    unreadable = dict.fromkeys(["gap.jsonl", "later.jsonl", "headless.jsonl"], "unreadable")
    assert left == {"copy.jsonl": "duplicate", **unreadable}

    (folder / "coffee.jsonl").write_text(other.replace("tea", "coffee") + lines[0])
    reasons = [each.reason for each in stations.Stations(guide, tmp_path).omissions]
    assert "no task 'coffee'" in reasons[-1]


def test_the_first_format_opens():
    found = praxigram.read(SAMPLE)
    assert found.runs.select("trial", "outcome").rows() == [(1, "finished"), (2, "unfinished")]
    steps = found.table("steps")
    assert steps["step"].to_list() == ["fill", "boil", "fill"]
    assert steps.select("start", "end").rows()[:2] == [(0, 4), (6, 10)]
