import dataclasses
import hashlib
import json
import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cytobayes
from cytobayes import abc, calcium, migration
from cytobayes._runtime import storage
from cytobayes._runtime.checkpoints import Owner
from cytobayes._runtime.storage import schema
from cytobayes.abc.smc import inference
from cytobayes.calcium.sampling import schedule
from documented import documented

FIXTURES = Path(__file__).with_name("fixtures")
SAVED = sorted([*FIXTURES.glob("*.cytobayes"), *FIXTURES.glob("*finished.checkpoint")])
FIT = FIXTURES / "format-1-migration-fit.cytobayes"
PRIVATE = inference.OWNER.records | schedule.OWNER.records
# Recorded by the release that wrote format 1.
ATTRIBUTES = json.loads((FIXTURES / "format-1-attributes.json").read_bytes())


def contents(result):
    arrays = []
    return storage.encode(result, arrays, PRIVATE), [
        (a.dtype, a.shape, a.tobytes()) for a in arrays
    ]


def assert_alike(found, expected, where=""):
    if isinstance(expected, dict):
        assert list(found) == list(expected), where
        for name in expected:
            assert_alike(found[name], expected[name], f"{where}.{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair, where)
    elif isinstance(expected, float):  # an optimiser finds the MAP, and only so closely
        assert found == pytest.approx(expected, rel=1e-3 if ".map." in where else 1e-6), where
    else:
        assert (type(found), found) == (type(expected), expected), where


def test_the_fixtures_of_released_formats_are_frozen():
    lines = (FIXTURES / "SHA256SUMS").read_text().splitlines()
    found = {path.name: hashlib.sha256(path.read_bytes()) for path in FIXTURES.glob("format-*")}
    assert sorted(lines) == sorted(f"{sha.hexdigest()}  {name}" for name, sha in found.items())


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_an_old_file_gives_each_documented_attribute_the_value_that_it_gave_then(path):
    assert_alike(documented(cytobayes.load(path)), ATTRIBUTES[path.name])


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_an_old_file_reports(path, tmp_path):
    result = cytobayes.load(path)
    if type(result) in (abc.Fit, migration.Observations):
        assert not hasattr(result, "report")
    else:
        assert result.report().write(tmp_path).stat().st_size > 1000


def test_verdicts_are_kept_and_not_judged_again(tmp_path, monkeypatch):
    spikes = calcium.deconvolve(calcium.simulate(3, 50, seed=1), seed=1)
    spikes.save(tmp_path / "spikes")
    monkeypatch.setattr("cytobayes.calcium.sampling.convergence.LEAST_ESS", 1e9)
    assert not calcium.deconvolve(calcium.simulate(3, 50, seed=1), max_sweeps=40).converged
    assert cytobayes.load(tmp_path / "spikes").converged


@pytest.mark.parametrize("name", schema.KINDS)
def test_the_schema_leaves_out_no_field_of_a_result(name):
    kind = schema.KINDS[name]
    fields = [field.name for field in dataclasses.fields(pkgutil.resolve_name(kind.home))]
    assert list(kind.fields) == (fields if name != "calcium.Priors" else [])


def test_each_earlier_format_has_a_migration_and_fixtures():
    for version in range(1, schema.FORMAT):
        assert version in storage._MIGRATIONS
        assert list(FIXTURES.glob(f"format-{version}-*.cytobayes"))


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


def test_an_old_finished_checkpoint_answers_its_call_whatever_the_sampler(tmp_path, monkeypatch):
    monkeypatch.setattr("cytobayes.abc.smc.inference.OWNER", Owner("abc 99"))
    fit = cytobayes.load(old := FIXTURES / "format-1-migration-finished.checkpoint")
    options = {"priors": {"b_out": (0, 1)}, "method": "paper", "particles": 30}
    again = migration.fit(fit.animals, **options, checkpoint=shutil.copy(old, tmp_path))
    assert contents(again) == contents(fit)


@pytest.mark.parametrize(
    ("name", "remedy"), [("abc", "version of cytobayes"), ("abc-finished", "cytobayes.load opens")]
)
def test_an_old_checkpoint_that_cannot_vouch_for_its_simulator_is_refused(tmp_path, name, remedy):
    old = FIXTURES / f"format-1-{name}.checkpoint"
    model = abc.Model("m", lambda rng, a: rng.normal(a), {"a": (0, 1)})
    options = {"distance": "euclidean", "tolerances": [1, 0.5], "particles": 20}
    with pytest.raises(ValueError, match=f"another sampler.*{remedy}"):
        abc.fit(model, 0.5, **options, checkpoint=shutil.copy(old, tmp_path))
    assert (tmp_path / old.name).read_bytes() == old.read_bytes()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A result of 80 MB, and its file."""
    small = cytobayes.load(FIXTURES / "format-1-calcium-deconvolution.cytobayes")
    values = np.random.default_rng(0).random((len(small.names), 2_000_000 // len(small.names)))
    names = "traces", "spike_probability", "activity", "calcium", "calcium_sd"
    arrays = dict.fromkeys(names, values) | {"baseline": np.asfortranarray(values, np.float32)}
    result, path = dataclasses.replace(small, **arrays), tmp_path_factory.mktemp("large") / "fit"
    result.save(path)
    return result, path


def test_large_arrays_are_mapped_and_aligned_and_changing_them_spares_the_file(large):
    result, path = large
    tracemalloc.start()
    opened = cytobayes.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.activity.nbytes / 2
    assert opened.activity.ctypes.data % 64 == opened.baseline.ctypes.data % 64 == 0
    assert contents(opened) == contents(result)
    opened.activity[:] = 0
    assert contents(cytobayes.load(path)) == contents(result)


def test_a_mapped_result_can_be_saved_over_its_own_file(large, tmp_path):
    opened = cytobayes.load(path := shutil.copy(large[1], tmp_path))
    opened.save(path)
    assert contents(opened) == contents(cytobayes.load(path)) == contents(large[0])


def test_a_changed_byte_in_a_mapped_array_is_found(large, tmp_path):
    data = bytearray(large[1].read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "damaged").write_bytes(data)
    with pytest.raises(ValueError, match="is damaged"):
        cytobayes.load(tmp_path / "damaged")


UNDER_A_CAP = """
import resource, sys, cytobayes, cytobayes.calcium.results
held = 1024 * int(open("/proc/self/status").read().split("VmData:")[1].split()[0])
resource.setrlimit(resource.RLIMIT_DATA, (held + 20_000_000,) * 2)
print(cytobayes.load(sys.argv[1]).activity.sum())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_file_larger_than_the_memory_left_opens(large):
    printed = subprocess.check_output([sys.executable, "-c", UNDER_A_CAP, large[1]])
    assert float(printed) == pytest.approx(large[0].activity.sum())


@settings(max_examples=200)
@given(
    path=st.sampled_from(sorted(FIXTURES.glob("format-*.c*"))),
    place=st.floats(0, 1, exclude_max=True),
    byte=st.integers(0, 255),
    cut=st.booleans(),
)
def test_a_damaged_file_is_refused_or_read_whole(tmp_path, path, place, byte, cut):
    def load(path):
        return storage.restore(path, storage.read(path), PRIVATE)

    data = path.read_bytes()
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
    with pytest.raises(ValueError, match="format 3, from cytobayes 9.0: upgrade"):
        cytobayes.load(write(tmp_path / "file", None, version=3))


@pytest.mark.parametrize("content", [{"array": 0}, {"kind": "os.system", "fields": {}}])
def test_a_file_cannot_name_code_to_run(tmp_path, content):
    with pytest.raises(ValueError, match="not a cytobayes file"):
        cytobayes.load(write(tmp_path / "file", content, array=np.array([print])))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"knots": {"array": 0}}, "has the fields"),
        ({"knots": {"array": 0}, "description": 1}, "description of its abc.Prior"),
        ({"knots": [0, 1], "description": ""}, "knots of its abc.Prior"),
    ],
)
def test_a_file_that_breaks_the_schema_is_refused_by_field(tmp_path, fields, cause):
    path = write(tmp_path / "file", {"kind": "abc.Prior", "fields": fields}, 2, np.arange(2.0))
    with pytest.raises(ValueError, match=cause):
        cytobayes.load(path)


def test_arrays_of_one_result_must_agree_in_length(tmp_path):
    posterior = cytobayes.load(FIT).posterior()
    dataclasses.replace(posterior, weights=posterior.weights[1:]).save(tmp_path / "file")
    with pytest.raises(ValueError, match="weights of its abc.Posterior has the wrong"):
        cytobayes.load(tmp_path / "file")
