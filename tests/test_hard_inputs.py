"""Inputs that break naive code. The values were computed apart from this library."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import reprobayes as rb
from reprobayes.models import CurvedNormal, GammaMean, Location, NormalCircle, Regression

Y = np.array([0.20, 0.45, 0.78, 1.28, 2.28])


def test_rstar_is_smooth_through_the_estimate():
    curve = rb.fit(GammaMean(), Y).curve("rstar")
    steps = np.outer([-1, 1], 10.0 ** -np.arange(3, 13)).ravel()
    slope = (curve(0.998 + 0.02) - curve(0.998 - 0.02)) / 0.04
    assert np.all(
        np.abs(curve(0.998 + steps) - 0.5450542 - slope * steps) < 5e-8 + 2e-3 * abs(steps)
    )
    assert np.abs(np.diff(curve(np.linspace(0.9, 1.1, 2001)), 3)).max() < 1e-9


@pytest.mark.parametrize(
    ("y", "shape", "method", "limits"),
    [
        ([1, 4], 2.394167, "rstar", (0.51806, 383255)),
        ([1, 4], 2.394167, "reference", (0.68607, 1.1174e9)),
        ([1e-12, 3e-7, 2e-4, 0.03, 0.4, 2.1], 0.098315, "rstar", (0.076558, 5497.1)),
        ([1, 2, 3], 5.37521, "rstar", (0.88448, 9.8017)),
    ],
)
def test_limits_however_far_out(y, shape, method, limits):
    fit = rb.fit(GammaMean(), y)
    assert fit.parameters["shape"] == pytest.approx(shape, rel=1e-5)
    assert_allclose(fit.curve(method).interval(), limits, rtol=5e-5)


def test_heavy_tails():
    fit = rb.fit(GammaMean(), [1, 4])
    assert fit.curve("reference")(1e4) == pytest.approx(0.053595, abs=1e-6)
    own = fit.posterior(lambda mean, shape: -np.log(mean) - np.log(shape))
    assert 0.03 < own(1e4) < 0.08
    upper = rb.fit(GammaMean(), [1, 100]).curve("rstar").interval()[1]
    assert upper == pytest.approx(8.1e21, rel=0.01)


def test_ties_are_allowed():
    interval = rb.fit(GammaMean(), [5, 5, 5, 5, 6]).curve("rstar").interval()
    assert_allclose(interval, (4.713, 5.771), atol=5e-4)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("name", ["gamma-mean", "normal-mean", "lognormal-mean"])
def test_extreme_units(name, unit):
    usual, scaled = (rb.fit(rb.models.BY_NAME[name](), Y * k).summary() for k in (1, unit))
    assert_allclose(scaled[["lower", "upper"]] / unit, usual[["lower", "upper"]], rtol=1e-7)


def test_a_huge_shape():
    values = np.array([-2, -1, 0, 1, 3])
    fit = rb.fit(GammaMean(), 1e8 + values)
    assert fit.parameters["shape"] == pytest.approx(3.378e15, rel=2e-4)
    table = fit.summary()[["lower", "upper"]] - 1e8
    assert_allclose(table.loc["rstar"], (-2.1496, 2.5496), atol=1e-4)
    student = stats.ttest_1samp(values, 0).confidence_interval()  # the gamma is now normal
    for method in "exact", "reference", "default":
        assert_allclose(table.loc[method], student, atol=1e-4)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 0, 2], "position 1 .* zero"),
        ([1, 2, -3], "position 2 .* negative"),
        ([np.nan, 1, 2], "position 0 .*NaN"),
        ([1, np.inf], "position 1 .*inf"),
        ([1, None, 2], "position 1"),
        (pd.Series([1, pd.NA, 2], dtype="Float64"), "position 1"),
        ([1, "a", 2], "position 1"),
        ([1, 2, "<0.2"], "position 2 .* censored"),
        (stats.CensoredData([1, 2], right=[3]), "censored"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), "masked"),
        ([3], "at least 2"),
        ([], "at least 2"),
        ([2, 2, 2], "all the values are equal"),
        ([[1, 2], [3, 4]], "one column"),
        ([1 + 1j, 2], "real numbers"),
        (np.ones(1_000_001), "limit"),
    ],
)
def test_bad_data_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        rb.fit(GammaMean(), y)


@pytest.mark.parametrize("name", rb.models.BY_NAME)
def test_input_is_neither_altered_nor_kept(name):
    y = Y.copy()
    expected = rb.fit(rb.models.BY_NAME[name](), pd.DataFrame({"y": Y})).curve("rstar").interval()
    fit = rb.fit(rb.models.BY_NAME[name](), y)
    assert np.array_equal(y, Y)
    y[:] = 7
    assert fit.curve("rstar").interval() == expected


def test_a_steep_weibull():
    fit = rb.fit(rb.models.WeibullShape(), [0.42, 0.61, 0.68, 0.72, 0.75, 0.77, 0.79, 0.8])
    assert fit.parameters == pytest.approx({"shape": 8.68641, "scale": 0.737091}, rel=1e-6)


def test_beyond_the_centre_of_curvature():
    fit, psi = rb.fit(CurvedNormal(0.5), [0, 0]), np.array([1, 2, 3, 5])
    assert_allclose(fit.curve("slr").deviate(psi), -np.sqrt([1, 4, 8, 16]))
    for method in "rstar", "new_jeffreys":
        with pytest.warns(rb.CurveWarning, match="two equal maxima") as caught:
            values = fit.curve(method)(psi)
        assert len(caught) == 1
        assert list(np.isnan(values)) == [False, True, True, True]


def test_a_curve_that_is_not_monotone():
    fit = rb.fit(NormalCircle(), [1, 0])
    assert fit.curve()(0.001) == pytest.approx(0.393, abs=5e-4)
    curve, radius = fit.curve("rstar"), np.geomspace(1e-6, 10, 999)
    assert curve(0.001) == pytest.approx(0.007, abs=5e-4)
    with pytest.warns(rb.CurveWarning, match="not monotone"):
        low, high = curve.interval()
    kept = radius[np.abs(curve(radius) - 0.5) <= 0.475]
    assert low <= kept.min() and kept.max() <= high < 1.02 * kept.max()


def test_an_empty_set():
    fit = rb.fit(NormalCircle(), [0.2, 0])
    assert fit.curve()(0) == pytest.approx(0.0198, abs=5e-5)
    with pytest.warns(rb.CurveWarning, match="empty"):
        assert np.isnan(fit.curve().interval()).all()
    assert "empty" in fit.summary().loc["exact", "note"]


def test_a_distant_circle():
    fit = rb.fit(NormalCircle(), [1e6, 0])
    for method in fit.methods:
        assert_allclose(fit.curve(method)(1e6 + np.array([0, 1])), stats.norm.sf([0, 1]), atol=1e-6)


@pytest.mark.parametrize(
    "model", [Location(stats.cauchy()), rb.Model(lambda m: stats.cauchy(m), {"m": 0})]
)
def test_two_equal_modes(model):
    fit = rb.fit(model, [-5, 5])
    assert abs(fit.estimate) == pytest.approx(np.sqrt(24))

    def mass(a):
        return integrate.quad(lambda m: stats.cauchy.pdf([-5, 5], m).prod(), a, np.inf)[0]

    for method in {"exact", "jeffreys"} & set(fit.methods):
        assert_allclose(
            fit.curve(method)([-6, 0, 4]),
            [1 - mass(6) / mass(0) / 2, 0.5, mass(4) / mass(0) / 2],
            atol=1e-6,
        )
    for method in "slr", "rstar":
        with pytest.raises(ValueError, match="multimodal"):
            fit.curve(method)


def test_distant_clusters_share_the_posterior():
    fit = rb.fit(Location(stats.cauchy()), [0, 0.1, 0.2, 1e4, 1e4 + 0.1, 1e4 + 0.2])
    assert fit.curve("exact")(5000) == pytest.approx(0.5, abs=1e-6)
    assert sum(fit.curve("exact").interval()) == pytest.approx(1e4 + 0.2, abs=1e-5)  # by symmetry


@pytest.mark.parametrize(
    "model",
    [
        Regression(np.ones((6, 1)), stats.t(1), 0),
        rb.Model(lambda m, s: stats.t(1, m, s), {"m": 2, "s": 1}, ["s"]),
    ],
)
def test_an_unbounded_likelihood(model):
    with pytest.raises(ValueError, match="unbounded"):
        rb.fit(model, [1, 1, 1, 1, 2, 5])


def test_an_improper_posterior_is_refused():
    for y in Y, np.random.default_rng(0).gamma(2, size=60):
        with pytest.raises(ValueError, match="improper"):
            rb.fit(GammaMean(), y).posterior(lambda mean, shape: -np.log(shape))


def test_priors_with_edges_and_spikes():
    y = np.array([1.0, 2.5, 2, 4])
    fit, psi = rb.fit(rb.models.NormalMean(), y), np.array([1.0, 2, 3, 5])

    def marginal(m, low, high):
        return integrate.quad(lambda s: stats.norm.pdf(y, m, s).prod(), low, high)[0]

    def above(a):
        return integrate.quad(marginal, a, 5, args=(0.8, 2))[0]

    def box(mean, sd):
        return stats.uniform.logpdf(mean, 0, 5) + stats.uniform.logpdf(sd, 0.8, 1.2)

    assert_allclose(fit.posterior(box)(psi), [above(a) / above(0) for a in psi], atol=1e-6)

    def spike(mean, sd):
        return stats.norm.logpdf(mean, 9, 0.001) + stats.norm.logpdf(sd, 3, 0.001)

    centre = 9 + 1e-6 * (y - 9).sum() / 9
    assert_allclose(
        fit.posterior(spike).interval(), stats.norm.interval(0.95, centre, 0.001), atol=1e-7
    )


def test_bad_requests():
    fit = rb.fit(GammaMean(), Y)
    for request, message in [
        (lambda: fit.curve("bayes"), "no such method"),
        (lambda: fit.curve().interval(95), "between 0 and 1"),
        (lambda: fit.curve()(-1), "outside the range"),
        (lambda: fit.curve()(np.nan), "outside the range"),
        (lambda: fit.summary(value=-1), "outside the range"),
        (lambda: fit.summary(value=1, alternative="both"), "two-sided"),
        (lambda: fit.posterior(lambda mean, rate: 0), "must take the parameters"),
        (lambda: fit.posterior(lambda mean, shape: np.nan * mean), "cannot be normalised"),
        (lambda: rb.fit(GammaMean, Y), "expected a model"),
        (lambda: rb.fit(CurvedNormal(1), Y), "exactly 2"),
        (lambda: rb.fit(NormalCircle(), Y).curve("new_jeffreys"), "infinite mass"),
        (lambda: Location(stats.expon()), "support depends"),
        (lambda: Location(stats.poisson(3)), "discrete"),
    ]:
        with pytest.raises(ValueError, match=message):
            request()


def test_the_ends_of_the_range():
    fit = rb.fit(GammaMean(), Y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for method in set(fit.methods) - {"wald"}:
            assert_allclose(fit.curve(method)([0, np.inf]), [1, 0], atol=1e-12)
