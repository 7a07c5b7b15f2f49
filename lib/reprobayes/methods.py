"""The one table from a method's name to its curve, and the reasons why a method may not apply."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import posterior, priors, pvalues
from .likelihood import Likelihood
from .models.base import Family, Samples
from .numerics.arrays import Batched

Method = str | Callable[..., Any]
"""A method's name, or a reader's own log prior."""

MOST_INTEGRATED = 3
"""The most parameters for a posterior on the full parameter, without a closed form."""
MOST_VALUES = 10_000
"""The most values for a named posterior that needs a pass over the data at each node."""


def _marginal(method: str) -> Callable[[Likelihood], Batched]:
    return lambda likelihood: posterior.marginal(
        likelihood, priors.named(method, likelihood), method
    )


TABLE: dict[str, Callable[[Likelihood], Batched]] = {
    "exact": lambda likelihood: deviate(str(likelihood.model.exact), likelihood),
    "wald": pvalues.wald,
    "slr": pvalues.slr,
    "rstar": pvalues.rstar,
    "jeffreys": _marginal("jeffreys"),
    "reference": _marginal("reference"),
    "new_jeffreys": lambda likelihood: posterior.on_profile(likelihood, priors.new_jeffreys),
    "strong_matching": lambda likelihood: posterior.on_profile(likelihood, priors.strong_matching),
    "default": _marginal("default"),
}
LOCAL = "wald", "slr", "rstar", "new_jeffreys", "strong_matching"
"""The methods that are built on a single maximum of the likelihood."""


def objection(method: Method, model: Family, samples: Samples) -> str | None:
    """Why the method does not apply to this model at this sample size; None if it does."""
    too_many = len(model.parameters) > MOST_INTEGRATED
    crowded = (
        f"it integrates over all {len(model.parameters)} parameters, and the limit is "
        f"{MOST_INTEGRATED}; 'rstar' and 'new_jeffreys' need no such integral"
    )
    if callable(method):
        return crowded if too_many else model.objection("own", samples)
    if method not in TABLE:
        return f"there is no such method; the names are {', '.join(TABLE)}"
    if method in LOCAL or model.deviate(method, samples):
        return model.objection(method, samples)
    if method == "exact":
        return objection(model.exact, model, samples) if model.exact else "no exact curve is known"
    if method == "reference" and not model.prior(method):
        return "no reference prior is known for it"
    passes = len(model.parameters) > 2 or (method == "default" and not model.prior(method))
    if too_many:
        return crowded
    if passes and samples.n > MOST_VALUES:
        return f"its quadrature is limited to {MOST_VALUES:,} values"
    return model.objection(method, samples)


def require(method: Method, model: Family, samples: Samples) -> None:
    """Raise ValueError unless the method applies."""
    if reason := objection(method, model, samples):
        name = "a prior of your own" if callable(method) else repr(method)
        raise ValueError(f"{name} is not available for {model}: {reason}")


def recommended(model: Family, samples: Samples) -> str:
    """The exact curve if it is free of nuisance parameters, and otherwise r*."""
    return "exact" if model.exact_everywhere and not objection("exact", model, samples) else "rstar"


def deviate(method: Method, likelihood: Likelihood) -> Batched:
    """Φ⁻¹ of the method's curve, as a function of (t, rows)."""
    if callable(method):
        return posterior.marginal(likelihood, priors.own(method, likelihood.model), "own")
    if method not in likelihood.curves:
        closed = likelihood.model.deviate(method, likelihood.samples)
        likelihood.curves[method] = closed or TABLE[method](likelihood)
    curve = likelihood.curves[method]
    if method in LOCAL and likelihood.rivalled.any():
        return lambda t, rows: np.where(likelihood.rivalled[rows], np.nan, curve(t, rows))
    return curve
