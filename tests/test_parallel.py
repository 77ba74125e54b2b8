"""Workers give the result of one pass, on local processes and on a real Dask cluster."""

import gzip
import json
import os
import random
import resource
import select
import signal
import subprocess
from pathlib import Path

import dask.bag
import dask.dataframe
import oracle
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from support import COMMAND, Running, assert_holds, eventually, forecast, lines, run
from test_formats import KEYS, WRITERS, table

from stepprobe_stream import ForecastTracker, GroupBy, TraceTracker, read
from stepprobe_stream.integrations.dask import accumulate
from stepprobe_stream.reading.run import Run

RNG = random.Random(0)
ROWS = [oracle.random_forecast(RNG) for _ in range(3000)]
RECORDS = [dict(zip(KEYS, row, strict=True)) for row in ROWS]
SPOILED = [{**record, "p_a": 7} if at % 97 == 96 else record for at, record in enumerate(RECORDS)]
PADDED = lines([{**record, "note": "x" * 3000} for record in SPOILED])  # enough to back a pipe up
EVENTS = lines(
    [{"event": "forecast", "id": 1, "p_a": 0.5}, {"event": "outcome", "id": 1, "chose_a": 1}]
)


def assert_same(result, one_pass):
    # Dask may log that it lost a worker.
    ours = [line for line in result.err.splitlines() if " - distributed." not in line]
    assert (result.status, ours) == (one_pass.status, one_pass.err.splitlines())
    assert_holds(result.reports, one_pass.reports)
    assert result.reports


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(lines(SPOILED) + b"\nbad\n" + lines(RECORDS[:1]).strip())
    (tmp_path / "b.csv").write_bytes(table([{**r, "note": "a\n0.5,1\nb" * 9} for r in SPOILED]))
    (tmp_path / "c.csv.gz").write_bytes(gzip.compress(b"title\n" + table(SPOILED[:200])))
    (tmp_path / "d.parquet").write_bytes(WRITERS["parquet"](SPOILED[:200]))
    (tmp_path / "e.csv").write_bytes(b"title\n" + table(SPOILED))
    return tmp_path


@pytest.mark.parametrize("options", [[], ["--by", "provenance"], ["--strict"]])
@pytest.mark.parametrize(
    "names", [["a.jsonl"], ["b.csv"], ["e.csv"], ["c.csv.gz", "d.parquet", "."]]
)
def test_jobs_equal_one_pass(names, options, folder):
    results = [
        run("forecasts", *names, "--json", "--jobs", n, *options, cwd=folder) for n in (5, 1)
    ]
    assert_same(*results)


def test_traces_in_groups_equal_one_pass(tmp_path):
    records = [{**oracle.random_trace(RNG), "model": RNG.choice("ab")} for _ in range(300)]
    (tmp_path / "data").write_bytes(lines(records))
    assert_same(*[run("traces", tmp_path / "data", "--json", "--jobs", n) for n in (3, 1)])


def test_jobs_go_on_from_a_state(folder):
    data, arguments = folder / "a.jsonl", ["--json", "--jobs", 3, "--state", folder / "state"]
    run("forecasts", data, *arguments)
    data.write_bytes(data.read_bytes() + b"\n" + lines(SPOILED))
    assert_holds(run("forecasts", data, *arguments).report, run("forecasts", data, "--json").report)


@pytest.mark.parametrize("middle", [b"", EVENTS], ids=["plain", "events"])
def test_a_backed_up_pipe_equals_one_pass(middle):
    content = PADDED + middle + PADDED
    assert_same(*[run("forecasts", "--json", *n, stdin=content) for n in ([], ["--jobs", 1])])


def test_a_backed_up_pipe_is_counted_whole_once_it_goes_quiet():
    with Running("forecasts", "--json", "--jobs", 2, "--interval", 0.3) as running:
        running.send(PADDED)
        running.report_where(lambda report: report["n"] + report["rejected"] == len(SPOILED))
        workers = children_of(running.process.pid)
        running.process.kill()
        assert len(workers) == 2
        eventually(lambda: not any(map(is_running, workers)))


def test_a_trickle_after_a_backlog_is_still_counted_as_it_comes():
    with Running("forecasts", "--json", "--jobs", 2, "--interval", 0.1) as running:
        running.send(PADDED)
        counts = set()
        for _ in range(5000):  # never quiet for long enough to count as a pause
            running.send(lines(RECORDS[:1]))
            if select.select([running.process.stdout], [], [], 0.005)[0]:
                report = running.next_report()
                counts.add(max(len(SPOILED), report["n"] + report["rejected"]))
            if len(counts) > 3:
                break
    assert len(counts) > 3


def test_a_dead_worker_loses_nothing():
    with Running("forecasts", "--json", "--jobs", 2) as running:
        running.send(PADDED)
        eventually(lambda: children_of(running.process.pid))
        os.kill(children_of(running.process.pid)[0], signal.SIGKILL)
        running.send(PADDED * 3)
        result = running.end()
    assert result.report["n"] + result.report["rejected"] == 4 * len(SPOILED)
    assert "a worker died" in result.err


def no_processes():
    sys_fork = "import os; os.fork = lambda: os.close(-1)"  # root is exempt from the real limit
    return [
        *COMMAND[:2],
        "-c",
        f"{sys_fork}; import runpy; runpy.run_module('stepprobe_stream', run_name='__main__')",
    ]


