"""A table's cells as checked arrays, with errors that name the line."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError
from cytobayes._io.tables import cells
from cytobayes._io.tables.columns import Column


@dataclass(frozen=True)
class Table:
    """The data rows of a table, and what its header says of each column."""

    columns: list[Column]
    rows: pd.DataFrame
    """Indexed by each row's place in the source, such as its line number."""
    row_word: str = "line"
    decimal: str | None = None

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, units: Mapping[str, str | None], row_word: str = "row"
    ) -> "Table":
        """Wrap a DataFrame. `units` adds to those that its column names state."""
        if frame.empty:
            raise ReadError("holds no rows of data")
        columns = [
            Column.parse(index, header.strip(), [units.get(header) or ""])
            for index, header in enumerate(map(str, frame.columns))
        ]
        return cls(columns, frame.dropna(how="all"), row_word)

    def place(self, row: int | np.integer) -> str:
        """Where a row is in the source, for a message."""
        return f"{self.row_word} {self.rows.index[int(row)]}"

    def select(self, keep: NDArray[np.bool_]) -> "Table":
        """The table with only the rows to `keep`."""
        return replace(self, rows=self.rows.loc[keep])

    def missing(self, column: Column) -> NDArray[np.bool_]:
        """Which rows have no value in the column."""
        return self._cells(column).isna().to_numpy()

    def is_empty(self, column: Column) -> bool:
        """Whether the column has no values at all."""
        return bool(self._cells(column).iloc[:1].isna().all() and self.missing(column).all())

    def is_text(self, column: Column) -> bool:
        """Whether the column holds words and not one number."""
        values = self._cells(column)
        return values.dtype.kind not in "iuf" and not any(
            cells.looks_numeric(str(value).strip()) for value in values.dropna().unique()
        )

    def numbers(self, column: Column) -> NDArray[np.float64]:
        """The column's numbers, NaN where one is missing. Anything else in it is refused."""
        values = self._cells(column)
        if values.dtype.kind not in "iuf":
            values = self._parse(column)
        numbers = np.asarray(values.to_numpy(dtype=float, na_value=np.nan), np.float64)
        self.refuse(np.isinf(numbers), column, "is infinite; correct it or delete the row")
        return numbers

    def complete_numbers(self, column: Column) -> NDArray[np.float64]:
        """As `numbers`, but a missing one is refused too."""
        numbers = self.numbers(column)
        self.refuse(np.isnan(numbers), column, "has no value; fill it in or delete the row")
        return numbers

    def labels(self, column: Column) -> "pd.Series[int] | pd.Series[str]":
        """The column as identifiers: integers if they all are, or else text. Some may be NA."""
        values = self._cells(column)
        if values.dtype.kind in "if":
            numbers, missing = values.to_numpy(na_value=0), self.missing(column)
            with np.errstate(invalid="ignore"):
                integers = numbers.astype(np.int64)
            if (integers == numbers).all():
                return pd.Series(pd.arrays.IntegerArray(integers, missing.copy()))
        codes, distinct = pd.factorize(values)
        names = pd.Series(distinct.astype(str), dtype="string").str.normalize("NFC")
        names = names.str.replace(r"\s+", " ", regex=True).str.strip()
        names = names.mask(names.isin(cells.MISSING))
        whole = names.str.extract(r"^(-?[0-9]{1,18})(?:[.,]0+)?$", expand=False)
        labels = whole.astype("Int64") if whole.count() == names.count() else whole.fillna(names)
        return pd.Series(labels.array.take(codes, allow_fill=True))

    def texts(self, column: Column) -> list[str]:
        """The column as it was typed, with "" where a value is missing."""
        typed = self._cells(column).astype("string").fillna("").str.strip()
        return ["" if text in cells.MISSING else text for text in typed]

    def refuse(self, bad: NDArray[np.bool_], column: Column, complaint: str) -> None:
        """Raise for the first row that is `bad`, if there is one."""
        if bad.any():
            raise ReadError(f"{self.place(bad.argmax())}: {column} {complaint}")

    def _cells(self, column: Column) -> "pd.Series[float]":
        return self.rows.iloc[:, column.index]

    def _parse(self, column: Column) -> "pd.Series[float]":
        typed = self._cells(column).astype("string").fillna("").str.strip()
        text = typed.str.replace("\N{MINUS SIGN}", "-")
        if (self.decimal or cells.decimal_mark(text)) == ",":
            text = text.str.translate(str.maketrans(",.", ".,"))
        numbers = pd.to_numeric(text, errors="coerce")
        bad = (numbers.isna() & ~typed.isin(cells.MISSING)).to_numpy()
        cell = typed.iloc[int(bad.argmax())][:40]
        self.refuse(bad, column, f"is {cell!r}, which is not a number here: {cells.advice(cell)}")
        return numbers
