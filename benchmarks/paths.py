"""The less travelled paths, each beside as many clean forecast lines in a file."""

import os

import inputs
from measuring import OURS, command, duration, heading, medians, row

LINES = 1_000_000


def cases():
    def variant(name, options=""):
        return f"{OURS} forecasts {inputs.forecasts(LINES, name)} {options}"

    return {
        "renamed fields": variant("renamed", "--p prob --outcome won"),
        "nested field": variant("nested", "--p model.p"),
        "1/0 outcomes": variant("integers"),
        "numbers as text": variant("text"),
        "`--by`, 1,000 groups": variant("groups", "--by user"),
        "1% bad lines": variant("bad"),
        "`-Infinity` on every line": variant("infinity"),
        "CSV": f"{OURS} forecasts {inputs.converted(LINES, 'csv')}",
        "Parquet": f"{OURS} forecasts {inputs.converted(LINES, 'parquet')}",
        "gzip": f"{OURS} forecasts {inputs.converted(LINES, 'jsonl.gz')}",
        "`compare`": f"{OURS} compare {inputs.forecasts(LINES, 'paired')} --p p_a --p p_b",
        "`--jobs 1`": variant("clean", "--jobs 1"),
        "`--drift`": variant("clean", "--drift"),
        "`--window 1000`": variant("clean", "--window 1000"),
        "`--fail-on miscalibration`": variant("clean", "--fail-on miscalibration --alpha 1e-9"),
        "forecast and outcome events": f"{OURS} forecasts {inputs.duel_events(LINES)}",
        "step events": f"{OURS} traces {inputs.step_events(LINES)}",
    }


def main():
    heading(f"Other paths, {LINES:,} lines in a file", "Path", "Time", "Clean", "Slower by")
    clean, lines = inputs.forecasts(LINES), cases()
    for variant, options in [
        ("timed", "--time at --window 15m"),
        ("weighted", "--weight w"),
        ("labelled", "--positive left --negative right"),
    ]:
        lines[f"`{options}`"] = f"{OURS} forecasts {inputs.forecasts(LINES, variant)} {options}"
    if plain := os.environ.get("PLAIN_BUILD"):  # the stepprobe-stream of an uncompiled install
        lines["plain build"] = f"{plain} forecasts {clean}"
    for name, line in lines.items():
        compare(name, line, clean)
    few = inputs.forecasts(10_000)
    compare("`--every 1 --json`, 10,000 lines", f"{OURS} forecasts {few} --every 1 --json", few)


def compare(name, line, clean):
    if os.environ.get("ONLY", "") not in name:
        return
    slow, fast = medians(command(line), command(f"{OURS} forecasts {clean}"))
    row(name, duration(slow), duration(fast), f"{slow / fast:.1f}x")


if __name__ == "__main__":
    main()
