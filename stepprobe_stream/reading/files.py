"""The command line's readers, for Python."""

import copy
import logging
import os
from typing import Any, TypeVar

from stepprobe_stream.accumulator import Accumulator, Tracker
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, InputError, escaped, shown
from stepprobe_stream.groups import template_of
from stepprobe_stream.kinds import KINDS
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.options import (
    FIELD_OPTIONS,
    REPEATABLE,
    Observer,
    Options,
    text_encoding,
)
from stepprobe_stream.reading.run import Run

Kind = TypeVar("Kind", bound=Accumulator)

log = logging.getLogger("stepprobe_stream")


class Logger(Observer):
    def on_rejected(self, name: str, unit: str, number: int, cause: str) -> None:
        log.warning("%r, %s %d: %s", name, unit, number, cause)

    def on_note(self, note: str) -> None:
        log.warning("%s", escaped(note))


def options_of(accumulator: Any, fields: dict[str, Any], **reading: Any) -> Options:
    if not (
        isinstance(template := template_of(accumulator), Tracker) and KINDS[template.kind].feed
    ):
        raise BadValueError(f"records go into a tracker or a Comparison, not {shown(accumulator)}")
    for name in fields.keys() - set(FIELD_OPTIONS):
        raise TypeError(f"unexpected keyword argument {name!r}")
    for name, known in [("scale", values.SCALES), ("format", tuple(FORMATS))]:
        if (value := (fields | reading).get(name)) is not None and value not in known:
            raise BadValueError(f"{name} must be one of {known}, not {shown(value)}")
    given = {name: value for name, value in (fields | reading).items() if value is not None}
    for name in given.keys() & set(REPEATABLE):
        is_single = isinstance(given[name], (str, int, float))
        given[name] = tuple(map(values.unwrapped, [given[name]] if is_single else given[name]))
    return Options(**given | {"jobs": reading.get("jobs", 1)})


def finished(run: Run) -> Any:
    run.settle()
    run.accumulator.release_held()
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

    `fields` are named like the options: `p`, `outcome`, `scale`, `weight`, `positive` and so on.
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
