"""The random streams, one number at a time."""

import math
import struct

MASK_32, MASK_64 = 2**32 - 1, 2**64 - 1


def split(key, index):
    z = (key + (index + 1) * 0x9E3779B97F4A7C15) & MASK_64
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK_64
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK_64
    return z ^ (z >> 31)


def key_of(seed, *path):
    key = split(seed, 0)
    for index in path:
        key = split(key, index)
    return key


def xoshiro(state, width, output_turn, shift, state_turn):
    """The ++ generator or, with no `output_turn`, the + one."""
    mask = 2**width - 1

    def rotate(x, by):
        return ((x << by) | (x >> (width - by))) & mask

    a, b, c, d = state
    while True:
        yield (rotate((a + d) & mask, output_turn) + a if output_turn else a + d) & mask
        a, b, c, d = a ^ b ^ d, a ^ b ^ c, a ^ c ^ ((b << shift) & mask), rotate(b ^ d, state_turn)


def single(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def lane_words(key, output_turn):
    low, high = split(key, 0), split(key, 1)
    return xoshiro([low & MASK_32, low >> 32, high & MASK_32, high >> 32], 32, output_turn, 9, 11)


def box_muller(radius_word, angle_word):
    sign, size = divmod(radius_word, 2**31)
    radius = (-1) ** sign * math.sqrt(-2 * math.log(single(size | 1) / 2**31))
    angle = ((angle_word ^ 2**31) - 2**31) / 2**31 * math.pi / 2
    return radius * math.cos(angle), radius * math.sin(angle)


class CellNoise:
    """What one lane of the cell simulator draws."""

    def __init__(self, key):
        self.words = lane_words(key, None)
        self.radii = next(self.words), next(self.words)

    def four_normals(self):
        (first, second), self.radii = self.radii, (next(self.words), next(self.words))
        angles = next(self.words)
        return *box_muller(first, angles), *box_muller(second, (angles << 16) & MASK_32)


class LaneStream:
    """What one SIMD lane draws."""

    def __init__(self, key):
        self.words = lane_words(key, 7)

    def uniform(self):
        return ((next(self.words) >> 8) | 1) / 2**24

    def normals(self):
        return box_muller(next(self.words), next(self.words))


class Stream:
    """What the scalar code draws."""

    def __init__(self, key):
        self.words = xoshiro([split(key, i) for i in range(4)], 64, 23, 17, 45)
        self.spare = []

    def uniform(self):
        return ((next(self.words) >> 12) + 0.5) / 2**52

    def normal(self):
        while not self.spare:
            x, y = 2 * self.uniform() - 1, 2 * self.uniform() - 1
            if (square := x * x + y * y) < 1:
                scale = math.sqrt(-2 * math.log(square) / square)
                self.spare = [y * scale, x * scale]
        return self.spare.pop()
