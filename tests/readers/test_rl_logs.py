"""RL Zoo's trees, damaged monitors, evaluations.npz, TensorBoard and marl-eval's merges."""

import base64
import io
import json
import tarfile
import zipfile

import numpy as np
import pytest

from praxigram.competency.outcomes import outcomes_of
from praxigram.errors import InputError
from praxigram.readers import read
from tests.readers.test_agent_logs import curve, evaluations, keys, marl, monitor, put

EPISODES = [(20.0 + n, 20 + n, (n + 1) / 2) for n in range(20)]
# Written by tensorboardX: rollout/ep_rew_mean as two simple values and two tensors, and train/loss.
EVENTS = base64.b64decode(
    "GAAAAAAAAACjf0siCZfII2tAztpBGg1icmFpbi5FdmVudDoyhRf+TikAAAAAAAAAN/9fAAkAAAAAAADwPxBkKhwKGgoT"
    "cm9sbG91dC9lcF9yZXdfbWVhbhUAAMA/NaBEuyAAAAAAAAAAKe2pUAkAAAAAAADwPxBkKhMKEQoKdHJhaW4vbG9zcxUA"
    "ABBBIIXOFSoAAAAAAAAAro2R9QkAAAAAAADwPxDIASocChoKE3JvbGxvdXQvZXBfcmV3X21lYW4VAAAAAPGDdGYvAAAA"
    "AAAAAG1dHVAJAAAAAAAA8D8QrAIqIQofChNyb2xsb3V0L2VwX3Jld19tZWFuQggIASIEAAAgQMwoZXgzAAAAAAAAAAyn"
    "IFYJAAAAAAAA8D8QkAMqJQojChNyb2xsb3V0L2VwX3Jld19tZWFuQgwIAjIIAAAAAAAAEcADPoBy"
)
LOGGED = [(100, 1.5), (200, 0), (300, 2.5), (400, -4.25)]


def finals(study):
    rows = outcomes_of(study, None).finals.select("operator", "task", "score").rows()
    return {(operator, task): score for operator, task, score in rows}


def codes(study):
    return {omission.code: omission.items for omission in study.omissions}


def npz(**arrays):
    np.savez(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


def unpack(archive, folder):
    with tarfile.open(archive) as members:
        members.extractall(folder, filter="data")
    return folder


def test_rl_zoo_gives_its_published_table_alone_and_beside_its_training(data, tmp_path):
    unpack(data / "agents/rl-zoo/benchmark-logs.tar.gz", tmp_path)
    lines = (tmp_path / "logs/benchmark/benchmark.md").read_text().splitlines()
    rows = [line.replace(" ", "").split("|") for line in lines if line.startswith("|")][2:]
    published = {(row[1], row[2]): float(row[3]) for row in rows}
    assert len(published) == 199
    for _ in range(2):
        study = read(tmp_path)
        found = finals(study)
        assert {key: found[key] for key in published} == pytest.approx(published, abs=6e-4)
        assert study.runs["operator"].n_unique() == 12
        assert "garbled" not in codes(study)
        unpack(data / "agents/rl-zoo/trained-agents.tar.gz", tmp_path)
    assert finals(read(tmp_path / "qrdqn"))["qrdqn", "CartPole-v1"] == 500


def test_an_evaluation_counts_all_its_episodes_under_its_folders_version(tmp_path):
    episodes = [(n, 1, n + 1) for n in range(301)]
    put(tmp_path, "benchmark/ppo-Pong-v5/0.monitor.csv", monitor(*episodes, env="Pong-v4"))
    study = read(tmp_path)
    assert finals(study) == {("ppo", "Pong-v5"): 150}
    assert any("Pong-v4" in note for note in study.notes)


def test_an_agent_from_another_tree_is_no_earlier_part(tmp_path):
    for n in (1, 2):
        put(tmp_path, f"logs/a2c/Pong-v5_{n}/0.monitor.csv", monitor((n, 5, 1)))
    arguments = "  - - trained_agent\n    - rl-trained-agents/a2c/Pong-v5_1/Pong-v5.zip\n"
    put(tmp_path, "logs/a2c/Pong-v5_2/Pong-v5/args.yml", arguments)
    assert [run for *_, run in keys(read(tmp_path))] == ["1", "2"]


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [("4.5\r\n", "4.5", (28, 29)), ("28.0", "5731928.0", (28,)), ("28.0", "57-28.0", (28,))],
)
def test_a_garbled_line_is_left_out_with_its_cause(tmp_path, old, new, lost):
    study = read(put(tmp_path, "a/monitor.csv", monitor(*EPISODES).replace(old, new)))
    assert curve(study)[-1][1] == pytest.approx(np.mean([*{*range(20, 40)} - {*lost}]))
    assert codes(study) == {"garbled": ("monitor.csv, episode 9",)}
    assert "several environments" in study.omissions[0].reason


@pytest.mark.parametrize(("value", "noted"), [(5728.0, True), (1e6, False), (-5731928.0, False)])
def test_a_large_return_that_may_be_real_counts(tmp_path, value, noted):
    study = read(put(tmp_path, "a/monitor.csv", monitor(*EPISODES, (value, 9, 11))))
    assert curve(study)[-1][1] == pytest.approx((590 + value) / 21)
    assert any("stray digits" in note for note in study.notes) == noted


@pytest.mark.parametrize(("old", "new"), [("r,l,t\r\n", "r,l12."), (".5\r\n", ".")])
def test_an_overwritten_monitor_is_refused(tmp_path, old, new):
    with pytest.raises(InputError, match="several environments"):
        read(put(tmp_path, "a/monitor.csv", monitor(*EPISODES).replace(old, new)))


