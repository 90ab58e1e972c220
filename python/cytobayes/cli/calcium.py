"""`cytobayes calcium ...`"""

import functools
import zipfile
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from cytobayes.cli import report_files
from cytobayes.cli.console import say
from cytobayes.cli.options import (
    Commands,
    Options,
    Parser,
    add_command,
    add_group,
    add_output_options,
    add_run_options,
    flag,
    prior,
)
from cytobayes.cli.output import output_file
from cytobayes.cli.running import run_and_report

_BUDGET = {
    "chains": "how many to run",
    "warmup": "sweeps of each chain that are left out",
    "min_sweeps": "sweeps of each chain before the first look at the diagnostics",
    "max_sweeps": "sweeps of each chain after which it stops, converged or not",
}
_SCENE = {
    "neurons": (int, "how many"),
    "frames": (int, "how many"),
    "ensembles": (int, "how many"),
    "rate_hz": (float, "frames per second"),
    "events_per_s": (float, "a neuron's mean firing rate"),
    "noise": (float, "s.d., relative to a spike's height"),
    "decay_s": (float, "the calcium's time constant"),
    "seed": (int, "gives the same recording again"),
}


def add_commands(commands: Commands) -> None:
    example = "calcium fit suite2p/plane0 --window 300 --out results"
    group = add_group(commands, "calcium", "Spikes and ensembles from calcium traces.", example)
    parser = add_command(group, "fit", fit, example)
    _add_fit_options(parser)
    parser.add_argument(
        "--window", nargs="+", metavar="FRAMES", help="a length, or ranges such as 0:300 600:900"
    )
    parser.add_argument("--no-locations", action="store_true", help="ignore the file's locations")

    example = "calcium deconvolve traces.csv --rate-hz 30 --out results"
    _add_fit_options(add_command(group, "deconvolve", deconvolve, example))

    parser = add_command(group, "simulate", simulate, "calcium simulate --out simulated.npz")
    for name, (kind, meaning) in _SCENE.items():
        parser.add_argument(flag(name), type=kind, help=meaning)
    add_output_options(parser, "FILE.npz")


def _add_fit_options(parser: Parser) -> None:
    parser.add_argument("path", type=Path, help="a file or folder of traces")
    parser.add_argument("--rate-hz", type=float, help="frames per second, if the file lacks it")
    parser.add_argument("--series", help="which traces, where the file holds several sets")
    parser.add_argument("--poster", action="store_true", help="use the poster's plain model")
    parser.add_argument(
        "--prior",
        type=prior,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="fix a value or give its 95%% range, as in rise_s=0 or decay_s=0.5:2 (repeatable)",
    )
    for name, meaning in _BUDGET.items():
        parser.add_argument(flag(name), type=int, metavar="N", help=meaning)
    add_run_options(parser)


def fit(options: Options) -> None:
    """Infer spikes, and the ensembles of neurons that fire together."""
    from cytobayes import calcium

    window = _window(options.window)
    recording, settings = _read(options)
    if options.no_locations:
        recording = replace(recording, locations=None)
    compute = functools.partial(calcium.fit, recording, window=window, **settings)
    run_and_report(options, compute, report_files.CALCIUM_FIT)


def deconvolve(options: Options) -> None:
    """Infer spikes and denoised calcium, without ensembles."""
    from cytobayes import calcium

    recording, settings = _read(options)
    compute = functools.partial(calcium.deconvolve, recording, **settings)
    run_and_report(options, compute, report_files.DECONVOLUTION)


def simulate(options: Options) -> None:
    """Write a simulated recording, with its true spikes and ensembles."""
    from cytobayes import calcium

    if options.out.suffix != ".npz":
        raise ValueError(f"--out must end in .npz, not be {options.out}")
    given = {name: value for name in _SCENE if (value := getattr(options, name)) is not None}
    with output_file(options, _is_simulated) as file:
        simulation = calcium.simulate(**given)
        np.savez(file, **vars(simulation))
    say(f"{simulation}\n\nWrote {options.out}")


def _is_simulated(path: Path) -> bool:
    from cytobayes.calcium import Simulation

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return set(archive.namelist()) == {f"{field.name}.npy" for field in fields(Simulation)}
    return False


def _read(options: Options) -> tuple[Any, dict[str, Any]]:
    from cytobayes import calcium
    from cytobayes.calcium.priors import resolve_priors

    plain = vars(calcium.Priors.poster()) if options.poster else {}
    priors = resolve_priors(plain | dict(options.prior))
    recording = calcium.read(options.path, series=options.series)
    if options.rate_hz is None and recording.rate_hz is None:
        raise ValueError(f"{options.path} does not give its frame rate: add --rate-hz")
    budget = {name: getattr(options, name) for name in _BUDGET}
    return recording, {"rate_hz": options.rate_hz, "priors": priors, **budget}


def _window(words: list[str] | None) -> Any:
    if words is None:
        return None
    try:
        if len(words) == 1 and ":" not in words[0]:
            return int(words[0])
        return [(int(start), int(stop)) for start, stop in (word.split(":") for word in words)]
    except ValueError:
        found = " ".join(words)
        raise ValueError(f"--window must be like 300, or like 0:300 600:900, not {found}") from None
