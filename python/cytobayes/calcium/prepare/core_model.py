"""From the priors as a user states them to the core's model, in frames and logarithms."""

from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.pieces import Pieces
from cytobayes.calcium.priors import Priors
from cytobayes.calcium.settings import settings_of
from cytobayes.kernels.calcium_model import HYPERS, RATES, TRAITS, CalciumModel

_ROWS = {
    "centre_priors": TRAITS,
    "spread_priors": TRAITS,
    "hyper_priors": HYPERS,
    "rate_priors": RATES,
}


def core_model(
    scaled: Floats,
    breaks: Floats,
    pieces: Pieces,
    basis: Floats | None,
    priors: Priors,
    rate_hz: float,
) -> CalciumModel:
    """With no spatial `basis`, the model has no ensembles."""
    fields = _in_core_units(priors, rate_hz)
    # A trait that is switched off takes a value too small to matter.
    fields["centre_priors"] = np.maximum(fields["centre_priors"], -30)
    fields |= {"most_ensembles": 0, "hyper_priors": ()} if basis is None else {"basis": basis}
    return CalciumModel(
        pieces.cut(scaled), pieces=pieces.count, breaks=pieces.cut_breaks(breaks), **fields
    )


def _in_core_units(priors: Priors, rate_hz: float) -> dict[str, Any]:
    fields = {
        setting.into: setting.convert(getattr(priors, name), rate_hz)
        for name, setting in settings_of(priors).items()
        if setting.into
    }
    for table, rows in _ROWS.items():
        fields[table] = [fields.pop(f"{table}.{row}") for row in rows]
    return fields
