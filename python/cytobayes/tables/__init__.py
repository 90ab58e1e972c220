"""The one place where a text table, a spreadsheet or a DataFrame becomes columns of numbers."""

from cytobayes.tables.columns import Column
from cytobayes.tables.files import read_table
from cytobayes.tables.table import Table

__all__ = ["Column", "Table", "read_table"]
