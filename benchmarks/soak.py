"""Signals and kills against a running command: soak.py [ROUNDS]. It fails if a count is off.

Each record's p is unique and its outcome is a loss, so the sum of p shows a swap as well as a gap.
"""

import array
import fcntl
import gzip
import os
import random
import signal
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections import Counter
from pathlib import Path

from stepprobe_stream import load

COMMAND = [sys.executable, "-P", "-m", "stepprobe_stream", "forecasts", "--json"]
CAUGHT = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
WIDTH = 200  # bytes in a line


def records(start, count):
    lines = (f'{{"p_a": {at / 2**30:.20f}, "chose_a": false' for at in range(start, start + count))
    return "".join(f"{line:{WIDTH - 2}}}}\n" for line in lines).encode()


def check(state, count):
    tracker = load(state)
    total = sum(row.n * row.predicted for row in tracker.report().bins if row.n) * 2**30
    if (tracker.n, tracker.rejected, round(total)) != (count, 0, count * (count - 1) // 2):
        raise SystemExit(f"{count:,} records were given; {tracker.n:,} counted, sum {total}")


def begin(state, *arguments, **more):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "start_new_session": True}
    return subprocess.Popen([*COMMAND, "--state", state, *map(str, arguments)], **quiet, **more)


def strike(process, number, rng):
    """The process alone, its whole group, or first one of its workers."""
    target = rng.choice(["process", "group", "worker"])
    workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    try:
        if target == "worker" and workers:
            os.kill(int(workers[0]), signal.SIGKILL)
            time.sleep(0.02)
        (os.killpg if target == "group" else os.kill)(process.pid, number)
    except ProcessLookupError:
        pass
    message = process.communicate(timeout=120)[1].decode()
    if process.returncode not in (0, -number, 128 + number) and "KeyboardInterrupt" not in message:
        raise SystemExit(f"status {process.returncode}: {message}")
    return process.returncode != 0


def copy_slowly(log, rotated, rng):
    """So that a run often finds the copy empty, or cut off inside a line."""
    with open(log, "rb") as source, open(rotated, "wb", 0) as copy:
        for size in (rng.randrange(2_000_000), -1):
            time.sleep(rng.uniform(0, 0.03))
            copy.write(source.read(size))


def on_files(folder, rng, strikes, tally):
    """A log that grows and is rotated, at times while the command is reading it."""
    log, state, written = folder / "log.jsonl", folder / ".state", 0
    log.touch()
    begin(state, log).communicate()
    for turn in range(1000):
        if strikes == 0:
            break
        with open(log, "ab") as file:
            file.write(records(written, count := rng.randrange(10_000, 40_000)))
        written += count
        options = rng.choice([["--jobs", 2], ["--jobs", 2], [], ["--every", 20]])
        process = begin(state, rng.choice([log, folder]), *options)
        time.sleep(rng.uniform(0.02, 0.2))
        if rng.random() < 0.4:
            rotated = folder / f"log.jsonl-{20300000 + turn}"
            if rng.random() < 0.5:
                log.rename(rotated)
            else:
                copy_slowly(log, rotated, rng)
            log.write_bytes(b"")
            if rng.random() < 0.5:
                Path(f"{rotated}.gz").write_bytes(gzip.compress(rotated.read_bytes(), 1))
                rotated.unlink()
        if strike(process, number := rng.choice([*CAUGHT, *[signal.SIGKILL] * 3]), rng):
            strikes -= 1
            tally[f"files, {number.name}"] += 1
    begin(state, log).communicate()
    check(state, written)


def on_a_pipe(folder, rng, strikes, tally):
    """What was taken is what was written less what is still in the pipe."""
    state, counted = folder / ".state", 0
    for _ in range(strikes):
        state.unlink(missing_ok=True)
        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        options = rng.choice([[], ["--jobs", 2], ["--every", 2000], ["--interval", 0.05]])
        process, sent, is_over = begin(state, *options, stdin=reading), [0], threading.Event()
        writer = threading.Thread(target=pour, args=[writing, sent, is_over])
        writer.start()
        while not (sent[0] > 2 << 20 or process.poll() is not None):
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.1))
        strike(process, number := rng.choice(CAUGHT), rng)
        is_over.set()
        writer.join()
        left = array.array("i", [0])
        fcntl.ioctl(reading, termios.FIONREAD, left)
        os.close(reading), os.close(writing)
        check(state, counted := (sent[0] - left[0]) // WIDTH)
        tally[f"pipe, {number.name}"] += counted > 0


def pour(pipe, sent, is_over):
    while not is_over.is_set():
        try:
            sent[0] += os.write(pipe, STREAM[sent[0] : sent[0] + 300_001])
        except BlockingIOError:
            time.sleep(0.001)
        if sent[0] == len(STREAM):
            return


def main(rounds):
    global STREAM
    STREAM, tally = memoryview(records(0, 600_000)), Counter()
    for seed in range(0, rounds, 10):
        for scene, strikes in [(on_files, 7), (on_a_pipe, 3)]:
            with tempfile.TemporaryDirectory() as folder:
                scene(Path(folder), random.Random(seed), strikes, tally)
    print(f"{tally.total():,} signals and kills, nothing lost or doubled:", *sorted(tally.items()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
