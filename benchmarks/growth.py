"""Inputs that could take quadratic time or memory, at one size and at ten times that."""

import shutil
import time

import inputs
from measuring import OURS, command, duration, heading, peak_megabytes, row

CAP = "ulimit -d 400000"  # kB: a run that needs more fails


def table(name, first, each, rows):
    path = inputs.FOLDER / f"{name}-{rows}.csv"
    path.write_text(f"p_a,chose_a,note\n{first}{each * rows}")
    return f"cat {path} | {OURS} forecasts"


def small_files(count, is_moved):
    folder, state = inputs.FOLDER / "many", inputs.FOLDER / "many.json"
    for old in (folder, inputs.FOLDER / "moved"):
        shutil.rmtree(old, ignore_errors=True)
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.csv").write_text(f"at,p_a,chose_a\n{number},0.5,1\n")
    first = f"rm -f {state}; {OURS} forecasts {folder} --state {state}"
    if not is_moved:
        return first
    command(first)()
    moved = shutil.copytree(folder, inputs.FOLDER / "moved")
    shutil.rmtree(folder)
    return f"cp {state} {state}2; {OURS} forecasts {moved} --state {state}2"


CASES = [
    (
        "A stray quote, then rows",
        100_000,
        lambda n: table("stray", '0.8,1,"oops\n', f"0.5,1,{'x' * 170}\n", n),
    ),
    (
        "A quote that never closes",
        100_000,
        lambda n: table("open", '0.8,"1\n', f"0.5,1,{'x' * 170}\n", n),
    ),
    ('Rows of `0.5,1,a","b`', 16_000, lambda n: table("odd", "", '0.5,1,a","b\n', n)),
    ("Small files with `--state`", 20_000, lambda n: small_files(n, False)),
    ("The same, found again after a move", 20_000, lambda n: small_files(n, True)),
]


def main():
    heading("Growth", "Input", "Size", "Time", "Memory", "Time at 10x", "Memory at 10x")
    for name, size, prepare in CASES:
        figures = []
        for count in (size, 10 * size):
            line = f"{CAP if 'csv' in (line := prepare(count)) else 'ulimit -d 2000000'}; {line}"
            began = time.perf_counter()
            peak = peak_megabytes(line)
            figures += [duration(time.perf_counter() - began), f"{peak:.0f} MB"]
        row(name, f"{size:,}", *figures)


if __name__ == "__main__":
    main()
