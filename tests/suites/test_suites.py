import polars as pl
import pytest

from praxigram import InputError
from praxigram.suites import load_suite, suite_for


@pytest.mark.parametrize(
    ("name", "column"), [("crew-wildfire", "B"), ("crew-wildfire-script", "A")]
)
def test_shipped_suites_hold_the_published_levels(data, name, column):
    suite = load_suite(name)
    for level in pl.read_csv(data / "crew/published/levels.csv").iter_rows(named=True):
        task = suite.task(level["legacy_name"].upper())
        assert (task.kind, task.target, task.agents) == tuple(
            level[key] for key in ("kind", "target", "agents")
        )
        tested = [code for code, b in suite.behaviours.items() if level["level"] in b.tasks]
        assert tested == level[f"behaviours_map{column}"].split()


def test_crew_is_recognised_only_by_enough_of_its_names():
    assert suite_for(["Level_6", "Level_7"]).name == "crew-wildfire"
    assert suite_for(["Scout_Fire_small", "a", "b"]).name == "crew-wildfire"
    assert suite_for([f"level_{n}" for n in range(1, 30)]) is None


def test_a_file_can_extend_a_shipped_suite(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "crew-wildfire"\n[tasks.Extra]\ntarget = 4')
    suite = load_suite(tmp_path / "mine.toml")
    assert (suite.name, len(suite.tasks), suite.is_baseline("do_nothing")) == ("mine", 18, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tasks.a]\ntarget = 1,5", "line 2"),
        ("[tasks.a]\ntraget = 1", "no 'tasks.a.traget'"),
        ("[tasks.a]\n[tasks.b]\naliases = ['A']", "names two tasks"),
        ("[tasks.a]\n[behaviours.X]\ntasks = ['b']", "lists 'b', which is no task"),
        ("", "tasks is missing"),
    ],
)
def test_a_faulty_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_suite(tmp_path / "s.toml")


@pytest.mark.parametrize("name", ["x" * 5000, "a\0b"], ids=["long", "nul"])
def test_a_name_that_no_file_can_have_is_no_suite(name):
    with pytest.raises(InputError, match="There is no suite"):
        load_suite(name)
