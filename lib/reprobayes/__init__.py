"""An executable edition of "Bayes, Reproducibility and the Quest for Truth"."""

from . import datasets, models, plotting
from .analysis import Fit, Tilt, fit
from .audit import Audit, coverage
from .curve import Curve, CurveWarning
from .metropolis import Chain, metropolis
from .models.custom import Model
from .reading import read_column
from .sliders import explore

__all__ = [
    "Audit",
    "Chain",
    "Curve",
    "CurveWarning",
    "Fit",
    "Model",
    "Tilt",
    "coverage",
    "datasets",
    "explore",
    "fit",
    "metropolis",
    "models",
    "plotting",
    "read_column",
]
