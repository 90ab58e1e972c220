"""The one place that hands work to an executor, or to this process's threads."""

import functools
import queue
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from cytobayes._runtime.progress import SLICE_SECONDS, Progress
from cytobayes._runtime.threads import resolve_threads

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


@dataclass
class Job:
    """A task's first argument. Only a task in the driving process is heard, or asked to stop."""

    threads: int
    done: int = 0  # in the units of the progress bar
    stopping: bool = False


class Stoppable(Progress):
    """For a whole run inside a task. It shows nothing, and ends the run when the job is to stop."""

    def __init__(self, job: Job) -> None:
        super().__init__(shown=False)
        self._job = job

    def reach(self, done: int) -> None:
        if self._job.stopping:
            raise CancelledError


class Shared(Generic[T]):
    """What many tasks need, pickled once and by cloudpickle, which can send a lambda."""

    def __init__(self, value: T) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)

    @functools.cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        return bytes(cloudpickle.dumps(self.value))


@functools.lru_cache(maxsize=4)
def _unpickled(pickled: bytes) -> Shared[Any]:
    import cloudpickle

    return Shared(cloudpickle.loads(pickled))


class Tasks(Generic[K, T]):
    """Tasks in flight. Leaving the block cancels those that wait, and stops those that run here.

    With no executor, `threads` are divided among as many as `at_once` tasks.
    """

    def __init__(self, executor: Executor | None, threads: int | None, at_once: int = 1) -> None:
        self._local, self._threads = executor is None, threads
        if executor is None:
            threads = resolve_threads(threads)
            executor, self._threads = ThreadPoolExecutor(threads), max(threads // at_once, 1)
        self._executor = executor
        self._pending: dict[Future[T], K] = {}
        self._jobs: dict[K, Job] = {}
        self._finished: queue.SimpleQueue[Future[T]] = queue.SimpleQueue()

    def __len__(self) -> int:
        return len(self._pending)

    def submit(self, key: K, function: Callable[..., T], *arguments: Any) -> None:
        """Have `function(job, *arguments)` called."""
        if self._local:
            self._jobs[key] = job = Job(resolve_threads(self._threads))
            future = self._executor.submit(function, job, *arguments)
        else:
            future = self._executor.submit(_on_a_worker, self._threads, function, *arguments)
        self._pending[future] = key
        future.add_done_callback(self._finished.put)

    def wait(self) -> tuple[K, T] | None:
        """The next to finish, or None after a moment. A task's failure is raised here."""
        with suppress(queue.Empty):
            future = self._finished.get(timeout=SLICE_SECONDS)
            key = self._pending.pop(future)
            self._jobs.pop(key, None)
            return key, future.result()
        return None

    def under_way(self) -> int:
        """How much the unfinished tasks say that they have done."""
        return sum(job.done for job in self._jobs.values())

    def unclaimed(self) -> Iterator[tuple[K, T]]:
        """After the block has been left early, the results that there are all the same."""
        for future, key in self._pending.items():
            if future.done() and not future.cancelled() and future.exception() is None:
                yield key, future.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        for future in self._pending:
            future.cancel()
        for job in self._jobs.values():
            job.stopping = True
        if self._local:
            self._executor.shutdown()


def _on_a_worker(threads: int | None, function: Callable[..., T], *arguments: Any) -> T:
    return function(Job(resolve_threads(threads)), *arguments)
