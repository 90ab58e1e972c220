"""The model of docs/track-model.md, one track and one step at a time."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

GAITS = 4
FADING = 1 / 8  # the running mean's weight on a usual frame


@dataclass(frozen=True)
class Wander:
    """All but `refresh` have a value for each gait."""

    on_last: np.ndarray
    on_mean: np.ndarray
    log_noise: np.ndarray
    log_response: np.ndarray
    concentration: np.ndarray
    occupancy: np.ndarray
    refresh: float


@dataclass(frozen=True)
class Drift:
    amplitude: float
    away: float
    carried: float
    flow: np.ndarray
    carried_flow: np.ndarray


@dataclass(frozen=True)
class Track:
    """A row for each step. `frames` is its duration over a usual step's."""

    velocity: np.ndarray
    bearing: np.ndarray
    distance: np.ndarray
    frames: np.ndarray
    last_weight: np.ndarray
    precision: np.ndarray
    clear: np.ndarray
    least_fading: np.ndarray


def receptors(track, interval, depletion, field_range):
    """Eq. 7, halfway through each step."""
    loss = depletion * (1 - track.distance.clip(0) / field_range).clip(0) * track.frames * interval
    return np.exp(loss / 2 - loss.cumsum())


def own_law(track, interval, law, states, parameters):
    """A user's law gives the drift away, and its states take Euler steps."""
    towards = []
    for distance, frames in zip(track.distance, track.frames, strict=True):
        away, *rates = law(distance, *states, *parameters)
        states = np.add(states, np.multiply(rates, frames * interval))
        towards.append(-away)
    return np.array(towards)


def transitions(refresh, shares):
    """From the row's gait to the column's."""
    return (1 - refresh) * np.eye(GAITS) + refresh * shares


def occupancy(tracks, shares):
    counted = [track.frames @ track.clear for track in tracks]
    return np.average(shares, axis=0, weights=counted if any(counted) else None)


def horizon(tracks):
    """The steps that a track has left, this one included, averaged over all steps."""
    return np.mean([left + 1 for track in tracks for left in range(len(track.frames))])


class LongRun:
    """The memory (last y, running mean) is a linear system whose matrix switches with the gait.

    Its means and mean squares in all gaits, stacked, move on by one matrix each (Markov jump
    systems). The core solves the adjoint equations instead, without ever forming these.
    """

    KICK = np.array([1, FADING])  # how a step's new part enters the memory

    def __init__(self, wander, interval, horizon):
        self.wander, self.interval, self.going_on = wander, interval, 1 - 1 / horizon
        slopes = np.column_stack([wander.on_last, wander.on_mean])
        maps = np.einsum("i,kj->kij", self.KICK, slopes) + np.diag([0, 1 - FADING])
        switch = transitions(wander.refresh, wander.occupancy)
        self.means = np.einsum("jk,kab->kajb", switch, maps).reshape(8, 8)
        self.squares = np.einsum("jk,kab,kcd->kacjbd", switch, maps, maps).reshape(16, 16)

    def is_stable(self):
        return abs(np.linalg.eigvals(self.squares)).max() < 1

    def is_allowed(self):
        """Each gait's noise and push must also move the cell forwards."""
        return (
            self.is_stable() and min(*self.reach(), *self.reach(self.going_on), *self.boost()) > 0
        )

    def way(self, memories, going_on=1):
        """The sum of this step and all later ones, from memories that are stacked by gait."""
        return np.linalg.solve(np.eye(8) - going_on * self.means, memories)[::2].sum(axis=0)

    def reach(self, going_on=1):
        """The way that a unit kick in each gait leads to."""
        return self.way(np.einsum("kj,a->kaj", np.eye(GAITS), self.KICK).reshape(8, 4), going_on)

    def diffusivity(self):
        """Green and Kubo's sum of the velocity's autocovariances."""
        variances = self.wander.occupancy * np.exp(2 * self.wander.log_noise)
        new = np.einsum("k,a,b->kab", variances, self.KICK, self.KICK).ravel()
        with_last = np.linalg.solve(np.eye(16) - self.squares, new)[::2]
        return (2 * self.way(with_last) - with_last[::2].sum()) * self.interval / 2

    def boost(self):
        """A mean step's push over `push`, since `follow` stands in for a new track's memory."""
        on_mean = self.wander.on_mean / (1 - self.going_on * (1 - FADING))
        return 1 + self.reach() * (1 - self.going_on) * (self.wander.on_last + on_mean)

    def pushes(self):
        """`push` and `follow`, for a mean velocity of 1 while cells are watched."""
        wander, seen = self.wander, self.reach(self.going_on)
        tilt = seen * np.exp(2 * wander.log_noise + wander.log_response)
        push = tilt / (wander.occupancy @ (seen * tilt)) / self.boost()
        return push, push * self.reach()


