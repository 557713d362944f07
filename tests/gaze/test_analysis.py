import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars import col

from benchmarks import gaze as benchmark
from praxigram import InputError, Study, analyze_gaze
from praxigram.gaze.looks import entropy
from tests.gaze.planted import PIXEL, corner_names, samples, scan, study_of, without


def measured(study, **options):
    measures = analyze_gaze(study, **options).measures
    return measures.runs.select(measures.names).row(0, named=True)


def withheld(study, **options):
    return dict(analyze_gaze(study, **options).withheld.select("measure", "code").rows())


def stay(*stays, rate=100, column="aoi"):
    """Signals from pairs of an area and the seconds spent in it."""
    names = [name for name, seconds in stays for _ in range(round(seconds * rate))]
    x = [100.0 + 300 * (ord(name[0]) % 4 if name else 5) for name in names]
    time = np.arange(len(names)) / rate
    return pl.DataFrame({"run": "r", "time": time, "gaze_x": x, "gaze_y": 50.0, column: names})


@pytest.mark.parametrize("rate", [30, 250, 1000])
def test_the_measures_are_those_that_were_planted(rate):
    one = scan(60, rate)
    found = measured(study_of(samples(one, aoi=corner_names(one), pupil=3.1)))
    assert found["saccade_rate"] == pytest.approx(len(one.shifts) / 60, rel=0.02)
    assert found["visit_rate"] == pytest.approx(len(one.shifts), rel=0.02)
    assert found["fixation_duration"] == pytest.approx(60 / len(one.shifts) - 0.04, rel=0.02)
    assert found["saccade_amplitude"] == pytest.approx(9, rel=0.02)
    assert found["aoi_entropy"] == pytest.approx(2, abs=0.02)
    assert found["transition_entropy"] == pytest.approx(0, abs=0.01)
    assert found["dwell_share_map"] == pytest.approx(0.25, abs=0.02)
    assert found["first_look_fuel"] == pytest.approx(one.shifts[0], abs=1 / 30)
    assert found["pupil_size"] == pytest.approx(3.1)


def test_a_free_choice_among_three_other_areas_has_its_known_entropy():
    one = scan(120, 60, order=np.random.default_rng(0).integers(1, 4, 400).cumsum() % 4)
    found = measured(study_of(samples(one, aoi=corner_names(one))))
    assert found["transition_entropy"] == pytest.approx(np.log2(3), abs=0.08)


def test_the_entropy_of_a_short_sequence_is_not_too_low():
    random = np.random.default_rng(0)
    assert np.mean([entropy(random.integers(0, 8, 20)) for _ in range(500)]) == pytest.approx(
        3, abs=0.05
    )


def test_dwell_visits_first_looks_and_transitions_are_as_counted_by_hand():
    stays = [(None, 0.5), ("a", 1), ("b", 0.03), ("a", 1), (None, 0.5), ("b", 2), ("a", 0.5)]
    result = analyze_gaze(Study(signals=stay(*stays)))
    assert result.areas.select("aoi", "dwell", "visits", "first_look").rows() == [
        ("a", 2.5, 2, 0.5),
        ("b", 2.03, 1, 3.03),
    ]
    assert result.transitions.select("from", "to", "count").rows() == [("a", "b", 1), ("b", "a", 1)]


def test_a_visit_lasts_through_a_blink_and_no_transition_is_counted_across_a_long_gap():
    signals = without(stay(("a", 3), ("b", 3)), (1, 1.195), (2.5, 3.495))
    result = analyze_gaze(Study(signals=signals))
    assert result.areas.select("aoi", "dwell", "visits").rows() == [("a", 2.3, 1), ("b", 2.5, 1)]
    assert result.transitions.is_empty()
    assert withheld(Study(signals=signals))["first_look_b"] == "gaze_lost"


