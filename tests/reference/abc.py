"""ABC-SMC, one proposal at a time, with every prior uniform on (0, 1)."""

import itertools

import numpy as np
from scipy import stats

from reference.streams import Stream, key_of, split


def pick(weights, stream):
    ticket = stream.uniform() * sum(weights)
    return next(i for i, total in enumerate(itertools.accumulate(weights)) if total >= ticket)


def propose(chances, mixtures, key, wide_share=0):
    """A mixture is (centres, weights, covariance), or a number of dimensions for the prior."""
    stream = Stream(key)
    while True:
        model = pick(chances, stream)
        if isinstance(mixtures[model], int):
            return model, [stream.uniform() for _ in range(mixtures[model])]
        centres, weights, covariance = mixtures[model]
        centre, noise, point = centres[pick(weights, stream)], [], []
        if wide_share and stream.uniform() < wide_share:
            covariance = 9 * covariance
        for start, row in zip(centre, np.linalg.cholesky(covariance), strict=True):
            noise.append(stream.normal())
            point.append(start + np.dot(row[: len(noise)], noise))
            if not 0 < point[-1] < 1:
                break
        else:
            return model, point


def mixture_density(point, centres, weights, covariance, wide_share=0):
    narrow, wide = (stats.multivariate_normal(point, k * covariance).pdf(centres) for k in (1, 9))
    return np.average(np.reshape(narrow + wide_share * (wide - narrow), -1), weights=weights)


def dense_network(values, layers):
    for index, (weights, biases) in enumerate(layers):
        values = [np.dot(values, column) + b for column, b in zip(weights.T, biases, strict=True)]
        if index < len(layers) - 1:
            values = [max(0, value) for value in values]
    return values


def smc(distances, sizes, tolerances, count, seed):
    """The last generation, as (model, point, weight). distances[m](point) is deterministic."""
    chances, mixtures = [1 / len(sizes)] * len(sizes), list(sizes)
    for stage, tolerance in enumerate(tolerances):
        particles = []
        for index in itertools.count():
            model, point = propose(chances, mixtures, split(key_of(seed, stage, index), 0))
            if (error := distances[model](point)) <= tolerance:
                density = mixture_density(point, *mixtures[model]) if stage else 1
                weight = (1 - (error / tolerance) ** 2) / (chances[model] * density)
                particles.append((model, point, weight))
            if len(particles) == count:
                break
        total = sum(weight for _, _, weight in particles)
        shares, mixtures = [], []
        for model in range(len(sizes)):
            points = np.array([point for m, point, _ in particles if m == model])
            weights = np.array([weight for m, _, weight in particles if m == model])
            mean = np.average(points, axis=0, weights=weights)
            variance = np.average((points - mean) ** 2, axis=0, weights=weights)
            shares.append(weights.sum() / total)
            mixtures.append((points, weights, np.diag(2 * variance)))
        chances = [0.6 * share + 0.4 * (1 - share) / (len(sizes) - 1) for share in shares]
    return [(model, point, weight / total) for model, point, weight in particles]
