"""Makes the plan of an ABC fit from its options."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cytobayes.abc.settings import check_particles, check_tolerances
from cytobayes.migration import choices
from cytobayes.migration.binning import edges_for
from cytobayes.migration.models import PAPER_MODELS
from cytobayes.migration.observations import Observations
from cytobayes.migration.snapshots.plan import Plan
from cytobayes.migration.wounds import Direction, Line


def make_plan(animals: tuple[Observations, ...], options: Mapping[str, Any]) -> Plan:
    method, tolerances = options["method"], options["tolerances"]
    if options["wander"] not in (None, "brownian"):
        raise ValueError(f"method={method!r} takes Brownian steps, so wander needs 'likelihood'")
    if any(not a.has_wound or isinstance(a.wound, Direction) for a in animals):
        raise ValueError(
            f"method={method!r} needs distances to a wound. Cells with no wound, or with a known "
            "direction, need track ids and method='likelihood'"
        )
    if method == "learned" and tolerances is not None:
        raise ValueError("tolerances are Cha-Srihari distances, so they need method='paper'")
    candidates = choices.models(options["models"], PAPER_MODELS)
    given = options["priors"], options["field_range"]
    return Plan(
        animals,
        choices.total_cells(animals, options["total_cells"]),
        candidates,
        choices.priors(animals, candidates, *given, infers_range=method == "learned"),
        method,
        choices.step(animals, options["dt"]),
        edges_for(animals, options["bins"]),
        check_particles(options["particles"]),
        check_tolerances("pilot" if method == "paper" and tolerances is None else tolerances),
        method == "learned" and not _gather_on_the_line(animals),
    )


def _gather_on_the_line(animals: Sequence[Observations]) -> bool:
    """Eq. 6 leaves cells that reach a straight wound exactly on it.

    Real ones may cross it or turn back instead, and the missing pile would read as outward drift.
    """
    lines = [a for a in animals if a.wound is None or isinstance(a.wound, Line)]
    distances = np.concatenate([[], *(a.distances[a.times > a.times[0]] for a in lines)])
    # Rounding puts cells on the line too, but fewer than one step away from it.
    nearest = distances.min(where=distances > 0, initial=np.inf)
    return bool((distances == 0).sum() > 2 * (distances == nearest).sum())
