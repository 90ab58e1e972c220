"""The `full` model of tracks in NumPyro, with the gaits summed out.

It is written for speed: tracks have one length and even frames, the memories are worked out once,
and only the four-state filter is a loop.
"""

import functools
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import NUTS, init_to_value

FADING, LADDER = 1 / 8, np.arange(4) - 1.5


def long_run(p, occupancy, interval, horizon):
    """The diffusivity, push and follow, and whether the wander is allowed."""
    kick, going_on, variance = np.array([1, FADING]), 1 - 1 / horizon, jnp.exp(2 * p["log_noise"])
    slopes = jnp.stack([p["on_last"], p["on_mean"]], axis=1)
    maps = kick[:, None] * slopes[:, None] + np.diag([0, 1 - FADING])
    switch = (1 - p["refresh"]) * np.eye(4) + p["refresh"] * occupancy
    means = jnp.einsum("jk,kab->kajb", switch, maps).reshape(8, 8)
    squares = jnp.einsum("jk,kab,kcd->kacjbd", switch, maps, maps).reshape(16, 16)
    way, seen = (
        jnp.linalg.solve(np.eye(8) - g * means.T, np.tile([1.0, 0], 4)) for g in (1, going_on)
    )
    new = jnp.kron(occupancy * variance, np.kron(kick, kick))
    with_last = jnp.linalg.solve(np.eye(16) - squares, new)[::2]
    reach, seen = way.reshape(4, 2) @ kick, seen.reshape(4, 2) @ kick
    boost = 1 + reach * (p["on_last"] + p["on_mean"] / (1 - going_on * (1 - FADING))) / horizon
    tilt = seen * variance * jnp.exp(p["log_response"])
    push = tilt / boost / (occupancy @ (seen * tilt))
    allowed = jnp.concatenate([with_last[::2], reach, seen, boost]).min() > 0
    return (way @ with_last - with_last[::2].sum() / 2) * interval, push, push * reach, allowed


class Peer:
    def __init__(self, steps, speed, least_noise, priors):
        """`priors` has the means of the exponential ones, and the ends of the field's range."""
        self.interval, self.speed, self.least_noise = steps.interval, speed, least_noise
        self.priors = priors

        def by_step(column):  # (steps, ..., tracks)
            return np.moveaxis(column.reshape(steps.lengths.size, -1, *column.shape[1:]), 0, -1)

        def with_memories(series):
            last, mean = np.zeros((2, *series.shape))
            for t, fading in enumerate(by_step(steps.least_fading).clip(FADING)[:-1]):
                last[t + 1], mean[t + 1] = series[t], mean[t] + fading * (series[t] - mean[t])
            return np.float32([series, last, mean])

        self.distance, self.clear = by_step(steps.distance), by_step(steps.clear)
        self.precision = by_step(steps.precision)
        self.velocity = with_memories(by_step(steps.velocity))
        self.bearing = with_memories(by_step(steps.bearing))
        self.ones = with_memories(np.ones_like(self.clear[:, None]))

    def evaluate(self, p):
        """The log likelihood, the mean drift and the diffusivity."""
        shares, counted = p["shares"].T, self.clear.sum(axis=0)
        occupancy, horizon = shares @ counted / counted.sum(), (len(self.clear) + 1) / 2
        diffusivity, push, follow, allowed = long_run(p, occupancy, self.interval, horizon)
        loss = p["depletion"] * self.interval * jnp.maximum(1 - self.distance / p["field_range"], 0)
        towards = p["b_in"] * jnp.exp(loss / 2 - loss.cumsum(axis=0)) - p["b_out"]
        y = self.velocity - p["carried"] * self.bearing - p["carried_flow"][:, None] * self.ones
        z = (towards - p["carried"])[:, None] * self.bearing[0]
        z = (z + (p["flow"] - p["carried_flow"])[:, None]) * self.clear[:, None]
        logs = []
        for k in range(4):
            a, c, log_noise = p["on_last"][k], p["on_mean"][k], p["log_noise"][k]
            pushed = push[k] + follow[k] * (a * (1 - self.ones[1]) + c * (1 - self.ones[2]))
            errors = (y[0] - a * y[1] - c * y[2] - pushed * z) ** 2
            squares = self.precision * (errors[:, 0] + errors[:, 1]) + 2 * self.least_noise**2
            logs.append(-2 * log_noise - squares * jnp.exp(-2 * log_noise) / 2)
        logs = jnp.stack(logs, axis=1) * (self.precision > 0)[:, None]
        shift = jax.lax.stop_gradient(logs.max(axis=1, keepdims=True))

        def step(belief, density):
            joint = ((1 - p["refresh"]) * belief + p["refresh"] * shares) * density
            mass = (joint[0] + joint[1]) + (joint[2] + joint[3])
            return joint / mass, mass

        total = jnp.log(jax.lax.scan(step, shares, jnp.exp(logs - shift))[1]).sum() + shift.sum()
        drift = (towards * self.clear).sum() / counted.sum()
        return jnp.where(allowed, total, -jnp.inf), drift, diffusivity

    def model(self):
        """The diffusivity's log-uniform prior is flat in the noises' common scale."""
        priors = {
            name: dist.Exponential(1 / self.priors[name]) for name in ("b_in", "b_out", "depletion")
        }
        priors |= {
            "field_range": dist.LogUniform(*self.priors["field_range"]),
            "flow": dist.Normal(0, self.speed / 2).expand([2]),
            "carried": dist.Normal(0, self.speed),
            "carried_flow": dist.Normal(0, self.speed).expand([2]),
            "on_last": dist.TruncatedNormal(0.2, 0.5, low=-1, high=1).expand([4]),
            "log_noise": dist.ImproperUniform(dist.constraints.real, (), (4,)),
            "log_response": dist.Normal().expand([4]),
            "refresh": dist.Beta(1.5, 4),
            "concentration": dist.Gamma(3, 3).expand([4]),
        }
        p = {name: numpyro.sample(name, prior) for name, prior in priors.items()}
        below = dist.ImproperUniform(dist.constraints.less_than(1 - p["on_last"]), (), (4,))
        p["on_mean"] = numpyro.sample("on_mean", below)
        each = dist.Dirichlet(p["concentration"]).expand([self.clear.shape[1]])
        p["shares"] = numpyro.sample("shares", each)
        ladder = dist.Normal(p["log_noise"].mean() + LADDER, 0.75).log_prob(p["log_noise"])
        numpyro.factor("priors", ladder.sum() + dist.Normal(0.1, 0.3).log_prob(p["on_mean"]).sum())
        total, drift, diffusivity = self.evaluate(p)
        numpyro.factor("steps", total)
        numpyro.deterministic("wanted", jnp.stack([drift, diffusivity]))

    def sample(self, starts, warmup, draws):
        """The CPU seconds, without compilation, and (drift and diffusivity, chains, draws)."""
        seconds, chains = 0, []
        for index, start in enumerate(starts):
            kernel = NUTS(self.model, init_strategy=init_to_value(values=start))
            state = kernel.init(jax.random.key(index), warmup, model_args=(), model_kwargs={})
            advance = jax.jit(functools.partial(kernel.sample, model_args=(), model_kwargs={}))
            jax.block_until_ready(advance(advance(state)))
            began, states = time.process_time(), []
            for _ in range(warmup + draws):
                state = jax.block_until_ready(advance(state))
                states.append(state.z)
            seconds += time.process_time() - began
            named = jax.jit(kernel.postprocess_fn((), {}))
            chains.append([np.asarray(named(z)["wanted"]) for z in states[warmup:]])
        return seconds, np.moveaxis(chains, 2, 0)
