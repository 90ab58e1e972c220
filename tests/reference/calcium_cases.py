"""Small calcium models, in which every prior is free and every part matters."""

from dataclasses import replace

import numpy as np

from cytobayes.kernels import CalciumModel
from reference import calcium

ATOMS = 3


def small_model(neurons=5, frames=7, *, ensembles=True, pieces=1, rng=None, **changes):
    rng = rng or np.random.default_rng(0)
    traces = np.zeros((neurons * pieces, frames))
    traces[rng.random(traces.shape) < 0.1] = np.nan
    fields = {
        "centre_priors": np.column_stack([np.log([1, 2.5, 2, 0.7, 0.4, 0.3]), [0.3] * 6]),
        "spread_priors": np.tile([np.log(0.25), 0.4], (6, 1)),
        "start_sd": 1.5,
        "baseline_sd": 2.0,
        "amplitude_shape": 5.0,
        "concentration": 1.5,
        "pieces": pieces,
        "in_burst": 0.7,
        "stop": 0.3,
        "rate_priors": [(2, 8), (2, 5)],
    }
    if frames > 1:
        places = rng.integers([0, 1], traces.shape, (1 + traces.size // 20, 2))
        fields["breaks"] = np.hstack([places, rng.uniform(0, 3, places.shape)])
    if ensembles:
        fields |= {
            "most_ensembles": 12,
            "hyper_priors": np.array([[-0.5, 0.4], [-0.6, 0.4], [0.1, 0.3], [0.8, 0.4], [0, 0.4]]),
            "stick_prior": (0.1, 0.8),
            "basis": rng.normal(0, 0.6, (neurons, 2)),
        }
    return CalciumModel(traces, **fields | changes)


def copied(model, copies):
    """A model of one row, with that row many times over."""
    breaks = [(row, *entry[1:]) for row in range(copies) for entry in model.breaks]
    return replace(model, traces=np.repeat(model.traces, copies, 0), breaks=breaks or ())


def draw_case(model, rng):
    """The model with traces, and the state behind them, from the joint prior."""
    state = calcium.draw_state(model, ATOMS, rng)
    return calcium.with_new_traces(model, state, rng), state


def features(model, state):
    """Functions of the unknowns and the traces that a faulty step would shift."""
    firing, sizes = state.spikes > 0, calcium.sizes_of(state)
    traces = np.nan_to_num(model.traces)
    rises = np.tanh(np.diff(traces, prepend=0) / 3)
    scores = (state.traits - state.centres[:, None]) / np.maximum(np.exp(state.spreads), 1e-9)[
        :, None
    ]
    found = {
        "spikes": firing.mean(),
        "last spikes": firing[:, -1].mean(),
        "neighbouring spikes": (firing[:, 1:] & firing[:, :-1]).mean(),
        "sizes": sizes.mean(),
        "sizes at rises": (sizes * rises).mean(),
        "sizes before rises": (sizes[:, :-1] * rises[:, 1:]).mean(),
        "gain with rises": state.traits[1].mean() * rises.std(),
        "weights of atoms in use": np.append(0, state.weights)[state.spikes].mean(),
    }
    vectors = {
        "centre": state.centres,
        "centre squared": (state.centres - model.centre_priors[:, 0]) ** 2,
        "spread": np.exp(state.spreads),
        "scores squared": (scores**2).mean(axis=1),
        "amplitude": state.amplitudes,
        "amplitude squared": (state.amplitudes - 1) ** 2,
        "weight": state.weights,
    }
    if model.most_ensembles:
        labels, own = state.labels.astype(int), state.curves[state.labels]
        probits = calcium.stick_probits(model, state.hypers, state.sticks)
        vectors["hyper"] = np.exp(state.hypers)
        found |= {
            "ensembles": len(set(labels)),
            "sticks": len(state.sticks),
            "first stick's share": (labels == 0).mean(),
            "pairs": (labels[:, None] == labels).mean(),
            "near pairs": ((labels[:, None] == labels) * (model.basis @ model.basis.T)).mean(),
            "own probit": probits[labels, np.arange(len(labels))].mean(),
            "stick squared": (state.sticks**2).mean(),
            "curve": own.mean(),
            "curve at spikes": (own * firing).mean(),
            "curve from common": ((own - state.common) ** 2).mean(),
            "curve roughness": (np.diff(own) ** 2).mean(),
            "common from level": ((state.common - state.hypers[0]) ** 2).mean(),
            "common roughness": (np.diff(state.common) ** 2).mean(),
        }
    else:
        bursts = state.bursts > 0
        vectors["rate"] = state.rates.mean(axis=1)
        found |= {
            "bursts": bursts.mean(),
            "first bursts": bursts[:, 0].mean(),
            "last bursts": bursts[:, -1].mean(),
            "spikes in bursts": (firing & bursts).mean(),
            "rate with spikes": state.rates[0, 0] * (firing & ~bursts)[0].mean(),
            "rate with starts": state.rates[1, 0] * (bursts[0, 1:] & ~bursts[0, :-1]).mean(),
        }
    return found | {f"{name} {i}": x for name, xs in vectors.items() for i, x in enumerate(xs)}
