"""The first fit of a reader's model, when the parameters' scales are not yet known."""

from collections.abc import Callable

import numpy as np

from ..numerics.arrays import Array, Batched, apply, in_blocks, inverse
from ..numerics.differences import differentiate
from ..numerics.newton import maximise

RUNGS = np.r_[0, np.outer([-1, 1], np.logspace(-12, 12, 49)).ravel()]


def first_fit(loglik: Batched, start: Array, n: int) -> tuple[Array, Array, Array]:
    """The points reached, which are maxima, and at each a frame F with F′jF = nI.

    Where Newton's method fails, it is tried again after a coarse search along each axis in turn.
    """
    reached, found, frames = _newton(loglik, start, n)
    if len(lost := np.flatnonzero(~found)):
        x = start[lost]
        for axis in np.tile(np.eye(x.shape[1]), (6, 1)):
            trials = x + RUNGS[:, None, None] * axis * np.maximum(np.abs(x), 1)
            heights = loglik(trials, lost)
            best = np.where(np.isfinite(heights), heights, -np.inf).argmax(0)
            x = trials[best, np.arange(len(x))]
        again = _newton(lambda u, rows: loglik(u, lost[rows]), x, n)
        reached[lost], found[lost], frames[lost] = again
    return reached, found, frames


def _newton(loglik: Batched, start: Array, n: int) -> tuple[Array, Array, Array]:
    """Differences are taken along the columns of F, refitted to the curvature at every step."""
    size, p = start.shape
    unit = np.where(start == 0, 1, np.abs(start))
    frames = np.tile(np.eye(p), (size, 1, 1))

    def value(x: Array, rows: Array) -> Array:
        return loglik(start[rows] + unit[rows] * x, rows)

    def derivatives(x: Array, rows: Array) -> tuple[Array, ...]:
        for _ in range(6):
            frame = frames[rows]
            height, slope, bend = differentiate(
                lambda d: value(x + apply(frames[rows], d), rows), 0 * x
            )
            level = np.fmax(n, np.abs(height) / 1e3)  # keeps the differences above rounding error
            scaled = bend / level[:, None, None]
            scaled[~np.isfinite(scaled.sum((1, 2)))] = 1e9 * np.eye(p)
            bends, axes = np.linalg.eigh(scaled)
            stretch = np.clip(np.abs(bends) ** -0.5, 1 / 30, 30)
            frames[rows] = frame @ axes * stretch[:, None]
            if ((stretch > 0.1) & (stretch < 30) | ~np.isfinite(height[:, None])).all():
                break
        back = inverse(frame)
        return height, apply(back.mT, slope), -back.mT @ bend @ back

    x, found = maximise(value, derivatives, 0 * start, iterations=100)
    return start + unit * x, found, unit[..., None] * frames


def other_peak(loglik: Callable[[Array], Array], p: int, n: int, cost: int) -> Array:
    """The highest point on the axes from 0 at which the likelihood is rising again; else NaN."""
    distances = np.r_[0, np.geomspace(0.3, 300, 20)]
    points = np.vstack([np.eye(p), -np.eye(p)])[:, None] * distances[:, None]
    scan = in_blocks(lambda x, _: loglik(x[:, :, None]), cost * len(distances))
    heights = scan(points, np.arange(2 * p))
    rising = heights[:, 1:] > np.maximum(heights[:, :-1] + 1e-6 * n, heights[:, :1] - 10 * n)
    heights = np.where(rising, heights[:, 1:], -np.inf).reshape(-1, heights.shape[-1])
    best = points[:, 1:].reshape(-1, p)[heights.argmax(0)]
    return np.where(rising.any((0, 1))[:, None], best, np.nan)
