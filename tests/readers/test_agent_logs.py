import json

import numpy as np
import pytest

from praxigram.errors import InputError
from praxigram.readers import read, read_references


def put(root, name, content):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def monitor(*episodes, start=1000.0, env="Pong-v5"):
    rows = "".join(",".join(map(str, episode)) + "\r\n" for episode in episodes)
    return f"#{json.dumps({'t_start': start, 'env_id': env})}\nr,l,t\r\n{rows}"


def curve(study):
    return study.table("scores").select("timestep", "score").rows()


def keys(study):
    return sorted(study.runs.select("operator", "task", "run").rows())


def evaluations(*returns, **more):
    steps = {f"step_{n}": {"step_count": 10 * n, "return": r} for n, r in enumerate(returns, 1)}
    return steps | more


def marl(runs, environment="env", task="task", algorithm="ippo"):
    return {environment: {task: {algorithm: runs}}}


def test_vectorised_monitors_are_one_run_in_order_of_wall_time(tmp_path):
    put(tmp_path, "ppo/Pong-v5_1/0.monitor.csv", monitor((2, 10, 1), (6, 30, 9)))
    put(tmp_path, "ppo/Pong-v5_1/1.monitor.csv", monitor((4, 20, 0.5), start=1002.0))
    study = read(tmp_path)
    assert keys(study) == [("ppo", "Pong-v5", "1")]
    assert curve(study) == [(10, 2), (30, 3), (60, 4)]


def test_the_score_is_the_mean_of_the_last_hundred_episodes(tmp_path):
    returns = np.random.default_rng(0).normal(size=250).round(6)
    put(tmp_path, "a/monitor.csv", monitor(*((r, 2, t) for t, r in enumerate(returns))))
    study = read(tmp_path)
    expected = [(2 * n, returns[max(0, n - 100) : n].mean()) for n in range(1, 251)]
    np.testing.assert_allclose(curve(study), expected, atol=1e-12)
    assert study.runs.height == 1


def test_a_run_resumed_into_the_same_file_goes_on(tmp_path):
    put(tmp_path, "a/monitor.csv", monitor((2, 1, 50), (4, 1, 90), (6, 1, 3)))
    assert curve(read(tmp_path)) == [(1, 2), (2, 3), (3, 4)]


@pytest.mark.parametrize(("resumed", "runs"), [([2], ["1", "3"]), ([2, 3], ["1", "2", "3"])])
def test_a_run_that_rl_zoo_resumed_is_one_unless_it_forks(tmp_path, resumed, runs):
    for n in (1, 2, 3):
        put(tmp_path, f"ppo/Pong-v5_{n}/0.monitor.csv", monitor((n, 5, 1), start=1000.0 * n))
        agent = "logs/ppo/Pong-v5_1/Pong-v5.zip" if n in resumed else "''"
        put(tmp_path, f"ppo/Pong-v5_{n}/Pong-v5/args.yml", f"  - - trained_agent\n    - {agent}\n")
    study = read(tmp_path)
    assert [run for *_, run in keys(study)] == runs
    assert study.table("scores").height == 3


@pytest.mark.parametrize(
    ("name", "env", "expected"),
    [
        ("ppo/Pong-v5_2/0.monitor.csv", None, ("ppo", "Pong-v5", "2")),
        ("ppo/ALE-Pong-v5_2/0.monitor.csv", "ALE/Pong-v5", ("ppo", "ALE/Pong-v5", "2")),
        ("mine/Pong-v5/seed_3/monitor.csv", "Pong-v5", ("mine", "Pong-v5", "seed_3")),
        ("Pong-v5/mine/3/train/monitor.csv", "None", ("mine", "Pong-v5", "3")),
        ("PPO_2/env_0/monitor.csv", "Pong-v5", ("PPO", "Pong-v5", "2")),
        ("sac_Pong-v5_seed4/monitor.csv", "Pong-v5", ("sac", "Pong-v5", "seed4")),
        ("all/dqn_seed1.monitor.csv", "Pong-v5", ("dqn", "Pong-v5", "seed1")),
        ("ppo/batch_64/monitor.csv", "Pong-v5", ("ppo/batch_64", "Pong-v5", "1")),
        ("mine/monitor.csv", None, ("mine", "unnamed", "1")),
    ],
)
def test_monitor_layouts(tmp_path, name, env, expected):
    path = put(tmp_path, name, monitor((1, 1, 1), env=env))
    assert keys(read(tmp_path)) == keys(read(path)) == [expected]


def test_runs_of_different_lengths_and_namesakes_stay_apart(tmp_path):
    put(tmp_path, "a/ppo/1/monitor.csv", monitor((1, 1, 1)))
    put(tmp_path, "a/ppo/2/monitor.csv", monitor((1, 1, 1), (1, 1, 2)))
    put(tmp_path, "b/ppo/1/monitor.csv", monitor((1, 1, 1)))
    assert [key[::2] for key in keys(read(tmp_path))] == [
        ("a/ppo", "1"),
        ("a/ppo", "2"),
        ("b/ppo", "1"),
    ]


@pytest.mark.parametrize("name", ["ppo/1/eval/monitor.csv", "ppo/1/eval.monitor.csv"])
def test_evaluations_are_kept_apart(tmp_path, name):
    put(tmp_path, "ppo/1/0.monitor.csv", monitor((1, 1, 1)))
    path = put(tmp_path, name, monitor((99, 1, 2)))
    study = read(tmp_path)
    assert curve(study) == [(1, 1)]
    assert [omission.items for omission in study.omissions] == [(name,)]
    assert read(path).table("scores")["score"].to_list() == [99]


