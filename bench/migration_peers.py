"""The migration model as one would write it without cytobayes: in numba, NumPy, JAX and pyABC.

theta is b_in, b_out, diffusivity and depletion. Every snapshot is `steps` steps after the last.
"""

import functools
import logging
import os
import tempfile
import time
from unittest import mock

import numba
import numpy as np

NAMES = ("b_in", "b_out", "diffusivity", "depletion")
PRIOR_TOPS = {"diffusion": (0, 0, 200, 0), "inward": (5, 0, 200, 0.1), "full": (5, 2, 200, 0.1)}
FIELD_RANGE = 300.0


def fast_generator(seed):
    return np.random.Generator(np.random.SFC64(seed))


@numba.njit(fastmath=True)
def numba_paths(rng, theta, field_range, start, snapshots, steps, dt):
    inward, outward, loss = theta[0] * dt, theta[1] * dt, theta[3] * dt
    kick = np.sqrt(2 * theta[2] * dt)
    paths = np.empty((snapshots, start.size))
    paths[0] = start
    sensitivity = np.ones(start.size)
    for frame in range(1, snapshots):
        here = paths[frame]
        here[:] = paths[frame - 1]
        for _ in range(steps):
            for cell in range(here.size):
                x, r = here[cell], sensitivity[cell]
                here[cell] = max(x + outward - inward * r + kick * rng.standard_normal(), 0.0)
                sensitivity[cell] = max(r - loss * r * max(1 - x / field_range, 0.0), 1e-30)
    return paths


def array_step(xp, theta, x, r, noise, dt):
    b_in, b_out, diffusivity, depletion = (theta[:, k, None] for k in range(4))
    moved = x + (b_out - b_in * r) * dt + xp.sqrt(2 * diffusivity * dt) * noise
    left = r - depletion * dt * r * xp.maximum(1 - x / FIELD_RANGE, 0)
    return xp.maximum(moved, 0), xp.maximum(left, 1e-30)


def numpy_paths(rng, thetas, start, snapshots, steps, dt):
    """All draws at once, in float32."""
    thetas, x = thetas.astype(np.float32), np.tile(start.astype(np.float32), (len(thetas), 1))
    r, paths = np.ones_like(x), [x]
    for _ in range(snapshots - 1):
        for _ in range(steps):
            x, r = array_step(np, thetas, x, r, rng.standard_normal(x.shape, np.float32), dt)
        paths.append(x)
    return np.stack(paths, axis=1)


@functools.cache
def jax_simulator(snapshots, steps, dt):
    import jax
    import jax.numpy as jnp

    def run(key, thetas, start):
        def step(state, key):
            return array_step(jnp, thetas, *state, jax.random.normal(key, state[0].shape), dt), None

        def gap(state, key):
            state, _ = jax.lax.scan(step, state, jax.random.split(key, steps))
            return state, state[0]

        x = jnp.tile(start, (len(thetas), 1))
        return jax.lax.scan(gap, (x, jnp.ones_like(x)), jax.random.split(key, snapshots - 1))[1]

    compiled = jax.jit(run)
    return lambda thetas, start: compiled(jax.random.key(0), thetas, start).block_until_ready()


@numba.njit
def numba_shares_below(paths, width, bins):
    counts = np.zeros((len(paths), bins))
    for frame, row in enumerate(paths):
        for x in row:
            counts[frame, min(int(x / width), bins - 1)] += 1
        counts[frame] = np.cumsum(counts[frame])
    return counts / paths.shape[1]


def pyabc_seconds(simulators, priors, distance, observed, particles, tolerances):
    """A run on one core. A prior is {name: (low, high)}; a simulator maps a dict to an array."""
    with mock.patch.dict(os.environ):  # it would set OMP_NUM_THREADS=1 for every later process
        import pyabc

    logging.disable(logging.INFO)

    def wrap(name):
        def model(parameters):
            return {"y": simulators[name](parameters)}

        model.__name__ = name
        return model

    def uniform(ranges):
        laws = {p: pyabc.RV("uniform", low, high - low) for p, (low, high) in ranges.items()}
        return pyabc.Distribution(**laws)

    sampler = pyabc.ABCSMC(
        list(map(wrap, simulators)),
        [uniform(priors[name]) for name in simulators],
        lambda a, b: distance(a["y"], b["y"]),
        population_size=particles,
        eps=pyabc.ListEpsilon(list(tolerances)),
        sampler=pyabc.sampler.SingleCoreSampler(),
    )
    with tempfile.TemporaryDirectory() as folder:
        sampler.new(f"sqlite:///{folder}/history.db", {"y": observed})
        sampler.history.stores_sum_stats = False
        began = time.perf_counter()
        sampler.run(max_nr_populations=len(tolerances))
        return time.perf_counter() - began
