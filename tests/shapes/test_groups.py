import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import praxigram
from praxigram import Analysis, InputError, Study, read
from praxigram.report.sections import shape
from praxigram.shapes import fit_shape, load_shape
from praxigram.shapes.tracking import group_frames
from praxigram.simulation import simulate_herding

VERSION_1 = Path(__file__).parents[1] / "formats" / "shape-1.json"
"""Made from `simulate_herding()`. Never regenerate it: it stands for what users have saved."""


@pytest.fixture(scope="module")
def herd():
    return simulate_herding()


@pytest.fixture(scope="module")
def driven(herd):
    return fit_shape(herd, driver="dog")


def test_a_mode_shows_the_planted_link(driven):
    tie = "a closer driver, a faster group and a tighter group"
    assert any(tie in meaning.text for meaning in driven.meanings)
    assert any(f"{tie} go together" in finding.lower() for finding in driven.findings)
    near, far = driven.model.predict({"distance": [5, 15]}).extras["speed"]
    assert near > 1.5 * far
    assert "forecast" in driven.tables()


def test_the_real_sheep_give_the_known_scales_and_no_link_with_distance(data):
    sheep = read(data / "shapes/sheep_dog")
    result = fit_shape(sheep, driver="dog")
    assert result.entropy == pytest.approx(2.0245, abs=5e-5)
    assert_allclose(result.scales["scale"], [2.585, 3.283, 1.019, 1], rtol=5e-4)
    assert result.links.filter("supported").select("first", "second").rows() == [("speed", "area")]
    told = f"{result} {list(shape.sections(result, Analysis(sheep, (result,))))}"
    assert "a faster group and a looser group" in told
    assert "closer driver" not in told
    assert "cannot tell whether the group's speed or area depends on how near" in str(result)


@pytest.mark.parametrize("folder", ["shapes/fish100", "dwr/export"])
def test_groups_without_a_driver(data, folder):
    result = fit_shape(read(data / folder))
    assert result.model.names == ["speed"]
    assert result.motion is None
    assert result.scores["mode_1"].var() == pytest.approx(result.modes["eigenvalue"][0])


def test_the_modes_are_those_of_plain_pca_on_the_scaled_vectors(herd):
    result = fit_shape(herd, extras=["speed", "area"])
    frames = group_frames(herd)
    extras = (
        np.c_[np.hypot(*frames.velocity.T), frames.area] * result.scales["scale"][:2].to_numpy()
    )
    vectors = np.c_[frames.outline.reshape(-1, 40), extras]
    expected = np.linalg.eigvalsh(np.cov(vectors.T))[::-1]
    assert_allclose(result.modes["eigenvalue"][:20], expected[:20], rtol=1e-8)


def test_mirroring_equals_adding_the_mirrored_field(herd):
    tracks = (
        herd.table("tracks").filter(run="drive-1").select("run", "time", "id", "role", "x", "y")
    )
    both = pl.concat([tracks, tracks.with_columns(-pl.col("y"), run=pl.lit("image"))])
    mirrored = fit_shape(Study(tracks=tracks), driver="dog", mirror=True)
    doubled = fit_shape(Study(tracks=both), driver="dog")
    assert_allclose(mirrored.model.mean, doubled.model.mean, atol=1e-9)
    assert_allclose(mirrored.model.eigenvalues[:10], doubled.model.eigenvalues[:10], rtol=1e-4)


def test_a_column_of_runs_is_an_extra_and_runs_without_it_are_reported(herd):
    runs = herd.runs.with_columns(wind=pl.Series([None, 1, 2, 3, 4, 5, 6, 7]))
    result = fit_shape(Study(runs=runs, tracks=herd.table("tracks")), extras=["wind"])
    assert result.model.mean[-1] == pytest.approx(4)
    assert "drive-1" not in result.scores["run"]
    assert "1 run left out: it has no wind" in str(result)
    assert [omission.code for omission in result.omissions] == ["no_extra"]


def test_distance_needs_a_driver(herd):
    with pytest.raises(InputError, match="--driver"):
        fit_shape(herd, extras=["distance"])


def test_the_model_stands_when_the_motion_cannot_be_learned(herd):
    tracks = herd.table("tracks").filter(pl.col("time") < 6, run="drive-1")
    result = fit_shape(Study(tracks=tracks), driver="dog")
    assert result.motion is None
    assert result.omissions[-1].kind == "analysis"
    assert not result.links["supported"].any()


def test_a_model_is_the_same_after_saving(driven, tmp_path):
    (tmp_path / "shape.json").write_text(driven.documents()["shape.json"])
    assert load_shape(tmp_path / "shape.json").model_dump() == driven.model.model_dump()


def test_a_saved_model_of_version_1_still_predicts():
    model = load_shape(VERSION_1)
    near, far = model.predict({"distance": [5, 15]}).extras["speed"]
    assert near > 1.5 * far > 0
    # Release 0.2.0 rolls this file to the same place.
    rolled = model.dynamics.roll([np.subtract(model.dynamics.home, (6, 2))], times=[10])
    assert rolled["x", "y"].row(-1) == pytest.approx((61.119586, 30.882487))


