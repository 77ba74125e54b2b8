"""The one parser of traces, whole or step by step, from Python and from files."""

from collections.abc import Mapping
from typing import Any, Self

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, MissingFieldError, shown
from stepprobe_stream.core.fields import DecodedStep, Plans, dig
from stepprobe_stream.core.order import COMPILED, Entry, Ordered
from stepprobe_stream.core.state.schema import TraceSummary
from stepprobe_stream.core.values import ABSENT
from stepprobe_stream.traces import shapes
from stepprobe_stream.traces import steps as kernel
from stepprobe_stream.traces.record import Step, Trace
from stepprobe_stream.traces.shapes import Known
from stepprobe_stream.traces.steps import StepRow, Steps, TraceCounts, too_many_steps

MOST_STEPS = limits.STEPS
NAN = float("nan")
NO_SHAPE = [ABSENT] * len(shapes.KEYS)
INDEX, LABEL, CHANCE, ERROR_TYPE = [getattr(DecodedStep, n) for n in DecodedStep.__struct_fields__]
FINAL, OTHER_FINAL, TOKENS, RAW_OUTPUT, CHANCES, STEPS = 0, 1, 2, 3, 4, 5  # in a parser's `names`


class TraceParser:
    def __init__(
        self,
        p_name: str = "p",
        scale: str | None = None,
        outcome: str | None = None,
        labels: Any = None,
    ) -> None:
        self.p_name, self.scale, self.labels = p_name, scale, labels
        finals = (outcome, "") if outcome else ("is_correct_final", "final_answer_correct")
        self.names = (*finals, "tokens", "raw_output", p_name, *shapes.KEYS)
        self.step_names = ("index", "is_correct", p_name, "error_type")
        self.plans, self.step_plans = Plans(self.names), Plans(self.step_names)
        self.decoded_step: Any = None  # the struct that the JSON decoder gave last
        self.has_met_p = False

    def whole(self, trace: Any) -> TraceSummary:
        if type(trace) is dict or isinstance(trace, Mapping):
            try:
                return self.record(picked(self.plans, trace, len(self.names)))
            except MissingFieldError as error:
                raise BadValueError(error.beside(list(trace))) from None
        if not isinstance(trace, Trace):
            raise BadValueError(f"a trace must be a dict or a Trace, not {shown(trace)}")
        ending = [argument(trace.is_correct_final), None, argument(trace.tokens), trace.raw_output]
        return self.summary(self.steps(trace.steps, None), ending)

    def record(self, cells: list[Any]) -> TraceSummary:
        """`cells` has one for each of `names`."""
        listed = cells[STEPS]
        if not (type(listed) is list and listed and not isinstance(listed[0], str)):
            if cells[STEPS:] == NO_SHAPE and self.final(cells) is not None:
                return self.summary(Steps(), cells)
            shape = zip(shapes.KEYS, cells[STEPS:], strict=False)
            given = {key: values.cell_nested(cell) for key, cell in shape if cell is not ABSENT}
            listed = shapes.steps_of(given, self.final(cells) is not None, self.labels)
        chances = None if cells[CHANCES] is ABSENT else values.cell_nested(cells[CHANCES])
        return self.summary(
            self.steps(listed, chances if isinstance(chances, list) else None), cells
        )

    def final(self, cells: list[Any]) -> bool | None:
        final = values.cell_label(cells[FINAL], self.names[FINAL], self.labels)
        if final is None:
            return values.cell_label(cells[OTHER_FINAL], self.names[OTHER_FINAL], self.labels)
        return final

    def summary(self, steps: Steps, cells: list[Any]) -> TraceSummary:
        tokens, text = values.cell_nested(cells[TOKENS]), cells[RAW_OUTPUT]
        count = len(tokens) if isinstance(tokens, list) else values.cell_count(tokens, "tokens")
        if count is None and isinstance(text, str):
            count = count_words(str(text))
        elif count is None and text is not None and text is not ABSENT and text == text:
            raise BadValueError(f"raw_output must be text, not {shown(text)}")
        return steps.summary(self.final(cells), count)

    def chance(self, p: Any) -> float:
        if p is ABSENT:
            return NAN
        self.has_met_p = True
        return values.cell_probability(p, self.p_name, self.scale)

    def step(self, index: Any, is_correct: Any, p: Any, error_type: Any) -> StepRow:
        chance = self.chance(p)
        if type(index) is not int or not 0 <= index <= 1_000_000:  # a literal compares quickest
            index = None if index is None or index is ABSENT else values.cell_count(index, "index")
        label = values.cell_label(is_correct, "is_correct", self.labels)
        is_typed = error_type is not None and error_type is not ABSENT
        kind = values.cell_keyword(error_type, "error_type") if is_typed else None
        return kernel.step_row(-1 if index is None else index, label, chance, kind)

    def listed_step(self, step: Any) -> StepRow:
        if type(step) is self.decoded_step:
            index, is_correct = values.cell_in(step, INDEX), values.cell_in(step, LABEL)
            p, error_type = values.cell_in(step, CHANCE), values.cell_in(step, ERROR_TYPE)
            return self.step(index, is_correct, p, error_type)
        if type(step) is dict:
            index, is_correct = step.get("index", ABSENT), step.get("is_correct", ABSENT)
            p, error_type = step.get(self.p_name, ABSENT), step.get("error_type", ABSENT)
            absent = (index is ABSENT) + (is_correct is ABSENT) + (p is ABSENT)
            if len(step) == 4 - absent - (error_type is ABSENT) + ("text" in step):
                return self.step(index, is_correct, p, error_type)  # no key is spelled otherwise
        if step is None or isinstance(step, bool):
            return kernel.step_row(-1, values.cell_label(step, "a step", self.labels), NAN, None)
        if type(step) is Known:
            return kernel.step_row(-1, step.label, NAN, None)
        if isinstance(step, (dict, Mapping)):
            index, is_correct, p, error_type = picked(self.step_plans, step, 4)
            return self.step(index, is_correct, p, error_type)
        if isinstance(step, Step):
            return self.step(
                step.index, argument(step.is_correct), argument(step.p), step.error_type
            )
        if isinstance(step, DecodedStep):
            self.decoded_step = type(step)
            return self.listed_step(step)
        if isinstance(values.unwrapped(step), (int, float)) or (
            self.labels and isinstance(step, str)
        ):
            return self.step(None, step, ABSENT, None)
        raise BadValueError(f"a step must be an object with is_correct, not {shown(step)}")

    def steps(self, listed: Any, chances: list[Any] | None) -> Steps:
        """`chances` has the steps' p, where they run beside the steps."""
        if not isinstance(listed, (list, tuple)):
            raise BadValueError(f"steps must be a list, not {shown(listed)}")
        if len(listed) > MOST_STEPS:
            raise too_many_steps()
        if chances is not None and len(chances) != len(listed):
            raise BadValueError(f"{self.p_name} has {len(chances)} items for {len(listed)} steps")
        steps, is_rising, following = Steps(), True, 0
        position = indexed = 0
        steps.rows = [None] * len(listed)  # type: ignore[list-item]
        try:
            for step in listed:
                row = self.listed_step(step)
                if chances is not None:
                    row.p = self.chance(chances[position])
                indexed += row.index >= 0
                row.index = position if row.index < 0 else row.index
                is_rising, following = is_rising and row.index >= following, row.index + 1
                steps.rows[position] = row
                position += 1
        except BadValueError as error:
            error.args = (f"steps[{position}]: {error}",)
            raise
        if position != len(steps.rows):
            raise BadValueError("the steps changed while they were being read")
        if 0 < indexed < position:
            raise BadValueError("some steps have an index and some have none")
        if not is_rising:
            steps.sort()
        return steps


