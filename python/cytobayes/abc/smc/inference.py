"""A whole run of the sampler, from the choice of schedule to the fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, number
from cytobayes._runtime.checkpoints import Owner
from cytobayes.abc.history import Generation, History
from cytobayes.abc.settings import Tolerances
from cytobayes.abc.smc import schedules
from cytobayes.abc.smc.metric import Metric, Network
from cytobayes.abc.smc.population import Population
from cytobayes.abc.smc.proposals import Proposal
from cytobayes.abc.smc.sampler import Sampler, StalledError
from cytobayes.abc.smc.stage import Stage
from cytobayes.stats.evidence import share_variance, unseen_share
from cytobayes.stats.fit import Fit
from cytobayes.stats.posterior import Posterior
from cytobayes.stats.weights import effective_size

OWNER = Owner(
    "abc 1",
    {
        "abc.Metric": Metric,
        "abc.Network": Network,
        "abc.Population": Population,
        "abc.Proposal": Proposal,
        "abc.Stage": Stage,
    },
)
MOST_LEARNED_INPUTS = 5000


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


def conclude(
    sampler: Sampler,
    stop_reason: str | None,
    observed: Floats,
    settings: dict[str, Any],
    units: Mapping[str, str],
) -> Fit:
    """The fit that a sampler's last generation makes."""
    if not sampler.history:
        raise ValueError(f"there is no first generation, as {stop_reason}")
    models, last = sampler.problem.models, sampler.history[-1]
    shares = np.array([population.shares(len(models)) for population in sampler.history])
    sizes = [effective_size(population.weights) for population in sampler.history]
    evidence, posteriors = {}, {}
    for index, model in enumerate(models):
        points, weights = last.of_model(index, model)
        samples = {p: model.priors[p].values_at(points[:, j]) for j, p in enumerate(model.free)}
        known = {name: units[name] for name in model.priors if name in units}
        posteriors[model.name] = Posterior(model.name, samples, weights, model.priors, known)
        # A model that died was last looked for in the generation that it died in.
        last_chance = sizes[shares[:, index].argmin()]
        evidence[model.name] = float(shares[-1, index]) or unseen_share(last_chance)
    total = sum(model.probability for model in models)
    generations = tuple(
        Generation(p.tolerance, p.weights.size, p.simulations, p.acceptance_rate, size)
        for p, size in zip(sampler.history, sizes, strict=True)
    )
    return Fit(
        {model.name: model.probability / total for model in models},
        evidence,
        {name: share_variance(p.effective_sample_size) for name, p in posteriors.items()},
        posteriors,
        History(generations, sampler.spent, stop_reason, observed),
        settings,
        sampler.run.seed,
        _core.version,
    )
