"""An interest that is any smooth function of a reader's parameters, in the chart of `chart`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..numerics.arrays import Array, apply, inverse
from ..numerics.differences import differentiate, gradient
from .base import Family, Samples
from .calling import as_arguments
from .chart import slide


class AnyInterest(Family):
    """A family whose interest is `_function` of its parameters or, without one, a parameter."""

    _function: Callable[[Mapping[str, Array]], Any] | None = None

    def _interest(self, u: Array) -> Array:
        if self._function is None:
            return u[..., self.parameters.index(self.interest)]
        return self.true_interest(as_arguments(self.named(u)))[..., 0]

    def straighten(self, theta: Array, s: Samples) -> Array:
        if "line" not in s.fields:
            return theta
        target = self.interest_at(theta[..., 0], s)
        distance = slide(self._interest, self.unbounded(theta, s), s.line, target)
        return theta + distance[..., None] * s.framed_line

    def guess(self, linear: Array, s: Samples) -> Array:
        """For a function, move along its contour towards the estimate, by Gauss–Newton steps."""
        theta = linear.copy()
        for _ in range(2 if self._function and theta.shape[1] > 1 else 0):
            x, jacobian = differentiate(lambda z: self.straighten(z, s), theta, order=1)
            along = jacobian[..., 1:]
            theta[:, 1:] -= np.nan_to_num(apply(inverse(along.mT @ along) @ along.mT, x))
        return theta

    def log_jacobian(self, theta: Array, straight: Array, s: Samples) -> Array | float:
        if self._function is None:
            return 0.0
        ends = np.array([s.origin + theta[:, :1] * s.line, self.unbounded(straight, s)])
        rises = self._interest(ends + 1e-5 * s.line) - self._interest(ends - 1e-5 * s.line)
        return np.log(np.abs(rises[0] / rises[1]))

    def interest_at(self, t: Array, s: Samples) -> Array:
        if self._function is None:
            return super().interest_at(t, s)
        places = np.array([0 * t, t - 1e-4, t])[..., None]
        middle, before, here = self._interest(s.origin + places * s.line)
        astray = (before > here) | ((here - middle) * t < -1e-9 * np.abs(here))
        return np.where(astray, np.nan, here)  # the line has doubled back, or crossed a pole

    def interest_slope(self, t: Array, s: Samples) -> Array:
        if self._function is None:
            return super().interest_slope(t, s)
        return gradient(lambda x: self.interest_at(x[..., 0], s), t[:, None], 1e-5)[:, 0]

    def coordinate(self, psi: Array, s: Samples) -> Array:
        if self._function is None:
            return super().coordinate(psi, s)
        low, high = s.range.T
        t = slide(self._interest, s.origin, s.line, psi)
        t[np.isnan(self.interest_at(t, s))] = np.nan
        return np.select([psi == low, psi == high], [-np.inf, np.inf], t)

    def bounds(self, s: Samples) -> tuple[float, float]:
        if self._function is None:
            return super().bounds(s)
        low, high = s.range[0].tolist()
        return low, high

    def true_interest(self, truth: dict[str, Array]) -> Array:
        if self._function is None:
            return super().true_interest(truth)
        values = np.asarray(self._function(truth), float)
        if values.shape != truth[self.parameters[0]].shape:
            raise ValueError("the interest must give one number for each value of the parameters")
        return values

    def objection(self, method: str, s: Samples) -> str | None:
        if self._function is None or len(s.y) > 1 or method in ("wald", "slr", "rstar"):
            return None
        on_profile = method in ("new_jeffreys", "strong_matching")
        if s.charted[0, 0] if on_profile else s.charted.all():
            return None
        return "the interest has a pole or a turning point, which the integral cannot cross"
