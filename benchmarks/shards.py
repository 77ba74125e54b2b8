"""The bytes that travel to a worker and back for one shard."""

import pickle

import inputs
from measuring import heading, row

from stepprobe_stream import ForecastTracker, GroupBy, TraceTracker
from stepprobe_stream.reading.cursor import Cursor
from stepprobe_stream.reading.inputs import Input
from stepprobe_stream.reading.options import Observer, Options
from stepprobe_stream.reading.position import Position
from stepprobe_stream.reading.run import Run
from stepprobe_stream.reading.source import Source
from stepprobe_stream.reading.worker import Task, score_span


def main():
    heading("Bytes per shard", "Records", "Input", "Sent", "Returned")
    for name, empty, data in [
        ("forecasts", ForecastTracker(), inputs.forecasts(100_000)),
        ("forecasts", ForecastTracker(), inputs.forecasts(2_000_000)),
        ("1,000 groups", GroupBy(ForecastTracker(), "user"), inputs.forecasts(1_000_000, "groups")),
        ("traces, 2 groups", GroupBy(TraceTracker(), "quantization"), inputs.traces(30_000)),
    ]:
        size = data.stat().st_size
        run = Run(empty, Options(), Observer())
        cursor = Cursor(Input(*[str(data)] * 4), Position(False), run.feed)
        cursor.source = Source(str(data), "utf-8")
        call = (Task.of(name, run, cursor), 0, size, data.read_bytes()[-512:])
        travelling = [len(pickle.dumps(each)) for each in [(score_span, call), score_span(*call)]]
        row(name, f"{size / 1e6:.0f} MB", *[f"{count / 1e3:,.1f} kB" for count in travelling])


if __name__ == "__main__":
    main()
