"""What all results share: they print as a few sentences and tables, and they save."""

import html
import pkgutil
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from cytobayes._runtime import storage
from cytobayes._runtime.arguments import FilePath, Floats
from cytobayes._runtime.extras import optional


@dataclass(frozen=True)
class PrintedTable:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def cells(self) -> list[list[str]]:
        return [[_as_text(cell) for cell in row] for row in (self.header, *self.rows)]


Block: TypeAlias = str | PrintedTable


def rounded(value: float) -> str:
    """Three significant digits, with no exponent in the range that people read without one."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"


def _as_text(cell: object) -> str:
    return rounded(cell) if isinstance(cell, float) else str(cell)


def to_text(block: Block) -> str:
    if isinstance(block, str):
        return textwrap.fill(block, 100)
    cells = block.cells()
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def to_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{html.escape(block)}</p>"

    def line(row: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

    header, *rows = block.cells()
    body = "".join(line(row, "td") for row in rows)
    return f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"


def as_arviz(draws: dict[str, Floats]) -> Any:
    """From (chains, draws) of each quantity: InferenceData, or from ArviZ 1 a DataTree."""
    arviz = optional("arviz", "arviz")
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(posterior=draws)
    return arviz.from_dict({"posterior": draws})


class Result:
    """Subclasses are `@dataclass(frozen=True, repr=False, eq=False)`, and in the storage schema."""

    def _summary(self) -> list[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(map(to_text, self._summary()))

    def _repr_html_(self) -> str:
        return "".join(map(to_html, self._summary()))

    def save(self, path: FilePath) -> None:
        """Write one file, which `cytobayes.load` opens."""
        storage.save(path, self)


class Reportable(Result):
    # Reports import results, and pandas and matplotlib too, so a result knows its own by name.
    _report: ClassVar[str]

    def report(self) -> Any:
        """The tables, figures and page; `report().write(folder)` writes them."""
        return pkgutil.resolve_name(self._report)(self)
