"""The wheel is all that `reprobayes figures --out` needs."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel, unpacked as pip would."""
    folder = tmp_path_factory.mktemp("wheel")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def installed(site, *arguments):
    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, "-m", "reprobayes", *arguments]
    return subprocess.run(command, cwd=site.parent, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [(".", "notebooks/*.ipynb"), ("lib/reprobayes", "data/*"), ("lib/reprobayes", "py.typed")],
)
def test_the_wheel_carries(site, folder, pattern):
    def files(root):
        return {path.name: path.read_bytes() for path in root.glob(pattern)}

    assert files(site / "reprobayes") == files(ROOT / folder) != {}


def test_an_installed_copy_draws_figure_1(site):
    result = installed(site, "figures", "2", "--out", "out")
    assert result.returncode == 0, result.stderr
    made = {path.name for path in (site.parent / "out").iterdir()}
    assert made >= {"figure_1.png", "figure_1.pdf", "figure_1.csv", "notebooks"}


def test_an_installed_copy_never_writes_into_itself(site):
    result = installed(site, "figures")
    assert result.returncode == 1
    assert "give --out DIR" in result.stderr
