"""The paper's examples and the talk's circle, against values computed to 30 digits elsewhere."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import reprobayes as rb

REFERENCE = json.loads((Path(__file__).parent / "reference/paper_examples.json").read_text())
MODELS = {
    "welch_peers": rb.models.UnitRateGamma(),
    "gamma_shape": rb.models.GammaShape(),
    "gamma_mean": rb.models.GammaMean(),
    "curved_normal": rb.models.CurvedNormal(0.5),
    "circle": rb.models.NormalCircle(),
}


@pytest.mark.parametrize(
    ("example", "method"), [(name, m) for name in MODELS for m in REFERENCE[name]["curves"]]
)
def test_curves(example, method):
    case = REFERENCE[example]
    curve = rb.fit(MODELS[example], case["y"]).curve(method)
    assert_allclose(curve(case["psi"]), case["curves"][method], rtol=0, atol=1e-7)


@pytest.mark.parametrize("example", MODELS)
def test_estimate_and_rstar_there(example):
    case = REFERENCE[example]
    fit = rb.fit(MODELS[example], case["y"])
    assert fit.estimate == pytest.approx(case["estimate"], abs=1e-9)
    at_estimate = fit.curve("rstar")(fit.estimate)
    assert at_estimate == pytest.approx(case["rstar_curve_at_estimate"], abs=1e-8)


@pytest.mark.parametrize(
    ("example", "method", "log_prior"),
    [
        ("welch_peers", "jeffreys", lambda shape: np.log(trigamma(shape)) / 2),
        (
            "gamma_shape",
            "jeffreys",
            lambda shape, rate: np.log(shape * trigamma(shape) - 1) / 2 - np.log(rate),
        ),
        (
            "gamma_mean",
            "reference",
            lambda shape, mean: np.log(trigamma(shape) - 1 / shape) / 2 - np.log(mean),
        ),
        ("curved_normal", "jeffreys", lambda psi, lam: 0),
        ("circle", "jeffreys", lambda radius: np.log(radius)),
    ],
)
def test_a_readers_prior_gives_the_named_posterior(example, method, log_prior):
    case = REFERENCE[example]
    curve = rb.fit(MODELS[example], case["y"]).posterior(log_prior)
    assert_allclose(curve(case["psi"]), case["curves"][method], rtol=0, atol=1e-7)


def trigamma(x):
    from scipy.special import polygamma

    return polygamma(1, x)


def test_the_recommended_curve_is_exact_only_where_that_is_free_of_nuisance():
    chosen = {name: rb.fit(m, REFERENCE[name]["y"]).curve().name for name, m in MODELS.items()}
    assert chosen == dict.fromkeys(MODELS, "exact") | {"curved_normal": "rstar"}


@pytest.mark.parametrize(
    "errors",
    [stats.norm(1, 2), stats.cauchy(), stats.gumbel_r(), stats.skewnorm(4), stats.laplace()],
)
def test_location_posterior_is_the_p_value(errors):
    theta = np.array([-300, -4, -1, 0, 1.3, 2, 6, 500])
    fit = rb.fit(rb.models.Location(errors), [1.3])
    with np.errstate(all="ignore"):
        expected = errors.cdf(1.3 - theta)
    assert_allclose(fit.curve("exact")(theta), expected, atol=1e-12)
    assert_allclose(fit.curve("jeffreys")(theta), expected, atol=1e-7)


def test_negative_curvature_mirrors_the_reference():
    case = REFERENCE["curved_normal"]
    fit = rb.fit(rb.models.CurvedNormal(-0.5), [0, 0])
    for method, values in case["curves"].items():
        assert_allclose(1 - fit.curve(method)(-np.array(case["psi"])), values, atol=1e-7)


def test_without_curvature_every_method_is_normal():
    fit, psi = rb.fit(rb.models.CurvedNormal(0), [1, 2]), np.linspace(-2, 4, 13)
    for method in fit.methods:
        assert_allclose(fit.curve(method)(psi), stats.norm.cdf(1 - psi), atol=1e-7)


def test_rstar_is_bridged_under_sharp_curvature():
    fit = rb.fit(rb.models.CurvedNormal(20), [0, 0])
    psi = np.array([-0.02, -0.001, 0.001, 0.02, 0.04])
    assert_allclose(
        fit.curve("rstar").deviate(psi), -psi + np.log1p(-20 * psi) / 2 / psi, atol=1e-4
    )


@pytest.mark.parametrize("dimension", [1, 3, 10, 400])
def test_circle_in_any_dimension(dimension):
    y, radius = np.full(dimension, 25 / np.sqrt(dimension)), np.array([10.0, 16, 23, 24.5, 27])
    fit = rb.fit(rb.models.NormalCircle(), y)
    assert_allclose(fit.curve()(radius), stats.ncx2.cdf(625, dimension, radius**2), atol=1e-9)
    flat = fit.posterior(lambda radius: (dimension - 1) * np.log(radius))
    assert_allclose(flat(radius + 5), stats.ncx2.sf((radius + 5) ** 2, dimension, 625), atol=1e-7)
    r = 25 - radius
    expected = r + (dimension - 1) / 2 * np.log(radius / 25) / r
    assert_allclose(fit.curve("rstar").deviate(radius), expected, atol=1e-8)


def test_profile_table_holds_the_papers_closed_forms():
    y, alpha = np.array([1.0, 4]), np.array([0.5, 2, 6])
    fit = rb.fit(rb.models.GammaShape(), y)
    table = fit.profile(alpha)
    assert_allclose(table["rate"], alpha / y.mean())
    prior = np.sqrt(np.r_[alpha, fit.estimate] * trigamma(np.r_[alpha, fit.estimate]) - 1)
    prior /= np.r_[alpha, fit.estimate]
    assert_allclose(table["new_jeffreys"], prior[:3] / prior[3])


def test_metropolis_is_seeded_and_within_its_error():
    def log_density(x, y):
        return -(x * x + y * y / 4) / 2

    chain, psi = rb.metropolis(log_density, [0, 0], rng=1), np.array([-1.5, 0, 1])
    assert chain.draws.shape == (100_000, 2)
    assert np.all(np.abs(chain.survivor(psi) - stats.norm.sf(psi)) < 4 * chain.error(psi))
    assert np.all((chain.error(psi) > 0.001) & (chain.error(psi) < 0.01))
    assert np.array_equal(chain.draws, rb.metropolis(log_density, [0, 0], rng=1).draws)
    with pytest.raises(ValueError, match="finite at the start"):
        rb.metropolis(lambda x: -np.inf, 0)


@pytest.mark.parametrize("a", [0.125, 0.25, 0.375, 2])
def test_flat_prior_on_the_parabola_at_other_curvatures(a):
    curve = rb.fit(rb.models.CurvedNormal(a), [0, 0]).curve("jeffreys")
    for psi in -1, 0.5, 3:
        expected = stats.norm.expect(lambda lam, psi=psi: stats.norm.cdf(a * lam**2 / 2 - psi))
        assert curve(psi) == pytest.approx(expected, abs=1e-7)