def test_several_surfaces_are_areas_and_areas_coded_by_hand_need_no_position():
    on_surfaces = stay(("left", 3), ("right", 2), column="surface").with_columns(gaze_x=0.5)
    by_hand = stay(("left", 3), (None, 1), ("right", 2)).drop("gaze_x", "gaze_y")
    for signals, share in ((on_surfaces, 0.6), (by_hand, 0.5)):
        result = analyze_gaze(Study(signals=signals))
        assert result.areas.select("aoi", "dwell").rows() == [("left", 3), ("right", 2)]
        assert result.areas["share"][0] == pytest.approx(share)
        assert result.transitions["count"].to_list() == [1]
    events = analyze_gaze(Study(signals=on_surfaces)).events
    assert events.filter(kind="fixation")["surface"].to_list() == ["left", "right"]


def test_a_glance_off_the_surface_is_not_on_its_heat_map():
    surface = pl.when(~col("time").is_between(4, 5)).then(pl.lit("panel"))
    signals = samples(scan(10)).with_columns(surface=surface)
    far = pl.when(col("surface").is_null()).then(9e4).otherwise("gaze_x")
    result = analyze_gaze(study_of(signals.with_columns(gaze_x=far)))
    assert [(heat.surface, heat.x[-1] < 1000) for heat in result.heat_maps] == [("panel", True)]


def test_an_area_that_was_missed_has_no_dwell_unless_it_belongs_to_another_task():
    runs = [stay((area, 1)).with_columns(run=pl.lit(area)) for area in "abc"]
    areas = analyze_gaze(study_of(*runs, runs={"task": pl.Series(["t", "t", "u"])})).areas
    assert areas.select("run", "aoi", "dwell").rows() == [
        *(("a", "a", 1), ("a", "b", 0), ("b", "a", 0), ("b", "b", 1), ("c", "c", 1))
    ]


def test_the_quiet_eye_is_the_look_under_way_at_a_step_unless_a_gap_hides_it():
    signals = stay(*((name, 1.5 if name == "b" else 0.5) for name in "abcabcabcabca"))
    starts = [1.5, 4.0, 6.5, 9.0]
    steps = pl.DataFrame({"run": "r", "step": list("wxyz"), "start": starts, "x": 700, "y": 80})
    result = analyze_gaze(study_of(without(signals, (9.2, 9.4)), steps=steps))
    quiet = result.quiet_eye
    assert quiet["start"].to_list() == pytest.approx([0.5, 3, 5.5, 8], abs=0.01)
    assert quiet["duration"].to_list() == [pytest.approx(1.5, abs=0.015)] * 3 + [None]
    assert quiet["distance"].to_list() == [30] * 4
    assert result.measures.runs["quiet_eye"].item() == pytest.approx(1.5, abs=0.015)
    gappy = study_of(without(signals, (1.1, 1.3), (3.2, 3.4)), steps=steps)
    assert withheld(gappy)["quiet_eye"] == "gaze_lost"


@pytest.mark.parametrize("pixel", [PIXEL, None])
@pytest.mark.parametrize("known", ["pose", "speed"])
def test_the_heads_turning_is_taken_out_and_gives_the_scale(known, pixel):
    one = scan(30, 100)
    turn = 2 * np.pi * 0.6
    yaw, pitch = 12 * np.sin(turn * one.time), 5 * np.cos(turn * one.time)
    head = {"head_yaw": (yaw + 355) % 360, "head_pitch": pitch}
    if known == "speed":
        head = {"head_vx": np.gradient(yaw, one.time), "head_vy": np.gradient(pitch, one.time)}
    worn = samples(one._replace(x=one.x - yaw, y=one.y - pitch), **head)
    result = analyze_gaze(study_of(worn, pixel=pixel))
    assert result.events["kind"].value_counts(sort=True).rows() == [
        ("fixation", len(one.shifts) + 1),
        ("saccade", len(one.shifts)),
    ]
    assert result.measures.runs["saccade_amplitude"].item() == pytest.approx(9, rel=0.03)
    assert result.quality.select("scale", "head").row(0) == (
        "given" if pixel else "head",
        "removed",
    )


