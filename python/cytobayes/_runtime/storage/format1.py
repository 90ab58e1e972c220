"""From format 1 to format 2.

Format 1 held no verdicts: they were worked out each time that they were read. So the rules and
words of that release stand here, frozen, and share no code with today's.
"""

import bisect
import math
from typing import Any

import numpy as np

from cytobayes._runtime.storage.schema import Record

_GRADES = [10 ** (half / 2) for half in range(1, 5)]
_EVIDENCE = "no significant", "substantial", "strong", "very strong", "decisive"
_MEANINGS = {
    "diffusion": "at random",
    "inward": "towards the wound while their receptors last, and otherwise at random",
    "full": "towards the wound while their receptors last, with a drift away from it too",
}
_VERDICTS = {
    True: "These cells move with direction",
    False: "These cells move at random",
    None: "These data do not settle whether the cells move with direction",
}
_SLOW = {
    "spikes": "the total of spikes",
    "ensembles": "the count of small ensembles",
    "neuron_noise": "each neuron's noise",
    "neuron_decay": "each neuron's decay",
}


def migrate(content: Any) -> Any:
    _migrate_records(content)
    if isinstance(content, dict):  # a checkpoint, whose inputs tell which call wrote it
        # abc.fit knew a simulator by its bytecode, and kept nothing to replay it against.
        names = {"analysis": "calcium 1", "cells": "abc 1", "observed": "abc 0"}
        (content["sampler"],) = (names[name] for name in content["inputs"] if name in names)
        content["replays"] = {}
    return content


def _migrate_records(value: Any) -> None:
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _migrate_records(item)
    elif isinstance(value, Record):
        fields = value.fields
        _migrate_records(fields)
        if value.kind == "calcium.Diagnostics":
            fields |= _convergence(fields)
        if value.kind == "migration.Trial":
            fields["verdict"] = None
        if value.kind == "migration.Fit":
            fields |= _MigrationFit(fields).verdicts() | {"movement": None, "population": None}
            del fields["open_field"]
        if value.kind == "migration.Comparison":
            first = next(iter(fields["differences"]), "")
            fields |= {"ratios": {}, "paired": False, "quantity": first}
        if value.kind in ("abc.Fit", "migration.Fit"):
            history = "generations", "simulations", "stop_reason", "observed"
            fields["sampling"] = Record("abc.History", {name: fields.pop(name) for name in history})
            fields["evidence_variances"] = {
                name: 1 / size if size else math.inf for name, size in _sizes(fields).items()
            }


def _convergence(found: dict[str, Any]) -> dict[str, Any]:
    own = [name for name in found["rhat"] if name.startswith("neuron_")]
    rhat, ess = max(found["rhat"][name] for name in own), min(found["ess"][name] for name in own)
    agreed = found["agreement"] is None or found["agreement"] >= 0.9
    if found["spike_ess"] is not None:
        converged = found["spike_ess"] >= 50
        figures = f"{found['spike_ess']:,.0f} effective draws of the spikes (needs 50)"
    else:
        converged = rhat <= 1.1 and ess >= 50 and agreed
        figures = f"R-hat {rhat:.2f} (limit 1.1), {ess:.0f} effective draws (needs 50)"
        if found["agreement"] is not None:
            figures += f", agreement on partitions {found['agreement']:.2f} (needs 0.9)"
    sweeps = f"{len(found['draws']['spikes'])} × {found['warmup'] + found['sweeps']:,} sweeps"
    verdict = f"{'Converged' if converged else 'NOT converged'} after {sweeps}: {figures}."
    if not agreed:
        verdict += (
            " The chains settled on different partitions, and the result is their consensus: "
            "trust the neurons with high confidence."
        )
    elif not converged:
        verdict += " Treat it as rough, or raise max_sweeps."
    elif slow := [text for name, text in _SLOW.items() if found["rhat"].get(name, 1) > 1.1]:
        verdict += f" Raise min_sweeps to pin down {' and '.join(slow)}."
    return {"converged": converged, "verdict": verdict}


def _sizes(fit: dict[str, Any]) -> dict[str, float]:
    """Each model's effective particles."""
    weights = {name: each.fields["weights"] for name, each in fit["posteriors"].items()}
    return {
        name: float(each.sum() ** 2 / np.square(each).sum()) if each.size else 0.0
        for name, each in weights.items()
    }


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"


