"""Includes in the C++ core run one way."""

import re
from pathlib import Path

import pytest

CORE = Path(__file__).parents[1] / "cpp"

# A part is a folder, or a header with its source. It may include itself and the parts of earlier
# layers. Parts of one layer know nothing of each other.
LAYERS = [
    ["include", "simd", "parallel"],
    ["random"],
    ["linalg"],
    ["abc", "calcium/sheet", "calcium/settings"],
    ["migration", "calcium/model"],
    ["calcium/filter", "calcium/posterior"],
    ["calcium/chain"],
    ["calcium/steps"],
    ["calcium/firing/prior"],
    ["calcium/firing/bursts", "calcium/firing/ensembles", "calcium/monitors"],
    ["calcium/firing/choice"],
    ["calcium/sampler"],
    ["bindings"],
]
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def part_of(path):
    path = re.sub("^cytobayes/", "include/", path)
    parts = [part for part in DEPTHS if path.startswith((f"{part}/", f"{part}."))]
    assert parts, f"{path} has no place in LAYERS"
    return parts[0]


def may_include(source, header):
    own, other = part_of(source), part_of(header)
    if own.startswith("calcium") and other in ("abc", "migration"):
        return False
    if own == "migration" and other.startswith("calcium"):
        return False
    return own == other or DEPTHS[other] < DEPTHS[own]


def test_includes_run_one_way():
    includes = [
        (file.relative_to(CORE).as_posix(), header)
        for file in CORE.rglob("*.?pp")
        for header in re.findall(r'^#include "(.+)"', file.read_text("utf-8"), re.MULTILINE)
    ]
    assert includes
    assert [pair for pair in includes if not may_include(*pair)] == []


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("linalg/band.cpp", "calcium/model.hpp"),
        ("calcium/filter/sums.cpp", "calcium/chain.hpp"),
        ("calcium/steps/spikes.hpp", "calcium/firing/bursts/bursts.hpp"),
        ("calcium/firing/bursts/ffbs.cpp", "calcium/firing/ensembles/state.hpp"),
        ("calcium/model.hpp", "abc/prior.hpp"),
        ("migration/model.hpp", "calcium/sheet.hpp"),
    ],
)
def test_an_include_against_the_layers_is_caught(source, header):
    assert not may_include(source, header)
