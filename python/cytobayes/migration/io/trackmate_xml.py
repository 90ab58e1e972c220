"""TrackMate's two XML files, as the table of spots that it would export."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any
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
    edges = {
        (edge.get("SPOT_SOURCE_ID"), edge.get("SPOT_TARGET_ID")): track.get("TRACK_ID")
        for track in model.iterfind("AllTracks/Track")
        for edge in track.iterfind("Edge")
    }
    track_of = {spot: track for ends, track in edges.items() for spot in ends}
    spots = pd.DataFrame(
        [spot.attrib for spot in model.iterfind("AllSpots/SpotsInFrame/Spot")],
        columns=["ID", *_LENGTHS, "POSITION_T", "FRAME", "VISIBILITY"],
    ).set_index("ID")
    spots["TRACK_ID"] = [track_of.get(spot) for spot in spots.index]
    spots["STRETCH"] = _stretches(pd.to_numeric(spots["FRAME"], errors="coerce"), edges)
    if (filtered := model.find("FilteredTracks")) is not None:
        passed = [track.get("TRACK_ID") for track in filtered]
        rejected = spots["TRACK_ID"].notna() & ~spots["TRACK_ID"].isin(passed)
        spots["VISIBILITY"] = spots["VISIBILITY"].astype(object).mask(rejected, "0")
    return spots


def _stretches(frames: "pd.Series[Any]", edges: Iterable[tuple[Any, Any]]) -> list[int] | None:
    """A number that each spot shares with those it is linked to, as far as a split or a merge."""
    in_time = {spot: n for n, spot in enumerate(frames.sort_values(kind="stable").index)}
    # An edge that was drawn by hand may point backwards.
    links = [sorted(ends, key=in_time.__getitem__) for ends in edges if {*ends} <= in_time.keys()]
    leaving, arriving = Counter(start for start, _ in links), Counter(end for _, end in links)
    previous = {end: start for start, end in links if leaving[start] == arriving[end] == 1}
    if len(previous) == len(links):
        return None
    stretch: dict[Any, int] = {}
    for spot, number in in_time.items():
        stretch[spot] = stretch[previous[spot]] if spot in previous else number
    return [stretch[spot] for spot in frames.index]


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
