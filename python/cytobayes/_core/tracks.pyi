from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import Floats, Integers

from .migration import Law, Wound

GAITS: int
WANDER_SIZE: int
DRIFT_SIZE: int
FRAME_BYTES: int

class Steps:
    def __init__(
        self,
        lengths: Integers,
        velocity: Floats,
        bearing: Floats,
        distance: Floats,
        minutes: Floats,
        last_weight: Floats,
        precision: Floats,
        clear: Floats,
        least_fading: Floats,
        interval: float,
        /,
    ) -> None: ...

class Model:
    def __init__(
        self,
        brownian: bool,
        carried_sd: float,
        least_noise: float,
        least_seen: float,
        diffusivity: Floats,
        tight: bool,
        families: Sequence[tuple[Law, Sequence[Floats]]],
        hypotheses: Sequence[tuple[int, Floats, Floats, Floats, bool, bool]],
        /,
    ) -> None: ...

class Chain:
    def __init__(
        self, steps: Steps, model: Model, speed: float, seed: int, index: int, threads: int, /
    ) -> None: ...
    @property
    def sweeps(self) -> int: ...
    def run(self, warmup: int, until: int, seconds: float, /) -> Floats: ...
    def state(self) -> tuple[Any, ...]: ...
    def set_state(
        self,
        wander: ArrayLike,
        shares: ArrayLike,
        hypothesis: int,
        scores: ArrayLike,
        drift: ArrayLike,
        /,
    ) -> None: ...
    def log_likelihood(self) -> float: ...

class Geometry:
    def __init__(self, shape: str, normal: Floats, outline: Wound, /) -> None: ...
    def locate(self, places: Floats, /) -> tuple[Floats, Floats]: ...

class Cells:
    def __init__(
        self,
        steps: Steps,
        wander: Floats,
        drift: Floats,
        law: Law,
        parameters: Floats,
        least_noise: float,
        seed: int,
        threads: int,
        /,
    ) -> None: ...
    def gaits(self) -> Integers: ...
    def simulate(
        self, geometry: Geometry, starts: Floats, spreading: float, seed: int, /
    ) -> Floats: ...
