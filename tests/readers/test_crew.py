import gzip
import shutil
from pathlib import Path

import polars as pl
import pytest

from praxigram.errors import InputError
from praxigram.readers import read

HEADER = "cumulative_score,cumulative_api_calls,cumulative_input_tokens,cumulative_output_tokens"
WIDE = (
    "timestep,exploration,trees_fire,trees_agents,fire_extinguished,correct_trees_cut,"
    "civilians_rescued,firefighters_transported,civilians_scouted,fire_scouted,water_scouted,"
    "agents_destroyed,civilians_destroyed,buildings_destroyed,cumulative_api_calls,"
    "cumulative_input_tokens,cumulative_output_tokens,cumulative_cost,cumulative_idle_steps,"
    "cumulative_replans,time\r\n"
    "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.1\r\n"
    "1,9,500,7,4,11,12,13,8,2,1,3,2,5,6,700,80,0.25,1,1,2.5\r\n"
)
OLD, NEW = "2025-06-01-09-00-00", "2025-06-02-10-00-00"
FIRE, TREES = "Suppress_Fire_Contain", "Cut_Trees_Sparse_small"


def text(final, steps=20):
    scores = [0] * (steps - 1) + [final]
    rows = [f"{score},{step},{100 * step},{10 * step}" for step, score in enumerate(scores)]
    return "\r\n".join([HEADER, *rows, ""])


def put(root, folder, content, name="action_reward.csv"):
    path = root / folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def finals(study):
    last = study.table("scores").group_by("operator", "task", "run").agg(pl.col("score").last())
    return {tuple(keys): score for *keys, score in last.rows()}


def reasons(study):
    omissions = [each for each in study.omissions if each.code != "unused_column"]
    return {item: omission.reason for omission in omissions for item in omission.items}


@pytest.fixture
def tree(tmp_path):
    for operator, final in (("COELA", -50), ("DO-NOTHING", -100)):
        for seed in (1, 2, 3):
            put(tmp_path, f"{operator}/{FIRE}/{seed}/{NEW}", text(final - seed))
    return tmp_path


@pytest.mark.parametrize("name", ["action_reward.csv", "data.csv"])
def test_four_columns(tmp_path, name):
    put(tmp_path, f"CAMON/Level_1_small/42/{NEW}", text(18, 2), name)
    assert read(tmp_path).table("scores").to_dict(as_series=False) == {
        "run": ["42", "42"],
        "operator": ["CAMON", "CAMON"],
        "task": ["Level_1_small", "Level_1_small"],
        "timestep": [0, 1],
        "score": [0, 18],
        "cumulative_api_calls": [0, 1],
        "cumulative_input_tokens": [0, 100],
        "cumulative_output_tokens": [0, 10],
    }


@pytest.mark.parametrize(
    ("folder", "operator"),
    [
        ("outputs/logs/CAMON/{}/7/{}", "CAMON"),
        ("results\\logs\\CAMON/{}/7/{}", "CAMON"),
        ("results\\logs\\Mine/{}/7/{}", "Mine"),
        ("results/logs/CAMON/gpt-4o/{}/7/{}", "CAMON/gpt-4o"),
        ("results/logs/Mine/gpt-4o/{}/7/{}", "Mine/gpt-4o"),
        ("results/logs/ORCH/gpt-4o/preset/{}/7/{}", "ORCH/gpt-4o/preset"),
        ("results/logs/NOOP/{}/7/{}", "NOOP"),
        ("results/logs/NOOP/gpt-4o/{}/7/{}", "NOOP"),
        ("FINAL/{}/7/preset/{}", "FINAL"),
        ("FINAL/{}/7/flat/{}", "FINAL/flat"),
        ("Mine/{}/7", "Mine"),
    ],
)
def test_each_layout_from_any_starting_point(tmp_path, monkeypatch, folder, operator):
    log = put(tmp_path, folder.format(TREES, NEW), text(5))
    monkeypatch.chdir(log.parent)
    starts = [log, Path(), log.name, *(p for p in log.parents if p.is_relative_to(tmp_path))]
    for start in starts:
        assert finals(read(start)) == {(operator, TREES, "7"): 5}


