"""A result as a folder: CSV tables, figures and one self-contained page."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from cytobayes import _core
from cytobayes._runtime import storage
from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.files import replacing
from cytobayes._runtime.results import Block, to_html
from cytobayes.report.folder import PAGE, SAVED_FIT, holding, listing, replacing_report

if TYPE_CHECKING:  # slow to import, and every command starts by importing this package
    import pandas as pd
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 130


@dataclass(frozen=True)
class Illustration:
    name: str  # of its file
    caption: str
    figure: "Figure"

    def png(self) -> bytes:
        """Drawn once and lightly compressed, where `savefig` draws twice."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        file, canvas = io.BytesIO(), FigureCanvasAgg(self.figure)
        canvas.print_png(file, pil_kwargs={"compress_level": 2})  # type: ignore[no-untyped-call]
        return file.getvalue()


@dataclass(frozen=True)
class Report:
    """What a result's `report()` returns."""

    title: str
    answer: Sequence[Block]  # plain words first
    illustrations: Sequence[Illustration]
    diagnostics: Sequence[Block]
    methods: Sequence[Block]  # with every setting
    references: Sequence[str]
    tables: Mapping[str, "pd.DataFrame"]  # by the name of their file; the index is not written

    def write(self, folder: FilePath) -> Path:
        """Write the tables, the figures and the page, and return the page's path.

        They replace an earlier report, but never a file of your own or one that you have edited.
        """
        folder = Path(folder)
        with holding(folder):
            if (folder / SAVED_FIT).exists() and not self._describes(folder / SAVED_FIT):
                warnings.warn(f"{folder / SAVED_FIT} is not this report's fit", stacklevel=2)
            with replacing_report(folder) as drafts:
                self.draft(drafts)
        return folder / PAGE

    def draft(self, folder: Path) -> None:
        """Write the files where `replacing_report` says."""
        import jinja2

        from cytobayes.report.spreadsheet import write_csv

        files = [f"{name}.csv" for name in self.tables]
        files += [f"{illustration.name}.png" for illustration in self.illustrations]
        for name, table in self.tables.items():
            with replacing(folder / f"{name}.csv") as file:
                write_csv(table, file)
        pictures = []
        for illustration in self.illustrations:
            png = illustration.png()
            with replacing(folder / f"{illustration.name}.png") as file:
                file.write(png)
            pictures.append((illustration.caption, base64.b64encode(png).decode()))
        source = resources.files(__name__).joinpath("page.html").read_text(encoding="utf-8")
        page = jinja2.Template(source, autoescape=True).render(
            report=self,
            files=listing(folder / name for name in files),
            pictures=pictures,
            to_html=to_html,
            version=_core.version,
        )
        with replacing(folder / PAGE) as file:
            file.write(page.encode())

    def _describes(self, saved_fit: Path) -> bool:
        try:
            other: Report = storage.load(saved_fit).report()
        except (ValueError, OSError, AttributeError):  # it is nothing that has a report
            return False
        return other._words() == self._words()

    def _words(self) -> list[str]:
        return [to_html(block) for block in (*self.answer, *self.methods)]


def new_figure(width: float, height: float) -> "Figure":
    """A figure that pyplot does not know of, so it needs no display and no closing."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout="constrained")
