"""The paper's three gamma examples: §4, §6.2 and §6.4.

With shape α, mean μ, v = log(ȳ/μ) and the spread D = log ȳ − mean log y, the log-likelihood is
n{K(α) − α(D + eᵛ − 1 − v)}. Written so, it is accurate for any shape and in any units.
"""

from typing import Any

import numpy as np
from scipy import special

from ..numerics.arrays import Array, Batched, matrix, vector
from ..numerics.lattice import log_integral
from ..numerics.special import excess, k0, k1, k2, log_shape, tabulate
from . import gamma_exact
from .base import Family, LogPrior, Samples, diagonal
from .data import relative_logs
from .modes import climb


def _draw_logs(shape: Array, n: int, rng: np.random.Generator) -> Array:
    """Logarithms of unit-rate gamma variables, which for small shapes would themselves be 0."""
    size = len(shape), n
    return np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape


def _shape_direction(log_alpha: Array, v: Array) -> Array:
    """(3.5): ∂ log y/∂ log α at a fixed mean and quantile, where v = log(y/μ)."""
    alpha, log_x, rise = np.exp(log_alpha), log_alpha + v, excess(v)
    x, shape = np.broadcast_arrays(np.exp(log_x), alpha)
    needed = (log_x > -29) & (shape < 1e6)
    upper = needed & ((x > shape + 3) | (shape < 1e-3))
    lower = needed & ~upper
    steps, tails = np.exp([[1e-5], [-1e-5]]), np.zeros((2, *x.shape))
    tails[:, lower] = special.gammainc(shape[lower] * steps, x[lower] * steps)
    tails[:, upper] = special.gammaincc(shape[upper] * steps, x[upper] * steps)
    tails = np.log(tails)
    slope = (tails[0] - tails[1]) / np.where(upper, 2e-5, -2e-5)
    usual = slope * np.exp(tails.mean(0) - k0(log_alpha) + alpha * rise)
    near_zero = special.digamma(1 + alpha) - log_x - 1  # there F(y) ∝ y^α
    extreme = np.nan_to_num(-rise / np.expm1(v))  # there a tail's log is about −α(eᵛ − 1 − v)
    return np.select([log_x <= -29, tails.min(0) < -600], [near_zero, extreme], usual)


class UnitRateGamma(Family):
    """Gamma(α, 1), the scalar example of §4. The interest is the `shape` α."""

    parameters = positive = ("shape",)
    interest = "shape"
    sizes = 1, 1_000_000
    positive_data = exponential = True
    exact = "deviate"

    def summarise(self, y: Array) -> Samples:
        return self._from_logs(np.log(y))

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        return self._from_logs(_draw_logs(truth["shape"], n, rng))

    def _from_logs(self, x: Array) -> Samples:
        mean = x.mean(-1)
        start = np.where(mean > -2, np.logaddexp(mean, np.log(0.5)), -np.log(-mean))[:, None]
        zero = np.zeros((1, 1))
        s = Samples(x.shape[1], theta=start, origin=zero, frame=diagonal(1), x=x, mean_log=mean)
        return Samples(s.n, **s.fields | {"theta": climb(self, s, start[None])[0]})

    def loglik(self, theta: Array, s: Samples) -> Array:
        t, m = theta[..., 0], s.mean_log
        # α mean log y − log Γ(α); for large data, less a constant that would swamp it.
        large = k0(t) - np.exp(t) * excess(m - t)
        return s.n * np.where(m > 0, large, k0(t) + np.exp(t) * (m - t + 1))

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        score = s.n * (k1(theta) + np.exp(theta) * (s.mean_log[:, None] - theta))
        return self.loglik(theta, s), score, self.expected_information(theta, s) - score[..., None]

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        return np.expm1(theta - s.theta), np.exp(theta - s.theta)[..., None]

    def expected_information(self, theta: Array, s: Samples) -> Array:
        return s.n * (k2(theta) + np.exp(theta))[..., None]

    def directions(self, theta: Array, s: Samples) -> Array:
        return 1 + _shape_direction(theta, s.x - theta)[..., None]

    def score_gradient(self, s: Samples) -> Array:
        return (np.exp(s.theta) * np.ones(s.n))[..., None]

    def prior(self, method: str) -> LogPrior | None:
        if method == "reference":  # with one parameter, it is Jeffreys's
            return lambda theta, s: np.log(self.expected_information(theta, s)[..., 0, 0]) / 2
        return None

    def deviate(self, method: str, s: Samples) -> Batched | None:
        if method == "exact":
            return lambda t, rows: gamma_exact.unit_rate(s.n, t, s[rows].mean_log)
        return None


