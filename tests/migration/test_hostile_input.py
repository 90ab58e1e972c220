"""Any array gives a finite answer or a ValueError: never a crash, a hang or a silent NaN."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cytobayes import abc, kernels, migration
from hostile import check_spoiled_call

TIMES, DISTANCES = np.repeat([0.0, 2, 5], 3), np.array([30.0, 50, 70, 25, 55, 60, 20, 41, 66])
POINTS = np.column_stack([DISTANCES, DISTANCES[::-1]])
CELLS = migration.Observations(TIMES, DISTANCES)
QUICK = {"method": "paper", "particles": 20, "seed": 1}
BRIEF = {"distance": "euclidean", "particles": 20, "simulations": 1000}
MIXTURE = {"centres": [[0.2, 0.3], [0.5, 0.5]], "weights": [1, 2], "covariance": np.eye(2) / 50}


def fitted(cells=CELLS, **options):
    fit = migration.fit(cells, **QUICK | options)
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
    "abc.Model": (
        lambda probability: abc.Model("m", print, {"a": (0, 1)}, probability).probability,
        {"probability": 1},
    ),
    "summary": (
        lambda given: sampled([0, 1], [0, 1], summary=lambda _: given, tolerances=[3, 2]),
        {"given": [0, 1]},
    ),
    "simulator": (
        lambda given: (
            abc.fit(abc.Model("m", lambda rng, a: given, {"a": (0, 1)}), [0, 1], **BRIEF)
            .posterior()
            .interval("a")
        ),
        {"given": [0, 1]},
    ),
    "compare": (
        lambda **given: migration.compare(
            CELLS, migration.Observations(**given), models=["inward"], **QUICK
        ).interval("b_in"),
        {"times": TIMES, "distances": DISTANCES},
    ),
    "calibrate": (
        lambda datasets, **given: [
            *migration.calibrate(
                migration.Observations(**given), datasets=datasets, models=["inward"], **QUICK
            ).coverage.values()
        ],
        {"times": TIMES, "distances": DISTANCES, "datasets": 2},
    ),
    "read": (
        lambda wound, frame_interval, pixel_size, **columns: (
            migration.read(
                pd.DataFrame(
                    {
                        name: pd.Series(list(np.ravel(np.array(c, object))))
                        for name, c in columns.items()
                    }
                ),
                wound=wound,
                frame_interval=frame_interval,
                pixel_size=pixel_size,
            ).distances
        ),
        {"frame": TIMES, "x": DISTANCES, "y": DISTANCES[::-1], "track": [1, 2, 3] * 3}
        | {"wound": [0, 0], "frame_interval": 1, "pixel_size": 1},
    ),
    "out": (
        lambda out: kernels.normals(2, 2, out=np.copy(out) if isinstance(out, np.ndarray) else out),
        {"out": np.eye(2)},
    ),
}


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=60)
@given(data=st.data())
def test_a_hostile_argument_gives_a_finite_answer_or_a_value_error(name, data):
    check_spoiled_call(*CALLS[name], data)


@pytest.mark.parametrize("name", CALLS)
def test_the_unspoiled_arguments_give_an_answer(name):
    function, good = CALLS[name]
    assert np.isfinite(function(**good)).all()
