"""The demo's output, and that its figures bear out what its sentences say."""

import contextlib
import io
import re

import pytest

from stepprobe_stream.cli import demo


def printed():
    with contextlib.redirect_stdout(io.StringIO()) as stdout:
        demo.run()
    return stdout.getvalue()


@pytest.fixture(scope="module")
def output():
    return printed()


def figures(output, row_name):
    """The numbers in the first table row of that name."""
    row = re.search(rf"^  {row_name}  (.*)$", output, re.MULTILINE)[1]
    return [float(number) for number in re.findall(r"-?[\d.]+", row)]


def test_it_says_first_that_the_data_is_simulated(output):
    assert "simulated" in output.splitlines()[0]


def test_it_fits_any_80_column_terminal(output):
    assert max(map(len, output.splitlines())) < 80
    assert output.isascii()


def test_the_fix_lowers_the_log_loss_and_clears_the_verdict(output):
    assert figures(output, "recalibrated")[0] < figures(output, "as it was")[0]
    assert re.search(r"as it was .* overconfident\n  recalibrated .* no evidence", output)


def test_it_is_the_same_every_time(output):
    assert printed() == output


def test_hit_rate_stays_low_while_the_checks_show_skill(output):
    hit_rate, checks, _, low, _ = figures(output, "after 3,000 duels")
    assert hit_rate < 65
    assert 250 < checks < 350
    assert low > 0.2


def test_easy_pairs_lift_hit_rate_and_not_check_skill(output):
    hard, easy = figures(output, "the model above"), figures(output, "asks easy pairs")
    assert easy[0] > hard[0] + 30
    assert easy[2] == pytest.approx(hard[2], abs=0.03)


def test_false_certainty_costs_check_skill_and_not_hit_rate(output):
    honest, certain = figures(output, "the model above"), figures(output, "always 99% sure")
    assert certain[0] == honest[0]
    assert certain[2] < honest[2] - 0.15
    assert "Verdict: overconfident" in output


def test_the_coarser_quantization_fails_more_sooner_and_for_longer(output):
    *_, fp16_high, fp16_ffs, fp16_ecr = figures(output, "fp16")
    *_, q4_low, _, q4_ffs, q4_ecr = figures(output, "q4")
    assert q4_low > fp16_high
    assert q4_ffs < fp16_ffs
    assert (fp16_ecr, q4_ecr) == pytest.approx((0.45, 0.75), abs=0.04)
