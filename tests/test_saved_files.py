import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cytobayes
from cytobayes import migration
from cytobayes._runtime import storage

FIXTURES = Path(__file__).with_name("fixtures")
SAVED = sorted(FIXTURES.glob("*.cytobayes"))
FIT = FIXTURES / "format-1-migration-fit.cytobayes"


def contents(result):
    arrays = []
    return storage.encode(result, arrays), [(a.dtype, a.shape, a.tobytes()) for a in arrays]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_saved_file_opens_prints_pickles_and_saves_again_whole(path, tmp_path):
    result = cytobayes.load(path)
    assert "<p>" in result._repr_html_() or "<table>" in result._repr_html_()
    assert not result.to_pandas().empty
    result.save(tmp_path / "again")
    for copy in (cytobayes.load(tmp_path / "again"), pickle.loads(pickle.dumps(result))):
        assert (contents(copy), str(copy)) == (contents(result), str(result))


def test_a_fit_holds_its_data_settings_seed_and_version():
    fit = cytobayes.load(FIT)
    assert fit.animals[0].distances[:3].tolist() == [40, 60, 90]
    assert (fit.settings["particles"], fit.seed, fit.version) == (30, 1, "0.1.0")
    assert fit.posteriors["full"].priors["b_out"].bounds == (0, 1)


def test_a_saved_checkpoint_resumes(tmp_path):
    fit, path = (
        cytobayes.load(FIT),
        shutil.copy(FIXTURES / "format-1-migration.checkpoint", tmp_path),
    )
    with pytest.raises(ValueError, match="unfinished checkpoint"):
        cytobayes.load(path)
    options = {"priors": {"b_out": (0, 1)}, "method": "paper", "particles": 30, "checkpoint": path}
    resumed = migration.fit(fit.animals, **options)
    assert (resumed.generations[:2], len(resumed.generations)) == (fit.generations[:2], 4)


@settings(max_examples=200)
@given(
    path=st.sampled_from(sorted(FIXTURES.iterdir())),
    place=st.floats(0, 1, exclude_max=True),
    byte=st.integers(0, 255),
    cut=st.booleans(),
)
def test_a_damaged_file_is_refused_or_read_whole(tmp_path, path, place, byte, cut):
    data, load = path.read_bytes(), cytobayes.load if path in SAVED else storage.read
    at = int(place * len(data))
    (tmp_path / "damaged").write_bytes(data[:at] + (b"" if cut else bytes([byte]) + data[at + 1 :]))
    try:
        outcome = contents(load(tmp_path / "damaged")) == contents(load(path))
    except ValueError as refusal:
        outcome = "is damaged" in str(refusal)
    assert outcome


def test_saving_replaces_only_an_ordinary_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(ValueError, match="name a file"):
        cytobayes.load(FIT).save(pipe)
    assert pipe.is_fifo()


def write(path, content, version=1, array=None):
    with zipfile.ZipFile(path, "w") as archive:
        manifest = {"format": version, "cytobayes": "9.0", "content": content}
        archive.writestr("manifest.json", json.dumps(manifest))
        with archive.open("0.npy", "w") as member:
            np.save(member, array)
    return path


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ValueError, match="format 2, from cytobayes 9.0: upgrade"):
        cytobayes.load(write(tmp_path / "file", None, version=2))


@pytest.mark.parametrize("content", [{"array": 0}, {"kind": "os.system", "fields": {}}])
def test_a_file_cannot_name_code_to_run(tmp_path, content):
    with pytest.raises(ValueError, match="not a cytobayes file"):
        cytobayes.load(write(tmp_path / "file", content, array=np.array([print])))
