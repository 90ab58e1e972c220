"""Fits the migration models to observations."""

from concurrent.futures import Executor
from typing import Unpack

from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.running import drive
from cytobayes.migration.engines import engine_for
from cytobayes.migration.observations import Animals, animal_names, as_animals
from cytobayes.migration.options import Options, lists_options, with_defaults
from cytobayes.migration.results import Fit


@lists_options()
def fit(
    cells: Animals,
    *,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Fit:
    """Choose between models of migration, and estimate their parameters.

    `cells` is one animal's observations, or a list or dict of several. Several give the values of
    their population, with `spread` and `by_animal`.
    """
    engine = engine_for(as_animals("cells", cells), with_defaults(options))
    running = seed, threads, executor, checkpoint, progress
    names = animal_names(cells)
    return drive(lambda run: engine.fit([names], run)[0], engine.owner, engine.inputs, *running)
