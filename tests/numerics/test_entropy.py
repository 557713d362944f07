from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from praxigram import InputError
from praxigram.numerics import entropy_scales
from praxigram.numerics.entropy import eigen_entropy, entropy_grid, solver, weighting
from tests.entropy_problems import random_problem, sheep_columns

seeds = st.integers(0, 10**6)


def eigenvalues(base, extras, scales):
    values = np.hstack([base, extras * scales])
    return np.linalg.svd(values - values.mean(axis=0), compute_uv=False) ** 2 / (len(values) - 1)


def direct(base, extras, scales):
    return entropy(eigenvalues(base, extras, scales))


def correlated(seed=0, rows=60, width=4, extras=2):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, width + extras)) @ rng.normal(size=(width + extras,) * 2)
    return values[:, :width], values[:, width:]


def test_uncorrelated_extras_match_the_closed_form():
    noise = np.random.default_rng(0).normal(size=(40, 5))
    values = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(39) * [3, 2, 1, 500, 0.01]
    found = entropy_scales(values[:, :3], values[:, 3:])
    modes = np.exp(entropy([9, 4, 1]))
    assert found.scales == pytest.approx(np.sqrt(14 / modes) / np.array([500, 0.01]))
    assert found.shares == pytest.approx([1 / (modes + 2)] * 2)
    assert found.entropy == pytest.approx(np.log(modes + 2))
    assert found.iterations == 1


@pytest.mark.parametrize(("seed", "rows", "width"), list(product(range(3), (5, 60), (1, 9))))
def test_a_grid_search_never_wins(seed, rows, width):
    base, extras = correlated(seed, rows, width)
    found = entropy_scales(base, extras)
    grid = product(np.geomspace(0.01, 100, 21), repeat=2)
    best = max(entropy([eigenvalues(base, extras, scales) for scales in grid], axis=1))
    assert best <= found.entropy + 1e-9
    assert found.entropy == pytest.approx(direct(base, extras, found.scales))


@given(seeds)
def test_the_gap_closes_and_no_nearby_scales_are_better(seed):
    base, extras = random_problem(seed)
    found = entropy_scales(base, extras)
    assert found.converged
    assert found.base_share + found.shares.sum() == pytest.approx(1)
    assert found.entropy == pytest.approx(direct(base, extras, found.scales), abs=1e-9)
    for nudge in np.random.default_rng(seed).lognormal(0, 0.05, (5, len(found.scales))):
        assert direct(base, extras, found.scales * nudge) <= found.entropy + 2e-9


@given(seeds, st.integers(-200, 140), st.sampled_from([5, 60]))
def test_the_model_is_the_same_in_other_units(seed, power, rows):
    base, extras = correlated(seed, rows)
    units = np.array([10.0**power, -3.6])
    found, other = entropy_scales(base, extras), entropy_scales(base, (extras + 273) * units)
    assert other.shares == pytest.approx(found.shares, abs=1e-8)
    assert other.scales * np.abs(units) == pytest.approx(found.scales, rel=1e-5)


def test_the_gradient_and_curvature_match_central_differences():
    factor = np.random.default_rng(0).normal(size=(4, 5))
    factor /= np.r_[[np.linalg.norm(factor[:, :3])] * 3, np.linalg.norm(factor[:, 3:], axis=0)]
    sizes, shares, move = np.array([3, 1, 1]), np.array([0.5, 0.3, 0.2]), np.array([1, 2, -3])
    low, here, high = (
        entropy(np.linalg.svd(factor * np.sqrt(shares + step * move).repeat(sizes))[1] ** 2)
        for step in (-1e-4, 0, 1e-4)
    )
    point = solver._measure(factor, sizes, shares)
    assert point.marginals @ move == pytest.approx((high - low) / 2e-4, rel=1e-5)
    bend = move @ solver._curvature(point, sizes) @ move
    assert bend == pytest.approx((2 * here - high - low) / 1e-8, rel=1e-4)


def test_a_solver_cut_short_says_so_and_its_gap_still_holds(monkeypatch):
    best = entropy_scales(*correlated())
    monkeypatch.setattr(solver, "MOST_ITERATIONS", 1)
    early = entropy_scales(*correlated())
    assert not early.converged
    assert early.entropy < best.entropy <= early.entropy + early.gap


def test_constant_columns_are_named_and_change_nothing():
    base, extras = correlated()
    rounded = np.resize([0.3, 0.1 + 0.2], 60)
    found = entropy_scales(base, np.column_stack([np.full(60, 0.1), extras, rounded]))
    assert found.constant == (0, 3)
    assert found.scales[[0, 3]].tolist() == found.shares[[0, 3]].tolist() == [0, 0]
    assert found.scales[1:3] == pytest.approx(entropy_scales(base, extras).scales)


def test_duplicates_split_one_share_evenly():
    base, extras = correlated()
    once, twice = entropy_scales(base, extras), entropy_scales(base, extras[:, [0, 1, 1]])
    assert twice.shares == pytest.approx(once.shares[[0, 1, 1]] / [1, 2, 2], rel=1e-5)


