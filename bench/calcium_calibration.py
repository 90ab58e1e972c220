"""Simulation-based calibration of the default calcium model, with its scaling fixed.

Each data set is drawn from the priors by the tests' reference. A chain then starts where a user's
would, and the truth's rank among its draws must be uniform. Takes about eight minutes of one core.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from cytobayes import _core, calcium, kernels
from cytobayes.calcium.prepare.window import prepare_window
from cytobayes.calcium.sampling.start import first_state
from cytobayes.kernels.calcium_model import HYPERS, TRAITS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reference import calcium as reference

NEURONS, FRAMES, RATE_HZ = 16, 100, 10
WARMUP, DRAWS, SPACING = 500, 19, 200
PRIORS = calcium.Priors(scale=1.0, offset=0.0)


def quantities(state):
    labels, firing = np.asarray(state.labels), state.spikes > 0
    return {
        **{
            f"{name} of a neuron": value
            for name, value in zip(TRAITS, state.traits[:, 0], strict=True)
        },
        **dict(zip(HYPERS, state.hypers, strict=True)),
        "spikes": firing.sum(),
        "activity of a neuron": np.exp(state.traits[:2, 0].sum())
        * reference.sizes_of(state)[0].sum(),
        "curve at one frame": state.curves[labels[0], FRAMES // 2],
        "ensembles": len(set(labels)),
        "a neuron's ensemble size": np.sum(labels == labels[0]),
    }


def ranks(seed):
    rng = np.random.default_rng(seed)
    placeholder, locations = rng.normal(size=(NEURONS, FRAMES)), rng.random((NEURONS, 2))
    problem = prepare_window(placeholder, locations, None, RATE_HZ, PRIORS, ensembles=True)
    truth = reference.draw_state(problem.model, problem.atoms, rng)
    problem = replace(problem, model=reference.with_new_traces(problem.model, truth, rng))
    sampler = _core.calcium.Sampler(
        problem.model.checked(), first_state(problem, rng).checked(), seed, [], 1
    )
    draws = []
    for draw in range(1, DRAWS + 1):
        sampler.run(WARMUP, SPACING, WARMUP + draw * SPACING, np.inf)
        draws.append(list(quantities(kernels.CalciumState(**sampler.state())).values()))
    return {
        name: np.sum(drawn < value) + rng.integers(np.sum(drawn == value) + 1)  # ties at random
        for (name, value), drawn in zip(quantities(truth).items(), np.transpose(draws), strict=True)
    }


def report(trials, path):
    figure = Figure(figsize=(11, 7), layout="constrained")
    for ax, name in zip(
        figure.subplots(4, 4, sharex=True, sharey=True).flat, trials[0], strict=True
    ):
        counts = np.bincount([trial[name] // 2 for trial in trials], minlength=10)
        p_value = stats.chisquare(counts).pvalue
        ax.axhspan(*stats.binom.interval(0.99, len(trials), 0.1), color="0.88")
        ax.bar(2 * np.arange(10) + 0.5, counts, 1.8, color="#0072B2")
        ax.set_title(f"{name.replace('_', ' ')}, p = {p_value:.2f}", fontsize=9)
        print(f"{name}: uniform with p = {p_value:.3f}")
    figure.supxlabel(f"rank of the truth among {DRAWS} draws"), figure.supylabel("data sets")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--figure", type=Path, default=Path("docs/images/calcium-ranks.png"))
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes) as pool:
        report(list(pool.map(ranks, range(options.datasets))), options.figure)
