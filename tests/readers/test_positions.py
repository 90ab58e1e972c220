"""Each tracker's export gives the same spots, and units are converted or asked for."""

import numpy as np
import pandas as pd
import pytest

from cytobayes.migration.io import read_positions, read_sightings
from readers import samples
from readers.samples import SPOTS

TRACKMATE = "LABEL,TRACK_ID,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME"
TRACKMATE_NOTES = "\nLabel,Track ID,X,Y,Z,T,Frame" * 2 + "\n,,(micron),(micron),(micron),(sec),"
TRACKMATE_ROW = "ID1,{track},{x},{y},0.0,{seconds},{frame}"
IMARIS = "\nPosition\n ====== \nPosition X,Position Y,Unit,Category,Collection,{},TrackID,"
MTRACKJ = "Nr,TID,PID,x [micron],y [micron],t [sec]"

# header, row, the times read, their unit, the unit of length
EXPORTS = {
    "TrackMate 7": (TRACKMATE + TRACKMATE_NOTES, TRACKMATE_ROW, SPOTS.frame * 30, "s", "µm"),
    "TrackMate 6": (TRACKMATE, TRACKMATE_ROW, SPOTS.frame * 30, None, None),
    "TrackMate uncalibrated": (
        TRACKMATE + TRACKMATE_NOTES.replace("micron", "pixel"),
        TRACKMATE_ROW.replace("seconds", "frame"),
        *(SPOTS.frame, "frame", "pixel"),
    ),
    "Imaris": (
        IMARIS.format("Time"),
        "{x},{y},um,Spot,Position,{slice},{track},",
        *(SPOTS.frame + 1, "frame", "µm"),
    ),
    "Imaris with births": (
        IMARIS.format("Birth [s]"),
        "{x},{y},µm,Spot,Position,{seconds},{track},",
        *(SPOTS.frame * 30, "s", "µm"),
    ),
    "Manual Tracking": (
        " ,Track n°,Slice n°,X,Y,Distance",
        "{Index},{track},{slice},{x},{y},-1",
        *(SPOTS.frame + 1, "frame", "pixel"),
    ),
    "MTrackJ": (MTRACKJ, "1,{track},{slice},{x},{y},{seconds}", SPOTS.frame * 30, "s", "µm"),
    "MTrackJ without times": (
        MTRACKJ,
        "1,{track},{slice},{x},{y},0",
        SPOTS.frame + 1,
        "frame",
        "µm",
    ),
    "Mosaic": (
        "Trajectory,Frame,x,y,z,m0",
        "{track},{frame},{x},{y},0,1",
        SPOTS.frame,
        "frame",
        "pixel",
    ),
    "CellProfiler": (
        "ImageNumber,ObjectNumber,AreaShape_Center_X,Location_Center_X,Location_Center_Y,"
        "TrackObjects_Label_50",
        "{slice},{Index},0,{x},{y},{track}",
        *(SPOTS.frame + 1, "frame", "pixel"),
    ),
    "plain, with bounds and pixels": (
        "timeSec,x_min,x_px,x in microns,Y (um),Cell ID",
        "{seconds},0,0,{x},{y},{track}",
        *(SPOTS.frame * 30, "s", "µm"),
    ),
}


@pytest.fixture
def write(tmp_path):
    return lambda content: samples.text(tmp_path / "spots.csv", content)


def assert_spots(found, times, time_unit, length_unit):
    assert list(found) == ["time", "x", "y", "track"]
    expected = np.column_stack([times, SPOTS.x, SPOTS.y, SPOTS.track])
    np.testing.assert_array_equal(found.to_numpy(float), expected)
    assert found.attrs["units"] == {"time": time_unit, "x": length_unit, "y": length_unit}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_its_spots_in_its_own_units(write, export):
    header, row, *expected = EXPORTS[export]
    assert_spots(read_positions(write(samples.spot_table(header, row))), *expected)


@pytest.mark.parametrize("suffix", [".xlsx", ".xls"])
def test_an_imaris_workbook_gives_its_position_sheet(tmp_path, suffix):
    found = read_positions(samples.imaris_workbook(tmp_path / f"spots{suffix}"))
    assert_spots(found, SPOTS.frame + 1, "frame", "µm")


def test_a_trackmate_session_gives_its_spots(tmp_path):
    found = read_positions(samples.trackmate_session(tmp_path / "session.XML"))
    assert_spots(found, SPOTS.frame * 30, "s", "µm")


def test_what_trackmate_filtered_out_is_reported_but_not_sighted(tmp_path):
    path = samples.trackmate_session(tmp_path / "session.xml", hidden_spot=4, passed_tracks=[1])
    assert read_positions(path).visible.tolist() == [True, False, True, False, False]
    assert read_sightings(path).x.tolist() == [10.5, 11.5]
    pd.testing.assert_frame_equal(read_sightings(read_positions(path)), read_sightings(path))


