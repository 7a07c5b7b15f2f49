"""The one result type: a p-value function, or a posterior survivor function."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy import special

from .numerics.arrays import Array

FIRST_RUNGS = np.array([0.5, 1.1, 1.6, 2.1, 2.6, 3.3, 4.3, 6])
NODES = chebyshev.chebpts2(9)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, 8))


class CurveWarning(UserWarning):
    """A curve is undefined somewhere, is not monotone, or has an empty interval."""


def check_level(level: float) -> float:
    """Refuse a level that is not a proportion."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"the level must lie between 0 and 1, such as 0.95, not {level!r}")
    return level


@dataclass(frozen=True)
class Axis:
    """The unbounded coordinate t in which a curve is computed, and its tie to the interest ψ."""

    to_interest: Callable[[Array], Array]
    from_interest: Callable[[Array], Array]
    bounds: tuple[float, float]
    centre: float
    scale: float
    tolerance: float


class Curve:
    """A function of the interest parameter that falls from 1 to 0. Call it with an array."""

    def __init__(self, name: str, deviate: Callable[[Array], Array], axis: Axis, gap: str) -> None:
        self.name, self._deviate, self._axis, self._gap = name, deviate, axis, gap

    def __repr__(self) -> str:
        return f"Curve({self.name!r})"

    def __call__(self, psi: ArrayLike) -> Any:
        """The p-value, or the posterior probability above ψ."""
        return special.ndtr(self.deviate(psi))

    @np.errstate(all="ignore")
    def deviate(self, psi: ArrayLike) -> Any:
        """Φ⁻¹ of the curve: r for "slr", r* for "rstar". It keeps its digits in both tails."""
        values, (low, high) = np.asarray(psi, float), self._axis.bounds
        if (outside := ~((values >= low) & (values <= high))).any():
            raise ValueError(f"{values[outside][0]} is outside the range {low:g} to {high:g}")
        t = self._axis.from_interest(values.ravel())
        z, inside = -t, np.isfinite(t)
        if inside.any():
            z[inside] = self._deviate(t[inside])
        if np.isfinite(low) and (t == -np.inf).any():  # the curve need not reach 1 there
            z[t == -np.inf] = np.nan_to_num(self._deviate(np.array([-700.0]))[0], nan=np.inf)
        if (missing := np.isnan(z)).any():
            where = values.ravel()[missing]
            span = f"{where.min():g}" + (f" to {where.max():g}" if len(where) > 1 else "")
            self._warn(f"is undefined (NaN) at {span}: {self._gap}")
        return z.reshape(values.shape)[()]

    def shifted(self, name: str, shift: float) -> "Curve":
        """The curve whose deviate is greater by `shift`."""
        return Curve(name, lambda t: self._deviate(t) + shift, self._axis, self._gap)

    def lower(self, level: float = 0.95) -> float:
        """The one-sided lower limit: the first value at which the curve is `level` or less."""
        return self._limits(1 - check_level(level), (-1,))[0]

    def upper(self, level: float = 0.95) -> float:
        """The one-sided upper limit: the last value at which the curve is 1 − `level` or more."""
        return self._limits(1 - check_level(level), (1,))[0]

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Limits with equal tails.

        A limit is the end of the parameter's range if nothing on that side is rejected. If
        everything is rejected, both are NaN, with a warning.
        """
        low, high = self._limits((1 - check_level(level)) / 2, (-1, 1))
        return low, high

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self.name} {message}", CurveWarning, stacklevel=4)

    @np.errstate(all="ignore")
    def _limits(self, tail: float, sides: tuple[int, ...]) -> list[float]:
        """On each side, the outermost value not rejected: where side × z is at least Φ⁻¹(tail)."""
        target = float(special.ndtri(tail))
        t, z = self._ladder(min(abs(target) + 1.5, max(abs(target), 7)))
        limits, brackets, monotone = {}, {}, True
        for side in sides:
            kept = np.flatnonzero(side * z[::side] >= target)
            if not len(kept):
                if np.isnan(z[::side][0]):
                    raise ValueError(f"{self.name} is undefined where its limit lies: {self._gap}")
                self._warn("rejects every value of the parameter: the set is empty at this level")
                return [np.nan] * len(sides)
            monotone &= not (side * z[::side][: kept[-1]] < target).any()
            if kept[-1] == len(t) - 1:
                limits[side] = self._axis.bounds[side > 0]
            else:
                brackets[side] = t[::side][kept[-1] : kept[-1] + 2]
        if not monotone:
            self._warn("is not monotone: the limits span every value that it does not reject")
        for side, root in self._roots(brackets, target).items():
            limits[side] = float(self._axis.to_interest(np.array([root]))[0])
        return [limits[side] for side in sides]

    def _ladder(self, enough: float) -> tuple[Array, Array]:
        """The deviate at points stepping outwards, until it passes `enough` or levels off."""
        centre, scale = self._axis.centre, self._axis.scale
        x = np.r_[-FIRST_RUNGS[::-1], FIRST_RUNGS]
        z = self._deviate(centre + scale * x)
        for ratio in 1.3, 2.0, 2.0, 4.0, 30.0, 1e3:
            ends = self._axis.to_interest(centre + scale * x[[0, -1]])
            level = (np.abs(x[[0, -1]]) > 200) & (np.abs(z[[0, -1]] - z[[1, -2]]) < 0.003)
            level &= self.name in ("slr", "rstar")  # a posterior may rest between distant modes
            going = (z[[0, -1]] * [1, -1] < enough) & (ends != self._axis.bounds) & ~level
            if not going.any():
                break
            new = np.outer(x[[0, -1]][going], ratio ** np.arange(1, 5)).ravel()
            x, z = np.r_[x, new], np.r_[z, self._deviate(centre + scale * new)]
            x, z = np.sort(x), z[np.argsort(x)]
        return centre + scale * x, z

    def _roots(self, brackets: dict[int, Array], target: float) -> dict[int, float]:
        """Narrow each bracket (inner end first) until a polynomial resolves the deviate on it."""
        roots = {}
        for attempt in range(24):
            if not brackets:
                break
            t = np.array([a + (b - a) * (NODES + 1) / 2 for a, b in brackets.values()])
            z = self._deviate(t.ravel()).reshape(t.shape)
            for side, points, values in zip(list(brackets), t, z, strict=True):
                margin = side * values - target
                k = np.r_[0, np.flatnonzero(margin[:-1] >= 0)][-1]
                series = TO_SERIES @ margin
                brackets[side] = points[k : k + 2]
                if np.abs(series[-2:]).sum() < self._axis.tolerance / 10 * 2**attempt:
                    zeros = np.r_[chebyshev.chebroots(chebyshev.chebtrim(series, 1e-13)), 9]
                    x = zeros[np.abs(zeros - NODES[k : k + 2].mean()).argmin()].real
                    roots[side] = points[0] + (points[-1] - points[0]) * (np.clip(x, -1, 1) + 1) / 2
                    del brackets[side]
                elif attempt == 11 and np.isnan(margin[k + 1]):
                    edge = self._axis.to_interest(points[k : k + 1])[0]
                    raise ValueError(
                        f"{self.name} has no limit at this level, being undefined beyond "
                        f"{edge:g}: {self._gap}"
                    )
        return roots | {side: bracket.mean() for side, bracket in brackets.items()}
