"""Run-and-tumble cells under a microscope. Nothing here is taken from the fitted model.

A cell runs straight, tumbles to a new heading, and pauses now and then. Each cell and each run has
a log-normal speed. A drift comes from tumbles that end facing the wound, or away from it.
"""

from dataclasses import dataclass, replace

import numpy as np

from cytobayes import migration

FRAME_MIN, TICKS = 0.5, 4  # the cells move in several ticks of each frame
SPEED, RUN_MIN = 7, 1.5  # the median, in µm/min, and the mean
MOVING_MIN, PAUSED_MIN = 8, 3
LOCATION_ERROR = 0.4  # µm, along each axis


@dataclass(frozen=True)
class Scene:
    bias: float = 0  # the share of tumbles that are aimed; negative for away
    cells: int = 50  # in view at first, on average
    frames: int = 100
    half_side: float = 150
    surroundings: float = 3  # how many fields wide the tissue is
    wound: tuple = (0, 0)
    line: bool = False  # whether the wound runs along y
    flow: tuple | float = 0
    dish: bool = False  # whether a round wall keeps the cells in view
    loss: float = 0  # the chance that a step of usual length breaks its track
    missing: float = 0  # the share of sightings
    jitter: float = 0  # of a frame, either way

    def offsets(self, places):
        return (self.wound - places) * ((1, 0) if self.line else 1)

    def bearings(self, places):
        offsets = self.offsets(places)
        return offsets / np.linalg.norm(offsets, axis=-1, keepdims=True)

    def depths(self, places):
        """How far inside the field."""
        return self.half_side - np.linalg.norm(places, 2 if self.dish else np.inf, axis=-1)

    def move(self, rng):
        """The true times, (frames, cells), and places, (frames, cells, axes)."""
        axes, reach = len(self.wound), 1 if self.dish else self.surroundings
        count = round(self.cells * reach**axes)
        here = rng.uniform(-1, 1, (2 * count, axes)) * reach * self.half_side
        here = (here[self.depths(here) > 0] if self.dish else here)[:count]
        own, velocity = SPEED * rng.lognormal(0, 0.3, count), np.zeros_like(here)

        def tumble(which):
            headings = rng.normal(size=(which.sum(), axes))
            headings /= np.linalg.norm(headings, axis=1, keepdims=True)
            aimed = rng.random((len(headings), 1)) < abs(self.bias)
            headings = np.where(aimed, np.sign(self.bias) * self.bearings(here[which]), headings)
            velocity[which] = headings * (own[which] * rng.lognormal(0, 0.3, len(aimed)))[:, None]

        tumble(np.ones(count, bool))
        moving = rng.random(count) < MOVING_MIN / (MOVING_MIN + PAUSED_MIN)
        times = FRAME_MIN * np.arange(self.frames)[:, None]
        times = times + FRAME_MIN * self.jitter * rng.uniform(-1, 1, (self.frames, count))
        places = [here]
        for tick in np.diff(times, axis=0) / TICKS:
            for _ in range(TICKS):
                there = here + tick[:, None] * (velocity * moving[:, None] + self.flow)
                blocked = self.depths(there) < 0 if self.dish else np.False_
                here = np.where(blocked[..., None], here, there)
                tumble(blocked | (rng.random(count) < tick / RUN_MIN))
                moving ^= rng.random(count) < tick / np.where(moving, MOVING_MIN, PAUSED_MIN)
            places.append(here)
        return times, np.array(places)

    def watch(self, times, places, rng):
        """A track ends at the edge or when it is lost, and the cell then gets a new one."""
        inside = self.depths(places) >= 0
        lengths = np.linalg.norm(np.diff(places, axis=0, prepend=places[:1]), axis=2)
        breaks = ~inside | (rng.random(inside.shape) < self.loss * lengths / lengths.mean())
        tracks = breaks.cumsum(axis=0) * inside.shape[1] + np.arange(inside.shape[1])
        seen = inside & (rng.random(inside.shape) >= self.missing)
        located = rng.normal(places[seen], LOCATION_ERROR)
        wound = [self.wound, np.add(self.wound, (0, 1))] if self.line else self.wound
        return migration.Observations.from_positions(times[seen], located, wound, tracks[seen])

    def progress(self, times, places):
        """The cells' own way towards the wound, and the minutes, clear of it and of the edge."""
        minutes, depths = np.diff(times, axis=0), self.depths(places[:-1])
        moves = np.diff(places, axis=0)
        margin = 3 * np.sqrt(np.square(moves[depths > 0]).sum(axis=1).mean())
        inner = (depths > margin) & (np.linalg.norm(self.offsets(places[:-1]), axis=2) > margin)
        towards = ((moves - minutes[..., None] * self.flow) * self.bearings(places[:-1])).sum(
            axis=2
        )
        return towards[inner].sum(), minutes[inner].sum()


def whole_tracks(cells, frames):
    """Cells that drift, and are never out of view."""
    scene = Scene(0.15, cells, frames, half_side=300, surroundings=1)
    rng = np.random.default_rng(1)
    return replace(scene, half_side=np.inf).watch(*scene.move(rng), rng)
