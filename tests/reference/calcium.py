"""The calcium model with dense matrices, written from the equations in docs/calcium-model.md."""

import itertools
import math
from dataclasses import replace

import numpy as np
from scipy.special import comb, log_ndtr, ndtr

from cytobayes.kernels import CalciumState


def decay_matrix(time_constant, frames):
    """Entry (t, s) is what is left at t of a unit added at s."""
    lag = np.subtract.outer(np.arange(frames), np.arange(frames))
    return np.tril(np.exp(-np.abs(lag) / time_constant))


def step_variances(model, row, state_noise, drift):
    """(2, frames): of the steps into each frame, of one row's calcium and baseline."""
    variances = np.outer(np.square([state_noise, drift]), np.ones(model.traces.shape[1]))
    variances[:, 0] = np.square([model.start_sd, model.baseline_sd])
    for at, frame, *jumps in model.breaks:
        variances[:, int(frame)] += np.square(jumps) * (at == row)
    return variances


def moments(model, traits, sizes, row):
    """One row's mean calcium, the covariances of its calcium and baseline, and its noise."""
    noise, gain, decay, rise, state_noise, drift = np.exp(traits)
    frames = len(sizes)
    kept, summed = decay_matrix(decay, frames), np.tri(frames)
    influx = (1 - math.exp(-1 / rise)) * decay_matrix(rise, frames) @ sizes
    kicks, steps = step_variances(model, row, state_noise, drift)
    calcium, baseline = kept * kicks @ kept.T, summed * steps @ summed.T
    return noise * gain * kept @ influx, noise**2 * calcium, noise**2 * baseline, noise


def sizes_of(state):
    return np.append(0, state.amplitudes)[state.spikes]


