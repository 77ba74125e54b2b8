"""The live view, plots and scalars, as the command line wires them."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from support import COMMAND, PATIENCE, forecast, lines, run, trace
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from stepprobe_stream import GroupBy, TraceTracker
from stepprobe_stream.cli import arguments, scoring
from stepprobe_stream.cli.console import Console
from stepprobe_stream.cli.signals import Signals
from stepprobe_stream.views import plots

DUELS = lines([forecast(0.75, number % 4 > 0, p_b=0.5) for number in range(100)])


@pytest.mark.parametrize(("options", "is_drawn"), [([], True), (["--quiet"], False)])
def test_a_long_run_draws_on_a_terminal_and_leaves_its_report(options, is_drawn):
    terminal, program_side = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "forecasts", "--interval", "0.4", *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=program_side,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(program_side)
        process.stdin.write(DUELS)
        process.stdin.flush()
        for _ in range(3):  # three reports take longer than the view waits
            while not process.stdout.readline().startswith(b"---"):
                assert process.poll() is None
        out = process.communicate(timeout=PATIENCE)[0]
    drawn = b""
    with suppress(OSError):
        while select.select([terminal], [], [], 0)[0]:
            drawn += os.read(terminal, 65536)
    os.close(terminal)
    assert (b"\x1b[" in drawn, b"Verdict" in drawn) == (is_drawn, is_drawn)
    assert b"Verdict" in out
    assert b"\x1b" not in out


@pytest.mark.parametrize(
    ("command", "content", "name", "start"),
    [
        ("forecasts", DUELS, "a.png", b"\x89PNG"),
        ("traces", lines([trace("TF", model="$a$"), trace("T")]), "a.PDF", b"%PDF"),
        ("compare --p p_a --p p_b", DUELS, "a.svg", b"<?xml"),
        ("traces", b"", "a.png", b"\x89PNG"),
    ],
    ids=["forecasts", "traces", "compare", "empty"],
)
def test_plot(command, content, name, start, tmp_path):
    assert run(*command.split(), "--plot", tmp_path / name, stdin=content).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_missing_extra_is_named_before_any_input_is_read():
    script = "import sys; sys.modules['matplotlib'] = None; import runpy; "
    script += "runpy.run_module('stepprobe_stream', run_name='__main__')"
    command = [sys.executable, "-P", "-c", script, "forecasts", "--plot", "a.png"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(PATIENCE) == 2
        assert b'pip install ".[plot]"' in process.stderr.read()


def test_tensorboard_gets_each_report(tmp_path):
    assert run("forecasts", "--every", 40, "--tensorboard", tmp_path, stdin=DUELS).status == 0
    events = EventAccumulator(str(tmp_path)).Reload().Scalars("brier")
    assert [(event.step, event.value) for event in events] == [(n, 0.1875) for n in (40, 80, 100)]


@pytest.mark.parametrize(
    "option", [["--plot", "a.png"], ["--output", "out"], ["--tensorboard", "board", "--every", 1]]
)
def test_a_full_disk_is_named_and_the_scoring_goes_on(option, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60, 60))

    content = lines([trace("TF")] * 3)
    result = run("traces", "--json", *option, stdin=content, cwd=tmp_path, preexec_fn=no_room)
    assert (result.status, result.report["n_problems"]) == (2, 3)
    assert re.search(rf"{option[1]}\S*: not written", result.err)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_every_group_drawn_has_a_curve_sampled_alike(tmp_path, monkeypatch):
    records = [forecast(0.75, at % 4 > 0, by=by) for by in range(70) for at in range(30 + by)]
    (tmp_path / "data").write_bytes(lines(records))
    histories = []
    monkeypatch.setattr(
        plots, "save_figure", lambda report, path, history: histories.append(history)
    )
    options = arguments.parse(
        ["forecasts", str(tmp_path / "data"), "--by", "by", "--plot", "a.png"]
    )
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    scoring.run(options, Console(), Signals())
    first, last = ([point.n for point in histories[0].points("brier", key)] for key in ("0", "69"))
    assert len(first) > 20
    assert first[:-1] == last[: len(first) - 1]


def test_only_panels_with_data_are_drawn_and_unknown_fields_are_not_named():
    groups = GroupBy(TraceTracker(), ["model", "quantization"])
    for model in "ab":
        groups[model, "unknown"].update({"is_correct_final": True})
    figure = plots.make_figure(groups.report())
    assert len(figure.axes) == 1
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["a", "b"]
