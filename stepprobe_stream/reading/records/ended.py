"""Ids that are no longer in flight, but whose events may still arrive."""

from collections import OrderedDict
from typing import Any

from stepprobe_stream.core import limits
from stepprobe_stream.core.state.schema import Ledger, restored_id


class EndedIds:
    """A `finished` id takes no more events. An `ignored` one was given up on, so its are moot.

    Each maps to the groups in which that is so, where None stands for any group.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.finished: OrderedDict[Any, list[Any]] = OrderedDict()
        self.ignored: OrderedDict[Any, list[Any]] = OrderedDict()
        for key, group, is_ignored in ledger.ended:
            (self.ignore if is_ignored else self.finish)(restored_id(key), restored_id(group))

    def finish(self, key: Any, group: Any) -> None:
        _remember(self.finished, key, group, limits.RECENT_IDS)

    def ignore(self, key: Any, group: Any = None) -> None:
        _remember(self.ignored, key, group, limits.IN_FLIGHT)

    def stop_ignoring(self, key: Any, group: Any = None) -> bool:
        """True if `key` was being ignored."""
        if group not in self.ignored.get(key, ()):
            return False
        self.ignored[key].remove(group)
        if not self.ignored[key]:
            del self.ignored[key]
        return True

    def dump(self) -> list[tuple[Any, Any, bool]]:
        both = [(self.finished, False), (self.ignored, True)]
        return [(key, group, flag) for ids, flag in both for key in ids for group in ids[key]]


def _remember(ids: OrderedDict[Any, list[Any]], key: Any, group: Any, most: int) -> None:
    if group not in ids.setdefault(key, []):
        ids[key].append(group)
    if len(ids) > most:
        ids.popitem(last=False)
