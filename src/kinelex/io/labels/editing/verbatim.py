"""A table's text as rows of cells that join into the very same text again."""

import re
from dataclasses import dataclass

import polars as pl

from kinelex.io.tables.cells import defused, restored

_BYTE_ORDER_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")
_QUOTED = r'"(?:[^"]|"")*+"?'


@dataclass(eq=False)
class VerbatimRow:
    """One row as it is written.

    Attributes
    ----------
    cells : list of str
        Each with its quotes, and the spaces around it.
    separator, line_end : str
    """

    cells: list[str]
    separator: str
    line_end: str

    def read(self, column: int) -> str:
        """The text that a cell stands for; "" if the row stops before it."""
        cell = self.cells[column].strip() if column < len(self.cells) else ""
        if cell.startswith('"'):
            cell = cell[1:].removesuffix('"').replace('""', '"')
        return restored(cell.strip())

    def write(self, column: int, text: str) -> None:
        """Put text in a cell, which keeps its quotes and the spaces around it."""
        while len(self.cells) <= column:
            self.cells.append(self._spelled("", like=""))
        self.cells[column] = self._spelled(text, like=self.cells[column])

    def emptied(self) -> "VerbatimRow":
        """A new row in the same style, with nothing in it."""
        return VerbatimRow([self._spelled("", like=cell) for cell in self.cells], self.separator, self.line_end)

    def _spelled(self, text: str, like: str) -> str:
        text = str(defused(pl.Series([text]))[0])
        ambiguous = re.search(f'["\r\n\t;|{re.escape(self.separator)}]', text) or (not text and self.separator == " ")
        if ambiguous or like.lstrip(" ").startswith('"'):
            text = '"' + text.replace('"', '""') + '"'
        indent = len(like) - len(like.lstrip(" "))
        padding = len(like) - len(like.rstrip(" ")) if like.strip(" ") else 0
        return " " * indent + text + " " * padding


class VerbatimTable:
    """All the rows of a text, with its titles and blank lines, split as the `csv` module splits them.

    Parameters
    ----------
    text : str
        With its byte-order mark and line ends as they are in the file.
    separator : str

    Attributes
    ----------
    rows : list of VerbatimRow
        Change it to change the table.
    ending_on : dict of VerbatimRow
        The rows as they were read, by the number of the line, from 1, on which each ended.
    """

    def __init__(self, text: str, separator: str) -> None:
        self._opening = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        self._is_open_ended = not text.endswith(("\r", "\n"))
        if self._is_open_ended:  # so that the last row can be followed by another
            text += match[0] if (match := _LINE_END.search(text)) else "\n"
        self.rows: list[VerbatimRow] = []
        self.ending_on: dict[int, VerbatimRow] = {}
        escaped = re.escape(separator)
        cell_and_end = re.compile(rf"( *(?:{_QUOTED})?[^{escaped}\r\n]*)({escaped}|{_LINE_END.pattern}|\Z)")
        cells: list[str] = []
        line = 0
        for match in cell_and_end.finditer(text, len(self._opening)):
            cells.append(match[1])
            line += len(_LINE_END.findall(match[0]))
            if match[0] and match[2] != separator:
                self.rows.append(VerbatimRow(cells, separator, match[2]))
                self.ending_on[line] = self.rows[-1]
                cells = []

    def text(self) -> str:
        """The table as it is now."""
        body = "".join(row.separator.join(row.cells) + row.line_end for row in self.rows)
        return self._opening + (body.removesuffix(self.rows[-1].line_end) if self._is_open_ended else body)
