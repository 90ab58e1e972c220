"""Animals as the replicates: each is fitted alone, and a hierarchy joins what those fits say."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.running import Run
from cytobayes._runtime.tasks import Job, Shared
from cytobayes.migration.movement.tables import BEYOND_DOUBT
from cytobayes.migration.results import Fit, Population
from cytobayes.migration.scales import Draws, Scale, measured
from cytobayes.stats import hierarchy
from cytobayes.stats.posterior import Posterior, derived

Groups = Sequence[Sequence[str]]  # the names of each group's animals, which come in this order

_SHARED = "Under two animals suit this model alone, so here all share its parameters."
_SOME_DRIFT = "The animals show no common drift, but the cells of {} move with direction."
_NO_COMMON_WAY = (
    "Together these cells show a direction, but it varies too much between the animals to hold "
    "for their population. See each animal's own fit."
)


def slices(groups: Groups) -> list[slice]:
    ends = np.cumsum([0, *map(len, groups)]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


def fit_each(
    fit_one: Callable[[Any, Run], Fit], plan: Any, groups: Groups, run: Run
) -> list[dict[str, Fit]]:
    """In parallel, each animal of every group that has several."""
    saved, stage, keys = run.checkpoint, next(run.numbers), []
    todo: dict[str, tuple[Any, ...]] = {}
    for names, part in zip(groups, slices(groups), strict=True):
        several = list(enumerate(names, part.start)) if len(names) > 1 else []
        keys.append({name: f"{stage}.{index}" for index, name in several})
        for index, name in several:
            if (key := keys[-1][name]) not in saved.steps:
                own = Shared(plan.for_animals(slice(index, index + 1)))
                todo[key] = fit_one, own, (run.seed, stage, index)
    if todo:
        run.progress.stage("animals", len(todo))
        run.spread(_fit_one, todo, saved.put)
    return [{name: saved.steps[key] for name, key in own.items()} for own in keys]


def _fit_one(
    job: Job, fit_one: Callable[[Any, Run], Fit], plan: Shared[Any], key: tuple[int, ...]
) -> Fit:
    seed = int(np.random.SeedSequence(key).generate_state(1, np.uint64)[0])
    return fit_one(plan.value, Run.within(job, seed))


def across_animals(pooled: Fit, fits: Mapping[str, Fit]) -> Fit:
    """The fit of all cells together, with the population's values in place of its estimates."""
    if not fits:
        return pooled
    rng, count = np.random.default_rng([pooled.seed, len(fits)]), pooled.settings["particles"]
    samples: dict[str, Floats] = {}
    spreads: dict[str, Floats] = {}
    movement, units = pooled.movement, {}
    if movement is not None:
        units = pooled.motion.units
        for name in pooled.motion.samples:
            scale, draws = motion_of(name, [*fits.values()])
            centre, spread = _joined([name], [scale], draws, count, rng)
            samples, spreads = samples | centre, spreads | spread
        movement = replace(movement, motion=derived("motion", samples, units))
    posteriors = {}
    for model, shared in pooled.posteriors.items():
        own = [fit.posteriors[model] for fit in fits.values() if fit.has_draws(model)]
        posteriors[model], spread = _parameters(shared, own, count, rng)
        if model == pooled.best_model:
            spreads |= {name: own for name, own in spread.items() if name not in spreads}
            units = units | shared.units
    found = Population(dict(fits), derived("spread", spreads, units), pooled.posteriors)
    return _judged(replace(pooled, posteriors=posteriors, movement=movement, population=found))


def motion_of(name: str, fits: Sequence[Fit]) -> tuple[Scale, list[Draws]]:
    speed = float(np.mean([fit.motion.mean("speed") for fit in fits]))
    draws = []
    for fit in fits:
        # Models that only pull inwards lean each animal a little, and that would not average out.
        values = (
            fit.movement.steady if fit.movement and name == "drift" else fit.motion.samples[name]
        )
        draws.append((values[None], fit.motion.weights))
    return Scale.of_motion(name, speed), draws


def _parameters(
    shared: Posterior, own: Sequence[Posterior], count: int, rng: np.random.Generator
) -> tuple[Posterior, dict[str, Floats]]:
    if not (shared.samples and shared.weights.size):
        return shared, {}
    if len(own) < 2:
        return replace(shared, note=_SHARED), {}
    names = list(shared.samples)
    scales = [Scale.of_parameter(shared.priors[n], float(shared.quantile(n, 0.5))) for n in names]
    draws = [(np.array([each.samples[name] for name in names]), each.weights) for each in own]
    samples, spreads = _joined(names, scales, draws, count, rng)
    return replace(shared, samples=samples, weights=np.full(count, 1 / count)), spreads


def _joined(
    names: Sequence[str],
    scales: Sequence[Scale],
    draws: Sequence[Draws],
    count: int,
    rng: np.random.Generator,
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Draws of the population's values, and of the s.d. between its animals."""
    if not any(values.any() for values, _ in draws):  # a flow that counts as drift
        return dict.fromkeys(names, np.zeros(count)), dict.fromkeys(names, np.zeros(count))
    typical = np.array([scale.typical_spread for scale in scales])
    centres, spreads = hierarchy.population(
        measured(scales, draws), typical, scales[0].standard_prior, count, rng
    )
    each = list(zip(names, scales, centres.T, spreads.T, strict=True))
    return (
        {name: scale.back(centre) for name, scale, centre, _ in each},
        {name: scale.width(centre, spread) for name, scale, centre, spread in each},
    )


def _judged(fit: Fit) -> Fit:
    """Without a verdict that only the pooling of cells gives."""
    own = fit.by_animal
    sure = [
        name
        for name, each in own.items()
        if each.directed and each.model_probabilities["diffusion"] < BEYOND_DOUBT
    ]
    doubt = ""
    if fit.directed is False and sure:
        doubt = _SOME_DRIFT.format(f"animal {', '.join(sure)}")
    elif fit.directed and not all(each.directed for each in own.values()) and _may_be_still(fit):
        doubt = _NO_COMMON_WAY
    return replace(fit, directed=None, warnings=[doubt, *fit.warnings]) if doubt else fit


def _may_be_still(fit: Fit) -> bool:
    """Whether the population's net movement may be none."""
    if fit.movement is None:
        return False
    names = [name for name in fit.motion.samples if name.startswith("flow")]
    names = ["drift"] if fit.animals[0].has_wound else names
    ends = np.array([fit.motion.interval(name, 1 - 0.1 / len(names)) for name in names])
    return bool((ends.prod(axis=1) <= 0).all())
