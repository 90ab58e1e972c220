"""Files that the programs themselves wrote read to the counts in their manifests."""

import numpy as np
import pandas as pd
import pytest

from cytobayes import calcium
from cytobayes.migration.io import read_positions


def entries(folder, figure):
    manifest = pd.read_csv(folder / "MANIFEST.tsv", sep="\t").dropna(subset=figure)
    assert len(manifest)
    return [(folder / entry.file, entry) for entry in manifest.itertuples()]


def test_real_tracker_exports_agree_with_their_manifest(real_data):
    for path, entry in entries(real_data / "migration/formats", "x_sum"):
        spots = read_positions(path)
        assert (len(spots), spots.x.sum()) == pytest.approx((entry.n_rows, entry.x_sum)), path
        assert np.isnan(entry.n_tracks) or spots.track.nunique() == entry.n_tracks, path


@pytest.mark.usefixtures("in_process")
def test_real_trace_exports_agree_with_their_manifest(real_data):
    pytest.importorskip("pynwb")
    for path, entry in entries(real_data / "calcium/formats", "trace_sd"):
        traces = calcium.read(path).traces
        assert traces.shape == (np.fmin(entry.n_accepted, entry.n_rois), entry.n_frames), path
        assert traces.std(axis=1).mean() == pytest.approx(entry.trace_sd, rel=1e-4), path
