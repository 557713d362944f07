import numpy as np
import pytest

from benchmarks.calibration.noise import NOISES, RHO
from praxigram.stats.design import Design
from praxigram.stats.noise import _Series, _whitened, moderate_variances
from praxigram.stats.operators import OperatorModel


def test_whitening_is_that_of_the_dense_covariance():
    rng = np.random.default_rng(0)
    design = Design(np.repeat([0, 1, 2], [5, 2, 7]), rng.integers(0, 3, 14), np.arange(14.0))
    columns = np.vstack([rng.uniform(0.5, 2, 14), rng.normal(size=(2, 14))])
    series = _Series(design.operator, design.cell, columns)
    products, log_det = _whitened(series, np.array([0, 0.5]), np.array([0, 0.3, 2]))
    expected = 0
    for operator in range(3):
        rows = np.flatnonzero(design.operator == operator)
        own, cell = columns[:, rows], design.cell[rows]
        covariance = 0.5 ** np.abs(rows[:, None] - rows)
        covariance += 2 * np.outer(own[0], own[0]) * (cell[:, None] == cell)
        gram = own @ np.linalg.inv(covariance) @ own.T
        centred = gram - np.outer(gram[0], gram[0]) / gram[0, 0]
        assert products[:, 1, 2, operator] == pytest.approx(centred[[1, 1, 2], [1, 2, 2]])
        expected += np.linalg.slogdet(covariance)[1] + np.log(gram[0, 0])
    assert log_det[1, 2] == pytest.approx(expected)


@pytest.mark.parametrize(("noise", "rho"), [("normal", 0), ("autocorrelated", RHO)])
def test_a_planted_autocorrelation_is_recovered_beside_slopes_and_interactions(noise, rho):
    rng = np.random.default_rng(0)
    who, trial = (part.ravel() for part in np.indices((100, 20)))
    values = NOISES[noise](rng, (100, 20)).ravel() + rng.normal(size=(100, 3))[who, trial % 3]
    values += rng.normal(size=100)[who] * np.log1p(trial)
    model = OperatorModel(values, Design(who, trial % 3, trial * 1.0))
    assert model.noise.rho == pytest.approx(rho, abs=0.1)


def test_units_borrow_more_the_more_alike_they_are():
    rng, df, pool = np.random.default_rng(0), np.full(300, 5.0), np.zeros(300, int)
    squares = rng.chisquare(df)
    alike = moderate_variances(squares, df, pool)[1][0]
    # Variances from an inverse chi-squared distribution on 4 degrees of freedom.
    unlike = moderate_variances(squares / rng.chisquare(4, 300), df, pool)[1][0]
    assert alike > 20
    assert unlike == pytest.approx(5 + 4, abs=1)


def test_pools_borrow_nothing_from_each_other():
    variance, _, pooled = moderate_variances(
        np.array([2.0, 2, 200, 200, 0]), np.array([2.0, 2, 2, 2, 0]), np.array([0, 0, 1, 1, 2])
    )
    assert variance[:4] == pytest.approx([1, 1, 100, 100])
    assert np.isnan(pooled[4])
