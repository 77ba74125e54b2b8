"""`--follow`: reads the inputs again whenever one of them, or a folder of theirs, has changed."""

import gc
import os
import time
from collections.abc import Sequence

from stepprobe_stream.reading.inputs import Input
from stepprobe_stream.reading.run import Run
from stepprobe_stream.reading.source import stamp_of

NAP_SECONDS = 0.1
LOOKING_SHARE = 0.005  # of a core; with thousands of files it looks less often


def follow(run: Run, paths: Sequence[str | Input]) -> None:
    """Until the observer wants to stop."""
    observer, clock = run.observer, run.accumulator.clock
    clock.is_capped, seen, due = True, None, 0.0
    while not (observer.wants_stop(is_quiet=True) or run.is_hopeless):
        if time.monotonic() >= due:
            began = time.process_time()
            stamps = {path: _stamp(path) for path in run.watched}  # first, so no change slips by
            due = time.monotonic() + (time.process_time() - began) / LOOKING_SHARE
            if stamps != seen:
                seen = stamps
                run.read(paths)
                for problem in run.problems() if not run.has_wrong_scale else ():
                    run.note(problem)
                observer.on_change()
                gc.collect(0)  # a slow log makes too few objects to set off a collection
            if not observer.wants_stop(is_quiet=True):
                clock.catch_up()
        observer.on_progress()
        time.sleep(NAP_SECONDS)


def _stamp(path: str) -> object:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None
