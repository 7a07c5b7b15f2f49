"""Run a job in R, if its package is installed."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from timing import Timed


@cache
def version(package: str) -> str:
    """The installed version of an R package, or an empty string."""
    if not shutil.which("Rscript"):
        return ""
    code = f'if (requireNamespace("{package}")) cat(format(packageVersion("{package}")))'
    return subprocess.run(["Rscript", "-e", code], capture_output=True, text=True).stdout


def run(job: str, repeats: int, inputs: dict[str, ArrayLike]) -> Timed[NDArray[np.float64]]:
    """R times itself, so its start-up is not counted."""
    lines = [" ".join([name, *map(str, np.ravel(x).tolist())]) + "\n" for name, x in inputs.items()]
    command = ["Rscript", str(Path(__file__).with_suffix(".R")), job, str(repeats)]
    done = subprocess.run(
        command, input="".join(lines), stdout=subprocess.PIPE, text=True, check=True
    )
    numbers = np.array(done.stdout.replace("NA", "nan").split(), dtype=float)
    return Timed(float(numbers[0]), numbers[1:])
