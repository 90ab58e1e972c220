"""What the figures of tracks take, and their words for the way that cells go."""

from collections.abc import Sequence
from typing import TypeAlias

from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.observations import Observations, as_animals
from cytobayes.migration.results import Fit
from cytobayes.migration.wounds import Direction

Cells: TypeAlias = Fit | Observations | Sequence[Observations]


def paths_of(cells: Cells) -> Paths:
    animals = cells.animals if isinstance(cells, Fit) else as_animals("cells", cells)
    if any(animal.tracks is None for animal in animals):
        raise ValueError("cells has no tracks to draw: read it with its track ids")
    return Paths(animals)


def ways(animal: Observations) -> tuple[str, str]:
    """The words for a positive drift, and for a negative one."""
    if isinstance(animal.wound, Direction):
        return "along the given direction", "against it"
    if animal.has_wound:
        return "towards the wound", "away from it"
    return "along the fitted flow", "against it"
