"""The pipe as a live interface: real processes, real signals."""

import os
import signal
import subprocess

import pytest
from support import COMMAND, Running, assert_holds, forecast, lines, run, trace

from stepprobe_stream import load

GOOD = lines([forecast(0.5, True)])
SIGNALS = [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]


@pytest.mark.parametrize("first", [GOOD, b"p_a,chose_a\n0.5,1\n"])
def test_a_record_is_reported_while_stdin_stays_open(first):
    with Running("forecasts", "--json", "--every", 1) as running:
        running.send(first)
        assert_holds(running.next_report(), {"n": 1, "final": False})
        assert running.end().report["n"] == 1


def test_interval_fires_while_the_pipe_is_quiet():
    with Running("forecasts", "--json", "--interval", 0.05) as running:
        assert running.next_report()["n"] == 0
        running.send(GOOD + GOOD[:9])
        running.report_where(lambda report: report["n"] == 1)
        assert_holds(running.next_report(), {"n": 1, "rejected": 0})


def test_every_counts_records_not_lines():
    result = run("forecasts", "--json", "--every", 2, stdin=GOOD + b"\nbad\n" + GOOD * 4)
    assert [(r["n"], r["final"]) for r in result.reports] == [(2, False), (4, False), (5, True)]


@pytest.mark.parametrize(("number", "status"), SIGNALS)
def test_a_signal_leaves_a_final_report_and_a_state(number, status, tmp_path):
    with Running("forecasts", "--json", "--interval", 0.2, "--state", tmp_path / "s") as running:
        running.next_report()
        running.send(GOOD * 3)
        result = running.end(number)
    assert (result.status, result.report["n"], load(tmp_path / "s").n) == (status, 3, 3)


def test_a_closed_stdout_saves_and_says_nothing(tmp_path):
    with Running("forecasts", "--json", "--every", 1, "--state", tmp_path / "s") as running:
        running.send(GOOD)
        running.next_report()
        running.process.stdout.close()
        running.send(GOOD)
        assert running.process.wait(60) == 141
        assert running.process.stderr.read() == b""
    assert load(tmp_path / "s").n == 2


def test_a_full_stdout_is_one_line():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*COMMAND, "forecasts"], input=GOOD, stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert done.stderr == b"stepprobe-stream: cannot write to stdout: No space left on device\n"


def test_a_named_pipe_is_read_as_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with Running("forecasts", tmp_path / "fifo", "--json") as running:
        (tmp_path / "fifo").write_bytes(GOOD * 2)
        assert running.end().report["n"] == 2


def test_bad_lines_are_named_counted_and_passed_over():
    result = run("forecasts", "--json", stdin=GOOD + b'{"p_a": 0.5}\n' + b"{oops\n" * 30 + GOOD)
    messages = result.err.splitlines()
    assert (result.status, result.report["n"], result.report["rejected"]) == (1, 2, 31)
    assert "stdin, line 2: no field 'chose_a'; the fields present are 'p_a'" in messages[0]
    assert "--outcome" in messages[0]
    assert "line 21: not valid JSON" in messages[19]
    assert messages[20:] == ["stepprobe-stream: rejected: 31, 11 more than are named above"]


def test_strict_stops_at_the_first_bad_record():
    result = run("forecasts", "--json", "--strict", stdin=GOOD + b"bad\n" + GOOD)
    assert (result.status, result.report["n"]) == (2, 1)
    assert "stdin, line 2" in result.err


@pytest.mark.parametrize(
    ("records", "status", "expected"),
    [
        ([forecast(0.3, 1), forecast(1.7, 1)], 1, {"brier": 0.49, "rejected": 1}),
        (
            [forecast(0.9, 1), forecast(float("nan"), 1), forecast(0.9, 1)],
            0,
            {"n": 2, "brier": 0.01},
        ),
        ([forecast(None, 1), forecast(0.5, "NA"), forecast("", 0)], 0, {"n": 0, "unscored": 3}),
        (
            [forecast(0.5, True, logprob=float("-inf"), text="\ud800", big=10**40)],
            0,
            {"brier": 0.25},
        ),
        ([forecast(0.5, True, event="match", id=[1])], 0, {"n": 1}),
        ([forecast(True, 0.5), forecast(0.5, 2), forecast([0.5], 1)], 1, {"n": 0, "rejected": 3}),
        ([forecast(0.5, 1), forecast(0.5, 1, Random_Check=True)], 0, {"check_n": 1}),
    ],
)
def test_odd_records(records, status, expected):
    result = run("forecasts", "--json", stdin=lines(records))
    assert result.status == status
    assert_holds(result.report, expected)


