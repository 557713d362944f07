"""The checks of specimens, their tables and replicates, and the shares of shape."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import InputError, Study, read
from praxigram.shapes import fit_shape
from praxigram.shapes.screening import screen
from tests.specimens import landmark_table, scattered

ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
WING = np.column_stack([3 * np.cos(ANGLES), np.sin(ANGLES) + 0.4 * np.cos(2 * ANGLES)]) + 9


def wings(count=30, seed=0):
    return WING + np.random.default_rng(seed).normal(0, 0.03, (count, 12, 2))


def fit(points, **columns):
    return fit_shape(Study(landmarks=landmark_table(points, **columns)))


def found(points, **columns):
    return fit(points, **columns).outliers.select("specimen", "reason", "landmarks").rows()


def test_each_error_of_digitising_is_named_and_set_aside():
    points = wings()
    points[1, 9:] = 0
    points[2, 9:] = points[2, 8]
    points[3:5, [2, 7]] = points[3:5, [7, 2]]
    points[5, 4] += 2
    points[6] = np.random.default_rng(0).permutation(points[6])
    points[7, 3] = np.nan
    assert sorted(found(points)) == [
        ("1", "half_digitised", "9, 10, 11"),
        ("2", "half_digitised", "8, 9, 10, 11"),
        ("3", "swapped_landmarks", "2, 7"),
        ("4", "swapped_landmarks", "2, 7"),
        ("5", "misplaced_landmark", "4"),
        ("6", "scrambled", None),
        ("7", "missing_landmark", "3"),
    ]
    sound = fit(np.delete(points, range(1, 8), axis=0))
    assert fit(points).modes["eigenvalue"].to_list() == pytest.approx(
        list(sound.modes["eigenvalue"])
    )


def test_rare_shapes_survive():
    points = wings()
    points[0, :, 1] *= 2
    points[1, :, 1] += 0.15 * (WING[:, 0] - 9) ** 2
    points[2:4, 0, 0] += 3
    points[4, 6, 0] -= 3
    result = fit(points, species=["lone" if at == 4 else "common" for at in range(30)])
    assert result.outliers["reason"].to_list() == ["rare_shape"] * 5
    assert result.scores.height == 30


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sets(st.integers(1, 29), max_size=15), st.integers(0, 99))
def test_up_to_half_may_be_mirror_images(flipped, seed):
    points = wings(seed=seed)
    points[list(flipped), :, 1] *= -1
    _, faults = screen(scattered(points, seed), np.zeros(30, bool))
    assert {(one.specimen, one.reason) for one in faults} == {
        (at, "mirror_image") for at in flipped
    }


def test_a_group_that_is_spelled_in_two_ways_is_pointed_out():
    study = Study(landmarks=landmark_table(wings(4), sex=["f", "F", "m", "m"]))
    assert "values of 'sex' 'F' and 'f' are spelled almost alike" in study.notes[0]


def test_landmarks_along_a_line_are_not_mirror_images():
    line = np.column_stack([np.arange(4.0), np.zeros(4)])
    assert (
        fit(line + np.random.default_rng(0).normal(0, [0.01, 0.2], (200, 4, 2)))
        .outliers.filter(pl.col("action") != "kept")
        .is_empty()
    )


def test_the_forewings_with_their_specimens(data):
    folder = data / "shapes/orthetrum_wings"
    result = fit_shape(read(folder / "orthetrum_forewing.tps", folder / "orthetrum_specimen.csv"))
    assert result.outliers["specimen"].str.strip_prefix("ORT").to_list() == [
        *("COE009", "JUL003", "JUL009", "PRU009", "TRI009", "TRI010")
    ]
    assert list(result.differences["share"]) == pytest.approx([0.2139, 0.0632], abs=5e-4)


def test_the_size_of_pupfish(data):
    shares = fit_shape(read(data / "shapes/pupfish")).shares
    assert shares["term"].to_list() == ["CS", "Sex", "Pop"]
    assert list(shares["share"]) == pytest.approx([0.2489, 0.2801, 0.1597], abs=5e-4)


def test_size_gets_no_own_share_for_what_sex_does():
    points, male = wings(60), np.arange(60) % 2
    points[:, 0, 0] += 0.4 * male
    size = np.exp(male + np.random.default_rng(1).normal(0, 0.3, 60))
    shares = fit(points * size[:, None, None], sex=np.array(["f", "m"])[male]).shares
    assert shares["share"][0] > 0.3
    assert shares["own_share"][0] < 0.02
    assert shares["own_share"][1] == pytest.approx(
        shares["share"][1] - shares["share"][0], abs=0.02
    )


def tps(points, ids):
    blocks = ("".join(f"{x:.4f} {y:.4f}\n" for x, y in shape) for shape in points)
    keys = (f"IMAGE=Wing{at}.JPG\nID={name}\n" for at, name in enumerate(ids))
    return "".join(f"LM=12\n{block}{key}" for block, key in zip(blocks, keys, strict=True))


@pytest.mark.parametrize("how", ["ind", "AnimalID", "fish", "names", "tps"])
def test_replicates_are_one_individual(how, tmp_path):
    owner = np.arange(8).repeat(4)
    points = wings(8)[owner] + np.random.default_rng(1).normal(0, 0.003, (32, 12, 2))
    sex = np.array(["f", "m"])[owner // 4]
    if how == "tps":
        (tmp_path / "a.tps").write_text(tps(points, [f"w{n}" for n in owner]))
        pl.DataFrame({"name": [f"w{n}" for n in owner], "sex": sex}).unique().write_csv(
            tmp_path / "a.csv"
        )
        study = read(tmp_path)
    elif how == "names":
        name = pl.format("w{}_rep{}", pl.col("specimen") // 4, pl.col("specimen") % 4)
        study = Study(landmarks=landmark_table(points, sex=sex).with_columns(specimen=name))
    else:
        study = Study(landmarks=landmark_table(points, sex=sex, **{how: owner}))
    result = fit_shape(study)
    assert (result.clusters, result.differences["differs"].to_list()) == (8, [False])


@pytest.mark.parametrize(
    "sheet",
    [
        "Specimen,sex\n002,m\n001,f\n009,f\n",
        "sex,ID\nm,2\nf,1\nf,9\n",
        "photo,sex\nwing1.jpg,m\nWING0,f\nwing9.jpg,f\n",
    ],
)
def test_a_table_of_specimens_is_joined_by_name(sheet, tmp_path):
    (tmp_path / "a.tps").write_text(tps(wings(3), ["001", "002", "003"]))
    (tmp_path / "about.csv").write_text(sheet)
    study = read(tmp_path)
    assert study.table("landmarks").columns == ["specimen", "landmark", "x", "y", "sex"]
    assert study.table("landmarks")["sex"].gather_every(12).to_list() == ["f", "m", None]
    assert study.omissions[0].items == ("about.csv, line 4",)
    assert "It has no row for 003." in study.notes[-1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,f\n1,m\n0,m\n", "line 2 and b.csv, line 4 give different"),
        ("p,f\nq,m\n", "name them alike"),
    ],
)
def test_a_table_of_specimens_that_does_not_fit_is_refused(rows, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    landmark_table(wings(3)).write_csv("a.csv")
    (tmp_path / "b.csv").write_text("specimen,sex\n" + rows)
    with pytest.raises(InputError, match=message):
        read("a.csv", "b.csv")
