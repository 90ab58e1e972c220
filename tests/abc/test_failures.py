import ctypes
import pickle

import numba
import numpy as np
import pytest

from cytobayes import abc
from cytobayes._runtime import memory
from toy_models import DRAWS, gaussian

OPTIONS = {"distance": "euclidean", "particles": 200, "seed": 1}


def raises(rng, a):
    if np.any(a > 0.9):
        raise ZeroDivisionError("too large")
    return a


def gives_nan(rng, a):
    return np.where(a > 0.9, np.nan, a)


@numba.cfunc(abc.NUMBA_SIGNATURE)
def compiled_raises(parameters, data, seed, out):
    out[0] = parameters[0]
    if parameters[0] > 0.9:
        raise ValueError("too large")
    return 1


@numba.cfunc(abc.NUMBA_SIGNATURE)
def compiled_forgets(parameters, data, seed, out):
    if parameters[0] <= 0.9:
        out[0] = parameters[0]
    return 1


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "simulator",
    [
        raises,
        gives_nan,
        abc.Vectorised(raises),
        abc.Vectorised(gives_nan),
        compiled_raises,
        compiled_forgets,
        lambda rng, a: [a, a] if a > 0.9 else a,
    ],
)
def test_a_failed_simulation_reaches_the_user_with_its_parameters(simulator):
    with pytest.raises(abc.SimulationError, match="model 'frail' failed at a=0.9") as caught:
        abc.fit(abc.Model("frail", simulator, {"a": (0, 1)}), 0.5, threads=3, **OPTIONS)
    assert pickle.loads(pickle.dumps(caught.value)).parameters["a"] > 0.9


def test_the_users_own_exception_is_the_cause():
    with pytest.raises(abc.SimulationError) as caught:
        abc.fit(abc.Model("frail", raises, {"a": (0, 1)}), 0.5, **OPTIONS)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("value", [np.nan, -1])
def test_a_distance_that_is_none_is_a_failure(value):
    with pytest.raises(abc.SimulationError):
        abc.fit(gaussian("plain"), DRAWS, distance=lambda a, b: value)


def test_a_function_of_the_wrong_signature_is_refused():
    for function in (numba.cfunc("float64(float64)")(lambda x: x), ctypes.CFUNCTYPE(None)(print)):
        with pytest.raises(ValueError, match="signature"):
            abc.Model("m", function, {})


def test_a_budget_ends_the_run_at_its_last_good_generation():
    fit = abc.fit(gaussian("compiled"), DRAWS, tolerances=[9, 4, 1], simulations=5000, **OPTIONS)
    assert (len(fit.generations), fit.simulations <= 5000) == (2, True)
    assert "5,000 simulations ran out" in fit.stop_reason


def test_a_population_with_no_weight_left_ends_the_run():
    model = abc.Model("m", lambda rng, a: 1 + (a > 0.5), {"a": (0, 1)})
    fit = abc.fit(model, 0, tolerances=[3, 1], **OPTIONS)
    assert "collapsed" in fit.stop_reason


def test_a_singular_covariance_does_not_stop_the_run():
    model = abc.Model("ridge", abc.Vectorised(lambda rng, a, b: a - b), {"a": (0, 1), "b": (0, 1)})
    fit = abc.fit(model, 0, **OPTIONS)
    samples = fit.posterior().samples
    assert fit.stop_reason is None
    assert np.abs(samples["a"] - samples["b"]).max() < 1e-3


@pytest.mark.parametrize("distance", ["learned", "euclidean"])
def test_a_model_may_have_no_free_parameter_and_a_constant_output(distance):
    models = [
        abc.Model(name, abc.Vectorised(lambda rng, a: np.column_stack([a, 0 * a])), {"a": prior})
        for name, prior in (("point", 0.5), ("spread", (0, 1)))
    ]
    fit = abc.fit(models, [0.5, 0], **OPTIONS | {"distance": distance, "simulations": 50_000})
    assert fit.model_probabilities["point"] > 0.8
    assert "point" in str(fit)


def test_particles_that_cannot_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "memory_left", lambda: 10**8)
    model = abc.Model("line", abc.Vectorised(lambda rng, a: a), {"a": (0, 1)})
    with pytest.raises(ValueError, match="particles=10,000,000 needs about 3.50 GB"):
        abc.fit(model, 0.5, distance="euclidean", tolerances=[1], particles=10**7)


def test_a_training_table_that_cannot_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "memory_left", lambda: 10**8)
    wide = abc.Vectorised(lambda rng, a: np.repeat(a[:, None], 2000, axis=1))
    with pytest.raises(ValueError, match="30,000 simulations needs about 0.24 GB"):
        abc.fit(abc.Model("wide", wide, {"a": (0, 1)}), np.zeros(2000), distance="learned")
