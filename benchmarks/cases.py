"""A model and a fresh sample, for every kind of model in the library."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import stats

import reprobayes as rb
from reprobayes import models


class Case(NamedTuple):
    """What `rb.fit` takes."""

    model: Any
    y: NDArray[np.float64]


def _positive(model: Callable[[], Any], rng: Generator, n: int) -> Case:
    return Case(model(), rng.gamma(rng.uniform(1, 5), rng.lognormal(), n))


def _location(errors: Any, rng: Generator, n: int) -> Case:
    return Case(models.Location(errors), rng.normal() + errors.rvs(n, random_state=rng))


def _curved(rng: Generator, n: int) -> Case:
    return Case(models.CurvedNormal(rng.uniform(0.1, 0.3)), rng.normal(0, 0.5, n))


def _circle(rng: Generator, n: int) -> Case:
    return Case(models.NormalCircle(), rng.normal(4, 1, n))


def _regression(errors: Any, rng: Generator, n: int) -> Case:
    X = np.c_[np.ones(n), rng.normal(size=(n, 3))]
    y = X @ rng.normal(size=4) + errors.rvs(n, random_state=rng)
    return Case(models.Regression(X, errors, 1), y)


def _own_weibull() -> rb.Model:
    return rb.Model(
        lambda shape, scale: stats.weibull_min(shape, scale=scale),
        start={"shape": 1, "scale": 1},
        positive=["shape", "scale"],
        interest="shape",
    )


def _own_nonlinear(rng: Generator, n: int) -> Case:
    x = np.linspace(0.2, 5, n)
    model = rb.Model(
        lambda top, half, sd: stats.norm(top * x / (half + x), sd),
        start={"top": 5, "half": 2, "sd": 1},
        positive=["half", "sd"],
        interest=lambda top, half, sd: top / half,
    )
    return Case(model, rng.normal(10 * x / (1 + x), 0.4))


ERRORS = {
    "normal": stats.norm(),
    "student": stats.t(4),
    "logistic": stats.logistic(),
    "extreme": stats.gumbel_l(),
}
CASES: dict[str, tuple[Callable[[Generator, int], Case], tuple[int, ...]]] = {
    **{name: (partial(_positive, model), (5, 1000)) for name, model in models.BY_NAME.items()},
    **{f"location-{name}": (partial(_location, law), (3, 1000)) for name, law in ERRORS.items()},
    "curved-normal": (_curved, (2,)),
    "circle": (_circle, (2, 100)),
    **{f"regression-{k}": (partial(_regression, law), (15, 1000)) for k, law in ERRORS.items()},
    "own-weibull": (partial(_positive, _own_weibull), (10, 1000)),
    "own-nonlinear": (_own_nonlinear, (15, 300)),
}
