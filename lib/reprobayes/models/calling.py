"""Calling the functions that a reader writes: distributions, interests and priors."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..numerics.arrays import Array


class _Parameter(np.ndarray[Any, Any]):
    """An array that treats a pandas column, such as a covariate, as another array."""

    __pandas_priority__ = 10_000

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        options.pop("out", None)
        result = getattr(ufunc, method)(*map(np.asarray, inputs), **options)
        return np.asarray(result).view(_Parameter)


def as_arguments(values: Mapping[str, Array]) -> dict[str, Array]:
    """Give each parameter a last axis of length 1, along which covariates broadcast."""
    return {name: value[..., None].view(_Parameter) for name, value in values.items()}


def by_name(
    function: Callable[..., Any], names: tuple[str, ...], role: str, every: bool = False
) -> Callable[[Mapping[str, Array]], Any]:
    """A reader's function, called with the parameters that it names (all of them, if `every`).

    One that uses none of the names gets them all, in order.
    """
    if not callable(function):
        raise ValueError(f"{role} must be a function of the parameters {names}")
    signature = inspect.signature(function)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    used = [name for name in names if takes_any or name in signature.parameters]
    try:
        signature.bind(**dict.fromkeys(names if every else used)) if used else signature.bind(
            *names
        )
    except TypeError:
        raise ValueError(f"{role} must take the parameters {names}, not {signature}") from None

    def call(values: Mapping[str, Array]) -> Any:
        try:
            return (
                function(**{k: values[k] for k in used})
                if used
                else function(*(values[k] for k in names))
            )
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{role} failed on arrays of parameters; write it with NumPy, "
                f"and with one-dimensional covariates ({error})"
            ) from error

    return call
