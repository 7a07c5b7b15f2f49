"""The first fit of a reader's model, when the parameters' scales are not yet known."""

from collections.abc import Callable

import numpy as np

from ..numerics.arrays import Array, Batched, apply, inverse
from ..numerics.differences import differentiate
from ..numerics.newton import maximise


def first_fit(loglik: Batched, start: Array, size: int, n: int) -> tuple[Array, Array, Array]:
    """The points reached, which are maxima, and at each a frame F with F′jF = nI.

    Differences are taken along the columns of F, which is refitted to the curvature at every step.
    """
    p = len(start)
    unit = np.where(start == 0, 1, np.abs(start))
    frames = np.tile(np.eye(p), (size, 1, 1))

    def value(x: Array, rows: Array) -> Array:
        return loglik(start + unit * x, rows)

    def derivatives(x: Array, rows: Array) -> tuple[Array, ...]:
        for _ in range(6):
            frame = frames[rows]
            height, slope, bend = differentiate(
                lambda d, f=frame: value(x + apply(f, d), rows), 0 * x
            )  # type: ignore[misc]
            fine = np.isfinite(bend).all((1, 2))[:, None, None]
            level = np.fmax(n, np.abs(height) / 1e3)[:, None, None]  # stay above rounding error
            bends, axes = np.linalg.eigh(np.where(fine, bend / level, 1e9 * np.eye(p)))
            stretch = np.clip(np.abs(bends) ** -0.5, 1 / 30, 30)
            frames[rows] = frame @ axes * stretch[:, None]
            if ((stretch > 0.1) & (stretch < 30) | ~np.isfinite(height[:, None])).all():
                break
        back = inverse(frame)
        return height, apply(back.mT, slope), -back.mT @ bend @ back

    x, found = maximise(value, derivatives, np.zeros((size, p)), iterations=200)
    return start + unit * x, found, unit[:, None] * frames


def other_peak(loglik: Callable[[Array], Array], p: int) -> Array:
    """The highest other local maximum seen along the axes from 0; NaN if there is none."""
    distances = np.r_[0, np.geomspace(0.3, 300, 20)]
    points = np.vstack([np.eye(p), -np.eye(p)])[:, None] * distances[:, None]
    heights = loglik(points[:, :, None])
    rising = heights[:, 1:] > heights[:, :-1] + 1e-6
    heights = np.where(rising, heights[:, 1:], -np.inf).reshape(-1, heights.shape[-1])
    best = points[:, 1:].reshape(-1, p)[heights.argmax(0)]
    return np.where(rising.any((0, 1))[:, None], best, np.nan)