PARSER = TraceParser()


def picked(plans: Plans, record: Any, count: int) -> list[Any]:
    cells = [ABSENT] * count
    for at, key, path in plans[tuple(record)]:
        cells[at] = dig(record[key], path) if path else record[key]
    return cells


def argument(value: Any) -> Any:
    """In a record NaN is a blank, but as an argument it is a mistake."""
    if value != value:
        raise BadValueError("a missing value must be None, not NaN")
    return value


class TraceScorer(Ordered):
    """The compiled half of `TraceTracker`."""

    def __init__(self, counts: TraceCounts) -> None:
        super().__init__("trace", "open")
        self.counts = counts
        self.samples: int | None = None
        self.problems: Any = None

    def update(self, trace: Any, *, problem: Any = None, time: Any = None) -> None:
        """Score a `Trace` or a dict. With `samples`, it needs the id of its `problem`."""
        summary, when = PARSER.whole(trace), values.moment(time, "time")
        self.add_summary(summary, self.checked_problem(problem), when, True)

    def checked_problem(self, problem: Any) -> Any:
        if problem is None and self.samples is None:
            return None
        return values.identifier(problem, "with samples, a trace's problem")

    def add_summary(
        self, summary: TraceSummary, problem: Any, when: float, is_strict: bool
    ) -> None:
        """Unless it `is_strict`, too many traces of a problem end the pairing and nothing else."""
        if problem is None and self.recent is None and self.is_bare(when):
            self.counts.add_item(summary)
            return
        with self.guard.mutex:
            if problem is not None:
                self.counts.check_room(summary.error_types)
                if self.problems is None:
                    self.problems = self.new_problems()  # type: ignore[attr-defined]
                self.problems.add(problem, summary, is_strict)
            self.counts.add_item(summary)
            when = self.timed(when)
            if self.recent is not None:
                self.recent.push(summary, when)


