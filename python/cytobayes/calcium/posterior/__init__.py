"""From finished chains to results."""
