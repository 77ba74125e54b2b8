"""Outcomes and labels in the user's own words."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, UsageError, shown

MEANINGS = {"positive": 1.0, "negative": 0.0, "tie": 0.5, "skip": math.nan}
MOST_REMEMBERED = 1000


class Labels:
    def __init__(self, given: dict[str, Iterable[Any]]) -> None:
        self.stated: dict[Any, str] = {}
        self.are_usual_on = True
        for option, spellings in given.items():
            for spelling in spellings:
                if self.stated.setdefault(_form(spelling), option) != option:
                    both = f"--{self.stated[_form(spelling)]} and --{option}"
                    raise UsageError(f"{shown(spelling)} is given for both {both}")
                usual = values.cell_truth(spelling)
                self.are_usual_on &= usual not in (0.0, 0.5, 1.0) or usual == MEANINGS[option]
        self.known: dict[Any, float] = {}

    def meaning(self, cell: Any) -> float:
        """1, 0, 0.5, NaN for none, or infinity for a value that has no stated meaning."""
        if type(cell) not in (str, int):
            return self._meaning(cell)
        if cell not in self.known:
            if len(self.known) == MOST_REMEMBERED:
                self.known.clear()
            self.known[cell] = self._meaning(cell)
        return self.known[cell]

    def _meaning(self, cell: Any) -> float:
        if isinstance(cell, (list, dict)):
            return math.inf
        if option := self.stated.get(_form(cell)):
            return MEANINGS[option]
        usual = values.cell_truth(cell)
        if isinstance(cell, bool):  # it keeps its meaning, unless its opposite was given that
            opposite = self.stated.get(_form(not cell), "")
            return math.inf if MEANINGS.get(opposite) == usual else usual
        return usual if self.are_usual_on or usual != usual else math.inf


def _form(cell: Any) -> Any:
    """The same for 1, 1.0 and "1", and for any letter case."""
    text = (values.cell_name(cell, "a label") or "").lower()
    with suppress(BadValueError):
        if not math.isnan(number := values.cell_number(text, "")):
            return number
    return text
