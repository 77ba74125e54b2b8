"""A whole trace as a Python object."""

from collections.abc import Sequence

from msgspec import Struct


class Step(Struct, frozen=True):
    """One step. `p` is the probability, given before the label, that the step is right."""

    is_correct: bool | None = None
    index: int | None = None
    p: float | None = None
    error_type: str | None = None


class Trace(Struct, frozen=True):
    """A finished trace. `tokens` defaults to the number of words in `raw_output`."""

    steps: Sequence[Step] = ()
    is_correct_final: bool | None = None
    tokens: int | None = None
    raw_output: str | None = None
