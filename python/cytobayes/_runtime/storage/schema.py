"""What a saved result holds. To change a released kind, raise FORMAT and add a migration.

A field is described by a Python type, an `Array`, the name of a kind, `[x]` for a list or tuple of
x, `{str: x}` for a dict of x, or a tuple of alternatives.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

FORMAT = 2


@dataclass
class Record:
    """An object as a file holds it."""

    kind: str
    fields: dict[str, Any]


class Array:
    """Axes are lengths or names. Within one record, axes of one name have one length."""

    def __init__(self, *axes: str | int, dtypes: str = "fiu") -> None:
        self.axes, self.dtypes = axes, dtypes


class Kind:
    """`home` is the class that stands for it today. With no `fields`, it holds any settings."""

    def __init__(self, home: str, /, **fields: Any) -> None:
        self.home, self.fields = f"cytobayes.{home}", fields

    def check(self, record: Record) -> None:
        if self.fields and record.fields.keys() != self.fields.keys():
            raise ValueError(f"its {record.kind} has the fields {[*record.fields]}")
        lengths: dict[str, int] = {}
        for name, wanted in self.fields.items():
            if not _matches(record.fields[name], wanted, lengths):
                raise ValueError(f"{name} of its {record.kind} has the wrong type or shape")


def _matches(value: Any, wanted: Any, lengths: dict[str, int]) -> bool:
    match wanted, value:
        case tuple(), _:
            return any(_matches(value, each, lengths) for each in wanted)
        case type(), _:
            return isinstance(value, wanted)
        case str(), Record(kind):
            return bool(kind == wanted)
        case [item], list() | tuple():
            return all(_matches(each, item, lengths) for each in value)
        case dict(), dict():
            return all(_matches(each, wanted[str], lengths) for each in value.values())
        case Array(axes=axes), np.ndarray(shape=shape) if len(axes) == len(shape):
            return value.dtype.kind in wanted.dtypes and all(
                length == (lengths.setdefault(axis, length) if isinstance(axis, str) else axis)
                for axis, length in zip(axes, shape, strict=True)
            )
    return wanted is None and value is None


_NUMBER = int, float
_BY_NAME = {str: _NUMBER}
_ORIGIN = {"settings": dict, "seed": int, "version": str}
_TRACES = Array("neurons", "frames")

_FIT: dict[str, Any] = {
    "prior_probabilities": _BY_NAME,
    "evidence": _BY_NAME,
    "evidence_variances": _BY_NAME,
    "posteriors": {str: "abc.Posterior"},
    "sampling": ("abc.History", "stats.Chains"),
    **_ORIGIN,
}
_CHECK = {
    "p_value": _NUMBER,
    "edges": Array("edges"),
    "ages": Array("rows", 2),
    "observed": Array("rows", "bins"),
    "band": Array(3, "rows", "bins"),
}
_SPIKES: dict[str, Any] = {
    "traces": _TRACES,
    "rate_hz": _NUMBER,
    "names": [str],
    "first_frame": int,
    "status": [str],
    "spike_probability": _TRACES,
    "activity": _TRACES,
    "calcium": _TRACES,
    "calcium_sd": _TRACES,
    "baseline": _TRACES,
    "traits": {str: Array("neurons")},
    "latency_s": _NUMBER,
    "diagnostics": "calcium.Diagnostics",
    "priors": "calcium.Priors",
    "budget": "calcium.Budget",
    "pieces": int,
    "seed": int,
    "version": str,
}

KINDS = {
    "abc.Prior": Kind("stats.priors:Prior", knots=Array("knots"), description=str),
    "abc.Posterior": Kind(
        "stats.posterior:Posterior",
        model=str,
        samples={str: Array("draws")},
        weights=Array("draws"),
        priors={str: "abc.Prior"},
        units=dict,
        note=str,
    ),
    "abc.Generation": Kind(
        "abc.history:Generation",
        tolerance=_NUMBER,
        particles=int,
        simulations=int,
        acceptance_rate=_NUMBER,
        effective_sample_size=_NUMBER,
    ),
    "abc.History": Kind(
        "abc.history:History",
        generations=["abc.Generation"],
        simulations=int,
        stop_reason=(str, None),
        observed=Array("summaries"),
    ),
    "stats.Chains": Kind(
        "stats.chains:Chains", count=int, warmup=int, sweeps=int, rhat=_BY_NAME, ess=_BY_NAME
    ),
    "abc.Fit": Kind("stats.fit:Fit", **_FIT),
    "migration.Line": Kind("migration.wounds:Line", points=Array("axes", "axes")),
    "migration.Point": Kind("migration.wounds:Point", centre=Array("axes")),
    "migration.Outline": Kind("migration.wounds:Outline", vertices=Array("vertices", 2)),
    "migration.Direction": Kind("migration.wounds:Direction", vector=Array("axes")),
    "migration.Observations": Kind(
        "migration.observations:Observations",
        times=Array("sightings"),
        distances=Array("sightings"),
        tracks=(Array("sightings", dtypes="fiuU"), None),
        wound=(
            "migration.Line",
            "migration.Point",
            "migration.Outline",
            "migration.Direction",
            None,
        ),
        positions=(Array("sightings", "axes"), None),
        left_out=int,
    ),
    "migration.PredictiveCheck": Kind("migration.checks:PredictiveCheck", **_CHECK),
    "migration.Likeness": Kind(
        "migration.movement.likeness:Likeness",
        lags_min=Array("lags"),
        msd=Array("sets", "lags"),
        length_edges=Array("edges"),
        lengths=Array("sets", "lengths"),
        angles=Array("sets", "angles"),
        cosines=Array("sets"),
    ),
    "migration.TrackCheck": Kind(
        "migration.checks:TrackCheck", **_CHECK, likeness="migration.Likeness"
    ),
    "migration.Timing": Kind(
        "migration.movement.steps:Timing",
        interval=_NUMBER,
        correlation=_NUMBER,
        lasting=_NUMBER,
        diffusivity=_NUMBER,
    ),
    "migration.CellModel": Kind(
        "migration.movement.cells:CellModel",
        models=[str],
        laws=[np.ndarray],
        values={str: np.ndarray},
        least_noise=_NUMBER,
        timing="migration.Timing",
    ),
    "migration.Movement": Kind(
        "migration.results:Movement",
        motion="abc.Posterior",
        steady=Array("draws"),
        cells="migration.CellModel",
        counted=_NUMBER,
        flow_is_drift=bool,
    ),
    "migration.Fit": Kind(
        "migration.results:Fit",
        **_FIT,
        animals=["migration.Observations"],
        check=("migration.PredictiveCheck", "migration.TrackCheck"),
        answer=str,
        directed=(bool, None),
        warnings=[str],
        cannot_tell=bool,
        movement=("migration.Movement", None),
        population=("migration.Population", None),
    ),
    "migration.Population": Kind(
        "migration.results:Population",
        fits={str: "migration.Fit"},
        spread="abc.Posterior",
        shared={str: "abc.Posterior"},
    ),
    "migration.Sweep": Kind(
        "migration.results:Sweep", fit="migration.Fit", least_outward=Array("cuts")
    ),
    "migration.Comparison": Kind(
        "migration.studies.comparison:Comparison",
        names=[str],
        fits=["migration.Fit"],
        differences={str: Array("draws")},
        ratios={str: Array("draws")},
        paired=bool,
        quantity=str,
    ),
    "migration.Comparisons": Kind(
        "migration.studies.comparison:Comparisons", by_group={str: "migration.Comparison"}
    ),
    "migration.Trial": Kind(
        "migration.studies.calibration:Trial",
        model=str,
        picked=str,
        truth=_BY_NAME,
        intervals={str: [_NUMBER]},
        ranks=_BY_NAME,
        widths=_BY_NAME,
        verdict=(str, None),
    ),
    "migration.Calibration": Kind(
        "migration.studies.calibration:Calibration",
        trials=["migration.Trial"],
        priors={str: {str: "abc.Prior"}},
        animals=["migration.Observations"],
        **_ORIGIN,
    ),
    "migration.ExperimentPlan": Kind(
        "migration.studies.planning:ExperimentPlan",
        label=str,
        baseline=_NUMBER,
        effect=_NUMBER,
        paired=bool,
        animals=[int],
        cells=[int],
        power=Array("animals", "cells"),
        spread=[_NUMBER],
        pilot_animals=int,
        pilot_cells=int,
        tracked=bool,
        experiments=int,
        warnings=[str],
        seed=int,
        version=str,
    ),
    "calcium.Priors": Kind("calcium.priors:Priors"),
    "calcium.Budget": Kind(
        "calcium.budget:Budget", chains=int, warmup=int, min_sweeps=int, max_sweeps=int
    ),
    "calcium.Diagnostics": Kind(
        "calcium.diagnostics:Diagnostics",
        draws={str: Array("chains", "draws")},
        rhat=_BY_NAME,
        ess=_BY_NAME,
        agreement=(_NUMBER, None),
        spike_ess=(_NUMBER, None),
        warmup=int,
        sweeps=int,
        converged=bool,
        verdict=str,
    ),
    "calcium.Deconvolution": Kind("calcium.results:Deconvolution", **_SPIKES),
    "calcium.EnsembleFit": Kind(
        "calcium.results:EnsembleFit",
        **_SPIKES,
        locations=(Array("neurons", "axes"), None),
        proximity=(Array("neurons", "neurons"), None),
        clusters=Array("neurons", dtypes="i"),
        confidence=Array("neurons"),
        similarity=Array("neurons", "neurons"),
        ensemble_count=Array("counts"),
        correlation=Array("ensembles"),
        firing=Array("ensembles", "frames"),
        firing_band=Array(2, "ensembles", "frames"),
    ),
    "calcium.WindowedFit": Kind("calcium.results:WindowedFit", windows=["calcium.EnsembleFit"]),
}