def test_an_extra_that_repeats_the_first_mode_is_redundant():
    base, _ = correlated()
    score = np.linalg.svd(base - base.mean(axis=0))[0][:, :1]
    found = entropy_scales(base, score)
    assert found.redundant == (0,)
    assert found.entropy == pytest.approx(direct(base, score, 0), abs=1e-8)


@pytest.mark.parametrize("base", [None, np.empty((60, 0)), np.full((60, 3), 0.7)])
def test_without_a_varying_base_the_scaled_variances_average_one(base):
    extras = np.hstack(correlated())
    found = entropy_scales(base, extras)
    assert found.base_share == 0
    assert (extras * found.scales).var(axis=0, ddof=1).mean() == pytest.approx(1)
    assert found.entropy > direct(extras[:, :0], extras, 1 / extras.std(axis=0))


def test_nothing_to_scale():
    base, extras = correlated()
    assert entropy_scales(base, extras[:, :0]).entropy == pytest.approx(direct(base, extras, 0))
    assert entropy_scales(None, np.ones((5, 2))).constant == (0, 1)
    assert eigen_entropy(None, np.ones((5, 2)), [1, 1]) == 0


def test_a_group_shares_one_scale_however_it_is_turned():
    base, extras = correlated()
    found = entropy_scales(base, extras, groups=["place", "place"])
    turned = entropy_scales(base, extras @ [[0.6, 0.8], [-0.8, 0.6]], groups=[7, 7])
    assert turned.scales == pytest.approx([found.scales[0]] * 2)
    assert found.entropy >= max(direct(base, extras, s) for s in np.geomspace(0.1, 10, 50))


def test_rows_read_in_pieces_keep_their_drift():
    base, extras = correlated(rows=100_000)
    extras[:, 0] += np.linspace(1e9, 1e9 + 20, len(extras))
    assert eigen_entropy(base, extras, [1, 2]) == pytest.approx(direct(base, extras, [1, 2]))


def test_the_grid_has_an_axis_for_each_varied_column():
    base, extras = correlated()
    factors = [0, 0.5, 3]
    expected = np.array([[direct(base, extras, [2 * b, 5 * a]) for b in factors] for a in factors])
    assert entropy_grid(base, extras, [2, 5], (1, 0), factors) == pytest.approx(expected)
    assert entropy_grid(base, extras, [2, 15], 0, factors) == pytest.approx(expected[2])


def test_mfa_of_the_wines_matches_prince(data):
    wines = pl.read_csv(data / "shapes/wine/wine.csv", infer_schema_length=None)[:, 3:30].to_numpy()
    wines = wines / wines.std(axis=0)
    base, extras = wines[:, :5], wines[:, 5:]
    scales = weighting("mfa", base, extras, groups=np.repeat([1, 2, 3], [3, 10, 9]))
    values = eigenvalues(base, extras, scales) / eigenvalues(base, extras, 0)[0]
    assert values[:3] == pytest.approx([3.46195, 1.36677, 0.61543], abs=1e-5)


def test_the_real_sheep_match_a_separate_calculation(data):
    shape, extras = sheep_columns(data / "shapes/sheep_dog/tracks.csv.gz")
    assert entropy_scales(shape, extras).scales == pytest.approx([2.585, 3.283, 1.019], abs=2e-3)
    for name, expected in {"none": 1.8626, "zscore": 1.9069, "mfa": 1.9319}.items():
        scales = weighting(name, shape, extras)
        assert eigen_entropy(shape, extras, scales) == pytest.approx(expected, abs=1e-4)
    free = entropy_scales(None, np.hstack([shape, extras]))
    assert free.entropy == pytest.approx(2.297, abs=1e-3)
    assert free.iterations < 30


COLUMN = [[1.0], [2.0], [4.0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: entropy_scales(COLUMN, [[1], [np.nan], [2]]), r"extras\[1, 0\] is nan"),
        (lambda: entropy_scales([[1], [2], [-np.inf]], COLUMN), r"base\[2, 0\] is -inf"),
        (lambda: entropy_scales(COLUMN, COLUMN[:2]), "3 rows and the extras have 2"),
        (lambda: entropy_scales(COLUMN, [1, 2, 3]), "Reshape"),
        (lambda: entropy_scales(COLUMN, [["a"], ["b"], ["c"]]), "only numbers"),
        (lambda: entropy_scales(COLUMN, [[1], [2, 3], [4]]), "rows of one length"),
        (lambda: entropy_scales([[1]], [[2]]), "at least 2 rows"),
        (lambda: entropy_scales(None, np.eye(3, 1001)), "at most 1,000 extras"),
        (lambda: entropy_scales(COLUMN, COLUMN, groups=[0, 1]), "one label for each"),
        (lambda: eigen_entropy(COLUMN, COLUMN, [1, 2]), "one finite number"),
        (lambda: entropy_grid(COLUMN, COLUMN, [1], [0, 0], [1]), "different column numbers"),
        (lambda: weighting("pca", COLUMN, COLUMN), "zscore or mfa"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("seed", [111, 702, 1794])
def test_many_nearly_repeated_columns_converge_quickly(seed):
    assert entropy_scales(*random_problem(seed)).iterations < 20