def test_true_and_false_as_the_score(tmp_path):
    text = monitor((1, 1, 1, False), (1, 1, 2, True)).replace("r,l,t", "r,l,t,is_success")
    path = put(tmp_path, "a/monitor.csv", text)
    assert curve(read(path, columns={"score": "is_success"})) == [(1, 0), (2, 0.5)]
    with pytest.raises(InputError, match="it has r, l, t and is_success"):
        read(path, columns={"score": "success"})


def test_evaluations_replace_training_only_if_every_run_of_the_task_has_them(tmp_path):
    saved = npz(timesteps=[10, 20], results=[[1, 3], [5, 7]], successes=[[False, True]] * 2)
    path = put(tmp_path, "ppo/Pong-v5_1/evaluations.npz", saved)
    assert keys(read(path)) == [("ppo", "Pong-v5", "1")]
    assert curve(read(path, columns={"score": "is_success"})) == [(10, 0.5), (20, 0.5)]
    put(tmp_path, "ppo/Pong-v5_1/0.monitor.csv", monitor((1, 1, 1)))
    assert curve(study := read(tmp_path)) == [(10, 2), (20, 6)]
    assert list(codes(study)) == ["training_log"]
    put(tmp_path, "sac/Pong-v5_1/0.monitor.csv", monitor((4, 1, 1)))
    assert curve(study := read(tmp_path)) == [(1, 1), (1, 4)]
    assert list(codes(study)) == ["evaluation_log"]


def test_unusable_evaluations(tmp_path):
    path = put(tmp_path, "evaluations.npz", npz(timesteps=[1], results=np.array([{}])))
    with pytest.raises(InputError, match="not of numbers"):
        read(path)
    path.write_bytes(npz(timesteps=[1], results=[[1]])[:-40])
    with pytest.raises(InputError, match="damaged"):
        read(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("timesteps.npy", bytes(2**26 + 1))
    with pytest.raises(InputError, match="limit"):
        read(path)


def test_marl_eval_steps_in_capitals(tmp_path):
    text = json.dumps(marl({"0": evaluations([1], [2], notes={})})).replace('"step_1', '"STEP_1')
    study = read(put(tmp_path, "x.json", text.replace('"step_2', '"STEP_2')))
    assert curve(study) == [(10, 1), (20, 2)]
    assert codes(study) == {"no_evaluations": ("x.json, env/task/ippo/0/notes",)}


def test_a_seed_that_the_merge_renumbered_counts_once_and_a_tie_twice(tmp_path):
    files = {"a": {"s42": 5}, "b": {"s42": 35}, "c": {"s7": 35}, "merged": {"s42": 5, "s43": 35}}
    for name, runs in files.items():
        content = marl({run: evaluations([value]) for run, value in runs.items()})
        put(tmp_path, f"{name}.json", json.dumps(content))
    scores = read(tmp_path).table("scores")
    assert sorted(scores.select("run", "score").rows()) == [("s42", 5), ("s43", 35), ("s7", 35)]


@pytest.mark.parametrize(
    ("folder", "key"),
    [
        ("Pong-v5/PPO_1", ("PPO", "Pong-v5", "1")),
        ("Pong-v5/RecurrentPPO_2", ("RecurrentPPO", "Pong-v5", "2")),
        ("runs/ALE/Pong-v5__dqn__3__17", ("dqn", "ALE/Pong-v5", "3/17")),
        ("runs/Pong-v5__ppo_atari__3__1700000000", ("ppo_atari", "Pong-v5", "3/1700000000")),
    ],
)
def test_tensorboards_scalars(tmp_path, folder, key):
    put(tmp_path, f"{folder}/events.out.tfevents.1.host", EVENTS)
    assert (keys(study := read(tmp_path)), curve(study)) == ([key], LOGGED)
    assert curve(read(tmp_path, columns={"score": "train/loss"})) == [(100, 9)]
    with pytest.raises(InputError, match="'train/loss'"):
        read(tmp_path, columns={"score": "loss"})


def test_event_files_that_are_cut_short_or_started_again(tmp_path):
    put(tmp_path, "a/events.out.tfevents.1", EVENTS)
    put(tmp_path, "a/events.out.tfevents.2", EVENTS[:-3])
    assert curve(study := read(tmp_path)) == LOGGED[:-1]
    assert set(codes(study)) == {"truncated"}


@pytest.mark.parametrize(("old", "new"), [(b"\xc0?", b"\xc1?"), (b"rollout", b"rollovt")])
def test_a_damaged_event_is_left_out_and_listed(tmp_path, old, new):
    study = read(put(tmp_path, "events.out.tfevents.1", EVENTS.replace(old, new, 1)))
    assert len(curve(study)) == len(LOGGED) - 1
    assert set(curve(study)) < set(LOGGED)
    assert codes(study) == {"unreadable": ("1 event in events.out.tfevents.1",)}


def test_event_files_give_way_to_other_logs_of_their_runs(tmp_path):
    put(tmp_path, "PPO_1/events.out.tfevents.1", EVENTS)
    put(tmp_path, "ppo/monitor.csv", monitor((1, 1, 1)))
    assert curve(study := read(tmp_path)) == [(1, 1)]
    assert codes(study) == {"other_format": ("PPO_1/events.out.tfevents.1",)}
    assert curve(read(tmp_path, format="tensorboard")) == LOGGED
