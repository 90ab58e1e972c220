"""Small sets of tracks, and the way from the reference's records into the core."""

import numpy as np

from cytobayes import _core
from cytobayes.kernels.migration import paper_law
from reference import tracks as reference

INTERVAL = 0.5
RECEPTORS = paper_law("full")
NO_FLOW = np.zeros(3)


def row(record):
    return np.hstack([*vars(record).values()])


def from_rows(wander, drift):
    return (
        reference.Wander(*np.reshape(wander[:-1], (-1, reference.GAITS)), wander[-1]),
        reference.Drift(*drift[:3], *np.reshape(drift[3:], (2, 3))),
    )


def even_track(steps, axes=1, precision=1.0):
    """Usual frames, all clear, with the wound along the first axis."""
    ones, bearing = np.ones(steps), np.tile(np.eye(axes)[0], (steps, 1))
    follows = np.minimum(np.arange(steps), 1.0)
    return reference.Track(
        0 * bearing, bearing, ones, ones, follows, precision * ones, ones, 0 * ones
    )


def uneven_track(steps, axes, rng):
    """Some steps are longer or shorter, some not clear, and some inside an outline."""
    bearing, distance = rng.normal(0.5, 1, (steps, axes)), rng.uniform(-10, 100, steps)
    bearing *= (distance > 0)[:, None] / np.linalg.norm(bearing, axis=1, keepdims=True)
    frames = rng.choice([1, 1, 1, 0.4, 2, 3.3], steps)
    last_weight = np.append(0, np.minimum(1, 1 / frames[1:]))
    precision, clear = frames * rng.uniform(0.7, 1.3, steps), 1.0 * (rng.random(steps) < 0.8)
    weights = last_weight, precision, clear, rng.random() / np.arange(1, steps + 1)
    return reference.Track(0 * bearing, bearing, distance, frames, *weights)


def steps_in_core(tracks):
    columns = {
        name: np.concatenate([getattr(track, name) for track in tracks], dtype=np.float32)
        for name in vars(tracks[0])
    }
    columns["frames"] *= INTERVAL
    lengths = np.array([len(track.frames) for track in tracks])
    return _core.tracks.Steps(lengths, *columns.values(), INTERVAL)


def simple_model(
    speeds=(([0], [0]),), *, diffusivity=(1e-6, 1e6), brownian=False, least_noise=0, law=None
):
    """With no flow, and a hypothesis for each pair of priors of amplitude and drift away."""
    hypotheses = [(0, *pair, NO_FLOW, False, True) for pair in speeds]
    families = [law or (RECEPTORS, [[0], [1]])]
    return _core.tracks.Model(brownian, 1, least_noise, 0, diffusivity, False, families, hypotheses)


def chain_on(tracks, model, seed=0):
    return _core.tracks.Chain(steps_in_core(tracks), model, 1, seed, 0, 1)


def draws_of(chain, sweeps, hypotheses=1):
    """The long-run diffusivity, (sweeps), and each hypothesis's (hypotheses, columns, sweeps).

    Those columns begin with the chance, the mean drift, the amplitude and the drift away.
    """
    rows = chain.run(0, chain.sweeps + sweeps, np.inf).reshape(sweeps, -1)
    first = _core.tracks.WANDER_SIZE
    own = rows[:, first + 2 + 2 * reference.GAITS :]
    return rows[:, first], own.T.reshape(hypotheses, -1, sweeps)


def tiring(distance, vigour, speed, reach):
    """A user's law, with one state."""
    return -speed * vigour / (1 + (distance / reach) ** 2), -0.2 * vigour * speed
