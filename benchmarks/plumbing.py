"""Why the workers are forked directly: what the standard pool adds to a command."""

import sys

from measuring import command, race

START = "import msgspec, stepprobe_stream.reading.run; "
OURS = (
    "from stepprobe_stream.reading.processes import Processes; pool = Processes(2, None); "
    "[f.result(9) for f in [pool.submit(abs, n) for n in (1, 2)]]; pool.shutdown()"
)
STANDARD = (
    "from concurrent.futures import ProcessPoolExecutor; pool = ProcessPoolExecutor(2); "
    "[f.result(9) for f in [pool.submit(abs, n) for n in (1, 2)]]; pool.shutdown()"
)


def main():
    ours, standard = (command(f'{sys.executable} -c "{START}{code}"') for code in (OURS, STANDARD))
    race("Plumbing", [("Start, use and end two workers", ours, "`ProcessPoolExecutor`", standard)])


if __name__ == "__main__":
    main()
