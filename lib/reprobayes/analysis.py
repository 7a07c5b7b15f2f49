"""One sample: `fit`, and what can be asked of its result."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from . import methods, plotting, priors, pvalues
from .curve import Axis, Curve, CurveWarning, check_level
from .likelihood import Likelihood, Profile
from .methods import Method
from .models.base import Family
from .models.data import as_sample
from .numerics.arrays import Array, vector
from .numerics.differences import differentiate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Tilt:
    """How far a prior is from flat at the estimate, relative to the talk's default prior."""

    slope: Array
    """The log-slope, in coordinates with unit information whose first axis follows the interest."""
    size: float
    """The length of `slope`, and so the largest shift that any parameter can suffer."""
    shift: float
    """The predicted shift of the interest's curve, in standard errors. It is `slope[0]`."""
    curve: Curve
    """The default posterior (or r*, without one) moved by `shift`, as a prediction."""


class Fit:
    """A model fitted to one sample."""

    estimate: float
    """The maximum likelihood value of the interest parameter."""
    standard_error: float
    """From the observed information."""
    parameters: dict[str, float]
    """The maximum likelihood value of each named parameter."""
    methods: tuple[str, ...]
    """The names that `curve` takes for these data."""
    recommended: str
    """The method to report. It is "exact" if that is free of nuisance parameters, else "rstar"."""

    @np.errstate(all="ignore")
    def __init__(self, model: Family, data: Any) -> None:
        if not isinstance(model, Family):
            raise ValueError(f"expected a model, such as rb.models.GammaMean(), not {model!r}")
        s = model.summarise(as_sample(model, data)[None])
        model.diagnose(s)
        self.model, self.n = model, s.n
        self._likelihood = likelihood = Likelihood(model, s)
        self.estimate = float(model.interest_at(likelihood.centre, s)[0])
        self.standard_error = float(pvalues.standard_error(likelihood)[0])
        self.parameters = {k: float(v[0]) for k, v in model.parameters_at(s.theta, s).items()}
        self.recommended = methods.recommended(model, s)
        self.methods = tuple(
            name
            for name in methods.TABLE
            if not (methods.objection(name, model, s) or self._rivalled(name))
        )
        self._axis = Axis(
            lambda t: model.interest_at(t, s),
            lambda psi: model.coordinate(psi, s),
            model.bounds(s),
            likelihood.centre[0],
            likelihood.scale[0],
            likelihood.tolerance,
        )

    def __repr__(self) -> str:
        return f"Fit({self.model}, n={self.n}, estimate={self.estimate:.6g})"

    def _rivalled(self, method: Method) -> bool:
        return method in methods.LOCAL and bool(self._likelihood.rivalled[0])

    @np.errstate(all="ignore")
    def _curve(self, method: Method, name: str) -> Curve:
        methods.require(method, self.model, self._likelihood.samples)
        if self._rivalled(method):
            raise ValueError(
                f"{name!r} assumes one maximum, but this likelihood is multimodal: "
                "it has several modes of nearly equal height"
            )
        if method == "wald":  # a straight line in ψ, even where the model's own axis cannot go
            estimate, error = self.estimate, self.standard_error
            axis = replace(
                self._axis,
                to_interest=lambda t: (estimate + error * t).clip(*self._axis.bounds),
                from_interest=lambda psi: -pvalues.departure(estimate, error, psi),
                centre=0,
                scale=1,
            )
            return Curve(name, np.negative, axis, "its standard error is not finite")
        deviate = methods.deviate(method, self._likelihood)
        return Curve(name, lambda t: deviate(t, np.zeros(len(t), int)), self._axis, self.model.gap)

    def curve(self, method: str | None = None) -> Curve:
        """The p-value or posterior survivor function of a method; by default, the recommended."""
        name = self.recommended if method is None else method
        return self._curve(name, name)

    def posterior(self, log_prior: Callable[..., Any]) -> Curve:
        """The survivor function of the interest under a prior of your own.

        `log_prior` takes arrays of the model's named parameters, and returns the log of a density
        with respect to them. It need not be normalised or proper, and is −inf where it is zero.
        """
        if not callable(log_prior):
            raise ValueError(
                f"a prior is a function of {self.model.parameters} giving a log density"
            )
        return self._curve(log_prior, "the posterior")

    @np.errstate(all="ignore")
    def tilt(self, log_prior: Callable[..., Any]) -> Tilt:
        """Is this prior flat? Its slope relative to the default prior, and the predicted effect."""
        likelihood, s = self._likelihood, self._likelihood.samples
        mine, default = priors.own(log_prior, self.model), priors.named("default", likelihood)
        root = np.linalg.cholesky(likelihood.covariance[0])

        def log_ratio(x: Array) -> Array:
            theta = self.model.straighten(likelihood.theta + x[:, 0] @ root.T, s)
            return (mine(theta, s) - default(theta, s))[:, None]

        slope = differentiate(log_ratio, np.zeros_like(likelihood.theta), order=1)[1][0]
        if not np.isfinite(slope).all():
            raise ValueError("the prior must be positive and smooth around the estimate")
        flat = self.curve("default" if "default" in self.methods else "rstar")
        size, shift = float(np.linalg.norm(slope)), float(slope[0])
        return Tilt(slope, size, shift, flat.shifted("the predicted posterior", shift))

    @np.errstate(all="ignore")
    def profile(self, psi: ArrayLike) -> "pd.DataFrame":
        """Along the profile curve: each parameter's maximum given ψ, and the paper's ingredients.

        The further columns are `loglik` (ℓ̃ − ℓ̂), `r`, `q`, `rstar`, and the priors `new_jeffreys`
        and `strong_matching` as densities in ψ that equal 1 at the estimate.
        """
        import pandas as pd

        def describe(point: Profile) -> Array:
            named = self.model.parameters_at(point.theta, point.samples).values()
            slope = self.model.interest_slope(point.t, point.samples)
            both = (np.exp(f(point)) / slope for f in (priors.new_jeffreys, priors.strong_matching))
            return vector(*named, -point.drop, pvalues.r(point), pvalues.q(point), *both)

        values = np.ravel(np.asarray(psi, float))
        rstar = self.curve("rstar").deviate(values)
        t = np.r_[self._axis.centre, self._axis.from_interest(values)]
        table = self._likelihood.along_profile(describe)(t, np.zeros(len(t), int))
        table[:, -2:] /= table[0, -2:]
        columns = [*self.model.parameters, "loglik", "r", "q", "rstar", *methods.LOCAL[-2:]]
        return pd.DataFrame(np.insert(table[1:], -2, rstar, axis=1), values, columns)

    def summary(
        self, level: float = 0.95, value: float | None = None, alternative: str = "two-sided"
    ) -> "pd.DataFrame":
        """A table of limits with equal tails, one row a method.

        With `value`, it also tests ψ = value against ψ "less", "greater" or "two-sided". Anything
        that a method warns of, or its reason for having no answer, is in the column `note`.
        """
        import pandas as pd

        check_level(level)
        signs = {"two-sided": [1, -1], "less": [1], "greater": [-1]}.get(alternative)
        if signs is None:
            raise ValueError(
                f"alternative is 'two-sided', 'less' or 'greater', not {alternative!r}"
            )
        low, high = self._axis.bounds
        if value is not None and not low <= value <= high:
            raise ValueError(
                f"the value to test, {value}, is outside the range {low:g} to {high:g}"
            )
        rows: dict[str, dict[str, Any]] = {}
        for name in self.methods:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", CurveWarning)
                row = self._row(name, level, value, signs)
            note = "; ".join(dict.fromkeys(str(warning.message) for warning in caught))
            rows[name] = row | {"recommended": name == self.recommended, "note": note}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")

    def _row(
        self, name: str, level: float, value: float | None, signs: list[int]
    ) -> dict[str, Any]:
        """One method's limits and p-value; NaN, with a warning, for what it cannot give."""
        row = dict.fromkeys(["lower", "upper"] + ["p_value"] * (value is not None), np.nan)
        with _as_warning():
            curve = self.curve(name)
            if value is not None:
                tails = special.ndtr(np.multiply(signs, curve.deviate(value)))
                row["p_value"] = len(signs) * tails.min()
            try:
                row["lower"], row["upper"] = curve.interval(level)
            except ValueError:  # one side may still have a limit
                for side, limit in ("lower", curve.lower), ("upper", curve.upper):
                    with _as_warning():
                        row[side] = limit((1 + level) / 2)
        if np.isinf([row["lower"], row["upper"]]).any():
            message = f"{name} rejects nothing on one side, as far as a float can reach"
            warnings.warn(message, CurveWarning, stacklevel=1)
        return row

    def plot(
        self,
        ax: "Axes | None" = None,
        methods: Iterable[str] | None = None,
        label: str | None = None,
    ) -> "Axes":
        """Draw the curves of `methods` around the 95% interval.

        By default they are the paper's, less any that cannot be computed, which are warned of.
        """
        curves = {name: self.curve(name) for name in methods or ()}
        for name in () if curves else self.methods:
            if name not in ("strong_matching", "default"):
                with _as_warning(f"{name} is not drawn: "):
                    curves[name] = self.curve(name)
        if not curves:
            raise ValueError("no method gives a curve for these data")
        with warnings.catch_warnings(action="ignore", category=CurveWarning):  # gaps are visible
            psi, logarithmic = self._grid(curves.get(self.recommended, next(iter(curves.values()))))
            values = {name: curve(psi) for name, curve in curves.items()}
        ax = plotting.curves(psi, values, self.estimate, ax=ax)
        ax.set_xlabel(label or self.model.interest, parse_math=False)
        ax.set_xscale("log" if logarithmic else "linear")
        return ax

    @np.errstate(all="ignore")
    def _grid(self, curve: Curve) -> tuple[Array, bool]:
        """Points over which the curve falls, and whether they need a log axis."""
        axis = self._axis
        x = np.sinh(np.linspace(-3.5, 3.5, 29))
        psi = axis.to_interest(axis.centre + axis.scale * x).clip(-1e300, 1e300)
        x, psi = x[~np.isnan(psi)], psi[~np.isnan(psi)]
        shown = np.flatnonzero((np.abs(curve.deviate(psi)) < 2.3) | (np.abs(x) < 0.6))
        low, high = psi[[max(shown[0] - 1, 0), min(shown[-1] + 1, len(psi) - 1)]]
        if axis.bounds[0] == 0 and high > 30 * self.estimate:
            return np.geomspace(
                max(low, self.estimate * (self.estimate / high), 1e-300), high, 201
            ), True
        return np.linspace(low, high, 201), False


@contextmanager
def _as_warning(prefix: str = "") -> Iterator[None]:
    """Turn one method's failure into a warning, so that the others can still be shown."""
    try:
        yield
    except ValueError as error:
        warnings.warn(f"{prefix}{error}", CurveWarning, stacklevel=4)


def fit(model: Family, data: Any) -> Fit:
    """Fit a model to one sample: a list, an array or a pandas column, which is left unaltered."""
    return Fit(model, data)
