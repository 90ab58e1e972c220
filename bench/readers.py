"""Time the readers on tables of a million rows, beside plain `pandas.read_csv`.

python bench/readers.py [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cytobayes import calcium
from cytobayes.migration.io import read_sightings

LIMIT = 3
REPEATS = 3

Reader = Callable[[Path], object]


def cases(rows: int) -> Iterator[tuple[str, str, Reader, Reader]]:
    """A name, the file's text, our reader, and pandas told how the file is laid out."""
    random = np.random.default_rng(0)
    frame, track = np.divmod(np.arange(rows), 2000)
    x, y, z = random.uniform(0, 1000, (3, rows)).round(3)

    plain = pd.DataFrame({"time_min": frame / 2, "x_um": x, "y_um": y, "track_id": track})
    text = plain.to_csv(index=False)
    yield "positions", text, read_sightings, pd.read_csv
    yield (
        "positions, decimal commas",
        text.replace(",", ";").replace(".", ","),
        read_sightings,
        lambda path: pd.read_csv(path, sep=";", decimal=","),
    )
    yield "positions, empty rows", text.replace(",1999\n", ",1999\n\n"), read_sightings, pd.read_csv
    named = plain.assign(track_id="cell_" + plain["track_id"].astype(str))
    yield "positions, named tracks", named.to_csv(index=False), read_sightings, pd.read_csv
    notes = plain.assign(note=np.where(track == 0, "37 °C", ""))
    yield (
        "positions, Windows code page",
        notes.to_csv(index=False).replace("°", "\udcb0"),
        read_sightings,
        lambda path: pd.read_csv(path, encoding_errors="replace"),
    )
    wrapped = notes.rename(columns={"time_min": "time\n(min)"}).replace("37 °C", "lost,\nfound")
    yield "positions, breaks in cells", wrapped.to_csv(index=False), read_sightings, pd.read_csv
    distances = plain[["time_min", "x_um"]].rename(columns={"x_um": "distance_um"})
    yield "distances alone", distances.to_csv(index=False), read_sightings, pd.read_csv

    imaris = pd.DataFrame({"Position X": x, "Position Y": y, "Position Z": z}).assign(
        Unit="um", Category="Spot", Collection="Position", Time=frame + 1, TrackID=10**9 + track
    )
    yield (
        "Imaris",
        "\nPosition\n ====\n" + imaris.to_csv(index=False),
        lambda path: read_sightings(path, frame_interval=0.5),
        lambda path: pd.read_csv(path, skiprows=3),
    )
    traces = pd.DataFrame({"time_s": np.arange(rows) / 20, "a": x, "b": y, "c": z})
    yield "traces", traces.to_csv(index=False), calcium.read, pd.read_csv


def seconds(read: Reader, path: Path) -> float:
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def main(rows: int) -> int:
    print(f"{f'{rows:,} rows':<28}{'cytobayes':>10}{'pandas':>10}{'ratio':>7}")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, text, *readers in cases(rows):
            path.write_text(text, "utf-8", "surrogateescape")
            times = [[seconds(read, path) for read in readers] for _ in range(REPEATS)]
            ours, theirs = np.min(times, axis=0)
            worst = max(worst, ours / theirs)
            print(f"{name:<28}{ours:>8.2f} s{theirs:>8.2f} s{ours / theirs:>7.1f}")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000))
