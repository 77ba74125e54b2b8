"""The live view, on a real pseudo-terminal that pyte reads as a terminal would."""

import os
import random
import re
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pyte
import pytest

from stepprobe_stream import (
    Comparison,
    ForecastTracker,
    GroupBy,
    MulticlassTracker,
    RunComparison,
    TraceTracker,
)
from stepprobe_stream.views import sentences
from stepprobe_stream.views.live import LiveView
from stepprobe_stream.views.live.screen import Screen

termios = pytest.importorskip("termios", reason="needs a POSIX pseudo-terminal")

PATIENCE = 60
END = b"\0"  # terminals ignore it


class Terminal:
    def __init__(self):
        self.master, self.slave = os.openpty()
        self.stream = os.fdopen(self.slave, "w", encoding="utf-8", buffering=1)
        self.screen = pyte.HistoryScreen(80, 24, history=1000)
        self.parser = pyte.ByteStream(self.screen)
        self.received = b""
        self.resize(80, 24)

    def resize(self, columns, rows):
        termios.tcsetwinsize(self.slave, (rows, columns))
        self.screen.resize(rows, columns)

    def receive(self):
        assert select.select([self.master], [], [], PATIENCE)[0], self.text
        chunk = os.read(self.master, 65536)
        self.received += chunk
        self.parser.feed(chunk)
        return chunk

    def after(self, action=lambda: None):
        """The screen once all that `action` writes is on it. A pty holds little, hence a thread."""

        def read_to_end():
            while END not in self.receive():
                pass

        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(read_to_end)
            try:
                action()
            finally:
                os.write(self.slave, END)
            reading.result()
        return self.text

    def wait_for(self, words):
        while words not in self.text:
            self.receive()

    @property
    def text(self):
        return "\n".join(row.rstrip() for row in self.screen.display).strip()

    @property
    def transcript(self):
        past = ["".join(row[x].data for x in range(80)).rstrip() for row in self.screen.history.top]
        return [*past, *self.text.splitlines()]

    @property
    def is_released(self):
        return self.screen.margins in (None, (0, self.screen.lines - 1))


@pytest.fixture
def terminal(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")
    terminal = Terminal()
    yield terminal
    terminal.stream.close()
    os.close(terminal.master)


@pytest.fixture
def open_screen(terminal, monkeypatch):
    """Made inside the test, because pytest replaces stderr between a fixture and its test."""
    screens = []

    def open_screen():
        monkeypatch.setattr(sys, "stderr", terminal.stream)
        screens.append(Screen())
        return screens[-1]

    yield open_screen
    for screen in screens:
        screen.close()


def add_duels(tracker, n=400):
    rng = random.Random(0)
    for at in range(n):
        tracker.update(rng.random() < 0.5, rng.random(), random_check=at % 4 == 0)
    return tracker


def add_traces(tracker, n=30):
    for at in range(n):
        steps = [{"is_correct": depth < at % 6, "error_type": "logical"} for depth in range(4)]
        tracker.update({"steps": steps, "is_correct_final": at % 2 == 0})
    return tracker


def add_pairs(comparison, n=300):
    for _ in range(n):
        comparison.update(True, 0.9, 0.6)
    return comparison


def grouped(template, add, names, n=30):
    groups = GroupBy(template)
    for name in names:
        add(groups[name], n)
    return groups


def start(terminal, body, **environment):
    program = (
        "import sys\nfrom stepprobe_stream import ForecastTracker, GroupBy\n"
        f"from stepprobe_stream.views.live import LiveView\n{body}"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program],
        stdin=subprocess.PIPE,
        stdout=terminal.slave,
        stderr=terminal.slave,
        env=os.environ | environment,
    )


