"""Sets each group of traces beside the group that is its baseline."""

from typing import Any

from stepprobe_stream.core.errors import UsageError, listed
from stepprobe_stream.figures import Asked, Promising, report_of
from stepprobe_stream.group_report import key_parts
from stepprobe_stream.groups import GroupBy
from stepprobe_stream.traces.problems import Pairing
from stepprobe_stream.traces.report import RunComparisonReport
from stepprobe_stream.traces.runs import PairedFigures

QUANTIZATION, FILE = "quantization", "file"


class Pair(PairedFigures, Promising):
    rejected = 0

    def __init__(self, pairing: Pairing, margin: float | None, source: Any) -> None:
        self.pairing, self.margin, self.source = pairing, margin, source

    @property
    def biased(self) -> bool:
        return bool(self.source.is_biased)


class Baselines:
    """`value` is the baseline's quantization or, where that is no group field, its last field."""

    def __init__(self, groups: Any, value: str, margin: float | None) -> None:
        if not isinstance(groups, GroupBy) or not groups.by:
            raise UsageError("--baseline needs groups to compare: add --by")
        self.groups, self.value, self.margin = groups, value, margin
        self.at = groups.by.index(QUANTIZATION) if QUANTIZATION in groups.by else len(groups.by) - 1
        self.families: dict[Any, list[Any]] = {}
        self.pairs: dict[Any, Pair] = {}
        self.known = 0

    def is_baseline(self, member: Any) -> bool:
        return str(key_parts(member.group)[self.at]) == self.value

    def family_of(self, member: Any) -> list[Any]:
        """The groups that share its other fields. A baseline usually comes from another file."""
        if self.known != len(self.groups):
            self.families, self.known = {}, len(self.groups)
            for _, each in self.groups.items():
                self.families.setdefault(self._shared(each), []).append(each)
        return self.families.get(self._shared(member), [])

    def _shared(self, member: Any) -> Any:
        parts = zip(self.groups.by, key_parts(member.group), strict=False)
        return tuple(
            part for at, (name, part) in enumerate(parts) if at != self.at and name != FILE
        )

    def counts_for(self, member: Any) -> list[Any]:
        return [each.counts for each in self.family_of(member) if self.is_baseline(each)]

    def pair_of(self, member: Any) -> Pair | None:
        if member.problems is None or self.is_baseline(member):
            return None
        runs = [
            each.problems
            for each in self.family_of(member)
            if self.is_baseline(each) and each.problems
        ]
        if not runs or any(run.overflow for run in [*runs, member.problems]):
            return None
        if member not in self.pairs or self.pairs[member].pairing.runs[:-1] != runs:
            self.pairs[member] = Pair(
                Pairing(runs, member.problems), self.margin, self.groups.ledger
            )
        return None if self.pairs[member].pairing.update().is_ambiguous else self.pairs[member]

    def paired(self, member: Any, asked: Asked) -> RunComparisonReport | None:
        pair = self.pair_of(member)
        return None if pair is None else report_of(pair, RunComparisonReport, asked)

    def notes(self) -> list[str]:
        """Why runs that have problem ids are not paired."""
        members = [member for _, member in self.groups.items()]
        causes = [member.problems.overflow for member in members if member.problems]
        if any(self.pair_of(each) is None and each in self.pairs for each in members) and not any(
            causes
        ):
            causes.append("the baseline has one problem in several files; name a fuller --id")
        return [f"not paired: {cause}" for cause in causes if cause][:1]

    def problem(self) -> str | None:
        met = sorted({str(key_parts(key)[self.at]) for key in self.groups})
        if met and self.value not in met:
            field = self.groups.by[self.at]
            return f"--baseline {self.value}: the values of {field} are {listed(met)}"
        return None