def test_the_head_is_left_alone_where_gaze_is_on_a_surface_and_no_pursuit_is_claimed_without_it():
    one = scan(20, 100)
    yaw = 12 * np.sin(4 * one.time)
    on_table = analyze_gaze(study_of(samples(one, head_yaw=yaw)))
    assert on_table.events.equals(analyze_gaze(study_of(samples(one))).events)
    scene = {"gaze_space": pl.lit("scene")}
    blind = analyze_gaze(study_of(samples(one._replace(x=one.x - yaw / 2)), runs=scene))
    assert "pursuit" not in blind.events["kind"]
    assert "gaze.head_unknown" in [fact.code for fact in blind.facts]


def test_the_trackers_own_events_are_used_only_when_asked():
    starts = np.arange(10.0)
    own = pl.DataFrame({"run": "r", "kind": "fixation", "start": starts, "end": starts + 0.95})
    signals = stay(*((name, 1) for name in "ababababab"))
    study = study_of(signals, signals.with_columns(run=pl.lit("bare")), tracker_events=own)
    result = analyze_gaze(study, events="tracker")
    assert result.events.select(own.columns).equals(own)
    assert result.events["aoi"].to_list() == list("ababababab")
    assert result.measures.runs["saccade_rate"].to_list() == [pytest.approx(0.93, abs=0.01), None]
    assert withheld(study, events="tracker")["saccade_rate"] == "no_tracker_events"
    assert "saccade" in analyze_gaze(study).events["kind"]
    left, right = own.with_columns(eye=pl.lit("left")), own[:3].with_columns(eye=pl.lit("right"))
    both = analyze_gaze(study_of(signals, tracker_events=right.vstack(left)), events="tracker")
    assert both.events.equals(result.events)
    assert "other_eye" in [omission.code for omission in both.omissions]
    with pytest.raises(InputError, match="none of the tracker's own events"):
        analyze_gaze(study_of(signals), events="tracker")


@pytest.mark.parametrize(
    ("signals", "code"),
    [
        (samples(scan(rate=15)), "slow_sampling"),
        (samples(scan(rate=60, noise=0.8)), "noisy_gaze"),
        (without(samples(scan()), (5, 25)), "gaze_lost"),
        (samples(scan()).filter(~col("time").is_between(5, 25)), "gaze_lost"),
        (samples(scan(2)), "little_gaze"),
    ],
)
def test_what_the_data_cannot_support_is_withheld_with_its_reason(signals, code):
    result = analyze_gaze(study_of(signals))
    assert "fixation_duration" not in result.measures.names
    assert withheld(study_of(signals))["fixation_duration"] == code
    assert code in [omission.code for omission in result.omissions]
    assert any("withheld" in sentence for sentence in result.findings)


def test_without_a_scale_the_unit_changes_nothing_and_saccades_have_no_size():
    pixels = samples(scan())
    shares = pixels.with_columns(col("gaze_x", "gaze_y") / 1024, run=pl.lit("shares"))
    result = analyze_gaze(study_of(pixels, shares, pixel=None))
    table = result.measures.runs.select(result.measures.names)
    assert table.row(0) == pytest.approx(table.row(1))
    assert table.columns == ["fixation_duration", "saccade_rate", "gaze_entropy"]
    assert result.events["amplitude"].count() == 0


def test_a_pupil_in_a_trackers_own_unit_is_not_set_beside_millimetres():
    study = study_of(samples(scan(5), pupil=3.0), samples(scan(5), "area", pupil=900.0))
    assert analyze_gaze(study).measures.runs["pupil_size"].to_list() == [3, None]
    alone = analyze_gaze(study_of(samples(scan(5), pupil=900.0))).measures["pupil_size"]
    assert (alone.unit, alone.by_tracker) == ("", True)


def test_the_order_of_rows_repeats_and_a_few_wild_samples_change_next_to_nothing():
    signals = samples(scan())
    plain = measured(study_of(signals))
    mixed = pl.concat([signals, signals[::7]]).sample(fraction=1, shuffle=True, seed=0)
    assert measured(study_of(mixed)) == plain
    wild = pl.when(pl.int_range(pl.len()) % 1000 == 500).then(1e6).otherwise("gaze_x")
    result = analyze_gaze(study_of(signals.with_columns(gaze_x=wild)))
    assert measured(study_of(signals.with_columns(gaze_x=wild))) == pytest.approx(plain, rel=0.02)
    assert result.heat_maps[0].x[-1] < 1000


