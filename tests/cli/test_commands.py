import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.cohorts import SEVEN, three_groups


def table(path):
    return pl.read_csv(path, schema_overrides={"run": pl.String}, infer_schema_length=None)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "praxigram", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "scipy", "numba", "altair", "pydantic", "vl_convert"}
    assert "profile" in done.stdout


def test_real_dwr_logs_give_the_expected_metrics_profiles_and_a_report(praxigram, data, tmp_path):
    praxigram("analyze", data / "dwr/export", "-o", tmp_path)
    expected = table(data / "dwr/expected_metrics.csv")
    metrics = table(tmp_path / "metrics.csv")
    found = expected.select("run").join(metrics, on="run", maintain_order="left")
    assert found[SEVEN].to_numpy() == pytest.approx(expected[SEVEN].to_numpy(), abs=1e-9)
    assert metrics.height + table(tmp_path / "excluded.csv").height == 253
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        assert b"host-0" not in path.read_bytes(), f"an address reached {path.name}"


def test_two_openmatb_logs_give_metrics_and_say_why_not_profiles(praxigram, data, tmp_path):
    assert "Too few runs" in praxigram("analyze", data / "openmatb", "-o", tmp_path)
    metrics = table(tmp_path / "metrics.csv")
    assert (metrics["reflexes"].count(), metrics["agility"].count()) == (2, 0)


def test_skillcraft_is_profiled_without_its_id(praxigram, data, tmp_path):
    players = data / "skillcraft/players.csv"
    praxigram("profile", players, "-o", tmp_path, "--algorithms", "sota", "--k", 3, "--no-report")
    results = json.loads((tmp_path / "results.json").read_text())
    assert "GameID" not in results["settings"]["profiles"]["columns"]
    assert any(finding.startswith("57 runs lack some") for finding in results["findings"])
    assert table(tmp_path / "assignments.csv").height == 3395
    assert not (tmp_path / "report.html").exists()


def test_tables_do_not_depend_on_the_number_of_workers(praxigram, tmp_path):
    three_groups()[0].write_csv(tmp_path / "class.csv")
    for jobs in "12":
        praxigram("profile", tmp_path / "class.csv", "-o", tmp_path / jobs, "--jobs", jobs)
    for path in (tmp_path / "1").iterdir():
        assert path.read_bytes() == (tmp_path / "2" / path.name).read_bytes(), path.name


def test_names_stay_text_in_the_page_and_in_csv_files(praxigram, tmp_path):
    names = pl.Series("Pilot", ["=1+1", "<script>x</script>", "007"] * 25)
    three_groups()[0].with_columns(names).write_csv(tmp_path / "class.csv")
    praxigram("profile", tmp_path / "class.csv", "--column", "operator=Pilot", "-o", tmp_path / "o")
    operators = table(tmp_path / "o/assignments.csv")["operator"]
    assert operators[:3].to_list() == ["'=1+1", "<script>x</script>", "007"]
    assert "<script>x" not in (tmp_path / "o/report.html").read_text()