@pytest.mark.parametrize(
    "operators",
    [
        ("CAMON/gpt", "CAMON/llama", "ORCH/gpt/flat", "ORCH/gpt/preset", "Mine/gpt"),
        ("Mine/gpt", "Yours/gpt"),
        ("gpt/CAMON", "llama/CAMON"),
        tuple("ABCDEF"),
    ],
)
def test_operators_never_merge(tmp_path, operators):
    for final, operator in enumerate(operators):
        put(tmp_path, f"{operator}/{TREES}/1/{NEW}", text(final))
    assert finals(read(tmp_path)) == {(name, TREES, "1"): n for n, name in enumerate(operators)}


def test_two_eras_of_one_seed_are_one_run(tmp_path):
    put(tmp_path, f"outputs/logs/CAMON/Level_1_small/1/{OLD}", text(3))
    put(tmp_path, f"results/logs/CAMON/{TREES}/1/{NEW}", text(4), "data.csv")
    study = read(tmp_path)
    assert finals(study) == {("CAMON", TREES, "1"): 4}
    assert list(reasons(study).values()) == ["a newer run of the same seed counts"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "is empty"),
        (HEADER + "\r\n", "no rows"),
        (text(""), "final score is blank"),
        (text("nan"), "final score is blank"),
        (text(-9) + "-1", "cut short"),
        (text(-9)[:-3], "cut short"),
        (text(-9)[:-5], "cut short"),
        (text(0, steps=1), "died early"),
        (text(-9, steps=12), "died early"),
        (text("lots"), "not a number"),
        (None, "holds no log"),
    ],
)
@pytest.mark.parametrize("has_older", [True, False])
def test_an_unusable_run_gives_way_to_an_older_one(tree, content, reason, has_older):
    expected, folder = finals(read(tree)), f"COELA/{FIRE}/2/{NEW}"
    log = put(tree, folder, content or "")
    if content is None:
        log.unlink()
    del expected["COELA", FIRE, "2"]
    if has_older:
        put(tree, f"COELA/{FIRE}/2/{OLD}", text(-77))
        expected["COELA", FIRE, "2"] = -77
    study = read(tree)
    assert finals(study) == expected
    [(item, why)] = reasons(study).items()
    assert item.startswith(folder)
    assert reason in why


def test_many_dead_retries_do_not_pass_for_the_step_limit(tree):
    expected = finals(read(tree))
    for minute in range(30):
        put(tree, f"COELA/{FIRE}/1/2025-07-01-00-{minute:02}-00", text(0, steps=1))
    assert finals(read(tree)) == expected


def test_short_finite_runs_and_bad_scores_count(tree):
    put(tree, f"COELA/{TREES}/1/{NEW}", text(18, steps=2))
    put(tree, f"COELA/{TREES}/2/{NEW}", text(7, steps=50))
    put(tree, f"COELA/{FIRE}/1/{NEW}", text(-9000))
    shutil.rmtree(tree / "COELA" / FIRE / "2")
    study = read(tree)
    own = {key[1:]: score for key, score in finals(study).items() if key[0] == "COELA"}
    assert own == {(TREES, "1"): 18, (TREES, "2"): 7, (FIRE, "1"): -9000, (FIRE, "3"): -53}
    assert not study.omissions


def test_no_usable_run_is_an_error_that_says_why(tmp_path):
    put(tmp_path, f"COELA/{FIRE}/1/{NEW}", "")
    with pytest.raises(InputError, match=r"its log is empty \(COELA/"):
        read(tmp_path)


