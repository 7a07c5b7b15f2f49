"""Central differences with one Richardson step, all taken in one call of the function.

The function gets a stack of offsets on a new first axis, and may return any trailing shape. Its
coordinates should be scaled so that it changes appreciably over a distance of about 1.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from .arrays import Array

STEP = 0.01
OFFSETS = np.array([1.0, -1.0, 2.0, -2.0])
FIRST = np.array([8.0, -8.0, -1.0, 1.0]) / 12
SECOND = np.array([16.0, 16.0, -1.0, -1.0]) / 12


@cache
def _stencil(p: int, order: int) -> Array:
    """The centre, then steps along each axis and, for second derivatives, each sum of two."""
    axes = np.eye(p)
    i, j = np.triu_indices(p, 1)
    lines = axes if order == 1 else np.vstack([axes, axes[i] + axes[j]])
    return np.vstack([np.zeros(p), (OFFSETS[:, None, None] * lines).reshape(-1, p)])[:, None]


def differentiate(
    function: Callable[[Array], Array], x: Array, order: int = 2, step: float = STEP
) -> tuple[Array, ...]:
    """The value, gradient and (for order 2) Hessian at each row of `x`; new axes come last."""
    p = x.shape[-1]
    values = function(x + step * _stencil(p, order))
    centre = values[0]
    rises = np.moveaxis((values[1:] - centre).reshape(4, -1, *centre.shape), (0, 1), (-1, -2))
    gradient = rises[..., :p, :] @ FIRST / step
    if order == 1:
        return centre, gradient
    bends = rises @ SECOND / step**2
    hessian = bends[..., :p, None] * np.eye(p)
    i, j = np.triu_indices(p, 1)
    hessian[..., i, j] = hessian[..., j, i] = (bends[..., p:] - bends[..., i] - bends[..., j]) / 2
    return centre, gradient, hessian


def gradient(function: Callable[[Array], Array], x: Array, step: float = 1e-4) -> Array:
    """A cheaper gradient, from two points on each axis."""
    p = x.shape[-1]
    values = function(x + step * np.vstack([np.eye(p), -np.eye(p)])[:, None])
    return np.moveaxis(values[:p] - values[p:], 0, -1) / (2 * step)
