"""Other gamma samples, against the textbook formulas in multiple precision."""

from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

import reprobayes as rb

SAMPLES = [(2, 0.7), (3, 4.0), (8, 0.2), (40, 30.0), (400, 1.5)]


def sample(n, shape):
    return np.random.default_rng(n).gamma(shape, 3, n)


def probes(fit):
    return np.array(fit.curve("slr").interval(0.8) + fit.curve("slr").interval(0.2))


def solve_shape(c):
    return optimize.brentq(
        lambda a: np.log(a) - special.digamma(a) - c, 0.4 / c, 1.1 / c, xtol=1e-300
    )


def survivor(log_density, points, centre, scale):
    """On the log scale, by QUADPACK, in pieces that reach 1e15 standard errors."""
    top = log_density(centre)
    cuts = np.sort(np.r_[centre + scale * np.sinh(np.arange(-36, 37, 1.0)), points])
    pieces = [
        integrate.quad(lambda x: np.exp(log_density(x) - top), a, b, epsabs=1e-13)[0]
        for a, b in pairwise(cuts)
    ]
    return np.array([sum(pieces[np.searchsorted(cuts, x) :]) for x in points]) / sum(pieces)


@pytest.mark.parametrize(("n", "shape"), SAMPLES)
def test_rstar(n, shape):
    y = sample(n, shape)
    mean, spread = y.mean(), np.log(y.mean()) - np.log(y).mean()
    hat = solve_shape(spread)

    def loglik(a, mu):
        return n * (a * mp.log(a / mu) - mp.loggamma(a) + a * (mp.log(mean) - spread - mean / mu))

    def info(a):
        return mp.psi(1, a) - 1 / mp.mpf(a)

    def rstar(sign, drop, q):
        r = sign * mp.sqrt(2 * drop)
        return float(r + mp.log(q / r) / r)

    with mp.workdps(30):
        top = loglik(mp.mpf(hat), mp.mpf(mean))
        fit = rb.fit(rb.models.GammaMean(), y)
        for mu in probes(fit):
            a = mp.mpf(solve_shape(spread + mean / mu - 1 - np.log(mean / mu)))
            q = mp.sqrt(n * hat * info(hat) / info(a)) * (mean / mu - 1)
            expected = rstar(np.sign(mean - mu), top - loglik(a, mp.mpf(mu)), q)
            assert fit.curve("rstar").deviate(mu) == pytest.approx(expected, abs=1e-7)
        fit = rb.fit(rb.models.GammaShape(), y)
        for a in probes(fit):
            q = (hat - a) * mp.sqrt(n * info(hat) * a / hat)
            expected = rstar(np.sign(hat - a), top - loglik(mp.mpf(a), mp.mpf(mean)), q)
            assert fit.curve("rstar").deviate(a) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("n", "shape"), SAMPLES)
@pytest.mark.parametrize(("method", "power"), [("jeffreys", 0), ("reference", -0.5)])
def test_posteriors(n, shape, method, power):
    """Given the shape, nαȳ/μ is Gamma(nα), so both posteriors are integrals over the shape."""
    y = sample(n, shape)
    spread = np.log(y.mean()) - np.log(y).mean()

    def log_marginal(x):
        a = np.exp(x)
        likelihood = special.gammaln(n * a) - n * special.gammaln(a) - n * a * (np.log(n) + spread)
        return likelihood + np.log(a * special.polygamma(1, a) - 1) / 2 + (1 + power) * x

    centre = np.log(solve_shape(spread))
    x = np.linspace(centre - 60 / n - 12 / np.sqrt(n), centre + 8 / np.sqrt(n) + 0.2, 40_001)
    weight = np.exp(log_marginal(x) - log_marginal(centre))
    below = integrate.cumulative_simpson(weight, x=x, initial=0)
    chosen = np.searchsorted(below, below[-1] * np.array([0.01, 0.3, 0.9, 0.999]))
    curve = rb.fit(rb.models.GammaShape(), y).curve(method)
    assert_allclose(curve(np.exp(x[chosen])), 1 - below[chosen] / below[-1], atol=1e-7)

    fit, total = rb.fit(rb.models.GammaMean(), y), n * np.exp(x)
    for mu in probes(fit):
        expected = np.average(special.gammainc(total, total * y.mean() / mu), weights=weight)
        assert fit.curve(method)(mu) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("n", "shape"), SAMPLES)
