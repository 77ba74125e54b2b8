"""The commands that read records: forecasts, traces and compare."""

import os
from contextlib import ExitStack, closing

from stepprobe_stream.cli import setup
from stepprobe_stream.cli.alarms import all_alarms, check_alarms_apply, unjudged
from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.cli.console import Console
from stepprobe_stream.cli.monitor import AlarmFired, Monitor
from stepprobe_stream.cli.publisher import Publisher
from stepprobe_stream.cli.signals import Signals
from stepprobe_stream.cli.status import ALARM, FAILED, OK, REJECTED
from stepprobe_stream.core.errors import StepprobeError
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.options import SHOWN_REJECTIONS
from stepprobe_stream.reading.run import Run

AMBIGUOUS_FFS = (
    "--fp16-ffs is refused: the steps' indexes are not their positions 0, 1, 2, ..., so it could "
    "be an index or a depth; use --baseline with the baseline's own traces"
)


def run(options: Arguments, console: Console, signals: Signals) -> int:
    if not options.files and options.diagnosis is None:
        options.files = ["-"]
    setup.check_together(options)
    reading = setup.reading_options(options)
    accumulator = setup.empty_accumulator(options, reading)
    with ExitStack() as stack:
        state = None
        if options.state is not None:
            opened = imported("cli.state_file:opened")
            state = stack.enter_context(opened(options.state, accumulator, reading))
            accumulator = state.accumulator
        publisher = stack.enter_context(closing(Publisher(options, console, accumulator)))
        check_alarms_apply(publisher)
        monitor = Monitor(options, publisher, state, signals)
        monitor.run = Run(accumulator, reading, monitor)
        paths = setup.chosen_inputs(options)
        if options.output is not None:
            os.makedirs(options.output, exist_ok=True)
        if "-" in options.files and os.isatty(0):
            console.say("reading records from the keyboard; Ctrl-D ends them")
        stop = None
        try:
            (imported("reading.follow:follow") if options.follow else Run.read)(monitor.run, paths)
        except (AlarmFired, StepprobeError) as error:
            stop = error
        finally:
            console.close_screen()
        return _conclude(monitor, stop)


def _conclude(monitor: Monitor, stop: Exception | None) -> int:
    run, console, publisher = monitor.run, monitor.console, monitor.publisher
    if isinstance(stop, StepprobeError) and not (run.taken or run.rejected):
        raise stop
    if monitor.state is None and not isinstance(stop, AlarmFired):
        run.accumulator.release_held()
    monitor.save()
    console.flush()
    console.check()
    if run.rejected:
        unshown = run.rejected - SHOWN_REJECTIONS
        more = f", {unshown:,} more than are named above" if unshown > 0 else ""
        console.say(f"rejected: {run.rejected:,}{more}")
    elif not run.taken:
        console.say("no new records" if monitor.state else "no records in the input")
    problems = [str(stop)] if isinstance(stop, StepprobeError) else []
    problems += run.problems() + [AMBIGUOUS_FFS] * publisher.has_ambiguous_ffs
    alarms = [str(stop)] if isinstance(stop, AlarmFired) else []
    try:
        if not run.has_wrong_scale:
            if stop is None:
                alarms = list(all_alarms(publisher).values())
                problems = problems + unjudged(publisher)
            is_whole = stop is None and not problems and monitor.signals.number is None
            problems += publisher.finish(is_whole)
    finally:
        for problem in problems + alarms[:1]:
            console.say(problem)
    has_failed = problems or monitor.save_failure or publisher.has_failed
    return ALARM if alarms else FAILED if has_failed else REJECTED if run.rejected else OK
