"""Learns summaries from simulations (Fearnhead and Prangle 2012).

A network predicts each model's parameters, and which model it is. Its predictions are the summary.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor

from cytobayes._core.affinity import unpin
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.progress import Progress
from cytobayes._runtime.threads import one_blas_thread
from cytobayes.abc.smc.metric import Network
from cytobayes.abc.smc.stage import Accepted

unpin()  # scikit-learn has loaded an OpenMP library of its own

COMPONENTS = 30
HIDDEN = (64, 64)
REACH = 6.0  # in standard deviations; it keeps strange data from being extrapolated far
BATCH_SIZES = (128, 128, 256, 256, 512, 1024, 2048, 4096)  # one for each epoch
FEWEST_EXAMPLES = 200  # of a model, for its parameters to be learned


def learn(
    table: Accepted,
    observed: Floats,
    sizes: Sequence[int],
    seed: Sequence[int],
    progress: Progress,
) -> tuple[Network, Floats]:
    """The network, and each example's distance from the data under it. It overwrites `table`."""
    state = int(np.random.SeedSequence(seed).generate_state(1)[0])
    inputs = table.results
    centre, scale = _standardise(inputs)
    mean = inputs.mean(axis=0, dtype=float)
    inputs -= mean.astype(np.float32)
    with one_blas_thread(), np.errstate(invalid="ignore"):
        targets, blocks = _targets(table, sizes)
        projection = _projection(inputs, targets, blocks, state)
        layers, predictions = _train(inputs @ projection, targets, state, progress)
        whitening = _whitening(targets - predictions, blocks)
        first = projection @ layers[0][0]
        layers[0] = first, layers[0][1] - mean @ first
        layers[-1] = layers[-1][0] @ whitening, layers[-1][1] @ whitening
        network = Network(observed + centre, scale, REACH, layers)
        gaps = predictions @ whitening - network(observed[None])
    return network, np.linalg.norm(gaps, axis=1)


def _standardise(inputs: Floats) -> tuple[Floats, Floats]:
    """In place, by quantiles, which a heavy tail does not sway."""
    low, centre, high = np.quantile(inputs[:2000].astype(float), [0.02, 0.5, 0.98], axis=0)
    scale = np.where(high > low, (high - low) / 4, np.ptp(inputs, axis=0))
    scale = np.where(scale > 1e-30, scale, 1.0)
    with np.errstate(over="ignore"):
        inputs -= centre.astype(np.float32)
        inputs /= scale.astype(np.float32)
    inputs.clip(-REACH, REACH, out=inputs)
    return centre, scale


def _targets(table: Accepted, sizes: Sequence[int]) -> tuple[Floats, list[slice]]:
    """Each model's parameters in a block, NaN in other models' rows; then a column per model."""
    columns, counts = [], np.bincount(table.models, minlength=len(sizes))
    for model, size in enumerate(sizes):
        if size == 0 or counts[model] < min(FEWEST_EXAMPLES, counts.max()):
            continue
        mine = table.models == model
        # Normal scores stretch the ends of a range, where a rate such as 0.004 of 0.1 lives.
        ranks = table.points[mine, :size].argsort(axis=0).argsort(axis=0)
        scores = ndtri((ranks + 0.5) / counts[model])
        # Decorrelated, an error across a ridge costs more than one along it.
        block = np.full((len(mine), size), np.nan)
        block[mine] = scores @ _inverse_root(scores.T @ scores / counts[model])
        columns.append(block)
    indicators = table.models[:, None] == np.flatnonzero(counts)
    if indicators.shape[1] > 1 or not columns:
        columns.extend(2.0 * column[:, None] for column in indicators.T)
    ends = np.cumsum([0, *(block.shape[1] for block in columns)])
    return np.hstack(columns).astype(np.float32), list(map(slice, ends[:-1], ends[1:]))


def _projection(inputs: Floats, targets: Floats, blocks: list[slice], state: int) -> Floats:
    """A few directions for the network to read.

    Principal components follow what varies most. A faint direction can still be telling, so
    those that best predict powers and products of the targets are added.
    """

    def components(table: Floats) -> Floats:
        pca = PCA(min(COMPONENTS, *table.shape), random_state=state).fit(table[:10_000])
        return np.asarray(pca.components_.T / np.sqrt(pca.explained_variance_ + 1e-3))

    known = np.nan_to_num(targets)
    products = [
        known[:, first] * known[:, second]
        for block in blocks
        for first in range(block.start, block.stop)
        for second in range(first, min(first + 4, block.stop))
    ]
    curves = np.column_stack([known, *products, known * known * known / 2])
    # The inputs are centred, so no intercept is needed, and no copy of them.
    ridge = Ridge(3e-3 * len(inputs), fit_intercept=False, copy_X=False, solver="cholesky")
    ridge.fit(inputs, curves)
    telling = ridge.coef_.T @ components(ridge.predict(inputs[:10_000]))
    return np.hstack([telling, components(inputs) / 2]).astype(np.float32)


def _train(
    inputs: Floats, targets: Floats, state: int, progress: Progress
) -> tuple[list[tuple[Floats, Floats]], Floats]:
    random = np.random.RandomState(state)
    # Shuffling each epoch's rows at once is far quicker than scikit-learn's, batch by batch.
    network = MLPRegressor(
        hidden_layer_sizes=HIDDEN, learning_rate_init=6e-3, shuffle=False, random_state=random
    )
    predictions = np.zeros_like(targets)
    progress.stage("learning", len(BATCH_SIZES))
    for epoch, batch in enumerate(BATCH_SIZES, 1):  # growing batches quieten the last steps
        # Where there is no target, the last prediction stands in, and so pulls on nothing.
        order = random.permutation(len(inputs))
        filled = np.where(np.isnan(targets), predictions, targets)[order]
        network.set_params(batch_size=max(1, min(batch, len(inputs) * batch // 30_000)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Training interrupted")
            network.partial_fit(inputs[order], filled[:, 0] if filled.shape[1] == 1 else filled)
        if len(network.loss_curve_) < epoch:  # scikit-learn turns Ctrl-C into that warning
            raise KeyboardInterrupt
        predictions = network.predict(inputs).reshape(targets.shape)
        progress.reach(epoch)
    return list(zip(network.coefs_, network.intercepts_, strict=True)), predictions


def _whitening(errors: Floats, blocks: list[slice]) -> Floats:
    """The matrix that puts each block of predictions in units of its own error."""
    whitening = np.zeros((errors.shape[1],) * 2)
    for block in blocks:
        known = errors[~np.isnan(errors[:, block.start]), block].astype(float)
        whitening[block, block] = _inverse_root(known.T @ known / len(known))
    return whitening


def _inverse_root(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors / np.sqrt(values.clip(1e-4)) @ vectors.T)
