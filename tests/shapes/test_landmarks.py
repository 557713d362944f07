import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

from praxigram import InputError, Study, read
from praxigram.shapes import fit_shape
from praxigram.shapes.procrustes import superimposed
from tests.specimens import growing, landmark_table, scattered


def fit(points, *, options=None, **columns):
    study = Study(landmarks=landmark_table(points, **columns))
    return fit_shape(study, extras=list(columns), **(options or {}))


def test_salamander_eigenvalues_are_those_of_geomorph(data):
    modes = fit_shape(read(data / "shapes/geomorph/plethspecies.csv")).modes
    published = [2.720474e-4, 1.120524e-4, 1.084758e-4, 5.68924e-5]
    assert_allclose(modes["eigenvalue"][:4], published, rtol=1e-6)
    assert modes.height == 8


@pytest.mark.parametrize(
    ("group", "fractions"), [("gorf", [0.3483, 0.2293, 0.1126]), ("gorm", [0.4229, 0.1797, 0.1239])]
)
def test_gorilla_fractions(data, group, fractions):
    skulls = read(data / "shapes/skulls/apes.csv").table("landmarks").filter(group=group)
    assert_allclose(fit_shape(Study(landmarks=skulls)).modes["fraction"][:3], fractions, atol=5e-5)


def test_rats_with_their_age(data):
    rats = read(data / "shapes/skulls/rats.csv")
    result = fit_shape(rats, extras="AGE_days")
    assert result.scales.row(0)[1:] == pytest.approx((0.000553, 0.1065), rel=5e-4)
    assert result.entropy == pytest.approx(0.8194, abs=5e-5)
    assert fit_shape(rats, extras="age_days", scale="zscore").entropy == pytest.approx(0.0168, 3e-3)
    assert "age_days" in [one.name for one in result.meanings[0].tied]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([2, 3]), st.integers(-9, 9))
def test_place_size_rotation_and_units_do_not_matter(seed, dimensions, power):
    points, age = growing(dimensions=dimensions, seed=seed)
    plain, moved = fit(points, age=age), fit(scattered(points), age=age * 10.0**power)
    assert_allclose(moved.modes["eigenvalue"], plain.modes["eigenvalue"], rtol=1e-3, atol=1e-10)
    assert_allclose(moved.scales["share"], plain.scales["share"], atol=1e-5)
    assert plain.modes.height == {2: 2 * 7 - 4, 3: 3 * 7 - 7}[dimensions] + 1


def test_the_order_of_rows_does_not_matter():
    table = landmark_table(growing()[0])
    first = fit_shape(Study(landmarks=table))
    second = fit_shape(Study(landmarks=table.sample(fraction=1, shuffle=True, seed=1)))
    assert first.model == second.model
    assert_frame_equal(first.scores, second.scores)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_mirror_image_is_reflected_unless_it_is_to_be_kept(dimensions):
    points, _ = growing(dimensions=dimensions)
    plain = fit(points)
    points[5, :, 0] *= -1
    result = fit(points)
    assert_allclose(result.modes["eigenvalue"], plain.modes["eigenvalue"])
    assert "1 specimen is a mirror image of the others, and was reflected: 5." in result.findings
    assert fit(points, options={"keep_outliers": True}).scores["mode_1"].abs().arg_max() == 5


def test_incomplete_specimens_stray_landmarks_and_constants_are_reported():
    points, age = growing()
    points[3, 2, 0], age[4], points[6] = np.nan, np.nan, 1
    table = landmark_table(points, age=age, site=np.ones(40))
    stray = table.head(1).with_columns(landmark=pl.lit(77, pl.Int64))
    result = fit_shape(Study(landmarks=pl.concat([table[:-1], stray])), extras=["age", "site"])
    assert [omission.items for omission in result.omissions] == [
        ("landmark 77",),
        ("specimen 3", "specimen 39"),
        ("specimen 6",),
        ("specimen 4",),
        ("site",),
    ]
    assert result.scores.height == 36


def test_where_the_circle_is_cut_does_not_matter():
    points, age = growing()
    rotated, plain = fit(points, tilt_deg=(age - 50) % 360), fit(points, tilt=age)
    assert_allclose(rotated.modes["eigenvalue"], plain.modes["eigenvalue"], rtol=1e-5)
    guesses = rotated.model.predict({"tilt_deg": [350, -10]}).points
    assert_allclose(guesses[0], guesses[1])


def test_mirroring_equals_adding_the_relabelled_mirror_images():
    kite = np.array([[0, 3], [-1, 1], [1, 1], [-0.4, -1], [0.4, -1], [0, -4]])
    points = scattered(kite + np.random.default_rng(0).normal(0, 0.05, (20, 6, 2)))
    images = points[:, [0, 2, 1, 4, 3, 5]] * [-1, 1]
    mirrored, doubled = fit(points, options={"mirror": True}), fit(np.vstack([points, images]))
    assert_allclose(mirrored.modes["eigenvalue"], doubled.modes["eigenvalue"], rtol=1e-8)
    assert "1 with 2 and 3 with 4" in mirrored.findings[-1]


