"""Units of time and length, and the ways they are spelled."""

import re

FRAME = "frame"
PIXEL = "pixel"
INCH = "inch"

MINUTES = {"ms": 1 / 60_000, "s": 1 / 60, "min": 1.0, "h": 60.0}
MICRONS = {"nm": 1e-3, "µm": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}

TIME_UNITS = {*MINUTES, FRAME}
LENGTH_UNITS = {*MICRONS, PIXEL, INCH}

_SPELLINGS = {
    "ms": r"ms|msecs?|milliseconds?",
    "s": r"s|secs?|seconds?",
    "min": r"mins?|minutes?",
    "h": r"h|hrs?|hours?",
    FRAME: r"frames?",
    "nm": r"nm|nanomet(er|re)s?",
    "µm": r"um|microns?|micromet(er|re)s?",
    "mm": r"mm|millimet(er|re)s?",
    "cm": r"cm|centimet(er|re)s?",
    "m": r"m|met(er|re)s?",
    PIXEL: r"px|pix|pixels?|voxels?",
    INCH: r"inch(es)?",
}

# The micro sign, and what is left of it once a file has been through another code page.
_MICRO = re.compile(r"(Â?[µμ]|\\xb5|\\u00b5|[?\ufffd])(?=m)", re.IGNORECASE)


def without_micro_sign(text: str) -> str:
    """`text` with µm spelled um."""
    return _MICRO.sub("u", text)


def known_unit(text: str) -> str | None:
    """The standard name of the unit that `text` spells, with or without brackets."""
    word = without_micro_sign(text).strip(" ()[].").lower()
    return next((unit for unit, pattern in _SPELLINGS.items() if re.fullmatch(pattern, word)), None)
