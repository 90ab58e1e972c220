"""Equations 3 to 7, one cell and one step at a time."""

import cmath
import itertools
import math

from reference.streams import CellNoise, key_of


def receptor_law(b_in, b_out, depletion, field_range):
    """Eq. 6 and 7, as (distance, R, dt) -> (drift, next R)."""

    def law(distance, receptors, dt):
        field = max(0, (field_range - distance) / field_range)
        return b_out - receptors * b_in, max(0, receptors - depletion * field * receptors * dt)

    return law


def move(distance, drift, noise):
    """One number of noise is a step beside a line, and two or three are a step around a point."""
    if len(noise) == 1:
        return max(0, distance + drift + noise[0])
    return math.hypot(max(0, distance + drift) + noise[0], *noise[1:])


def distance_to_outline(place, vertices):
    """Negative inside, which is where the outline winds around the place."""
    corners = [complex(*vertex) - complex(*place) for vertex in vertices]
    nearest, turned = math.inf, 0
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        along = min(max((start / (start - end)).real, 0), 1)
        nearest = min(nearest, abs(start + along * (end - start)))
        turned += cmath.phase(end * start.conjugate())
    return -nearest if abs(turned) > math.pi else nearest


def advance(cells, stream, gap, dt, diffusivity, law, dimensions):
    """Moves cells, each [distance, state], across a gap. Normals are dealt four cells wide."""
    steps = math.ceil(gap / dt - 1e-9)
    for first in range(0, len(cells), 4):
        for _ in range(steps):
            step = gap / steps
            normals = [z for _ in range(dimensions) for z in stream.four_normals()]
            noise = [z * math.sqrt(2 * diffusivity * step) for z in normals]
            for k, cell in enumerate(cells[first : first + 4]):
                drift, cell[1] = law(*cell, step)
                cell[0] = move(cell[0], drift * step, noise[k * dimensions : (k + 1) * dimensions])


def simulate(start, times, diffusivity, law, dt, seed, draw, dimensions=1):
    """One draw's distances, (times, cells)."""
    cells = [[distance, 1.0] for distance in start]
    streams = [CellNoise(key_of(seed, draw, index)) for index in range((len(cells) + 3) // 4)]
    paths = [list(start)]
    for before, after in itertools.pairwise(times):
        for index, stream in enumerate(streams):
            quartet = cells[4 * index : 4 * index + 4]
            advance(quartet, stream, after - before, dt, diffusivity, law, dimensions)
        paths.append([distance for distance, _ in cells])
    return paths


def simulate_tracks(tracks, diffusivity, law, dt, key):
    """Each snapshot's displacements. A track is {time: distance}, and only its first is used."""
    times = sorted({time for track in tracks for time in track})
    cells = [[track[min(track)], 1.0] for track in tracks]
    stream, snapshots = CellNoise(key), []
    for before, after in itertools.pairwise(times):
        alive = [(t, c) for t, c in zip(tracks, cells, strict=True) if min(t) < after <= max(t)]
        advance([cell for _, cell in alive], stream, after - before, dt, diffusivity, law, 1)
        snapshots.append([cell[0] - track[min(track)] for track, cell in alive if after in track])
    return [values for values in snapshots if values]


def histogram(values, edges):
    """Eq. 3 and 4."""
    seen = [value for value in values if not math.isnan(value)]
    counts = [0] * (len(edges) - 1)
    for value in seen:
        counts[sum(value >= edge for edge in edges[1:-1])] += 1
    return [count / max(len(seen), 1) for count in counts]


def cha_srihari(first, second):
    """Eq. 5, between two lists of histograms."""
    return sum(
        abs(carried)
        for ours, theirs in zip(first, second, strict=True)
        for carried in itertools.accumulate(a - b for a, b in zip(ours, theirs, strict=True))
    )
