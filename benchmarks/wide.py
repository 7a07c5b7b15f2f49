"""Time every model and method on one core, at small and large n, to find what is out of line.

Each time includes the fit. Change the seed to get inputs that nothing was tuned to.
"""

from __future__ import annotations

import argparse
import sys
import warnings
from functools import partial
from typing import TYPE_CHECKING, Any

from timing import duration, measure, pin

if TYPE_CHECKING:
    from cases import Case


def survey(case: Case, method: str, budget: float) -> list[str]:
    """The times of a 95% interval, of 100 points across it, and of one coverage replicate."""
    import numpy as np

    import reprobayes as rb

    truth, n = rb.fit(case.model, case.y).parameters, len(case.y)

    def curve() -> Any:
        return rb.fit(case.model, case.y).curve(method)

    def audit(replicates: int) -> Any:
        return rb.coverage(case.model, truth, n, [method], replicates, 0, workers=1, progress=False)

    interval = measure(lambda: curve().interval(0.95), 3, budget)
    low, high = interval.value if np.isfinite(interval.value).all() else curve().interval(0.5)
    points = measure(lambda: curve()(np.linspace(low, high, 100)), 3, budget)
    for replicates in (2, 20, 200, 2000, 20_000):  # grow until the set-up no longer dominates
        run = measure(partial(audit, replicates), 0)
        if run.seconds > (budget * 2 if replicates == 2 else budget / 4):
            break
    undefined = np.isnan(points.value).sum(), np.isnan(run.value.values[method]).sum()
    times = map(duration, (interval.seconds, points.seconds, run.seconds / replicates))
    note = "NaN: {} points, {} replicates".format(*undefined) if any(undefined) else ""
    return [*times, f"{replicates:,}", note]


def main() -> int:
    """Run the chosen models and methods."""
    pin(1)
    import numpy as np
    from cases import CASES

    import reprobayes as rb

    parser = argparse.ArgumentParser(description=__doc__, epilog=f"models: {', '.join(CASES)}")
    parser.add_argument("models", nargs="*", metavar="MODEL", help="a name or its start")
    parser.add_argument("--method", action="append", help="only this method; may be repeated")
    parser.add_argument("--n", type=int, action="append", help="this sample size; may be repeated")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", type=float, default=0.5, help="seconds for each measurement")
    args = parser.parse_args()
    chosen = [name for name in CASES if name.startswith(tuple(args.models) or "")]
    if not chosen:
        parser.error(f"choose models from {', '.join(CASES)}")
    warnings.simplefilter("ignore")  # undefined values are counted instead
    line = "{:<20}{:>7}  {:<16}{:>10}{:>10}{:>11}{:>8}  {}".format
    print(line("model", "n", "method", "interval", "curve", "replicate", "of", ""))
    status = 0
    for name in chosen:
        make, sizes = CASES[name]
        for n in args.n or sizes:
            try:
                case = make(np.random.default_rng(args.seed), n)
                methods = rb.fit(case.model, case.y).methods
            except ValueError as error:
                methods, status = (), 1
                print(line(name, n, "", *[""] * 4, f"FAILED: {error}"))
            for method in methods:
                if method in (args.method or methods):
                    try:
                        cells = survey(case, method, args.budget)
                    except Exception as error:  # the other rows are still worth having
                        cells, status = [*[""] * 4, f"FAILED: {type(error).__name__}: {error}"], 1
                    print(line(name, n, method, *cells).rstrip(), flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
