"""The location model of §2.1."""

from typing import Any

import numpy as np

from ..numerics.arrays import Array, Batched
from .base import Family, LogPrior, Samples, diagonal, flat
from .errors import Errors
from .modes import climb


class Location(Family):
    """y = `location` + error, with errors from a frozen SciPy distribution on the whole line.

    With one observation the exact curve is (2.1). With more it conditions on the residuals, and
    is then the flat-prior posterior (2.2).
    """

    parameters = ("location",)
    interest = "location"
    sizes = 1, 1_000_000
    exact = "default"

    def __init__(self, errors: Any) -> None:
        self.errors = Errors(errors)
        self.tolerance = 1e-8 if self.errors.closed else 1e-7

    def __repr__(self) -> str:
        return f"Location({self.errors.name})"

    def cost(self, n: int) -> int:
        return 4 * n

    def summarise(self, y: Array) -> Samples:
        middle, n = np.median(y, axis=-1, keepdims=True), y.shape[1]
        z = (y - middle) / self.errors.scale
        origin, frame = middle - self.errors.shift, diagonal(self.errors.scale)
        s = Samples(n, theta=0 * middle, origin=origin, frame=frame, z=z)
        if not self.errors.smooth:
            return Samples(n, **s.fields | self._search(s))
        if self.errors.log_concave:  # one maximum; a start at the top value cannot overflow
            starts = z.max(-1)[None] if self.errors.name == "gumbel_l" else 0 * middle.T
        else:
            starts = np.quantile(z, np.linspace(0, 1, min(n, 25) if n < 1000 else 5), axis=-1)
        theta, modes, rivalled = climb(self, s, starts[..., None])
        return Samples(n, **s.fields | {"theta": theta, "modes": modes, "rivalled": rivalled})

    def _search(self, s: Samples) -> dict[str, Array]:
        """The maximum without derivatives."""
        from scipy.optimize import elementwise

        def fall(t: Array, rows: Array) -> Array:
            return -self.loglik(t[..., None], s[rows.astype(int)])

        rows = np.arange(len(s.z))
        bracket: Any = elementwise.bracket_minimum(fall, 0.0 * rows, args=(rows,)).bracket
        theta = elementwise.find_minimum(fall, bracket, args=(rows,), tolerances={"xatol": 1e-12}).x
        return {"theta": theta[:, None], "width": np.full(len(rows), s.n**-0.5)}

    def simulate(self, truth: dict[str, Array], n: int, rng: np.random.Generator) -> Samples:
        location = truth["location"]
        return self.summarise(location + self.errors.law.draw((len(location), n), rng))

    def loglik(self, theta: Array, s: Samples) -> Array:
        return self.errors(s.z - theta)[0].sum(-1)

    def derivatives(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        g, slope, bend = (x.sum(-1) for x in self.errors(s.z - theta, 2))
        return g, -slope[..., None], -bend[..., None, None]

    def canonical(self, theta: Array, s: Samples) -> tuple[Array, ...]:
        _, score, info = self.derivatives(theta, s)
        return -score, info  # V is a column of ones

    def canonical_hessian(self, theta: Array, s: Samples, w: Array) -> Array:
        return (w * self.errors(s.z - theta, 3)[3].sum(-1, keepdims=True))[..., None]

    def prior(self, method: str) -> LogPrior | None:
        return flat

    def deviate(self, method: str, s: Samples) -> Batched | None:
        if method == "exact" and s.n == 1:
            return lambda t, _: self.errors.law.normal_score(
                self.errors.shift - self.errors.scale * t
            )
        return None

    def objection(self, method: str, s: Samples) -> str | None:
        if not self.errors.smooth and method not in ("exact", "jeffreys", "reference", "default"):
            return "the error density is not smooth, so the likelihood has no information matrix"
        return None
