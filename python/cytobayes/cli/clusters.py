"""The executor that `--dask` or `--mpi` asks for."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from cytobayes._runtime.extras import optional
from cytobayes.cli.options import Options


@contextmanager
def cluster(options: Options) -> Iterator[Executor | None]:
    if options.dask:
        where = "scheduler_file" if Path(options.dask).is_file() else "address"
        with optional("distributed", "dask").Client(**{where: options.dask}) as client:
            yield client.get_executor(pure=False)
    elif options.mpi:
        # With no other rank, mpi4py would quietly do all the work in a thread of this one.
        if optional("mpi4py.MPI", "mpi").COMM_WORLD.Get_size() == 1:
            raise ValueError(
                "--mpi found only one rank, so this process would do the whole fit alone. Start "
                "two or more with the mpiexec of the MPI library that mpi4py uses, or with "
                "srun --mpi=pmix (srun --mpi=list shows the choices); or leave out --mpi"
            )
        with optional("mpi4py.futures", "mpi").MPICommExecutor() as executor:
            if executor is not None:
                yield executor
        if executor is None:  # a worker rank, whose work is over by now
            raise SystemExit(0)
    else:
        yield None
