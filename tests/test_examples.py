"""The scripts in examples/ run, and the generation example judges steps rightly."""

import importlib.util
import math
import random
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from stepprobe_stream import TraceTracker

EXAMPLES = Path(__file__).parents[1] / "examples"
PROBLEM = [(7, "*", 4, 28), (28, "-", 3, 25), (25, "+", 6, 31)]


def example(name):
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / name)))


generation = example("live_generation.py")


def test_the_duel_loop_is_flagged_fixed_and_better(capsys):
    loop = example("duel_loop.py")
    duels, as_it_was, recalibrated = loop.main()
    assert (duels.n + duels.cancelled, duels.pending) == (loop.DUELS, 0)
    assert (as_it_was.miscalibrated, duels.miscalibrated) == (True, False)
    assert recalibrated.log_loss < as_it_was.log_loss - 0.02
    assert "Flagged as overconfident" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("28 - 3 = 25", None),
        ("28-3=25", None),
        ("28 - 3 = 24", "arithmetic"),
        ("28 + 3 = 31", "misread"),
        ("28 - 4 = 24", "misread"),
        ("2 - 3 = -1", "carried"),
        ("2 - 3 = 25", "arithmetic"),
        ("Answer: 25", "off script"),
    ],
)
def test_the_judge_names_each_kind_of_error(line, error):
    assert generation.error_in(line, PROBLEM[1]) == error


def test_the_worked_examples_in_the_prompt_pass_the_judge():
    rng = random.Random(1)
    for _ in range(50):
        problem = generation.make_problem(rng)
        lines = generation.worked_example(problem).splitlines()[1:-2]
        assert list(map(generation.error_in, lines, problem)) == [None] * 2


def test_streamed_tokens_become_a_scored_trace():
    traces = TraceTracker()
    tokens = [("7 * 4 = 28\n", 0.9), ("28 - 3 = 24\n", 0.4), ("24 + 6 = 30", 0.8)]
    generation.solve(traces, PROBLEM, [(text, math.log(p)) for text, p in tokens])
    assert (traces.avg_ffs, traces.ecr, traces.accuracy) == (1, 1, 0)
    assert traces.error_type_dist == {"arithmetic": 0.5, "carried": 0.5}
    assert traces.step_calibration.brier == pytest.approx((0.01 + 0.16 + 0.64) / 3)


@pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["torch", "transformers"])),
    reason="needs torch and transformers, which no extra installs, and downloads a model",
)
def test_the_generation_example_runs_on_the_real_model():
    command = [sys.executable, EXAMPLES / "live_generation.py", "--bits", "2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 3, done.stderr
    assert re.search(r"^Worse than the baseline: .* on \d\d problems", done.stdout, re.M)
