"""Two runs on the same problems, several samples of each, and verifiers."""

import math
import pickle
import random
from itertools import combinations

import oracle
import pytest
from sklearn.metrics import roc_auc_score
from support import Running, assert_holds, lines, run, shared, trace

from stepprobe_stream import RunComparison, Step, TraceTracker, judge_steps, load

SIDES = {"baseline": "fp16", "candidate": "q4"}


def drawn(seed, problems=150):
    rng = random.Random(seed)
    rows = [(side, id, oracle.random_trace(rng)) for side in SIDES for id in range(problems)]
    return rng.sample(rows, int(1.8 * problems))


def filled(rows, runs=None):
    runs = runs or RunComparison()
    for side, id, record in rows:
        getattr(runs, side)(id, record)
    return runs


def records(rows):
    return [{"quantization": SIDES[side], "problem_id": id, **t} for side, id, t in rows]


def graded(quantization, grades, **more):
    return [
        {"quantization": quantization, "problem_id": id, "is_correct_final": grade, **more}
        for id, grade in enumerate(grades)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_laws_of_an_accumulator(seed, tmp_path):
    rows, watched = drawn(seed), RunComparison()
    for end in range(0, len(rows), 30):
        filled(rows[end : end + 30], watched).save(tmp_path / "state")
        assert_holds(watched.report().to_dict(), oracle.runs(rows[: end + 30]))
    merged = sum(filled(rows[at::3]) for at in range(3))
    for copy in (merged, load(tmp_path / "state"), pickle.loads(pickle.dumps(watched))):
        assert_holds(copy.report().to_dict(), watched.report().to_dict())
    before = watched.state()
    for refused in (lambda: filled(rows[:1], watched), lambda: watched.merge(merged)):
        with pytest.raises(ValueError, match="more than 1 trace"):
            refused()
    assert watched.state() == before


def test_every_way_to_give_the_runs_gives_one_answer(tmp_path):
    rows = drawn(0, 2500)
    whole, expected = records(rows), filled(rows).report().to_dict()
    events = []
    for at, record in enumerate(whole):
        tags = {"id": at, "quantization": record["quantization"]}
        steps = sorted(record["steps"], key=lambda step: step.get("index", 0)) or [{}]
        events += [{"event": "step", **tags, **step} for step in steps]
        events.append({"event": "finish", **tags, **record, "steps": None})
    for name, content in {"all": whole, "events": events}.items():
        (tmp_path / name).write_bytes(lines(content))
    for name in SIDES.values():
        (tmp_path / name).write_bytes(lines(r for r in whole if r["quantization"] == name))
    run("traces", "fp16", "--baseline", "fp16", "--state", "a", cwd=tmp_path)
    run("traces", "q4", "--id", "problem_id", "--state", "b", cwd=tmp_path)
    for line in [
        *["traces all", "traces events", "traces q4 fp16", "traces fp16 -", "traces all --jobs 2"],
        *["report a b", "traces q4 --state a"],
    ]:
        piped = (tmp_path / "q4").read_bytes() if line.endswith("-") else b""
        result = run(*line.split(), "--baseline", "fp16", "--json", cwd=tmp_path, stdin=piped)
        assert result.reports[0]["paired"] is None, line
        assert_holds(result.reports[1]["paired"], expected, at=line)


def test_a_run_beside_its_own_first_problems_is_no_different():
    grades = [id < 60 for id in range(400)]
    both = lines(graded("fp16", grades) + graded("copy", grades[:100]))
    copy = run("traces", "--baseline", "fp16", "--json", stdin=both).reports[0]
    assert (copy["paired"]["accuracy_difference"], copy["paired"]["unpaired"]) == (0, 300)
    assert "+0.45" not in run("traces", "--baseline", "fp16", stdin=both).out
    nameless = both.replace(b"problem_id", b"other")
    assert "may not be the same" in run("traces", "--baseline", "fp16", stdin=nameless).out
    assert (
        run("traces", "--baseline", "fp16", "--fail-on", "regression", stdin=nameless).status == 2
    )


def test_a_regression_ends_a_live_run(tmp_path):
    (tmp_path / "fp16").write_bytes(lines(graded("fp16", [True] * 500)))
    options = ["--baseline", "fp16", "--fail-on", "regression", "--json"]
    with Running("traces", tmp_path / "fp16", "-", *options) as running:
        running.send(lines(graded("q8", [True] * 100) + graded("q2", [False, True] * 50)))
        assert running.process.wait(60) == 3
        result = running.end()
    verdicts = {r["quantization"]: r["paired"] and r["paired"]["verdict"] for r in result.reports}
    assert verdicts == {"fp16": None, "q2": "worse", "q8": None}
    assert result.reports[1]["n_problems"] < 40


def test_too_many_traces_of_a_problem():
    twice = lines(graded("fp16", [True]) + graded("q4", [True]) * 2)
    lenient = run("traces", "--baseline", "fp16", "--json", stdin=twice)
    assert (lenient.status, lenient.reports[1]["paired"]) == (0, None)
    assert "--samples" in lenient.err
    strict = run("traces", "--baseline", "fp16", "--id", "problem_id", stdin=twice)
    assert (strict.status, "line 3" in strict.err) == (2, True)


def test_without_grades_the_verdict_goes_by_failure_rate():
    runs = RunComparison()
    for id in range(30):
        runs.baseline(id, trace("TF"))
        runs.candidate(id, trace("T"))
    assert (runs.verdict, runs.clean_difference_curve) == ("better", (0, 1))


def test_samples_make_the_problem_the_unit():
    rng = random.Random(0)
    grades = [[rng.random() < chance for _ in range(6)] for chance in [0.05, 0.9, 0.5] * 10]
    content = lines(r for draw in zip(*grades, strict=True) for r in graded("fp16", draw))
    report = run("traces", "--samples", 6, "--json", stdin=content).report
    expected = [
        oracle.mean(oracle.mean(map(any, combinations(problem, k))) for problem in grades)
        for k in range(1, 7)
    ]
    assert report["pass_at_k"] == pytest.approx(expected)
    low, high = run("traces", "--json", stdin=content).report["accuracy_interval"]
    assert report["accuracy_interval"][0] < low < high < report["accuracy_interval"][1]


def paired_in(*arguments):
    result = run("traces", *arguments, "--id", "item_id", "--json")
    assert result.status == 0
    return [
        (paired["lost"], paired["won"], paired["verdict"])
        for report in result.reports
        if (paired := report["paired"])
    ]


def test_the_published_flips():
    files = sorted(shared("data/flipeval").glob("*.jsonl"))
    options = ["--outcome", "correct", "--by", "task", "--by", "method", "--baseline", "fp16"]
    assert paired_in(*files, *options) == [(23, 27, None), (38, 21, None)]


def test_four_precisions_of_one_model():
    options = [shared("data/mlx_quantization"), "--outcome", "is_correct", "--by", "condition"]
    options += ["--baseline", "bf16", "--margin", 0.02]
    assert paired_in(*options) == [(396, 63, "worse"), (59, 31, None), (8, 7, "equivalent")]
    assert paired_in(*options, "--fixed-sample")[1] == (59, 31, "worse")


def test_first_error_equals_the_oracle_at_every_threshold():
    rng, traces = random.Random(0), TraceTracker()
    written = [oracle.random_trace(rng) for _ in range(300)]
    for record in written:
        for step in record["steps"] if rng.random() < 0.8 else ():
            step["p"] = rng.choice([rng.randrange(101) / 100, rng.random() ** 0.3])
        traces.update(record)
    expected = [oracle.first_error(written, at / 100) for at in range(101)]
    for at in range(101):
        assert_holds(traces.report(threshold=at / 100).first_error.to_dict(), expected[at])
    assert traces.first_error.best_f1 == pytest.approx(max(each["f1"] for each in expected))
    steps = [s for r in written for s in r["steps"] if "p" in s and s["is_correct"] is not None]
    auc = roc_auc_score([step["is_correct"] for step in steps], [step["p"] for step in steps])
    assert traces.step_calibration.auc == pytest.approx(auc, abs=2e-3)


def test_three_verifiers_give_three_rows():
    scores = {"good": [0.9, 0.1], "blind": [0.9, 0.9], "timid": [0.2, 0.1]}
    content = lines(
        {"steps": ["a", "b"], "label": label, "model": name, "s": ps if label > 0 else ps[:1] * 2}
        for name, ps in scores.items()
        for label in (1, -1)
    )
    reports = run("traces", "--p", "s", "--json", stdin=content).reports
    assert [report["first_error"]["f1"] for report in reports] == [0, 1, 0]
    assert "F1" in run("traces", "--p", "s", stdin=content).out


def test_a_step_has_the_probability_of_its_tokens():
    tokens = [("1 +", 0.5), (" 1 = 2", 0.8), ("\n", 1.0), ("\n", 0.1), ("so", 0.25), ("\nend", 0.5)]
    traces = TraceTracker()
    with traces.open() as open_trace:
        judge_steps(
            [(text, math.log(p)) for text, p in tokens],
            open_trace,
            lambda step: Step(True, p=0.9) if step == "end" else True,
        )
    briers = [row.brier for row in traces.step_calibration.by_depth]
    assert briers == pytest.approx([0.6**2, 0.75**2, 0.1**2])