def test_forecasts_show_the_headline_both_charts_and_the_counts(terminal, open_screen):
    duels, screen = add_duels(ForecastTracker(drift=True), 100), open_screen()
    terminal.after(lambda: screen.draw(duels.report(), 0.1))
    add_duels(duels, 300).forecast("later", 0.5)
    report = duels.report()
    text = terminal.after(lambda: screen.draw(report, 0.4))
    for sentence in (sentences.headline, sentences.verdict, sentences.drift):
        assert text.count(sentence(report)) == 1
    assert re.search(r"0 +predicted +1 +100 +forecasts +400", text)
    assert re.search(r"40% +400 forecasts, \S+/s, 1 pending$", text)


def test_a_bin_is_drawn_at_its_predicted_and_observed_values(terminal, open_screen):
    duels, screen = ForecastTracker(), open_screen()
    duels.update_many([True, False] * 5000, [0.0] * 10_000)
    text = terminal.after(lambda: screen.draw(duels.report()))
    assert re.search(r"^0\.5.[●o]", text, re.MULTILINE)


def test_traces_show_their_scores_survival_errors_and_open_traces(terminal, open_screen):
    traces, screen = add_traces(TraceTracker()), open_screen()
    traces.open()
    text = terminal.after(lambda: screen.draw(traces.report()))
    for row in (r"accuracy +0\.5000", r"failure rate +0\.6667", r"FFS, mean +1\.5", r"ECR +1\.0"):
        assert re.search(row, text)
    assert "Survival" in text
    assert "logical 100%" in text
    assert text.endswith("30 traces, 1 open")


def test_a_comparison_names_the_winner(terminal, open_screen):
    screen = open_screen()
    text = terminal.after(lambda: screen.draw(add_pairs(Comparison()).report()))
    assert "The first forecaster is better" in text
    assert "Difference -0.150000 [" in text


def test_many_classes_show_their_accuracy_and_verdict(terminal, open_screen):
    screen, answers = open_screen(), MulticlassTracker()
    for at in range(200):
        answers.update(at % 2, [0.9, 0.05, 0.05])
    text = terminal.after(lambda: screen.draw(answers.report()))
    assert "overconfident" in text
    assert "Brier 0.8650" in text


def test_two_runs_show_the_problems_lost_and_the_verdict(terminal, open_screen):
    screen, runs = open_screen(), RunComparison()
    for problem in range(40):
        runs.baseline(problem, True)
        if problem < 36:
            runs.candidate(problem, problem % 2 == 0)
    text = terminal.after(lambda: screen.draw(runs.report()))
    assert "18 lost, 0 won, 4 not yet in both runs" in text
    assert "worse" in text.lower()


def test_of_many_groups_the_largest_are_shown_and_the_rest_counted(terminal, open_screen):
    groups, screen = grouped(TraceTracker(), add_traces, range(200), n=2), open_screen()
    add_traces(groups["the largest"])
    text = terminal.after(lambda: screen.draw(groups.report()))
    assert re.search(r"the largest +30 +0\.500 +0\.667 +1\.50 +1\.000", text)
    assert "and 185 more" in text


def test_names_stay_text_and_stay_apart(terminal, open_screen):
    names = ["[red]x[/]", "a\x1b[2J\nb", "x" * 90 + "1" + "x" * 90, "x" * 90 + "2" + "x" * 90]
    screen = open_screen()
    text = terminal.after(
        lambda: screen.draw(grouped(ForecastTracker(), add_duels, names).report())
    )
    for label in ("[red]x[/]", r"a\x1b[2J\nb", "x #1", "x #2"):
        assert re.search(rf"{re.escape(label)} +30 +0\.\d+", text)


@pytest.mark.parametrize(
    "tracker",
    [
        ForecastTracker(),
        TraceTracker(),
        Comparison(),
        GroupBy(TraceTracker()),
        add_duels(ForecastTracker(bins=1000, window=5), 3),
        add_traces(TraceTracker(), 3),
        add_pairs(Comparison(), 3),
        grouped(TraceTracker(), add_traces, ["a", "b" * 200]),
        grouped(TraceTracker(), add_traces, "abcdefg", n=0),
        grouped(Comparison(), add_pairs, range(40)),
    ],
    ids=repr,
)
def test_the_view_follows_the_terminal_through_any_size(terminal, open_screen, tracker):
    screen = open_screen()
    for columns, rows in [(80, 24), (51, 17), (20, 5), (140, 50), (80, 24)]:
        terminal.resize(columns, rows)
        terminal.after(lambda: screen.draw(tracker.report(), 0.5))
        display = terminal.screen.display
        assert [at for at, row in enumerate(display) if " 50%  " in row] == [rows - 1]
        assert all(row.endswith(" ") for row in display)


