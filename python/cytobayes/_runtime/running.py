"""The driver of every fit: threads, executor, progress, checkpoint and Ctrl-C."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, cast

from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.checkpoints import Checkpoint, Interrupted, Owner
from cytobayes._runtime.progress import Progress
from cytobayes._runtime.tasks import Job, K, Stoppable, Tasks
from cytobayes._runtime.threads import resolve_threads

T = TypeVar("T")


@dataclass
class Run:
    """What all the stages of one call share."""

    checkpoint: Checkpoint
    threads: int | None  # as given, since each worker has its own default
    executor: Executor | None
    progress: Progress
    numbers: Iterator[int] = field(default_factory=itertools.count)

    @classmethod
    def within(cls, job: Job, seed: int) -> Self:
        """A run that is one task of another."""
        return cls(Checkpoint(None, Owner(""), {}, seed), job.threads, None, Stoppable(job))

    @property
    def seed(self) -> int:
        return self.checkpoint.seed

    def step(self, compute: Callable[[int], T]) -> T:
        """The next step's result, perhaps from the checkpoint. Its number keys its streams."""
        number = next(self.numbers)
        if str(number) not in self.checkpoint.steps:
            self.checkpoint.put(str(number), compute(number))
        return cast(T, self.checkpoint.steps[str(number)])

    def spread(
        self,
        function: Callable[..., T],
        arguments: Mapping[K, tuple[Any, ...]],
        keep: Callable[[K, T], None],
        work: Callable[[K], int] = lambda key: 1,
    ) -> None:
        """Call `function(job, *each)` in parallel, and `keep` each result as it comes.

        After Ctrl-C or a failure too, what is finished is kept. Each task moves the bar by `work`.
        """
        done = self.progress.done
        tasks = Tasks[K, T](self.executor, self.threads, at_once=max(len(arguments), 1))
        try:
            with tasks:
                for key, each in arguments.items():
                    tasks.submit(key, function, *each)
                while tasks:
                    if finished := tasks.wait():
                        keep(*finished)
                        done += work(finished[0])
                    self.progress.reach(done + tasks.under_way())
        finally:
            for finished in tasks.unclaimed():
                keep(*finished)


def drive(
    compute: Callable[[Run], T],
    owner: Owner,
    inputs: Mapping[str, Any],
    seed: int | None,
    threads: int | None,
    executor: Executor | None,
    checkpoint: FilePath | None,
    progress: bool | None,
    replay: Callable[[Run], None] = lambda run: None,
) -> T:
    """The result of `compute`, under the options that every fit takes.

    `inputs` is all but the seed that it depends on. `replay` may refuse the checkpoint.
    """
    resolve_threads(threads)
    if executor is not None and not hasattr(executor, "submit"):
        raise ValueError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    saved = Checkpoint(checkpoint, owner, inputs, seed)
    try:
        with Progress(progress) as bar:
            run = Run(saved, threads, executor, bar)
            replay(run)
            if saved.result is None:
                saved.result = compute(run)
                if checkpoint is not None:
                    saved.save(checkpoint)
    except KeyboardInterrupt:
        raise Interrupted(saved) from None
    return cast(T, saved.result)
