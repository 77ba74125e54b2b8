"""Bad and huge input, and any way that a pipe may cut it."""

import fcntl
import gzip
import json
import math
import os
import random
import termios
import threading
import time
from contextlib import suppress

import oracle
import pytest
from support import forecast, lines, run
from test_formats import KEYS, WRITERS

from stepprobe_stream import ForecastTracker, GroupBy, StepprobeError, TraceTracker, read

GOOD = lines([forecast(0.5, True)])
MIB = 1 << 20
SPLICES = [
    b"\n",
    b"\r",
    b'"',
    b",",
    b"{",
    b"}",
    b"[",
    b"\0",
    b"\xff",
    b"NaN",
    b"1e999",
    b"-",
    b"null",
]
SPLICES += [b"\\ud800", b"}\n{", b"}{", b'"event":"step","id":1,', b"\xef\xbb\xbf", b"9" * 5000]


def mutated(rng, content):
    content = bytearray(content)
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(content) + 1)
        content[at : at + rng.choice([0, 1, 1, 9])] = rng.choice([*SPLICES, rng.randbytes(2), b""])
    return bytes(content)


def outcome_through_a_pipe(template, pieces):
    """Each piece is written once the one before it has been read, so the cuts are real."""
    reading, writing = os.pipe()
    is_over = threading.Event()

    def write():
        with suppress(BrokenPipeError), open(writing, "wb") as pipe:
            for piece in pieces:
                pipe.write(piece)
                pipe.flush()
                while (
                    any(fcntl.ioctl(writing, termios.FIONREAD, bytes(4))) and not is_over.is_set()
                ):
                    time.sleep(0)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        report = read(template, f"/dev/fd/{reading}").report()
        assert all(value == value for value in report.scalars().values())
        return json.dumps(report.to_dict(), allow_nan=False), str(report)
    except StepprobeError:
        return "refused"
    finally:
        is_over.set()
        os.close(reading)
        writer.join()


@pytest.mark.parametrize("name", [*WRITERS, "random bytes"])
def test_no_bytes_crash_and_no_cut_changes_the_result(name):
    rng = random.Random(name)
    outcomes = set()
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", "30"))):
        template, records = rng.choice(
            [
                (
                    ForecastTracker(),
                    [dict(zip(KEYS, oracle.random_forecast(rng), strict=True)) for _ in range(8)],
                ),
                (GroupBy(TraceTracker(), "model"), [oracle.random_trace(rng) for _ in range(4)]),
            ]
        )
        content = mutated(rng, WRITERS.get(name, lambda _: rng.randbytes(200))(records))
        if rng.random() < 0.2:
            content = mutated(rng, gzip.compress(content, mtime=0))
        cuts = sorted({1, *rng.choices(range(len(content) + 1), k=12)})
        pieces = [content[a:b] for a, b in zip([0, *cuts], [*cuts, len(content)], strict=True)]
        whole = outcome_through_a_pipe(template, [content])
        assert outcome_through_a_pipe(template, pieces) == whole, content
        outcomes.add(whole)
    assert len(outcomes) > 3 or name == "random bytes"


ODD = [
    None,
    True,
    0,
    1,
    -1,
    0.5,
    7,
    1e308,
    10**400,
    math.inf,
    math.nan,
    "",
    "1",
    "x",
    "\ud800",
    "[1]",
]
ODD += [[], {}, [1], ["a"], [[]], {"a": 1}, [{"is_correct": False, "p": 0.5}], {"steps": [{}]}]
FIELDS = "p_a chose_a random_check provenance id model steps label labels completions mistake_index"
FIELDS += " question index is_correct p error_type is_correct_final tokens raw_output"


