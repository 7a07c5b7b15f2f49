"""Coordinates for an interest that is a function of several parameters.

A line is chosen through the estimate, along which the interest increases, and t is distance along
it. Any other point is slid parallel to the line until it meets the contour of the wanted t.
"""

from collections.abc import Callable

import numpy as np

from ..numerics.arrays import Array, inverse

Interest = Callable[[Array], Array]


def slide(interest: Interest, start: Array, line: Array, target: Array) -> Array:
    """The x at which interest(start + x line) = target; NaN if there is none."""
    from scipy.optimize import elementwise

    start, line, wide = np.broadcast_arrays(start, line, target[..., None])
    shape, p = start.shape[:-1], start.shape[-1]
    start, line, target = start.reshape(-1, p), line.reshape(-1, p), wide[..., 0].ravel()

    def miss(x: Array, rows: Array) -> Array:
        k = rows.astype(int)
        return np.clip(interest(start[k] + x[..., None] * line[k]) - target[k], -1e300, 1e300)

    # Look for the sign change nearest to 0 on a ladder, which steps over overflow and saturation.
    rows, rungs = np.arange(len(target)), 0.02 * np.sinh(np.arange(-10.5, 11) * 1.5)
    signs = np.sign(miss(rungs[:, None], rows))
    crossing = np.where(
        signs[1:] * signs[:-1] <= 0, np.abs(rungs[1:] + rungs[:-1])[:, None], np.inf
    )
    k = crossing.argmin(0)
    root = elementwise.find_root(
        miss, (rungs[k], rungs[k + 1]), args=(rows,), tolerances={"xatol": 1e-15}
    )
    pole = np.abs(root.f_x) > np.abs(miss(rungs[[k, k + 1],], rows)).min(0)
    return np.where(root.success & ~pole, root.x, np.nan).reshape(shape)


def choose_line(
    interest: Interest, origin: Array, frame: Array, slope: Array, n: int
) -> tuple[Array, Array]:
    """The best of the parameters' axes and the profile's tangent, and whether it is flawless.

    A good line, drawn anywhere near the estimate, crosses every nearby contour once. `slope` is
    the interest's gradient, and the first column of `frame` is the tangent.
    """
    size, p = origin.shape
    error = np.moveaxis(frame, -1, 0) / np.sqrt(n)
    rise = (slope * error[0]).sum(-1)
    lines = np.concatenate([np.eye(p)[:, None] * (rise[:, None] / slope), error[:1]])
    bases = origin + np.concatenate([0 * error[:1], 4 * error[1:], -4 * error[1:]])
    targets = interest(origin + np.array([-20, -6, -3, 3, 6, 20])[:, None, None] * error[0])
    steps = np.sinh(np.linspace(-6, 6, 25))[:, None, None, None]
    scores = []
    for line in lines:
        values = interest(bases + steps * line)
        rises = np.diff(values, axis=0)
        monotone = ~((rises > 0).any(0) & (rises < 0).any(0)) & np.isfinite(values[10:15]).all(0)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        reached = (low <= targets[:, None]) & (targets[:, None] <= high)
        scores.append(monotone.mean(0) + (reached & monotone).mean((0, 1)))
    # Among equals prefer an axis, and the one that needs the shortest step.
    length = np.linalg.norm(np.einsum("bij,lbj->lbi", inverse(frame), lines), axis=-1)
    length[-1] = 100
    best = np.nan_to_num(np.array(scores) - 1e-3 * np.log(length), nan=-np.inf).argmax(0)
    rows = np.arange(size)
    return lines[best, rows] * np.sqrt(n), np.array(scores)[best, rows] > 1.8
