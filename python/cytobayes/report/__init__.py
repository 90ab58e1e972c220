"""A result as a folder: CSV tables, figures and one self-contained page."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.results import Block, to_html
from cytobayes._runtime.storage import replacing
from cytobayes.report.spreadsheet import write_csv

PAGE = "report.html"
_DOTS_PER_INCH = 130


@dataclass(frozen=True)
class Illustration:
    name: str  # of its file
    caption: str
    figure: Figure

    def png(self) -> bytes:
        """Drawn once and lightly compressed, where `savefig` draws twice."""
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
    tables: Mapping[str, pd.DataFrame]  # by the name of their file; the index is not written

    def write(self, folder: FilePath) -> Path:
        """Write the tables, the figures and the page, and return the page's path."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        files = [f"{name}.csv" for name in self.tables]
        files += [f"{illustration.name}.png" for illustration in self.illustrations]
        for name in _files_of_last_report(folder) - set(files):  # lest they pass for this result's
            (folder / name).unlink(missing_ok=True)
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
            files=" ".join(files),
            pictures=pictures,
            to_html=to_html,
            version=_core.version,
        )
        with replacing(folder / PAGE) as file:
            file.write(page.encode())
        return folder / PAGE


def new_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not know of, so it needs no display and no closing."""
    return Figure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout="constrained")


def _files_of_last_report(folder: Path) -> set[str]:
    page = (folder / PAGE).read_bytes() if (folder / PAGE).is_file() else b""
    listed = re.search(rb'<meta name="cytobayes-files" content="([\w. -]*)">', page)
    return set(re.findall(r"[\w-]+\.(?:csv|png)", listed[1].decode())) if listed else set()
