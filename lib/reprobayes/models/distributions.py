"""One face for SciPy's two kinds of continuous distribution."""

from typing import Any

import numpy as np
from scipy import special

from ..numerics.arrays import Array
from ..numerics.special import normal_score


class Distribution:
    """A frozen distribution such as `stats.norm(0, 1)`, or an object such as `stats.Normal()`."""

    def __init__(self, law: Any) -> None:
        kinds = " ".join(kind.__name__ for kind in type(getattr(law, "dist", law)).__mro__)
        if "discrete" in kinds.lower():
            raise ValueError(
                "the distribution is discrete, and these methods need a continuous one"
            )
        if not all(hasattr(law, name) for name in ("logpdf", "cdf", "support")):
            raise ValueError(
                f"expected a continuous SciPy distribution, not a {type(law).__name__}"
            )
        if getattr(law, "numargs", 0):
            raise ValueError(f"stats.{law.name} needs its shape parameters ({law.shapes})")
        self._law = law
        self.logpdf, self.support = law.logpdf, law.support
        self.ppf = law.ppf if hasattr(law, "ppf") else law.icdf

    def normal_score(self, y: Array) -> Array:
        """Φ⁻¹ F(y), accurate in both tails."""
        above = "sf" if hasattr(self._law, "sf") else "ccdf"
        z = normal_score(self._law.cdf(y), getattr(self._law, above)(y))
        if np.isinf(z).any():
            low, high = self._law.logcdf(y), getattr(self._law, "log" + above)(y)
            return np.copysign(special.ndtri_exp(np.minimum(low, high)), z)
        return z

    def draw(self, size: tuple[int, int], rng: np.random.Generator) -> Array:
        """Random values."""
        if hasattr(self._law, "rvs"):
            return np.asarray(self._law.rvs(size=size, random_state=rng))
        return np.asarray(self.ppf(rng.random(size)))
