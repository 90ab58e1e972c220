"""The methods paragraph of a report, and the papers behind it."""

from collections.abc import Mapping, Sequence
from typing import Any

from cytobayes._runtime.results import Block, PrintedTable
from cytobayes.migration.models import PAPER_MODELS
from cytobayes.migration.observations import Observations
from cytobayes.migration.wounds import Line
from cytobayes.stats.priors import Prior

_HOLMES = (
    "Holmes GR, Anderson SR, Dixon G, Renshaw SA, Kadirkamanathan V. "
    "A Bayesian framework for identifying cell migration dynamics."
)
_JEFFREYS = "Jeffreys H (1998). Theory of Probability, 3rd edition. Oxford University Press."
_ABC = (
    "Toni T, Stumpf MPH (2010). Simulation-based model selection for dynamical systems in systems "
    "and population biology. Bioinformatics 26, 104–110.",
    "Cha S-H, Srihari SN (2002). On measuring the distance between histograms. "
    "Pattern Recognition 35, 1355–1370.",
)
_GAITS = (
    "Chib S (1996). Calculating posterior distributions and modal estimates in Markov mixture "
    "models. Journal of Econometrics 75, 79–97."
)
_BOOTSTRAP = "Rubin DB (1981). The Bayesian bootstrap. Annals of Statistics 9, 130–134."
_LEARNED = (
    "Fearnhead P, Prangle D (2012). Constructing summary statistics for approximate Bayesian "
    "computation: semi-automatic approximate Bayesian computation. Journal of the Royal "
    "Statistical Society B 74, 419–474."
)
HIERARCHY = (
    "The models were compared on the cells of all animals together. For the estimates, each animal "
    "was fitted alone under the same priors, and its posterior stood for a normal likelihood. "
    "Animals were taken to differ normally about the population's value, with a half-t prior on "
    "their s.d.: in the logarithms of speed and persistence, and in the normal scores of each "
    "parameter's prior."
)


def references(settings: Mapping[str, Any]) -> list[str]:
    if settings["method"] == "likelihood":
        return [_HOLMES, *[_GAITS] * (settings["wander"] == "gaits"), _BOOTSTRAP, _JEFFREYS]
    return [_HOLMES, *_ABC, _JEFFREYS, *[_LEARNED] * (settings["method"] == "learned")]


def methods(
    animals: Sequence[Observations],
    settings: Mapping[str, Any],
    priors: Mapping[str, Mapping[str, Prior]],
    seed: int,
    version: str,
) -> list[Block]:
    if animals[0].tracks is None:
        binned = (
            "Simulated cells started where the first snapshot had them, and none entered or left "
            "the field. Distances from the wound"
        )
    else:
        binned = (
            "Each simulated cell started where and when its track did. Changes in distance from "
            "the wound since then"
        )
    if settings["method"] == "learned":
        compared = (
            "A small neural network, trained on simulations of this design, reduced the histograms "
            "to summaries (Fearnhead and Prangle 2012), and tolerances were adaptive."
        )
    else:
        listed = settings["tolerances"]
        schedule = "came from a pilot run" if listed == "pilot" else f"were {list(listed)}"
        compared = f"Histograms were compared by the Cha-Srihari distance; tolerances {schedule}."
    edges = settings["bins"]
    paragraph = (
        f"The drift-diffusion models of Holmes et al. were fitted with cytobayes {version} (seed "
        f"{seed}) by ABC-SMC, with {settings['particles']:,} particles, an Epanechnikov kernel and "
        "the joint weights of Toni and Stumpf (2010). Simulations took steps of at most "
        f"{settings['dt']:.4g} min. {binned} were counted in {edges.size - 1} bins, with edges at "
        f"{', '.join(f'{edge:.4g}' for edge in edges)} µm and both ends open. {compared} "
        "Intervals are equal-tailed, and Bayes factors are worded on Jeffreys' scale."
    )
    if settings["reflecting"] and any(isinstance(a.wound, Line | None) for a in animals):
        paragraph += " No cells gathered exactly on the wound's line, so it reflected them."
    for name in settings["rescaled"]:
        paragraph += f" The default prior of {name} was rescaled to suit the data."
    return [data_text(animals, settings["total_cells"]), paragraph, priors_table(priors)]


def data_text(animals: Sequence[Observations], totals: Sequence[int | None]) -> str:
    return " ".join(
        f"{'The data were' if len(animals) == 1 else f'Animal {index} had'} {animal.describe()}."
        + (f" It was taken to hold {total} cells." if total else "")
        for index, (animal, total) in enumerate(zip(animals, totals, strict=True), 1)
    )


def priors_table(priors: Mapping[str, Mapping[str, Prior]]) -> PrintedTable:
    rows = [
        (model, name, prior.description)
        for model, own in priors.items()
        for name, prior in own.items()
        if model not in PAPER_MODELS or name in PAPER_MODELS[model].free
    ]
    return PrintedTable(("model", "parameter", "prior"), rows)
