"""The sampler's front door, for any simulator."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import (
    FilePath,
    Floats,
    check_executor,
    number,
    real_array,
    whole_number,
)
from cytobayes._runtime.checkpoints import Checkpoint, run_resumably
from cytobayes._runtime.memory import check_memory
from cytobayes._runtime.progress import Progress
from cytobayes._runtime.threads import resolve_threads
from cytobayes.abc.identity import identify
from cytobayes.abc.models import Model, Problem
from cytobayes.abc.results import Fit, conclude
from cytobayes.abc.simulators import Scored
from cytobayes.abc.smc import schedules
from cytobayes.abc.smc.metric import Metric
from cytobayes.abc.smc.sampler import Run, Sampler, StalledError

T = TypeVar("T")
Tolerances: TypeAlias = tuple[float, ...] | Literal["pilot"] | None

MOST_PARTICLES, BYTES_PER_PARTICLE = 10_000_000, 350
MOST_LEARNED_INPUTS = 5000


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
    candidates = check_models([models] if isinstance(models, Model) else models)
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
        "observed": kept if kept.size else identify(target),
        "summary": identify(summary),
        "distance": identify(distance),
        "models": [(m.name, m.simulator.identity(), m.probability) for m in candidates],
        "priors": [model.priors for model in candidates],
    }

    def compute(run: Run) -> Fit:
        sampler = Sampler(problem, run, simulations or math.inf)
        stop_reason = sample(sampler, compared, kind, particles, schedule)
        return conclude(sampler, stop_reason, kept, settings, {})

    return drive(compute, inputs, seed, threads, executor, checkpoint, progress)


def sample(
    sampler: Sampler, observed: Floats, distance: str, particles: int, tolerances: Tolerances
) -> str | None:
    """Run a schedule to its end, or return the reason why it stopped sooner."""
    metric = Metric(observed, euclidean=distance == "euclidean")
    try:
        if distance == "learned":
            number("the size of what is summarised", observed.size, most=MOST_LEARNED_INPUTS)
            schedules.learned(sampler, observed, particles)
        elif tolerances is None:
            schedules.adaptive(sampler, metric, particles)
        elif tolerances == "pilot":
            schedules.from_pilot(sampler, metric, particles)
        else:
            schedules.given(sampler, metric, tolerances, particles)
    except StalledError as reason:
        return str(reason)
    return None


def drive(
    compute: Callable[[Run], T],
    inputs: Mapping[str, Any],
    seed: int | None,
    threads: int | None,
    executor: Executor | None,
    checkpoint: FilePath | None,
    progress: bool | None,
) -> T:
    """Call `compute` under the options that every fit takes."""
    resolve_threads(threads)
    check_executor(executor)

    def run(saved: Checkpoint) -> T:
        with Progress(progress) as bar:
            return compute(Run(saved, threads, executor, bar))

    return run_resumably(checkpoint, inputs, seed, run)


def check_models(models: Sequence[Model]) -> Sequence[Model]:
    if not (isinstance(models, Sequence) and models and all(isinstance(m, Model) for m in models)):
        raise ValueError(f"models must be one or more abc.Model, not {models!r}")
    names = [model.name for model in models]
    if len(set(names)) < len(names):
        raise ValueError(f"models must have different names, not {names}")
    return models


def check_particles(particles: int) -> int:
    count = whole_number("particles", particles, least=10, most=MOST_PARTICLES)
    check_memory(f"particles={count:,}", BYTES_PER_PARTICLE * count, "use fewer")
    return count


def check_tolerances(tolerances: Any) -> Tolerances:
    if tolerances is None or (isinstance(tolerances, str) and tolerances == "pilot"):
        return tolerances  # type: ignore[return-value]
    values = real_array("tolerances", tolerances, ndim=1, least=0, infinite=True)
    if values.size == 0 or values[-1] < 0 or (values[1:] > values[:-1]).any():
        raise ValueError(f"tolerances must be one or more numbers that decrease, not {values}")
    return tuple(values.tolist())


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
