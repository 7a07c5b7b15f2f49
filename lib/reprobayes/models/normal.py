"""The mean of a normal or a lognormal sample."""

import numpy as np
from scipy import special

from ..numerics.arrays import Array, Batched, matrix, vector
from ..numerics.special import normal_score
from .base import Family, LogPrior, Samples, diagonal, flat
from .data import relative_logs, standardise


def student_deviate(method: str, n: int, columns: int) -> Batched | None:
    """Student's t, for a normal regression coefficient in standardised, orthonormal coordinates.

    The exact curve and the default posterior have n − columns degrees of freedom; Jeffreys's has n.
    """
    if method not in ("exact", "default", "jeffreys"):
        return None
    df = n if method == "jeffreys" else n - columns
    root = np.sqrt(df)
    return lambda t, _: normal_score(special.stdtr(df, -root * t), special.stdtr(df, root * t))


class _Normal(Family):
    """On standardised data, θ = (t, log σ) with mean m = t − c(σ² − 1)/2; c = 0 for the normal."""

    interest = "mean"
    exponential = True

    def _moments(self, theta: Array, s: Samples) -> tuple[Array, Array, Array]:
        """m, σ² and ∂m/∂ log σ."""
        variance = np.exp(2 * theta[..., 1])
        return theta[..., 0] - s.c * (variance - 1) / 2, variance, -s.c * variance

    def loglik(self, theta: Array, s: Samples) -> Array:
        m, variance, _ = self._moments(theta, s)
        return -s.n * (theta[..., 1] + ((1 + m * m) / variance - 1) / 2)

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        m, variance, tilt = self._moments(theta, s)
        weight = s.n / variance
        score = weight[..., None] * vector(-m, 1 + m * m - variance - m * tilt)
        info = matrix(1, tilt - 2 * m, tilt - 2 * m, 2 + m * m + (tilt - m) ** 2)
        return self.loglik(theta, s), score, weight[..., None, None] * info

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        m, variance, tilt = self._moments(theta, s)
        return vector(m, 1) / variance[..., None], matrix(1, tilt - 2 * m, 0, -2) / variance[
            ..., None, None
        ]

    def expected_information(self, theta: Array, s: Samples) -> Array:
        _, variance, tilt = self._moments(theta, s)
        return s.n * matrix(1, tilt, tilt, tilt**2 + 2 * variance) / variance[..., None, None]

    def constrained(self, t: Array, s: Samples) -> Array:
        square = 1 + (t + s.c / 2) ** 2
        return vector(t, np.log(2 * square / (1 + np.sqrt(1 + s.c**2 * square))) / 2)

    def prior(self, method: str) -> LogPrior | None:
        return {"default": flat, "jeffreys": lambda theta, s: -theta[..., 1]}.get(method)


class NormalMean(_Normal):
    """A normal sample, with parameters `mean` and `sd`. The exact curve is Student's t."""

    parameters, positive = ("mean", "sd"), ("sd",)
    exact = "deviate"

    def summarise(self, y: Array) -> Samples:
        _, mean, sd = standardise(y)
        theta, origin = np.zeros((len(y), 2)), vector(mean, np.log(sd))
        return Samples(y.shape[1], theta=theta, origin=origin, frame=diagonal(sd, 1), c=np.zeros(1))

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        return self.summarise(rng.normal(truth["mean"], truth["sd"], (len(truth["sd"]), n)))

    def deviate(self, method: str, s: Samples) -> Batched | None:
        return student_deviate(method, s.n, 1)


class LognormalMean(_Normal):
    """A lognormal sample, with parameters `mean` (of y) and `sigma` (the sd of log y)."""

    parameters = positive = "mean", "sigma"
    positive_data = True

    def summarise(self, y: Array) -> Samples:
        return self._from_logs(*relative_logs(y))

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        sigma = truth["sigma"]
        return self._from_logs(
            rng.normal(0, sigma, (len(sigma), n)), np.log(truth["mean"]) - sigma**2 / 2
        )

    def _from_logs(self, x: Array, shift: Array) -> Samples:
        _, mean, sd = standardise(x)
        theta, origin = np.zeros((len(x), 2)), vector(shift[:, 0] + mean + sd**2 / 2, np.log(sd))
        return Samples(x.shape[1], theta=theta, origin=origin, frame=diagonal(sd, 1), c=sd)
