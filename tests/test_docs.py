"""Runs the examples in the docs and in the docstrings, and holds the docs to the product."""

import doctest
import importlib
import os
import pkgutil
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import run

import stepprobe_stream
from stepprobe_stream import (
    Comparison,
    ForecastTracker,
    MulticlassTracker,
    RunComparison,
    TraceTracker,
)

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def is_runnable(block):
    needs = re.match(r"# needs (\w+)", block)
    return needs is None or find_spec(needs[1]) is not None


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pages_with("python")
def test_python_examples_run(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(filter(is_runnable, blocks(page, "python"))))
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=os.environ | OFFLINE, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


@pages_with("console")
def test_shell_examples_print_what_they_show(page, tmp_path):
    """In what a command shows, a line of `...` stands for any lines."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, shown = re.fullmatch(r"((?:.*[\\|]\n)*.*)\n((?s:.*))", example).groups()
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        pattern = re.escape(shown).replace(re.escape("...\n"), "(?s:.*)")
        assert re.fullmatch(pattern, done.stdout), f"{command}\n{done.stdout}"


def test_docstring_examples():
    tried = 0
    for found in pkgutil.walk_packages(stepprobe_stream.__path__, "stepprobe_stream."):
        result = doctest.testmod(importlib.import_module(found.name))
        assert not result.failed, found.name
        tried += result.attempted
    assert tried > 20


def test_every_report_key_is_defined():
    defined = set(re.findall(r"`(\w+)`", (ROOT / "docs/metrics.md").read_text()))
    for kind in (ForecastTracker, MulticlassTracker, TraceTracker, Comparison, RunComparison):
        assert kind().report().to_dict().keys() - defined == set()


@pytest.mark.parametrize("command", ["forecasts", "multiclass", "traces", "compare", "report"])
def test_every_option_is_documented(command):
    options = set(re.findall(r"--[\w-]+", run(command, "--help").out)) - {"--help"}
    assert options - set(re.findall(r"--[\w-]+", (ROOT / "docs/commands.md").read_text())) == set()
    assert "--json" in options


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
