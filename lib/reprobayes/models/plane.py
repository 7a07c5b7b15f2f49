"""A normal vector with unit variances and a curved interest: §6.5's parabola, the talk's circle."""

import numpy as np
from scipy import special

from ..numerics.arrays import Array, Batched, in_blocks, matrix, vector
from ..numerics.quadrature import Density
from .base import Family, LogPrior, Samples, diagonal, flat


class CurvedNormal(Family):
    """§6.5: the data are two values, normal about (χ, λ), and the interest is ψ = χ + aλ²/2.

    The parameters are `psi` and `lam`. The exact curve is Pr(r ≤ observed) at λ = 0; at other
    values of λ it is not exact.
    """

    parameters = "psi", "lam"
    interest = "psi"
    sizes = 2, 2
    exponential = True
    exact, exact_everywhere = "deviate", False
    gap = "beyond the centre of curvature the likelihood has two equal maxima given ψ"

    def __init__(self, curvature: float) -> None:
        if not np.isfinite(curvature):
            raise ValueError(f"the curvature must be a finite number, not {curvature}")
        self.curvature = float(curvature)

    def __repr__(self) -> str:
        return f"CurvedNormal({self.curvature:g})"

    def summarise(self, y: Array) -> Samples:
        theta = vector(self.curvature * y[:, 1] ** 2 / 2, y[:, 1])  # t = ψ − y₁
        return Samples(2, theta=theta, origin=y * [1, 0], frame=diagonal(1.0, 1.0))

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        chi = truth["psi"] - self.curvature * truth["lam"] ** 2 / 2
        return self.summarise(rng.normal(np.hstack([chi, truth["lam"]])))

    def _departure(self, theta: Array, s: Samples) -> tuple[Array, Array]:
        """(χ, λ) less the data."""
        return theta[..., 0] - self.curvature * theta[..., 1] ** 2 / 2, theta[..., 1] - s.theta[
            :, 1
        ]

    def loglik(self, theta: Array, s: Samples) -> Array:
        across, along = self._departure(theta, s)
        return -(across**2 + along**2) / 2

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        across, along = self._departure(theta, s)
        score = vector(-across, across * self.curvature * theta[..., 1] - along)
        info = self.expected_information(theta, s) - matrix(0, 0, 0, self.curvature * across)
        return self.loglik(theta, s), score, info  # the information is (6.2)

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        return vector(*self._departure(theta, s)), matrix(1, -self.curvature * theta[..., 1], 0, 1)

    def expected_information(self, theta: Array, s: Samples) -> Array:
        slope = self.curvature * theta[..., 1]
        return matrix(1, -slope, -slope, 1 + slope**2)

    def constrained(self, t: Array, s: Samples) -> Array:
        # The nearest point has a²λ³/2 + (1 − at)λ = y₂. Newton's method falls to it from above.
        cubic, linear, height = self.curvature**2 / 2, 1 - self.curvature * t, np.abs(s.theta[:, 1])
        bound = np.cbrt(height / cubic) + np.sqrt(np.maximum(-linear, 0) / cubic)
        lam = np.fmin(bound, np.where(linear > 0, height / linear, np.inf))
        for _ in range(8):
            lam -= np.nan_to_num(
                (cubic * lam**3 + linear * lam - height) / (3 * cubic * lam**2 + linear)
            )
        return vector(t, np.copysign(lam, s.theta[:, 1]))

    def tied(self, t: Array, s: Samples) -> Array:
        return (s.theta[:, 1] == 0) & (self.curvature * t >= 1)

    def nuisance_spread(self, theta: Array, info: Array) -> tuple[Array, Array]:
        return theta * [1, 0], np.ones_like(info[..., 1:, 1:])  # there may be a mode on each side

    def prior(self, method: str) -> LogPrior | None:
        return flat if method in ("jeffreys", "default") else None

    def deviate(self, method: str, s: Samples) -> Batched | None:
        return (lambda t, rows: self._exact(t, s[rows])) if method == "exact" else None

    def _exact(self, t: Array, s: Samples) -> Array:
        """The region r ≤ observed is bounded by a curve parallel to the parabola."""
        a, side = abs(self.curvature), np.copysign(1, self.curvature)
        r = side * np.sign(s.theta[:, 0] - t) * np.sqrt(-2 * self.loglik(self.constrained(t, s), s))
        first = np.sqrt(np.maximum(r * r - 1 / np.float64(a * a), 0)) * (r < 0)  # cut off its loop
        tail = np.where(r < 1, 1, -1)

        def log_density(x: Array, rows: Array) -> Array:
            lam, distance = first[rows] + np.exp(x), r[rows]
            secant = np.hypot(1, a * lam)
            y1, y2 = distance / secant - a * lam**2 / 2, lam * (1 + a * distance / secant)
            slope = np.maximum(1 + a * distance / secant**3, 0)
            return x + np.log(slope) - y2**2 / 2 + special.log_ndtr(tail[rows] * y1)

        ones = np.ones(len(t))
        log_tail = Density(in_blocks(log_density), -ones, ones).log_total + np.log(2 / np.pi) / 2
        return side * tail * special.ndtri_exp(log_tail)


