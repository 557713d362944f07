import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.stats.arrays import codes
from praxigram.stats.mixed import Ratios, Terms, fit_mixed


def deviations(fit):
    return [*np.sqrt(np.array(fit.ratios[:3]) * fit.variance), fit.variance**0.5]


def test_sleepstudy_is_lme4s(data):
    # lmer(Reaction ~ Days + (Days | Subject)), with lme4 2.0.6
    runs = pl.read_csv(data / "people/sleepstudy/sleepstudy.csv")
    days = runs["Days"].to_numpy() * 1.0
    terms = Terms(codes(runs["Subject"].to_numpy()), np.zeros(180, int), days[:, None], days)
    fit = fit_mixed(runs["Reaction"].to_numpy(), terms)
    assert fit.coefficients == pytest.approx([10.467, 251.405], abs=5e-4)
    assert fit.estimate(1).error == pytest.approx(1.546, abs=5e-4)
    assert deviations(fit) == pytest.approx([24.741, 5.922, 0, 25.592], abs=2e-3)
    assert fit.ratios.correlation == pytest.approx(0.066, abs=1e-3)


def test_machines_is_lme4s(data):
    # lmer(score ~ 0 + Machine + (1 | Worker/Machine))
    runs = pl.read_csv(data / "people/machines/Machines.csv")
    worker, machine = (codes(runs[name].to_numpy()) for name in ("Worker", "Machine"))
    terms = Terms(worker, machine, np.empty((54, 0)), cell=3 * worker + machine)
    fit = fit_mixed(runs["score"].to_numpy(), terms)
    assert fit.coefficients == pytest.approx([52.356, 60.322, 66.272], abs=5e-4)
    assert deviations(fit) == pytest.approx([4.781, 0, 3.730, 0.962], abs=6e-4)


def unbalanced(seed, groups=9, levels=4, rows=80):
    rng = np.random.default_rng(seed)
    group, factor = codes(rng.integers(0, groups, rows)), codes(rng.integers(0, levels, rows))
    x, cell = rng.integers(0, 6, rows) * 1.0, codes(group * levels + factor)
    effects = [rng.normal(size=rows)[code] for code in (group, group, cell)]
    y = effects[0] + (0.5 + effects[1] / 3) * x + effects[2] / 2 + factor + rng.normal(size=rows)
    return y, Terms(group, factor, x[:, None], x, cell)


def dense(terms, ratios):
    """The fixed effects' columns, and the covariance of the rows."""
    x, same = terms.slope, terms.group[:, None] == terms.group
    shared = ratios.correlation * (ratios.intercept * ratios.slope) ** 0.5
    covariance = same * (
        ratios.intercept + shared * (x[:, None] + x) + ratios.slope * np.outer(x, x)
    )
    covariance += np.eye(len(x)) + ratios.cell * (terms.cell[:, None] == terms.cell)
    columns = [terms.covariates, np.eye(terms.factor.max() + 1)[terms.factor]]
    columns += [np.eye(terms.group.max() + 1)[terms.group]] * terms.fixed_groups
    return np.hstack(columns), covariance


def restricted_deviance(y, terms, ratios):
    columns, covariance = dense(terms, ratios)
    contrasts = np.linalg.svd(columns)[0][:, np.linalg.matrix_rank(columns) :]
    inner, seen = contrasts.T @ covariance @ contrasts, contrasts.T @ y
    return np.linalg.slogdet(inner)[1] + len(seen) * np.log(seen @ np.linalg.solve(inner, seen))


@settings(max_examples=12)
@given(st.integers(0, 1000), st.booleans(), st.sampled_from([(9, 4), (25, 60)]))
def test_no_nearby_variances_are_likelier_by_the_dense_formula(seed, fixed, size):
    y, terms = unbalanced(seed, *size, rows=130)
    terms = Terms(*list(vars(terms).values())[:-1], fixed_groups=fixed)
    found = fit_mixed(y, terms).ratios
    best = restricted_deviance(y, terms, found)
    for name in ("slope", "cell", *["intercept"] * (not fixed)):
        for moved in (getattr(found, name) * 0.9, getattr(found, name) * 1.1 + 0.01):
            assert best < restricted_deviance(y, terms, found._replace(**{name: moved})) + 1e-3


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("size", [(9, 4, 80), (70, 90, 260)], ids=["dense", "sparse"])
def test_estimates_and_robust_errors_are_those_of_the_dense_formulas(fixed, size):
    y, terms = unbalanced(1, *size)
    terms = Terms(*list(vars(terms).values())[:-1], fixed_groups=fixed)
    ratios = Ratios(0.0, 0.2, 0.4) if fixed else Ratios(1.5, 0.2, 0.4, -0.3)
    columns, covariance = dense(terms, ratios)
    weighted = columns.T @ np.linalg.inv(covariance)
    solver = np.linalg.pinv(weighted @ columns, rcond=1e-11) @ weighted
    maker = np.eye(len(y)) - columns @ solver
    parts = np.array([solver[0] * (terms.group == one) for one in np.unique(terms.group)])
    parts = parts[np.abs(parts).sum(axis=1) > 1e-7]
    expected = parts @ maker @ covariance @ maker.T @ parts.T
    scale = np.diag(parts @ covariance @ parts.T) / np.diag(expected)
    scaled = expected * np.sqrt(np.outer(scale, scale))

    fit = fit_mixed(y, terms, ratios=ratios)
    robust = fit.robust_estimate(1)
    assert robust.value == pytest.approx(solver[0] @ y)
    assert robust.error**2 == pytest.approx(scale @ (parts @ maker @ y) ** 2)
    assert robust.df == pytest.approx(np.trace(scaled) ** 2 / (scaled**2).sum())
    assert fit.estimate(1).error ** 2 == pytest.approx(
        fit.variance * solver[0] @ covariance @ solver[0]
    )


def test_a_covariate_that_the_factor_determines_gets_no_estimate():
    y, terms = unbalanced(2)
    covariates = np.column_stack([terms.factor * 2.0, terms.slope])
    fit = fit_mixed(y, Terms(terms.group, terms.factor, covariates))
    alone = fit_mixed(y, Terms(terms.group, terms.factor, terms.covariates))
    assert np.isnan(fit.estimate(1).value)
    assert fit.estimate(0, 1).value == pytest.approx(alone.estimate(1).value)
