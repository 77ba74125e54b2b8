"""The command line, start to exit, beside DuckDB and plain scripts."""

import sys

import inputs
from measuring import OURS, PEERS, command, duration, heading, medians, peak_megabytes, race, row

LINES = 2_000_000


def against_peers():
    for count in (LINES, LINES // 20):
        data = inputs.forecasts(count)
        ours, duckdb = f"cat {data} | {OURS} forecasts", f"cat {data} | {PEERS} duckdb jsonl"
        yield f"{count:,} forecast lines, pipe", command(ours), "DuckDB", command(duckdb)
        ours, duckdb = f"{OURS} forecasts {data}", f"{PEERS} duckdb jsonl {data}"
        yield f"{count:,} forecast lines, file", command(ours), "DuckDB", command(duckdb)
    data = inputs.traces(30_000)
    work = f"30,000 traces ({data.stat().st_size / 1e6:.0f} MB)"
    script = command(f"cat {data} | {PEERS} plain_traces")
    yield f"{work}, pipe", command(f"cat {data} | {OURS} traces"), "plain script", script
    script = command(f"{PEERS} plain_traces < {data}")
    yield f"{work}, file", command(f"{OURS} traces {data}"), "plain script", script
    data = inputs.converted(LINES, "csv")
    ours = command(f"cat {data} | {OURS} forecasts")
    loop = command(f"cat {data} | {PEERS} csv_loop")
    yield f"{LINES:,} CSV rows, pipe", ours, "bare `csv.reader`", loop
    bare = command(f'{sys.executable} -c "import msgspec"')
    yield "3 lines", command(f"{OURS} forecasts < {inputs.forecasts(3)}"), "`import msgspec`", bare


def other_commands():
    data, keys = inputs.forecasts(100_000), "--every 1 --json --keys n,brier,log_loss"
    ours, script = f"cat {data} | {OURS} forecasts {keys}", f"cat {data} | {PEERS} river_lines"
    yield f"`{keys}`, 100,000 lines", command(ours), "`json` and river", command(script)
    for count in (10_000, LINES // 2):
        data = inputs.choices(count)
        ours, duckdb = f"{OURS} multiclass {data}", f"{PEERS} duckdb_classes {data}"
        yield f"{count:,} lines of four classes", command(ours), "DuckDB", command(duckdb)
        data = inputs.two_runs(count)
        ours, duckdb = f"{OURS} traces {data} --baseline fp16", f"{PEERS} duckdb_runs {data}"
        yield f"{count:,} paired problems", command(ours), "DuckDB", command(duckdb)


def overheads():
    heading("What options add to a pipe of 10M lines", "Option", "With", "Without", "Adds")
    pipe = f"cat {f'{inputs.forecasts(LINES)} ' * 5} | {OURS} forecasts"
    state = inputs.FOLDER / "state.json"
    for name, with_it, without in [
        ("`--state`", command(f"{pipe} --state {state} && rm {state}"), command(pipe)),
        (
            "live view",
            command(pipe, on_terminal=True),
            command(f"{pipe} --quiet", on_terminal=True),
        ),
    ]:
        slow, fast = medians(with_it, without)
        row(name, duration(slow), duration(fast), f"{slow / fast - 1:.1%}")


def memory():
    heading("Memory on a pipe, all processes together", "Input", "2M lines", "10M lines")
    for name, data, program in [
        ("forecasts", inputs.forecasts(LINES), f"{OURS} forecasts"),
        (
            "forecast and outcome events, window",
            inputs.duel_events(LINES),
            f"{OURS} forecasts --window 1000",
        ),
        ("step and finish events", inputs.step_events(LINES), f"{OURS} traces"),
        ("forecasts, DuckDB", inputs.forecasts(LINES), f"{PEERS} duckdb jsonl"),
    ]:
        peaks = [peak_megabytes(f"cat {f'{data} ' * times} | {program}") for times in (1, 5)]
        row(name, *[f"{peak:.0f} MB" for peak in peaks])


def main():
    race("Commands", [*against_peers(), *other_commands()])
    overheads()
    memory()


if __name__ == "__main__":
    main()
