"""Chosen keys, and tables for a paper."""

import csv
import io

import pytest
from markdown_it import MarkdownIt
from support import Running, forecast, lines, run

from stepprobe_stream import ForecastTracker, GroupBy

HOSTILE = ["=1+1", "@SUM(A1)", "-2+3", "a|b", "*x* [y](z) <b>`", r"50% & $5_#{}^~\input"]


def grouped():
    groups = GroupBy(ForecastTracker(), by="model")
    for name in HOSTILE:
        groups[name].update(False, 0.75)
    return groups.report()


def test_names_stay_text_in_markdown():
    tokens = MarkdownIt().enable("table").parse(grouped().table(["n"]))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert ["".join(child.content for child in cell) for cell in cells[2::2]] == sorted(HOSTILE)


def test_names_are_no_formulas_in_csv_and_numbers_stay_numbers():
    rows = list(csv.DictReader(io.StringIO(grouped().table(["skill"], "csv"))))
    assert [row["model"].lstrip("'") for row in rows] == sorted(HOSTILE)
    assert not any(row["model"][0] in "=+-@" for row in rows)
    assert {row["skill"] for row in rows} == {"-1.25"}


def test_names_are_escaped_in_latex():
    table = grouped().table(["log_loss"], "latex")
    assert r"50\% \& \$5\_\#\{\}\textasciicircum{}\textasciitilde{}\textbackslash{}input" in table
    assert r"model & log\_loss \\" in table


def test_keys_print_only_themselves_and_leave_the_state_whole(tmp_path):
    content = lines(forecast(0.75, y, m="a") for y in (1, 0))
    options = ["--by", "m", "--keys", "n,brier,bins.3.observed", "--state", tmp_path / "s"]
    first, _, last = run("forecasts", *options, "--json", "--every", 1, stdin=content).reports
    shared = {"group": {"m": "a"}, "rejected": 0}
    assert first == {"n": 1, "brier": 0.0625, "bins.3.observed": 1, "final": False} | shared
    assert last == {"n": 2, "brier": 0.3125, "bins.3.observed": 0.5, "final": True} | shared
    whole = run("forecasts", "--by", "m", "--json", stdin=content).report
    assert run("report", tmp_path / "s", "--json").report == whole
    table = run("report", tmp_path / "s", "--keys", "n,brier", "--table", "csv")
    assert table.out == "m,n,brier\na,2,0.3125\n"


@pytest.mark.parametrize(
    ("command", "typed", "near"),
    [("forecasts", "breir", "brier"), ("traces", "verdict", "paired.verdict")],
)
def test_an_unknown_key_is_refused_before_any_input(command, typed, near):
    with Running(command, "--keys", typed) as running:
        assert running.process.wait(60) == 2
        assert near in running.end().err