class OpenTrace(Entry):
    """Made by `TraceTracker.open`. It enters the tracker's scores only when it is finished.

    As a context manager it finishes when the block is left, and an exception aborts it.
    """

    def __init__(self, id: Any, tracker: Any) -> None:
        self.name(id, object() if id is None else values.identifier(id, "id"), tracker)
        self.tracker, self.steps = tracker, Steps()
        self.problem: Any = None
        self.summary: TraceSummary | None = None  # once it is finished

    def step(
        self,
        is_correct: Any,
        *,
        p: Any = None,
        error_type: str | None = None,
        index: Any = None,
        time: Any = None,
    ) -> None:
        """Add the next step, or with `index` an earlier one or its late label."""
        step = PARSER.step(index, argument(is_correct), argument(p), error_type)
        self.put(step, NAN if time is None else values.moment(time, "time"))

    def finish(
        self,
        is_correct_final: Any = None,
        tokens: Any = None,
        raw_output: str | None = None,
        *,
        time: Any = None,
    ) -> None:
        """Score the trace. All labels must have come by now."""
        ending = [argument(is_correct_final), None, argument(tokens), raw_output]
        with self.tracker.guard:
            self.finish_as(PARSER, ending, values.moment(time, "time"), True)

    def abort(self) -> None:
        """Drop the trace, unless it has already ended. It counts only as `aborted`."""
        with self.tracker.guard:
            if self.is_open:
                self.owner.in_flight.pop(self.key)
                self.owner.aborted += 1

    @property
    def n_steps(self) -> int:
        return len(self.steps.rows)

    @property
    def ffs(self) -> int | None:
        """The depth of the first wrong step so far."""
        with self.tracker.guard.mutex:
            ffs = self.steps.cascade()[0]
        return None if ffs < 0 else ffs

    @property
    def ecr(self) -> float | None:
        """The wrong share of the labelled steps since the first wrong one."""
        with self.tracker.guard.mutex:
            _, labelled, wrong = self.steps.cascade()
        return wrong / labelled if labelled else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *details: object) -> None:
        try:
            if raised is None and self.is_open:
                self.finish()
        finally:
            self.abort()

    def __repr__(self) -> str:
        return f"<OpenTrace {self.id!r}: steps={self.n_steps}, ffs={self.ffs}, ecr={self.ecr}>"

    def put(self, step: StepRow, when: float) -> None:
        if self.tracker.is_bare(when):
            self.add(step)
        else:
            with self.tracker.guard:
                when = self.tracker.stamp(when)
                self.add(step)
                self.tracker.in_flight.touch(self, when)

    def add(self, step: StepRow) -> None:
        self.check_open()
        self.steps.put(step)

    def finish_as(
        self, parser: TraceParser, cells: list[Any], when: float, is_strict: bool
    ) -> None:
        with self.tracker.guard.mutex:
            summary = parser.summary(self.steps, cells)
            when = self.tracker.timed(when)
            self.check_open()
            self.tracker.add_summary(summary, self.problem, when, is_strict)
            self.tracker.in_flight.pop(self.key)
            self.summary = summary

    def check_open(self) -> None:
        if not self.is_open:
            raise BadValueError("this trace has already been finished or aborted, or has expired")


def count_words(text: str) -> int:
    """As `str.split` counts them, without building them."""
    if not COMPILED:
        return len(text.split())
    if text.isascii():
        return count_ascii_words(text)
    words = 0
    follows_space = True
    for character in text:
        is_space = character.isspace()
        words += follows_space & (not is_space)
        follows_space = is_space
    return words


def is_ascii_space(code: int) -> bool:
    return ((code >= 9) & (code <= 13)) | ((code >= 28) & (code <= 32))


def count_ascii_words(text: str) -> int:
    """Written so that the compiler looks at sixteen characters at once."""
    view, length = PyUnicode_1BYTE_DATA(text), len(text)  # type: ignore[name-defined]  # noqa: F821
    words = int(length > 0 and not is_ascii_space(view[0]))
    for first in range(1, length, 240):
        few = 0
        for at in range(first, min(first + 240, length)):
            few += is_ascii_space(view[at - 1]) > is_ascii_space(view[at])
        words += few
    return words
