"""Stacks of small matrices, and evaluation in blocks of bounded memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Batched = Callable[[Array, Array], Array]
"""A function of (points, rows)."""


def vector(*entries: Any) -> Array:
    """Stack the entries, broadcast together, along a new last axis."""
    out = np.empty((len(entries), *np.broadcast(*entries).shape))
    for k, entry in enumerate(entries):
        out[k] = entry
    return out.transpose(*range(1, out.ndim), 0)


def matrix(a: Any, b: Any, c: Any, d: Any) -> Array:
    """The stack of matrices [[a, b], [c, d]]."""
    flat = vector(a, b, c, d)
    return flat.reshape(*flat.shape[:-1], 2, 2)


def dot(u: Array, v: Array) -> Array:
    """Inner products along the last axis."""
    return np.einsum("...i,...i->...", u, v)


def apply(a: Array, v: Array) -> Array:
    """Matrix times vector."""
    return np.einsum("...ij,...j->...i", a, v)


def det(a: Array) -> Array:
    """Determinants; written out up to 2 × 2, where LAPACK's overhead would dominate."""
    if a.shape[-1] == 1:
        return a[..., 0, 0]
    if a.shape[-1] == 2:
        return a[..., 0, 0] * a[..., 1, 1] - a[..., 0, 1] * a[..., 1, 0]
    return np.linalg.det(a)


def inverse(a: Array) -> Array:
    """Inverses; NaN for a singular member of the stack."""
    fine = np.isfinite(np.linalg.slogdet(a).logabsdet)[..., None, None]
    return np.where(fine, np.linalg.inv(np.where(fine, a, np.eye(a.shape[-1]))), np.nan)


def cofactors(a: Array) -> Array:
    """The vector c such that c·v is the determinant of `a` with v as its first column."""
    if a.shape[-1] == 1:
        return np.ones_like(a[..., 0])
    if a.shape[-1] == 2:
        return vector(a[..., 1, 1], -a[..., 0, 1])
    return det(a)[..., None] * inverse(a)[..., 0, :]


def spectrum(a: Array) -> tuple[Array, Array]:
    """Eigenvalues w and axes u with u′ a u = diag(w), whatever the units of the coordinates."""
    size = np.sqrt(np.abs(np.diagonal(a, axis1=-2, axis2=-1)))
    size[size == 0] = 1
    scaled = a / size[..., None] / size[..., None, :]
    if a.shape[-1] == 1:
        return scaled[..., 0], 1 / size[..., None]
    fine = np.isfinite(scaled).all((-2, -1))
    values, axes = np.linalg.eigh(np.where(fine[..., None, None], scaled, 0))
    return np.where(fine[..., None], values, np.nan), axes / size[..., None]


def log_det(a: Array) -> Array:
    """Log determinants of symmetric matrices; NaN unless positive definite."""
    if a.shape[-1] == 0:
        return np.zeros(a.shape[:-2])
    if a.shape[-1] <= 2:
        return np.where(a[..., 0, 0] > 0, np.log(det(a)), np.nan)
    return np.log(spectrum(a)[0] * np.abs(np.diagonal(a, axis1=-2, axis2=-1))).sum(-1)


def in_blocks(function: Batched, cost: int = 1) -> Batched:
    """`function`, taking its points a block at a time; one point needs `cost` numbers."""
    size = int(np.clip(2**18 // cost, 1, 2**14))

    def blocked(points: Array, rows: Array) -> Array:
        if len(rows) <= size:
            return function(points, rows)
        starts = range(0, len(rows), size)
        return np.concatenate([function(points[k : k + size], rows[k : k + size]) for k in starts])

    return blocked
