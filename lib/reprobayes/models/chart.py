"""Coordinates for an interest that is a function of several parameters.

A line is chosen through the estimate, along which the interest increases, and t is distance along
it. Any other point is slid parallel to the line until it meets the contour of the wanted t.
"""

from collections.abc import Callable

import numpy as np

from ..numerics.arrays import Array, Batched, apply, dot, inverse
from ..numerics.differences import gradient

Interest = Callable[[Array], Array]
STEPS = np.r_[np.sinh(np.arange(1, 13) / 2), 1e3, 1e4, 1e6, 1e12, 1e20]
"""The distances, in standard errors, at which a line is tried."""


def slide(interest: Interest, start: Array, line: Array, target: Array) -> Array:
    """The x at which interest(start + x line) = target; NaN if there is none."""
    start, line, wide = np.broadcast_arrays(start, line, target[..., None])
    shape, p = start.shape[:-1], start.shape[-1]
    start, line, target = start.reshape(-1, p), line.reshape(-1, p), wide[..., 0].ravel()

    def miss(x: Array, rows: Array) -> Array:
        k = rows.astype(int)
        return np.clip(interest(start[k] + x[..., None] * line[k]) - target[k], -1e300, 1e300)

    # The secant method is quick, and usually enough.
    root, rows = np.full(len(target), np.nan), np.flatnonzero(np.isfinite(target + start.sum(1)))
    tried, x, step = rows, np.zeros(len(rows)), np.full(len(rows), 1e-3)
    before = miss(x - step, rows)
    for _ in range(12):
        now = miss(x, rows)
        step = np.where(now == 0, 0, -now * step / (now - before))
        root[rows] = x = x + step
        going = np.abs(step) > 1e-11 * (1 + np.abs(x))
        rows, x, step, before = rows[going], x[going], step[going], now[going]
        if not len(rows):
            break
    below, above = np.sign(
        miss(root[tried] + np.outer([-1e-9, 1e-9], 1 + np.abs(root[tried])), tried)
    )
    unsettled = np.isin(tried, rows) | ~(below * above <= 0)
    if unsettled.any():
        root[tried[unsettled]] = _bracketed(miss, tried[unsettled])
    return root.reshape(shape)


def _bracketed(miss: Batched, rows: Array) -> Array:
    """The root nearest to 0, from a ladder that steps over overflow and saturation."""
    from scipy.optimize import elementwise

    rungs = 0.02 * np.sinh(np.arange(-12.5, 13) * 1.5)
    values = miss(rungs[:, None], rows)
    crossed = np.sign(values[1:]) * np.sign(values[:-1]) <= 0
    k = np.where(crossed, np.abs(rungs[1:] + rungs[:-1])[:, None], np.inf).argmin(0)
    bracket = rungs[k], rungs[k + 1]
    root = elementwise.find_root(miss, bracket, args=(rows,), tolerances={"xatol": 1e-15})
    pole = np.abs(root.f_x) > np.abs(np.take_along_axis(values, np.array([k, k + 1]), 0)).min(0)
    return np.where(root.success & ~pole, root.x, np.nan)


def choose_line(interest: Interest, origin: Array, frame: Array, n: int) -> dict[str, Array]:
    """Of the parameters' axes and the profile's tangent, the line that sweeps the widest range.

    Also gives the `range` of the interest, and whether the line is good (`charted`) through the
    estimate and through points around it: whether it meets every nearby contour just once.
    """
    size, p = origin.shape
    error = np.moveaxis(frame, -1, 0) / np.sqrt(n)  # the first is the tangent
    rises = gradient(lambda x: interest(origin + apply(frame, x)), 0 * origin)
    slope, rise = apply(inverse(frame).mT, rises), np.abs(rises[:, 0]) / np.sqrt(n)
    lines = np.concatenate([np.eye(p)[:, None] + 0 * origin, error[:1]])
    lines *= (rise / dot(lines, slope))[..., None]
    bases = origin + np.concatenate([0 * error[:1], 4 * error[1:], -4 * error[1:]])
    steps = np.r_[-STEPS[::-1], 0, STEPS]
    values = interest(bases + steps[:, None, None, None, None] * lines[:, None])

    # Axes of `values`: step, line, base, sample. Keep the stretch on which each line goes one way.
    middle = len(STEPS)
    onward = ~(np.diff(values, axis=0) * (values[middle + 1] - values[middle]) < 0)
    kept = (
        np.r_[
            onward[middle - 1 :: -1].cumprod(0)[::-1], onward[:1] | True, onward[middle:].cumprod(0)
        ]
        > 0
    )
    low, high = (f.reduce(np.where(kept, values, np.nan)) for f in (np.fmin, np.fmax))
    here = values[middle, -1, 0]
    width = np.arcsinh(np.abs(np.array([low, high]) - here) / rise).clip(0, 20).sum(0)
    # An axis counts only if the interest depends on it; among equals, the shortest is best.
    length = np.linalg.norm(apply(inverse(frame), lines), axis=-1) * np.sqrt(n)
    usable = length < 1e6
    # "Nearby" is as far as a Student likelihood on n values takes to fall by 16.
    near = np.abs(steps)[:, None, None] * length < np.sqrt(n * np.expm1(32 / n))
    length[-1] = 100
    merit = np.nan_to_num(width[:, 0] + width.mean(1) + kept.all(0).mean(1)) - 1e-3 * np.log(length)
    best, rows = np.where(usable, merit, -np.inf).argmax(0), np.arange(size)

    seen = np.where(usable[:, None], values, np.nan)
    nearby = np.where(near, seen[:, :, 0], np.nan)
    least, most = (f.reduce(nearby, axis=(0, 1))[:, None] for f in (np.fmin, np.fmax))
    slack = 1e-6 * rise[:, None]
    charted = (kept | ~near[:, :, None]).all(0)[best, :, rows] & (
        low[best, :, rows] < least + slack
    )
    charted &= high[best, :, rows] > most - slack
    # An end of the range is where the line levels off, if no other line goes further.
    ends = values[:, best, 0, rows]
    limits = np.array([np.fmin.reduce(seen, axis=(0, 1, 2)), np.fmax.reduce(seen, axis=(0, 1, 2))])
    level = (np.abs(ends[[0, -1]] - limits) < 1e-9 * rise) & (
        np.abs(ends[[1, -2]] - limits) < 1e-9 * rise
    )
    span = np.where(level, limits, [[-np.inf], [np.inf]]).T
    return {"line": lines[best, rows] * np.sqrt(n), "charted": charted, "range": span}