class _MigrationFit:
    def __init__(self, fit: dict[str, Any]) -> None:
        self.fit, self.sizes = fit, _sizes(fit)
        joint = {name: p * fit["evidence"][name] for name, p in fit["prior_probabilities"].items()}
        total = sum(weight for name, weight in joint.items() if self.sizes[name])
        self.most = {name: weight / total for name, weight in joint.items()}
        self.chances = {name: most * bool(self.sizes[name]) for name, most in self.most.items()}
        self.best, *self.others = sorted(self.chances, key=lambda name: -self.chances[name])
        self.cannot_tell = fit["open_field"] and fit["settings"]["method"] == "learned"

    def verdicts(self) -> dict[str, Any]:
        directed, answer = None, self._choice()
        if "diffusion" in self.chances and self.others:
            least, most = (
                sum(odds for name, odds in drifts.items() if name != "diffusion")
                / (random["diffusion"] or 1e-300)
                for drifts, random in ((self.chances, self.most), (self.most, self.chances))
            )
            prior_odds = 1 / self.fit["prior_probabilities"]["diffusion"] - 1
            drifts, random = (
                least > _GRADES[0] * max(1, prior_odds),
                most < min(1, prior_odds) / _GRADES[0],
            )
            if (drifts or random) and not self.fit["open_field"]:
                directed = drifts
            chance = f"{least / (1 + least):.0%}"
            if self.chances["diffusion"] == 0 or least > 99:
                chance = f"over {min(0.99, least / (1 + least)):.0%}"
            elif self.chances["diffusion"] == 1 or most < 0.01:
                chance = f"under {max(0.01, most / (1 + most)):.0%}"
            answer = f"{_VERDICTS[directed]}: the probability of a drift is {chance}. {answer}"
        warnings = [self._open_field()] if self.fit["open_field"] else self._doubts()
        if (reason := self.fit["stop_reason"]) is not None:
            warnings += [f"The run stopped early, as {reason}. This is its last good generation."]
        return {
            "answer": answer,
            "directed": directed,
            "warnings": warnings,
            "cannot_tell": self.cannot_tell,
        }

    def _choice(self) -> str:
        meaning = _MEANINGS.get(self.best, f"as in the {self.best} model")
        if not self.others:
            return f"Only the {self.best} model was fitted, in which cells move {meaning}."
        best, second = self.best, self.others[0]
        factor = self.fit["evidence"][best] / self.fit["evidence"][second]
        grade = bisect.bisect(_GRADES, max(factor, 1 / factor))
        wording = f"{_EVIDENCE[grade]} evidence"
        if grade:
            wording += f" for {best if factor > 1 else second}"
        if self.sizes[second]:
            error = factor * math.sqrt(1 / self.sizes[best] + 1 / self.sizes[second])
            figure = f"{_rounded(factor)} ± {_rounded(float(f'{error:.2g}'))}"
        else:
            figure = f"> {_rounded(factor)}"
            wording = "too few particles to tell" if factor < 1 else wording
        return (
            f"The most probable model is {best}: cells move {meaning}. "
            f"Against {second}, its Bayes factor is {figure}, which is {wording}."
        )

    def _open_field(self) -> str:
        outcome = "and the paper's method assumes that they do not, so do not rely on these figures"
        return (
            "The data cannot tell whether these cells move with direction. They have no tracks, "
            "and they may well enter and leave the field, which can hide a drift or invent one, "
            f"{'so this fit holds only the prior' if self.cannot_tell else outcome}. "
            "Give track ids or, if cells only hide from view, total_cells."
        )

    def _doubts(self) -> list[str]:
        found = []
        if (p_value := self.fit["check"].fields["p_value"]) < 0.01:
            found.append(
                "No model fits: the data lie further from the fitted model's histograms than its "
                f"own simulations do (p = {p_value:.2g}). Read the estimates as "
                "averages over the cells, and the probabilities and intervals as too confident."
            )
        for model, chance in self.chances.items():
            if chance >= 0.2 or model == self.best:
                found += [
                    f"In the {model} model, {name} presses on its prior's {end}: widen that prior."
                    for name, end in self._pressed(model)
                ]
        found += [
            f"The {model} model has no particles left, but is not ruled out: use more."
            for model, most in self.most.items()
            if not self.sizes[model] and most > 0.1
        ]
        if (size := self.sizes[self.best]) < 100:
            found.append(f"The estimates rest on only {size:.0f} effective particles: use more.")
        return found

    def _pressed(self, model: str) -> list[tuple[str, str]]:
        posterior, pressed = self.fit["posteriors"][model].fields, []
        for name, values in posterior["samples"].items():
            knots = posterior["priors"][name].fields["knots"]
            if knots.size == 2:
                edge, limit = 0.05, max(0.1, 0.05 + 3 * math.sqrt(0.05 / self.sizes[model]))
                levels, (low, high) = np.arange(2.0), (f"bound of {end:g}" for end in knots)
            else:
                edge, limit, low, high = 0.005, 0.5, "tail", "tail"
                levels = 1 / (1 + np.exp(-np.linspace(-20, 20, knots.size)))
            quantiles, natural = np.interp(values, knots, levels), knots.size == 2 and knots[0] == 0
            if posterior["weights"][quantiles > 1 - edge].sum() > limit:
                pressed.append((name, high))
            if not natural and posterior["weights"][quantiles < edge].sum() > limit:
                pressed.append((name, low))
        return pressed