def test_new_jeffreys_for_the_mean(n, shape):
    y = sample(n, shape) / sample(n, shape).mean()
    spread, hat = -np.log(y).mean(), solve_shape(-np.log(y).mean())

    def log_density(t):
        if t < -30:
            return -np.inf
        c = spread + np.expm1(-t) + t
        a = solve_shape(c)
        bend = (1 - np.exp(-t)) ** 2 + hat * special.polygamma(1, hat) - 1
        prior = np.log((a * special.polygamma(1, a) - 1) / bend) / 2
        return n * (a * np.log(a) - a - special.gammaln(a) - a * c) + prior

    fit = rb.fit(rb.models.GammaMean(), y)
    expected = survivor(log_density, np.log(probes(fit)), 0, fit.standard_error)
    assert_allclose(fit.curve("new_jeffreys")(probes(fit)), expected, atol=1e-7)


def characteristic_tail(log_cf, x, scale):
    """Pr(X > x), by Gil-Pelaez's formula: another route than the library's."""
    part = integrate.quad(
        lambda w: np.exp(log_cf(w / scale) - 1j * w * x / scale).imag / w, 0, 400, limit=2000
    )
    return 0.5 + part[0] / np.pi


@pytest.mark.parametrize(("n", "shape"), [(12, 0.2), (40, 30.0), (400, 1.5)])
def test_exact_shape(n, shape):
    y, lg = sample(n, shape), special.loggamma
    fit = rb.fit(rb.models.GammaShape(), y)

    def log_h(s):
        return n * s * np.log(n) + n * lg(s) - lg(n * s)

    for a in probes(fit):
        t = n * (np.log(y.mean()) - np.log(y).mean())
        expected = characteristic_tail(lambda w, a=a: log_h(a - 1j * w) - log_h(a), t, t / n**0.5)
        assert fit.curve("exact")(a) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("n", "shape"), SAMPLES)
def test_exact_unit_rate(n, shape):
    y, lg = sample(n, shape), special.loggamma
    fit = rb.fit(rb.models.UnitRateGamma(), y)
    for a in probes(fit):
        scale = np.sqrt(n * special.polygamma(1, a))
        tail = characteristic_tail(
            lambda w, a=a: n * (lg(a + 1j * w) - lg(a)), np.log(y).sum(), scale
        )
        assert fit.curve("exact")(a) == pytest.approx(1 - tail, abs=1e-7)


@pytest.mark.parametrize(("n", "shape"), [(2, 0.7), (3, 4.0), (8, 0.2), (40, 30.0), (400, 1.5)])
def test_exact_mean(n, shape):
    """With h inverted afresh at each node, and v itself as the variable of integration."""
    y = sample(n, shape) / sample(n, shape).mean()
    fit, spread = rb.fit(rb.models.GammaMean(), y), -np.log(y).mean()
    mu = probes(fit)[1]
    total = spread + 1 / mu - 1 + np.log(mu)
    ends = [optimize.brentq(lambda v: np.expm1(v) - v - total, 0, e, xtol=1e-15) for e in (-1e3, 9)]
    a = solve_shape(total)

    def h(t):
        if n == 2:
            return 1 / np.sqrt(-np.expm1(-t))
        with mp.workdps(40):
            s0 = mp.mpf(solve_shape(t / n))

            def term(w):
                s = s0 * (1 + 0.5j * w) ** 2
                exponent = s * t + n * s * mp.log(n) + n * mp.loggamma(s) - mp.loggamma(n * s)
                return (mp.exp(exponent - base) * (1 + 0.5j * w)).real * s0

            base = n * a * (total + mp.log(n)) + n * mp.loggamma(a) - mp.loggamma(n * a)
            step = 0.4 / np.sqrt(n)
            return float(sum(term((k + 0.5) * step) for k in range(45)))

    def mass(end):
        """From the end to the observed v, with v − end a square to absorb the singularity."""
        x, w = special.roots_legendre(24 if n < 100 else 60)
        x = (x + 1) / 2
        v = end + (-np.log(mu) - end) * x * x
        values = [h(n * (total - np.expm1(u) + u)) for u in v]
        return abs(-np.log(mu) - end) * np.sum(w * x * values)

    low, high = map(mass, ends)
    assert fit.curve("exact")(mu) == pytest.approx(low / (low + high), abs=1e-7)


def test_exact_shape_for_two_values_is_a_beta_probability():
    alpha = np.geomspace(1e-3, 300, 9)
    curve = rb.fit(rb.models.GammaShape(), [9, 11]).curve("exact")
    assert_allclose(curve(alpha), stats.beta.cdf(0.99, alpha, 0.5), atol=1e-9)


@pytest.mark.parametrize("model", ["GammaMean", "GammaShape", "UnitRateGamma", "WeibullShape"])
def test_exact_and_rstar_meet_in_a_large_sample(model):
    fit = rb.fit(getattr(rb.models, model)(), sample(200_000, 2.0))
    psi = fit.estimate + fit.standard_error * np.array([-2, -0.1, 0, 1])
    assert_allclose(fit.curve("exact")(psi), fit.curve("rstar")(psi), atol=1e-7)
