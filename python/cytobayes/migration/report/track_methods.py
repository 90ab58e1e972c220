"""The methods paragraphs of a likelihood fit."""

from cytobayes.migration.models import BUILT_IN
from cytobayes.migration.movement import edges
from cytobayes.migration.report.methods_text import data_text
from cytobayes.migration.results import Fit, Movement
from cytobayes.migration.wounds import Direction

_WANDERS = {
    "gaits": (
        "Around that mean, each cell switched between four hidden gaits, each with its own step "
        "size, memory of earlier steps and share of the drift, and cells differed in the time that "
        "they spent in each. The gaits were drawn by forward filtering and backward sampling "
        "(Chib 1996), under the priors that the manual gives."
    ),
    "brownian": "Around that mean, steps were Brownian.",
}


def likelihood_methods(fit: Fit, movement: Movement) -> list[str]:
    model = (
        f"The steps of the tracks were fitted by their likelihood, with cytobayes {fit.version} "
        f"(seed {fit.seed}).",
        *_mean_velocity(fit, movement),
        _WANDERS[fit.settings["wander"]],
        _edge(fit, movement),
    )
    sampler = (
        "Markov chain Monte Carlo visited all the models in one run, and a model's evidence was "
        "the mean of its chances over the sweeps. The priors were fixed before the fit; default "
        "ones follow only the cells' speed, the frame interval, the tracks' duration and their "
        "distances from any wound. The motion is averaged over the models, with a steady drift or "
        "flow of either sign in place of pure diffusion. Speed is the way covered over the time "
        "watched, with its interval from the Bayesian bootstrap of tracks (Rubin 1981). Intervals "
        "are equal-tailed, and Bayes factors are worded on Jeffreys' scale."
    )
    data = data_text(fit.animals, [None] * len(fit.animals))
    return [data, " ".join(filter(None, model)), sampler]


def _mean_velocity(fit: Fit, movement: Movement) -> list[str]:
    if not fit.animals[0].has_wound:
        return ["A step's mean velocity was 0 under diffusion, and shared by all cells under flow."]
    given = isinstance(fit.animals[0].wound, Direction)
    way = "along the given direction" if given else "towards or away from the wound"
    own = [name for name in fit.posteriors if name not in BUILT_IN]
    laws = ["the laws of Holmes et al."] * (len(own) < len(fit.posteriors))
    laws += [f"the user's own law '{name}'" for name in own]
    drift = f"A step's mean velocity was a drift {way}, under {' or '.join(laws)}".rstrip(".") + "."
    if not _has_positions(fit):
        return [drift, "Only distances from the wound were used."]
    flow = "A flow of the whole field was added to it"
    if movement.flow_is_drift:
        flow += ", except along the drift itself, where the two cannot be told apart"
    return [drift, f"{flow}."]


def _edge(fit: Fit, movement: Movement) -> str:
    inside = "convex hull" if _has_positions(fit) else "range of distances"
    at_wound = fit.animals[0].has_wound and not isinstance(fit.animals[0].wound, edges.OPEN_WOUNDS)
    clear = " Steps that started that near the wound were left out." * at_wound
    return (
        "So that the edge of the field did not bias it, the mean was read only from steps that "
        f"started at least {edges.MARGIN} usual steps inside the {inside} of the other tracks, "
        f"unless that left under {edges.LEAST_INSIDE:.0%} of an animal's steps.{clear} The steps "
        f"that counted made up {movement.counted:.0%} of the time watched."
    )


def _has_positions(fit: Fit) -> bool:
    return "flow_x" in fit.motion.samples
