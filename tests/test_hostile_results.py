"""A result's methods, and the plots, answer a hostile argument in finite numbers or refuse it."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import cytobayes
from cytobayes import calcium, migration
from hostile import check_spoiled_call

FIT, SPIKES = (
    cytobayes.load(Path(__file__).with_name("fixtures") / f"format-1-{kind}.cytobayes")
    for kind in ("migration-fit", "calcium-ensembles")
)
POSTERIOR = FIT.posterior("inward")
AXES = Figure().subplots()


def drawn(plot, result):
    return lambda **given: plot(result, ax=AXES, **given).viewLim.bounds


CALLS = {
    "interval": (lambda level: POSTERIOR.interval("b_in", level), {"level": 0.5}),
    "sweep": (lambda speeds: FIT.sweep(speeds).to_pandas()["bayes_factor"], {"speeds": [0, 0.2]}),
    "band": (SPIKES.calcium_band, {"level": 0.5}),
    "calls": (SPIKES.spikes, {"fdr": 0.1, "tolerance_s": 0.1}),
    "spike_table": (
        lambda **given: SPIKES.spike_table(**given).drop(columns="neuron"),
        {"fdr": 0.1, "tolerance_s": 0.1},
    ),
    "plot of a check": (drawn(migration.plots.predictive_check, FIT), {"row": 0}),
    "plot of spikes": (drawn(calcium.plots.spikes, SPIKES), {"fdr": 0.1}),
}


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=40)
@given(data=st.data())
def test_a_hostile_argument_gives_a_finite_answer_or_a_value_error(name, data):
    check_spoiled_call(*CALLS[name], data)


@pytest.mark.parametrize("name", CALLS)
def test_the_unspoiled_arguments_give_an_answer(name):
    function, good = CALLS[name]
    assert np.isfinite(function(**good)).all(axis=None)
