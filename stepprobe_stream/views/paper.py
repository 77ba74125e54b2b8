"""Chosen keys as one table, in which a user's text stays text."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.keys import checked_keys, value_at
from stepprobe_stream.core.reports import Report
from stepprobe_stream.group_report import GroupReport
from stepprobe_stream.views import text
from stepprobe_stream.views.layout import Table, figure, printable
from stepprobe_stream.views.scores import kind_of, members

STYLES = ("markdown", "csv", "latex")
PAIRED = ["paired.accuracy_difference", "paired.accuracy_difference_interval", "paired.verdict"]
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"{{{sign}}}" for sign in '[]*"`'}
FORMULA = re.compile(r"\s*[=+\-@]")
NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def table_of(report: Report, keys: str | Sequence[str] | None, format: str) -> str:
    if format not in STYLES:
        raise BadValueError(f"format must be one of {STYLES}, not {shown(format)}")
    groups = members(report)
    fields = list(report.by) or ["group"] if isinstance(report, GroupReport) else []
    if not groups:
        return laid_out(fields, [], format)
    first = next(iter(groups.values()))
    has_pairs = any(getattr(each, "paired", None) for each in groups.values())
    usual = kind_of(first).columns.split() + PAIRED * has_pairs
    chosen = checked_keys(type(first), usual if keys is None else keys, fields)
    chosen = [key for key in chosen if key not in fields]
    rows = [
        [*(report.group(key).values() if isinstance(report, GroupReport) else ())]
        + [value_at(member, each.split(".")) for each in chosen]
        for key, member in groups.items()
    ]
    return laid_out(fields + chosen, rows, format)


def laid_out(header: list[str], rows: list[list[Any]], style: str | None) -> str:
    """With no style, for a terminal."""
    if style == "csv":
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows(
            map(_csv_cell, row) for row in [header, *rows]
        )
        return out.getvalue().removesuffix("\n")
    escape = {"markdown": _in_markdown, "latex": _in_latex}.get(style or "", str)
    head, *body = [[_cell(value, escape) for value in row] for row in [header, *rows]]
    is_text = [any(isinstance(row[at], str) for row in rows) for at in range(len(header))]
    if style == "markdown":
        rule = ["---" if left else "--:" for left in is_text]
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])
    if style == "latex":
        first, *lines = [
            "{}" * row[0].startswith("[") + " & ".join(row) + r" \\" for row in [head, *body]
        ]
        sides = "".join("l" if left else "r" for left in is_text)
        return "\n".join(
            [
                rf"\begin{{tabular}}{{{sides}}}",
                r"\hline",
                first,
                r"\hline",
                *lines,
                r"\hline",
                r"\end{tabular}",
            ]
        )
    return text.table(Table(head, body, [*is_text, False].index(False)))


def _cell(value: Any, escape: Any) -> str:
    if value is None or isinstance(value, float):
        return figure(value, 4) if abs(value or 0) < 1e6 else f"{value:.0f}"
    if isinstance(value, (tuple, list)):
        return f"[{', '.join(_cell(item, escape) for item in value)}]"
    if isinstance(value, (dict, msgspec.Struct)):
        value = msgspec.json.encode(value).decode()
    return str(value).lower() if isinstance(value, int) else str(escape(printable(value)))


def _csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else printable(msgspec.json.encode(value).decode())
    is_formula = FORMULA.match(value) and not NUMBER.fullmatch(value)
    return "'" * bool(is_formula) + printable(value)


def _in_markdown(words: str) -> str:
    """An underscore inside a word means nothing there."""
    return re.sub(
        r"[\\`*\[\]<>|&~$!#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", words
    )


def _in_latex(words: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(LATEX.get(character, character) for character in words))
