"""The priors, as log densities in a model's own coordinates, each up to a constant."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .likelihood import Likelihood, Profile
from .models.base import Family, LogPrior, Samples
from .models.calling import by_name
from .numerics.arrays import Array, apply, det, dot, log_det
from .pvalues import q


def jeffreys(likelihood: Likelihood) -> LogPrior:
    """(2.4): the root determinant of the expected information."""
    return lambda theta, s: log_det(likelihood.model.expected_information(theta, s)) / 2


def default(likelihood: Likelihood) -> LogPrior:
    """The talk's |M(θ)|, where dθ̂ = M(θ)dθ and M = ĵ⁻¹ ℓ_θ;y(θ̂) V(θ)."""
    model, samples = likelihood.model, likelihood.samples
    samples.fields["response"] = likelihood.covariance @ model.score_gradient(samples).mT
    return lambda theta, s: np.log(np.abs(det(s.response @ model.directions(theta, s))))


def named(method: str, likelihood: Likelihood) -> LogPrior:
    """A prior on the full parameter: the model's closed form, or else the general formula."""
    return likelihood.model.prior(method) or {"jeffreys": jeffreys, "default": default}[method](
        likelihood
    )


def new_jeffreys(point: Profile) -> Array:
    """(5.3): Jeffreys's prior on the profile, times the curvature factor and the Jacobian k(ψ).

    It is zero where j̃_φφ is not positive definite. The determinant of φ̃_θ, which divides the
    first factor and multiplies the last, is left out of both.
    """
    info, normal = point.canonical_info, point.canonical[2]
    root_information = log_det(info) / 2
    curvature = (point.log_nuisance_info - log_det(info[:, 1:, 1:])) / 2  # A.3
    covariance = point.likelihood.canonical_covariance[point.rows]
    jacobian = -np.log(dot(normal, apply(covariance, normal))) / 2  # A.2
    ended = point.tied | (np.isnan(root_information) & np.isfinite(det(info)))
    return np.where(ended, -np.inf, root_information + curvature + jacobian)


def strong_matching(point: Profile) -> Array:
    """|ℓ_P′(ψ)/q(ψ)|, on the profile. It ends where the slope and q come to differ in sign."""
    centre, scale = point.likelihood.centre[point.rows], point.likelihood.scale[point.rows]
    ratio = np.where(
        np.abs(point.t - centre) < 1e-6 * scale, 1 / scale, point.score[:, 0] / q(point)
    )
    return np.where(point.tied | (ratio < 0), -np.inf, np.log(ratio))


def own(function: Callable[..., Any], model: Family) -> LogPrior:
    """A reader's log prior for the named parameters, as a density in the model's coordinates.

    A posterior can hold mass where a positive parameter is too large or small for a float. Out
    there the prior is continued as a power law.
    """
    density = by_name(function, model.parameters, "the prior")
    logged = np.isin(model.parameters, model.positive)

    def call(u: Array) -> Array:
        return np.asarray(density(model.named(u)), float) + u[..., logged].sum(-1)

    def log_prior(theta: Array, s: Samples) -> Array:
        u = model.unbounded(theta, s)
        edge = np.where(logged, np.clip(np.abs(s.origin) + 100, 200, 700), np.inf)
        inside = np.clip(u, -edge, edge)
        value = call(inside)
        if (far := (np.abs(u) > edge).any(-1) & np.isfinite(value)).any():
            excess = (u - inside)[far]
            length = np.abs(excess).max(-1)
            back = call(inside[far] - 50 * excess / length[:, None])
            value[far] += np.round((value[far] - back) / 50, 10) * length
        return value

    return log_prior