@pytest.mark.parametrize("write", [lines, WRITERS["csv"]], ids=["jsonl", "csv"])
@pytest.mark.parametrize("command", ["forecasts", "traces", "compare --p p_a --p p"])
def test_any_value_in_any_field_is_scored_or_rejected(command, write, tmp_path):
    rng = random.Random(0)

    def odd_record(depth):
        record = {field: rng.choice(ODD) for field in rng.sample(FIELDS.split(), rng.randrange(4))}
        if depth:
            return record
        usual = {
            "p_a": 0.5,
            "chose_a": 1,
            "p": 0.5,
            "id": rng.randrange(300),
            "steps": [odd_record(1)],
        }
        events = [None, None, "forecast", "outcome", "cancel", "step", "finish", "abort"]
        return {**usual, "event": rng.choice(events), **record}

    records = [odd_record(0) for _ in range(5000)]
    if write is not lines:
        records = [r for r in records if "\ud800" not in r.values()]
    arguments = [*command.split(), "--json", "--by", "model", "--state", tmp_path / "state"]
    result = run(*arguments, stdin=write(records))
    assert result.status == 1
    assert run("report", tmp_path / "state", "--json").reports == result.reports


def test_lines_that_only_add_up_to_whole_records_are_rejected():
    result = run(
        "forecasts", "--json", stdin=GOOD + GOOD.strip() + GOOD + GOOD.replace(b",", b",\n")
    )
    assert (result.report["n"], result.report["rejected"]) == (1, 3)


def test_deep_nesting_is_one_bad_record():
    deep = b'{"p_a": 0.5, "chose_a": 1, "x": ' + b"[" * 200_000 + b"]" * 200_000 + b"}\n"
    result = run("forecasts", "--json", stdin=deep + GOOD + deep)
    assert (result.status, result.report["n"]) == (1, 1)
    assert "line 3: the JSON is nested too deeply" in result.err
    assert "nested too deeply" in run("forecasts", stdin=b"[" * 200_000).err


def test_a_line_over_the_limit_is_one_bad_record():
    result = run(
        "forecasts", "--json", stdin=GOOD + b"x" * (64 * MIB + 1) + b"\n" + GOOD + b"bad\n"
    )
    assert (result.status, result.report["n"]) == (1, 2)
    assert "line 2: the line is longer than the limit of 64 MiB" in result.err
    assert "line 4: not valid JSON" in result.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: random.Random(0).randbytes(5000), "not JSON, CSV, Parquet"),
        (lambda: gzip.compress(GOOD * 3)[:-6] + b"broken", "gzip data is damaged"),
        (
            lambda: gzip.compress(GOOD) + gzip.compress(b"\n" * 8 * MIB) * 40,
            "expands past the limit",
        ),
        (lambda: gzip.compress(b"x\n" * MIB), "limit of 10,000 leading lines"),
        (lambda: b"PAR1\x15" + bytes(99), "not a readable Parquet file"),
        (lambda: gzip.compress(b"[" + GOOD * 40_000) * 250, "JSON Lines have no such limit"),
        (None, "No such file"),
    ],
)
def test_an_unreadable_file_is_one_line_and_earlier_records_are_kept(content, cause, tmp_path):
    (tmp_path / "good").write_bytes(GOOD)
    if content is not None:
        (tmp_path / "bad").write_bytes(content())
    result = run("forecasts", "good", "bad", "--json", "--state", "state", cwd=tmp_path)
    (message,) = result.err.splitlines()
    assert result.status == 2
    assert message.startswith("stepprobe-stream: bad: ")
    assert cause in message
    assert run("report", tmp_path / "state", "--json").report["n"] == result.report["n"] >= 1


def test_an_endless_line_is_refused():
    result = run("forecasts", "/dev/zero")
    assert result.status == 2
    assert "64 MiB" in result.err


def test_too_many_provenances_end_the_run():
    records = [forecast(0.5, True, provenance=str(number)) for number in range(10_050)]
    result = run("forecasts", "--json", stdin=lines(records))
    assert (result.status, result.report["n"]) == (2, 10_000)
    assert "stdin, line 10001: more than the limit of 10,000 distinct provenances" in result.err
