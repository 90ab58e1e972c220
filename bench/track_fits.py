"""Likelihood fits of tracks: beside NumPyro's NUTS, and by size and threads."""

import json
import subprocess
import sys
import time

import numpy as np

from cytobayes import _core, migration
from cytobayes.kernels.migration import paper_law
from cytobayes.migration.movement.cells import DRIFT, WANDER
from cytobayes.migration.movement.edges import Clearance
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.steps import Steps, Timing
from cytobayes.migration.tracks.chains import FEWEST_CHAINS, WARMUP
from cytobayes.migration.tracks.plan import LEAST_NOISE
from cytobayes.stats.convergence import effective_draws
from timing import afresh, one_core, peak_mb, show, timed
from tumblers import whole_tracks

FRAMES, TRACKS_BESIDE_NUTS, TRACKS = 100, 50, (10, 100, 1000, 10_000)
DRAWS, NUTS_WARMUP = 1000, 500  # of each chain


def cpu_timed(job):
    began = time.process_time()
    result = job()
    return time.process_time() - began, result


def full_model(speed, priors):
    """With one kind of flow, since two would double the peer's work.

    It also lacks the prior's factor on the gaits that are seen, which cannot be summed out.
    """
    knots = {name: prior.knots for name, prior in priors.items()}
    family = paper_law("full"), [knots["depletion"], knots["field_range"]]
    only = 0, knots["b_in"], knots["b_out"], [speed / 2, speed / 2, 0], False, True
    scales = speed, LEAST_NOISE * speed, 0
    return _core.tracks.Model(False, *scales, knots["diffusivity"], False, [family], [only])


def named_state(chain, priors):
    from scipy.special import ndtr

    wander, shares, _, scores, drift = chain.state()
    sizes, state = WANDER | DRIFT, {"shares": shares}
    parts = np.split(np.append(wander, drift), np.cumsum([*sizes.values()])[:-1])
    for name, part in zip(sizes, parts, strict=True):
        state[name] = part[:2] if "flow" in name else part.squeeze()
    for name, score in zip(("depletion", "field_range"), scores, strict=True):
        state[name] = priors[name].values_at([ndtr(score)])[0]
    return state | {"b_in": state["amplitude"], "b_out": state["away"]}


def beside_nuts():
    """For each sampler, its CPU seconds, effective draws, and each chain's two means."""
    one_core()
    from track_peers import Peer

    cells = whole_tracks(TRACKS_BESIDE_NUTS, FRAMES)
    fit = migration.fit(cells, seed=1, threads=1)
    paths, priors = Paths([cells]), fit.posteriors["full"].priors
    clear = Clearance.of(paths)
    steps = Steps.of(paths, Timing.of(paths, False)).only(clear.of_both, clear.of_wound)
    model = full_model(paths.speed, priors)
    chains = [
        _core.tracks.Chain(steps.in_core, model, paths.speed, 1, index, 1)
        for index in range(FEWEST_CHAINS)
    ]
    seconds, rows = cpu_timed(lambda: [c.run(WARMUP, WARMUP + DRAWS, np.inf) for c in chains])
    columns = np.reshape(rows, (len(chains), DRAWS, -1)).transpose(2, 0, 1)
    diffusivity = _core.tracks.WANDER_SIZE
    ours = seconds, columns[[diffusivity + 3 + 2 * _core.tracks.GAITS, diffusivity]]

    scales = {
        name: priors[name].values_at([1 - 1 / np.e])[0] for name in ("b_in", "b_out", "depletion")
    }
    scales["field_range"] = priors["field_range"].bounds
    peer = Peer(steps, paths.speed, LEAST_NOISE * paths.speed, scales)
    # NUTS starts where our chains ended, which spares it the search for the posterior.
    starts = [named_state(chain, priors) for chain in chains]
    for start, chain in zip(starts, chains, strict=True):
        np.testing.assert_allclose(peer.evaluate(start)[0], chain.log_likelihood(), rtol=1e-4)

    def figures(seconds, draws):
        """Pooled draws are worth few if the chains differ, so each chain's own are added too."""
        alone = sum(effective_draws(draws[:, [chain]]) for chain in range(len(chains)))
        means = (", ".join(f"{mean:.3g}" for mean in each) for each in draws.mean(axis=2))
        return seconds, effective_draws(draws).min(), alone.min(), *means

    theirs = peer.sample(starts, NUTS_WARMUP, DRAWS)
    return {"NumPyro's NUTS": figures(*theirs), "ours": figures(*ours)}


def measure(tracks):
    """Seconds on one thread and on two, and the peak memory."""
    migration.fit(whole_tracks(10, 10), seed=1)  # for its imports
    cells, repeats = whole_tracks(tracks, FRAMES), 3 if tracks < 1000 else 1
    seconds = [
        min(timed(migration.fit, cells, seed=1, threads=threads)[0] for _ in range(repeats))
        for threads in (1, 2)
    ]
    return *seconds, peak_mb()


def by_size():
    for tracks in TRACKS:
        # In an interpreter of its own, which has imported none of the other benchmarks' peers.
        printed = subprocess.check_output([sys.executable, __file__, str(tracks)])
        one, two, memory = json.loads(printed)
        yield f"{tracks * FRAMES:,}", one, two, one / two, memory


def main():
    samplers = afresh(beside_nuts)
    nuts = np.divide(samplers["NumPyro's NUTS"][1:3], samplers["NumPyro's NUTS"][0])
    rows = [
        (name, seconds, pooled, alone, *np.divide([pooled, alone], seconds) / nuts, *means)
        for name, (seconds, pooled, alone, *means) in samplers.items()
    ]
    header = "sampler", "CPU s", "pooled", "by chain", "× NUTS", "× NUTS, by chain"
    title = f"Effective draws beside NUTS, for {TRACKS_BESIDE_NUTS} tracks of {FRAMES} frames"
    show(title, (*header, "drifts", "diffusivities"), rows)
    header = "sightings", "one thread, s", "two threads, s", "speed-up", "peak MB"
    show(f"Default fits of tracks of {FRAMES} frames", header, by_size())


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(int(sys.argv[1]))))
    else:
        main()
