"""Coordinates for an interest that is a function of several parameters.

A line is chosen through the estimate, along which the interest increases, and t is distance along
it. Any other point is slid parallel to the line until it meets the contour of the wanted t.
"""

from collections.abc import Callable

import numpy as np

from ..numerics.arrays import Array, Batched, inverse

Interest = Callable[[Array], Array]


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


def choose_line(
    interest: Interest, origin: Array, frame: Array, slope: Array, n: int
) -> tuple[Array, Array]:
    """The best of the parameters' axes and the profile's tangent, and where it is good.

    A good line crosses every nearby contour once. It is tried through the estimate, and then
    through points around it. `slope` is the interest's gradient; `frame` starts with the tangent.
    """
    size, p = origin.shape
    error = np.moveaxis(frame, -1, 0) / np.sqrt(n)
    rise = (slope * error[0]).sum(-1)
    lines = np.concatenate([np.eye(p)[:, None] * (rise[:, None] / slope), error[:1]])
    bases = origin + np.concatenate([0 * error[:1], 4 * error[1:], -4 * error[1:]])
    targets = interest(
        origin + np.outer([-1, 1], [1, 2, 3, 6, 20]).ravel()[:, None, None] * error[0]
    )
    steps = np.sinh(np.linspace(-9, 9, 25))[:, None, None, None]
    scores = []
    for line in lines:
        values = interest(bases + steps * line)
        # Keep the stretch around the middle on which the interest goes one way.
        onward = ~(np.diff(values, axis=0) * (values[13] - values[12]) < 0)
        kept = np.r_[onward[11::-1].cumprod(0)[::-1], onward[12:13], onward[12:].cumprod(0)] > 0
        values = np.where(kept, values, np.nan)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        reached = (low <= targets[:, None]) & (targets[:, None] <= high)
        scores.append((reached.mean(0) + kept.all(0)) / 2)
    # Among equals prefer an axis, and the one that needs the shortest step.
    length = np.linalg.norm(np.einsum("bij,lbj->lbi", inverse(frame), lines), axis=-1)
    length[-1] = 100
    merit = np.sum(scores, 1) + 2 * np.array(scores)[:, 0] - 1e-3 * np.log(length)
    best, rows = np.nan_to_num(merit, nan=-np.inf).argmax(0), np.arange(size)
    return lines[best, rows] * np.sqrt(n), np.array(scores)[best, :, rows] > 0.94
