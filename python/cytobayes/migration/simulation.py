"""Simulated cells."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import Floats, number, real_array, resolve_seed, whole_number
from cytobayes._runtime.memory import check_memory
from cytobayes.kernels.migration import LARGEST, PAPER_PARAMETERS, radial_places, run_paths
from cytobayes.migration import wounds
from cytobayes.migration.models import PAPER_MODELS, Model
from cytobayes.migration.observations import Observations

PAPER_ESTIMATE = {"b_in": 2.1, "diffusivity": 83.0, "depletion": 0.0046}
MOST_SIGHTINGS = 50_000_000
_UNLESS_GIVEN = dict.fromkeys(PAPER_PARAMETERS, 0.0) | {"field_range": 300.0}


def simulate(
    start: ArrayLike,
    times: ArrayLike,
    *,
    dt: float = 1.0,
    wound: Any = None,
    model: Model | None = None,
    seed: int | None = None,
    threads: int | None = None,
    out: Floats | None = None,
    **parameters: ArrayLike,
) -> Floats:
    """Each cell's distance from the wound, (draws, times, cells), in float32.

    Cells are at the distances `start` at the first of `times`; around an outline, `start` holds
    their (x, y). Each parameter is a number, or an array with an entry for each draw. They are
    `b_in`, `b_out`, `diffusivity` and `depletion`, which are 0 unless given, and `field_range`,
    which is 300 unless given; or else those of your own `model`.
    """
    if model is not None and not isinstance(model, Model):
        raise ValueError(f"model must be a migration.Model, not {model!r}")
    law = model or PAPER_MODELS["full"]
    values = ({"diffusivity": 0.0} if model else _UNLESS_GIVEN) | parameters
    if set(values) != set(law.parameters):
        raise ValueError(f"the model's parameters are {[*law.parameters]}, not {[*parameters]}")
    shape = None if wound is None else wounds.as_wound(wound)
    if isinstance(shape, wounds.Outline):
        places = real_array("start", start, ndim=2, least=-LARGEST, most=LARGEST)
        if places.shape[1] != 2:
            raise ValueError(f"start has shape {places.shape}, but an outline needs (cells, 2)")
        places = places - shape.centre
    else:
        places = radial_places(start)
    ordered = {name: values[name] for name in law.parameters}
    core = law.in_core(), wounds.in_core(shape)
    return run_paths(*core, places, times, ordered, dt, seed, threads, out)


def simulate_experiment(
    cells: int = 64,
    snapshots: int = 25,
    interval: float = 40.0,
    *,
    start: tuple[float, float] = (0.0, 100.0),
    tracked: bool = False,
    wound: Any = None,
    seed: int | None = None,
    **options: Any,
) -> Observations:
    """Simulated snapshots, `interval` minutes apart, of cells that start evenly within `start`.

    `options` go to `simulate`. With no parameters among them, the paper's estimates are used.
    """
    seed = resolve_seed(seed)
    near, far = _range(start)
    cells = whole_number("cells", cells, least=1, most=MOST_SIGHTINGS // 2)
    snapshots = whole_number("snapshots", snapshots, least=2, most=MOST_SIGHTINGS // cells)
    check_memory("the experiment", 100 * cells * snapshots, "simulate fewer cells or snapshots")
    first = np.random.default_rng(seed).uniform(near, far, cells)
    times = np.arange(snapshots) * number("interval", interval, least=1e-6, most=LARGEST)
    if wound is not None and isinstance(wounds.as_wound(wound), wounds.Outline):
        raise ValueError("wound must be a line or a point here; `simulate` takes an outline")
    if set(options) <= {"dt", "threads", "field_range"}:
        options |= PAPER_ESTIMATE
    paths = simulate(first, times, wound=wound, seed=seed, **options)
    if len(paths) != 1:
        raise ValueError("one experiment needs a single value of each parameter")
    tracks = np.tile(np.arange(cells), snapshots) if tracked else None
    return Observations(np.repeat(times, cells), paths.ravel(), tracks, wound=wound)


def _range(start: ArrayLike) -> Floats:
    ends = real_array("start", start, least=0, most=LARGEST)
    if ends.shape != (2,) or ends[0] > ends[1]:
        raise ValueError(f"start must be a range of distances (near, far), not {start!r}")
    return ends
