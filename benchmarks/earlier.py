"""This build beside an earlier one, taking turns: earlier.py PYTHON_OF_THE_EARLIER_INSTALL."""

import os
import subprocess
import sys
from pathlib import Path

import commands
import formats
import inputs
import paths
from measuring import OURS, command, race

SERVER = """
import sys, calls
rows = [*calls.one_at_a_time(), *calls.many_at_a_time()]
print("|".join(row[0] for row in rows), flush=True)
for line in sys.stdin:
    print(rows[int(line)][1](), flush=True)
"""


def environment(python):
    unset = {} if python == sys.executable else {"PYTHONPATH": ""}
    return os.environ | {"SEED": str(inputs.SEED)} | unset


def python_rows(earlier):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    servers = [
        subprocess.Popen(
            [python, "-c", SERVER], cwd=Path(__file__).parent, env=environment(python), **pipes
        )
        for python in (sys.executable, earlier)
    ]

    def timer(server, number):
        def timed():
            print(number, file=server.stdin, flush=True)
            return float(server.stdout.readline())

        return timed

    names, _ = (server.stdout.readline().strip().split("|") for server in servers)
    for number, name in enumerate(names):
        yield name, timer(servers[0], number), "earlier", timer(servers[1], number)
    for server in servers:
        server.communicate()


def command_rows(earlier):
    lines = {work: ours.line for work, ours, _, _ in commands.against_peers()} | paths.cases()
    lines["`--every 1 --json`"] = f"{OURS} forecasts {inputs.forecasts(10_000)} --every 1 --json"
    state, data = inputs.FOLDER / "state.json", inputs.forecasts(commands.LINES)
    lines["`--state`, pipe"] = (
        f"cat {f'{data} ' * 5} | {OURS} forecasts --state {state} && rm {state}"
    )
    for format, usual in formats.USUAL.items():
        for count in (usual, 10 * usual):
            lines[f"{format}, {count:,} rows"] = (
                f"{OURS} forecasts {inputs.converted(count, format)}"
            )
    theirs = f"PYTHONPATH= {Path(earlier).with_name('stepprobe-stream')}"
    for work, line in lines.items():
        yield work, command(line), "earlier", command(line.replace(OURS, theirs))


if __name__ == "__main__":
    race("In Python", python_rows(sys.argv[1]))
    race("Commands", command_rows(sys.argv[1]))
