import errno
import re
import socket
import subprocess
import sys

import pytest
from starlette.applications import Starlette
from typer.testing import CliRunner

import praxigram
from praxigram.cli.app import app
from praxigram.live import serving
from praxigram.live.trainer import Access
from praxigram.live.trainer.mission_files import load_missions
from praxigram.simulation.uav.mission import shipped_missions
from tests.trainer import Trainer


@pytest.fixture
def fly(tmp_path, monkeypatch):
    """Run the command in a folder of its own, where it may not listen anywhere."""

    def refuse(_):
        raise OSError(errno.EADDRNOTAVAIL, "Cannot assign requested address")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "create_server", refuse)
    return lambda *options: CliRunner().invoke(app, ["fly", *options])


def test_copied_missions_load_and_are_never_overwritten(fly, tmp_path):
    assert fly("--copy-missions", "mine").exit_code == 0
    first, *others = sorted((tmp_path / "mine").iterdir())
    assert tuple(load_missions([tmp_path / "mine", first])) == shipped_missions()
    first.unlink()
    others[0].write_text("edited")
    assert fly("--copy-missions", "mine").exit_code == 2
    assert (first.exists(), others[0].read_text()) == (False, "edited")


def test_bad_missions_and_models_stop_it_before_it_makes_a_study(fly, tmp_path):
    fly("--copy-missions", "a")
    fly("--copy-missions", "b")
    (tmp_path / "bad.toml").write_text('name = "x"')
    (tmp_path / "empty").mkdir()
    for options, words in [
        ("--mission bad.toml", "size: Field required"),
        ("--mission empty", "holds no .toml"),
        ("--mission a --mission b", "both name their mission"),
        ("--model empty", "profiles.json"),
        ("--model bad.toml", "bad.toml"),
        ("-o bad.toml", "Choose another folder"),
    ]:
        result = fly(*options.split())
        assert (result.exit_code, words in result.output) == (2, True), result.output
    assert not (tmp_path / "praxigram-study").exists()


def test_an_address_that_cannot_be_used(fly):
    with pytest.raises(praxigram.InputError, match="an IPv4 address of this machine"):
        serving.serve(Starlette(), host="127.0.0.1", port=0, ready=print)


def test_a_killed_server_loses_nothing_and_a_new_one_adds_to_its_study(study_folder, start_trainer):
    command = [sys.executable, "-m", "praxigram", "fly", "-o", study_folder]
    command += ["--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(server.stdout.readline() for _ in range(4))
            address, key = re.search(r"(http\S+)/instructor.html#(\S+)", said).groups()
            access = Access(re.search(r"Join code +(\S+)", said)[1], key)
            assert str(study_folder) in said
            with Trainer(address, study_folder, access) as first:
                ana = first.knock("Ana").json()
                assert first.ask("class", key).json()["join_code"] == access.join_code
                with first.flight(ana["token"]) as pilot:
                    for speed in range(901, 921):
                        assert pilot.do("set simulation speed", speed=speed)["type"] == "ack"
                    server.kill()
        finally:
            server.kill()
    study = praxigram.read(study_folder)
    assert study.runs["outcome"].to_list() == ["unfinished"]
    assert study.events.filter(kind="interaction")["speed"].to_list() == list(range(901, 921))

    second = start_trainer(access=Access.create())
    token = second.join("ana ", personal_code=ana["personal_code"])
    second.short_run(token)
    runs = second.ask("me", token).json()["runs"]
    assert [(run["trial"], run["outcome"]) for run in runs] == [(1, "unfinished"), (2, "aborted")]
    assert praxigram.read(study_folder).runs["operator"].to_list() == ["Ana", "Ana"]
