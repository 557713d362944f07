"""The user's measures, against values worked by hand and a plain loop."""

import polars as pl
import pytest
from hypothesis import given as drawing
from hypothesis import strategies as st

import praxigram
from praxigram.errors import InputError

SOURCE = '[[source]]\nfiles = "*.csv"\ntable = "events"\ncolumns = { time = "t", label = "e" }\n'
LOG = """\
t,e,lamp,speed
0,Ack,a,10
10,Alarm,a,20
12,Alarm,b,
16,Ack,a,30
20,Auto on,,
50,Auto off,,60
60,Alarm,a,
100,Ack,a,
110,Auto on,,
120,Turn,,5
"""
SPAN = '{ from = "Alarm", to = "Ack", within = 30 }'
AUTO = '{ from = "Auto on", to = "Auto off" }'


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ('count = "Alarm"', 3),
        ('count = ["Ack", "Auto *"]', 6),
        ('count = "Crash"', 0),
        ('count = "Alarm"\nwhere = "lamp == a"', 2),
        ('count = "*"\nwhere = "speed >= 30"', 2),
        ('rate = "Alarm"', 1.5),
        ('share = "Alarm"', 0.3),
        ('share = "Turn"\namong = "Ack"', 0.25),
        (f"time_in = {AUTO}", 40),
        (f"time_share = {AUTO}", 1 / 3),
        (f"response = {SPAN}", 4),
        ('response = { from = "Alarm", to = "Ack" }', 22),
        ('response = { from = "Alarm", to = "Ack", within = 30, by = "lamp" }', 6),
        (f"hits = {SPAN}", 1),
        (f"misses = {SPAN}", 2),
        (f"false_alarms = {SPAN}", 2),
        (f"hit_rate = {SPAN}", 1 / 3),
        ('mean = "speed"', 25),
        ('median = "speed"', 20),
        ('sd = "speed"', 475**0.5),
        ('min = "speed"', 5),
        ('max = "speed"', 60),
        ('sum = "speed"', 125),
        ('first = "speed"', 10),
        ('last = "speed"', 5),
        ('mean = "speed"\nwhere = "e == Ack"', 20),
    ],
)
def test_each_rule(given, rule, value):
    study = given(f"{SOURCE}[measures.mine]\n{rule}", {"a.csv": LOG})
    assert study.runs["mine"].item() == pytest.approx(value)


def test_a_run_without_the_event_counts_0_and_has_no_response_time(given):
    toml = f'{SOURCE}[measures.alarms]\ncount = "Alarm"\n[measures.delay]\nresponse = {SPAN}'
    study = given(toml, {"a.csv": LOG, "b.csv": "t,e,lamp,speed\n3,Turn,,\n"})
    assert study.runs.select("alarms", "delay").rows() == [(3, 4), (0, None)]


def test_time_in_steps(given):
    steps = "run,step,start,end\na,cut,0,4\na,sew,4,5\na,cut,6,8\nb,sew,0,1\n"
    study = given('[measures.cutting]\ntime_in = "cut"', {"steps.csv": steps})
    table = praxigram.compute_metrics(study).table
    assert table.select("cutting", "attention", "alerts").rows() == [
        (6, None, None),
        (0, None, None),
    ]


def test_text_in_a_summarised_column_is_refused(given):
    with pytest.raises(InputError, match="'lamp' holds 'a', which is no number"):
        given(f'{SOURCE}[measures.mine]\nmean = "lamp"', {"a.csv": LOG})


def by_a_loop(names, within):
    """Each response answers the latest alarm that is still open. Event n is at n seconds."""
    waiting, delays, unasked = [], [], 0
    for time, name in enumerate(names):
        if name == "Alarm":
            waiting.append(time)
        elif name == "Ack" and waiting and time - (asked := waiting.pop()) <= within:
            delays.append(time - asked)
        elif name == "Ack":
            unasked += 1
    mean = sum(delays) / len(delays) if delays else None
    return mean, len(delays), names.count("Alarm") - len(delays), unasked


@drawing(st.lists(st.lists(st.sampled_from(["Alarm", "Ack", "Turn"]), min_size=1), min_size=1))
def test_detections_agree_with_a_loop(tmp_path_factory, runs):
    rules = ("response", "hits", "misses", "false_alarms")
    span = '{ from = "Alarm", to = "Ack", within = 3 }'
    folder = tmp_path_factory.mktemp("runs")
    rows = [(str(at), t, name) for at, names in enumerate(runs) for t, name in enumerate(names)]
    pl.DataFrame(rows[::-1], ["run", "t", "e"], orient="row").write_csv(folder / "log.csv")
    (folder / "study.toml").write_text(
        SOURCE + "".join(f"[measures.{r}]\n{r} = {span}\n" for r in rules)
    )
    for run, *values in praxigram.read(folder).runs.select("run", *rules).rows():
        assert values == pytest.approx(by_a_loop(runs[int(run)], 3))


def test_an_event_that_is_no_input_is_no_step(given):
    files = {f"{name}.csv": LOG for name in "ab"}
    kinds = '[events]\nalert = "Alarm"\ninteraction = ["Ack", "Turn"]'
    result = praxigram.learn_task(given(SOURCE + kinds, files))
    assert set(result.steps["step"]) == {"Ack", "Turn"}
    unsorted = praxigram.learn_task(given(SOURCE, files))
    assert "Alarm" in unsorted.steps["step"]
    assert any("Every named event" in line for line in unsorted.findings)


def test_own_names_in_a_native_table(given):
    rows = (
        f"r{r},{30 * n + late},{name}\n"
        for r in "01"
        for n in range(4)
        for late, name in ((0, "Alarm"), (7, "Ack"))
    )
    files = {"events.csv": "run,time,kind\n" + "".join(rows)}
    with pytest.raises(InputError, match=r'alert = \["Alarm"\]'):
        given("", files)
    toml = f'[events]\nalert = "Alarm"\ninteraction = "Ack"\n[measures.delay]\nresponse = {SPAN}'
    table = praxigram.compute_metrics(given(toml, files)).table
    assert table.select("alerts", "interactions", "delay").rows() == [(4, 4, 7)] * 2


def test_a_column_of_the_users_gets_its_better_end_and_the_standard_is_kept(given):
    toml = '[measures.slips]\nbetter = "lower"\n[standard]\nrequire = "slips <= 2"\nlast = 3'
    rows = (f"{who},{n},{slips + n % 2}\n" for who, slips in (("a", 9), ("b", 1)) for n in range(4))
    study = given(toml, {"sheet.csv": "operator,trial,slips\n" + "".join(rows)})
    assert study.meanings["slips"].better == "lower"
    assert (study.standard.require, study.standard.last) == (("slips <= 2",), 3)
    scores = praxigram.score_competency(study).competency
    assert scores.sort("score")["operator"].to_list() == ["a", "b"]