def test_unusable_monitors_and_episodes_are_reported(tmp_path):
    put(tmp_path, "a/0.monitor.csv", monitor((1, 5, 1), ("nan", 5, 2), (3, 5, 3)) + "7,1")
    put(tmp_path, "a/1.monitor.csv", monitor())
    put(tmp_path, "a/2.monitor.csv", "")
    study = read(tmp_path)
    assert curve(study) == [(5, 1), (15, 2)]
    assert sorted(item for omission in study.omissions for item in omission.items) == [
        "a/0.monitor.csv, episode 2",
        "a/0.monitor.csv, last line",
        "a/1.monitor.csv",
        "a/2.monitor.csv",
    ]


def test_a_monitor_saved_by_a_spreadsheet(tmp_path):
    first = '"#{""t_start"": 1000.5";" ""env_id"": ""Pong-v5""}";\r\n'
    study = read(put(tmp_path, "a/monitor.csv", first + "r;l;t\r\n1,5;4;0,25\r\n2,5;4;0,5\r\n"))
    assert (keys(study), curve(study)) == ([("a", "Pong-v5", "1")], [(4, 1.5), (8, 2)])


def test_marl_eval_with_unequal_runs(tmp_path):
    runs = {
        "a": evaluations([1, 3], [4, 6, 8], absolute_metrics={"return": [9, 11]}),
        "b": evaluations([5]),
        "c": {"absolute_metrics": {"return": [7]}},
        "d": {"step_1": {"step_count": 10, "loss": [1]}},
    }
    study = read(put(tmp_path, "x.json", json.dumps(marl(runs))))
    assert curve(study) == [(10, 2), (20, 6), (10, 5), (None, 7)]
    assert study.runs["final_score"].to_list() == [10, None, 7]
    assert [o.items for o in study.omissions] == [("x.json, env/task/ippo/d",)]


def test_one_task_name_in_two_environments(tmp_path):
    run = {"a": evaluations([1])}
    content = marl(run, "one") | marl(run, "two") | marl(run, "three", "other")
    study = read(put(tmp_path, "x.json", json.dumps(content)))
    assert sorted(study.runs["task"]) == ["one/task", "other", "two/task"]


def test_the_choice_of_metric(tmp_path):
    step = {"step_count": 1, "agents_return": [1], "return": [2], "win_rate": [0.5]}
    path = put(tmp_path, "x.json", json.dumps(marl({"a": {"step_1": step}})))
    assert curve(read(path)) == [(1, 2)]
    assert "mean of return" in read(path).notes[0]
    assert curve(read(path, columns={"score": "Win rate"})) == [(1, 0.5)]
    with pytest.raises(InputError, match="'win_rate'"):
        read(path, columns={"score": "wins"})
    step["enemies_return"] = step.pop("return")
    path.write_text(json.dumps(marl({"a": {"step_1": step}})))
    with pytest.raises(InputError, match="--column score=NAME"):
        read(path)


def test_a_copy_counts_once_and_a_namesake_separately(tmp_path):
    for name, value in (("a", 1), ("b", 1), ("c", 2)):
        put(tmp_path, f"{name}.json", json.dumps(marl({"seed_0": evaluations([value])})))
    assert read(tmp_path).table("scores").select("run", "score").rows() == [
        ("seed_0", 1),
        ("seed_0 (2)", 2),
    ]


def test_real_marl_eval_results(data):
    study = read(data / "marl_eval", prefer="scores")
    source = json.loads((data / "marl_eval" / "matrax_native_subset.json").read_text())["Matrax"]
    assert (study.runs.height, study.table("scores").height) == (12, 12 * 98)
    for run, operator, task, final in study.runs.rows():
        stated = source[task][operator][run]["absolute_metrics"]["mean_episode_return"]
        assert final == pytest.approx(np.mean(stated))


@pytest.mark.parametrize(
    ("path", "runs", "rows"),
    [
        ("crew/published", 85, 85),
        ("crew/published/scores.csv", 85, 85),
        ("atari", 1800, 1800),
        ("atari/scores.csv", 1800, 1800),
        ("mujoco", 25, 8000),
    ],
)
def test_real_tidy_scores(data, path, runs, rows):
    study = read(data / path, prefer="scores")
    assert (study.runs.height, study.table("scores").height) == (runs, rows)
    assert study.has("references") == (path == "atari")


def test_references_keep_blanks(tmp_path):
    path = put(tmp_path, "any.txt", "Game;Random;Human\npong;-20,7;14,6\nnew;3;\nlow;5;1\n")
    frame = read_references(path)
    assert frame.columns == ["task", "baseline", "target"]
    assert frame.rows() == [("pong", -20.7, 14.6), ("new", 3, None), ("low", 5, 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task,baseline\na,1\n", "no target column"),
        ("task,baseline,target\n", "no rows"),
        ("task,baseline,target\na,1,2\na,1,3\n", "different values"),
        ("task,baseline,target\na,1,2\nb,x,3\nc,1,2\n", "line 3"),
        ("task,baseline,target\na,1,2\n,1,3\nc,1,2\n", "line 3"),
        ("task,baseline,target\na,1,inf\n", "line 2"),
    ],
)
def test_bad_references(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_references(put(tmp_path, "r.csv", content))
