"""Reasons why a reader's model is outside the paper's regular models."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..numerics.arrays import Array
from ..numerics.differences import STEP, differentiate, gradient
from .base import BadValue, Family, Samples
from .distributions import Distribution

Law = Callable[[Array], Distribution]


def check_names(start: Mapping[str, float], positive: tuple[str, ...], interest: Any) -> None:
    """The arguments of `Model` must agree with one another."""
    for name in [*positive, *([] if callable(interest) else [interest])]:
        if name not in start:
            raise ValueError(f"{name!r} is not one of the parameters {tuple(start)}")
    for name, value in start.items():
        if not (np.isfinite(value) and (value > 0 or name not in positive)):
            kind = "positive" if name in positive else "finite"
            raise ValueError(f"the starting value of {name} must be {kind}, not {value}")


def check_family(law: Law, start: Array) -> tuple[tuple[Array, Array], int]:
    """The support, which must not move with the parameters; and the length of any covariates."""
    nudged = start + np.vstack([0 * start, np.diag(0.1 + 0.01 * np.abs(start))])
    low, high = np.broadcast_arrays(*law(nudged).support(), nudged[:, :1])[:2]
    if low.ndim != 2:
        raise ValueError("each covariate must be one-dimensional, with one value an observation")
    if np.isnan(low[0] + 0 * np.nan_to_num(high[0])).any():
        raise ValueError(
            "the distribution is invalid at the starting values, or a covariate is NaN"
        )
    if (np.abs(low - low[0]) > 0).any() or (np.abs(high - high[0]) > 0).any():
        raise ValueError("the support depends on the parameters, so the model is not regular")
    return (low[0], high[0]), low.shape[1]


def check_support(y: Array, low: Array, high: Array) -> None:
    """Every value must lie strictly inside the support."""
    if (outside := (y <= low) | (y >= high)).any():
        k = int(outside.argmax())
        raise BadValue(k, f"({y[k]:g}) is not inside the distribution's support")


def _unidentified(law: Law, u: Array, names: tuple[str, ...]) -> list[str]:
    """The parameters in a combination that moves no quantile of any observation near u."""
    levels, unit = np.array([0.1, 0.3, 0.5, 0.7, 0.9])[:, None, None, None], 0.01 + np.abs(u)
    moves = gradient(lambda x: np.moveaxis(law(u + unit * x).ppf(levels), 0, -1), 0 * u[None], 1e-6)
    moves = np.vstack([moves.reshape(-1, len(u)), np.zeros((len(u), len(u)))])
    if not np.isfinite(moves).all():
        return []
    _, singular, axes = np.linalg.svd(
        moves / np.abs(moves).max(0).clip(1e-300), full_matrices=False
    )
    return [
        name
        for name, weight in zip(names, axes[-1], strict=True)
        if singular[-1] <= 1e-7 * singular[0] and abs(weight) > 1e-4
    ]


def check_fit(model: Family, s: Samples, law: Law, start: Array) -> None:
    """Pass a fit that found a smooth, isolated maximum; otherwise say what went wrong."""
    y, reached = s.y[0], s.origin[0]
    found = np.isfinite(s.theta).all()
    if found:
        best = model.unbounded(model.straighten(s.theta, s), s)

        def information(step: float) -> Array:
            return -differentiate(
                lambda x: law(best + x @ s.frame[0].T).logpdf(y).sum(-1), 0 * best, 2, step
            )[2]

        near = partial(np.allclose, information(3 * STEP), rtol=0.01, atol=0.01 * s.n)
        smooth = near(s.n * np.eye(len(start))) or near(information(STEP))
        rows = s.frame[0] / np.abs(s.frame[0]).max(1, keepdims=True)
        if smooth and np.linalg.cond(rows) < 1e5:
            return
    if not np.isfinite(law(start).logpdf(y).sum()):
        raise ValueError(
            "the likelihood is zero or infinite at the starting values; try closer ones"
        )
    nearby = start + 0.1 * np.cos(np.arange(len(start))) * np.where(start == 0, 0.01, start)
    if names := _unidentified(law, nearby, model.parameters):
        raise ValueError(
            f"the model is not identified: the data cannot determine {', '.join(names)} "
            "separately (collinear columns?)"
        )
    low, high = law(reached).ppf(np.array([[0.25], [0.75]]))
    if np.min(high - low) < 1e-9 * (np.ptp(y) or np.abs(y).max() or 1):
        raise ValueError(
            "the likelihood is unbounded: it grows as the distribution collapses onto some values"
        )
    if not 0 < abs(s.rise[0]) < np.inf:
        raise ValueError(
            "the interest must be finite at the estimate, with a gradient that is not zero"
        )
    if found and smooth:
        return
    place = ", ".join(f"{name} = {value:.3g}" for name, value in model.named(reached).items())
    if found:
        raise ValueError(
            f"the fit did not converge to a smooth maximum: "
            f"the likelihood has a kink or a flat ridge at {place}"
        )
    raise ValueError(
        f"the fit did not converge (it reached {place}): "
        "the maximum may be at infinity or on a boundary, or the start too far away"
    )
