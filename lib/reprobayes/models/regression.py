"""Linear regression with a known error law and an unknown scale, and the Weibull model in it."""

from typing import Any

import numpy as np

from ..numerics.arrays import Array, Batched, apply, dot, vector
from .base import Family, LogPrior, Samples, diagonal, flat
from .data import as_numbers, relative_logs, standardise
from .errors import Errors
from .modes import climb
from .normal import student_deviate

MOST_COLUMNS = 40


class _LocationScale(Family):
    """y = Qγ + σz, with Q′Q = nI and y standardised so that γ̂ = 0 and σ̂ = 1."""

    errors: Errors
    _turn: Array
    """Takes θ to (γ, log σ)."""

    def _design(self, n: int) -> Array:
        raise NotImplementedError

    def cost(self, n: int) -> int:
        return n * len(self._turn)

    def _errors(self, theta: Array, s: Samples) -> tuple[Array, Array]:
        """z, and log σ as a column."""
        turned = theta @ self._turn.T
        log_scale = turned[..., -1:]
        return (s.y - turned[..., :-1] @ self._design(s.n).T) * np.exp(-log_scale), log_scale

    def _sum_derivatives(
        self, z: Array, log_scale: Array, g: list[Array], power: int
    ) -> tuple[Array, Array]:
        """The gradient and Hessian in θ of σ^−power Σ G(z), given G, G′ and G″."""
        q, shrink = self._design(z.shape[-1]), np.exp(-log_scale)
        by_scale = z * g[1] + power * g[0] if power else z * g[1]
        mixed = z * g[2] + (1 + power) * g[1]
        gradient = -np.concatenate([g[1] @ q * shrink, by_scale.sum(-1, keepdims=True)], -1)
        hessian = np.empty((*gradient.shape, gradient.shape[-1]))
        hessian[..., :-1, :-1] = (q.T * g[2][..., None, :]) @ q * shrink[..., None] ** 2
        hessian[..., :-1, -1] = hessian[..., -1, :-1] = mixed @ q * shrink
        hessian[..., -1, -1] = dot(z, mixed) - power * gradient[..., -1]
        hessian *= shrink[..., None] ** power
        return gradient * shrink**power @ self._turn, self._turn.T @ hessian @ self._turn

    def loglik(self, theta: Array, s: Samples) -> Array:
        z, log_scale = self._errors(theta, s)
        return self.errors(z)[0].sum(-1) - s.n * log_scale[..., 0]

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        z, log_scale = self._errors(theta, s)
        g = self.errors(z, 2)
        gradient, hessian = self._sum_derivatives(z, log_scale, g, 0)
        return g[0].sum(-1) - s.n * log_scale[..., 0], gradient - s.n * self._turn[-1], -hessian

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        z, log_scale = self._errors(theta, s)
        _, slope, bend = self.errors(z, 2)
        q, shrink = self._design(s.n), np.exp(-log_scale)
        v = np.concatenate([np.broadcast_to(q.T, (len(s.y), *q.T.shape)), s.y[:, None]], 1) / s.n
        by_location = (v * bend[..., None, :]) @ q * shrink[..., None]
        jacobian = np.concatenate([by_location, v @ (z * bend + slope)[..., None]], -1)
        return (v @ slope[..., None])[..., 0] * shrink, -jacobian * shrink[..., None] @ self._turn

    def canonical_hessian(self, theta: Array, s: Samples, w: Array) -> Array:
        z, log_scale = self._errors(theta, s)
        weights = (w[..., :-1] @ self._design(s.n).T + w[..., -1:] * s.y) / s.n
        return self._sum_derivatives(z, log_scale, [weights * g for g in self.errors(z, 3)[1:]], 1)[
            1
        ]

    def prior(self, method: str) -> LogPrior | None:
        def jeffreys(theta: Array, s: Samples) -> Array:
            return (1 - len(self._turn)) * (theta @ self._turn[-1])

        return {"default": flat, "jeffreys": jeffreys}.get(method)


