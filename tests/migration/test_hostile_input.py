"""Any array gives a finite answer or a ValueError: never a crash, a hang or a silent NaN."""

import resource
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from cytobayes import abc, kernels, migration

EXTREMES = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e-320, 1e-30, 1e9, -1e9, 1e30, 1e308]
TIMES, DISTANCES = np.repeat([0.0, 2, 5], 3), np.array([30.0, 50, 70, 25, 55, 60, 20, 41, 66])
POINTS = np.column_stack([DISTANCES, DISTANCES[::-1]])
CELLS = migration.Observations(TIMES, DISTANCES)
MIXTURE = {"centres": [[0.2, 0.3], [0.5, 0.5]], "weights": [1, 2], "covariance": np.eye(2) / 50}


def fitted(cells=CELLS, **options):
    fit = migration.fit(cells, method="paper", **{"particles": 20, "seed": 1} | options)
    assert "nan" not in str(fit)
    return [*fit.model_probabilities.values(), *fit.posterior().map.values(), fit.check.p_value]


def sampled(observed, prior, **options):
    model = abc.Model(
        "m", abc.Vectorised(lambda rng, a: rng.normal(size=(a.size, 2))), {"a": prior}
    )
    fit = abc.fit(model, observed, distance="euclidean", particles=20, simulations=5000, **options)
    return fit.posterior().interval("a")


CALLS = {
    "simulate": (
        migration.simulate,
        {"start": [1, 2], "times": [0, 3], "b_in": [1, 2], "b_out": 1, "diffusivity": 5}
        | {"depletion": 0.1, "field_range": 9, "dt": 1, "wound": [0, 0], "seed": 1, "threads": 2},
    ),
    "outline": (
        lambda **given: migration.simulate(times=[0, 3], **given),
        {"start": POINTS, "wound": [[0, 0], [9, 0], [0, 9]], "diffusivity": 5, "b_in": 1},
    ),
    "simulate_experiment": (
        lambda **given: migration.simulate_experiment(**given).distances,
        {"cells": 3, "snapshots": 3, "interval": 2, "start": [0, 9], "diffusivity": 1},
    ),
    "simulate_cells": (
        kernels.simulate_cells,
        {"start": [1, 2], "times": [0, 3], "parameters": [[1, 1, 1, 0.1, 9]], "dimensions": 2},
    ),
    "histogram": (kernels.histogram, {"values": POINTS, "edges": [0, 40, 90]}),
    "cha_srihari": (kernels.cha_srihari, {"histograms": POINTS, "observed": [0.5, 0.5]}),
    "normals": (kernels.normals, {"streams": 2, "draws": 3}),
    "propose": (kernels.propose, {"count": 3, **MIXTURE}),
    "density": (kernels.mixture_log_density, {"points": POINTS / 100, **MIXTURE}),
    "network": (
        lambda inputs, weights, biases: kernels.dense_network(inputs, [(weights, biases)]),
        {"inputs": POINTS, "weights": np.eye(2), "biases": [0, 1]},
    ),
    "observations": (
        lambda **given: fitted(migration.Observations(**given)),
        {"times": TIMES, "distances": DISTANCES, "tracks": [1, 2, 3] * 3},
    ),
    "positions": (
        lambda **given: fitted(migration.Observations.from_positions(TIMES, **given)),
        {"positions": POINTS, "wound": [[0, 0], [9, 0]]},
    ),
    "fit": (
        lambda prior, **given: fitted(priors={"b_in": prior}, **given),
        {"prior": [0, 3], "field_range": [50, 90], "dt": 1, "bins": [0, 30, 50, 90]}
        | {"total_cells": 4, "tolerances": [9, 5]},
    ),
    "abc.fit": (sampled, {"observed": [0, 1], "prior": [0, 1], "tolerances": [3, 2]}),
}


@st.composite
def spoiled(draw, good):
    """The good value with an extreme in it, scaled, reshaped, or something else altogether."""
    array = np.array(good, float)
    how = draw(st.sampled_from(["entry", "entry", "scale", "fill", "cut", "other"]))
    with np.errstate(all="ignore"):
        if how == "entry":
            array.flat[draw(st.integers(0, array.size - 1))] = draw(st.sampled_from(EXTREMES))
        elif how == "scale":
            array = np.asarray(array * draw(st.sampled_from([1e-300, 1e-12, -1, 1e4, 1e300])))
        elif how == "fill":
            array[...] = draw(st.sampled_from(EXTREMES))
        elif how == "cut":
            array = np.atleast_1d(array)[..., :: draw(st.sampled_from([-1, 2]))][
                : draw(st.integers(0, 9))
            ]
        else:
            shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
            others = st.sampled_from(["text", [[1], [2, 3]], {"a": 1}, 10**400, object()])
            return draw(others | arrays.arrays(arrays.scalar_dtypes(), shapes))
    array.flags.writeable = False
    return array if array.ndim else array.item()


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=60)
@given(data=st.data())
def test_a_hostile_argument_gives_a_finite_answer_or_a_value_error(name, data):
    function, good = CALLS[name]
    key = data.draw(st.sampled_from(list(good)))
    try:
        answer = function(**good | {key: data.draw(spoiled(good[key]))})
    except ValueError as refusal:
        source = traceback.extract_tb(refusal.__traceback__)[-1]
        if "cytobayes" not in source.filename or not source.line.startswith("raise"):
            raise  # some library's message, which would not name the argument
    else:
        assert np.isfinite(answer).all()


@pytest.mark.parametrize("name", CALLS)
def test_the_unspoiled_arguments_give_an_answer(name):
    function, good = CALLS[name]
    assert np.isfinite(function(**good)).all()


TOO_LARGE = """
import numpy as np
from cytobayes import kernels, migration
cells = migration.simulate_experiment(4, 3)
for call in (
    lambda: migration.simulate(np.zeros(10**5), np.arange(10**5)),
    lambda: migration.simulate_experiment(2 * 10**9, 10**6),
    lambda: kernels.normals(10**9, 10**9),
    lambda: kernels.histogram(np.zeros((10**6, 1)), np.arange(10**6)),
    lambda: migration.fit(cells, particles=10**10),
    lambda: migration.fit(cells, bins=10**9),
    lambda: migration.fit(cells, total_cells=10**10),
    lambda: migration.fit(cells, total_cells=10**6, dt=0.01),
    lambda: migration.calibrate(cells, datasets=10**9),
):
    try:
        call()
    except ValueError:
        print("refused")
"""


def test_requests_past_the_limits_are_refused_under_a_memory_cap():
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    command = ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", TOO_LARGE]
    assert subprocess.check_output(command, preexec_fn=cap, text=True).split() == ["refused"] * 9


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_thousand_fits_do_not_grow_memory():
    def resident_mb_after(fits):
        for seed in range(fits):
            migration.fit(CELLS, method="paper", particles=20, tolerances=[9, 5], bins=3, seed=seed)
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20

    settled = resident_mb_after(100)
    assert resident_mb_after(1000) - settled < 2
