"""Any report as a list of sentences and tables, which the text and HTML views lay out."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from stepprobe_stream.core.reports import Report
from stepprobe_stream.group_report import GroupReport, key_parts
from stepprobe_stream.kinds import KINDS, imported
from stepprobe_stream.views import sentences
from stepprobe_stream.views.layout import Section, Table, printable

DETAILED_GROUPS = 12


def sections_of(report: Report) -> list[Section]:
    members = report.values() if isinstance(report, GroupReport) else [report]
    warnings: list[Section] = [sentences.BIASED] * any(getattr(m, "biased", 0) for m in members)
    if isinstance(report, GroupReport):
        sections = _group_sections(report)
    else:
        sections = tables_of(report).sections(report) if report.kind else _part_sections(report)
    return warnings + [section for section in sections if section]


def verdicts_in(groups: dict[Any, Any]) -> list[str]:
    """A sentence for each group that is paired with a baseline."""
    paired = {key: each.paired for key, each in groups.items() if getattr(each, "paired", None)}
    names = {key: group_label(key, 60, list(groups)[:50]) for key in paired}
    return [f"{names[key]}: {tables_of(each).caption(each)}" for key, each in paired.items()]


def tables_of(report: Report) -> Any:
    return imported(KINDS[report.kind].tables)


def group_label(key: Any, width: int = 0, among: Iterable[Any] = ()) -> str:
    """Without the fields that are unknown in every group that it stands `among`."""
    keys = [key_parts(each) for each in (key, *among)]
    known = [
        part for at, part in enumerate(keys[0]) if any(k[at : at + 1] != ("unknown",) for k in keys)
    ]
    return printable(" / ".join(map(str, known or keys[0][:1])), width)


def _part_sections(part: Report) -> Iterator[Section]:
    """A part of a report, such as a bin or a window, key by key."""
    fields = msgspec.structs.asdict(part).items()
    yield Table(["key", "value"], [[key, printable(repr(value), 60)] for key, value in fields], 2)


def _group_sections(report: GroupReport) -> Iterator[Section]:
    if not report:
        yield "No groups yet: n is 0"
    yield "\n".join(verdicts_in(report.reports))
    if len(report) <= DETAILED_GROUPS:
        for key, member in report.items():
            tags = [f"{printable(k)}: {printable(v, 60)}" for k, v in report.group(key).items()]
            yield f"== {', '.join(tags)} =="
            yield from tables_of(member).sections(member)
    if len(report) > 1:
        yield "== All groups =="
        yield _comparison_table(report)
    if len(report) > DETAILED_GROUPS:
        if next(iter(report.values())).fixed_sample:
            yield "The intervals are for a fixed sample: they hold for one look at finished data."
        yield from _notes_on_undefined(report)
        yield "--json or to_dict() has each group's full report."
    yield sentences.tally(rejected=report.rejected)


def _notes_on_undefined(report: GroupReport) -> Iterator[Section]:
    if any(
        member.kind == "traces" and tables_of(member).may_differ(member)
        for member in report.values()
    ):
        yield "Some groups differ in size from their baseline, so the problems may not be the same."
    if any(getattr(member, "n_failed", 0) and member.ecr is None for member in report.values()):
        yield "A dash for ECR: no failed trace has a labelled step after its first failure."


def filled_columns(rows: list[dict[str, str]]) -> list[str]:
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    return [name for name in names if any(row.get(name) for row in rows)]


def _comparison_table(report: GroupReport) -> Table:
    summaries = [tables_of(member).summary(member) for member in report.values()]
    columns = filled_columns(summaries)
    fields = list(report.group(next(iter(report))))
    rows = [
        [printable(value, 40) for value in report.group(key).values()]
        + [summary.get(name, "") for name in columns]
        for key, summary in zip(report, summaries, strict=True)
    ]
    return Table([*map(printable, fields), *columns], rows, len(fields))
