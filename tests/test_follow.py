"""`--follow` and `--prometheus`, on real files, signals and sockets."""

import json
import shutil
import signal
import socket
import subprocess
import urllib.request
import weakref

import pytest
import soak_follow
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from support import Running, eventually, forecast, lines, run, trace

from stepprobe_stream import (
    Comparison,
    ForecastTracker,
    GroupBy,
    MulticlassTracker,
    RunComparison,
    TraceTracker,
)
from stepprobe_stream.integrations.prometheus import Collector
from stepprobe_stream.reading.source import Source

HOSTILE = ['a"b', "c\\d", "e\nf", "{g}", "é\x1b[2J", "", 1, "1"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def append(path, records):
    with open(path, "ab") as file:
        file.write(lines(records))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def fetched(port, path):
    try:
        return DIRECT.open(f"http://127.0.0.1:{port}{path}", timeout=20).read().decode()
    except OSError:
        return ""


def test_files_are_read_as_they_appear_grow_and_rotate(tmp_path):
    log, folder = tmp_path / "later" / "log.jsonl", tmp_path / "folder"
    folder.mkdir()
    with Running("forecasts", log, folder, "--follow", "--json", "--interval", 0.05) as running:

        def reaches(n):
            assert running.report_where(lambda report: report["n"] >= n)["n"] == n

        reaches(0)
        log.parent.mkdir()
        log.write_bytes(lines([forecast(0.1, 1)]) + b'{"p_a": 0.2, "cho')
        reaches(1)
        with open(log, "ab") as file:
            file.write(b'se_a": 1}\n')
        reaches(2)
        append(log, [forecast(0.3, 1)])
        log.rename(log.with_name("log.jsonl.1"))
        append(log, [forecast(0.4, 1)])
        reaches(4)
        (folder / "new.csv").write_text("p_a,chose_a\n0.5,1\n")
        reaches(5)
        result = running.end(signal.SIGTERM)
    assert (result.report["n"], result.report["rejected"]) == (5, 0)


def test_a_finished_read_keeps_none_of_its_text(tmp_path):
    append(tmp_path / "log", [forecast(0.5, 1)])
    with Source(str(tmp_path / "log"), "utf-8") as source:
        head = weakref.ref(source.head)
    assert head() is None


def test_a_followed_window_empties_by_the_clock(tmp_path):
    append(tmp_path / "log", [forecast(0.5, 1, at="2020-01-01T00:00:00Z")])
    options = ["--follow", "--time", "at", "--window", "1h", "--json", "--interval", 0.05]
    with Running("forecasts", tmp_path / "log", *options) as running:
        report = running.report_where(lambda report: report["n"] > report["window"]["n"])
    assert report["n"] == 1


@needs("logrotate")
@pytest.mark.parametrize("mode", soak_follow.MODES)
def test_a_short_soak_under_logrotate(mode, tmp_path):
    assert soak_follow.soak(tmp_path, mode, rotations=8) > 0


def everything():
    traces = GroupBy(TraceTracker(window=5, samples=1), by="depth")
    duels = GroupBy(ForecastTracker(drift=True, window=5), by="a.b c")
    answers, versus, runs = MulticlassTracker(), Comparison(), RunComparison()
    for name in HOSTILE:
        steps = [{"is_correct": False, "p": 0.5, "error_type": str(name)}]
        traces[name].update({"steps": steps, "is_correct_final": True}, problem=1)
        duels[name].update_many([0] * 64, [0.9] * 64, True, str(name))
        answers.update(name, {name: 0.5, "other": 0.5})
        versus.update(1, 0.5, 0.25)
        runs.baseline(name, trace("TF", is_correct_final=True))
        runs.candidate(name, trace("F", is_correct_final=False))
    return [duels, traces, answers, versus, runs, ForecastTracker()]


def exposed(accumulator):
    registry = CollectorRegistry()
    registry.register(Collector(accumulator))
    return generate_latest(registry).decode()


def test_alarms_mean_fired_no_series_comes_twice_and_undefined_is_left_out():
    for accumulator in everything():
        families = text_string_to_metric_families(exposed(accumulator))
        series = [(s.name, *sorted(s.labels.items())) for f in families for s in f.samples]
        assert len(set(series)) == len(series) > 3
    assert 'stepprobe_drift{a_b_c="{g}"} 1.0' in exposed(everything()[0])
    quiet = exposed(ForecastTracker(drift=True))
    assert ("stepprobe_drift 0.0" in quiet, "stepprobe_brier" in quiet) == (True, False)


@needs("promtool")
def test_promtool_finds_no_fault():
    for accumulator in everything():
        check = ["promtool", "check", "metrics"]
        done = subprocess.run(check, input=exposed(accumulator), capture_output=True, text=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_a_silent_scraper_holds_up_nothing_and_a_taken_port_is_named():
    port = free_port()
    with Running("forecasts", "--prometheus", port, "--json") as running:
        eventually(lambda: "stepprobe_n_total 0.0" in fetched(port, "/metrics"))
        with socket.create_connection(("127.0.0.1", port)) as silent:
            silent.send(b"GET /metr")
            running.send(lines([forecast(0.75, True)]))
            eventually(lambda: "stepprobe_brier 0.0625" in fetched(port, "/metrics"))
            assert "python_" not in fetched(port, "/metrics")
            second = run("forecasts", "--prometheus", port)
            assert (second.status, f"127.0.0.1:{port}" in second.err) == (2, True)
            assert running.end().report["n"] == 1


@needs("prometheus")
def test_a_real_prometheus_fires_the_example_alert(tmp_path, pytestconfig):
    ours, theirs, log = free_port(), free_port(), tmp_path / "log.jsonl"
    rules = str(pytestconfig.rootpath / "examples" / "alerts.yml")
    job = {"job_name": "stepprobe", "static_configs": [{"targets": [f"127.0.0.1:{ours}"]}]}
    often = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    settings = {"global": often, "rule_files": [rules], "scrape_configs": [job]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(settings))
    append(log, [forecast(0.5, at % 2) for at in range(128)])
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command.append(f"--web.listen-address=127.0.0.1:{theirs}")
    with (
        Running("forecasts", log, "--follow", "--drift", "--prometheus", ours),
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            eventually(lambda: '"128"' in fetched(theirs, "/api/v1/query?query=stepprobe_n_total"))
            assert "firing" not in fetched(theirs, "/api/v1/alerts")
            append(log, [forecast(0.9, at % 2) for at in range(256)])
            query = "/api/v1/query?query=ALERTS%7Balertstate%3D%22firing%22%7D"
            eventually(lambda: "ForecastsMiscalibrated" in fetched(theirs, query))
        finally:
            server.kill()
