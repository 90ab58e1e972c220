"""Printing that cannot fail, so that no locale and no closed pipe costs a run its results."""

import os
import sys
from pathlib import Path
from typing import TextIO

_IN_ASCII = str.maketrans({"µ": "u", "±": "+/-", "²": "^2", "×": "x", "–": "-", "σ": "sigma"})


def say(text: object) -> None:
    _print(str(text), sys.stdout)


def tell(message: object) -> None:
    """One line for a warning or a mistake."""
    _print(" ".join(["cytobayes:", *str(message).split()]), sys.stderr)


def _print(text: str, stream: TextIO | None) -> None:
    if stream is None:  # the process was started without it
        return
    encoding = stream.encoding or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        text = text.translate(_IN_ASCII).encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(text, file=stream, flush=True)
    except OSError:
        with Path(os.devnull).open("w") as nowhere:  # or the flush at exit would fail too
            os.dup2(nowhere.fileno(), stream.fileno())
