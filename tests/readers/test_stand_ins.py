import pytest

from praxigram.errors import InputError
from praxigram.readers import read

ACTIONS = "Run,Student,Time,Label\n" + "".join(
    f"{name}1,{name},{time},{label}\n"
    for name in ("Ann", "Bo")
    for time, label in enumerate(("wash", "glove", "clean"))
)
EVENTS = ACTIONS.replace("\n", ",interaction\n").replace("Label,interaction", "Label,kind")
MODELS = "Model,Task,Seed,Score\nGPT,coast,0,0.75\nGPT,coast,1,1\nPPO,coast,0,0.5\n"


@pytest.fixture
def study(tmp_path):
    def of(*, columns=None, prefer=None, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        return read([tmp_path / f"{name}.csv" for name in files], columns=columns, prefer=prefer)

    return of


def noted(study, words):
    return any(words in note for note in study.notes)


def test_a_log_with_no_kind_is_events_or_steps(study):
    assert study(log=ACTIONS).events["label"].to_list()[:2] == ["wash", "glove"]
    advice = {"step": "Label", "start": "Time"}
    steps = study(log=ACTIONS, columns=advice).table("steps")
    assert steps.select("step", "start").rows()[:2] == [("wash", 0), ("glove", 1)]
    assert study(log=EVENTS).events.height == 6
    assert study(steps=ACTIONS, columns=advice).has("steps")


def test_a_kind_with_no_valid_value_is_the_wrong_column(study):
    with pytest.raises(InputError, match=r"log\.csv: the column taken as the kind is the wrong"):
        study(log=ACTIONS, columns={"kind": "Label"})
    with pytest.raises(InputError, match="Correct those rows"):
        study(log=ACTIONS.replace("wash", "alert"), columns={"kind": "Label"})


@pytest.mark.parametrize("word", ["Student", "pilot", "PLAYER"])
def test_people_are_the_operators_of_a_study_with_none(study, word):
    found = study(log=EVENTS.replace("Student", word), runs="run,grade\nAnn1,3\nBo1,4\n")
    assert found.runs.select("operator", "grade").rows() == [("Ann", 3), ("Bo", 4)]
    assert noted(found, f"so '{word}' in log.csv names them")


def test_people_neither_overrule_operators_nor_split_runs(study):
    given = study(log=EVENTS, runs="run,operator\nAnn1,A\nBo1,B\n")
    assert given.runs["operator"].to_list() == ["A", "B"]
    assert study(log=EVENTS.replace("Student", "Name")).runs["operator"].count() == 0
    team = study(log=EVENTS.replace("Bo1", "Ann1"))
    assert team.runs.select("run", "operator").rows() == [("Ann1", None)]
    assert noted(team, "--column operator=student")
    rivals = study(log=EVENTS, runs="run,student\nAnn1,Cy\nBo1,Bo\n")
    assert rivals.runs["operator"].to_list() == [None, None]


def test_model_is_the_operator_of_scores(study):
    beside = study(runs="run,operator,task\na,Ann,Coast\n", agents=MODELS)
    for found in (beside, study(scores=MODELS), study(agents=MODELS, prefer="scores")):
        assert found.table("scores")["operator"].to_list() == ["GPT", "GPT", "PPO"]
        assert noted(found, "so 'Model' names them")
    assert noted(study(agents=MODELS), "--column operator=model")
    assert study(agents=MODELS, columns={"operator": "model"}).has("scores")
    other = study(scores="Model,Agent,Task,Score\nGPT,A,t,1\n")
    assert other.runs["operator"].to_list() == ["A"]


def test_attempt_is_the_trial(study):
    sheet = study(sheet="Name,Attempt,Score\nAnn,1,62\nAnn,2,65\nBo,1,50\n")
    assert sheet.runs["trial"].to_list() == [1, 2, 1]
    assert noted(sheet, "'Attempt' in sheet.csv is the trial")


@pytest.mark.parametrize(
    "files",
    [
        {"runs": "run,attempt\na,1.5\nb,2\n"},
        {"runs": "run,attempt\na,1\n", "steps": "run,trial,step\na,7,wash\n"},
        {"steps": "run,attempt,step\na,1,wash\na,2,wash\n"},
    ],
    ids=["fractions", "a trial elsewhere", "retries within a run"],
)
def test_other_attempts_stay_as_they_are(study, files):
    assert "attempt" in study(**files).table(next(iter(files))).columns


def test_the_note_on_lookalike_tasks_says_where_they_are_matched(study):
    found = study(runs="run,operator,task\na,Ann,Coast\nb,ann,Coast\n", agents=MODELS)
    assert noted(found, "'Coast' and 'coast' are spelled almost alike, and count separately, exc")
    assert noted(found, "'Ann' and 'ann' are spelled almost alike, and count separately. If")


@pytest.mark.parametrize(
    ("header", "ids", "operators"),
    [
        ("Worker", "112233", 3),
        ("user_id", "aabbcc", 3),
        ("Worker", "123456", 0),
        ("Driver", "ynynyn", 0),
    ],
)
def test_a_sheets_recurring_people_are_its_operators(study, header, ids, operators):
    found = study(sheet=f"{header},Output\n" + "".join(f"{i},{n}.5\n" for n, i in enumerate(ids)))
    assert found.runs["operator"].drop_nulls().n_unique() == operators