def _length_score(length: Array, centre: Array, dimension: int) -> Array:
    """Φ⁻¹ Pr(|Z + c| ≤ length), for a standard normal vector Z and |c| = `centre`."""
    length, centre = np.broadcast_arrays(length, centre)
    square = centre**2 + dimension - 1
    z = (length - np.sqrt(square)) / np.sqrt(1 - (dimension - 1) / (2 * square))
    near = centre < 3e3  # further out the length is normal, and the series is slow or fails
    z[near] = special.ndtri(special.chndtr(length[near] ** 2, dimension, centre[near] ** 2))
    return z


class NormalCircle(Family):
    """The talk's circle: the data are one normal vector, and the interest is its mean's length.

    The dimension is the data's. The only named parameter is `radius`: a reader's prior is a
    density for the radius, with the direction uniform. θ is (log radius, an angle from the data),
    and one angle stands for all.
    """

    parameters = positive = ("radius",)
    interest = "radius"
    sizes = 1, 1000
    exponential = True
    exact = "deviate"

    def check(self, y: Array) -> None:
        if not y.any():
            raise ValueError("the data are at the origin, where the radius is on its boundary")

    def summarise(self, y: Array) -> Samples:
        length = np.hypot.reduce(np.abs(y), axis=-1)
        theta, frame = np.zeros((len(y), 2)), np.array([[[1.0, 0]]])
        origin = np.log(length)[:, None]
        return Samples(y.shape[1], theta=theta, origin=origin, frame=frame, length=length)

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        return self.summarise(rng.normal(truth["radius"] * np.eye(1, n)))

    # Only the profile is ever visited. There the angle is measured as arc length.

    def constrained(self, t: Array, s: Samples) -> Array:
        return vector(t, 0)

    def loglik(self, theta: Array, s: Samples) -> Array:
        return -((s.length * np.expm1(theta[..., 0])) ** 2) / 2

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        t = theta[..., 0]
        radius, gap = s.length * np.exp(t), s.length * np.expm1(t)
        info = matrix(radius * (radius + gap), 0, 0, np.exp(-t))
        return self.loglik(theta, s), vector(-radius * gap, 0), info

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        t = theta[..., 0]
        return vector(s.length * np.expm1(t), 0), matrix(s.length * np.exp(t), 0, 0, 1)

    def expected_information(self, theta: Array, s: Samples) -> Array:
        return self.canonical(theta, s)[1] ** 2

    def nuisance_copies(self, s: Samples) -> int:
        return s.n - 1

    def prior(self, method: str) -> LogPrior | None:
        if method in ("jeffreys", "default"):  # flat in the mean vector
            return lambda theta, s: s.n * theta[..., 0]
        return None

    def nuisance_integral(self, method: str, prior: LogPrior, s: Samples) -> LogPrior:
        def over_sphere(theta: Array, s: Samples) -> Array:
            order, x = s.n / 2 - 1, s.length**2 * np.exp(theta[..., 0])
            # The mean of exp{x(cos angle − 1)}, by a Bessel function or its limits.
            small = np.log(special.hyp0f1(order + 1, np.minimum(x, 600) ** 2 / 4)) - x
            large = -np.log(2 * np.pi * x) / 2 - (order**2 - 0.25) / (2 * x)
            bessel = np.where(x < 1e8, np.log(special.ive(order, x)), large)
            middle = bessel + special.gammaln(order + 1) - order * np.log(x / 2)
            return prior(theta, s) + np.where(x < max(order, 1), small, middle)

        return over_sphere

    def deviate(self, method: str, s: Samples) -> Batched | None:
        if method == "exact":
            return lambda t, i: _length_score(s[i].length, s[i].length * np.exp(t), s.n)
        if method in ("jeffreys", "default"):  # the same distribution, with the roles exchanged
            return lambda t, i: -_length_score(s[i].length * np.exp(t), s[i].length, s.n)
        return None

    def objection(self, method: str, s: Samples) -> str | None:
        if method in ("new_jeffreys", "strong_matching") and s.n > 2:
            return "beyond two dimensions the prior has infinite mass at radius 0"
        return None