def test_a_saved_model_of_version_2_still_follows_its_leader():
    dynamics = load_shape(VERSION_1.with_name("shape-2.json")).dynamics
    assert dynamics.behaviour == "following"
    leader = np.add(dynamics.home, (0, 20))
    assert np.hypot(*(leader - dynamics.roll([leader], times=[60])["x", "y"].row(-1))) < 5


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"mean": [1, 2]}, "must have 43 numbers"),
        ({"modes": [{"eigenvalue": 1, "change": [0] * 43}]}, "must change in some mode"),
        ({"alignment": {"reference": [1] * 40, "size": 1}}, "unit size"),
        ({"version": 3}, "later Praxigram"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    (tmp_path / "shape.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | damage))
    with pytest.raises(InputError, match=message):
        load_shape(tmp_path / "shape.json")


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [("extras", "scale", 1e240), ("modes", "eigenvalue", 1e-320), ("modes", "change", 1e110)],
)
def test_a_model_whose_numbers_would_overflow_is_refused(tmp_path, part, name, value):
    saved = json.loads(VERSION_1.read_text())
    first = saved[part][0]
    first[name] = [value, *first[name][1:]] if name == "change" else value
    (tmp_path / "shape.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="eigenvalue"):
        load_shape(tmp_path / "shape.json")


def test_the_response_comes_first(driven):
    assert driven.findings[0].startswith("The group moves away from the driver “dog”.")
    assert driven.findings[1].startswith("The group moves faster as the driver nears.")
    assert driven.findings[2].startswith("The group bunches up as the driver nears.")
    assert not any("nats" in one or "earlier frame" in one for one in driven.findings)


@pytest.mark.parametrize(
    ("bearing", "away", "answer"),
    [(np.pi, 2, "moves away from"), (0, -2, "moves towards"), (np.pi / 2, 0, "hardly moves away")],
)
def test_a_planted_speed_away_is_measured(bearing, away, answer):
    rng, time, rows = np.random.default_rng(0), np.arange(12.0), []
    for run in range(6):
        corners = rng.normal(size=(4, 2))
        places = [("sheep", *corner) for corner in corners - corners.mean(axis=0)]
        places.append(("dog", *(5 + run) * np.array([np.cos(bearing), np.sin(bearing)])))
        for who, (role, x, y) in enumerate(places):
            rows += [(run, who, role, t, x + 2 * t, y) for t in time]
    tracks = pl.DataFrame(rows, ["run", "id", "role", "time", "x", "y"], orient="row")
    result = fit_shape(Study(tracks=tracks), driver="dog", extras=[])
    assert result.response.bands["speed_away"].to_list() == pytest.approx([away] * 3, abs=1e-9)
    assert result.response.bands["distance_to"].to_list() == pytest.approx([6, 8, 10])
    assert "cannot tell" in result.findings[0]
    many = pl.concat(tracks.with_columns(run=pl.col("run") + 6 * copy) for copy in range(3))
    assert answer in fit_shape(Study(tracks=many), driver="dog", extras=[]).findings[0]


def test_tracks_too_short_for_a_simulator_say_so(herd):
    tracks = herd.table("tracks").filter(pl.col("time") < 6, run="drive-1")
    result = fit_shape(Study(tracks=tracks), driver="dog")
    assert (result.facts[-1].code, result.omissions[-1].code) == ("shape.no_simulator", "too_short")
    assert "at least 50 frames in a row" in result.findings[-1]


def test_a_handful_of_frames_is_refused(herd):
    tracks = herd.table("tracks").filter(pl.col("time") < 0.9, run="drive-1")
    with pytest.raises(InputError, match=r"have \d usable frames\. A model .* needs 20"):
        fit_shape(Study(tracks=tracks))


def test_a_handful_of_frames_is_still_measured_and_reported(tmp_path):
    corners = enumerate([(0, 0), (3, 0), (3, 3), (0, 3)])
    rows = [(who, t, x + 2.0 * t, y) for who, (x, y) in corners for t in range(12)]
    study = Study(tracks=pl.DataFrame(rows, ["id", "time", "x", "y"], orient="row"))
    praxigram.save(praxigram.analyze_study(study), tmp_path)
    means = pl.read_csv(next(tmp_path.rglob("group_runs.csv")))
    assert means["speed", "area", "polarisation"].row(0) == pytest.approx((2, 9, 1))
    assert "needs 20 usable frames, and the tracks have 11" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    assert not list(tmp_path.rglob("shape.json"))


def test_a_pair_is_given_no_area_and_no_share_of_milling():
    places = np.random.default_rng(0).normal(size=(60, 2)).cumsum(axis=0)
    rows = {"id": np.repeat(["a", "b"], 30), "time": np.tile(np.arange(30.0), 2)}
    tracks = pl.DataFrame(rows | {"x": places[:, 0], "y": places[:, 1]})
    said = " ".join(fit_shape(Study(tracks=tracks)).findings)
    assert "covers no area" in said
    assert "chance alone" in said
    assert "mills in" not in said


def test_an_unused_role_is_offered_as_the_driver(herd):
    assert "--driver dog" in fit_shape(herd).findings[-1]
