"""Dask: scores a bag or a dataframe, and lends a cluster's workers to the scheduler."""

import logging
import time
from typing import Any, TypeVar

from stepprobe_stream.accumulator import Accumulator
from stepprobe_stream.core.errors import UsageError, shown
from stepprobe_stream.core.extras import require
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.cursor import Cursor
from stepprobe_stream.reading.files import Logger, finished, options_of
from stepprobe_stream.reading.formats.json_document import object_batches
from stepprobe_stream.reading.inputs import Input
from stepprobe_stream.reading.options import Observer, Options
from stepprobe_stream.reading.parallel import order_setting
from stepprobe_stream.reading.position import Position
from stepprobe_stream.reading.run import Run

Kind = TypeVar("Kind", bound=Accumulator)
Part = tuple[Any, dict[str, list[str]]]  # an accumulator, and the fields that it did not meet

FAN_IN = 8


def accumulate(collection: Any, template: Kind, *, strict: bool = False, **fields: Any) -> Kind:
    """A new accumulator like `template`, holding a bag of records or a dataframe.

    `fields` and `strict` are as in `read`. It runs on Dask's current scheduler, and only
    sums travel: each partition is scored where it lies, into an accumulator of its own.
    """
    from dask.delayed import delayed

    if setting := order_setting(template):
        raise UsageError(f"{setting} depends on order, which partitions do not keep")
    options = options_of(template, fields, strict=strict)
    parts = [
        delayed(_score_partition)(partition, f"partition {number}", template.fresh(), options)
        for number, partition in enumerate(collection.to_delayed())
    ]
    while len(parts) > 1:
        groups = [parts[at : at + FAN_IN] for at in range(0, len(parts), FAN_IN)]
        parts = [delayed(_merged)(options, *group) for group in groups]
    return finished(_joined(options, parts[0].compute()))  # type: ignore[no-any-return]


def _score_partition(partition: Any, name: str, template: Accumulator, options: Options) -> Part:
    run = Run(template.fresh(), options, Logger())
    run.feed.refuses_events = run.is_part = True
    cursor = Cursor(Input("", name, name), Position(False), run.feed)
    with run.blaming(cursor.input):
        if hasattr(partition, "columns"):
            batches = imported("reading.formats.arrow:frame_batches")(partition, cursor.schema)
        else:
            batches = object_batches(iter(partition), cursor.schema)
        for batch in batches:
            run.count(cursor, batch)
    return run.accumulator, run.feed.missing_fields()


def _joined(options: Options, *parts: Part) -> Run:
    """Leaves the parts alone, since Dask may run a task again on them."""
    run = Run(parts[0][0].fresh(), options, Logger())
    for accumulator, unseen in parts:
        run.accumulator.merge(accumulator)
        run.join_unseen(unseen)
    return run


def _merged(options: Options, *parts: Part) -> Part:
    run = _joined(options, *parts)
    return run.accumulator, run.feed.unseen


class Cluster:
    """Dask runs a piece again if its worker dies, and each result is taken once."""

    is_broken = False

    def __init__(self, address: str, observer: Observer) -> None:
        require("distributed", "dask")
        distributed: Any = __import__("distributed")
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we name the cause ourselves
        try:
            self.client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {shown(address)}: {error}") from None
        self.count = max(2, sum(self.client.nthreads().values()))
        self.submit = self.client.get_executor(pure=False).submit
        self.shutdown = self.client.close
        self.observer, self.next_look = observer, 0.0

    def on_wait(self) -> None:
        if time.monotonic() > self.next_look:
            self.next_look = time.monotonic() + 1
            if not self.client.nthreads():
                self.observer.on_note("the Dask scheduler has no workers; waiting for one")
                self.next_look += 60
