"""Turns streamed text into judged steps, wherever the chunks are cut."""

from collections.abc import Callable, Iterable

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

    def feed(self, chunk: str | None) -> list[str]:
        """The steps that `chunk` completes. None, which API streams send, counts as no text."""
        if chunk is not None and not isinstance(chunk, str):
            raise BadValueError(f"a chunk must be text, not {shown(chunk)}")
        *steps, rest = (self._tail + (chunk or "")).split(self.separator)
        if steps:
            steps[0] = "".join(self._settled) + steps[0]
            self._settled = []
        cut = max(0, len(rest) - len(self.separator) + 1)
        self._settled.append(rest[:cut])
        self._tail = rest[cut:]
        return [step.strip() for step in steps if step.strip()]

    def close(self) -> list[str]:
        """The last step, if the text ended without a separator."""
        last = ("".join(self._settled) + self._tail).strip()
        self._settled, self._tail = [], ""
        return [last] if last else []


def judge_steps(
    chunks: Iterable[str | None],
    trace: OpenTrace,
    judge: Callable[[str], bool | Step | None],
    *,
    separator: str = "\n",
    on_step: Callable[[str], object] | None = None,
) -> str:
    """Add a step to `trace` for each one in `chunks`, as it arrives, and return the whole text.

    `judge` takes a step's text and returns its label, or a `Step` to give `p` or an error type
    too. `on_step` is called with that text once the trace has the step, for live logging.

    >>> from stepprobe_stream import TraceTracker
    >>> with TraceTracker().open() as trace:
    ...     text = judge_steps(["1+1=2\\n2+", "2=5"], trace, lambda step: step == "1+1=2")
    >>> trace.ffs
    1
    """

    def add(steps: list[str]) -> None:
        for text in steps:
            verdict = judge(text)
            step = verdict if isinstance(verdict, Step) else Step(verdict)
            trace.step(step.is_correct, p=step.p, error_type=step.error_type, index=step.index)
            if on_step is not None:
                on_step(text)

    splitter = StepSplitter(separator)
    whole = []
    for chunk in chunks:
        add(splitter.feed(chunk))
        whole.append(chunk or "")
    add(splitter.close())
    return "".join(whole)
