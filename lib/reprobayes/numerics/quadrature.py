"""Normalise many densities on the line at once, heavy tails included.

The line is mapped by x = centre + 2 scale sinh(u), so that a tail falling like a power of x falls
exponentially in u. Panels in u carry Chebyshev interpolants. They are added outwards until the
tails are spent, and halved until each is resolved.
"""

import numpy as np
from numpy.polynomial import chebyshev

from .arrays import Array, Batched
from .special import normal_score

NODES = chebyshev.chebpts2(17)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, 16)).T
TO_PRIMITIVE = TO_SERIES @ chebyshev.chebint(np.eye(17), lbnd=-1).T
REACH = 60.0
"""The largest |u|, some 1e26 scales from the centre."""
MOST_PANELS = 400
WORST_ERROR = 2e-4
"""A density is given up if this share of its mass is unresolved or out of reach."""


class Density:
    """One density for each entry of `centre`, known through `log_density` up to a constant.

    A NaN means that the density cannot be computed from there outwards; what lies beyond is
    estimated from the rate of decay. With `connected`, the first zero on each side ends it.
    `landmarks` (one row a density) are places that must be looked at, such as other modes.
    """

    def __init__(
        self,
        log_density: Batched,
        centre: Array,
        scale: Array,
        tolerance: float = 1e-8,
        landmarks: Array | None = None,
        connected: bool = False,
    ) -> None:
        self._log_density, self._connected = log_density, connected
        self._centre, self._scale = centre, 2 * scale
        size = len(centre)
        self._walls = np.full((size, 2), REACH)  # |u| where each side ends
        self._open = np.ones((size, 2), bool)  # whether there may be mass beyond
        edges = np.tile([-2.0, -1, 0, 1, 2], (size, 1))
        if landmarks is not None:
            marks = np.nan_to_num(self._u(landmarks.T, np.arange(size)).T).round(9)
            edges = np.sort(np.hstack([edges, marks]))
        rows, k = np.nonzero((np.diff(edges) > 0) & np.isfinite(centre + scale)[:, None])
        self._refine(rows, edges[rows, k], edges[rows, k + 1], edges[:, [0, -1]], tolerance)

    def _u(self, x: Array, rows: Array) -> Array:
        return np.arcsinh((x - self._centre[rows]) / self._scale[rows])

    def _values(self, u: Array, rows: Array) -> Array:
        """The log density in u, with one line of `u` for each entry of `rows`."""
        x = self._centre[rows, None] + self._scale[rows, None] * np.sinh(u)
        if not len(rows):
            return x
        values = self._log_density(x.ravel(), np.repeat(rows, u.shape[1])).reshape(u.shape)
        return values + np.log(self._scale[rows, None] * np.cosh(u))

    def _panels(self, rows: Array, a: Array, b: Array) -> tuple[Array, ...]:
        """Evaluate new panels: log height, then end values, error and primitive on that scale."""
        half = (b - a)[:, None] / 2
        u = a[:, None] + half * (NODES + 1)
        values = self._values(u, rows)
        unknown, side = ~(values < np.inf), (a >= 0).astype(int)
        stop = unknown | (self._connected & (values == -np.inf))
        if stop.any():
            i, k = np.nonzero(stop)
            # An open wall stands at the last node that could be computed.
            place = rows[i], side[i]
            distance = np.abs(u[i, np.clip(k - unknown[i, k] * (2 * side[i] - 1), 0, 16)])
            np.minimum.at(self._walls, place, distance)
            first = distance == self._walls[place]
            self._open[place[0][first], place[1][first]] = unknown[i, k][first]
            values[stop | (np.abs(u) > self._walls[rows, side, None])] = -np.inf
        top = np.maximum(values.max(1), -1e300)
        f = np.exp(values - top[:, None])
        error = np.abs(f @ TO_SERIES[:, -2:]).sum(1) * half[:, 0]
        return rows, a, b, top, f[:, [0, -1]], error, (f @ TO_PRIMITIVE) * half

    def _refine(self, rows: Array, a: Array, b: Array, span: Array, tolerance: float) -> None:
        size, negligible = len(span), tolerance**1.5
        panels = self._panels(rows, a, b)
        while True:
            rows, a, b, top, ends, error, primitive = panels
            side = (a >= 0).astype(int)
            wall = self._walls[rows, side]
            outer = np.where(side, b, a)
            top = np.where(np.abs(np.where(side, a, b)) < wall, top, -np.inf)
            peak = np.full(size, -np.inf)
            np.maximum.at(peak, rows, top)
            weight, mass = np.exp(top - peak[rows]), primitive.sum(1)
            total = np.bincount(rows, weight * mass, size)
            weight /= total[rows]
            # Tails are held to a finer standard, and a jump or a cusp is not chased for ever.
            allowed = np.where(b - a > 0.01, np.sqrt(weight * mass), 0.1) * tolerance + negligible
            room = np.bincount(rows, minlength=size)[rows] < MOST_PANELS
            split = (weight * error > allowed) & (b - a > 1e-13) & room
            edge = ends[np.arange(len(rows)), side]
            rising = (edge == 1) & (weight > 0)
            grow = (outer == span[rows, side]) & (np.abs(outer) < wall)
            grow &= (weight * edge > negligible) | rising
            if not (split.any() or grow.any()):
                break
            further = np.clip(1.6 * outer[grow], -REACH, REACH)
            span[rows[grow], side[grow]] = further
            pieces = (
                self._halves(rows[split], a[split], b[split]),
                (rows[grow], outer[grow], further),
            )
            owner, one, other = map(np.concatenate, zip(*pieces, strict=True))
            new = self._panels(owner, np.minimum(one, other), np.maximum(one, other))
            panels = tuple(np.concatenate([x[~split], y]) for x, y in zip(panels, new, strict=True))

        log_total = peak + np.log(total)
        self._beyond = self._remainders(log_total, np.abs(span) >= self._walls)
        doubt = self._beyond.sum(1) + np.bincount(rows, weight * error, size) / 10
        self.log_total: Array = np.where(doubt < WORST_ERROR, log_total, np.nan)
        self.log_total[total == 0] = -np.inf
        self._parts = rows, a, b, primitive, weight

    def _halves(self, rows: Array, a: Array, b: Array) -> tuple[Array, Array, Array]:
        """Divide panels in the middle or, if they meet a wall, at the last node before it."""
        wall = self._walls[rows, (a >= 0).astype(int)]
        nodes = np.abs(a[:, None] + (b - a)[:, None] / 2 * (NODES + 1))
        opened = self._open[rows, (a >= 0).astype(int)]
        sound = nodes < (wall + np.where(opened, 1e-14, -1e-14))[:, None]
        inner, outer = np.where(a >= 0, a, -b), np.minimum(np.where(a >= 0, b, -a), wall)
        middle = np.where(
            sound.all(1), np.abs(a + b) / 2, np.where(sound, nodes, inner[:, None]).max(1)
        )
        one, other, sign = np.r_[inner, middle], np.r_[middle, outer], np.tile(np.sign(a + b), 2)
        kept = other > one + 1e-14
        return np.tile(rows, 2)[kept], (sign * one)[kept], (sign * other)[kept]

    def _remainders(self, log_total: Array, reached: Array) -> Array:
        """The share of mass past each open wall, if the tail keeps falling at its last rate."""
        beyond = np.zeros(reached.shape)
        rows, side = np.nonzero(reached & self._open)
        u = (2 * side - 1)[:, None] * (self._walls[rows, side, None] - [0, 0.1, 0.2, 0.3])
        values = self._values(u, rows) - log_total[rows, None]
        # Failures are often scattered near a wall, so any of three spans may give the rate.
        rate = np.fmax.reduce((values[:, 1:] - values[:, :1]) / [0.1, 0.2, 0.3], axis=1)
        rest = np.exp(values[:, 0]) / np.maximum(rate, 0)
        slight = ~(np.fmax.reduce(values, axis=1) > -16) & (u[:, 0] != 0)
        beyond[rows, side] = np.where(slight, 0, rest)
        return beyond

    def deviate(self, x: Array, rows: Array) -> Array:
        """Φ⁻¹ of the probability above x."""
        owner, a, b, primitive, weight = self._parts
        u = self._u(x, rows)
        if not len(owner):
            return np.full(len(rows), np.nan)
        key = owner * 4 * REACH + a
        order = np.argsort(key)
        first = np.searchsorted(owner[order], np.arange(len(self._centre)))
        column = np.empty_like(order)
        column[order] = np.arange(len(order)) - first[owner[order]]
        masses = np.zeros((len(first), column.max() + 3))
        masses[:, [0, -1]] = self._beyond
        masses[owner, column + 1] = weight * primitive.sum(1)

        place = np.searchsorted(key[order], rows * 4 * REACH + np.clip(u, -REACH, REACH), "right")
        k = order[np.minimum(np.maximum(place - 1, first[rows]), len(order) - 1)]
        local = np.clip(2 * (u - a[k]) / (b[k] - a[k]) - 1, -1, 1)
        part = weight[k] * chebyshev.chebval(local, primitive[k].T, tensor=False)
        part[local == -1], part[local == 1] = 0, masses[rows, column[k] + 1][local == 1]
        left = masses.cumsum(1)[rows, column[k]] + part
        right = masses[:, ::-1].cumsum(1)[:, ::-1][rows, column[k] + 1] - part
        side = (u >= 0).astype(int)
        unknown = (np.abs(u) > self._walls[rows, side]) & (self._beyond[rows, side] > 1e-9)
        total = np.where(unknown | ~np.isfinite(self.log_total[rows]), np.nan, left + right)
        return normal_score(right / total, left / total)
