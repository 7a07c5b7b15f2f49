"""A reader's own model, through its tangent exponential model (§3.4)."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import special

from ..numerics.arrays import Array, apply, dot, inverse, vector
from ..numerics.differences import FIRST, OFFSETS, STEP, differentiate, gradient
from . import refusals
from .base import Samples
from .calling import as_arguments, by_name
from .chart import choose_line
from .distributions import Distribution
from .interest import AnyInterest
from .modes import climb
from .search import first_fit, other_peak

MOST_PARAMETERS = 20
MOST_VALUES = 10_000
SCORES = np.linspace(-5.5, 5.5, 23)
"""Normal scores at which an expectation is taken, by the trapezoid rule."""


def _sample_slopes(law: Distribution, s: Samples) -> Array:
    """∂ℓ/∂y."""
    terms = (w * law.logpdf(s.y + k * s.y_step) for w, k in zip(FIRST, OFFSETS, strict=True))
    return sum(terms) / s.y_step


class Model(AnyInterest):
    """Independent observations from any continuous SciPy distribution. No derivatives are needed.

    Parameters
    ----------
    distribution
        Takes the named parameters and returns the distribution of the observations. They arrive
        as arrays with a last axis of length 1, so covariates broadcast:
        ``lambda a, b, sd: stats.norm(a + b * x, sd)``.
    start
        A rough value for each parameter.
    positive
        The names of the parameters that must be positive.
    interest
        A parameter's name, or a smooth function of the named parameters. By default, the first.
    """

    tolerance = 1e-6
    reach = 1e4

    @np.errstate(all="ignore")
    def __init__(
        self,
        distribution: Callable[..., Any],
        start: Mapping[str, float],
        positive: Iterable[str] = (),
        interest: str | Callable[..., Any] | None = None,
    ) -> None:
        self.parameters = tuple(start)
        self.positive = (positive,) if isinstance(positive, str) else tuple(positive)
        if not 0 < len(start) <= MOST_PARAMETERS:
            raise ValueError(f"a model takes 1 to {MOST_PARAMETERS} parameters, not {len(start)}")
        interest = self.parameters[0] if interest is None else interest
        refusals.check_names(start, self.positive, interest)
        self._distribution = by_name(distribution, self.parameters, "the distribution", every=True)
        if callable(interest):
            self._function = by_name(interest, self.parameters, "the interest")
        self.interest = interest if isinstance(interest, str) else "the interest"
        self._start = self._unbounded(start)
        self._support, count = refusals.check_family(self._law, self._start)
        self.sizes = (len(start), MOST_VALUES) if count == 1 else (count, count)
        if not len(start) <= self.sizes[1] <= MOST_VALUES:
            raise ValueError(
                f"this model needs {len(start)} to {MOST_VALUES:,} values, not {count:,}"
            )

    def __repr__(self) -> str:
        return f"Model({', '.join(self.parameters)})"

    def _unbounded(self, values: Mapping[str, Any]) -> Array:
        return vector(
            *(np.log(values[k]) if k in self.positive else values[k] for k in self.parameters)
        )

    def _law(self, u: Array) -> Distribution:
        return Distribution(self._distribution(as_arguments(self.named(u))))

    def cost(self, n: int) -> int:
        return 2 * n * (len(self.parameters) + 1) ** 2

    # The fit.

    def check(self, y: Array) -> None:
        refusals.check_support(y, *self._support)

    def summarise(self, y: Array, start: Array | None = None) -> Samples:
        size, n = y.shape

        def loglik(u: Array, rows: Array) -> Array:
            return self._law(u).logpdf(y[rows]).sum(-1)

        start = np.tile(self._start, (size, 1)) if start is None else start
        origin, found, frame = first_fit(loglik, start, n)
        # Turn each frame so that only its first axis changes the interest.
        slope = gradient(lambda x: self._interest(origin + apply(frame, x)), 0 * origin)
        turn = np.linalg.qr(np.nan_to_num(slope)[..., None], "complete").Q
        rise = dot(slope, turn[..., 0])
        frame = frame @ turn * np.sign(rise)[:, None, None]
        theta = np.where(found[:, None], 0 * frame[:, 0], np.nan)
        fields = {"y": y, "origin": origin, "frame": frame, "rise": np.where(found, rise, 1)}
        s, everyone = Samples(n, theta=theta, **fields), np.arange(size)
        other = other_peak(
            lambda x: loglik(origin + apply(frame, x), everyone), theta.shape[1], n, y.size
        )
        starts = np.array([theta, other] if np.isfinite(other).any() else [theta])
        theta, fields["modes"], fields["rivalled"] = climb(self, s, starts)

        if self._function is not None:
            fields["origin"], theta = self.unbounded(theta, s), 0 * theta
            fields |= choose_line(self._interest, fields["origin"], frame, n)
            fields["framed_line"] = apply(inverse(frame), fields["line"])

        s = Samples(n, theta=theta, **fields)
        law = self._law(self.unbounded(theta, s))
        low, middle, high = law.ppf(np.array([0.25, 0.5, 0.75])[:, None, None])
        room = np.minimum(y - self._support[0], self._support[1] - y)
        fields["y_step"] = STEP * np.minimum(np.maximum(high - low, np.abs(y - middle) / 10), room)
        return Samples(n, theta=theta, v=self.directions(theta, s, law), **fields)

    def diagnose(self, s: Samples) -> None:
        refusals.check_fit(self, s, self._law, self._start)

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        start = self._unbounded(truth)[:, 0]
        return self.summarise(self._law(start).draw((len(start), n), rng), start)

    # The tangent exponential model.

    def loglik(self, theta: Array, s: Samples) -> Array:
        return self._law(self.unbounded(self.straighten(theta, s), s)).logpdf(s.y).sum(-1)

    def _differentiate(
        self,
        f: Callable[[Distribution], Array],
        theta: Array,
        s: Samples,
        order: int = 2,
        step: float = STEP,
    ) -> tuple[Array, ...]:
        """The value and θ-derivatives of a function of the distribution."""

        def straight(x: Array) -> Array:
            return f(self._law(self.unbounded(x, s)))

        if "line" not in s.fields:
            return differentiate(straight, theta, order, step)
        # The chart may be far more curved than f, so each is differenced alone.
        x, jacobian, *bends = differentiate(lambda z: self.straighten(z, s), theta, order, 2e-3)
        value, slope, *hessian = differentiate(straight, x, order, step)
        first = np.einsum("b...i,bij->b...j", slope, jacobian)
        if order == 1:
            return value, first
        second = jacobian.mT @ hessian[0] @ jacobian + np.einsum("bi,bijk->bjk", slope, bends[0])
        return value, first, second

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        value, score, hessian = self._differentiate(lambda law: law.logpdf(s.y).sum(-1), theta, s)
        return value, score, -hessian

    def directions(self, theta: Array, s: Samples, law: Distribution | None = None) -> Array:
        """(3.5), as −(∂F/∂θ)/f. F is differenced as a normal score, which is nearly linear."""
        law = law or self._law(self.unbounded(theta, s))
        ratio = np.exp(-(law.normal_score(s.y) ** 2 + np.log(2 * np.pi)) / 2 - law.logpdf(s.y))
        return -ratio[..., None] * gradient(
            lambda x: self._law(self.unbounded(x, s)).normal_score(s.y), theta
        )

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        def phi(law: Distribution) -> Array:
            return (_sample_slopes(law, s)[..., None, :] @ s.v)[..., 0, :] / s.n

        return self._differentiate(phi, theta, s, order=1)

    def canonical_hessian(self, theta: Array, s: Samples, w: Array) -> Array:
        weights = apply(s.v, w) / s.n
        hessian = self._differentiate(
            lambda law: dot(_sample_slopes(law, s), weights), theta, s, step=2 * STEP
        )[2]
        # Far out, φ may change so little that w is huge, and magnifies rounding error.
        noise = 1e-11 * np.linalg.norm(weights / s.y_step, axis=-1)
        usable = noise < 0.003 * (np.abs(hessian).max((1, 2)) + 1e-3 * s.n)
        return np.where(usable[:, None, None], hessian, np.nan)

    def score_gradient(self, s: Samples) -> Array:
        return self._differentiate(lambda law: _sample_slopes(law, s), s.theta, s, order=1)[1]

    def expected_information(self, theta: Array, s: Samples) -> Array:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # see below
            y = self._law(self.unbounded(theta, s)).ppf(special.ndtr(SCORES)[:, None, None])
        scores = gradient(lambda x: self._law(self.unbounded(x, s)[:, None]).logpdf(y), theta)
        weights = np.exp(-(SCORES**2) / 2)
        # A quantile may underflow to the edge of the support, which matters only if it has weight.
        scores[~np.isfinite(scores) & (np.abs(SCORES) > 3.5)[:, None, None, None]] = 0
        weights *= s.n / y.shape[-1] / weights.sum()  # without covariates, one value serves for all
        return np.einsum("z,zbni,zbnj->bij", weights, scores, scores)
