"""What must hold for any data."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import reprobayes as rb

quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)


@st.composite
def samples(draw, least=2):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    return np.exp(draw(st.floats(0.01, 2)) * rng.normal(size=draw(st.integers(least, 30))))


@pytest.mark.parametrize("name", rb.models.BY_NAME)
@quick
@given(y=samples(), level=st.floats(0.5, 0.999))
def test_curves_fall_and_limits_invert_them(name, y, level):
    fit = rb.fit(rb.models.BY_NAME[name](), y)
    psi = fit.estimate * np.exp(np.sinh(np.linspace(-3, 3, 31)) * fit.standard_error / fit.estimate)
    for method in fit.methods:
        curve = fit.curve(method)
        values = curve(psi)
        assert np.all(np.diff(values) <= 1e-10) and values[0] <= 1 and values[-1] >= 0, method
        for limit, expected in (curve.lower(level), level), (curve.upper(level), 1 - level):
            if 1e-300 < abs(limit) < np.inf:
                assert curve(limit) == pytest.approx(expected, abs=1e-8), method


@pytest.mark.parametrize(
    ("name", "power"),
    [
        ("gamma-mean", 1),
        ("gamma-shape", 0),
        ("normal-mean", 1),
        ("lognormal-mean", 1),
        ("weibull-shape", 0),
    ],
)
@quick
@given(y=samples(), exponent=st.floats(-100, 100))
def test_units_do_not_matter(name, power, y, exponent):
    model, unit = rb.models.BY_NAME[name](), 10.0**exponent
    usual, scaled = rb.fit(model, y), rb.fit(model, unit * y)
    psi = usual.estimate * np.exp(np.array([-2, 0, 1]) * usual.standard_error / usual.estimate)
    for method in usual.methods:
        assert_allclose(
            scaled.curve(method)(psi * unit**power),
            usual.curve(method)(psi),
            atol=1e-7,
            err_msg=method,
        )


@settings(quick, max_examples=5)
@given(y=samples(least=8))
def test_parameterisation_does_not_matter(y):
    """The Weibull in other coordinates, for log y, with the interest transformed."""
    model = rb.Model(
        lambda c, spread: stats.gumbel_l(c - spread, spread),
        {"c": 0, "spread": 1},
        ["spread"],
        lambda spread: -np.sqrt(spread),
    )
    other, usual = rb.fit(model, np.log(y)), rb.fit(rb.models.WeibullShape(), y)
    shape = usual.estimate * np.array([0.6, 1, 1.3])
    for method in set(other.methods) - {"wald"}:
        assert_allclose(
            other.curve(method)(-(shape**-0.5)),
            usual.curve(method)(shape),
            atol=1e-5,
            err_msg=method,
        )