def test_noise_is_mixed_into_modes_but_tied_to_nothing():
    points, age = growing(200)
    result = fit(points, age=age, noise=np.random.default_rng(5).normal(size=200))
    assert "age" in [one.name for one in result.meanings[0].tied]
    assert not any(one.name == "noise" for meaning in result.meanings for one in meaning.tied)
    assert result.scales["share"][1] > result.scales["share"][0]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_new_specimens_are_projected_and_rebuilt_in_their_own_units(dimensions):
    points, age = growing(60, dimensions)
    points = scattered(points)
    study = Study(landmarks=landmark_table(points[:50], age=age[:50]))
    result = fit_shape(study, extras=["age", "centroid_size"])
    scores = result.model.project(points, {"age": age})
    assert_allclose(scores[:50], result.scores.select("^mode_.*$"), atol=1e-9)
    assert_allclose(scores[:50].var(axis=0, ddof=1), result.modes["eigenvalue"], atol=1e-12)
    rebuilt = result.model.reconstruct(scores)
    assert_allclose(rebuilt.extras["age"], age, rtol=1e-5)
    gaps = [np.linalg.norm(p[:, 0] - p[:, 3], axis=1) for p in (points, rebuilt.points)]
    assert_allclose(*gaps, rtol=1e-5)


@pytest.mark.parametrize("scale", ["entropy", "none", "zscore", "mfa"])
def test_prediction_is_regression_whatever_the_scales(scale):
    points, age = growing()
    mass = 1e9 * (age + np.random.default_rng(1).normal(0, 9, 40))
    model = fit(points, age=age, mass=mass, options={"scale": scale}).model
    line = np.polyfit(age, mass, 1)
    guess = model.predict({"age": [20, 70]})
    assert_allclose(guess.extras["mass"], np.polyval(line, [20, 70]))
    assert guess.deviations["mass"] == pytest.approx((mass - np.polyval(line, age)).std(ddof=1))
    assert np.abs(model.predict(points=scattered(points)).extras["age"] - age).mean() < 6


def test_samples_have_the_spread_of_the_data():
    points, age = growing()
    model = fit(points, age=age).model
    drawn = model.sample(4000, seed=1)
    assert drawn.extras["age"].std() == pytest.approx(age.std(ddof=1), rel=0.05)
    scores = model.project(drawn.points, drawn.extras)
    assert_allclose(scores.var(axis=0), model.eigenvalues, rtol=0.1)
    assert_allclose(drawn.points, model.sample(4000, seed=1).points)


def test_superimposing_turns_a_triangle_back():
    triangle = np.array([[-1.0, -1], [2, -1], [-1, 2]]) / 12**0.5
    rotated = 5 * triangle @ [[0, 1], [-1, 0]] + 3
    assert_allclose(superimposed(rotated[None], triangle)[0], triangle)


POINTS, AGE = growing()
TABLE = landmark_table(POINTS, age=AGE, sex=["f"] * 40)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            TABLE,
            {"extras": ["weight"]},
            "no extra parameter 'weight'. Use 'age' or 'centroid_size'",
        ),
        (TABLE, {"extras": ["sex"]}, "holds names, such as 'f'"),
        (TABLE.with_columns(age="x"), {"extras": ["age"]}, "several values for the specimen"),
        (TABLE, {"scale": "minmax"}, "no scale 'minmax'"),
        (TABLE, {"mirror": True}, "cannot be mirrored"),
        (TABLE, {"driver": "dog"}, "no tracks table"),
        (TABLE.head(14), {}, "needs 3 complete specimens"),
        (landmark_table(POINTS[:, :2]), {}, "needs 3 landmarks"),
        (landmark_table(scattered(POINTS[[0] * 5])), {}, "the same shape"),
    ],
)
def test_what_cannot_be_modelled_is_explained(table, options, message):
    with pytest.raises(InputError, match=message):
        fit_shape(Study(landmarks=table), **options)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda model: model.project(POINTS), "Give 'age' too"),
        (lambda model: model.project(POINTS[:, :5], {"age": 1}), r"an array of \(7, 2\)"),
        (lambda model: model.project(POINTS, {"age": [1, 2]}), "equally many"),
        (lambda model: model.predict({"mass": 1}), "no extra 'mass'"),
        (lambda model: model.predict({"age": np.nan}), "without gaps"),
        (lambda model: model.reconstruct(np.zeros(99)), "at most 11 scores"),
    ],
)
def test_a_model_explains_what_it_cannot_take(use, message):
    with pytest.raises(InputError, match=message):
        use(fit(POINTS, age=AGE).model)
