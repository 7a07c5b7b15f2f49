"""An error law: its log density g, and the first three derivatives of g."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ..numerics.arrays import Array
from ..numerics.differences import FIRST, OFFSETS, SECOND
from .distributions import Distribution

NAMES = {"normal": "norm", "logistic": "logistic", "extreme-value": "gumbel_l"}


def _normal(z: Array) -> Iterator[Array]:
    yield from (-z * z / 2, -z, np.full_like(z, -1), np.zeros_like(z))


def _student(z: Array, df: float) -> Iterator[Array]:
    square = z * z
    yield -(df + 1) / 2 * np.log1p(square / df)
    weight = 1 / (df + square)
    yield -(df + 1) * z * weight
    yield (df + 1) * (square - df) * weight * weight
    yield 2 * (df + 1) * z * (3 * df - square) * weight**3


def _logistic(z: Array) -> Iterator[Array]:
    tail = np.exp(-np.abs(z))
    yield -np.abs(z) - 2 * np.log1p(tail)
    slope, bend = -np.tanh(z / 2), -2 * tail / (1 + tail) ** 2
    yield from (slope, bend, slope * bend)


def _extreme_value(z: Array) -> Iterator[Array]:
    fall = -np.exp(z)
    yield z + fall
    yield from (1 + fall, fall, fall)


class Errors:
    """A frozen SciPy distribution on the whole line, or one of `NAMES`.

    It is standardised as z = (error − `shift`)/`scale`, with no shift unless `centred`. The normal,
    Student, logistic and extreme-value laws have closed forms; others are differenced.
    """

    def __init__(self, errors: Any, centred: bool = True) -> None:
        from scipy import stats

        if isinstance(errors, str):
            if errors not in NAMES:
                choices = ", ".join(map(repr, NAMES))
                raise ValueError(f"errors must be {choices}, or a distribution like stats.t(4)")
            errors = getattr(stats, NAMES[errors])
        self.law = Distribution(errors)
        quartiles = self.law.ppf(np.array([[0.25], [0.5], [0.75]])).ravel()
        if len(quartiles) != 3 or not np.isfinite(quartiles).all():
            raise ValueError("the error distribution needs one valid value for each parameter")
        if np.isfinite(self.law.support()).any():
            raise ValueError(
                "the errors must range over the whole line; "
                "otherwise the support depends on the parameter, and the model is not regular"
            )
        family = getattr(errors, "dist", errors)
        self.name = getattr(family, "name", type(family).__name__)
        self.df = 1.0 if self.name == "cauchy" else np.inf
        if self.name == "t":
            self.df = float(errors.args[0] if errors.args else errors.kwds["df"])
            self.name = "t" if self.df < np.inf else "norm"
        self._closed = {
            "norm": _normal,
            "logistic": _logistic,
            "gumbel_l": _extreme_value,
            **dict.fromkeys(["t", "cauchy"], lambda z: _student(z, self.df)),
        }.get(self.name)
        standard = np.array([-0.7, 0, 0.7])
        if self._closed:
            standard = family.ppf([0.25, 0.5, 0.75], *([self.df] if family.shapes else []))
        self.scale = float(np.ptp(quartiles) / np.ptp(standard))
        self.shift = float(quartiles[1] - self.scale * standard[1])
        if not centred and abs(self.shift) > 1e-12 * self.scale:
            self.shift, self._closed = 0.0, None
        self.closed = self._closed is not None
        self.log_concave = self.closed and self.df == np.inf
        self.smooth = self.closed or self._is_smooth()

    def _numerical(self, z: Array, step: float = 0.01) -> Iterator[Array]:
        centre = self.law.logpdf(self.shift + self.scale * z)
        yield centre
        rises = self.law.logpdf(self.shift + self.scale * (z[..., None] + step * OFFSETS))
        rises -= centre[..., None]
        yield from (rises @ FIRST / step, rises @ SECOND / step**2)
        yield rises @ np.array([-1, 1, 0.5, -0.5]) / step**3

    def _is_smooth(self) -> bool:
        """Whether g″ is the same at two step sizes, as it is not beside a kink."""
        z = np.arange(-3, 3, 0.005)
        with np.errstate(all="ignore"):
            fine, coarse = (list(self._numerical(z, step))[2] for step in (0.005, 0.01))
            return not (np.abs(fine - coarse) > 0.01 * (1 + np.abs(fine))).any()

    def __call__(self, z: Array, order: int = 0) -> list[Array]:
        """g, g′, … up to the given order, at standardised errors."""
        return list(islice((self._closed or self._numerical)(z), order + 1))
