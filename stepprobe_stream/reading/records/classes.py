"""What the cells of a forecast over many classes mean. None is a blank."""

import math
from typing import Any

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import (
    BadOutcomeError,
    BadValueError,
    LimitError,
    UsageError,
    listed,
    shown,
)
from stepprobe_stream.forecasts.classes import frozen, position_of, softmax
from stepprobe_stream.reading.options import Options

GENERATIVE = "these samples are of a generative task, which has no probabilities; use traces"
FLOATS = {float}


class Position(int):
    """Of the one column, among several, that says that its class happened."""


class ClassCells:
    checked = staticmethod(frozen)

    def __init__(self, options: Options) -> None:
        self.scale, self.name = options.scale, options.p[0] if options.p else "probabilities"
        columns = options.p if len(options.p) > 1 else ()
        self.classes = [values.normalised(str(name)) for name in options.classes or columns]
        self.outcomes = len(options.outcome)
        sizes = {len(self.classes), len(columns), self.outcomes * (self.outcomes > 1)} - {0}
        if len(sizes) > 1 or len(set(self.classes)) < len(self.classes):
            raise UsageError(
                "--classes, and --p or --outcome if repeated, must name each class once"
            )

    def forecast(self, cell: Any) -> list[float] | dict[str, float] | None:
        cell = cell if type(cell) is list else values.cell_nested(cell)
        if cell is None or cell != cell:
            return None
        if not isinstance(cell, (list, dict)):
            rule = "a list or an object; repeat --p for a column of each class"
            raise BadValueError(f"{self.name} must be {rule}, not {shown(cell)}")
        is_named = isinstance(cell, dict)
        numbers = list(cell.values()) if isinstance(cell, dict) else cell
        if set(map(type, numbers)) != FLOATS or math.isnan(sum(numbers)):
            numbers = [_number(each, self.name) for each in numbers]
            if all(map(math.isnan, numbers)):
                return None
        if not (is_named or self.classes):
            return _unscaled(numbers, self.scale)
        if not is_named and len(numbers) != len(self.classes):
            raise BadValueError(
                f"{self.name} has {len(numbers)} items for {len(self.classes)} classes"
            )
        names = map(values.normalised, map(str, cell)) if is_named else self.classes
        offered = {name: each for name, each in zip(names, numbers, strict=True) if each == each}
        return (
            dict(zip(offered, _unscaled(list(offered.values()), self.scale), strict=True))
            if self.scale
            else offered
        )

    def from_harness(self, responses: Any) -> list[float]:
        responses = values.cell_nested(responses)
        if not (
            isinstance(responses, list)
            and len(responses) > 1
            and all(isinstance(r, list) and r for r in responses)
        ):
            raise LimitError(GENERATIVE)
        return _unscaled([_number(each[0], "filtered_resps") for each in responses], "logprob")

    def outcome(self, cells: list[Any]) -> Any:
        if len(cells) == 1:
            return cells[0] if type(cells[0]) is int else values.cell_name(cells[0], "the label")
        marks = [values.cell_truth(cell) for cell in cells]
        if all(map(math.isnan, marks)):
            return None
        if marks.count(1.0) != 1 or marks.count(0.0) != len(marks) - 1:
            raise BadOutcomeError(
                f"one outcome must be 1 and the others 0, not {shown(cells)}", "", ""
            )
        return Position(marks.index(1.0))

    def truth(self, outcome: Any, forecast: list[float] | dict[Any, float]) -> Any:
        """An outcome as the forecast knows its classes: by name or by position."""
        if isinstance(forecast, list):
            if type(outcome) is Position and len(forecast) != self.outcomes:
                raise BadValueError(
                    f"there are {len(forecast)} probabilities and {self.outcomes} outcomes"
                )
            if isinstance(outcome, str) and not math.isfinite(outcome := _as_position(outcome)):
                raise BadOutcomeError(
                    "the label is a name, but the classes have none; name them with --classes",
                    "",
                    "",
                )
            return position_of(
                int(outcome) if type(outcome) is Position else outcome, len(forecast)
            )
        if type(outcome) is Position:
            if not self.classes:
                raise BadValueError(
                    "with a column for each outcome, name their classes with --classes"
                )
            return self.classes[outcome]
        name = str(outcome)
        if name not in forecast:  # it may be in another letter case, or 1.0 as pandas writes 1
            plain = name.casefold().removesuffix(".0")
            alike = [known for known in self.classes or forecast if str(known).casefold() == plain]
            name = alike[0] if len(alike) == 1 else name
        if self.classes and name not in self.classes:
            rule = f"one of the classes {listed(self.classes)}; name them with --classes"
            raise BadOutcomeError(f"the label is {shown(outcome)}, not {rule}", "", "")
        return name


def _as_position(text: str) -> float:
    try:
        return values.cell_number(text, "")
    except BadValueError:
        return math.nan


def _number(cell: Any, name: str) -> float:
    is_percent = isinstance(cell, str) and cell.rstrip().endswith("%")
    return (
        values.cell_probability(cell, name, None) if is_percent else values.cell_number(cell, name)
    )


def _unscaled(numbers: list[float], scale: str | None) -> list[float]:
    if scale is None:
        return numbers
    if scale == "percent":
        return [each / 100 for each in numbers]
    return softmax(numbers)
