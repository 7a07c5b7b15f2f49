"""The numbers drawn in figures/, against values from outside the library and a fresh run."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

FIGURES = Path(__file__).parents[1] / "figures"
NAMES = [f"figure_{number}{part}" for number in "1234" for part in ("", "_companion")]
GAMMA = "rstar", "slr", "jeffreys", "reference", "new_jeffreys"
CURVED = "rstar", "slr", "jeffreys", "new_jeffreys"

# From the paper's formulas in 30-digit arithmetic, by code that shares nothing with the library,
# and rounded to ten digits. A second calculation, in double precision, agreed with them.
# fmt: off
REFERENCE = {
    "figure_1": {
        "psi": [0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0],
        "exact": [0.9414024459, 0.8464864042, 0.6826894921, 0.3934693403, 0.1987480431,
                  0.09020401043, 0.01438767797, 0.001751622556, 0.00017211563],
        "wald": [0.8695749722, 0.8217141048, 0.7205486058, 0.4639774211, 0.2220439182,
                 0.07490557766, 0.002635569876, 1.738347205e-05, 2.014903483e-08],
        "slr": [0.9646276943, 0.8930048044, 0.7510666622, 0.4645919039, 0.2489333378, 0.1188491758,
                0.02061202218, 0.00268518065, 0.0002792894229],
        "jeffreys": [0.9281237763, 0.8222864936, 0.6546131291, 0.3761138574, 0.1918815407,
                     0.08838224514, 0.01457408338, 0.001833470777, 0.0001857543908],
    },
    "figure_2": {
        "psi": [0.1, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 8.0, 12.0],
        "exact": [0.8794183804, 0.7454312263, 0.5903344706, 0.4, 0.208, 0.11584, 0.03916288,
                  0.00847949942, 0.001194787417],
        "slr": [0.9936700779, 0.9703422182, 0.9169023904, 0.7964860884, 0.5740576342, 0.401793776,
                0.1883842437, 0.05714043667, 0.0110398483],
        "rstar": [0.9329562452, 0.8226468822, 0.6773957685, 0.4811642318, 0.26428542, 0.1524245359,
                  0.05396864508, 0.01220442439, 0.001784696731],
        "jeffreys": [0.9784658813, 0.9278301458, 0.8368080891, 0.6717602226, 0.4295845494,
                     0.2745500019, 0.1122406523, 0.02937761215, 0.004923460602],
        "reference": [0.8957632464, 0.7727439438, 0.6221359619, 0.4280469686, 0.2251890491,
                      0.1260438123, 0.04281546727, 0.009299363722, 0.001312863476],
        "new_jeffreys": [0.9363611781, 0.825733912, 0.6747991479, 0.4696728334, 0.2490933143,
                         0.139897269, 0.04767219274, 0.01037560488, 0.001466675154],
    },
    "figure_3": {
        "psi": [0.3, 0.5, 0.7, 0.9, 1.2, 1.5, 2.0, 3.0, 4.0],
        "exact": [0.9971673112, 0.9648810568, 0.847450099, 0.6487743285, 0.37430141, 0.2166431029,
                  0.1038312568, 0.04001283365, 0.02216927059],
        "slr": [0.9986253709, 0.9745189143, 0.8550766884, 0.6211528035, 0.3012917788, 0.1422368605,
                0.05090023442, 0.01330363862, 0.00579520685],
        "rstar": [0.997280577, 0.9656355822, 0.8482205787, 0.6474392568, 0.3697333867, 0.2113913326,
                  0.0995232347, 0.03745569962, 0.0204580262],
        "jeffreys": [0.9989163241, 0.9784983684, 0.8747137319, 0.6647995451, 0.3571845271,
                     0.187456304, 0.07756649525, 0.02456794618, 0.0120861098],
        "reference": [0.9978375588, 0.9698803365, 0.8585595757, 0.6605805659, 0.37997596,
                      0.2176882467, 0.102349401, 0.03835286098, 0.02089868589],
        "new_jeffreys": [0.9988849483, 0.9796148396, 0.8834603131, 0.6861104903, 0.395309294,
                         0.2303237558, 0.1137926955, 0.04698737456, 0.02754173868],
    },
    "figure_4_companion": {
        "psi": [-3.0, -2.0, -1.0, -0.5, 0.5, 1.0, 1.5, 1.9],
        "slr": [0.998650102, 0.9772498681, 0.8413447461, 0.6914624613, 0.3085375387, 0.1586552539,
                0.06680720127, 0.02871655982],
        "rstar": [0.9977953058, 0.9661285491, 0.7873521387, 0.6090548326, 0.2154413472,
                  0.0890588023, 0.02487553087, 0.003590298006],
        "jeffreys": [0.9991791826, 0.9848614409, 0.8831152329, 0.7600006098, 0.4007318488,
                     0.2351516018, 0.1182234095, 0.06118891635],
        "new_jeffreys": [0.9977136201, 0.9649561953, 0.7808395479, 0.5982066718, 0.2000484016,
                         0.07596801474, 0.01660278538, 0.0009451684211],
        "exact": [0.9978299775, 0.9667009483, 0.791048447, 0.6157161477, 0.2266694902,
                  0.09984516524, 0.03376190812, 0.01124843939],
    },
}
# fmt: on


def read(name, folder=FIGURES):
    return np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)


def rows_at(name, psi):
    table = read(name)
    rows = table[np.isin(table["psi"], psi)]
    assert list(rows["psi"]) == psi, "each reference value must be a point of the figure"
    return rows


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("figure_1", ("exact", "wald", "slr", "jeffreys")),
        ("figure_2", (*GAMMA, "mle")),
        ("figure_3", (*GAMMA, "mle")),
        ("figure_4", (*CURVED, "mle")),
    ],
)
def test_a_figure_draws_what_its_caption_lists_and_every_curve_falls(name, columns):
    table = read(name)
    assert table.dtype.names == ("psi", *columns)
    for method in set(columns) - {"mle"}:
        assert (np.diff(table[method]) <= 0).all()
        assert table[method][0] > 0.85 and table[method][-1] < 0.05


@pytest.mark.parametrize("name", REFERENCE)
def test_the_curves_match_the_reference_values(name):
    expected = REFERENCE[name]
    rows = rows_at(name, expected["psi"])
    for method in expected.keys() - ({"exact"} if name in ("figure_2", "figure_3") else set()):
        assert_allclose(rows[method], expected[method], rtol=0, atol=1e-7, err_msg=method)


@pytest.mark.parametrize(
    ("name", "source", "methods", "suffix"),
    [
        ("figure_1_companion", "figure_1", ("wald", "slr", "jeffreys"), ""),
        ("figure_2_companion", "figure_2", GAMMA, ""),
        ("figure_3_companion", "figure_3", GAMMA, ""),
        ("figure_4_companion", "figure_4_companion", CURVED, "_minus_exact"),
    ],
)
def test_a_companion_draws_the_differences_from_the_exact_curve(name, source, methods, suffix):
    expected = REFERENCE[source]
    rows = rows_at(name, expected["psi"])
    for method in methods:
        difference = np.subtract(expected[method], expected["exact"])
        assert_allclose(rows[method + suffix], difference, rtol=0, atol=1e-7, err_msg=method)


def test_figure_1_everywhere():
    table = read("figure_1")
    alpha = table["psi"]
    best = optimize.brentq(lambda a: special.digamma(a) - np.log(0.5), 0.1, 5, xtol=1e-14)
    drop = stats.gamma.logpdf(0.5, best) - stats.gamma.logpdf(0.5, alpha)

    def above(low):
        def density(a):
            return 0.5**a * special.rgamma(a) * np.sqrt(special.polygamma(1, a))

        return integrate.quad(density, low, 40)[0]

    expected = {
        "exact": stats.gamma.cdf(0.5, alpha),
        "wald": stats.norm.cdf((best - alpha) * np.sqrt(special.polygamma(1, best))),
        "slr": stats.norm.cdf(np.sign(best - alpha) * np.sqrt(2 * drop)),
        "jeffreys": np.array([above(low) for low in alpha]) / above(0),
    }
    for method, values in expected.items():
        assert_allclose(table[method], values, rtol=0, atol=1e-7, err_msg=method)


def test_figure_2_and_its_companion_differ_by_the_incomplete_beta_function():
    table, gaps = read("figure_2"), read("figure_2_companion")
    exact = special.betainc(table["psi"], 0.5, 0.64)
    for method in GAMMA:
        assert_allclose(table[method] - gaps[method], exact, rtol=0, atol=1e-7, err_msg=method)


def test_figure_4_draws_the_second_order_forms():
    table = read("figure_4")
    for method, shift in zip(CURVED, (-0.25, 0, 0.25, -0.25), strict=True):
        expected = stats.norm.cdf(shift - table["psi"])
        assert_allclose(table[method], expected, rtol=0, atol=1e-7, err_msg=method)


def test_the_unexpanded_rstar_is_smooth_through_the_estimate():
    table = read("figure_4_companion")
    psi = table["psi"]
    correction = np.divide(np.log1p(-psi / 2), 2 * psi, np.full_like(psi, -0.25), where=psi != 0)
    assert 0 in psi
    assert_allclose(table["rstar"], stats.norm.cdf(correction - psi), rtol=0, atol=1e-7)


def test_the_marks_are_at_the_maximum_likelihood_estimates():
    estimates = stats.gamma.fit([1, 4], floc=0)[0], np.mean([0.20, 0.45, 0.78, 1.28, 2.28]), 0
    for number, estimate in zip("234", estimates, strict=True):
        for part in "", "_companion":
            assert_allclose(read(f"figure_{number}{part}")["mle"], estimate, rtol=0, atol=1e-7)


def test_a_fresh_run_gives_the_committed_figures(tmp_path):
    command = [sys.executable, "-m", "reprobayes", "figures", *"2345", "--out", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert {path.name for path in tmp_path.glob("figure_*")} == {
        f"{name}.{kind}" for name in NAMES for kind in ("csv", "pdf", "png")
    }
    for name in NAMES:
        fresh, committed = read(name, tmp_path), read(name)
        assert fresh.dtype.names == committed.dtype.names
        assert_allclose(fresh.tolist(), committed.tolist(), rtol=0, atol=1e-8, err_msg=name)
        assert imread(tmp_path / f"{name}.png").shape == imread(FIGURES / f"{name}.png").shape
        assert (FIGURES / f"{name}.pdf").read_bytes().startswith(b"%PDF")