def test_the_close_leaves_only_what_others_printed(terminal, open_screen):
    screen, report = open_screen(), add_duels(ForecastTracker()).report()
    terminal.stream.write("before\n")
    terminal.after(lambda: screen.draw(report))
    terminal.after(lambda: terminal.stream.write("during\n"))
    assert "Check skill" in terminal.after(lambda: screen.draw(report))
    assert terminal.after(screen.close) == "before\nduring"
    assert terminal.is_released
    assert not terminal.screen.cursor.hidden
    assert not callable(signal.getsignal(signal.SIGTSTP))


@pytest.mark.parametrize("no_color", [False, True])
def test_no_color_takes_the_colours_away(terminal, open_screen, monkeypatch, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    screen = open_screen()
    terminal.after(lambda: screen.draw(add_duels(ForecastTracker()).report()))
    colours = {cell.fg for row in terminal.screen.buffer.values() for cell in row.values()}
    assert (colours == {"default"}) == no_color


def test_a_dumb_terminal_is_left_alone(terminal, open_screen, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    screen = open_screen()
    terminal.after(lambda: screen.draw(ForecastTracker().report()))
    assert terminal.received == END


def test_the_c_locale_gets_ascii(terminal):
    body = (
        "groups = GroupBy(ForecastTracker())\ngroups['caf\\xe9'].update(True, 0.7)\n"
        "with LiveView(groups): input()"
    )
    with start(terminal, body, LC_ALL="C") as process:
        terminal.wait_for("0.5|")
        process.kill()
    assert terminal.received.isascii()
    assert r"caf\xe9" in terminal.text


def test_prints_on_the_same_terminal_all_survive_and_the_report_follows(terminal):
    body = """
duels, stdout = ForecastTracker(), sys.stdout
with LiveView(duels):
    assert sys.stdout is stdout
    for n in range(60):
        if n % 30 == 0:
            input()
        print('line', n)
        duels.update(True, 0.75)
"""
    with start(terminal, body) as process:
        for shown in ("predicted", "on 30 forecasts"):
            terminal.wait_for(shown)
            os.write(process.stdin.fileno(), b"\n")
        terminal.wait_for("0.80-1.00")
    terminal.after()
    expected = ForecastTracker()
    expected.update_many([True] * 60, [0.75] * 60)
    printed = [f"line {n}" for n in range(60)]
    assert terminal.transcript == [*printed, "", *str(expected.report()).splitlines()]
    assert terminal.is_released


def test_ctrl_z_gives_the_terminal_back_until_the_run_goes_on(terminal):
    with start(terminal, "with LiveView(ForecastTracker()): sys.stdin.read()") as process:
        try:
            terminal.wait_for("predicted")
            process.send_signal(signal.SIGTSTP)
            assert terminal.after(lambda: os.waitpid(process.pid, os.WUNTRACED)) == ""
            assert terminal.is_released
            process.send_signal(signal.SIGCONT)
            terminal.wait_for("predicted")
        finally:
            process.kill()


def test_without_a_terminal_there_is_only_the_report_even_after_an_error(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    duels, threads = ForecastTracker(), set(threading.enumerate())

    def loop():
        with LiveView(duels):
            print(add_duels(duels).n)
            raise KeyError

    with pytest.raises(KeyError):
        loop()
    assert capsys.readouterr() == ("400\n", f"{duels.report()}\n")
    assert set(threading.enumerate()) <= threads
