"""Every attribute of a result that the manual of format 1 names, as plain JSON values."""

import numpy as np

from cytobayes import abc, calcium, migration

SPIKES = ("spike_probability", "activity", "calcium", "baseline", "traits", "status", "converged")
ENSEMBLES = ("clusters", "alone", "confidence", "similarity", "ensembles", "ensemble_count")


def documented(value):
    """A large array is given by its shape and a few sums, which any change of an entry moves."""
    if isinstance(value, dict):
        return {name: documented(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(documented, value))
    if isinstance(value, np.ndarray) and value.dtype.kind != "U" and value.size > 4:
        flat = np.nan_to_num(value.astype(float), nan=-1, posinf=1e9, neginf=-1e9).ravel()
        return documented([*value.shape, flat.sum(), abs(flat) @ np.arange(1.0, flat.size + 1)])
    if isinstance(value, np.ndarray | np.generic):
        return documented(value.tolist())
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if value is None or isinstance(value, int | str):
        return value
    return documented(_attributes(value))


def _named(value, *names):
    return {name: getattr(value, name) for name in names}


def _attributes(value):
    match value:
        case migration.Fit():
            verdicts = _named(value, "answer", "directed", "warnings", "cannot_tell")
            used = _named(value, "check", "animals", "dt", "bins", "field_range")
            return _model_choice(value) | verdicts | used
        case abc.Fit():
            return _model_choice(value)
        case abc.Posterior():
            means = {name: (value.mean(name), value.interval(name)) for name in value.samples}
            return _named(value, "samples", "weights", "map", "effective_sample_size") | means
        case abc.BayesFactor():
            return _named(value, "value", "error", "wording", "bound")
        case abc.Generation():
            names = "tolerance", "acceptance_rate", "effective_sample_size", "simulations"
            return _named(value, *names)
        case abc.Prior():
            return repr(value)
        case migration.Observations():
            return _named(value, "times", "distances", "tracks", "positions") | {"": str(value)}
        case migration.PredictiveCheck():
            return _named(value, "p_value", "observed", "band")
        case migration.Sweep():
            return _named(value, "fit", "least_outward", "bayes_factors")
        case migration.Comparison():
            each = {p: (value.interval(p), value.probability_greater(p)) for p in value.differences}
            return _named(value, "names", "differences", "fits") | each
        case migration.Calibration():
            fields = "model", "picked", "truth", "intervals", "ranks", "widths"
            trials = [_named(trial, *fields) for trial in value.trials]
            return _named(value, "confusion", "coverage") | {"trials": trials}
        case calcium.WindowedFit():
            return _named(value, "clusters", "together", "windows", "converged")
        case calcium.EnsembleFit():
            curves = _named(value, "correlation", "firing", "firing_band")
            return _spikes(value) | _named(value, *ENSEMBLES) | curves
        case calcium.Deconvolution():
            return _spikes(value)
    raise TypeError(type(value))


def _model_choice(fit):
    models = fit.model_probabilities
    return {
        **_named(fit, "model_probabilities", "best_model", "generations", "stop_reason"),
        **_named(fit, "settings", "seed"),
        "posteriors": {name: fit.posterior(name) for name in models if models[name]},
        "bayes_factors": [fit.bayes_factor(a, b) for a in models for b in models if a < b],
    }


def _spikes(fit):
    return {
        **_named(fit, *SPIKES),
        "diagnostics": _named(fit.diagnostics, "draws", "rhat", "ess", "agreement"),
        "verdict": str(fit).split("\n\n")[-1],
        "priors": vars(fit.priors),
        "spikes": fit.spikes(),
        "calcium_band": fit.calcium_band(),
    }
