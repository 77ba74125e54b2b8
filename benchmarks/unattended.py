"""What a long run costs: an idle core, the delay of a new line, and memory."""

import json
import statistics
import subprocess
import sys
import time

import inputs
import psutil
from measuring import OURS, command, duration, heading, peak_megabytes, row

# A fifth of the forecasts are never answered. Ten are dealt each second.
EVENTS = """
import sys
for id in range(int(sys.argv[1]) * 5 // 9):
    at = 1_700_000_000 + id / 10
    sys.stdout.write(f'{{"event":"forecast","id":{id},"p_a":0.5,"at":{at}}}\\n')
    if id % 5:
        sys.stdout.write(f'{{"event":"outcome","id":{id},"chose_a":{id % 2},"at":{at}}}\\n')
"""


def following():
    log, state = inputs.FOLDER / "followed.jsonl", inputs.FOLDER / "followed.json"
    log.write_text("")
    state.unlink(missing_ok=True)
    line = [OURS, "forecasts", log, "--follow", "--state", state, "--json", "--every", "1"]
    with psutil.Popen(line, stdout=subprocess.PIPE) as process:
        delays = []
        for at in range(21):
            time.sleep(at / 100)
            began = time.perf_counter()
            with open(log, "a") as file:
                print(json.dumps({"p_a": 0.5, "chose_a": True}), file=file)
            process.stdout.readline()
            delays.append(time.perf_counter() - began)
        time.sleep(1)
        idle = process.cpu_percent(interval=20)
        process.kill()
    heading("Following a log", "Median delay of a line", "Longest", "Share of a core when idle")
    row(duration(statistics.median(delays[1:])), duration(max(delays[1:])), f"{idle:.2f}%")


def growing_log():
    """Memory while a large log gets a line ten times a second."""
    log = inputs.FOLDER / "growing.jsonl"
    log.write_bytes(inputs.forecasts(100_000).read_bytes())
    with psutil.Popen([OURS, "forecasts", log, "--follow"], stdout=subprocess.DEVNULL) as process:
        held = []
        for _ in range(300):
            with open(log, "a") as file:
                print(json.dumps({"p_a": 0.5, "chose_a": True}), file=file)
            time.sleep(0.1)
            held.append(process.memory_info().rss / 1e6)
        process.kill()
    print(f"\nA followed log: {held[30]:.1f} MB after 30 changes, {held[-1]:.1f} MB after 300")


def unanswered():
    heading("A fifth never answered", "Options", "2M events", "10M events")
    script = inputs.FOLDER / "events.py"
    script.write_text(EVENTS)
    for events in (2_000_000, 10_000_000):
        with open(inputs.FOLDER / f"unanswered-{events}.jsonl", "w") as file:
            subprocess.run([sys.executable, script, str(events)], stdout=file, check=True)
    for options in ("--time at --expire-after 1h --window 1h", "--drift"):
        peaks = [
            peak_megabytes(f"cat {inputs.FOLDER}/unanswered-{n}.jsonl | {OURS} forecasts {options}")
            for n in (2_000_000, 10_000_000)
        ]
        row(f"`{options}`", *[f"{peak:.0f} MB" for peak in peaks])


def pairing():
    heading("Paired problems", "Problems", "Time", "Memory")
    for problems in (100_000, 1_000_000):
        line = f"{OURS} traces {inputs.two_runs(problems)} --baseline fp16"
        row(f"{problems:,}", duration(command(line)()), f"{peak_megabytes(line):.0f} MB")


def main():
    following()
    growing_log()
    unanswered()
    pairing()


if __name__ == "__main__":
    main()
