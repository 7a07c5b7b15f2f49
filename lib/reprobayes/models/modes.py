"""Fitting a likelihood that may have several maxima."""

import numpy as np

from ..numerics.arrays import Array
from ..numerics.newton import highest
from .base import Family, Samples

RIVAL = 2.0
"""A second maximum within this much log-likelihood of the first splits a 95% likelihood region."""


def climb(model: Family, s: Samples, starts: Array) -> tuple[Array, Array, Array]:
    """Each sample's best maximum; t at all maxima found; and whether one of them is a rival."""
    best, peaks, drop = highest(
        lambda theta, rows: model.loglik(theta, s[rows]),
        lambda theta, rows: model.derivatives(theta, s[rows]),
        starts,
        model.cost(s.n),
    )
    apart = np.abs(peaks[..., 0] - best[:, 0]) > 1e-3 / np.sqrt(s.n)
    return best, peaks[..., 0].T, (apart & (drop < RIVAL)).any(0)
