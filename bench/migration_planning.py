"""The chances that `plan_experiment` gives, beside those of whole simulated comparisons."""

import sys

import numpy as np

from cytobayes import migration
from cytobayes.migration.studies.contrasts import contrasts

FRAMES, ANIMALS, TRACKS = 12, 4, 40
FITTING = {"particles": 1000, "seed": 1}
rng = np.random.default_rng(0)


def animal(tracks, treated):
    """Treatment adds 1 µm/min to the drift, and a quarter to the wander."""
    sizes = np.exp(rng.normal(0, 0.4, (tracks, 1)) + rng.normal(0.22 * treated, 0.12))
    wander = np.zeros((FRAMES, tracks, 2))
    for frame in range(FRAMES):
        wander[frame] = 0.5 * wander[frame - 1] + rng.normal(0, 3, (tracks, 2)) * sizes
    starts = rng.uniform(-3000, 3000, (tracks, 2))
    places = starts + (wander + np.array([rng.normal(2 + treated, 0.5), 0])).cumsum(axis=0)
    times, ids = np.divmod(np.arange(FRAMES * tracks), tracks)
    way = migration.Direction([1, 0])
    return migration.Observations.from_positions(times, places.reshape(-1, 2), way, ids)


def experiment(animals, tracks, paired):
    groups = ([animal(tracks, treated) for _ in range(animals)] for treated in (1, 0))
    return migration.compare(*groups, paired=paired, **FITTING)


def main(runs):
    pilot, whole = experiment(24, 80, paired=True), {False: [], True: []}
    for _ in range(runs):
        comparison = experiment(ANIMALS, TRACKS, paired=False)
        whole[False].append(comparison.differences)
        whole[True].append(contrasts(*comparison.fits, True, rng)[0])
    effects = {"drift": 1, "speed": np.median(pilot.differences["speed"]), "b_in": 1}
    for paired, found in whole.items():
        for name, change in effects.items():
            plan = migration.plan_experiment(
                pilot, {name: change}, animals=[ANIMALS], cells=[TRACKS], paired=paired, seed=1
            )
            share = np.mean([name in each and np.quantile(each[name], 0.05) > 0 for each in found])
            print(f"{name}, {paired=}: planned {plan.power.item():.0%}, found {share:.0%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
