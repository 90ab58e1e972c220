"""Cut text into the lines that hold a table's rows."""

import re
from itertools import compress

import numpy as np
from numpy.typing import NDArray

_BLANK = ' \t\r\n,;"`\x1a'
_OPEN_QUOTE = re.compile(r'(^|[,;\t ])"([^"]|"")*$')


def is_blank(line: str) -> bool:
    """Whether `line` holds no more than separators."""
    return not line.strip(_BLANK)


def filled_lines(text: str) -> tuple[list[str], NDArray[np.intp]]:
    """The lines that are not blank, and their line numbers."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if '"' in text:
        _join_wrapped_cells(lines)
    filled = [not is_blank(line) for line in lines]
    return list(compress(lines, filled)), np.flatnonzero(filled) + 1


def _join_wrapped_cells(lines: list[str]) -> None:
    """Put a row whose quoted cell holds line breaks on its first line, and blank the others."""
    start = None
    for index in [i for i, line in enumerate(lines) if line.count('"') % 2]:
        if start is not None:
            lines[start : index + 1] = [" ".join(lines[start : index + 1]), *[""] * (index - start)]
            start = None
        elif _OPEN_QUOTE.search(lines[index]):
            start = index
