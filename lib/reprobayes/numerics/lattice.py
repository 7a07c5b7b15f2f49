"""Integrals over one or two variables, for many roughly standardised integrands at once."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from .arrays import Array, Batched, in_blocks
from .quadrature import Density

LEVELS = (0.5, 4.0, 6.0), (0.3, 2.0, 7.2), (0.16, 1.5, 8.0), (0.07, 1.2, 7.0)
"""Step, stretch c and range in u of successively finer trapezoid rules for x = c sinh(u/c)."""


@cache
def _lattice(level: int, dimension: int) -> tuple[Array, Array, Array]:
    """Nodes, log weights, and three ways to sum: all, every other node, and the rim alone."""
    step, stretch, reach = LEVELS[level]
    last = round(reach / step)
    index = np.indices([2 * last + 1] * dimension).reshape(dimension, -1).T - last
    radius = np.linalg.norm(index, axis=1)
    index, radius = index[radius <= last], radius[radius <= last]
    u = index * step / stretch
    sums = np.c_[np.ones(len(u)), 2**dimension * (index % 2 == 0).all(1), radius > last - 1]
    return stretch * np.sinh(u), np.log(step * np.cosh(u)).sum(1), sums


def _trapezoid(log_f: Batched, level: int, dimension: int, rows: Array) -> Array:
    """The log integral, its relative change on doubling the step, and the rim's share of it."""
    nodes, log_weights, sums = _lattice(level, dimension)
    values = log_f(np.tile(nodes, (len(rows), 1)), np.repeat(rows, len(nodes)))
    values = values.reshape(len(rows), -1) + log_weights
    top = np.maximum(values.max(1), -1e300)
    fine, coarse, rim = (np.exp(values - top[:, None]) @ sums).T
    return np.c_[top + np.log(fine), np.abs(coarse / fine - 1), rim / fine]


def _adaptive(log_f: Batched, dimension: int, rows: Array, tolerance: float) -> Array:
    """The same integral, one variable at a time, by panels that can find jumps and spikes."""

    def outer(x: Array, i: Array) -> Array:
        if dimension == 1:
            return log_f(x[:, None], rows[i])
        return _adaptive(
            lambda y, k: log_f(np.c_[x[k], y], rows[i[k]]), 1, np.arange(len(x)), tolerance
        )

    ones = np.ones(len(rows))
    return Density(in_blocks(outer, 64), 0 * ones, ones, tolerance).log_total


def log_integral(
    log_f: Batched,
    size: int,
    dimension: int,
    tolerance: Callable[[Array], Array | float],
    analytic: bool = True,
) -> Array:
    """log ∫ exp(log_f) for each of `size` rows; `tolerance` is told a first estimate of them.

    For an analytic integrand, halving the step of the trapezoid rule squares its error. What that
    rule cannot resolve goes to adaptive panels, or in two analytic dimensions is NaN.
    """
    rows = np.arange(size)
    for level in range(len(LEVELS)):
        rule = in_blocks(
            lambda _, i, level=level: _trapezoid(log_f, level, dimension, i),  # type: ignore[misc]
            len(_lattice(level, dimension)[0]),
        )
        estimate, change, rim = rule(rows, rows).T
        if level == 0:
            result, allowed = estimate, np.broadcast_to(tolerance(estimate), size)
        result[rows] = estimate
        error = change ** (2 if analytic else 1) + rim
        rows, error = rows[error > allowed[rows]], error[error > allowed[rows]]
        if not len(rows):
            return result
    if analytic and dimension > 1:  # panels would take minutes, and have no jump to find
        result[rows[error > 100 * allowed[rows]]] = np.nan
        return result
    result[rows] = _adaptive(log_f, dimension, rows, np.clip(allowed[rows].min(), 1e-7, 1e-5))
    return result


def sparingly(function: Batched, x: Array, rows: Array, slack: Array) -> Array:
    """A costly smooth function at many points, from a polynomial through a few of them.

    The polynomial is used only if it is within `slack` at points that it was not fitted to.
    Otherwise the points are divided in two.
    """
    powers = np.indices([8] * x.shape[1]).reshape(x.shape[1], -1)
    powers = powers[:, powers.sum(0) < 8]
    few = 3 * powers.shape[1]
    owners = np.unique(rows)
    if len(x) < 3 * few * max(len(owners), 1):
        return function(x, rows) if len(x) else slack
    if len(owners) > 1:
        return _in_two(function, x, rows, slack, rows < owners[len(owners) // 2])
    scaled = 2 * (x - x.min(0)) / np.ptp(x, axis=0).clip(1e-300) - 1
    terms = chebyshev.chebvander(scaled, 7)
    basis = np.prod([terms[:, k, power] for k, power in enumerate(powers)], axis=0)
    chosen = np.random.default_rng(0).choice(len(x), few, replace=False)
    values, weights = function(x[chosen], rows[chosen]), 1 / slack[chosen]
    if np.isfinite(values).all():
        fit = slice(few // 4, None)
        design = basis[chosen] * weights[:, None]
        guess = basis @ np.linalg.lstsq(design[fit], (values * weights)[fit])[0]
        if (np.abs(guess[chosen] - values) < slack[chosen]).all():
            return guess
    widest = x[:, x.std(0).argmax()]
    return _in_two(function, x, rows, slack, widest < widest.mean())


def _in_two(function: Batched, x: Array, rows: Array, slack: Array, first: Array) -> Array:
    result = np.empty(len(x))
    for part in first, ~first:
        result[part] = sparingly(function, x[part], rows[part], slack[part])
    return result
