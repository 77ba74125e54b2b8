import errno
import fcntl
import gzip
import os
import random
import resource
import signal
import stat
import subprocess
import sys

import oracle
import pytest
from support import Running, assert_holds, eventually, forecast, lines, run, trace
from test_formats import WRITERS

from stepprobe_stream import ForecastTracker, StepprobeError, TraceTracker, load
from stepprobe_stream.cli import state_file
from stepprobe_stream.reading.options import Options

GOOD = lines([forecast(0.5, True)])


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.json"


def resume(state, *arguments, **more):
    return run("forecasts", "--json", "--state", state, *arguments, **more)


def test_rejected_is_saved_and_only_this_run_sets_the_status(state):
    assert resume(state, stdin=GOOD * 2 + b"bad\n").status == 1
    result = resume(state, stdin=GOOD)
    assert (result.status, result.report["n"], result.report["rejected"]) == (0, 3, 1)
    assert {path.name for path in state.parent.iterdir()} == {state.name, f".{state.name}.lock"}


def test_a_record_reaches_the_disk_while_the_pipe_is_quiet(state):
    with Running("forecasts", "--state", state) as running:
        running.send(GOOD)
        eventually(lambda: state.exists() and load(state).n == 1)
        before = state.read_bytes()
        second = resume(state, stdin=GOOD)
        assert (second.status, state.read_bytes()) == (2, before)
        assert "another process" in second.err


# The real command, saving often enough that the kills also land inside saves.
EAGER_SAVER = """
import sys
from stepprobe_stream.cli import main, monitor
from stepprobe_stream.reading.formats import chunks
monitor.SAVE_SECONDS, monitor.SAVE_SHARE, chunks.CHUNK = 0, 1, 512
print(flush=True)
sys.exit(main.main())
"""


def wait_for_a_save(state, process):
    def content():
        return state.exists() and state.read_bytes()

    before = content()
    eventually(lambda: content() != before or process.poll() is not None)


def test_fifty_kills_lose_nothing_and_count_nothing_twice(state, tmp_path):
    rng, data = random.Random(0), tmp_path / "data.jsonl"
    arguments = ["forecasts", data, "--json", "--window", "50", "--drift", "--by", "provenance"]
    killed, counts = 0, set()
    with open(data, "wb", buffering=0) as log:
        while killed < 50:
            for _ in range(400):
                y, p, check, name = oracle.random_forecast(rng)
                key, tags = rng.randrange(30), {"random_check": check, "provenance": name}
                record = rng.choice(
                    [
                        forecast(p, y, **tags),
                        {"event": "forecast", "id": key, "p_a": p, **tags},
                        {"event": "outcome", "id": key, "chose_a": y},
                    ]
                )
                log.write(lines([record]))
            command = [sys.executable, "-P", "-c", EAGER_SAVER, *arguments, "--state", state]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as process:
                process.stdout.readline()
                if killed % 2:  # however slow the machine, half the kills come after a save
                    wait_for_a_save(state, process)
                try:
                    process.wait(rng.uniform(0, 0.06))
                except subprocess.TimeoutExpired:
                    process.kill()
            assert process.returncode in (0, 1, -signal.SIGKILL)
            killed += process.returncode == -signal.SIGKILL
            counts.add(sum(member.n for _, member in load(state).items()) if state.exists() else 0)
    assert len(counts) > 2, "the kills should land at different points"
    one_pass = run(*arguments, "--state", tmp_path / "another")
    assert run(*arguments, "--state", state).reports == one_pass.reports


