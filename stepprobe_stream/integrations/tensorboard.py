"""Reports as TensorBoard scalars."""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path

from stepprobe_stream.core.extras import require
from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.scores import records

require("tensorboardX", "tensorboard")

from tensorboardX.event_file_writer import EventsWriter  # noqa: E402
from tensorboardX.proto.event_pb2 import Event  # noqa: E402


class ScalarLog:
    """A new event file in `folder`, which is made if need be."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        path = Path(folder).absolute()  # tensorboardX would read a leading "s3:" as an address
        path.mkdir(parents=True, exist_ok=True)
        # SummaryWriter queues events for a thread, and its flush() does not wait for them.
        # The suffix keeps two runs that start within one second from sharing a file.
        self._suffix = f".{uuid.uuid4().hex[:8]}"
        self._writer = EventsWriter(str(path / "events"), self._suffix)
        [self.path] = map(str, path.glob(f"*{self._suffix}"))
        self._written = 0

    def write(self, report: Report) -> None:
        """Put `report.scalars()` on disk, with the number of records scored as the step."""
        event = Event(wall_time=time.time(), step=records(report))
        for name, value in report.scalars().items():
            event.summary.value.add(tag=name, simple_value=value)
        try:
            self._writer.write_event(event)
            self._writer.flush()
        except OSError:  # as on a full disk: keep the whole events, and no empty file
            with suppress(OSError):
                self._writer.close()
            os.truncate(self.path, self._written) if self._written else os.unlink(self.path)
            raise
        self._written = os.path.getsize(self.path)

    def close(self) -> None:
        self._writer.close()