def test_trackmates_simple_xml_counts_time_in_frame_intervals(tmp_path):
    content = (
        '<Tracks spaceUnits="micron" frameInterval="30.0" timeUnits="sec"><particle>'
        '<detection t="0" x="1" y="2" z="3"/><detection t="4" x="2" y="3" z="4"/>'
        "</particle></Tracks>"
    )
    found = read_sightings(samples.text(tmp_path / "tracks.xml", content))
    assert found.to_numpy(float).tolist() == [[0, 1, 2, 3, 0], [2, 2, 3, 4, 0]]


def test_mtrackj_tracks_of_different_clusters_stay_apart(write):
    content = "CID,TID,PID,x [um],y [um],t [sec]\n1,1,1,1,2,0\n2,1,1,3,4,0\n"
    assert read_positions(write(content)).track.nunique() == 2


def test_cellprofiler_steps_are_not_taken_for_positions(write):
    with pytest.raises(ValueError, match="Location_Center_X"):
        read_positions(write("ImageNumber,ObjectNumber,TrackObjects_TrajectoryX_15\n1,1,0.5\n"))


def test_a_dataframe_is_read_and_left_unchanged():
    spots = SPOTS.set_index("frame")
    assert_spots(read_positions(spots), SPOTS.frame, "frame", None)
    found = read_sightings(spots, frame_interval=2, pixel_size=0.5)
    np.testing.assert_array_equal(found[["time", "x"]], SPOTS[["frame", "x"]] * [2, 0.5])
    pd.testing.assert_frame_equal(spots, SPOTS.set_index("frame"))


@pytest.mark.parametrize(
    ("header", "options", "time", "distance"),
    [
        ("Time (s),Distance to wound [mm]", {}, 0.1, 3000),
        ("time_h,dist_nm", {}, 360, 0.003),
        ("frame,distance_px", {"frame_interval": 0.5, "pixel_size": 2}, 3, 6),
        ("time,distance", {"frame_interval": 1, "pixel_size": 1}, 6, 3),
        ("Time point (min),distance_um", {"pixel_size": 1}, 6, 3),
    ],
)
def test_sightings_are_in_minutes_and_microns(write, header, options, time, distance):
    found = read_sightings(write(f"{header},Animal\n6,3,A\n"), **options)
    assert found.iloc[0].to_dict() == {
        "time": pytest.approx(time),
        "distance": pytest.approx(distance),
        "animal": "A",
    }


@pytest.mark.parametrize(
    ("header", "options", "request_"),
    [
        ("frame,x_um", {}, "frame number: pass frame_interval"),
        ("time_min,x_px", {}, "pixels: pass pixel_size"),
        ("time,x", {}, "time_min, or pass frame_interval=1.*pixel_size=1"),
        ("times,x_um", {}, "no times|no unit"),
        ("time (days),x_um", {}, "no known unit \\('days'\\)"),
        ("time_min,x [inch]", {}, "uncalibrated.*pixel_size"),
        ("time_min,x_um", {"pixel_size": 0.5}, "leave out pixel_size"),
        ("time_min,x_um", {"frame_interval": 2}, "leave out frame_interval"),
        ("frame,x_um", {"frame_interval": 0}, "frame_interval must be above 0"),
    ],
)
def test_units_are_never_guessed(write, header, options, request_):
    with pytest.raises(ValueError, match=request_):
        read_sightings(write(f"{header}\n6,3\n"), **options)


def test_frame_interval_replaces_times_where_there_are_frames(write):
    path = write(samples.spot_table(TRACKMATE + TRACKMATE_NOTES, TRACKMATE_ROW))
    np.testing.assert_array_equal(read_sightings(path, frame_interval=3).time, SPOTS.frame * 3)


def test_rows_without_a_position_are_left_out_with_a_warning(write):
    with pytest.warns(UserWarning, match="1 row.*line 3"):
        found = read_positions(write("frame,x,y\n0,1,2\n1,NaN,NaN\n2,3,4\n"))
    assert found.time.tolist() == [0, 2]


def test_slices_are_not_scaled_by_the_pixel_size(write):
    path = write("Trajectory,Frame,x,y,z,m0\n1,0,1,2,3,1\n1,1,1,2,4,1\n")
    with pytest.warns(UserWarning, match="z counts slices"):
        assert "z" not in read_sightings(path, frame_interval=1, pixel_size=0.5)


def test_mtrackj_point_numbers_stand_for_frames_only_with_a_warning(write):
    path = write(samples.spot_table(*EXPORTS["MTrackJ without times"][:2]))
    with pytest.warns(UserWarning, match="has no times"):
        read_sightings(path, frame_interval=1)
