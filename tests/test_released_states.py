"""What the released build saved opens whole, and goes on where it stopped."""

import gzip
import json
import pickle
import re
import uuid
import zlib
from pathlib import Path

import msgspec
import pytest
from released import LOGS, packed, records
from support import assert_holds, lines, run

from stepprobe_stream import TraceTracker, load
from stepprobe_stream.inference import mean_interval

FIXTURES = Path(__file__).parent / "states"
KINDS = ["forecasts", "traces", "comparison", "groups"]


def expected(name):
    return json.loads((FIXTURES / f"v1-{name}.report.json").read_text())


def sums_in(report):
    """All but the keys whose formula is new, or that use sums which format 1 did not keep."""
    if isinstance(report, list):
        return list(map(sums_in, report))
    if not isinstance(report, dict):
        return report
    kept = {
        key
        for key in report
        if not re.search("(?<!^brier_)interval|evidence|hint|slope|intercept", key)
    }
    return {key: sums_in(report[key]) for key in kept}


@pytest.mark.parametrize("name", KINDS)
def test_states_and_pickles_open_whole_and_save_again(name, tmp_path):
    pickled = pickle.loads((FIXTURES / "v1.pickle").read_bytes())
    load(FIXTURES / f"v1-{name}.json").save(tmp_path / "again")
    for accumulator in (
        load(FIXTURES / f"v1-{name}.json"),
        load(tmp_path / "again"),
        pickled[name],
    ):
        assert_holds(accumulator.report().to_dict(), sums_in(expected(name)))
    assert_holds(pickled["reports"][KINDS.index(name)].to_dict(), expected(name))


def test_the_evidence_and_the_intervals_are_kept():
    duels, old = load(FIXTURES / "v1-forecasts.json"), expected("forecasts")
    assert duels.miscalibrated == old["miscalibrated"]
    assert duels.log_evidence == pytest.approx(old["log_evidence"], rel=0.2, abs=0.5)
    traces, old = load(FIXTURES / "v1-traces.json"), expected("traces")
    right = round(old["accuracy"] * old["n_graded"])
    assert traces.accuracy_interval == mean_interval(old["n_graded"], right, right, old["alpha"])
    total = old["ecr"] * old["ecr_n"]
    assert traces.ecr_interval == pytest.approx(
        mean_interval(old["ecr_n"], total, total, old["alpha"])
    )


def test_what_was_in_flight_goes_on():
    old = json.loads((FIXTURES / "v1-forecasts.json").read_text())["state"]["accumulator"]
    duels, traces = load(FIXTURES / "v1-forecasts.json"), load(FIXTURES / "v1-traces.json")
    assert [duels.resolve(key, True).p for key in duels.pending_ids] == [
        f[1] for f in old["pending"]
    ]
    assert duels.alarm.log_wealth == old["drift"]["log_wealth"]
    assert len(traces.open_traces) == expected("traces")["open"] > 0


def test_format_2_opens_whole(tmp_path):
    pickled = pickle.loads((FIXTURES / "v2.pickle").read_bytes())
    for name, report in json.loads((FIXTURES / "v2.reports.json").read_text()).items():
        pickled[name].save(tmp_path / name)
        assert_holds(load(tmp_path / name).report().to_dict(), report)
    assert (pickled["recalibrator"].n, pickled["multiclass"].resolve("late", "a").p) == (1, 0.75)


def test_other_pickles():
    things = pickle.loads((FIXTURES / "v1.pickle").read_bytes())
    assert (things["brier"].get(), things["ece"].get(), things["losses"].p) == (1 / 16, 0.25, 0.75)
    things["ece"].revert(True, 0.75, 2.0)
    assert things["ece"].get() == 1
    assert things["uuid"].resolve(uuid.UUID(int=1), True).brier == 1 / 16
    traces = TraceTracker()
    traces.update(things["trace"])
    assert traces.avg_ffs == 1


@pytest.fixture
def folder(tmp_path):
    envelope = json.loads((FIXTURES / "v1-bookmarks.json").read_text())
    intake = envelope["state"]["intake"]
    intake["bookmarks"] = {str(tmp_path / name): at for name, at in intake["bookmarks"].items()}
    envelope["checksum"] = zlib.crc32(msgspec.json.encode(envelope["state"]))
    (tmp_path / ".state").write_bytes(msgspec.json.encode(envelope))
    for name, content in LOGS.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_files_are_read_on_from_their_bookmarks(folder):
    more = lines(records(100, 107))
    tails = {"small.jsonl": more, "large.jsonl": more, "table.csv": b"1,0.75\n"}
    for name, tail in (tails | {"packed.jsonl.gz": packed(more)}).items():
        (folder / name).write_bytes(LOGS[name] + tail)
    (folder / "large.jsonl.1.gz").write_bytes(gzip.compress(LOGS["large.jsonl"] + more, 1))
    (folder / "large.jsonl").write_bytes(more)
    for _ in range(2):
        result = run("forecasts", folder, "--json", "--state", folder / ".state")
        assert result.status == 0
        assert_holds(result.report, sums_in(run("forecasts", folder, "--json").report))


def test_a_replaced_file_is_still_refused(folder):
    (folder / "small.jsonl").write_bytes(lines(records(1, 40)))
    result = run("forecasts", folder, "--state", folder / ".state")
    assert result.status == 2
    assert "small.jsonl: this file was replaced" in result.err
