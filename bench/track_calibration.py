"""Are the default fit's verdicts and intervals honest, for cells that do not follow its model?

Run-and-tumble cells are tracked through a field of view. Takes about seven minutes of one core.
"""

import argparse
from dataclasses import replace

import numpy as np

from cytobayes import migration
from timing import show
from tumblers import Scene

WEAK, STRONG = 0.1, 0.3
SCENES = {
    "open field": Scene(),
    "field flows at 1 µm/min": Scene(flow=(0.8, -0.6)),
    "wound off centre": Scene(wound=(100, 60)),
    "line": Scene(wound=(-50, 0), line=True),
    "three axes": Scene(wound=(0, 0, 0), half_side=120),
    "tracks lost": Scene(loss=0.1),
    "frames missing and jittered": Scene(missing=0.2, jitter=0.3),
    "closed dish": Scene(dish=True),
}


def trial(scene, seed):
    rng = np.random.default_rng(seed)
    truth = scene.move(rng)
    fit = migration.fit(scene.watch(*truth, rng), seed=1, threads=1)
    verdicts = fit.directed is True, fit.directed is False
    estimates = fit.motion.mean("drift"), *fit.motion.interval("drift")
    return *verdicts, *estimates, *scene.progress(*truth)


def row(name, bias, sets):
    """A drift's true value is the cells' progress over all the data sets. With no bias it is 0."""
    scene, key = replace(SCENES[name], bias=bias), [*name.encode(), round(100 * (1 + bias))]
    trials = [trial(scene, [index, *key]) for index in range(sets)]
    directed, random, mean, low, high, way, minutes = np.transpose(trials)
    drift = way.sum() / minutes.sum() if bias else 0
    shares = (f"{each.mean():.0%}" for each in (directed, random, (low < drift) & (drift < high)))
    estimate = f"{mean.mean():.2f} ± {mean.std(ddof=1) / np.sqrt(sets):.2f}"
    return name, f"{drift:.2f}", estimate, *shares, f"{np.median(high - low):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=SCENES, help=f"of {[*SCENES]}")
    parser.add_argument("--sets", type=int, default=40, help="data sets for each row")
    arguments = parser.parse_args()
    rows = (
        row(name, bias, arguments.sets)
        for name in arguments.scenes
        for bias in ((0, WEAK, -WEAK, STRONG, -STRONG) if name == "open field" else (0, STRONG))
    )
    header = "scene", "true drift", "mean estimate", "directed", "random", "covered", "width"
    show("Drift in µm/min, verdicts and 90% intervals", header, rows)


if __name__ == "__main__":
    main()
