"""Taking in a reader's numbers, and freeing them of their units."""

from numbers import Real
from typing import Any

import numpy as np

from ..numerics.arrays import Array
from .base import BadValue, Family


def as_numbers(values: Any, name: str) -> Array:
    """A private copy, as finite floats."""
    if type(values).__name__ == "CensoredData":
        raise ValueError("censored data are not supported: the methods need every value observed")
    if np.ma.is_masked(values):
        raise ValueError(
            f"{name} has masked values; remove them first (censoring is not supported)"
        )
    raw = np.asarray(values)
    if raw.dtype.kind in "OUS":
        cells = np.asarray(values, object)
        bad = np.array([not _is_number(cell) for cell in cells.flat], bool)
    elif raw.dtype.kind in "biuf":
        cells, bad = raw, ~np.isfinite(raw).ravel()
    else:
        raise ValueError(f"{name} must hold real numbers, not {raw.dtype}")
    if not bad.any():
        return cells.astype(float)
    k = int(bad.argmax())
    text = str(cells.flat[k]).strip()
    reason = f"is not a finite number ({'NaN' if text == 'nan' else text})"
    if text.startswith(("<", ">")) or text.endswith("+"):
        reason = f"is censored ({text}), and the methods need every value observed"
    if cells.ndim == 2 and cells.shape[1] > 1:
        row, column = divmod(k, cells.shape[1])
        raise ValueError(f"in {name}, the value at row {row}, column {column} (from 0) {reason}")
    raise BadValue(k, reason)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real | np.bool_) and bool(np.isfinite(float(cell)))


def check_size(model: Family, n: int) -> None:
    """Refuse a sample size that the model cannot take."""
    least, most = model.sizes
    if least == most != n:
        raise ValueError(f"{model} takes exactly {least:,} values, not {n:,}")
    if n < least:
        raise ValueError(f"too few values: {model} needs at least {least}, not {n}")
    if n > most:
        raise ValueError(f"too many values: the limit for {model} is {most:,}, not {n:,}")


def as_sample(model: Family, data: Any) -> Array:
    """One sample that the model can take."""
    y = np.atleast_1d(as_numbers(data, "the data"))
    if y.size != len(y):
        raise ValueError(f"the data must be one column of numbers, not of shape {y.shape}")
    check_size(model, len(y))
    model.check(y.ravel())
    return y.ravel()


def relative_logs(y: Array) -> tuple[Array, Array]:
    """log(y/top) for each row's largest value, keeping every digit of close values; and log top."""
    top = y.max(-1, keepdims=True)
    return np.where(y > top / 2, np.log1p((y - top) / top), np.log(y) - np.log(top)), np.log(top)


def standardise(y: Array) -> tuple[Array, Array, Array]:
    """Each row's standardised values, mean and root mean square deviation, in any units."""
    mean = y[:, 0] + (y - y[:, :1]).mean(-1)
    size = np.ptp(y, axis=-1)
    x = (y - mean[:, None]) / size[:, None]
    spread = x.std(-1)
    return x / spread[:, None], mean, size * spread
