"""A report as HTML, for notebooks."""

from html import escape

from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.layout import Table
from stepprobe_stream.views.sections import sections_of


def render(report: Report) -> str:
    parts = [
        f"<p>{_text(part)}</p>" if isinstance(part, str) else _table(part)
        for part in sections_of(report)
    ]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(text: str) -> str:
    # A span keeps MathJax from pairing two dollar signs, even where the classes are ignored.
    return escape(text).replace("$", "<span>$</span>").replace("\n", "<br>")


def _table(content: Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        sides = ["left" if at < content.text_columns else "right" for at in range(len(cells))]
        inner = [
            f'<{tag} style="text-align:{side}">{_text(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        ]
        return f"<tr>{''.join(inner)}</tr>"

    body = "".join(row("td", cells) for cells in content.rows)
    return f"<table><thead>{row('th', content.header)}</thead><tbody>{body}</tbody></table>"