class Motion:
    """`law` takes a track to the law's value in each of its steps."""

    def __init__(self, wander, drift, law, interval, horizon, least_noise=0):
        self.wander, self.drift, self.law, self.least_noise = wander, drift, law, least_noise
        self.long_run = LongRun(wander, interval, horizon)
        self.push, self.follow = self.long_run.pushes()

    def expected(self, track):
        """Yields each step's mean velocity, (..., gaits, axes), given the velocities before it."""
        wander, drift, axes = self.wander, self.drift, track.bearing.shape[1]
        towards = drift.amplitude * self.law(track) - drift.away
        mean = towards[:, None] * track.bearing + drift.flow[:axes]
        carried = drift.carried * track.bearing + drift.carried_flow[:axes]
        last = running = np.zeros(axes)
        filled = 0
        for t, frames in enumerate(track.frames):
            fading = 1 - (1 - FADING) ** frames
            last_weight, mean_weight = track.last_weight[t], fading / (frames * FADING)
            on_last, on_mean = wander.on_last * last_weight, wander.on_mean * mean_weight
            lacking = wander.on_last - on_last + wander.on_mean - on_mean * filled
            pushed = (self.push + self.follow * lacking) * track.clear[t]
            yield (
                carried[t]
                + on_last[:, None] * last[..., None, :]
                + on_mean[:, None] * running[..., None, :]
                + pushed[:, None] * (mean[t] - carried[t])
            )
            last = track.velocity[..., t, :] - carried[t]
            fading = max(fading, track.least_fading[t])
            running, filled = running + fading * (last - running), filled + fading * (1 - filled)

    def log_densities(self, track):
        """(steps, gaits), without the constant that 2 pi and the steps' precisions give."""
        errors = track.velocity[:, None] - np.array([*self.expected(track)])
        axes, precision, log_noise = (
            errors.shape[2],
            track.precision[:, None],
            self.wander.log_noise,
        )
        squares = precision * (errors**2).sum(axis=2) + axes * self.least_noise**2
        return np.where(precision > 0, -axes * log_noise - squares / np.exp(2 * log_noise) / 2, 0)

    def log_likelihood(self, track, shares):
        """By the forward algorithm."""
        belief, total, switch = shares, 0, transitions(self.wander.refresh, shares)
        for logs in self.log_densities(track):
            joint = belief * np.exp(logs - logs.max())
            total += np.log(joint.sum()) + logs.max()
            belief = joint / joint.sum() @ switch
        return total

    def enumerated(self, track, shares):
        """The log likelihood, and the posterior of every sequence of gaits, in order."""
        logs, switch = self.log_densities(track), transitions(self.wander.refresh, shares)
        joint = [
            np.log(shares[path[0]])
            + sum(np.log(switch[pair]) for pair in itertools.pairwise(path))
            + sum(logs[t, gait] for t, gait in enumerate(path))
            for path in itertools.product(range(GAITS), repeat=len(logs))
        ]
        return logsumexp(joint), np.exp(joint - logsumexp(joint))

    def simulate(self, track, shares, rng):
        """New velocities for the same bearings and distances. Rows of `shares` make copies."""
        return self.move(track, draw_gaits(track, self.wander.refresh, shares, rng), rng)

    def move(self, track, gaits, rng):
        """The same, for given gaits: (steps, ...)."""
        made = replace(track, velocity=np.zeros((*gaits.shape[1:], *track.bearing.shape)))
        for t, means in enumerate(self.expected(made)):
            own = np.eye(GAITS)[gaits[t]]
            sd = own @ np.exp(self.wander.log_noise) / np.sqrt(track.precision[t])
            made.velocity[..., t, :] = rng.normal((own[..., None] * means).sum(-2), sd[..., None])
        return made

    def chance_seen(self, tracks, gaits, least):
        """A factor of the prior, which falls if these gaits show under `least` of the drift."""
        speeds = self.long_run.reach(self.long_run.going_on) * self.push * self.long_run.boost()
        counted = [track.frames @ track.clear for track in tracks]
        seen = np.average([speeds[own].mean() for own in gaits], weights=counted)
        return 1 if seen >= least else np.exp(-((np.log(least / seen) / 0.1) ** 2) / 2)


def draw_gaits(track, refresh, shares, rng):
    """(steps, ...), for shares (..., gaits)."""
    shape = len(track.frames), *shares.shape[:-1]
    gaits = (rng.random((*shape, 1)) > shares.cumsum(axis=-1)[..., :-1]).sum(axis=-1)
    for t, refreshed in enumerate(rng.random(shape)[1:] < refresh, start=1):
        gaits[t] = np.where(refreshed, gaits[t], gaits[t - 1])
    return gaits


def draw_uncut_wander(tracks, rng):
    """A wander and the tracks' shares, with slopes in range, but perhaps not stable."""
    while True:
        on_last, on_mean = rng.normal(0.2, 0.5, GAITS), rng.normal(0.1, 0.3, GAITS)
        if (abs(on_last) < 1).all() and (on_last + on_mean < 1).all():
            break
    log_noise, concentration = rng.normal(np.arange(GAITS) - 1.5, 0.75), rng.gamma(3, 1 / 3, GAITS)
    shares = rng.dirichlet(concentration, len(tracks)).clip(1e-20)
    others = rng.normal(0, 1, GAITS), concentration, occupancy(tracks, shares), rng.beta(1.5, 4)
    return Wander(on_last, on_mean, log_noise, *others), shares


def draw_wander(tracks, interval, diffusivity, rng):
    """From the prior, given the diffusivity."""
    while True:
        wander, shares = draw_uncut_wander(tracks, rng)
        if (long_run := LongRun(wander, interval, horizon(tracks))).is_allowed():
            shift = np.log(diffusivity / long_run.diffusivity()) / 2
            return replace(wander, log_noise=wander.log_noise + shift), shares


def draw_drift(amplitude, away, carried_sd, flow_sd, may_be_carried, rng):
    """From the prior, given the law's two speeds."""
    flow, carried_flow = rng.normal(0, flow_sd), rng.normal(0, carried_sd, 3)
    if may_be_carried and rng.random() < 0.5:
        flow = np.where(flow_sd > 0, carried_flow, 0)
    return Drift(amplitude, away, rng.normal(0, carried_sd), flow, carried_flow)
