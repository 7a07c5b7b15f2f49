"""What a model must state, for the paper's formulas to do the rest.

A model works in coordinates θ = (t, λ) of its own choosing. They are unbounded and free of the
data's units, and the interest parameter ψ is an increasing function of t alone. Every formula in
the paper except Wald's is indifferent to this choice.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..numerics.arrays import Array, Batched, apply


class BadValue(ValueError):
    """One datum that the model cannot take."""

    def __init__(self, position: int, reason: str) -> None:
        super().__init__(position, reason)
        self.position, self.reason = position, reason

    def __str__(self) -> str:
        return f"the value at position {self.position} (counting from 0) {self.reason}"


class Samples:
    """A model's summaries of a batch of samples of size `n`: arrays with one row a sample.

    Every model gives `theta`, the maximum likelihood point (NaN if there is none), and `origin`
    and `frame`, which turn θ into the named parameters, or the logarithms of positive ones.
    Indexing picks rows, lazily. A batch of one ignores the index, and broadcasts.
    """

    def __init__(self, n: int, **fields: Array) -> None:
        self.n, self.fields = n, fields
        self._rows: Array | None = None

    def __getitem__(self, rows: Array) -> "Samples":
        if len(self.fields["theta"]) == 1:
            return self
        chosen = Samples(self.n, **self.fields)
        chosen._rows = rows if self._rows is None else self._rows[rows]
        return chosen

    def __getattr__(self, name: str) -> Array:
        if name not in vars(self).get("fields", ()):
            raise AttributeError(name)
        field = self.fields[name]
        if self._rows is not None and len(field) > 1:
            field = field.take(self._rows, axis=0)
        setattr(self, name, field)
        return field


LogPrior = Callable[[Array, Samples], Array]
"""A log density with respect to θ, straightened if the model bends it."""


class Family(ABC):
    """The base of every model. Arrays of θ have the coordinates last and the samples before."""

    parameters: tuple[str, ...]
    positive: tuple[str, ...] = ()
    interest: str
    """Its name; also `parameters[0]`, unless the model overrides `interest_at`."""
    sizes: tuple[int, int] = (2, 1_000_000)
    positive_data = False
    exponential = False
    """Whether this is a full exponential family, whose j_φφ is its expected information."""
    exact: str | None = None
    """"deviate" if `deviate` has an exact curve; or the posterior that is known to be exact."""
    exact_everywhere = True
    """False if the exact curve holds at one value of the nuisance parameter only."""
    tolerance = 1e-8
    """The accuracy to aim for; a model that differentiates numerically asks for less."""
    reach = np.inf
    """How many standard errors out a numerical profile can be trusted."""
    gap = (
        "the maximum given the interest cannot be computed there (is it beyond the interest's "
        "range, or past a pole?), or else r* has a q of the wrong sign"
    )
    """Why a curve may be NaN."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    # The data.

    def check(self, y: Array) -> None:
        """Raise ValueError unless the finite values `y` are a sample that can be fitted."""
        if self.positive_data and (y <= 0).any():
            k = int(np.argmax(y <= 0))
            kind = "zero" if y[k] == 0 else f"negative ({y[k]:g})"
            raise BadValue(k, f"is {kind}, and this model needs positive data")
        if self.sizes[0] > 1 and self.positive and np.ptp(y) == 0:
            raise ValueError("all the values are equal, so the likelihood is unbounded")

    @abstractmethod
    def summarise(self, y: Array) -> Samples:
        """Reduce and fit each row of `y`."""

    def diagnose(self, s: Samples) -> None:
        """Raise ValueError, naming the cause, if the fit to a single sample cannot be used."""
        if not np.isfinite(s.theta).all():
            raise ValueError("the fit did not converge to a maximum of the likelihood")

    @abstractmethod
    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        """One summarised sample for each row of the parameters' columns in `truth`."""

    def cost(self, n: int) -> int:
        """Roughly how many numbers one evaluation of `derivatives` holds."""
        return 1

    # The likelihood.

    @abstractmethod
    def loglik(self, theta: Array, s: Samples) -> Array:
        """ℓ(θ), up to a constant."""

    @abstractmethod
    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        """ℓ, the score ℓ_θ and the observed information j_θθ."""

    @abstractmethod
    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        """The canonical parameter φ (§3.4), up to an affine map, and its Jacobian φ_θ."""

    def canonical_hessian(self, theta: Array, s: Samples, w: Array) -> Array:
        """The Hessian of w·φ(θ); needed outside exponential families."""
        raise NotImplementedError

    def expected_information(self, theta: Array, s: Samples) -> Array:
        """Needed in exponential families, and for Jeffreys's prior if `prior` lacks it."""
        raise NotImplementedError

    def directions(self, theta: Array, s: Samples) -> Array:
        """V(θ) of (3.5), at the observed data; needed if `prior` lacks the default prior."""
        raise NotImplementedError

    def score_gradient(self, s: Samples) -> Array:
        """The mixed derivative ℓ_θ;y at the estimate, laid out like V; needed with `directions`."""
        raise NotImplementedError

    # The named parameters.

    def straighten(self, theta: Array, s: Samples) -> Array:
        """The point θ in the coordinates of `frame`; usually θ itself."""
        return theta

    def log_jacobian(self, theta: Array, straight: Array, s: Samples) -> Array | float:
        """log |∂ straight/∂θ|."""
        return 0.0

    def unbounded(self, straight: Array, s: Samples) -> Array:
        """The named parameters, with logarithms for the positive ones."""
        return s.origin + apply(s.frame, straight)

    def parameters_at(self, theta: Array, s: Samples) -> dict[str, Array]:
        """The named parameters."""
        return self.named(self.unbounded(self.straighten(theta, s), s))

    def named(self, u: Array) -> dict[str, Array]:
        """The parameters, from the coordinates that `unbounded` returns."""
        return {
            name: np.exp(u[..., k]) if name in self.positive else u[..., k]
            for k, name in enumerate(self.parameters)
        }

    def bounds(self, s: Samples) -> tuple[float, float]:
        """The range of the interest parameter."""
        return (0.0 if self.interest in self.positive else -np.inf), np.inf

    def interest_at(self, t: Array, s: Samples) -> Array:
        """ψ(t)."""
        k = self.parameters.index(self.interest)
        u = s.origin[:, k] + s.frame[:, k, 0] * t
        return np.exp(u) if self.interest in self.positive else u

    def interest_slope(self, t: Array, s: Samples) -> Array:
        """dψ/dt."""
        unit = s.frame[:, self.parameters.index(self.interest), 0]
        return unit * (self.interest_at(t, s) if self.interest in self.positive else 1)

    def coordinate(self, psi: Array, s: Samples) -> Array:
        """t(ψ)."""
        k = self.parameters.index(self.interest)
        u = np.log(psi) if self.interest in self.positive else psi
        return (u - s.origin[:, k]) / s.frame[:, k, 0]

    def true_interest(self, truth: dict[str, Array]) -> Array:
        """ψ, from the named parameters."""
        return truth[self.interest]

    def rename(self, values: dict[str, Any]) -> dict[str, Any]:
        """Translate another usual set of parameter names into `parameters`."""
        return values

    # Closed forms and special knowledge, all optional.

    def constrained(self, t: Array, s: Samples) -> Array | None:
        """The maximum of ℓ given t."""
        return None

    def guess(self, linear: Array, s: Samples) -> Array:
        """A start for the maximum given t, from the linear prediction of it."""
        return linear

    def tied(self, t: Array, s: Samples) -> Array | bool:
        """Whether the maximum given t fails to be unique."""
        return False

    def deviate(self, method: str, s: Samples) -> Batched | None:
        """Φ⁻¹ of a method's curve, as a function of (t, rows)."""
        return None

    def prior(self, method: str) -> LogPrior | None:
        """A named prior."""
        return None

    def nuisance_integral(self, method: str, prior: LogPrior, s: Samples) -> LogPrior | None:
        """log ∫ exp(ℓ − ℓ̃ + prior) dλ for a named prior, as a function of the maximum given t."""
        return None

    def nuisance_spread(self, theta: Array, info: Array) -> tuple[Array, Array]:
        """A centre and a precision for integrating over λ, from the maximum given t."""
        return theta, info[..., 1:, 1:]

    def nuisance_copies(self, s: Samples) -> int:
        """How many interchangeable nuisance coordinates each one in θ stands for."""
        return 1

    def objection(self, method: str, s: Samples) -> str | None:
        """Why a method that would otherwise apply does not."""
        return None


def diagonal(*entries: Any) -> Array:
    """A stack of diagonal frames."""
    columns = np.stack(np.broadcast_arrays(*map(np.atleast_1d, entries)), axis=-1)
    return columns[..., None] * np.eye(len(entries))


def flat(theta: Array, s: Samples) -> Array:
    """The prior that is flat in θ."""
    return np.zeros(theta.shape[:-1])
