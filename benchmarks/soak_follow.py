"""`--follow` under the real logrotate, with kills and restarts: soak_follow.py [ROTATIONS].

The writer pauses while logrotate runs, so that copy-and-truncate itself drops no line.
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from soak import begin, check, records

from stepprobe_stream import load

MODES = {"create": "create\ncompress\ndelaycompress", "copytruncate": "copytruncate\ncompress"}


def soak(folder, mode, rotations):
    """The number of records written, all of which were counted once."""
    rng, log, state, written = random.Random(mode), folder / "log.jsonl", folder / ".state", 0
    (folder / ".rules").write_text(f"{log} {{\nrotate 5000\n{MODES[mode]}\n}}\n")
    (folder / ".rules").chmod(0o644)
    rotate = ["logrotate", "--force", "--state", folder / ".rotated", folder / ".rules"]
    process = None
    try:
        for turn in range(rotations):
            process = process or begin(state, log, "--follow")
            for _ in range(rng.randint(1, 4)):
                with open(log, "ab", buffering=0) as file:
                    text = records(written, count := rng.randrange(1, 2000))
                    file.write(text[:77])
                    time.sleep(rng.uniform(0, 0.12))
                    file.write(text[77:])
                written += count
            if turn == 0:  # logs that were rotated before the first look are not its business
                wait_for(state, written, process)
            if rng.random() < 0.5:
                process.send_signal(rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
                process = process.communicate() and None
            subprocess.run(rotate, check=True)
        process = process or begin(state, log, "--follow")
        wait_for(state, written, process)
        time.sleep(0.7)
    finally:
        if process is not None:
            process.kill()
            process.communicate()
    check(state, written)
    return written


def wait_for(state, count, process):
    deadline = time.monotonic() + 60
    while not (state.exists() and load(state).n >= count):
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise SystemExit(f"{count:,} records were never counted: {process.stderr.read()}")
        time.sleep(0.05)


if __name__ == "__main__":
    for mode in MODES:
        with tempfile.TemporaryDirectory() as folder:
            rotations = int(sys.argv[1]) if sys.argv[1:] else 200
            written = soak(Path(folder), mode, rotations)
            print(f"{mode}: {rotations} rotations, {written:,} records written and counted")
