"""Imports run one way, and heavy libraries load only where they are used."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "stepprobe_stream"

# A part may import itself and the parts before it.
LAYERS = [
    *("kinds", "core", "inference", "figures", "group_report", "accumulator", "groups"),
    *("forecasts", "traces", "views"),
    *("reading", "integrations", "cli", "__main__", "__init__"),
]
STATEFUL = {"accumulator", "groups", "tracker", "comparison", "scorer", "parser"}
UPWARD = {("core", "views")}  # print(report), imported on first use


def imports(folder=""):
    for path in (PACKAGE / folder).rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for top, *inner in (name.split(".") for name in names):
                if top == PACKAGE.name and inner and inner[0] in LAYERS:
                    yield part, inner


def test_every_part_has_its_layer():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} == set(LAYERS)


def test_imports_run_one_way():
    edges = {(part, inner[0]) for part, inner in imports()}
    assert {edge for edge in edges if LAYERS.index(edge[0]) < LAYERS.index(edge[1])} == UPWARD


def test_formats_and_views_know_no_tracker():
    edges = [*imports("reading/formats"), *imports("views")]
    assert edges
    assert [edge for edge in edges if STATEFUL & set(edge[1])] == []


@pytest.mark.parametrize("command", ["forecasts", "multiclass", "traces"])
def test_a_small_run_loads_no_heavy_library(command):
    script = "import sys, stepprobe_stream.cli.main as m; m.main(); print(*sys.modules)"
    record = b'{"p_a": 0.5, "chose_a": true, "steps": []}\n'
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, command], input=record, capture_output=True
    )
    loaded = set(done.stdout.decode().split())
    assert "msgspec" in loaded
    assert not loaded & {"numpy", "river", "rich", "matplotlib", "pyarrow", "dask", "scipy"}
