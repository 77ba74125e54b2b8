"""`--keys`: computes only the figures that were asked for."""

from typing import Any

from stepprobe_stream.core.keys import checked_keys, value_at
from stepprobe_stream.figures import Asked, reader_of
from stepprobe_stream.group_report import GroupReport
from stepprobe_stream.groups import GroupBy, members_of, template_of
from stepprobe_stream.kinds import imported


class Selection:
    def __init__(self, accumulator: Any, given: str) -> None:
        self.accumulator, self.template = accumulator, template_of(accumulator)
        self.by = (accumulator.by or ("group",)) if isinstance(accumulator, GroupBy) else ()
        self.alone = [] if self.by else [accumulator]
        report = self.template.report_type
        self.keys = checked_keys(report, given, [*self.by, "final", "group"])
        paths = {key: key.split(".") for key in self.keys}
        self.readers = [
            (key, reader_of(type(self.template), path[0]), path[1:])
            for key, path in paths.items()
            if path[0] in report.__struct_fields__ and key not in self.by
        ]

    def records(self, asked: Asked, is_final: bool) -> list[dict[str, Any]]:
        """The JSON objects, one for each group."""
        records = []
        for member in self.alone or members_of(self.accumulator) or [self.template]:
            record = self._figures(member, asked)
            if self.by:
                group = self._group(member)
                record = {"group": group} | {k: group[k] for k in self.keys if k in group} | record
            record["final"], record["rejected"] = is_final, self.accumulator.ledger.rejected
            records.append(record)
        return records

    def table(self, asked: Asked, style: str | None) -> str:
        rows = [
            [*self._group(member).values(), *self._figures(member, asked).values()]
            for member in members_of(self.accumulator)
        ]
        header = [*self.by, *[key for key, _, _ in self.readers]]
        return str(imported("views.paper:laid_out")(header, rows, style))

    def _group(self, member: Any) -> dict[str, Any]:
        if member.group is None:
            return dict.fromkeys(self.by)
        return GroupReport(self.accumulator.by, {}).group(member.group)

    def _figures(self, member: Any, asked: Asked) -> dict[str, Any]:
        member.refresh()
        figures = {}
        for key, read, rest in self.readers:
            figures[key] = value_at(read(member, asked), rest) if rest else read(member, asked)
        if "rejected" in figures:
            figures["rejected"] = self.accumulator.ledger.rejected
        return figures
