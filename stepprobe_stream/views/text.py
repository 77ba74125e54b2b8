"""A report as plain text."""

import unicodedata

from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.layout import Table
from stepprobe_stream.views.sections import sections_of


def render(report: Report) -> str:
    parts = [part if isinstance(part, str) else table(part) for part in sections_of(report)]
    return "\n\n".join(parts)


def table(content: Table) -> str:
    rows = [content.header, *content.rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if column < content.text_columns else padding + cell)
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)
