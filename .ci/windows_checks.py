"""What .ci/windows runs, in a scratch folder that holds the package."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, os.getcwd())
from stepprobe_stream import ForecastTracker, load, read

COMMAND = [sys.executable, "-m", "stepprobe_stream"]
LOG = Path("log.jsonl")


def run(*arguments, stdin=b"", status=0):
    done = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True)
    assert done.returncode == status, (arguments, done.stderr)
    return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr


def records(start, stop):
    return b"".join(
        b'{"p_a": 0.75, "chose_a": true, "at": %d}\r\n' % at for at in range(start, stop)
    )


assert sys.platform == "win32"
assert b"simulated" in run("demo")
assert run("forecasts", "--json", stdin=gzip.compress(records(0, 2000)))["n"] == 2000
assert run("traces", "--json", stdin=b'{"steps": [1, 0]}\n')["avg_ffs"] == 1
assert b"Too early" in run("compare", "--p", "a", "--p", "b", stdin=b"a,b,chose_a\r\n.5,.6,1\r\n")
assert run("multiclass", "--json", stdin=b'{"probabilities": [1, 0], "label": 0}\n')["brier"] == 0
LOG.write_bytes(records(0, 3))
assert run("forecasts", str(LOG), "--state", "state", "--jobs", "2", "--json")["n"] == 3
LOG.write_bytes(records(0, 5))
LOG.rename("log.jsonl.1")
LOG.write_bytes(records(5, 9))
assert run("forecasts", str(LOG), "--state", "state", "--json")["n"] == 9
assert run("report", "state", "--json")["n"] == load("state").n == 9
assert read(ForecastTracker(), ".\\log.jsonl", jobs=None).n == 4
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
live = [*COMMAND, "forecasts", "--json", "--interval", "0.2", "--state", "state"]
with subprocess.Popen(live, **pipes) as process:
    process.stdin.write(records(9, 10))
    process.stdin.flush()
    while json.loads(process.stdout.readline())["n"] < 10:
        pass
    assert b"another process" in run("forecasts", "--state", "state", status=2)
    process.communicate()
assert load("state").n == 10
print("All checks passed on", sys.platform, sys.version.split()[0])