def test_runs_without_gaze_or_with_a_restarted_clock_are_named():
    signals = samples(scan(10))
    twice = pl.concat([signals, signals]).with_columns(run=pl.lit("twice"))
    empty = without(samples(scan(1), "empty"), (0, 1))
    result = analyze_gaze(study_of(signals, twice, empty))
    assert {one.code: one.items for one in result.omissions} == {
        "no_gaze": ("empty",),
        "clock_restarts": ("part of the signals of run twice",),
    }
    marked = pl.DataFrame({"run": ["r", "twice"], "kind": "fixation", "start": 1.0, "end": 2.0})
    result = analyze_gaze(study_of(signals, twice, tracker_events=marked), events="tracker")
    assert [one.items for one in result.omissions if one.kind == "run"] == [("twice",)]


def test_gaze_in_shares_of_a_wide_picture_has_the_angles_that_it_has_in_pixels():
    one = scan(order=[0, 1, 0, 1, 2, 1])
    shares = samples(one, gaze_x=one.x / 32, gaze_y=one.y / 18)
    wide = measured(study_of(shares, pixel=24, runs={"gaze_aspect": 32 / 18}))
    assert wide == pytest.approx(measured(study_of(samples(one))))
    with pytest.raises(InputError, match="gaze_aspect of 0"):
        analyze_gaze(study_of(shares, runs={"gaze_aspect": 0.0}))


@given(st.integers(0, 10**6), st.integers(3, 200), st.sampled_from([0.002, 0.04, 2.0]))
def test_any_samples_give_a_result_whose_dwell_fits_the_recording(seed, count, step):
    random = np.random.default_rng(seed)
    x, y, head = random.standard_t(1, (3, count)).cumsum(axis=1)
    x[3:][random.random(count - 3) < random.random()] = np.nan
    time = np.cumsum(step * random.choice([0.1, 1, 1, 1, 50], count))
    columns = {"time": time, "gaze_x": x, "gaze_y": y, "head_vx": head, "pupil": np.abs(y)}
    signals = pl.DataFrame({"run": "r", "aoi": np.where(y > 0, "up", "down")} | columns)
    steps = pl.DataFrame({"run": "r", "step": "s", "start": random.uniform(-1, time[-1] + 1, 3)})
    result = analyze_gaze(Study(signals=signals.fill_nan(None), steps=steps))
    assert result.areas["share"].sum() == pytest.approx(1, abs=1e-5)
    assert result.areas["dwell"].sum() <= result.quality["length"].item() + 1e-5
    assert 0 <= result.quality["gaze_lost"].item() <= 1
    assert result.findings


def test_real_recordings_measure_alike_when_thinned_or_cut(data):
    signals = benchmark.lund_signals(data).filter(col("run").str.contains("img"))
    for damaged in (
        [benchmark.thinned(signals, 8)],
        [benchmark.thinned(signals, 16)],
        [benchmark.with_bursts(signals, 0.25, 0.4, seed) for seed in range(12)],
    ):
        moved = benchmark.shifts(signals, damaged, benchmark.PIXEL).filter(
            ~col("measure").str.contains("first_look|transition"), col("given") > 0.3
        )
        assert {"fixation_duration", "saccade_amplitude", "visit_rate"} <= set(moved["measure"])
        assert moved["change"].abs().max() < 6


def test_real_assemblies_that_lost_most_of_their_gaze_have_events_but_no_measures(data):
    result = analyze_gaze(data / "assembly")
    poor = result.quality.filter(col("gaze_lost") > 0.4)["run"].to_list()
    assert len(poor) > 380
    values = result.measures.runs.filter(col("run").is_in(poor)).select(result.measures.names)
    assert values.count().sum_horizontal().item() == 0
    assert (result.events["run"].n_unique(), len(result.heat_maps)) == (395, 6)
    assert "rough" in result.findings[0]
