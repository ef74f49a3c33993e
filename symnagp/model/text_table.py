"""A small table, rendered as plain text for a terminal and as HTML for a notebook."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from symnagp.export.escaping import escape_control_characters

_CSS_ALIGNMENTS = {"<": "left", ">": "right"}


class TextTable(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    alignments: str  # "<" or ">" for each column

    def to_text(self) -> str:
        rows = [[escape_control_characters(cell) for cell in row] for row in (self.headers, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        formats = [f"{alignment}{width}" for alignment, width in zip(self.alignments, widths, strict=True)]
        return "\n".join("  ".join(map(format, row, formats, strict=True)).rstrip() for row in rows)

    def to_html(self) -> str:
        body = "".join(self._render_html_row("td", row) for row in self.rows)
        return f"<table><thead>{self._render_html_row('th', self.headers)}</thead><tbody>{body}</tbody></table>"

    def _render_html_row(self, tag: str, cells: Sequence[str]) -> str:
        elements = [
            f'<{tag} style="text-align: {_CSS_ALIGNMENTS[alignment]}">{escape(cell)}</{tag}>'
            for alignment, cell in zip(self.alignments, cells, strict=True)
        ]
        return f"<tr>{''.join(elements)}</tr>"
