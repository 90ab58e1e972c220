"""Inside the calcium sampler: its mixing beside plain Gibbs, and the time of each step."""

import functools

import numpy as np
from scipy.signal import lfilter

import calcium_peers as peers
from arithmetic import peak_multiplies
from cytobayes import _core, calcium, kernels
from cytobayes.calcium.prepare.window import prepare_window
from cytobayes.calcium.sampling.start import first_state
from cytobayes.stats.convergence import effective_draws, rhat
from timing import fastest, show, timed

FILTER_MULTIPLIES = 33  # for one neuron and frame, fused or not, as the source asks for them


def mixing_row(state_noise, neurons=32, frames=300, decay=0.9, noise=0.4, chance=0.04, sweeps=1000):
    """Both samplers target one posterior: of the spikes, with every parameter known."""
    rng = np.random.default_rng(0)
    jumps = (rng.random((neurons, frames)) < chance) + rng.normal(0, state_noise, (neurons, frames))
    traces = lfilter([1], [1, -decay], jumps) + rng.normal(0, noise, jumps.shape)
    traits = np.log([noise, 1 / noise, -1 / np.log(decay), 1e-9, state_noise / noise, 1e-9])
    fixed = np.column_stack([traits, np.zeros(6)])
    model = kernels.CalciumModel(traces, fixed, fixed, start_sd=state_noise / noise, baseline_sd=0)
    starts = rng.random((4, neurons, frames)) < chance

    def ours(start, seed):
        state = kernels.CalciumState(
            start,
            np.tile(traits[:, None], neurons),
            traits,
            np.zeros(6),
            [1],
            [1],
            np.full((2, neurons), chance),
            np.zeros((neurons, frames)),
        )
        sampler, draws = _core.calcium.Sampler(model.checked(), state.checked(), seed, [], 1), []
        for _ in range(sweeps // 5):
            sampler.update(["spikes"] * 5)
            draws.append(sampler.state()["spikes"])
        return draws

    def plain(start, seed, sweeps=sweeps):
        settings = decay, noise, state_noise, chance, sweeps, 5
        return peers.plain_gibbs(
            np.random.Generator(np.random.SFC64(seed)), traces, start.copy(), *settings
        )

    plain(starts[0], 0, 5)
    row, unsure = [state_noise], None
    for sampler in (ours, plain):
        seconds, draws = timed(list, map(sampler, starts, range(4)))
        kept = np.moveaxis(np.array(draws)[:, sweeps // 25 :], (0, 1), (2, 3))
        if unsure is None:
            unsure = np.abs(kept.mean(axis=(2, 3)) - 0.5) < 0.4
        # A spike that no chain ever changes has given one draw, however constant it looks.
        moves = np.ptp(kept[unsure].astype(int), axis=(1, 2)) > 0
        sizes = np.where(moves, effective_draws(kept[unsure]), 1)
        row += [
            float(np.median(sizes) / seconds),
            f"{np.mean(moves & (rhat(kept[unsure]) < 1.1)):.0%}",
        ]
    return [*row, row[1] / row[3]]


def mixing():
    header = "state noise", "ours, ESS/s", "mixed", "plain Gibbs, ESS/s", "mixed", "ratio"
    show("Uncertain spikes of 32 neurons × 300 frames", header, map(mixing_row, (0.05, 0.15, 0.3)))


def steps(neurons=128, frames=300, repeats=40):
    recording = calcium.simulate(neurons, frames, ensembles=6, events_per_s=0.5, seed=1)
    problem = prepare_window(
        recording.traces, recording.locations, None, 10, calcium.Priors(), ensembles=True
    )
    state = first_state(problem, np.random.default_rng(0)).checked()
    targets, columns = [name for name in _core.targets() if name != "baseline"], []
    usual = _core.target
    for target in targets:
        _core.use(target)
        sampler = _core.calcium.Sampler(problem.model.checked(), state, 1, [], 1)
        sampler.run(250, 5, 250, 60)
        jobs = {"one filter pass": sampler.log_likelihoods}
        jobs |= {
            name: functools.partial(sampler.update, [name])
            for name in kernels.calcium_steps(problem.model)
        }
        columns.append(
            {
                name: fastest(lambda job=job: [job() for _ in range(repeats)])[0] / repeats * 1e6
                for name, job in jobs.items()
            }
        )
    _core.use(usual)
    rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
    peaks = list(map(peak_multiplies, targets))
    shares = FILTER_MULTIPLIES * neurons * frames * 1e6 / np.multiply(rows[0][1:], peaks)
    rows.append(
        ("the filter's share of the peak rate of multiplies", *(f"{x:.0%}" for x in shares))
    )
    show(f"Microseconds for one step, {neurons} × {frames}", ("step", *targets), rows)


def main():
    mixing(), steps()


if __name__ == "__main__":
    main()
