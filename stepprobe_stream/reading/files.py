"""The command line's readers, for Python."""

import copy
import logging
import os
from typing import Any, TypeVar

from stepprobe_stream.accumulator import Accumulator
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, InputError, escaped, shown
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.options import Observer, Options, text_encoding
from stepprobe_stream.reading.run import Run

Kind = TypeVar("Kind", bound=Accumulator)

log = logging.getLogger("stepprobe_stream")


class Logger(Observer):
    def on_rejected(self, name: str, unit: str, number: int, cause: str) -> None:
        log.warning("%r, %s %d: %s", name, unit, number, cause)

    def on_note(self, note: str) -> None:
        log.warning("%s", escaped(note))


def options_of(accumulator: Any, fields: dict[str, Any], **reading: Any) -> Options:
    if not isinstance(accumulator, Accumulator):
        raise BadValueError(f"records go into a tracker or a Comparison, not {shown(accumulator)}")
    for name in fields.keys() - {"p", "outcome", "check", "provenance", "scale"}:
        raise TypeError(f"unexpected keyword argument {name!r}")
    for name, known in [("scale", values.SCALES), ("format", tuple(FORMATS))]:
        if (value := (fields | reading).get(name)) is not None and value not in known:
            raise BadValueError(f"{name} must be one of {known}, not {shown(value)}")
    p = fields.get("p", ())
    given: dict[str, Any] = fields | reading | {"p": (p,) if isinstance(p, str) else tuple(p)}
    return Options(**given)


def finished(run: Run) -> Any:
    run.settle()
    for problem in run.problems():
        raise InputError(problem)
    return run.accumulator


def read(
    accumulator: Kind,
    *paths: str | os.PathLike[str],
    format: str | None = None,
    encoding: str = "utf-8",
    strict: bool = False,
    jobs: int | None = 1,
    **fields: Any,
) -> Kind:
    """A copy of `accumulator` with files or folders of any format added, as a command adds them.

    `fields` are `p` (a pair for a `Comparison`), `outcome`, `check`, `provenance` and `scale`.
    A bad record is logged and counted in `rejected`, or raised if `strict`.
    Working on a copy means that a failure halfway, or a wrong scale, spoils nothing.
    """
    if jobs is not None:
        jobs = values.whole_number(jobs, "jobs", 1, limits.JOBS)
    reading = {
        "format": format,
        "encoding": text_encoding(encoding),
        "strict": strict,
        "jobs": jobs,
    }
    run = Run(copy.copy(accumulator), options_of(accumulator, fields, **reading), Logger())
    run.read([os.fspath(path) for path in paths])
    return finished(run)  # type: ignore[no-any-return]
