"""The full maximum, and the profile curve of maxima given the interest (§3.3)."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .models.base import Family, Samples
from .numerics.arrays import Array, Batched, cofactors, det, dot, in_blocks, inverse, log_det
from .numerics.newton import maximise


class Likelihood:
    """A model with a batch of samples. Each array has one row a sample, and is taken at θ̂."""

    def __init__(self, model: Family, samples: Samples, tolerance: float = 0) -> None:
        self.model, self.samples = model, samples
        self.tolerance = max(tolerance, model.tolerance, 1e-12 * samples.n)
        self.theta = samples.theta
        self.centre = self.theta[:, 0]
        self.loglik, _, self.info = model.derivatives(self.theta, samples)
        self.log_info = log_det(self.info)
        self.rivalled = samples.fields.get("rivalled", np.zeros(len(self.theta), bool))
        self.scale: Array = samples.fields.get(
            "width", np.exp((log_det(self.info[:, 1:, 1:]) - self.log_info) / 2)
        )
        """The standard error of t."""
        self.curves: dict[str, Batched] = {}
        """The methods computed so far."""

    @cached_property
    def covariance(self) -> Array:
        """ĵ⁻¹."""
        return inverse(self.info)

    @cached_property
    def canonical(self) -> tuple[Array, ...]:
        """φ̂, φ̂_θ and the determinant of φ̂_θ."""
        phi, jacobian = self.model.canonical(self.theta, self.samples)
        return phi, jacobian, det(jacobian)

    @cached_property
    def canonical_covariance(self) -> Array:
        """ĵ_φφ⁻¹."""
        return self.canonical[1] @ self.covariance @ self.canonical[1].mT

    def along_profile(self, function: Callable[["Profile"], Array]) -> Batched:
        """Turn a function of profile points into a function of (t, rows)."""
        cost = self.model.cost(self.samples.n)
        return in_blocks(lambda t, rows: function(Profile(self, t, rows)), cost)

    def constrained(self, t: Array, rows: Array) -> Array:
        """The maximum given t; NaN where none is found."""
        if self.theta.shape[1] == 1:
            return t[:, None]
        theta = self.model.constrained(t, self.samples[rows])
        if theta is not None:
            return theta
        near = np.abs(t - self.centre[rows]) < self.model.reach * self.scale[rows]
        return self._search(np.where(near, t, np.nan), rows)

    def _search(self, t: Array, rows: Array, retries: int = 6) -> Array:
        """Start on the tangent to the profile; failing that, from the maximum half-way out."""
        s, hat = self.samples[rows], self.theta[rows]
        slope = self.covariance[rows, 0] / self.covariance[rows, 0, :1]

        def climb(start: Array, s: Samples) -> Array:
            theta, found = maximise(
                lambda theta, i: self.model.loglik(theta, s[i]),
                lambda theta, i: self.model.derivatives(theta, s[i]),
                start,
                fixed=1,
                iterations=30,
            )
            return np.where(found[:, None], theta, np.nan)

        theta = climb(self.model.guess(hat + slope * (t - hat[:, 0])[:, None], s), s)
        lost = np.flatnonzero(np.isnan(theta[:, 0]) & (np.abs(t - hat[:, 0]) > self.scale[rows]))
        if len(lost) and retries:
            half = self._search((t[lost] + hat[lost, 0]) / 2, rows[lost], retries - 1)
            starts = hat[lost] + np.array([1, 1.5, 2])[:, None, None] * (half - hat[lost])
            starts[..., 0] = t[lost]
            best = np.nan_to_num(self.model.loglik(starts, s[lost]), nan=-np.inf).argmax(0)
            theta[lost] = climb(starts[best, np.arange(len(lost))], s[lost])
        return theta


class Profile:
    """Points θ̃ on the profile curves of the samples `rows`, with what the formulas need there."""

    def __init__(self, likelihood: Likelihood, t: Array, rows: Array) -> None:
        self.likelihood, self.model, self.t, self.rows = likelihood, likelihood.model, t, rows
        self.samples = likelihood.samples[rows]
        self.theta = likelihood.constrained(t, rows)
        self.loglik, self.score, self.info = self.model.derivatives(self.theta, self.samples)
        self.drop = likelihood.loglik[rows] - self.loglik
        """ℓ̂ − ℓ̃."""

    @cached_property
    def tied(self) -> Array | bool:
        """Whether θ̃ is one of several equal maxima."""
        return self.model.tied(self.t, self.samples)

    @cached_property
    def log_nuisance_info(self) -> Array:
        """log |j̃_λλ|."""
        return self.model.nuisance_copies(self.samples) * log_det(self.info[:, 1:, 1:])

    @cached_property
    def canonical(self) -> tuple[Array, ...]:
        """φ̃, φ̃_θ, and the normal c to the contour of ψ, such that c·v = |v, φ̃_λ|."""
        phi, jacobian = self.model.canonical(self.theta, self.samples)
        return phi, jacobian, cofactors(jacobian)

    @cached_property
    def canonical_info(self) -> Array:
        """φ̃_θ′ j̃_φφ φ̃_θ: the Hessian of −ℓ in φ, expressed in the coordinates θ."""
        if self.model.exponential:
            return self.model.expected_information(self.theta, self.samples)
        _, jacobian, normal = self.canonical
        score_phi = normal * (self.score[:, 0] / dot(normal, jacobian[..., 0]))[:, None]
        return self.info + self.model.canonical_hessian(self.theta, self.samples, score_phi)
