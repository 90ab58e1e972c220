"""TrackMate's two XML files, as the table of spots that it would export."""

from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from cytobayes._io.errors import ReadError, check_file
from cytobayes._io.tables import Table

_LENGTHS = ["POSITION_X", "POSITION_Y", "POSITION_Z"]


def read_trackmate_xml(path: Path) -> Table:
    """Read a saved session, or the simpler file of "Export tracks to XML file"."""
    check_file(path)
    root = ElementTree.parse(path).getroot()
    model = root.find("Model")
    if model is not None:
        spots, length, time = _session(model), model.get("spatialunits"), model.get("timeunits")
    elif root.tag == "Tracks":
        spots, length, time = _tracks(root), root.get("spaceUnits"), root.get("timeUnits")
    else:
        raise ReadError(
            f"is XML, but <{root.tag}> holds no TrackMate <Model> or <Tracks>; "
            "export the positions as CSV"
        )
    return Table.from_frame(spots, dict.fromkeys(_LENGTHS, length) | {"POSITION_T": time}, "spot")


def _session(model: ElementTree.Element) -> pd.DataFrame:
    track_of = {
        edge.get(end): track.get("TRACK_ID")
        for track in model.iterfind("AllTracks/Track")
        for edge in track.iterfind("Edge")
        for end in ("SPOT_SOURCE_ID", "SPOT_TARGET_ID")
    }
    spots = pd.DataFrame(
        [spot.attrib for spot in model.iterfind("AllSpots/SpotsInFrame/Spot")],
        columns=["ID", *_LENGTHS, "POSITION_T", "FRAME", "VISIBILITY"],
    ).set_index("ID")
    spots["TRACK_ID"] = [track_of.get(spot) for spot in spots.index]
    if (filtered := model.find("FilteredTracks")) is not None:
        passed = [track.get("TRACK_ID") for track in filtered]
        rejected = spots["TRACK_ID"].notna() & ~spots["TRACK_ID"].isin(passed)
        spots["VISIBILITY"] = spots["VISIBILITY"].astype(object).mask(rejected, "0")
    return spots


def _tracks(root: ElementTree.Element) -> pd.DataFrame:
    spots = pd.DataFrame(
        [
            (track, *map(detection.get, "txyz"))
            for track, particle in enumerate(root.iterfind("particle"))
            for detection in particle.iterfind("detection")
        ],
        columns=["TRACK_ID", "FRAME", *_LENGTHS],
    )
    interval = float(root.get("frameInterval", 0))
    return spots.assign(POSITION_T=pd.to_numeric(spots["FRAME"], errors="coerce") * interval)