class _Gamma(Family):
    """Both parameters unknown. The coordinates are −v and log α, the interest first."""

    positive_data = exponential = True
    exact = "deviate"
    _order: slice
    """Puts (mean, shape) in the order of θ."""
    _frame: Array

    def summarise(self, y: Array) -> Samples:
        return self._from_logs(*relative_logs(y))

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        x = _draw_logs(truth["shape"], n, rng)
        top = x.max(-1, keepdims=True)
        rate = truth["rate"] if "rate" in truth else truth["shape"] / truth["mean"]
        return self._from_logs(x - top, top - np.log(rate))

    def _from_logs(self, x: Array, log_top: Array) -> Samples:
        centre = np.log1p(np.expm1(x).mean(-1, keepdims=True))
        x = x - centre
        spread = excess(x).mean(-1)
        theta = vector(0, log_shape(np.log(spread)))[:, self._order]
        origin = (log_top + centre) * self._frame[0, :, self._order][:, 0]
        return Samples(
            x.shape[1], theta=theta, origin=origin, frame=self._frame, x=x, spread=spread
        )

    def rename(self, values: dict[str, Any]) -> dict[str, Any]:
        others = set(values) - {"shape"}
        if len(values) != 2 or len(others) != 1 or others <= set(self.parameters):
            return values
        shape, (name,) = values["shape"], others
        if name not in ("mean", "rate", "scale"):
            return values
        rate = {"mean": shape / values[name], "rate": values[name], "scale": 1 / values[name]}[name]
        both = {"shape": shape, "rate": rate, "mean": shape / rate}
        return {name: both[name] for name in self.parameters}

    def _split(self, theta: Array) -> tuple[Array, Array]:
        """v and log α."""
        ordered = theta[..., self._order]
        return -ordered[..., 0], ordered[..., 1]

    def _matrix(self, mean: Any, cross: Any, shape: Any) -> Array:
        return matrix(mean, cross, cross, shape)[..., self._order, self._order]

    def loglik(self, theta: Array, s: Samples) -> Array:
        v, log_alpha = self._split(theta)
        return s.n * (k0(log_alpha) - np.exp(log_alpha) * (s.spread + excess(v)))

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        v, log_alpha = self._split(theta)
        weight = s.n * np.exp(log_alpha)
        by_mean = weight * np.expm1(v)
        by_shape = s.n * k1(log_alpha) - weight * (s.spread + excess(v))
        info = self._matrix(weight + by_mean, -by_mean, s.n * k2(log_alpha) - by_shape)
        return self.loglik(theta, s), vector(by_mean, by_shape)[..., self._order], info

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        v, log_alpha = self._split(theta)
        alpha = np.exp(log_alpha)
        shifted = alpha * np.expm1(v)  # ȳ times the rate, less the shape
        jacobian = matrix(-alpha * np.exp(v), shifted, 0, alpha)
        return vector(shifted, alpha), jacobian[..., self._order]

    def expected_information(self, theta: Array, s: Samples) -> Array:
        log_alpha = self._split(theta)[1]
        return self._matrix(s.n * np.exp(log_alpha), 0, s.n * k2(log_alpha))

    def directions(self, theta: Array, s: Samples) -> Array:
        v, log_alpha = self._split(theta)
        v = np.maximum(v, -1e3 - log_alpha)  # further out, only a multiple of the first is added
        by_shape = _shape_direction(log_alpha[..., None], s.x + v[..., None])
        return vector(1, by_shape)[..., self._order]

    def score_gradient(self, s: Samples) -> Array:
        alpha = np.exp(self._split(s.theta)[1])[:, None]
        return vector(alpha * np.exp(s.x), -alpha * np.expm1(s.x))[..., self._order]

    def prior(self, method: str) -> LogPrior | None:
        if method == "reference":  # {D″(α) − 1/α}^½ dα dμ/μ, for either interest (§6.2, §6.4)
            return lambda theta, s: np.log(k2(self._split(theta)[1])) / 2
        return None


class GammaShape(_Gamma):
    """The gamma model of §6.2, with parameters `shape` and `rate`. The interest is the shape."""

    parameters = positive = "shape", "rate"
    interest = "shape"
    _order = slice(None, None, -1)
    _frame = np.array([[[1.0, 0], [1, -1]]])

    def constrained(self, t: Array, s: Samples) -> Array:
        return vector(t, 0)

    def deviate(self, method: str, s: Samples) -> Batched | None:
        if method == "exact":
            return lambda t, rows: gamma_exact.shape(s.n, t, s[rows].spread)
        return None

    def nuisance_integral(self, method: str, prior: LogPrior, s: Samples) -> LogPrior | None:
        if method not in ("jeffreys", "reference"):
            return None
        # These priors are flat in log μ, which leaves a gamma integral.
        return lambda theta, s: prior(theta, s) - k0(theta[..., 0] + np.log(s.n))


class GammaMean(_Gamma):
    """The gamma model of §6.4, with parameters `mean` and `shape`. The interest is the mean."""

    parameters = positive = "mean", "shape"
    interest = "mean"
    _order = slice(None)
    _frame = diagonal(1.0, 1.0)

    def constrained(self, t: Array, s: Samples) -> Array:
        return vector(t, log_shape(np.log(s.spread + excess(-t))))

    def deviate(self, method: str, s: Samples) -> Batched | None:
        if method == "exact":
            return lambda t, rows: gamma_exact.mean(s.n, -t, s[rows].spread)
        return None

    def nuisance_integral(self, method: str, prior: LogPrior, s: Samples) -> LogPrior | None:
        if method not in ("jeffreys", "reference"):
            return None

        def integral(best: Array) -> Array:
            width, top, slope = (s.n * k2(best)) ** -0.5, k0(best), k1(best)

            def integrand(x: Array, rows: Array) -> Array:
                step = width[rows] * x[:, 0]
                fall = k0(best[rows] + step) - top[rows] - slope[rows] * np.expm1(step)
                return s.n * fall + prior(vector(0, best[rows] + step), s)

            return np.log(width) + log_integral(integrand, len(best), 1, lambda _: 1e-9)

        # These priors are flat in log μ, so this depends on μ and the data only through α̃.
        table = tabulate(integral)
        return lambda theta, s: table(theta[..., 1])
