import pytest

from cytobayes.calcium import io


@pytest.fixture
def in_process(monkeypatch):
    """Reads HDF5 and MATLAB files without the cost of starting a process for each."""
    monkeypatch.setattr(io, "isolated", lambda reader, *arguments: reader(*arguments))
