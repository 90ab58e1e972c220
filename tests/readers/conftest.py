import pytest

from cytobayes.calcium import readers


@pytest.fixture
def in_process(monkeypatch):
    """Reads HDF5 and MATLAB files without the cost of starting a process for each."""
    monkeypatch.setattr(readers, "isolated", lambda reader, *arguments: reader(*arguments))