@pytest.mark.parametrize("name", ["jsonl", "csv", "array", "parquet"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_run_that_stops_inside_a_file_goes_on_from_there(name, pack, state, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(pack(WRITERS[name]([forecast(0.5, True), forecast(0.25, True)] * 50)))
    assert resume(state, data, "--fail-on", "miscalibration").report["n"] < 100
    for _ in range(2):
        assert resume(state, data).report == run("forecasts", data, "--json").report


@pytest.mark.parametrize(
    ("begun", "rest"),
    [
        (GOOD + GOOD[:12], GOOD[12:]),
        (b"chose_a,p_a\n1,0.5\n1,0", b".5\n"),
        (b'chose_a,p_a,note\n1,0.5,\n1,0.5,"two\n', b'lines"\n'),
    ],
)
def test_a_half_written_line_is_left_for_the_next_run(begun, rest, state, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(begun)
    first = resume(state, data)
    assert (first.status, first.report["n"]) == (0, 1)
    assert "left for the next run" in first.err
    data.write_bytes(begun + rest)
    assert_holds(resume(state, data).report, {"n": 2, "brier": 0.25, "rejected": 0})


def test_line_numbers_go_on_after_a_last_line_without_a_newline(state, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(GOOD + GOOD.strip())
    assert resume(state, data).report["n"] == 2
    data.write_bytes(GOOD * 2 + b"bad\n" + GOOD)
    assert "line 3: not valid" in resume(state, data, "--strict").err
    data.write_bytes(GOOD * 4)
    assert_holds(resume(state, data).report, {"n": 4, "rejected": 0})


@pytest.mark.parametrize(
    ("content", "change"),
    [(GOOD, "shortened"), (GOOD + lines([forecast(0.6, True)] * 3), "replaced")],
)
def test_a_changed_file_is_refused_by_name_before_anything_is_counted(
    content, change, state, tmp_path
):
    data = tmp_path / "data"
    data.write_bytes(GOOD * 3)
    resume(state, data)
    before = state.read_bytes()
    data.write_bytes(content)
    result = resume(state, "-", data, stdin=GOOD)
    assert (result.status, state.read_bytes()) == (2, before)
    assert f"{data}: this file was {change}" in result.err


def test_a_renamed_file_is_not_counted_again(state, tmp_path):
    (tmp_path / "old").write_bytes(GOOD)
    resume(state, tmp_path / "old")
    assert resume(state, (tmp_path / "old").rename(tmp_path / "new")).report["n"] == 1


@pytest.mark.parametrize(
    ("edit", "options", "cause"),
    [
        (lambda text: text[:-40], [], "damaged"),
        (lambda text: b"", [], "damaged"),
        (lambda text: GOOD, [], "not a saved state"),
        (lambda text: text.replace(b'"unscored":0', b'"unscored":5'), [], "checksum"),
        (lambda text: text.replace(b'"version":2', b'"version":3'), [], "newer"),
        (bytes, ["--bins", 10], "bins=5"),
        (bytes, ["--by", "team"], "GroupBy"),
        (bytes, ["--p", "other"], "--p"),
    ],
)
def test_an_unfit_state_is_refused_and_left_alone(edit, options, cause, state):
    resume(state, stdin=GOOD)
    state.write_bytes(before := edit(state.read_bytes()))
    result = resume(state, *options, stdin=GOOD)
    assert (result.status, result.out, state.read_bytes()) == (2, "", before)
    assert cause in result.err
    assert state.name in result.err


def test_a_failed_save_keeps_the_old_state_and_still_reports(state):
    resume(state, stdin=GOOD)
    before = state.read_bytes()
    no_room = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    result = resume(state, stdin=GOOD, preexec_fn=no_room)
    assert (result.status, result.report["n"], state.read_bytes()) == (2, 2, before)
    assert "not saved" in result.err
    assert not list(state.parent.glob("*.tmp"))


def test_a_wrong_scale_in_the_first_records_leaves_the_state_as_it_was(state):
    resume(state, stdin=GOOD)
    before = state.read_bytes()
    with Running("forecasts", "--state", state) as running:
        running.send(lines([forecast(1, True)]))
        eventually(lambda: load(state).n == 2)
        running.send(lines([forecast(73, True)] * 3))
        result = running.end()
    assert (result.status, result.out, state.read_bytes()) == (2, "", before)


def test_report_merges_states_and_refuses_a_shared_past(tmp_path):
    a, b, both, copy = (tmp_path / name for name in ("a", "b", "both", "copy"))
    resume(a, stdin=lines([forecast(0.9, True)] * 3) + b"bad\n")
    tracker = ForecastTracker()
    tracker.update(False, 0.9)
    tracker.save(b)
    assert_holds(
        run("report", a, b, "--json", "--save", both).report, {"brier": 0.21, "rejected": 1}
    )
    assert load(both).n == 4
    copy.write_bytes(a.read_bytes())
    resume(copy, stdin=GOOD)
    for arguments in ([a, a], [a, copy], [both, b], [a, "--save", b]):
        result = run("report", *arguments)
        assert (result.status, result.out) == (2, "")
    assert load(b).n == 1


def test_python_and_the_command_line_share_states(state):
    traces = TraceTracker()
    traces.open("t").step(False)
    traces.save(state)
    run("traces", "--state", state, stdin=lines([{"event": "finish", "id": "t"}, trace("T")]))
    assert load(state)["unknown", "unknown"].failure_rate == 0.5


@pytest.mark.parametrize("bad", [1001, 3])
def test_later_records_out_of_range_take_nothing_back(bad, state):
    resume(state, stdin=GOOD * 100)
    result = resume(state, stdin=lines([forecast(73, True)] * bad))
    assert (result.status, result.report["n"], load(state).n) == (1, 100, 100)


def test_outcome_events_are_not_outvoted(state):
    resume(state, stdin=lines({"event": "forecast", "id": at, "p_a": 0.5} for at in range(500)))
    answers = [{"event": "outcome", "id": at, "chose_a": True} for at in range(500)]
    assert resume(state, stdin=lines([forecast(1.2, True)] * 3 + answers)).report["n"] == 500


def test_another_encoding_is_refused(state, tmp_path):
    (tmp_path / "data").write_bytes("p_a,chose_a,by\n0.5,1,é\n0.5,1,e\n".encode("latin-1"))
    assert resume(state, tmp_path / "data").status == 1
    result = resume(state, tmp_path / "data", "--encoding", "latin-1")
    assert (result.status, load(state).n) == (2, 1)
    assert "--encoding" in result.err


def test_an_alarm_that_was_up_at_the_start_does_not_stop_the_reading(state, tmp_path):
    (tmp_path / "data").write_bytes(lines([forecast(0.1, True)] * 500))
    results = [resume(state, tmp_path / "data", "--fail-on", "miscalibration") for _ in range(2)]
    assert [(r.status, r.report["n"] == 500) for r in results] == [(3, False), (3, True)]


def test_a_merge_keeps_no_false_claim_about_its_options(tmp_path):
    a, b, both = (tmp_path / name for name in ("a", "b", "both"))
    resume(a, stdin=GOOD)
    resume(b, "--p", "q", stdin=lines([{"q": 0.5, "chose_a": True}]))
    run("report", a, b, "--save", both)
    assert resume(both, stdin=GOOD).report["n"] == 3
    assert "q" not in load(both).ledger.options.values()


def test_a_merge_says_that_it_reset_the_drift_alarm(tmp_path):
    resume(tmp_path / "a", "--drift", stdin=lines([forecast(0.1, True)] * 200))
    resume(tmp_path / "b", "--drift", stdin=GOOD)
    result = run("report", tmp_path / "a", tmp_path / "b")
    assert "no alarm since a merge reset it" in result.out
    assert "had fired" in result.err


def test_messages_about_locks_and_syncs_are_true(state, monkeypatch):
    def refuse(number):
        def refusing(descriptor, *_):
            if number == errno.ENOLCK or stat.S_ISDIR(os.fstat(descriptor).st_mode):
                raise OSError(number, os.strerror(number))

        return refusing

    monkeypatch.setattr(os, "fsync", refuse(errno.EINVAL))
    ForecastTracker().save(state)
    assert load(state).n == 0
    monkeypatch.setattr(fcntl, "flock", refuse(errno.ENOLCK))
    with pytest.raises(ValueError, match="No locks available"):
        state_file.opened(str(state), ForecastTracker(), Options()).__enter__()


@pytest.mark.parametrize("by", [[], ["--by", "side"]])
def test_states_that_compare_other_fields_do_not_merge(tmp_path, by):
    record = lines([{"a": 0.9, "b": 0.2, "chose_a": True, "side": "left"}])
    states = [tmp_path / "ab.json", tmp_path / "ba.json"]
    for state, (first, second) in zip(states, ["ab", "ba"], strict=True):
        run("compare", "--p", first, "--p", second, *by, "--state", state, stdin=record)
    with pytest.raises(StepprobeError, match=r"it compares \['b', 'a'\], not \['a', 'b'\]"):
        load(states[0]).merge(load(states[1]))
    assert run("report", *states).status == 2
