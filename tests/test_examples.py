import json
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))

# What each must print, which its simulation planted, and a file that it must write.
EXPECTED = {
    "agent_benchmark": ("beats reactive", "competency.csv"),
    "class_learning": ("the class improves in duration", "practice.csv"),
    "class_profiles": ("4 profiles", "report.html"),
    "compare_groups": ("The effect of group depends on test", "comparisons.csv"),
    "course_standard": ("meet the standard of Reflexes", "standard.csv"),
    "flock_shape": ("moves away from the driver", "report.html"),
    "live_guidance": ("Hold the cloth flat", "task.json"),
    "own_logs": ("ack_seconds (", "metrics.csv"),
    "people_and_agents": ("plan-follower (agent)", "aggregates.csv"),
    "rater_reliability": ("strict gives 1.0", "rater_agreement.csv"),
    "sewing_skill": ("skill-required", "report.html"),
    "task_check": ("skipped “lever”", "report.html"),
    "video_capture": ("2 touches at 2 hotspots", "steps.csv"),
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_finds_what_was_planted(example, tmp_path, monkeypatch, capsys):
    printed, written = EXPECTED[example.stem]
    monkeypatch.setattr(sys, "argv", [str(example), str(tmp_path)])
    runpy.run_path(str(example), run_name="__main__")

    assert printed in capsys.readouterr().out
    assert (tmp_path / written).is_file()
    summary = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    # The run that task_check checks is typed in, and so is not marked.
    assert summary["simulated"] == (example.stem != "task_check")
