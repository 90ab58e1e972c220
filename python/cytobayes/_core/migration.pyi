from collections.abc import Sequence
from typing import overload

from cytobayes._runtime.arguments import Floats, Integers

from .abc import Signature, Simulator

MOST_STATES: int
LAW_STRIDE: int

class Law:
    def __init__(self, signature: Signature, states: Sequence[float], function: int, /) -> None: ...

class Wound:
    @overload
    def __init__(self, dimensions: int, reflecting: bool, /) -> None: ...
    @overload
    def __init__(self, planes: Floats, halfway: float, /) -> None: ...

class Design:
    def __init__(
        self,
        wounds: Sequence[Wound],
        snapshot_wounds: Integers,
        steps: Integers,
        dt: Floats,
        start: Floats,
        origins: Floats,
        choices: Integers,
        lifetimes: Integers,
        sightings: Integers,
        tracked: bool,
        edges: Floats,
        rows: int,
        moments: bool,
        /,
    ) -> None: ...

def simulator(law: Law, design: Design, /) -> Simulator: ...
def simulate_paths(
    law: Law,
    wound: Wound,
    start: Floats,
    steps: Integers,
    dt: Floats,
    parameters: Floats,
    seed: int,
    out: Floats,
    done: int,
    seconds: float,
    threads: int,
    /,
) -> int: ...
def histograms(values: Floats, edges: Floats, out: Floats, threads: int) -> None: ...
def cha_srihari(sets: Floats, observed: Floats, out: Floats, threads: int, /) -> None: ...
