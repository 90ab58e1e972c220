"""What the names in the tables of a likelihood fit mean."""

from cytobayes._runtime.results import PrintedTable
from cytobayes.migration.plots.cells import ways
from cytobayes.migration.results import Fit


def glossary(fit: Fit) -> PrintedTable:
    towards, away = ways(fit.animals[0])
    motion = {
        "drift": f"The cells' mean velocity {towards}. It is negative if they move {away}.",
        "flow_x": "The velocity along x that the whole field shares, and likewise for other axes.",
        "speed": "The length of the tracks over their duration, whichever way they go.",
        "persistence_min": "For about how many minutes a cell keeps its heading.",
        "paused": "The share of the time that cells spend nearly still.",
    }
    models = {
        "diffusion": "The model in which cells have no drift.",
        "inward": f"The model in which cells drift {towards}, at b_in, until it fades.",
        "full": f"The same, with a steady drift {away} too, at b_out.",
        "flow": "The model in which all cells share one velocity.",
    }
    parameters = {
        "diffusivity": "How fast cells spread at random, in the long run.",
        "depletion": "How fast the drift fades in a cell that is at the wound.",
        "field_range": "The distance from the wound beyond which the drift does not fade.",
    }
    shown = (
        (motion, fit.motion.samples),
        (models, fit.posteriors),
        (parameters, fit.posterior().samples),
    )
    rows = [row for meanings, names in shown for row in meanings.items() if row[0] in names]
    return PrintedTable(("name", "meaning"), rows)
