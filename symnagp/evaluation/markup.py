"""The HTML elements and style sheet of a self-contained report."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

import pandas as pd

_STYLE_SHEET = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 1000px; margin: 2em auto; padding: 0 1em }
h2 { border-top: 1px solid #ccc; margin-top: 2em; padding-top: 1em }
h3 { margin: 1.6em 0 0 }
p { color: #555; margin: .3em 0 .7em }
nav a { margin-right: 1em }
img { width: 100% }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 2px 8px; text-align: right; white-space: nowrap; border-bottom: 1px solid #eee }
tbody th { text-align: left }
.lower { background: #dbeafe; font-weight: bold }
.higher { background: #ffedd5; font-weight: bold }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f6f6f6; padding: .6em }
summary { cursor: pointer }
"""


def render_page(title: str, fragments: Iterable[str]) -> str:
    """An HTML document with the plain-text `title`, and the HTML `fragments` as its body."""
    head = (
        f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE_SHEET}</style>'
    )
    return "\n".join([head, *fragments, "</html>"])


def render_section(title: str, caption: str, content: str) -> str:
    """A heading, a paragraph and `content`. All three arguments are HTML, and are not escaped."""
    return f"<h3>{title}</h3><p>{caption}</p>{content}"


def render_image(svg: str, alt_text: str) -> str:
    """An <img> element that embeds `svg` as a data URL."""
    return f'<img alt="{escape(alt_text)}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'


def render_table(cells: pd.DataFrame) -> str:
    """A <table> of the <td> elements in `cells`, with its index and column labels escaped as headers."""
    corner_labels = [""] * cells.index.nlevels
    header = _render_header_cells([*corner_labels, *cells.columns])
    row_labels = cells.index.to_frame().to_numpy()
    rows = "".join(
        f"<tr>{_render_header_cells(labels)}{''.join(row_cells)}</tr>"
        for labels, row_cells in zip(row_labels, cells.to_numpy(), strict=True)
    )
    return f'<div class="scroll"><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>'


def render_number_cell(value: float, css_class: str = "", digits: int = 4) -> str:
    """A <td> element with `value` to `digits` significant digits; empty if `value` is NaN."""
    text = "" if pd.isna(value) else f"{value:.{digits}g}"
    return f'<td class="{css_class}">{text}</td>'


def _render_header_cells(labels: Iterable[object]) -> str:
    return "".join(f"<th>{escape(str(label))}</th>" for label in labels)
