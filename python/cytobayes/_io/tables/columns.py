"""What a column's header says: a name, however it is typed, and perhaps a unit."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cytobayes._io.errors import ReadError
from cytobayes._io.tables import units

_BRACKETED = re.compile(r"(.*)[(\[]([^()\[\]]+)[)\]]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNDECODED_BYTE = re.compile(r"\\x[0-9a-f]{2}")


@dataclass(frozen=True)
class Column:
    """One column of a table. `Time (s)`, `TIME_S` and `timeSec` are all `time` in `s`."""

    index: int
    header: str
    name: str
    """The header's letters and digits in lower case, without its unit."""
    unit: str | None
    notes: tuple[str, ...] = ()
    """The cells between the header and the data."""

    @classmethod
    def parse(cls, index: int, header: str, notes: Sequence[str] = ()) -> "Column":
        """Read a header, and the unit from it or from a row of units below it."""
        name, unit = _name_and_unit(header)
        stated = {unit, *map(units.known_unit, notes)}
        # Units that contradict each other make one that nothing converts.
        unit = " or ".join(sorted(filter(None, stated))) or None
        return cls(index, header, name, unit, tuple(notes))

    def __str__(self) -> str:
        return repr(self.header) if self.header else f"column {self.index + 1}"


def squash(text: str) -> str:
    """`text` without case, spaces or punctuation."""
    return "".join(_words(text)).lower()


def find(columns: Iterable[Column], names: str) -> Column | None:
    """The column called one of `names`: regular expressions between spaces, the best first.

    Of `x_px` and `x_um`, the calibrated one is taken.
    """
    matches = [
        ((column.unit not in units.MINUTES | units.MICRONS, rank), column)
        for column in columns
        for rank, pattern in enumerate(names.split())
        if re.fullmatch(pattern, column.name)
    ]
    if not matches:
        return None
    best_rank, best = min(matches, key=lambda match: match[0])
    for rank, other in matches:
        if rank == best_rank and other is not best and other.unit == best.unit:
            raise ReadError(
                f"columns {best.index + 1} and {other.index + 1} ({best} and {other}) "
                "name the same thing; keep one of them"
            )
    return best


def _words(text: str) -> list[str]:
    return _WORD.findall(_UNDECODED_BYTE.sub("", units.without_micro_sign(text)))


def _name_and_unit(header: str) -> tuple[str, str | None]:
    if bracketed := _BRACKETED.fullmatch(header):
        return squash(bracketed[1]), units.known_unit(bracketed[2]) or bracketed[2]
    words = [word.lower() for word in _words(header)]
    if len(words) > 1 and (unit := units.known_unit(words[-1])):
        return "".join(words[: -2 if words[-2] == "in" else -1]), unit
    return "".join(words), None
