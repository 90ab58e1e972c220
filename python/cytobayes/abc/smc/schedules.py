"""Ways to choose the tolerances. Each fills a sampler's history, and may raise StalledError."""

import math
from collections.abc import Sequence

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.abc.smc.metric import Metric, Network
from cytobayes.abc.smc.population import Population
from cytobayes.abc.smc.proposals import Proposal, from_prior, perturbing
from cytobayes.abc.smc.sampler import Sampler, StalledError
from cytobayes.stats.weights import covariance, effective_size

PAPER_GENERATIONS = 4
SCOUTS = 1000  # particles in an adaptive generation that only leads to another
STEEPEST_CUT = 0.2  # the least share of a generation that the next tolerance keeps
FINAL_RATE = 0.02  # of acceptance; a lower one buys little for what it costs
SCOUTING_RATE = 0.1
SHARP_ENOUGH = 0.6  # a learned tolerance, in units of the summaries' error
TRAINING_ROWS = 30_000
MOST_ROUNDS = 6
WORTH_RELEARNING = 3.0  # a posterior this much narrower than what the network was trained on


def given(sampler: Sampler, metric: Metric, tolerances: Sequence[float], particles: int) -> None:
    """The paper's kernels, on the tolerances given."""
    models = sampler.problem.models
    for tolerance in tolerances:
        last = sampler.history[-1:]
        proposal = perturbing(last[0], models, paper=True) if last else from_prior(models)
        sampler.generation(proposal, metric, tolerance, particles)


def from_pilot(sampler: Sampler, metric: Metric, particles: int) -> None:
    """The paper's schedule: geometric, from half a pilot's largest distance to its percentile."""
    prior = from_prior(sampler.problem.models)

    def pilot_and_first(number: int) -> tuple[list[float], Population | str]:
        pilot = sampler.unfiltered(number, prior, metric, particles, "pilot", table=False)
        schedule = _paper_schedule(pilot.results[:, 0])
        return schedule, sampler.populate(number, prior, metric, schedule[0], particles, pilot)

    schedule, first = sampler.run.step(pilot_and_first)
    sampler.record(first)
    given(sampler, metric, schedule[1:], particles)


def _paper_schedule(distances: Floats) -> list[float]:
    first, last = distances.max() / 2, _above(distances, float(np.quantile(distances, 0.01)))
    if last == 0:  # exact matches are common, and the least other distance keeps only them
        last = float(distances.min(where=distances > 0, initial=math.inf))
    if first <= last:
        return [last]
    return [float(tolerance) for tolerance in np.geomspace(first, last, PAPER_GENERATIONS)]


def adaptive(sampler: Sampler, metric: Metric, particles: int) -> None:
    """Each tolerance is a quantile of the last generation's distances."""
    _scout(sampler, from_prior(sampler.problem.models), metric, math.inf, particles)
    _finish(sampler, metric, particles, goal=0)


def learned(sampler: Sampler, observed: Floats, particles: int) -> None:
    """Learn summaries under the prior, close in on the data, and learn again from nearer by."""
    models = sampler.problem.models
    proposal = from_prior(models)
    for done in range(1, MOST_ROUNDS + 1):
        network, tolerance, trained_on = _learn(sampler, proposal, observed)
        metric = Metric(observed, network=network)
        _scout(sampler, proposal, metric, tolerance, particles)
        _descend(sampler, metric, particles, SCOUTING_RATE, SHARP_ENOUGH)
        scouts = sampler.history[-1]
        best = int(scouts.shares(len(models)).argmax())
        spread = covariance(*scouts.of_model(best, models[best])).diagonal()
        # The first network measures its error over the whole prior, so it is never the last.
        if done > 1 and not (trained_on[best] > WORTH_RELEARNING**2 * spread).any():
            break
        proposal = perturbing(scouts, models, paper=False)
    _finish(sampler, metric, particles, SHARP_ENOUGH)


def _learn(
    sampler: Sampler, proposal: Proposal, observed: Floats
) -> tuple[Network, float, list[Floats]]:
    """A network, a first tolerance for it, and the variances of the points that it learned from."""
    rows = int(min(TRAINING_ROWS, sampler.budget / 10))
    if sampler.spent + rows > sampler.budget:
        raise StalledError(f"the {sampler.budget:,.0f} simulations ran out")
    sizes = [len(model.free) for model in sampler.problem.models]

    def compute(number: int) -> tuple[Network, float, list[Floats]]:
        from cytobayes.abc.smc.learning import learn  # scikit-learn is slow to import

        table = sampler.unfiltered(number, proposal, Metric(observed), rows, "examples", table=True)
        seed = sampler.run.seed, number
        network, distances = learn(table, observed, sizes, seed, sampler.run.progress)
        tolerance = _above(distances, float(np.quantile(distances, 0.15)))
        mine = [table.points[table.models == m, :size] for m, size in enumerate(sizes)]
        return network, tolerance, [p.var(axis=0) if len(p) else np.zeros(p.shape[1]) for p in mine]

    learnt = sampler.run.step(compute)
    sampler.spent += rows
    return learnt


def _above(distances: Floats, tolerance: float) -> float:
    """A tolerance that leaves some weight to the closest of `distances`, even if they tie."""
    if tolerance > distances.min() or tolerance == 0:
        return tolerance
    further = distances[distances > tolerance]
    return float(further.min()) if further.size else 2 * tolerance


def _next_tolerance(last: Population, least_rate: float, goal: float) -> float | None:
    """None once a lower tolerance would not be worth a generation."""
    kept = max(least_rate / last.acceptance_rate, STEEPEST_CUT)
    if kept > 0.7:
        return None
    tolerance = max(_above(last.distances, last.distance_quantile(kept)), goal)
    return tolerance if tolerance < last.tolerance else None


def _scout(
    sampler: Sampler, proposal: Proposal, metric: Metric, tolerance: float, particles: int
) -> None:
    sampler.generation(proposal, metric, tolerance, min(particles, SCOUTS), scouting=True)


def _descend(
    sampler: Sampler, metric: Metric, particles: int, least_rate: float, goal: float
) -> None:
    for _ in range(100):  # a simulator without noise would go on for ever
        last = sampler.history[-1]
        if (tolerance := _next_tolerance(last, least_rate, goal)) is None:
            return
        proposal = perturbing(last, sampler.problem.models, paper=False)
        _scout(sampler, proposal, metric, tolerance, particles)


def _finish(sampler: Sampler, metric: Metric, particles: int, goal: float) -> None:
    """Scout until one more cut would reach the final rate, and make that cut at full size."""
    _descend(sampler, metric, particles, FINAL_RATE * 3, goal)
    last = sampler.history[-1]
    lower = _next_tolerance(last, FINAL_RATE, goal)
    tolerance = last.tolerance if lower is None else lower
    for _ in range(3):
        proposal = perturbing(last, sampler.problem.models, paper=False)
        last = sampler.generation(proposal, metric, tolerance, particles)
        # A few heavy particles mark a tail that the scouts missed, and the next proposal covers it.
        if effective_size(last.weights) >= particles / 5:
            return
