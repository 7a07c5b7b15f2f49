"""Wald's statistic, r, q and r*. The p-value function of each is Φ of it."""

import numpy as np

from .likelihood import Likelihood, Profile
from .numerics.arrays import Array, Batched, dot, vector

NODES = np.array([-3.0, -2, -1, 1, 2, 3])
TO_POWERS = np.linalg.inv(np.vander(NODES)).T


def departure(estimate: Array | float, error: Array | float, psi: Array) -> Array:
    """The maximum likelihood departure (ψ̂ − ψ)/se of §4, on the scale of ψ itself."""
    return (estimate - psi) / error


def wald(likelihood: Likelihood) -> Batched:
    """The departure, for each sample's estimate and standard error."""
    model, samples = likelihood.model, likelihood.samples
    estimate = model.interest_at(likelihood.centre, samples)
    error = standard_error(likelihood)
    return lambda t, rows: departure(
        estimate[rows], error[rows], model.interest_at(t, samples[rows])
    )


def standard_error(likelihood: Likelihood) -> Array:
    """The standard error of ψ̂, from the observed information."""
    return likelihood.scale * likelihood.model.interest_slope(likelihood.centre, likelihood.samples)


def r(point: Profile) -> Array:
    """The signed likelihood root, sign(ψ̂ − ψ){2(ℓ̂ − ℓ̃)}^½."""
    drop = np.where(point.drop > -1e-6, np.abs(point.drop), np.nan)
    return np.sign(point.likelihood.centre[point.rows] - point.t) * np.sqrt(2 * drop)


def q(point: Profile) -> Array:
    """The departure in the canonical parameter, |φ̂ − φ̃, φ̃_λ|/|φ̂_θ| · {|ĵ_θθ|/|j̃_λλ|}^½."""
    full, rows = point.likelihood, point.rows
    phi_hat, _, volume = full.canonical
    phi, _, normal = point.canonical
    ratio = np.exp((full.log_info[rows] - point.log_nuisance_info) / 2)
    return np.where(point.tied, np.nan, dot(normal, phi_hat[rows] - phi) / volume[rows] * ratio)


def slr(likelihood: Likelihood) -> Batched:
    """r."""
    return likelihood.along_profile(r)


def rstar(likelihood: Likelihood) -> Batched:
    """r* = r + log(q/r)/r, the third-order statistic that (3.3) integrates to.

    The second term is 0/0 at the estimate and rounding error beside it. There it is interpolated
    from three points on each side, which are drawn in if they prove too far apart.
    """

    def terms(point: Profile) -> Array:
        root = r(point)
        return vector(root, np.log(q(point) / root) / root)

    evaluate = likelihood.along_profile(terms)

    def deviate(t: Array, rows: Array, spacing: float, retries: int) -> Array:
        x = (t - likelihood.centre[rows]) / (spacing * likelihood.scale[rows])
        near = np.abs(x) < 1
        owners, k = np.unique(rows[near], return_inverse=True)
        nodes = likelihood.centre[owners, None] + spacing * likelihood.scale[owners, None] * NODES
        values = evaluate(np.r_[t, nodes.ravel()], np.r_[rows, np.repeat(owners, len(NODES))])
        root, correction = values[: len(t)].T
        powers = (values[len(t) :, 1].reshape(-1, len(NODES)) @ TO_POWERS)[k]
        correction[near] = dot(powers, np.vander(x[near], len(NODES)))
        z = root + correction
        rough = np.flatnonzero(near)[~(np.abs(powers[:, :2]).sum(1) < 1e-5)]
        if len(rough) and retries:
            z[rough] = deviate(t[rough], rows[rough], spacing / 4, retries - 1)
        return z

    # Rounding error in ℓ grows with n, while the term gets smoother.
    spacing = min(0.02 * np.cbrt(likelihood.samples.n + 2), 0.5)
    return lambda t, rows: deviate(t, rows, spacing, 3)