def many_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    for _ in range(1100):
        os.set_inheritable(os.dup(2), True)


@pytest.mark.parametrize(
    ("command", "prepare"),
    [
        (no_processes(), None),
        (COMMAND, lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)),
        (COMMAND, many_descriptors),
    ],
    ids=["fork fails", "SIGCHLD ignored", "many descriptors"],
)
def test_a_hard_place_for_workers_still_finishes(command, prepare, tmp_path):
    (tmp_path / "data").write_bytes(PADDED)
    done = subprocess.run(
        [*command, "forecasts", tmp_path / "data", "-", "--json", "--jobs", "2"],
        input=PADDED,
        capture_output=True,
        preexec_fn=prepare,
        close_fds=False,
    )
    report = json.loads(done.stdout)
    assert (done.returncode, report["n"] + report["rejected"]) == (1, 2 * len(SPOILED))


def test_workers_really_score_files_and_backed_up_streams(tmp_path, monkeypatch):
    absorb, absorbed = Run.absorb, []
    monkeypatch.setattr(Run, "absorb", lambda *a: absorbed.append(absorb(*a)) or absorbed[-1])
    for content, copies in [(PADDED, 1), (gzip.compress(PADDED, 1), 2)]:
        (tmp_path / "data").write_bytes(content * copies)
        absorbed.clear()
        assert read(ForecastTracker(), tmp_path / "data", jobs=2).rejected == 30 * copies
        assert absorbed.count(True) >= 2


@pytest.mark.parametrize("option", [["--window", 5], ["--drift"], ["--every", 9], []])
def test_work_that_depends_on_order_refuses_jobs(option, tmp_path):
    (tmp_path / "data").write_bytes(lines([forecast(0.5, True)]) if option else EVENTS)
    result = run("forecasts", tmp_path / "data", "--jobs", 2, *option)
    assert (result.status, result.out) == (2, "")
    assert "order" in result.err


def test_a_large_file_with_events_falls_back_to_one_pass(tmp_path):
    (tmp_path / "data").write_bytes(PADDED * 2 + EVENTS + PADDED)
    assert_same(*[run("forecasts", tmp_path / "data", "--json", *n) for n in ([], ["--jobs", 1])])


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_equals_one_pass(client, folder):
    arguments = ["forecasts", folder, "--json", "--by", "provenance"]
    assert_same(run(*arguments, "--scheduler", client.scheduler.address), run(*arguments))


def test_many_classes_on_a_cluster_equal_one_pass(client, tmp_path):
    rng = random.Random(5)
    for name in "abc":
        shares = [rng.random() for _ in range(400)]
        offers = [{"home": p, name: (1 - p) / 2, "away": (1 - p) / 2} for p in shares]
        records = [{"probabilities": each, "label": rng.choice([*each])} for each in offers]
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    arguments = ["multiclass", tmp_path, "--json"]
    shared = run(*arguments, "--scheduler", client.scheduler.address)
    assert_same(shared, run(*arguments))
    assert (shared.report["n"], len(shared.report["by_class"])) == (1200, 5)


def test_a_cluster_worker_killed_midway_loses_nothing(client, folder, tmp_path):
    marker = tmp_path / "killed"

    def die_at_second_shard():
        from stepprobe_stream.reading import worker

        score, calls = worker._scored, []

        def scoring(*arguments):
            calls.append(score(*arguments))
            if len(calls) == 2 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return calls[-1]

        worker._scored = scoring

    client.run(die_at_second_shard)
    arguments = ["forecasts", *sorted(folder.glob("*.*")), "--json"]
    assert_same(run(*arguments, "--scheduler", client.scheduler.address), run(*arguments))
    assert marker.exists()


def test_a_cluster_says_what_it_waits_for_and_why_a_worker_failed(folder):
    with LocalCluster(host="127.0.0.1", n_workers=0, dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        with Running("forecasts", folder / "a.jsonl", "--json", "--scheduler", address) as running:
            assert b"no workers" in running.process.stderr.readline()
            (folder / "a.jsonl").unlink()
            cluster.scale(1)
            result = running.end()
    assert result.status == 2
    assert "a worker failed: [Errno 2] No such file" in result.err


def test_bags_and_dataframes(client):
    bag = dask.bag.from_sequence(RECORDS, npartitions=11)
    frame = dask.dataframe.from_pandas(pd.DataFrame(RECORDS), npartitions=11)
    for collection in (bag, frame):
        report = accumulate(collection, ForecastTracker()).report()
        assert_holds(report.to_dict(), oracle.forecasts(ROWS))
    groups = accumulate(
        frame.rename(columns={"p_a": "p"}), GroupBy(ForecastTracker(), "provenance"), p="p"
    )
    assert groups["edit"].n == sum(row[3] == "edit" for row in ROWS)

    records = [oracle.random_trace(RNG) for _ in range(50)]
    traces = accumulate(dask.bag.from_sequence([*records, "bad"], npartitions=3), TraceTracker())
    assert_holds(traces.report().to_dict(), {**oracle.traces(records), "rejected": 1})
    with pytest.raises(ValueError, match="order"):
        accumulate(bag, ForecastTracker(window=5))