def test_constants_in_ignored_fields_leave_the_others_as_written():
    noisy = forecast(0.5, True, x=[float("nan"), float("-inf")], by="a")
    odd = [{**noisy, "by": "x: -Infinity"}, {**noisy, "p_a": float("nan")}, {**noisy, "p_a": "NaN"}]
    for record, expected in zip(odd, [["a", "x: -Infinity"], ["a"], ["a"]], strict=True):
        result = run("forecasts", "--json", "--by", "by", stdin=lines([noisy, record, noisy]))
        assert (result.status, [r["group"]["by"] for r in result.reports]) == (0, expected)


@pytest.mark.parametrize(("command", "key"), [("forecasts", "n"), ("traces", "n_problems")])
def test_empty_input_is_a_report_and_a_note(command, key):
    result = run(command, "--json")
    assert (result.status, result.report[key]) == (0, 0)
    assert "no records" in result.err
    assert run(command).out.strip()


def test_tee_passes_the_input_through_unchanged():
    content = b"\xef\xbb\xbf" + GOOD + b"bad \xff\r\n" + GOOD.strip()
    result = run("forecasts", "--tee", "--json", stdin=content)
    assert result.raw == content
    assert '"n":2' in result.err


@pytest.mark.parametrize(
    ("alarm", "calm"), [("miscalibration", 0), ("drift", 2000)], ids=["miscalibration", "drift"]
)
def test_fail_on_stops_a_live_pipe_and_saves(alarm, calm, tmp_path):
    coin = [forecast(0.5, True), forecast(0.5, False)] * (calm // 2)
    overconfident = [forecast(p, y) for p in (0.05, 0.95) for y in (True, False)] * 100
    with Running("forecasts", "--json", "--fail-on", alarm, "--state", tmp_path / "s") as running:
        running.send(lines(coin + overconfident))
        assert running.process.wait(60) == 3
        result = running.end()
    assert calm < result.report["n"] == load(tmp_path / "s").n < calm + 200
    assert alarm in result.err
    assert run("forecasts", "--fail-on", alarm, stdin=lines(coin)).status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["forecasts", "--bins", "1001"],
        ["forecasts", "--interval", "nan"],
        ["forecasts", "--alpha", "1"],
        ["forecasts", "--encoding", "hex"],
        ["forecasts", "--nonsense"],
        ["forecasts", "--p", "a", "--p", "b"],
        ["forecasts", "--plot", "picture.doc"],
        ["forecasts", "missing.jsonl"],
        ["compare", "--p", "only"],
        ["traces", "--fail-on", "regression"],
        ["traces", "--keys", "paired.verdikt"],
        ["forecasts", "--fixed-sample", "--every", "5"],
        ["forecasts", "--weight", "w", "--fail-on", "drift"],
        ["forecasts", "--bins", "0,0.5,0.4,1"],
        ["forecasts", "--window", "15x"],
        ["forecasts", "--follow"],
        ["forecasts", "--prometheus", "nowhere"],
        ["multiclass", "--p", "a", "--p", "b", "--classes", "x,y,z"],
        ["report", "missing.json"],
    ],
)
def test_wrong_usage_is_one_line(arguments):
    result = run(*arguments)
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)


def test_names_cannot_steer_a_terminal():
    name = "\x1b[2J\x9b\n\u202e"
    records = lines([trace("F", model=name), {name: 1}])
    for options in ([], ["--json"]):
        result = run("traces", *options, stdin=records)
        assert all(c.isprintable() or c == "\n" for c in result.out + result.err)
    assert result.report["model"] == name


def test_version_names_the_build():
    from stepprobe_stream.forecasts import sums

    expected = "plain Python" if sums.__file__.endswith(".py") else "compiled"
    assert f"({expected})" in run("--version").out
