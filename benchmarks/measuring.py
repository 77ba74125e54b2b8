"""Times calls and commands side by side, and prints them as a Markdown table."""

import os
import pty
import statistics
import subprocess
import sys
import threading
import time
import timeit
from contextlib import suppress
from pathlib import Path

import psutil

ROUNDS = int(os.environ.get("ROUNDS", "7"))
LEAST_SECONDS = 4  # quick work gets more rounds, since a slow spell can outlast a few
OURS = str(Path(sys.executable).with_name("stepprobe-stream"))
PEERS = f"{sys.executable} {Path(__file__).with_name('peers.py')}"


def medians(*timers):
    """Takes turns, so that a slow spell of the machine falls on all alike."""
    rounds, began = [], time.monotonic()
    while len(rounds) <= ROUNDS or time.monotonic() < began + LEAST_SECONDS:
        rounds.append([timer() for timer in timers])
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def call(statement, names, number):
    timer = timeit.Timer(statement, "import gc; gc.enable()", globals=names)
    return lambda: timer.timeit(number) / number


def command(line, on_terminal=False):
    def timer():
        terminal, stderr = _drained_terminal() if on_terminal else (None, subprocess.PIPE)
        began = time.perf_counter()
        done = subprocess.run(line, shell=True, stdout=subprocess.DEVNULL, stderr=stderr)
        seconds = time.perf_counter() - began
        if terminal is not None:
            os.close(stderr)
        if done.returncode > 1 or b"Traceback" in (done.stderr or b""):
            raise SystemExit(f"{line} failed: {done.stderr}")
        return seconds

    timer.line = line
    return timer


def _drained_terminal():
    terminal, program_side = pty.openpty()

    def drain():
        with suppress(OSError):
            while os.read(terminal, 65536):
                pass
        os.close(terminal)

    threading.Thread(target=drain, daemon=True).start()
    return terminal, program_side


def peak_megabytes(line):
    """The most that the Python processes of a command hold together, shared pages counted once."""
    shell = psutil.Popen(line, shell=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while shell.poll() is None:
        with suppress(psutil.Error):
            family = [shell, *shell.children(recursive=True)]
            ours = [each for each in family if each.name() not in ("sh", "cat")]
            peak = max(peak, sum(_held(each) for each in ours))
        time.sleep(0.005)
    if shell.returncode > 1:
        raise SystemExit(f"{line} failed with status {shell.returncode}")
    return peak / 1e6


def _held(process):
    """A forked worker adds its own pages; the first process counts with all that it maps."""
    is_worker = process.parent().cmdline() == process.cmdline()
    return process.memory_full_info().uss if is_worker else process.memory_info().rss


def duration(seconds):
    unit, scale = next(
        (u, s) for u, s in [("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9)] if seconds * s >= 1
    )
    return f"{seconds * scale:.3g} {unit}"


def heading(title, *columns):
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def race(title, rows):
    """Each row is the work, our timer, and a peer with its timer. Above 1, we are faster."""
    heading(title, "Work", "Peer", "Ours", "Peer's", "Ratio")
    for work, ours, peer_name, peer in rows:
        if os.environ.get("ONLY", "") in work:
            our_time, peer_time = medians(ours, peer)
            ratio = f"{peer_time / our_time:.2f}x"
            row(work, peer_name, duration(our_time), duration(peer_time), ratio)
