import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from praxigram import InputError
from praxigram.numerics import EntropyScaler, entropy_scales

VALUES = np.random.default_rng(0).normal(size=(80, 5)) * [0.5, 2, 1, 300, 100]
FRAME = pd.DataFrame(VALUES, columns=["heading", "x", "y", "east", "north"], index=range(5, 85))


@pytest.mark.filterwarnings("ignore:Estimator EntropyScaler does not inherit")
def test_scikit_learns_own_checks():
    results = estimator_checks.check_estimator(EntropyScaler(), on_skip=None, on_fail=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    # That check wants a TypeError for a cell that is no number.
    assert list(failed) == ["check_dtype_object"]
    assert isinstance(failed["check_dtype_object"], InputError)
    assert len(results) > 40


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_scikit_learns_checks_of_data_frames(check):
    with config_context():
        check("EntropyScaler", EntropyScaler())


@pytest.mark.parametrize("frame", [FRAME, pl.DataFrame(VALUES, list(FRAME))])
def test_names_choose_the_base_and_groups(frame):
    scaler = EntropyScaler(base=["x", "y"], groups=[["east", "north"]]).fit(frame)
    scales = entropy_scales(VALUES[:, 1:3], VALUES[:, [0, 3, 4]], groups=[0, 1, 1]).scales
    expected = (VALUES - VALUES.mean(axis=0)) * np.insert(scales, 1, [1, 1])
    assert pickle.loads(pickle.dumps(scaler)).transform(frame) == pytest.approx(expected)
    by_number = EntropyScaler(base=slice(1, 3), groups=[[-2, -1]])
    assert by_number.fit_transform(VALUES) == pytest.approx(expected)
    with pytest.raises(InputError, match="same order"):
        scaler.transform(FRAME.iloc[:, ::-1])


def test_a_grid_search_finds_that_the_heading_is_an_angle():
    cut = FRAME.assign(heading=FRAME["heading"] % (2 * np.pi))
    pipeline = make_pipeline(EntropyScaler(base=["x", "y"]), PCA(), LinearRegression())
    pipeline = clone(pipeline.set_output(transform="pandas"))
    search = GridSearchCV(pipeline, {"entropyscaler__angles": [None, "heading"]}, cv=3)
    search.fit(cut, FRAME["heading"])
    assert search.best_params_ == {"entropyscaler__angles": "heading"}
    assert search.best_score_ == pytest.approx(1)
    assert cut["heading"].min() >= 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": ["z"]}, "'z', which X lacks"),
        ({"angles": 5}, "from 0 to 4"),
        ({"base": [True, False]}, "which X lacks"),
        ({"base": slice("x", "y")}, "column numbers"),
        ({"groups": [0, 0, 1]}, "list of lists"),
        ({"base": "x", "groups": [["x", "y"]]}, "List it once"),
    ],
)
def test_a_bad_choice_of_columns_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        EntropyScaler(**options).fit(FRAME)


def test_imports_are_lazy_and_never_of_scikit_learn():
    code = (
        "import sys, praxigram.numerics as n; assert 'numpy' not in sys.modules;"
        "n.EntropyScaler().fit_transform([[1, 2], [3, 5], [4, 1]]);"
        "assert not {'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
