"""Read cell positions from trackers' exports and from plain tables."""

from cytobayes.migration.io.outlines import read_wound
from cytobayes.migration.io.positions import read_positions
from cytobayes.migration.io.sightings import read_sightings

__all__ = ["read_positions", "read_sightings", "read_wound"]
