"""One frame of the live view: a rule, the report, and a line of counts."""

from typing import Any, NamedTuple

from rich.segment import Segment

from stepprobe_stream.core.reports import Report
from stepprobe_stream.group_report import GroupReport
from stepprobe_stream.kinds import imported
from stepprobe_stream.views import sentences
from stepprobe_stream.views.history import History
from stepprobe_stream.views.layout import counted, figure
from stepprobe_stream.views.live.group_panel import group_panel
from stepprobe_stream.views.live.lines import FAINT, MAIN, Line, Space, line
from stepprobe_stream.views.scores import compact, kind_of, members
from stepprobe_stream.views.sections import group_label

BAR_COLUMNS = 24


class Progress(NamedTuple):
    records: int
    per_second: float | None
    fraction: float | None


def frame(report: Report, history: History, progress: Progress, space: Space) -> list[Line]:
    groups, inside = members(report), space.below(2)
    title = ""
    if len(groups) > 1:
        title, body = counted(len(groups), "group"), group_panel(groups, history, inside)
    elif groups:
        [(key, member)] = groups.items()
        body = imported(kind_of(member).panel)(member, history, key, inside)
        if isinstance(report, GroupReport) and key != ("unknown", "unknown"):
            title = space.name(group_label(key), max(8, space.width - 8))
    else:
        body = [line("No groups yet: n is 0")]
    rule = space.glyphs.across
    top = line((f"{rule * 2} {title} " if title else "").ljust(space.width, rule), FAINT)
    lines = [top, *body[: max(0, inside.height)], _status(report, groups, progress, space)]
    return lines[-space.height :]


def _status(report: Any, groups: dict[Any, Any], progress: Progress, space: Space) -> Line:
    first = next(iter(groups.values()), None)
    parts = [counted(progress.records, "record" if first is None else kind_of(first).noun)]
    if (rate := progress.per_second) is not None:
        parts.append(f"{compact(rate) if rate >= 10 or not rate else figure(rate, 2)}/s")
    parts.append(sentences.tally(*groups.values(), rejected=report.rejected))
    words = ", ".join(filter(None, parts))
    if progress.fraction is None:
        return line(words)
    fraction = min(1.0, progress.fraction)  # a file may grow while it is read
    columns = max(0, min(BAR_COLUMNS, space.width - len(words) - 7))
    done = round(fraction * columns)
    return [
        Segment(space.glyphs.block * done, MAIN),
        Segment(space.glyphs.guide * (columns - done), FAINT),
        Segment(f" {fraction:4.0%}  {words}"),
    ]
