"""Turns streamed text into judged steps, wherever the chunks are cut."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.traces.parser import OpenTrace
from stepprobe_stream.traces.record import Step


class StepSplitter:
    """Gives each step as soon as its separator arrives. Steps are trimmed, and blank ones skipped.

    Use it directly where `judge_steps` does not fit, as with an asynchronous stream.

    >>> splitter = StepSplitter("\\n\\n")
    >>> splitter.feed("2 + 2 = 4\\n"), splitter.feed("\\n4 * 3"), splitter.close()
    ([], ['2 + 2 = 4'], ['4 * 3'])
    """

    def __init__(self, separator: str = "\n") -> None:
        if not isinstance(separator, str) or not separator:
            raise BadValueError(f"separator must be some text, not {shown(separator)}")
        self.separator = separator
        self._settled: list[str] = []  # the step so far, up to where a separator could yet begin
        self._tail = ""
        self._has_settled_text = False

    @property
    def is_begun(self) -> bool:
        """Whether the next step has any text yet."""
        return self._has_settled_text or bool(self._tail.strip())

    def feed(self, chunk: str | None) -> list[str]:
        """The steps that `chunk` completes. None, which API streams send, counts as no text."""
        if chunk is not None and not isinstance(chunk, str):
            raise BadValueError(f"a chunk must be text, not {shown(chunk)}")
        *steps, rest = (self._tail + (chunk or "")).split(self.separator)
        if steps:
            steps[0] = "".join(self._settled) + steps[0]
            self._settled, self._has_settled_text = [], False
        cut = max(0, len(rest) - len(self.separator) + 1)
        self._settled.append(rest[:cut])
        self._tail = rest[cut:]
        self._has_settled_text |= bool(rest[:cut].strip())
        return [step.strip() for step in steps if step.strip()]

    def close(self) -> list[str]:
        """The last step, if the text ended without a separator."""
        last = ("".join(self._settled) + self._tail).strip()
        self._settled, self._tail, self._has_settled_text = [], "", False
        return [last] if last else []


def judge_steps(
    chunks: Iterable[str | tuple[str, float] | None],
    trace: OpenTrace,
    judge: Callable[[str], bool | Step | None],
    *,
    separator: str = "\n",
    on_step: Callable[[str], object] | None = None,
) -> str:
    """Add a step to `trace` for each one in `chunks`, as it arrives, and return the whole text.

    `judge` takes a step's text and returns its label, or a `Step` to give `p` or an error type
    too. `on_step` is called with that text once the trace has the step, for live logging.

    A chunk may be a token with its log-probability. A step's `p` is then the product of its
    tokens' probabilities, the one that ends it included, unless the judge gives another.

    >>> from stepprobe_stream import TraceTracker
    >>> with TraceTracker().open() as trace:
    ...     text = judge_steps(["1+1=2\\n2+", "2=5"], trace, lambda step: step == "1+1=2")
    >>> trace.ffs
    1
    """

    def add(text: str, log_p: float) -> None:
        verdict = judge(text)
        step = verdict if isinstance(verdict, Step) else Step(verdict)
        p = math.exp(log_p) if step.p is None and not math.isnan(log_p) else step.p
        trace.step(step.is_correct, p=p, error_type=step.error_type, index=step.index)
        if on_step is not None:
            on_step(text)

    splitter, whole, log_p = StepSplitter(separator), [], 0.0
    for chunk in chunks:
        text, token_log_p = _token(chunk)
        was_begun, steps = splitter.is_begun, splitter.feed(text)
        before, _, after = text.partition(separator)
        only_begins_next = was_begun and not before.strip() and bool(after.strip())
        if (was_begun or text.strip()) and not only_begins_next:  # blank lines belong to no step
            log_p += token_log_p
        for at, step in enumerate(steps):
            add(step, log_p)
            has_more = at + 1 < len(steps) or splitter.is_begun
            log_p = token_log_p if has_more and after.strip() else 0.0
        whole.append(text)
    for step in splitter.close():
        add(step, log_p)
    return "".join(whole)


def _token(chunk: Any) -> tuple[str, float]:
    """A chunk's text and log-probability, which is NaN if it has text and none."""
    text, log_p = chunk if isinstance(chunk, (tuple, list)) and len(chunk) == 2 else (chunk, None)
    if text is not None and not isinstance(text, str):
        raise BadValueError(f"a chunk must be text, or text and a logprob, not {shown(chunk)}")
    if log_p is None:
        return text or "", math.nan if text else 0.0
    if not (number := values.number(log_p, "a logprob")) <= 1e-4:
        raise BadValueError(f"a logprob must be 0 or less, not {shown(log_p)}")
    return text or "", min(0.0, number)
