"""The one place where a text table, a spreadsheet or a DataFrame becomes columns of numbers."""

from cytobayes._io.tables.columns import Column
from cytobayes._io.tables.files import read_table
from cytobayes._io.tables.table import Table

__all__ = ["Column", "Table", "read_table"]
