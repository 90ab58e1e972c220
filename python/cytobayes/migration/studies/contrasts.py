"""Draws of each quantity's difference between two fitted groups."""

from collections.abc import Sequence

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.migration.models import DRIFTS
from cytobayes.migration.population import motion_of
from cytobayes.migration.results import Fit
from cytobayes.migration.scales import TYPICAL_RATIO, Draws, Scale, measured
from cytobayes.stats import hierarchy
from cytobayes.stats.posterior import Posterior

DRAWS = 20_000
_SIGNED = ("drift", "flow_x", "flow_y", "flow_z", "paused", *DRIFTS)  # or often 0: no ratios


def contrasts(
    first: Fit, second: Fit, paired: bool, rng: np.random.Generator
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The differences, and the ratios of what is always positive."""
    differences: dict[str, Floats] = {}
    ratios: dict[str, Floats] = {}
    paired = paired and bool(first.population and second.population)
    for name in quantities(first):
        ours, theirs = _draw(first, name, rng), _draw(second, name, rng)
        if ours is None or theirs is None or not (name in DRIFTS or ours.any() or theirs.any()):
            continue
        if paired:
            ours = _partners(first, second, name, theirs, rng)
        if ours is not None:
            differences[name] = ours - theirs
            if name not in _SIGNED and ours.min() > 0 and theirs.min() > 0:
                ratios[name] = ours / theirs
    return differences, ratios


def quantities(fit: Fit) -> list[str]:
    return [*dict.fromkeys(name for each in _posteriors(fit) for name in each.samples)]


def label_of(name: str, fit: Fit) -> str:
    return next((each.label(name) for each in _posteriors(fit) if name in each.samples), name)


def _posteriors(fit: Fit) -> list[Posterior]:
    return [*([fit.motion] if fit.movement else []), *fit.posteriors.values()]


def averaged(fit: Fit, name: str) -> Draws | None:
    """Over the models. A drift that a model lacks counts as 0, and nothing else counts at all."""
    if fit.movement and name in fit.motion.samples:
        return fit.motion.samples[name][None], fit.motion.weights
    values: list[Floats] = [np.zeros(0)]
    weights = values.copy()
    for model, posterior in fit.posteriors.items():
        if name in posterior.samples or (name in DRIFTS and name in posterior.priors):
            values.append(posterior.values(name))
            weights.append(posterior.weights * fit.model_probabilities[model])
    chances = np.concatenate(weights)
    return (np.concatenate(values)[None], chances / chances.sum()) if chances.any() else None


def _draw(fit: Fit, name: str, rng: np.random.Generator) -> Floats | None:
    found = averaged(fit, name)
    return None if found is None else np.asarray(rng.choice(found[0][0], DRAWS, p=found[1]))


def _partners(
    first: Fit, second: Fit, name: str, bases: Floats, rng: np.random.Generator
) -> Floats | None:
    """The second group's values, each moved by a draw of the mean change within an animal."""
    fits = [[*fit.by_animal.values()] for fit in (first, second)]
    if first.movement and name in first.motion.samples:
        scale, draws = motion_of(name, [*fits[0], *fits[1]])
    else:
        pairs = [(averaged(a, name), averaged(b, name)) for a, b in zip(*fits, strict=True)]
        known = [(ours, theirs) for ours, theirs in pairs if ours and theirs]
        if len(known) < 2:
            return None
        draws = [pair[side] for side in (0, 1) for pair in known]
        scale = parameter_scale(first, name, draws)
    half = len(draws) // 2
    ours, theirs = measured([scale], draws[:half]), measured([scale], draws[half:])
    typical, prior = np.array([scale.typical_spread]), scale.standard_prior / 2
    changes = hierarchy.population(ours.less(theirs), typical, prior, DRAWS, rng)[0]
    return scale.back(scale.forth(bases) + changes[:, 0])


def parameter_scale(fit: Fit, name: str, draws: Sequence[Draws]) -> Scale:
    usual = float(np.mean([values[0] @ weights for values, weights in draws]))
    if name in DRIFTS:  # whose exact zeros have no place among a prior's scores
        return Scale.linear(TYPICAL_RATIO * usual)
    prior = next(each.priors[name] for each in fit.posteriors.values() if name in each.samples)
    return Scale.of_parameter(prior, usual)
