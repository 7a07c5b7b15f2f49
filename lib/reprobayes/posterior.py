"""Posterior survivor functions by deterministic quadrature."""

from collections.abc import Callable

import numpy as np

from .likelihood import Likelihood, Profile
from .models.base import LogPrior
from .numerics.arrays import Array, Batched, apply, in_blocks, log_det, spectrum
from .numerics.lattice import log_integral, sparingly
from .numerics.quadrature import Density


def _normalise(
    likelihood: Likelihood,
    log_density: Batched,
    centre: Array,
    connected: bool = False,
    spikes: bool = False,
) -> Batched:
    model, samples, scale = likelihood.model, likelihood.samples, likelihood.scale
    marks = [samples.fields["modes"]] if "modes" in samples.fields else []
    for value in (0.0, 1.0) if spikes else ():  # where a reader's prior may put one
        t = model.coordinate(np.full(len(centre), value), samples)
        marks.append(np.where(np.abs(t - centre) < 30 * scale, t, np.nan)[:, None])
    modes = np.hstack(marks) if marks else None
    density = Density(log_density, centre, scale, likelihood.tolerance, modes, connected)
    if len(centre) == 1 and not np.isfinite(density.log_total[0]):
        raise ValueError(
            "the posterior cannot be normalised: it is improper, or it is zero or cannot be "
            "computed where much of its mass should lie"
        )
    return density.deviate


def on_profile(likelihood: Likelihood, prior: Callable[[Profile], Array]) -> Batched:
    """§5: the profile likelihood times a prior on the profile curve, in the interval around ψ̂."""
    log_density = likelihood.along_profile(lambda point: prior(point) - point.drop)
    deviate = _normalise(likelihood, log_density, likelihood.centre, connected=True)
    tied, samples = likelihood.model.tied, likelihood.samples
    return lambda t, rows: np.where(tied(t, samples[rows]), np.nan, deviate(t, rows))


def marginal(likelihood: Likelihood, prior: LogPrior, method: str) -> Batched:
    """Bayes's rule for the full parameter, with the nuisance parameters integrated out.

    `method` is the prior's name, or "own" for a reader's, which may be rough or improper.
    """
    model, samples = likelihood.model, likelihood.samples
    scalar = likelihood.theta.shape[1] == 1
    shortcut = prior if scalar else model.nuisance_integral(method, prior, samples)
    # The general formulas for these priors pass over the data, or over a quadrature rule.
    costly = not model.prior(method) and method == "default"
    costly |= not model.prior(method) and method == "jeffreys" and not model.exponential
    cost = max(model.cost(samples.n), samples.n if costly else 1)

    if shortcut is None:
        log_prior = in_blocks(lambda theta, rows: prior(theta, samples[rows]), cost)
        log_density = _integrated(likelihood, log_prior, costly, smooth=method != "own")
    else:

        def closed(t: Array, rows: Array) -> Array:
            theta, s = likelihood.constrained(t, rows), samples[rows]
            return model.loglik(theta, s) - likelihood.loglik[rows] + shortcut(theta, s)

        log_density = in_blocks(closed, cost)
    improper = method == "own" and _rises_again(likelihood, log_density)
    centre = np.where(improper, np.nan, likelihood.centre)
    return _normalise(likelihood, log_density, centre, spikes=method == "own")


def _rises_again(likelihood: Likelihood, log_density: Batched) -> Array:
    """Whether the prior outgrows the likelihood, far beyond where the tails seem to be spent."""
    distance = np.outer([-1, 1], [1, 1e2, 1e3, 1e5, 1e8]) * likelihood.scale[:, None, None]
    rows = np.repeat(np.arange(len(distance)), distance[0].size)
    far = log_density(likelihood.centre[rows] + distance.ravel(), rows).reshape(distance.shape)
    far += np.log(np.abs(distance))
    last = (~np.isnan(far)).cumprod(-1).sum(-1, keepdims=True) - 1
    end, before = (np.take_along_axis(far, k, -1)[..., 0] for k in (last, last - 1))
    return ((last[..., 0] > 1) & (end > before) & (end > far[..., 0])).any(1)


def _integrated(likelihood: Likelihood, log_prior: Batched, costly: bool, smooth: bool) -> Batched:
    """The log marginal density of t, by integrating over λ around each maximum given t."""
    model, samples, tolerance = likelihood.model, likelihood.samples, likelihood.tolerance
    size, p = likelihood.theta.shape
    cost = model.cost(samples.n) // p**2 + 1
    loglik = in_blocks(lambda theta, rows: model.loglik(theta, samples[rows]), cost)
    highest = np.full(size, -np.inf)

    def describe(point: Profile) -> Array:
        centre, precision = model.nuisance_spread(point.theta, point.info)
        bends, axes = spectrum(precision)
        root = (axes / np.sqrt(bends[:, None])).reshape(len(centre), -1)
        return np.c_[point.drop, log_det(precision), centre, root]

    def log_density(t: Array, rows: Array) -> Array:
        drop, log_precision, centre, root = np.hsplit(
            likelihood.along_profile(describe)(t, rows), [1, 2, 2 + p]
        )
        drop, root = drop[:, 0], root.reshape(-1, p - 1, p - 1)
        top, offset = likelihood.loglik[rows] - drop, -drop - log_precision[:, 0] / 2

        def integrand(x: Array, k: Array) -> Array:
            theta, owners = centre[k], rows[k]
            theta[:, 1:] += apply(root[k], x)
            fall = top[k] - loglik(theta, owners)
            straight = model.straighten(theta, samples[owners])
            if not costly:
                prior = log_prior(straight, owners)
            else:
                prior, matters = np.full(len(k), -np.inf), fall < -1.5 * np.log(tolerance)
                slack = tolerance * np.exp(1 + 0.6 * (fall + drop[k])[matters].clip(0, 60))
                wanted = straight[matters], owners[matters]
                cheap = samples.n < 16 and model.exponential  # then the fit costs more
                prior[matters] = (
                    log_prior(*wanted) if cheap else sparingly(log_prior, *wanted, slack)
                )
            prior = prior + model.log_jacobian(theta, straight, samples[owners])
            # A prior's formula may break down where the likelihood leaves it no weight.
            weighty = (fall < 3) | (fall + smooth * drop[k] < 13)
            return np.where(np.isnan(prior - fall) & ~weighty, -np.inf, prior - fall)

        def allowance(estimate: Array) -> Array:
            """Less is asked where the marginal density is low."""
            np.fmax.at(highest, rows, offset + estimate)
            return tolerance * np.exp((highest[rows] - offset - estimate).clip(0, 20) / 2)

        return offset + log_integral(integrand, len(t), p - 1, allowance, smooth)

    return in_blocks(log_density, 16)
