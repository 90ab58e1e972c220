from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from cytobayes._runtime.arguments import Floats, Integers

LOGIT_REACH: float
MOST_DIMENSIONS: int

class Signature:
    def __init__(self, model: str, parameters: Sequence[str], /) -> None: ...

class Simulator:
    @property
    def outputs(self) -> int: ...
    def simulate(self, parameters: Floats, keys: Integers, threads: int, /) -> Floats: ...

class Mixture:
    def __init__(
        self, centres: Floats, weights: Floats, cholesky: Floats, wide_share: float, /
    ) -> None: ...
    def log_density(self, points: Floats, out: Floats, threads: int, /) -> None: ...

class Proposal:
    def __init__(self, chances: Sequence[float], mixtures: Sequence[Mixture], /) -> None: ...
    def draw(self, seed: int, out: Floats, threads: int, /) -> bool: ...

class Network:
    def __init__(
        self, centre: Floats, scale: Floats, reach: float, layers: Sequence[Sequence[Floats]], /
    ) -> None: ...
    def apply(self, inputs: Floats, out: Floats, threads: int, /) -> None: ...

class Metric:
    def __init__(self, observed: Floats, euclidean: bool, network: Network | None, /) -> None: ...

class Model:
    def __init__(
        self, simulator: Simulator, priors: Sequence[Floats], probability: float, /
    ) -> None: ...

class Share:
    def __init__(
        self,
        seed: int,
        stage: int,
        begin: int,
        end: int,
        wanted: int,
        seconds: float,
        threads: int,
        /,
    ) -> None: ...

def python_simulator(
    signature: Signature,
    outputs: int,
    batch: int,
    function: Callable[[Floats, Integers], NDArray[Any]],
    /,
) -> Simulator: ...
def function_simulator(
    signature: Signature, outputs: int, function: int, error: int, data: Floats, /
) -> Simulator: ...
def prior_values(knots: Floats, quantiles: ArrayLike, /) -> Floats: ...
def block_size(models: Sequence[Model], /) -> int: ...
def run_share(
    models: Sequence[Model],
    proposal: Proposal,
    metric: Metric | None,
    tolerance: float,
    share: Share,
    /,
) -> tuple[int, Integers, Integers, Floats, Floats, Floats]: ...