class WeibullShape(_LocationScale):
    """A Weibull sample, with parameters `shape` and `scale`. The interest is the shape.

    Its logarithms have extreme-value errors. The exact curve conditions on their standardised
    residuals, and is the default posterior.
    """

    parameters = positive = "shape", "scale"
    interest = "shape"
    positive_data = True
    exact = "default"
    _turn = np.array([[0.0, 1], [-1, 0]])

    def __init__(self) -> None:
        self.errors = Errors("extreme-value")

    def _design(self, n: int) -> Array:
        return np.ones((n, 1))

    def summarise(self, y: Array) -> Samples:
        return self._from_logs(*relative_logs(y))

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        shape = truth["shape"]
        return self._from_logs(-rng.gumbel(size=(len(shape), n)) / shape, np.log(truth["scale"]))

    def _from_logs(self, x: Array, shift: Array) -> Samples:
        z, mean, sd = standardise(x)
        zero = np.zeros((len(x), 2))
        s = Samples(x.shape[1], theta=zero, y=z)
        theta = climb(self, s, self.constrained(zero[:, 0] + 0.25, s)[None])[0]
        scale = sd * np.exp(-theta[:, 0])
        origin = vector(-np.log(scale), shift[:, 0] + mean + sd * theta[:, 1])
        y = self._errors(theta, s)[0]
        return Samples(s.n, theta=0 * theta, origin=origin, frame=diagonal(1, scale), y=y)

    def constrained(self, t: Array, s: Samples) -> Array:
        shape, top = np.exp(t), s.y.max(-1)
        rest = np.expm1(shape[:, None] * (s.y - top[:, None])).mean(-1)
        return vector(t, top + np.log1p(rest) / shape)

    def nuisance_integral(self, method: str, prior: LogPrior, s: Samples) -> LogPrior | None:
        if method == "own":
            return None
        return lambda theta, s: prior(theta, s) - theta[..., 0]  # both are flat in log scale