def test_results_inside_the_input_folder_are_not_read_back(praxigram, tmp_path):
    three_groups()[0].write_csv(tmp_path / "class.csv")
    (tmp_path / "profiles.csv").write_text("my notes")
    for _ in range(2):
        assert "75 runs" in praxigram("profile", tmp_path, "-o", tmp_path, "--no-report")


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("", ["profile"], "empty"),
        ("run,time\na,1\n", ["metrics"], "kind"),
        ("run,time,kind\na,1,alert\na,soon,alert\n", ["metrics"], "line 3"),
        ("run,time,kind\na,1,alert\n", ["metrics", "--set", "window=3"], "window"),
        ("a,b\n1,2\n3,4\n", ["profile"], "Too few runs"),
        ("a,b\n1,2\n3,4\n", ["profile", "--k", "8-3"], "range such as 3-8"),
        ("a,b\n1,2\n3,4\n", ["profile", "--column", "Pilot"], "operator=Pilot"),
        ("operator,task,score\na,x,1\n", ["metrics"], "try `praxigram competency`"),
    ],
)
def test_bad_input_exits_with_2_and_its_cause(praxigram, tmp_path, text, arguments, cause):
    (tmp_path / "log.csv").write_text(text)
    assert cause in praxigram(*arguments, tmp_path / "log.csv", "-o", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_assign_keeps_its_model_when_writing_beside_it(praxigram, tmp_path):
    for name, seed in ("class", 0), ("new", 1):
        three_groups(seed=seed)[0].write_csv(tmp_path / f"{name}.csv")
    out = tmp_path / "out"
    praxigram("profile", tmp_path / "class.csv", "-o", out, "--no-report")
    praxigram("assign", out / "profiles.json", tmp_path / "new.csv", "-o", out)
    assert table(out / "assignments.csv")["nearest"].to_list() == [1] * 30 + [2] * 25 + [3] * 20
    assert (out / "profiles.json").exists()


def test_the_next_class_leaves_no_table_of_the_last_beside_its_own(praxigram, tmp_path):
    for name, seed in ("class", 0), ("new", 1):
        three_groups(seed=seed)[0].write_csv(tmp_path / f"{name}.csv")
    out = tmp_path / "out"
    praxigram("profile", tmp_path / "class.csv", "-o", out, "--no-report")
    first = {path.read_bytes() for path in out.glob("*.csv")}
    praxigram("assign", out, tmp_path / "new.csv", "-o", out, "--no-report")
    written = json.loads((out / "results.json").read_text())
    assert written["kept"] == ["profiles.json"]
    assert {path.name for path in out.glob("*.csv")} <= set(written["files"])
    assert {path.read_bytes() for path in out.rglob("*.csv")} > first


def test_published_crew_scores_give_the_expected_competencies(praxigram, data, tmp_path):
    published = data / "crew/published"
    for name, suite in ("b", []), ("a", ["--suite", "crew-wildfire-script"]):
        praxigram("competency", published / "scores.csv", *suite, "-o", tmp_path / name)
        expected = pl.read_csv(published / f"expected_bcs_map_{name}.csv")
        found = pl.read_csv(tmp_path / name / "bcs_stats.csv")[expected.columns]
        assert found["Behaviour"].equals(expected["Behaviour"])
        assert found[:, 1:].to_numpy() == pytest.approx(expected[:, 1:].to_numpy(), abs=1e-5)
        assert (tmp_path / name / "bcs_radar.png").read_bytes().startswith(b"\x89PNG")


def test_atari_names_the_games_without_a_reference(praxigram, data, tmp_path):
    scores, references = data / "atari/scores.csv", data / "atari/references.csv"
    options = "--references", references, "--resamples", 1000, "--no-report"
    praxigram("competency", scores, *options, "-o", tmp_path)
    lacking = set(pl.read_csv(scores)["task"]) - set(pl.read_csv(references)["task"])
    left_out = json.loads((tmp_path / "results.json").read_text())["left_out"]
    assert len(lacking) == 5
    assert {item for o in left_out if o["kind"] == "task" for item in o["items"]} == lacking


def test_real_assemblies_give_their_units_and_admit_the_confound(praxigram, data, tmp_path):
    said = praxigram("skill", data / "assembly", "-o", tmp_path)
    assert "Practice cannot be told from task" in said
    assert "falls with practice" not in said
    assert table(tmp_path / "units.csv").height == 3458
    left_out = json.loads((tmp_path / "results.json").read_text())["left_out"]
    assert sum(o["count"] for o in left_out if o["kind"] == "row") == 4


def test_times_alone_give_every_run_a_skill(praxigram, data, tmp_path):
    praxigram("skill", data / "cooking/raw", "-o", tmp_path, "--no-report")
    assert table(tmp_path / "skill.csv")["skill"].count() == 384


def test_an_export_without_steps_is_told_what_to_add(praxigram, data, tmp_path):
    said = praxigram("skill", data / "eye_trackers/pupil_core", "-o", tmp_path)
    assert "run, step, start and end" in said


def test_task_then_check_points_out_a_skipped_step(praxigram, tmp_path):
    rows = [f"{run},{step}" for run in range(12) for step in "abcd"]
    (tmp_path / "old.csv").write_text("\n".join(["run,step", *rows]))
    (tmp_path / "new.csv").write_text("Run;Step\nx;a\nx;c\nx;d\n")
    (tmp_path / "manual.csv").write_text("step\na\nb\nc\nd\n")
    model = tmp_path / "model"
    said = praxigram("task", tmp_path / "old.csv", "--manual", tmp_path / "manual.csv", "-o", model)
    assert "F 1.00" in said
    assert table(model / "edges.csv")["after"].to_list() == [*"abcd", "END"]
    praxigram("check", model / "task.json", tmp_path / "new.csv", "-o", tmp_path / "out")
    checks = table(tmp_path / "out/checks.csv")
    assert checks.select("expected_1", "mistake", "kind").rows() == [
        ("a", False, None),
        ("b", True, "order"),
        ("d", False, None),
    ]


def test_the_fish_are_modelled_despite_their_gaps(praxigram, data, tmp_path):
    praxigram("shape", data / "shapes/fish100", "--fps", 32, "-o", tmp_path, "--no-report")
    assert table(tmp_path / "modes.csv")["fraction"].sum() == pytest.approx(1, abs=1e-3)
    assert "speed" in table(tmp_path / "scales.csv")["parameter"]
