"""The entry point."""

import atexit
import gc
import os
import sys

from stepprobe_stream.cli.signals import Signals


def main() -> int:
    signals = Signals()  # first, so that no signal finds us still importing
    gc.set_threshold(100_000)  # a batch is many small lists, none of them garbage yet
    bytes(4 << 20)  # having freed this much at once, glibc stops unmapping each batch's buffers

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads would spin
    ended: list[int] = []
    # This runs after every other handler, and spares the exit taking each module apart.
    atexit.register(lambda: ended and os._exit(ended[0]))
    ended.append(_run(signals))
    return ended[0]


def _run(signals: Signals) -> int:
    from stepprobe_stream.cli import arguments, status
    from stepprobe_stream.cli.console import Console, StdoutClosed
    from stepprobe_stream.core.errors import StepprobeError

    console = Console()
    try:
        options = arguments.parse(sys.argv[1:])
        console = Console(reports_to_stderr=bool(options.tee))
        if options.command == "demo":
            signals.restore()  # it has nothing to save
            from stepprobe_stream.cli import demo

            demo.run()
            return status.OK
        if options.command == "report":
            from stepprobe_stream.cli import merging

            return signals.status_or(merging.run(options, console))
        from stepprobe_stream.cli import scoring

        return signals.status_or(scoring.run(options, console, signals))
    except StdoutClosed:
        return signals.status_or(status.STDOUT_CLOSED)
    except StepprobeError as error:
        console.say(str(error))
    except OSError as error:
        console.say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        console.say("out of memory")
    except Exception as error:
        console.say(f"internal error, please report it: {error!r}")
    return signals.status_or(status.FAILED)
