"""With a state, running again equals one pass over all that was ever written."""

import bz2
import gzip
import itertools
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import soak
from support import assert_holds, forecast, lines, run

from stepprobe_stream import ForecastTracker, read
from stepprobe_stream.accumulator import unpickle
from stepprobe_stream.core.errors import InputError
from stepprobe_stream.reading.options import Observer, Options
from stepprobe_stream.reading.run import Run

NUMBERS = itertools.count()
HEADER = b"at,p_a,chose_a\n"


def fresh(count):
    return lines(forecast(0.25, at % 3 == 0, at=at) for at in itertools.islice(NUMBERS, count))


def append(path, content):
    with open(path, "ab") as file:
        file.write(content)


def resumed(folder, *paths):
    return run("forecasts", *(paths or [folder]), "--json", "--state", folder / ".state")


def rotate(log, copies, compresses):
    for number in range(30, 0, -1):
        for ending in ("", ".gz"):
            if os.path.exists(f"{log}.{number}{ending}"):
                os.rename(f"{log}.{number}{ending}", f"{log}.{number + 1}{ending}")
                yield
    for size in (0, log.stat().st_size // 2) if copies else ():
        log.with_name(f"{log.name}.1").write_bytes(log.read_bytes()[:size])
        yield
    (shutil.copy if copies else os.rename)(log, f"{log}.1")
    yield
    log.write_bytes(b"")
    if compresses:
        older = log.with_name(f"{log.name}.1")
        content, packed = gzip.compress(older.read_bytes()), log.with_name(f"{log.name}.1.gz")
        packed.write_bytes(content[: len(content) // 2])
        yield
        packed.write_bytes(content)
        yield
        older.unlink()


class Stopping(Observer):
    """Ends a run after some records, in the middle of a batch."""

    def __init__(self, every):
        self.every = every

    def on_every(self):
        raise TimeoutError


@pytest.mark.parametrize("seed", range(60))
def test_any_schedule_equals_one_pass(seed, tmp_path):
    rng, is_table = random.Random(seed), seed % 3 == 0
    (tmp_path / "logs").mkdir()
    log, written = tmp_path / "logs" / ("log.csv" if is_table else "log.jsonl"), []
    tracker, unwritten = ForecastTracker(window=20), HEADER * is_table
    log.touch()

    def resume(stop_after=None):
        nonlocal tracker
        inputs = [[log], [log.parent], sorted(log.parent.glob("log*"))][seed // 3 % 3]
        going = Run(tracker, Options(home=str(tmp_path)), Stopping(stop_after))
        try:
            going.read(list(map(str, inputs)))
        except ValueError:  # a stop comes back as an error of its input
            assert stop_after
        going.settle()
        tracker = unpickle(ForecastTracker, tracker.to_bytes())

    def record():
        at, p = next(NUMBERS), rng.choice([rng.random()] * 9 + ["bad"])
        row = f"{at},{p},{at % 2}\n".encode()
        written.append(row if is_table else lines([forecast(p, at % 2, at=at)]))
        return written[-1]

    resume()
    for _ in range(25):
        unwritten += b"".join(record() for _ in range(rng.randrange(6)))
        cut = rng.choice([len(unwritten), rng.randint(0, len(unwritten))])
        append(log, unwritten[:cut])
        unwritten = unwritten[cut:]
        if not unwritten and rng.random() < 0.5:
            copies = rng.random() < 0.5
            for _ in rotate(log, copies, compresses=rng.random() < 0.5):
                if rng.random() < 0.3:
                    resume()
            unwritten = HEADER * (is_table and not copies)  # a writer is not told of a truncation
        if rng.random() < 0.6:
            resume(rng.choice([None, 1, 3]))
    append(log, unwritten)
    resume()
    (tmp_path / "all").write_bytes(HEADER * is_table + b"".join(written))
    assert tracker.report() == read(ForecastTracker(window=20), tmp_path / "all").report()


@pytest.mark.parametrize("seed", range(150))
def test_a_rotation_between_any_two_system_calls_equals_one_pass(seed, tmp_path):
    rng, is_table, tracker = random.Random(seed), seed % 3 == 0, ForecastTracker()
    log, ps = tmp_path / ("log.csv" if is_table else "log.jsonl"), []
    options, rate = Options(home=str(tmp_path), follow=seed % 5 == 0), rng.choice([0.05, 0.15, 0.4])
    log.write_bytes(HEADER * is_table)

    def write():
        for _ in range(4):
            for _ in range(rng.randrange(4)):
                ps.append(p := 0.5 ** len(ps))
                append(log, f"0,{p},0\n".encode() if is_table else lines([forecast(p, False)]))
                yield
            copies = rng.random() < 0.5
            for _ in rotate(log, copies, compresses=rng.random() < 0.5):
                yield
            append(log, HEADER * (is_table and not copies))

    def interleave(frame, event, called):
        is_ours = event == "c_call" and "importlib" not in frame.f_code.co_filename
        if is_ours and called.__name__ in ("stat", "fstat", "scandir", "open", "read"):
            while rng.random() < rate:
                next(writer, None)

    def resume(profile=None):
        going = Run(tracker, options, Observer())
        sys.setprofile(profile)
        try:
            going.read([str([log, tmp_path][seed % 2])])
        finally:
            sys.setprofile(None)
            going.settle()

    resume()
    for _ in (writer := write()):
        with suppress(InputError):  # a log may be missing for a moment
            resume(interleave)
    resume()
    total = sum(row.n * row.predicted for row in tracker.report().bins if row.n)
    assert (tracker.n, tracker.rejected, total) == (len(ps), 0, pytest.approx(sum(ps)))


@pytest.mark.skipif(not shutil.which("logrotate"), reason="logrotate is not installed")
@pytest.mark.parametrize(
    "rules", ["create", "copytruncate", "create\ncompress", "copytruncate\ncompress\ndelaycompress"]
)
def test_the_real_logrotate(rules, tmp_path):
    log = tmp_path / "mon.jsonl"
    (tmp_path / ".rules").write_text(f"{log} {{\nrotate 3\n{rules}\n}}\n")
    for turn in range(1, 4):
        append(log, fresh(5))
        assert resumed(tmp_path, log).report["n"] == 11 * turn - 6
        for _ in range(2):
            append(log, fresh(3))
            subprocess.run(
                ["logrotate", "-fs", tmp_path / ".status", tmp_path / ".rules"], check=True
            )
    assert resumed(tmp_path, log).report["n"] == 33


def test_siblings_from_before_the_state_are_read_only_if_named(tmp_path):
    log = tmp_path / "mon.log"
    (tmp_path / "mon.log-20260101.bz2").write_bytes(bz2.compress(fresh(7)))
    log.touch()
    assert resumed(tmp_path, log).report["n"] == 0
    (tmp_path / "mon.log-20260102").write_bytes(fresh(2))
    assert resumed(tmp_path, log).report["n"] == 2
    assert resumed(tmp_path, *tmp_path.glob("mon*")).report["n"] == 9


def test_lines_counted_between_the_copy_and_the_truncation_double_nothing(tmp_path):
    log = tmp_path / "mon.jsonl"
    log.write_bytes(fresh(4))
    shutil.copy(log, f"{log}.1")
    append(log, fresh(2))
    assert resumed(tmp_path).report["n"] == 6
    log.write_bytes(fresh(1))
    assert resumed(tmp_path).report["n"] == 7


@pytest.mark.parametrize("has_state", [True, False])
@pytest.mark.parametrize("copied", [100, None])
def test_a_copy_that_is_empty_when_listed_and_then_fills_doubles_nothing(
    has_state, copied, tmp_path
):
    log, copy, tracker = tmp_path / "mon.jsonl", tmp_path / "mon.jsonl.1", ForecastTracker()
    log.write_bytes(fresh(4))
    copy.touch()

    class Copying(Observer):
        def wants_stop(self, is_quiet=False):  # first asked once the files are listed
            copy.write_bytes(log.read_bytes()[:copied])

    going = Run(tracker, Options(home=str(tmp_path) if has_state else None), Copying())
    going.read([str(tmp_path)])
    assert (tracker.n, tracker.rejected) == (4, 0)
    if has_state:
        going.settle()
        shutil.copy(log, copy)
        log.write_bytes(fresh(1))
        Run(tracker, going.options, Observer()).read([str(tmp_path)])
        assert tracker.n == 5


def test_without_a_state_a_log_cut_back_before_its_turn_is_an_error(tmp_path):
    (log := tmp_path / "mon.jsonl").write_bytes(fresh(4))

    class Truncating(Observer):
        def wants_stop(self, is_quiet=False):
            log.write_bytes(b"")

    with pytest.raises(InputError, match=r"mon\.jsonl: the file was rotated or rewritten"):
        Run(ForecastTracker(), Options(), Truncating()).read([str(log)])


def test_compressing_linking_or_copying_the_folder_adds_nothing_but_a_copied_file_does(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    (first / "mon.jsonl").write_bytes(fresh(3))
    (first / "other.jsonl").write_bytes(fresh(2))
    resumed(first)
    subprocess.run(["gzip", first / "mon.jsonl"], check=True)
    os.link(first / "other.jsonl", first / "link.jsonl")
    assert resumed(first).report["n"] == 5
    shutil.copytree(first, second, ignore=shutil.ignore_patterns("other*"))
    assert resumed(second).report["n"] == 5
    shutil.copy(second / "link.jsonl", second / "copy.jsonl")
    assert resumed(second).report["n"] == 7


def test_a_header_alone_identifies_nothing(tmp_path):
    (tmp_path / "a.csv").write_bytes(HEADER)
    resumed(tmp_path)
    (tmp_path / "a.csv").write_bytes(b"chose_a,p_a\n1,0.75\n")
    assert resumed(tmp_path).report["brier"] == 1 / 16


def test_an_edit_deep_in_a_large_file_is_refused(tmp_path):
    content = bytearray(fresh(130_000))
    (tmp_path / "a.jsonl").write_bytes(content)
    resumed(tmp_path)
    at = content.index(b"true", 17_000)
    content[at : at + 4] = b"   0"
    (tmp_path / "a.jsonl").write_bytes(content)
    assert "this file was replaced" in resumed(tmp_path).err


def test_a_gzip_file_that_is_being_written_is_left_and_its_folder_is_read(tmp_path):
    content = gzip.compress(fresh(500))
    (tmp_path / "a.jsonl.gz").write_bytes(content[:-300])
    (tmp_path / "b.jsonl").write_bytes(fresh(1))
    first = resumed(tmp_path)
    assert (first.status, 1 < first.report["n"] < 501) == (0, True)
    assert "cut off" in run("forecasts", tmp_path).err
    (tmp_path / "a.jsonl.gz").write_bytes(content)
    assert_holds(resumed(tmp_path).report, {"n": 501, "rejected": 0})


@pytest.mark.parametrize(("more", "status", "n"), [(b"\n1,1,1\n", 0, 2), (b"5\n", 2, 1)])
def test_a_last_row_without_a_newline_counts_once_the_file_is_still(more, status, n, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"at,chose_a,p_a\n1,1,0.7")
    assert resumed(tmp_path).report["n"] == 0
    os.utime(tmp_path / "a.csv", (time.time() - 61,) * 2)
    assert resumed(tmp_path).report["n"] == 1
    append(tmp_path / "a.csv", more)
    assert resumed(tmp_path).status == status
    assert run("report", tmp_path / ".state", "--json").report["n"] == n


def test_a_header_is_remembered_before_its_first_row(tmp_path):
    (tmp_path / "log.csv").write_bytes(HEADER)
    assert resumed(tmp_path).report["n"] == 0
    (tmp_path / "log.csv").write_bytes(b"1,0.5,1\n2,0.5,0\n")
    assert_holds(resumed(tmp_path).report, {"n": 2, "rejected": 0})


def test_a_header_that_had_no_rows_gives_way_to_a_later_one(tmp_path):
    (log := tmp_path / "log.csv").write_bytes(b"chose_a,p_a\n")
    resumed(tmp_path)
    (tmp_path / "log.csv.1").write_bytes(b"p_a,chose_a\n0.5,1\n")
    log.write_bytes(b"")
    resumed(tmp_path)
    log.write_bytes(b"0.9,1\n")
    assert_holds(resumed(tmp_path).report, {"n": 2, "rejected": 0})


def test_a_changed_header_is_remembered(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"p_a,chose_a\n0.75,1\nchose_a,p_a\n0,0.25\n")
    resumed(tmp_path)
    append(tmp_path / "a.csv", b"1,0.75\n")
    assert_holds(resumed(tmp_path).report, {"n": 3, "brier": 1 / 16})


def test_a_short_soak(capsys):
    soak.main(20)
    assert capsys.readouterr().out.startswith("20 signals and kills, nothing lost")
