"""Any array gives a finite answer or a ValueError: never a crash, a hang or a silent NaN."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import cytobayes
from cytobayes import abc, calcium, kernels, migration
from hostile import answer_or_refusal, check_spoiled_call

TIMES, DISTANCES = np.repeat([0.0, 2, 5], 3), np.array([30.0, 50, 70, 25, 55, 60, 20, 41, 66])
POINTS = np.column_stack([DISTANCES, DISTANCES[::-1]])
CELLS = migration.Observations(TIMES, DISTANCES)
QUICK = {"method": "paper", "particles": 20, "seed": 1}
BRIEF = {"distance": "euclidean", "particles": 20, "simulations": 1000}
MIXTURE = {"centres": [[0.2, 0.3], [0.5, 0.5]], "weights": [1, 2], "covariance": np.eye(2) / 50}
FIT, SPIKES = (
    cytobayes.load(Path(__file__).with_name("fixtures") / f"format-1-{kind}.cytobayes")
    for kind in ("migration-fit", "calcium-ensembles")
)
POSTERIOR = FIT.posterior("inward")
AXES = Figure().subplots()


def drawn(plot, result):
    return lambda **given: plot(result, ax=AXES, **given).viewLim.bounds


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


def read_columns(wound, frame_interval, pixel_size, **columns):
    cells = {name: list(np.array(column, object).flat) for name, column in columns.items()}
    table = pd.DataFrame({name: pd.Series(column) for name, column in cells.items()})
    scales = {"frame_interval": frame_interval, "pixel_size": pixel_size}
    return migration.read(table, wound=wound, **scales).distances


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
        read_columns,
        {"frame": TIMES, "x": DISTANCES, "y": DISTANCES[::-1], "track": [1, 2, 3] * 3}
        | {"wound": [0, 0], "frame_interval": 1, "pixel_size": 1},
    ),
    "out": (
        lambda out: kernels.normals(2, 2, out=np.copy(out) if isinstance(out, np.ndarray) else out),
        {"out": np.eye(2)},
    ),
    "quantile": (lambda levels: POSTERIOR.quantile("b_in", levels), {"levels": [0.1, 0.5]}),
    "interval": (lambda level: POSTERIOR.interval("b_in", level), {"level": 0.5}),
    "sweep": (lambda speeds: FIT.sweep(speeds).to_pandas()["bayes_factor"], {"speeds": [0, 0.2]}),
    "band": (SPIKES.calcium_band, {"level": 0.5}),
    "calls": (SPIKES.spikes, {"fdr": 0.1, "tolerance_s": 0.1}),
    "spike_table": (
        lambda **given: SPIKES.spike_table(**given).drop(columns="neuron"),
        {"fdr": 0.1, "tolerance_s": 0.1},
    ),
    "plot of a check": (drawn(migration.plots.predictive_check, FIT), {"row": 0}),
    "plot of spikes": (drawn(calcium.plots.spikes, SPIKES), {"neurons": [0, 1], "fdr": 0.1}),
}


@pytest.mark.parametrize("name", CALLS)
@seed(1)
@settings(max_examples=60)
@given(data=st.data())
def test_a_hostile_argument_gives_a_finite_answer_or_a_value_error(name, data):
    check_spoiled_call(*CALLS[name], data)


@pytest.mark.parametrize("name", CALLS)
def test_the_unspoiled_arguments_give_an_answer(name):
    function, good = CALLS[name]
    assert np.isfinite(np.asarray(function(**good))).all()


@pytest.mark.parametrize("given", [{"priors": {"b_in": (0, 1e-320)}}, {"bins": [0, 3e301, 9e301]}])
def test_a_subnormal_prior_or_vast_bins_give_a_finite_answer_or_a_value_error(given):
    answer = answer_or_refusal(fitted, **given)
    assert answer is None or np.isfinite(answer).all()
