"""Which cells are numbers, and which mark a table writes their decimals with."""

import re
from collections.abc import Iterable

MISSING = ("", "nan", "NaN", "NAN", "-nan", "NA", "na", "N/A", "n/a", "#N/A", "None", "null")

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][+-]?\d+)?")
# Also grouped digits, a typographic minus, and the negatives of accounts: 1 234,5 and (12).
_ANY_NUMBER = re.compile(r"[(+\N{MINUS SIGN}-]?[.,]?\d[\d.,' \xa0\u202f]*([eE][+-]?\d+)?[)-]?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def is_number(cell: str) -> bool:
    """Whether `cell` is a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def looks_numeric(cell: str) -> bool:
    """Whether `cell` is meant as a number, even in a spelling that will be refused."""
    return _ANY_NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether `cell` looks like a number, or stands where one is missing."""
    return looks_numeric(cell) or (cell != "" and cell in MISSING)


def decimal_mark(cells: Iterable[str], separator: str = "") -> str | None:
    """The mark that most of `cells` use, or None if they do not show it."""
    numbers = list(filter(is_number, cells))
    points = sum("." in number for number in numbers)
    commas = [number for number in numbers if "," in number]
    if points and points >= len(commas):
        return "."
    # 1,234 alone may be a thousand, except where semicolons have made way for decimal commas.
    if commas and (separator == ";" or not all(map(_MAYBE_THOUSANDS.fullmatch, commas))):
        return ","
    return None


def advice(cell: str) -> str:
    """What would make `cell` a number."""
    if _MAYBE_THOUSANDS.fullmatch(cell):
        return "its comma may mark decimals or thousands; use a decimal point and no grouping"
    if is_number(cell):
        return "use one decimal mark throughout, and no thousands separators"
    return "write a plain number such as 1234.5, with any unit in the header"