def test_folder_order_changes_nothing(tree):
    put(tree, f"COELA/{FIRE}/1/{OLD}", text(-1))
    logs = sorted(tree.rglob("*.csv"))
    forwards, backwards = read(logs), read(logs[::-1])
    assert forwards.table("scores").equals(backwards.table("scores"))
    assert forwards.table("scores").equals(read(tree).table("scores"))
    assert forwards.omissions == backwards.omissions


def test_chats_and_videos_are_not_opened(tree, monkeypatch):
    put(tree, f"COELA/{FIRE}/1/{NEW}/Agent_1", "hello", "chats.txt")
    put(tree, f"COELA/{FIRE}/1/{NEW}", b"\0", "render.mp4")
    opened, real = set(), Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.add(p.name) or real(p, *a, **k))
    study = read(tree)
    assert "action_reward.csv" in opened
    assert not opened & {"chats.txt", "render.mp4"}
    assert not study.omissions
    assert {path.name for path in study.files} == {"action_reward.csv"}


def test_a_summary_beside_the_logs_does_not_count_twice(tree):
    expected = finals(read(tree))
    put(tree, "plots", f"algorithm,level,seed,score\nCOELA,{FIRE},0,-51\n", "cleaned.csv")
    study = read(tree, prefer="scores")
    assert finals(study) == expected
    assert list(reasons(study)) == ["plots/cleaned.csv"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda log: log.replace(",", ";").encode("utf-8-sig"),
        lambda log: log.replace(",", "\t").encode("utf-16"),
        lambda log: f"My run\n\n{log.upper()},,,\n".encode(),
        lambda log: log.replace(",1900,", ',"1,900.0",').encode(),
        lambda log: log.rstrip().encode(),
        lambda log: gzip.compress(log.encode()),
    ],
)
def test_a_resaved_log_reads_the_same(tree, resave):
    expected = read(tree).table("scores")
    put(tree, f"COELA/{FIRE}/1/{NEW}", resave(text(-51)))
    assert read(tree).table("scores").equals(expected)


def test_wide_form(tmp_path):
    penalty = -(500 + 7 + 10 * 5 + 100 * 2 + 20 * 3)
    expected = {
        TREES: 11,
        "Level_5_small": 12,
        "Transport_Helicopter_Down": 13,
        "Scout_Fire_large": 2,
        FIRE: penalty,
        "Full_Environment": penalty,
    }
    for level in (*expected, "Scale_Level_Simple"):
        put(tmp_path, f"NOOP/{level}/1/{NEW}", WIDE, "data.csv")
    study = read(tmp_path)
    assert finals(study) == {("NOOP", level, "1"): score for level, score in expected.items()}
    assert study.table("scores")["cumulative_cost"].max() == 0.25
    assert any("assumes" in note for note in study.notes)
    [(item, why)] = reasons(study).items()
    assert "Scale_Level_Simple" in item
    assert "no score is known" in why
    assert set(finals(read(tmp_path, columns={"score": "exploration"})).values()) == {9}


def test_a_log_on_its_own(tmp_path):
    assert finals(read(put(tmp_path, "copy", text(4)))) == {("unnamed", "unnamed", "1"): 4}


def test_other_files_called_data_are_left_to_the_native_reader(tmp_path):
    put(tmp_path, f"x/y/1/{NEW}", "operator,task,score\na,b,3\n", "data.csv")
    assert finals(read(tmp_path, prefer="scores")) == {("a", "b", "1"): 3}


def test_the_simulated_tree_gives_the_means_of_the_original_script(data):
    folder = data / "crew" / "synthetic"
    study = read(folder / "logs_3seeds_legacy_names")
    scores = finals(study)
    expected = pl.read_csv(folder / "expected_for_legacy_names" / "final_score_stats.csv")
    assert (len(scores), len(reasons(study))) == (255, 17)
    for level, *cells in expected.rows():
        for operator, cell in zip(expected.columns[1:], cells, strict=True):
            own = [score for key, score in scores.items() if key[:2] == (operator, level)]
            assert f"{sum(own) / 3:.2f}" == cell.split("±")[0]
