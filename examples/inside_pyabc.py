"""The migration simulator and distance of cytobayes, under pyABC's sampler."""

import tempfile

import numpy as np
import pyabc

from cytobayes import kernels, migration

START, TIMES, EDGES = np.linspace(200, 300, 100), [0, 10, 20, 30], np.arange(0, 500, 20)


def simulate(parameters):
    paths = migration.simulate(START, TIMES, diffusivity=40, threads=1, **parameters)
    return {"histograms": kernels.histogram(paths[0], EDGES, threads=1)}


def distance(simulated, observed):
    return float(kernels.cha_srihari(simulated["histograms"], observed["histograms"], threads=1))


if __name__ == "__main__":
    prior = pyabc.Distribution(b_in=pyabc.RV("uniform", 0, 5))
    one_core = pyabc.sampler.SingleCoreSampler()
    sampler = pyabc.ABCSMC(simulate, prior, distance, population_size=100, sampler=one_core)
    with tempfile.TemporaryDirectory() as folder:
        sampler.new(f"sqlite:///{folder}/run.db", simulate({"b_in": 2.0}))  # simulated data
        samples, weights = sampler.run(max_nr_populations=4).get_distribution()
    print(f"b_in {np.average(samples['b_in'], weights=weights):.2f}")
