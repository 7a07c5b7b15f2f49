"""Posterior survivor functions by deterministic quadrature."""

from collections.abc import Callable

import numpy as np

from .likelihood import Likelihood, Profile
from .models.base import LogPrior
from .numerics.arrays import Array, Batched, apply, in_blocks, log_det, spectrum
from .numerics.lattice import log_integral, sparingly
from .numerics.quadrature import Density

NEGLIGIBLE = 25
"""How far the log-likelihood must fall for a node to be of no account."""


def _normalise(likelihood: Likelihood, log_density: Batched, connected: bool = False) -> Density:
    modes = likelihood.samples.fields.get("modes")
    centre, scale = likelihood.centre, likelihood.scale
    density = Density(log_density, centre, scale, likelihood.tolerance, modes, connected)
    if len(centre) == 1 and not np.isfinite(density.log_total[0]):
        raise ValueError(
            "the posterior cannot be normalised: it is improper, or it is zero or cannot be "
            "computed where much of its mass should lie"
        )
    return density


def on_profile(likelihood: Likelihood, prior: Callable[[Profile], Array]) -> Batched:
    """§5: the profile likelihood times a prior on the profile curve, in the interval around ψ̂."""
    log_density = likelihood.along_profile(lambda point: prior(point) - point.drop)
    density = _normalise(likelihood, log_density, connected=True)

    def deviate(t: Array, rows: Array) -> Array:
        tied = likelihood.model.tied(t, likelihood.samples[rows])
        return np.where(tied, np.nan, density.deviate(t, rows))

    return deviate


def marginal(likelihood: Likelihood, prior: LogPrior, method: str) -> Batched:
    """Bayes's rule for the full parameter, with the nuisance parameters integrated out."""
    model, samples = likelihood.model, likelihood.samples
    shortcut = model.nuisance_integral(method, prior, samples)
    if likelihood.theta.shape[1] == 1:
        shortcut = prior

    def closed(t: Array, rows: Array) -> Array:
        assert shortcut is not None
        theta, s = likelihood.constrained(t, rows), samples[rows]
        return model.loglik(theta, s) - likelihood.loglik[rows] + shortcut(theta, s)

    cost = samples.n if method == "default" else 1
    if shortcut is None:
        log_density = _integrated(likelihood, prior, method, cost)
    else:
        log_density = in_blocks(closed, max(cost, model.cost(samples.n)))
    density = _normalise(likelihood, log_density)
    if method == "own" and len(likelihood.centre) == 1:
        _check_proper(likelihood, log_density, density.log_total[0])
    return density.deviate


def _check_proper(likelihood: Likelihood, log_density: Batched, log_total: float) -> None:
    """Look far beyond the tails, where a prior that grows can overtake the likelihood again."""
    distance = np.outer([-1, 1], 10.0 ** np.arange(2, 9)).ravel() * likelihood.scale
    far = log_density(likelihood.centre + distance, np.zeros(len(distance), int))
    rising = np.diff((far + np.log(np.abs(distance))).reshape(2, -1)) > 0
    if (rising & (far.reshape(2, -1)[:, 1:] > log_total)).any():
        raise ValueError("the posterior is improper: far out, the prior outgrows the likelihood")


def _integrated(likelihood: Likelihood, prior: LogPrior, method: str, cost: int) -> Batched:
    """The log marginal density of t, by integrating over λ around each maximum given t."""
    model, samples = likelihood.model, likelihood.samples
    size, p = likelihood.theta.shape
    loglik = in_blocks(
        lambda x, rows: model.loglik(x, samples[rows]), model.cost(samples.n) // p**2 + 1
    )
    costly = method != "own" and model.prior(method) is None
    log_prior = in_blocks(lambda x, rows: prior(x, samples[rows]), max(cost, model.cost(samples.n)))
    highest = np.full(size, -np.inf)

    def describe(point: Profile) -> Array:
        centre, precision = model.nuisance_spread(point.theta, point.info)
        bends, axes = spectrum(precision)
        root = (axes / np.sqrt(bends[:, None])).reshape(len(centre), -1)
        return np.c_[point.loglik, log_det(precision), centre, root]

    def log_density(t: Array, rows: Array) -> Array:
        table = likelihood.along_profile(describe)(t, rows)
        top, log_precision, centre = table[:, 0], table[:, 1], table[:, 2 : 2 + p]
        root = table[:, 2 + p :].reshape(-1, p - 1, p - 1)
        offset = top - likelihood.loglik[rows] - log_precision / 2

        def integrand(x: Array, k: Array) -> Array:
            theta = centre[k]
            theta[:, 1:] += apply(root[k], x)
            value = loglik(theta, rows[k]) - top[k]
            slight = ~(value > -NEGLIGIBLE)
            if costly:
                used, slack = (
                    ~slight,
                    likelihood.tolerance
                    * np.exp(-(value + top[k] - likelihood.loglik[rows[k]]).clip(-60, 0) / 2),
                )
                value[slight] = -np.inf
                if size == 1:
                    value[used] += sparingly(
                        lambda x: log_prior(x, np.zeros(len(x), int)), theta[used], slack[used]
                    )
                else:
                    value[used] += log_prior(theta[used], rows[k][used])
                slight = ~(value > -np.inf) & (np.abs(x).max(-1) > 4)
            else:
                value += log_prior(theta, rows[k])
            return np.where(slight & np.isnan(value), -np.inf, value)

        def tolerance(estimate: Array) -> Array:
            """Less is asked where the marginal density is low."""
            np.fmax.at(highest, rows, offset + estimate)
            return likelihood.tolerance * np.exp(
                (highest[rows] - offset - estimate).clip(0, 30) / 2
            )

        return offset + log_integral(integrand, len(t), p - 1, tolerance, analytic=method != "own")

    return in_blocks(log_density, 16)
