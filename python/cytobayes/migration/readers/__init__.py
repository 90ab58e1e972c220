"""Read cell positions from trackers' exports and from plain tables."""

from cytobayes.migration.readers.outlines import read_wound
from cytobayes.migration.readers.positions import read_positions
from cytobayes.migration.readers.sightings import read_sightings

__all__ = ["read_positions", "read_sightings", "read_wound"]