class Regression(_LocationScale):
    """y = Xβ + `scale` × error. The interest is the coefficient of one column, by index or name.

    `X` is an array or a DataFrame, and must hold a column of ones if an intercept is wanted. The
    coefficients take a DataFrame's column names, or else are `b0`, `b1`, …. `errors` is a frozen
    SciPy distribution, such as `stats.t(4)`, or "normal", "logistic" or "extreme-value".
    """

    positive = ("scale",)

    def __init__(self, X: Any, errors: Any = "normal", interest: int | str = -1) -> None:
        x = as_numbers(X, "X")
        if x.ndim != 2 or not 0 < x.shape[1] <= MOST_COLUMNS:
            raise ValueError(f"X must be a table of 1 to {MOST_COLUMNS} columns, not {x.shape}")
        n, k = x.shape
        if not k < n <= 100_000:
            raise ValueError(f"X has {n:,} rows; with {k} columns it needs {k + 1} to 100,000")
        names = [str(name) for name in getattr(X, "columns", [f"b{j}" for j in range(k)])]
        self.parameters = (*names, "scale")
        if len(set(self.parameters)) <= k:
            raise ValueError("the columns of X need distinct names, other than 'scale'")
        if isinstance(interest, int | np.integer) and -k <= interest < k:
            interest = names[interest]
        if interest not in names:
            raise ValueError(
                f"interest must be a column's index or one of {names}, not {interest!r}"
            )
        self.interest, self.sizes, self._x = str(interest), (n, n), x
        self.errors = Errors(errors, centred=False)
        if not self.errors.smooth:
            raise ValueError("the error density is not smooth, so the model is not regular")
        self.tolerance = 1e-8 if self.errors.closed and k == 1 else 1e-6
        if self.errors.name == "norm" and self.errors.closed:
            self.exact = "deviate"
        elif k == 1:
            self.exact = "default"
        self._turn = np.eye(k + 1)
        self._orthogonalise(names.index(self.interest))

    def __repr__(self) -> str:
        return f"Regression(X, {self.errors.name}, {self.interest!r})"

    def _orthogonalise(self, chosen: int) -> None:
        """Find Q, and the matrix that takes γ to β; the chosen coefficient depends on γ₀ alone."""
        n, k = self._x.shape
        size = np.abs(self._x).max(0).clip(1e-300)
        _, singular, axes = np.linalg.svd(self._x / size, full_matrices=False)
        if singular[-1] <= 1e-11 * singular[0]:
            involved = [self.parameters[j] for j in np.flatnonzero(np.abs(axes[-1]) > 1e-6)]
            raise ValueError(f"the model is not identified: the columns {involved} are collinear")
        order = np.argsort(np.arange(k) == chosen, kind="stable")
        q, r = np.linalg.qr((self._x / size)[:, order])
        signs = np.sign(np.diag(r)) * np.sqrt(n)
        self._q = np.ascontiguousarray((q * signs)[:, ::-1])
        self._to_beta = (np.linalg.inv(r) * signs)[np.argsort(order), ::-1] / size[:, None]

    def _design(self, n: int) -> Array:
        return self._q

    def check(self, y: Array) -> None:
        n, k = self._q.shape
        if np.abs(y - self._q @ (y @ self._q) / n).max() <= 1e-14 * np.abs(y).max():
            raise ValueError("X fits the data exactly, so the likelihood is unbounded")
        constant = np.allclose(self._q @ self._q.mean(0), 1)
        exact = max(k, np.unique(y, return_counts=True)[1].max() if constant else 0)
        if exact >= self.errors.df * (n - exact):
            raise ValueError(
                f"the likelihood is unbounded, or highest at scale 0: {exact} of the {n} values "
                f"can be fitted exactly, too many for Student({self.errors.df:g}) errors"
            )

    def summarise(self, y: Array) -> Samples:
        n, k = self._q.shape
        gamma = y @ self._q / n
        residuals = y - gamma @ self._q.T
        size = np.abs(residuals).max(-1, keepdims=True)
        spread = size * np.sqrt(np.mean((residuals / size) ** 2, -1, keepdims=True))
        s = Samples(n, theta=np.zeros((len(y), k + 1)), y=residuals / spread)
        theta, modes, rivalled = climb(self, s, self._starts(s))
        scale = spread * np.exp(theta[:, -1:])
        theta[theta[:, -1] < -25] = np.nan
        origin = np.c_[
            (gamma + spread * theta[:, :-1]) @ self._to_beta.T, np.log(scale / self.errors.scale)
        ]
        frame = np.tile(self._turn, (len(y), 1, 1))
        frame[:, :k, :k] = scale[..., None] * self._to_beta
        modes = (modes - theta[:, :1]) * spread / scale
        z = self._errors(theta, s)[0]
        return Samples(
            n, theta=0 * theta, origin=origin, frame=frame, y=z, modes=modes, rivalled=rivalled
        )

    def _starts(self, s: Samples) -> Array:
        """Least squares and, for very heavy tails, exact fits to a few subsets of the data."""
        n, k = self._q.shape
        starts = [s.theta]
        rng = np.random.default_rng(0)
        for _ in range(16 if self.errors.df < 4 and n < 1000 else 0):
            subset = rng.choice(n, k, replace=False)
            gamma = apply(np.linalg.pinv(self._q[subset]), s.y[:, subset])
            starts.append(np.c_[gamma, np.log(np.median(np.abs(s.y - gamma @ self._q.T), -1))])
        return np.array(starts)

    def diagnose(self, s: Samples) -> None:
        if not np.isfinite(s.theta).all():
            raise ValueError("the fit did not converge: the likelihood seems unbounded at scale 0")

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        beta = np.hstack([truth[name] for name in self.parameters[:-1]])
        errors = self.errors.law.draw((len(beta), n), rng)
        return self.summarise(beta @ self._x.T + truth["scale"] * errors)

    def guess(self, linear: Array, s: Samples) -> Array:
        return np.c_[linear[:, :-1], np.log1p(dot(linear[:, :-1], linear[:, :-1])) / 2]

    def deviate(self, method: str, s: Samples) -> Batched | None:
        return student_deviate(method, *self._q.shape) if self.exact == "deviate" else None
