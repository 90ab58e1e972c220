"""The sampler's front door, for any simulator."""

import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import (
    FilePath,
    Floats,
    number,
    real_array,
    whole_number,
)
from cytobayes._runtime.running import Run, drive
from cytobayes.abc.models import Model, Problem
from cytobayes.abc.settings import check_particles, check_tolerances
from cytobayes.abc.simulators import Scored
from cytobayes.abc.smc.inference import OWNER, conclude, sample
from cytobayes.abc.smc.sampler import Sampler
from cytobayes.stats.fit import Fit


def fit(
    models: Model | Sequence[Model],
    observed: Any,
    *,
    summary: Callable[[Any], ArrayLike] | None = None,
    distance: str | Callable[[Any, Any], float] = "learned",
    particles: int = 4000,
    tolerances: ArrayLike | Literal["pilot"] | None = None,
    simulations: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
) -> Fit:
    """Estimate the parameters of `models`, and choose between them, by ABC-SMC.

    `summary` is applied to `observed` and to each simulation. `distance` is "learned",
    "euclidean", "manhattan" or a function of two summaries, the simulated one first.
    `tolerances` are adaptive unless they are listed, or are "pilot" for the migration paper's
    schedule. `simulations` caps the work.
    """
    candidates = _candidates([models] if isinstance(models, Model) else models)
    if summary is not None and not callable(summary):
        raise ValueError(f"summary must be a function, not {summary!r}")
    if not callable(distance) and distance not in ("learned", "euclidean", "manhattan"):
        raise ValueError(
            f"distance is {distance!r}, not 'learned', 'euclidean', 'manhattan' or a function"
        )
    schedule = check_tolerances(tolerances)
    if schedule is not None and distance == "learned":
        raise ValueError("tolerances have no meaning for learned summaries: give a distance too")
    if simulations is not None:
        whole_number("simulations", simulations, least=1000, most=2**53)

    native = not all(model.simulator.needs_gil for model in candidates)
    shape = real_array("observed", observed).shape if native else ()
    target = observed if summary is None else summary(observed)
    kept: Floats = np.empty(0)
    if not callable(distance) or _is_numeric(target):
        kept = real_array("observed" if summary is None else "its summary", target).flatten()
        number("the size of observed", kept.size, least=1)
    compared = kept
    if callable(distance):
        score = functools.partial(_distance, distance, summary, target)
        problem, compared = _scored(candidates, shape, score, 1), np.zeros(1)
    elif summary is not None:
        problem = _scored(candidates, shape, summary, kept.size)
    else:
        problem = Problem(candidates, kept.shape)
    kind = "manhattan" if callable(distance) else distance

    settings = {
        "distance": "the user's own" if callable(distance) else distance,
        "particles": check_particles(particles),
        "tolerances": schedule,
        "simulations": simulations,
    }
    inputs = {
        **settings,
        "observed": kept,
        "models": [(model.name, model.probability) for model in candidates],
        "priors": [model.priors for model in candidates],
    }

    def compute(run: Run) -> Fit:
        sampler = Sampler(problem, run, simulations or math.inf, replayable=True)
        stop_reason = sample(sampler, compared, kind, particles, schedule)
        return conclude(sampler, stop_reason, kept, settings, {})

    def replay(run: Run) -> None:
        if run.checkpoint.replays and not Sampler(problem, run).repeats_its_replays():
            remedy = "use that run's code, which must draw only from its rng or seed"
            run.checkpoint.refuse(["models, summary or distance"], remedy)

    return drive(compute, OWNER, inputs, seed, threads, executor, checkpoint, progress, replay)


def _candidates(models: Sequence[Model]) -> Sequence[Model]:
    if not (isinstance(models, Sequence) and models and all(isinstance(m, Model) for m in models)):
        raise ValueError(f"models must be one or more abc.Model, not {models!r}")
    names = [model.name for model in models]
    if len(set(names)) < len(names):
        raise ValueError(f"models must have different names, not {names}")
    return models


def _is_numeric(value: Any) -> bool:
    try:
        real_array("", value)
    except ValueError:
        return False
    return True


def _scored(
    models: Sequence[Model], shape: tuple[int, ...], score: Callable[[Any], Any], outputs: int
) -> Problem:
    scored = [
        Model(m.name, Scored(m.simulator, score, outputs), m.priors, m.probability) for m in models
    ]
    return Problem(scored, shape)


def _distance(
    distance: Callable[[Any, Any], float],
    summary: Callable[[Any], ArrayLike] | None,
    observed: Any,
    simulated: Any,
) -> float:
    found = float(distance(simulated if summary is None else summary(simulated), observed))
    if found < 0:
        raise ValueError(f"the distance is negative: {found:g}")
    return found
