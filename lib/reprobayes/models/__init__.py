"""The ready-made models."""

from .base import Family
from .gamma import GammaMean, GammaShape, UnitRateGamma
from .location import Location
from .normal import LognormalMean, NormalMean
from .plane import CurvedNormal, NormalCircle
from .regression import Regression, WeibullShape

BY_NAME: dict[str, type[Family]] = {
    "gamma-mean": GammaMean,
    "gamma-shape": GammaShape,
    "unit-rate-gamma": UnitRateGamma,
    "normal-mean": NormalMean,
    "lognormal-mean": LognormalMean,
    "weibull-shape": WeibullShape,
}
"""The models that need nothing but one column of data."""

__all__ = [
    "BY_NAME",
    "CurvedNormal",
    "GammaMean",
    "GammaShape",
    "Location",
    "LognormalMean",
    "NormalCircle",
    "NormalMean",
    "Regression",
    "UnitRateGamma",
    "WeibullShape",
]
