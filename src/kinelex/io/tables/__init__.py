"""Tables as people save them: any separator, decimal commas, titles, blank rows. Every table is read and written here.

table = read_table("labels.csv", is_header=lambda keys: "label" in keys)
labels, starts = table.text(table.require("label")), table.seconds(table.require("start", "onset"))
"""

from kinelex.io.tables.head import Head, key
from kinelex.io.tables.table import Table, read_table, write_table

__all__ = ["Head", "Table", "key", "read_table", "write_table"]
