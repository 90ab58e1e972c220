"""The kinds of simulator, each of which becomes the core's one kind."""

import ctypes
import functools
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath, Floats, Integers, real_array, whole_number
from cytobayes._runtime.errors import SimulationError
from cytobayes._runtime.extras import optional

NUMBA_SIGNATURE = "int32(CPointer(float64), CPointer(float64), uint64, CPointer(float64))"

_Pointer: Any = ctypes.CFUNCTYPE(None).__base__  # of every ctypes function
_DOUBLES = ctypes.POINTER(ctypes.c_double)
_ARGUMENT_TYPES = (_DOUBLES, _DOUBLES, ctypes.c_uint64, _DOUBLES)

# From parameters, (simulations, parameters), and keys, to one output for each simulation.
BatchFunction = Callable[[Floats, Integers], Sequence[Any]]


@dataclass(frozen=True)
class Setting:
    """What a simulator is told when it is built, in the process that will run it."""

    model: str
    parameters: tuple[str, ...]
    shape: tuple[int, ...]  # of the observed data
    threads: int

    def signature(self) -> "_core.abc.Signature":
        return _core.abc.Signature(self.model, self.parameters)

    def failure(self, values: Floats, reason: str) -> SimulationError:
        named = dict(zip(self.parameters, values.tolist(), strict=True))
        return SimulationError(self.model, named, reason)

    def attempt(self, values: Floats, call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call a user's function, blaming `values` if it raises."""
        try:
            return call(*args, **kwargs)
        except Exception as error:
            raise self.failure(values, repr(error)) from error


class Simulator:
    """A subclass gives `in_core` if it runs without the GIL, and `in_python` if not."""

    needs_gil = False
    batch = 256

    def in_core(self, setting: Setting) -> "_core.abc.Simulator":
        return from_batches(self.in_python(setting), self.batch, math.prod(setting.shape), setting)

    def in_python(self, setting: Setting) -> BatchFunction:
        native = self.in_core(setting)

        def run(parameters: Floats, keys: Integers) -> Any:
            return native.simulate(parameters, keys, setting.threads).reshape(-1, *setting.shape)

        return run


def from_batches(
    function: BatchFunction, batch: int, outputs: int, setting: Setting
) -> "_core.abc.Simulator":
    def run(parameters: Floats, keys: Integers) -> Floats:
        table = np.empty((len(keys), outputs))
        for row, values, result in zip(table, parameters, function(parameters, keys), strict=True):
            flat = setting.attempt(values, np.asarray, result, float).ravel()
            if flat.size != outputs:
                raise setting.failure(values, f"it gave {flat.size} numbers for {outputs} observed")
            row[:] = flat
        return table

    return _core.abc.python_simulator(setting.signature(), outputs, batch, run)


@dataclass(frozen=True)
class Plain(Simulator):
    """`function(rng, **parameters)`, which returns one data set."""

    function: Callable[..., Any]
    needs_gil = True
    batch = 1

    def in_python(self, setting: Setting) -> BatchFunction:
        def run(values: Floats, key: int) -> Any:
            named = dict(zip(setting.parameters, values.tolist(), strict=True))
            return setting.attempt(values, self.function, np.random.default_rng(key), **named)

        return lambda parameters, keys: list(map(run, parameters, keys.tolist()))


@dataclass(frozen=True)
class Vectorised(Simulator):
    """`function(rng, **parameters)`, given up to `batch` values of each, returns a row for each."""

    function: Callable[..., Any]
    batch: int = 1024
    needs_gil = True

    def __post_init__(self) -> None:
        whole_number("batch", self.batch, least=1, most=2**20)

    def in_python(self, setting: Setting) -> BatchFunction:
        def call(parameters: Floats, key: int) -> Any:
            named = dict(zip(setting.parameters, parameters.T.copy(), strict=True))
            rows = self.function(np.random.default_rng(key), **named)
            if len(rows) != len(parameters):
                raise ValueError(f"it returned {len(rows)} rows for {len(parameters)} simulations")
            return rows

        def run(parameters: Floats, keys: Integers) -> Any:
            try:
                return call(parameters, keys[0])
            except Exception as error:
                for values, key in zip(parameters, keys, strict=True):  # find the one to blame
                    setting.attempt(values, call, values[None], key)
                raise setting.failure(parameters[0], f"its batch raised {error!r}") from error

        return run


class Compiled(Simulator):
    """`int f(const double* parameters, const double* data, uint64_t seed, double* out)`.

    `function` is a numba cfunc or a ctypes function. It runs on all threads without the GIL, and
    must return 1. `data` holds any constants that it needs.
    """

    def __init__(self, function: Any, data: ArrayLike = ()) -> None:
        pointer = getattr(function, "ctypes", function)
        if not isinstance(pointer, _Pointer) or not pointer:
            raise ValueError(f"function is {function!r}, but must be a cfunc or a ctypes function")
        declared = pointer.restype, tuple(pointer.argtypes or _ARGUMENT_TYPES)
        if declared != (ctypes.c_int, _ARGUMENT_TYPES):
            raise ValueError(f"function must have the signature {NUMBA_SIGNATURE}")
        self._function, self._pointer = function, pointer
        self._data = real_array("data", data, missing=True, infinite=True)
        self._error: Any = None
        self._origin: tuple[str, str] | None = None

    @classmethod
    def from_library(cls, path: FilePath, symbol: str, data: ArrayLike = ()) -> Self:
        """A function in a shared library, such as one that CYTOBAYES_SIMULATOR exports."""
        library = ctypes.CDLL(os.fspath(path))
        if not hasattr(library, symbol):
            raise ValueError(f"symbol {symbol!r} is not in {path}")
        simulator = cls(library[symbol], data)
        simulator._error = getattr(library, f"{symbol}_error", None)
        simulator._origin = os.fspath(path), symbol
        return simulator

    def in_core(self, setting: Setting) -> "_core.abc.Simulator":
        function, error = (
            ctypes.cast(pointer, ctypes.c_void_p).value or 0
            for pointer in (self._pointer, self._error)
        )
        outputs = math.prod(setting.shape)
        return _core.abc.function_simulator(
            setting.signature(), outputs, function, error, self._data
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """An address means nothing to another process, which loads or compiles its own."""
        if self._origin:
            return Compiled.from_library, (*self._origin, self._data)
        if hasattr(self._function, "__wrapped__"):
            import cloudpickle

            compiler = self._function._compiler  # numba has no public way to ask for these
            options = {
                **compiler.targetoptions,
                "locals": compiler.locals,
                "pipeline_class": compiler.pipeline_class,
            }
            source = cloudpickle.dumps((self._function.__wrapped__, options))
            return _recompiled, (source, self._data)
        raise ValueError("a bare ctypes function cannot reach a worker: use Compiled.from_library")


def _recompiled(source: bytes, data: Floats) -> Compiled:
    return Compiled(_cfunc(source), data)


@functools.lru_cache(maxsize=32)
def _cfunc(source: bytes) -> Any:
    import cloudpickle

    function, options = cloudpickle.loads(source)
    return optional("numba", "numba").cfunc(NUMBA_SIGNATURE, **options)(function)


@dataclass(frozen=True)
class Scored(Simulator):
    """A simulator followed by the user's own Python function of its output."""

    simulator: Simulator
    score: Callable[[Any], Any]
    outputs: int
    needs_gil = True

    def in_core(self, setting: Setting) -> "_core.abc.Simulator":
        simulate = self.simulator.in_python(setting)

        def run(parameters: Floats, keys: Integers) -> list[Any]:
            results = zip(parameters, simulate(parameters, keys), strict=True)
            return [setting.attempt(values, self.score, result) for values, result in results]

        return from_batches(run, self.simulator.batch, self.outputs, setting)


def as_simulator(given: Any) -> Simulator:
    if isinstance(given, Simulator):
        return given
    if hasattr(given, "ctypes") or isinstance(given, _Pointer):
        return Compiled(given)
    if callable(given):
        return Plain(given)
    raise ValueError(f"simulator is {given!r}, but must be a function")