def row_log_likelihood(model, traits, sizes, row):
    trace, (mean, calcium, baseline, noise) = model.traces[row], moments(model, traits, sizes, row)
    seen = ~np.isnan(trace)
    covariance = (calcium + baseline + noise**2 * np.eye(len(trace)))[np.ix_(seen, seen)]
    residual = (trace - mean)[seen]
    squares = residual @ np.linalg.solve(covariance, residual)
    return -(squares + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2


def log_likelihood(model, state):
    rows = [
        row_log_likelihood(model, state.traits[:, row // model.pieces], sizes, row)
        for row, sizes in enumerate(sizes_of(state))
    ]
    return np.reshape(rows, (-1, model.pieces)).sum(axis=1)


def path_posterior(model, traits, sizes):
    """The mean and covariance of row 0's calcium, followed by its baseline."""
    trace, (mean, calcium, baseline, noise) = model.traces[0], moments(model, traits, sizes, 0)
    frames, seen = len(trace), ~np.isnan(trace)
    prior = np.block([[calcium, 0 * calcium], [0 * calcium, baseline]])
    design = np.hstack([np.eye(frames)] * 2)[seen]
    spread = design @ prior @ design.T + noise**2 * np.eye(seen.sum())
    gain = prior @ design.T @ np.linalg.inv(spread)
    centre = np.append(mean, np.zeros(frames)) + gain @ (trace - mean)[seen]
    return centre, prior - gain @ design @ prior


def spike_posterior(model, state, chances):
    """Every spike train that row 0 could have, and its probability."""
    trains = np.array(list(itertools.product(range(len(state.weights) + 1), repeat=len(chances))))
    priors = np.where(trains > 0, chances * np.append(0, state.weights)[trains], 1 - chances)
    logs = np.log(priors).sum(axis=1) + [
        row_log_likelihood(model, state.traits[:, 0], sizes, 0)
        for sizes in np.append(0, state.amplitudes)[trains]
    ]
    weights = np.exp(logs - logs.max())
    return trains, weights / weights.sum()


def correlation(order, length, frames):
    """Of white noise filtered `order` times over by one exponential."""
    lags = np.arange(frames + int(40 * length) + 20)
    response = comb(lags + order - 1, order - 1) * np.exp(-lags * math.sqrt(2 * order - 1) / length)
    by_lag = np.array([response[lag:] @ response[: lags.size - lag] for lag in range(frames)])
    return by_lag[np.abs(np.subtract.outer(np.arange(frames), np.arange(frames)))] / by_lag[0]


def stick_probits(model, hypers, sticks):
    """(..., neurons), from sticks of shape (..., 1 + rank)."""
    mean, sd = model.stick_prior
    return mean + sd * sticks[..., :1] + math.exp(hypers[4]) * sticks[..., 1:] @ model.basis.T


def label_log_weights(model, state):
    probits = stick_probits(model, state.hypers, state.sticks)
    passed = np.cumsum(log_ndtr(-probits), axis=0) - log_ndtr(-probits)
    firing = state.spikes > 0
    spikes = log_ndtr(state.curves) @ firing.T + log_ndtr(-state.curves) @ ~firing.T
    return passed + log_ndtr(probits) + spikes


def draw_labels(model, hypers, rng, count=1):
    """Sticks and labels from the prior. A neuron that passes every stick gets a label too high."""
    sticks = rng.standard_normal((count, model.most_ensembles, 1 + model.basis.shape[1]))
    probits = stick_probits(model, hypers, sticks)
    stops = rng.random(probits.shape) < ndtr(probits)
    return sticks, np.where(stops.any(axis=1), stops.argmax(axis=1), model.most_ensembles)


def draw_normal(priors, rng):
    mean, sd = np.transpose(priors)
    return mean + sd * rng.standard_normal(mean.shape)


def draw_ensembles(model, rng):
    while True:
        hypers = draw_normal(model.hyper_priors, rng)
        (sticks,), (labels,) = draw_labels(model, hypers, rng)
        if (used := labels.max() + 1) <= model.most_ensembles:
            break
    frames = model.traces.shape[1]
    common_sd, own_sd, length = np.exp(hypers[1:4])
    root = np.linalg.cholesky(correlation(model.smoothness, length, frames))
    common = hypers[0] + common_sd * root @ rng.standard_normal(frames)
    curves = common + own_sd * rng.standard_normal((used, frames)) @ root.T
    return {
        "hypers": hypers,
        "labels": labels,
        "sticks": sticks[:used],
        "common": common,
        "curves": curves,
    }


def draw_bursts(model, rng):
    rows, frames = model.traces.shape
    rates = rng.beta(*np.transpose(model.rate_priors), (rows // model.pieces, 2)).T
    start, bursts = np.repeat(rates[1], model.pieces), [rng.random(rows) < 0.5]
    for _ in range(frames - 1):
        bursts.append(rng.random(rows) < np.where(bursts[-1], 1 - model.stop, start))
    return {"rates": rates, "bursts": np.transpose(bursts)}


def burst_chances(model, rates, bursts):
    return np.where(bursts, model.in_burst, np.repeat(rates[0], model.pieces)[:, None])


def burst_posterior(model, state):
    """Every sequence of bursts and pauses that row 0 could have, and its probability."""
    paths = np.array(list(itertools.product((0, 1), repeat=model.traces.shape[1])))
    in_pause, start = state.rates[:, 0]
    moves = np.array([[1 - start, start], [model.stop, 1 - model.stop]])
    chances = np.where(paths, model.in_burst, in_pause)
    weights = moves[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    weights *= np.where(state.spikes[0] > 0, chances, 1 - chances).prod(axis=1)
    return paths, weights / weights.sum()


def draw_state(model, atoms, rng):
    """Every unknown, from the prior."""
    rows, frames = model.traces.shape
    neurons = rows // model.pieces
    while True:
        centres, spreads = (draw_normal(x, rng) for x in (model.centre_priors, model.spread_priors))
        traits = centres[:, None] + np.exp(spreads)[:, None] * rng.standard_normal((6, neurons))
        if (traits[3] < traits[2]).all():  # every rise is shorter than its decay
            break
    amplitudes = rng.gamma(model.amplitude_shape, 1 / model.amplitude_shape, atoms)
    shares = np.append(rng.beta(1, model.concentration, atoms - 1), 1)
    weights = shares * np.append(1, np.cumprod(1 - shares[:-1]))
    if model.most_ensembles:
        firing = draw_ensembles(model, rng)
        chances = ndtr(firing["curves"][firing["labels"]])
    else:
        firing = draw_bursts(model, rng)
        chances = burst_chances(model, **firing)
    spikes = (rng.random((rows, frames)) < chances) * (
        1 + rng.choice(atoms, (rows, frames), p=weights)
    )
    return CalciumState(spikes, traits, centres, spreads, amplitudes, weights, **firing)


def with_new_traces(model, state, rng):
    """The model with traces drawn given the state, frame by frame. Missing frames stay missing."""
    noise, gain, decay, rise, state_noise, drift = np.repeat(np.exp(state.traits), model.pieces, 1)
    decay, rise = np.exp(-1 / decay), np.exp(-1 / rise)
    influx = calcium = baseline = 0
    traces = np.empty(model.traces.shape)
    sds = np.sqrt(
        [step_variances(model, row, state_noise[row], drift[row]) for row in range(len(traces))]
    )
    for t, size in enumerate(sizes_of(state).T):
        kick, step, error = rng.standard_normal((3, len(size)))
        influx = rise * influx + (1 - rise) * gain * size
        calcium = decay * calcium + influx + sds[:, 0, t] * kick
        baseline = baseline + sds[:, 1, t] * step
        traces[:, t] = noise * (baseline + calcium + error)
    return replace(model, traces=np.where(np.isnan(model.traces), np.nan, traces))


def canonical(labels):
    """The partition, with its labels numbered in order of first appearance."""
    seen = {}
    return tuple(seen.setdefault(label, len(seen)) for label in labels)


def partition_posterior(model, state, rng, samples=200_000):
    """Each partition's probability given spikes, common curve and hypers, by plain Monte Carlo."""
    _, labels = draw_labels(model, state.hypers, rng, samples)
    kinds, counts = np.unique(
        labels[labels.max(axis=1) < model.most_ensembles], axis=0, return_counts=True
    )
    frames, (own_sd, length) = len(state.common), np.exp(state.hypers[2:4])
    covariance = own_sd**2 * correlation(model.smoothness, length, frames)
    curves = rng.multivariate_normal(state.common, covariance, samples)
    firing = state.spikes > 0
    each = np.exp(firing @ log_ndtr(curves).T + ~firing @ log_ndtr(-curves).T)
    weights = {}
    for kind, count in zip(kinds, counts, strict=True):
        weights[canonical(kind)] = weights.get(canonical(kind), 0) + count
    for partition in weights:
        for label in set(partition):
            weights[partition] *= each[np.equal(partition, label)].prod(axis=0).mean()
    return {partition: weight / sum(weights.values()) for partition, weight in weights.items()}


def variation_of_information(first, second):
    def entropy(labels):
        shares = np.unique(labels, axis=0, return_counts=True)[1] / len(labels)
        return -(shares * np.log(shares)).sum()

    return 2 * entropy(np.column_stack([first, second])) - entropy(first) - entropy(second)
