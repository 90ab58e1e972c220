"""The tables of a migration fit, by the names of their files."""

from dataclasses import asdict

import pandas as pd

from cytobayes.migration.results import Fit
from cytobayes.stats.posterior import Posterior

_ESTIMATE = "parameter", "unit", "median", "low_90", "high_90", "mean"


def fit_tables(fit: Fit) -> dict[str, pd.DataFrame]:
    estimates = [
        (model, *_estimate(posterior, name), posterior.map[name])
        for model, posterior in fit.posteriors.items()
        if fit.has_draws(model)
        for name in posterior.samples
    ]
    factors = [fit.bayes_factor(a, b) for a in fit.posteriors for b in fit.posteriors if a != b]
    chances = {"prior": fit.prior_probabilities, "probability": fit.model_probabilities}
    tables = {
        "models": pd.DataFrame(chances).reset_index(names="model"),
        "bayes_factors": pd.DataFrame([asdict(f) | {"wording": f.wording} for f in factors]),
        "estimates": pd.DataFrame(estimates, columns=["model", *_ESTIMATE, "map"]),
        "particles": fit.to_pandas(),
        "generations": pd.DataFrame(list(map(asdict, fit.generations))),
    }
    if fit.movement is not None:
        motion = [_estimate(fit.motion, name) for name in fit.motion.samples]
        tables["motion"] = pd.DataFrame(motion, columns=_ESTIMATE)
        tables |= {"tracks": fit.track_table(), "drift_by_time": fit.drift_by_time()}
        if fit.animals[0].has_wound:
            tables["drift_by_distance"] = fit.drift_by_distance()
    if fit.population is not None:
        spread = [_estimate(fit.spread, name) for name in fit.spread.samples]
        tables |= {"animals": fit.animal_table(), "spread": pd.DataFrame(spread, columns=_ESTIMATE)}
    return {name: table for name, table in tables.items() if not table.empty}


def _estimate(posterior: Posterior, name: str) -> tuple[object, ...]:
    quantiles = posterior.quantile(name, [0.5, 0.05, 0.95])
    return name, posterior.units.get(name), *quantiles, posterior.mean(name)
