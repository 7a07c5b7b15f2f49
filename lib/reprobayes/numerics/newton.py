"""Newton's method for many maximisations at once."""

from collections.abc import Callable

import numpy as np

from .arrays import Array, Batched, apply, dot, in_blocks, spectrum

Derivatives = Callable[[Array, Array], tuple[Array, ...]]
"""(points, rows) to the value, the gradient and minus the Hessian."""

LENGTHS = np.array([4, 2, 1, 0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-5, 1e-8])


def maximise(
    value: Batched, derivatives: Derivatives, start: Array, fixed: int = 0, iterations: int = 50
) -> tuple[Array, Array]:
    """Climb from each row of `start`, holding its first `fixed` coordinates.

    Returns the points reached, and which of them are maxima. Far from a maximum the step is
    turned uphill and its length is searched, so a start at a minimum or a saddle is left behind.
    """
    x = start.copy()
    found = np.zeros(len(x), bool)
    rows = np.flatnonzero(np.isfinite(x).all(-1))
    for iteration in range(iterations):
        if not len(rows):
            break
        height, gradient, curvature = derivatives(x[rows], rows)
        bends, axes = spectrum(curvature[:, fixed:, fixed:])
        slopes = apply(axes.mT, gradient[:, fixed:])
        moves = slopes / np.maximum(np.abs(bends), 1e-14)
        gain, concave = dot(moves, slopes), (bends > 0).all(-1)
        step = np.zeros_like(gradient)
        step[:, fixed:] = apply(axes, moves + 0.1 * np.copysign(bends < 0, slopes))
        patient = iteration < 8  # later, either rounding or a poor quadratic is in the way
        done = concave & (gain < ((1e-9 if fixed else 1e-12) if patient else 1e-7))
        going = np.isfinite(gain + height)
        near = concave & (gain < (0.5 if patient else 1e-4)) & (np.abs(step).max(-1) < 1)
        if (far := going & ~near & ~done).any():
            trials = value(x[rows[far]] + LENGTHS[:, None, None] * step[far], rows[far])
            trials = np.where(np.isfinite(trials), trials, -np.inf)
            going[far] = trials.max(0) > height[far]
            step[far] *= LENGTHS[trials.argmax(0), None]
        x[rows[going]] += step[going]
        found[rows[done & going]] = True
        rows = rows[going & ~done]
    return x, found


def highest(
    value: Batched, derivatives: Derivatives, starts: Array, cost: int
) -> tuple[Array, Array, Array]:
    """Climb from several starts (first axis) for each problem (second axis).

    Returns each problem's best maximum, every maximum reached, and how far each lies below the
    best. A climb that fails gives NaN.
    """
    tries, size, p = starts.shape

    def climb(x: Array, owners: Array) -> Array:
        x, found = maximise(
            lambda x, rows: value(x, owners[rows]),
            lambda x, rows: derivatives(x, owners[rows]),
            x,
            iterations=200,
        )
        return np.where(found[:, None], x, np.nan)

    rows = np.arange(size)
    peaks = in_blocks(climb, cost)(starts.reshape(-1, p), np.tile(rows, tries)).reshape(
        starts.shape
    )
    heights = np.array([value(peak, rows) for peak in peaks]) if tries > 1 else np.zeros((1, size))
    best = np.nan_to_num(heights, nan=-np.inf).argmax(0)
    return peaks[best, rows], peaks, heights[best, rows] - heights
