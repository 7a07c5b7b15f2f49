"""Many samples: does each method do what it says (§1.2)?"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from . import methods as table
from . import plotting
from .curve import check_level
from .likelihood import Likelihood
from .methods import Method
from .models.base import Family
from .models.data import check_size
from .models.distributions import Distribution
from .numerics.arrays import Array

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

TOLERANCE = 1e-5
"""Asked of each quadrature. Its error estimate is cautious, and Monte Carlo error is far larger."""
MOST_REPLICATES = 100_000_000


@dataclass(frozen=True, repr=False)
class Audit:
    """Each method's curve at the true value, one number a sample: uniform if it is reproducible."""

    values: dict[str, Array]
    """NaN marks a replicate that failed, or in which the method is undefined."""

    @property
    def failed(self) -> dict[str, int]:
        """The number of NaNs for each method."""
        return {name: int(np.isnan(values).sum()) for name, values in self.values.items()}

    def __repr__(self) -> str:
        return self.table().to_string(float_format="{:.4f}".format)

    def table(self, level: float = 0.95) -> "pd.DataFrame":
        """The share of intervals wholly `above` and wholly `below` the truth.

        Each should be (1 − level)/2. The shares, and their Monte Carlo standard errors, are of
        the replicates that gave a value; `failed` counts the others.
        """
        import pandas as pd

        tail, rows = (1 - check_level(level)) / 2, {}
        for name, values in self.values.items():
            failed, row = self.failed[name], {}
            count = (len(values) - failed) or np.nan
            for side, missed in ("above", values > 1 - tail), ("below", values < tail):
                row[side] = share = missed.sum() / count
                row[f"{side}_se"] = np.sqrt(share * (1 - share) / count)
            rows[name] = row | {"failed": failed}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Actual minus nominal coverage of the lower limit, at every level.

        A reproducible method stays inside the whole of Kolmogorov's band with probability 95%.
        """
        nominal, lines, counts = np.linspace(0, 1, 201), {}, []
        for name, values in self.values.items():
            kept = np.sort(values[~np.isnan(values)])
            counts.append(len(kept) or np.nan)
            lines[name] = np.searchsorted(kept, nominal, "right") / counts[-1] - nominal
        band = special.kolmogi(0.05) / np.sqrt(np.fmin.reduce(counts))
        return plotting.calibration(nominal, lines, band, self.failed, ax)


def _draw_truth(
    model: Family, truth: Mapping[str, Any], size: int, rng: np.random.Generator
) -> dict[str, Array]:
    """A column for each parameter."""
    columns = {}
    for name, value in truth.items():
        if hasattr(value, "support"):
            columns[name] = Distribution(value).draw((size, 1), rng)
        elif isinstance(value, int | float | np.number):
            columns[name] = np.full((size, 1), float(value))
        else:
            raise ValueError(f"the true {name} must be a number or a frozen SciPy distribution")
    columns = model.rename(columns)
    if set(columns) != set(model.parameters):
        raise ValueError(f"truth must give {list(model.parameters)}, not {list(truth)}")
    for name, column in columns.items():
        if not (np.isfinite(column) & ((column > 0) | (name not in model.positive))).all():
            kind = "positive and finite" if name in model.positive else "finite"
            raise ValueError(f"the true {name} must be {kind}")
    return columns


@np.errstate(all="ignore")
def _chunk(
    model: Family,
    truth: Mapping[str, Any],
    n: int,
    methods: list[Method],
    size: int,
    rng: np.random.Generator,
) -> Array:
    """One row for each method, one column for each of `size` new samples."""
    columns = _draw_truth(model, truth, max(size, 2), rng)  # a lone sample would raise, not fail
    samples = model.simulate(columns, n, rng)
    for method in methods:
        table.require(method, model, samples)
    likelihood = Likelihood(model, samples, TOLERANCE)
    t = model.coordinate(model.true_interest(columns)[:, 0], samples)
    rows = np.flatnonzero(np.isfinite(t + likelihood.centre))
    values = np.full((len(methods), len(t)), np.nan)
    for k, method in enumerate(methods if len(rows) else []):
        values[k, rows] = special.ndtr(table.deviate(method, likelihood)(t[rows], rows))
    return values[:, :size]


def _labelled(methods: Method | Iterable[Method] | Mapping[str, Method]) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        return dict(methods)
    listed = [methods] if isinstance(methods, str) or callable(methods) else list(methods)
    names = [m if isinstance(m, str) else getattr(m, "__name__", "<lambda>") for m in listed]
    if len(set(names)) < len(names):
        raise ValueError("two methods have the same name; pass a dict from label to method")
    return {name.replace("<lambda>", "prior"): m for name, m in zip(names, listed, strict=True)}


def coverage(
    model: Family,
    truth: Mapping[str, Any],
    n: int | None = None,
    methods: Method | Iterable[Method] | Mapping[str, Method] = ("slr", "rstar"),
    replicates: int = 10_000,
    rng: int | np.random.Generator | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Audit:
    """Draw many samples, and evaluate each method's curve at the true value of the interest.

    Parameters
    ----------
    model
        Any model that `fit` takes.
    truth
        A value for each of `model.parameters`. A frozen SciPy distribution in place of a number
        is drawn from afresh for each sample.
    n
        The sample size, unless the model fixes it; the dimension, for `NormalCircle`.
    methods
        Names, or log priors as for `Fit.posterior`; in a list, or in a dict that labels them.
    replicates
        The number of samples.
    rng
        A seed or generator. The samples depend on neither `methods` nor `workers`.
    workers
        Processes for joblib; −1 for all cores. By default joblib's own setting, which is one.
    progress
        Show a bar once the run has taken five seconds.
    """
    from joblib import Parallel, delayed
    from tqdm import tqdm

    if not isinstance(truth, Mapping):
        raise ValueError(f"truth must be a dict of values for {list(model.parameters)}")
    if n is None and model.sizes[0] == model.sizes[1]:
        n = model.sizes[0]
    if not isinstance(n, int | np.integer):
        raise ValueError(f"the sample size n must be a whole number, not {n!r}")
    check_size(model, n)
    if not (1 <= replicates <= MOST_REPLICATES and replicates == int(replicates)):
        raise ValueError(f"replicates must be a whole number from 1 to {MOST_REPLICATES:,}")
    if not (labelled := _labelled(methods)):
        raise ValueError("give at least one method")

    replicates, size = int(replicates), int(np.clip(2**20 // max(n, model.cost(n)), 2, 10_000))
    starts = range(0, replicates, size)
    streams = np.random.default_rng(np.random.default_rng(rng).integers(2**63, size=2))
    chunks = Parallel(n_jobs=workers, return_as="generator")(
        delayed(_chunk)(
            model,
            truth,
            int(n),
            list(labelled.values()),
            min(size, replicates - k),
            *streams.spawn(1),
        )
        for k in starts
    )
    values = np.empty((len(labelled), replicates))
    with tqdm(total=replicates, unit=" samples", delay=5, leave=False, disable=not progress) as bar:
        for k, chunk in zip(starts, chunks, strict=True):
            values[:, k : k + size] = chunk
            bar.update(chunk.shape[1])
    return Audit(dict(zip(labelled, values, strict=True)))
