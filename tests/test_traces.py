import asyncio
import random

import oracle
import pytest
from support import assert_holds, trace

from stepprobe_stream import Step, StepSplitter, Trace, TraceTracker, judge_steps, load


def report_of(*records, **options):
    traces = TraceTracker()
    for record in records:
        traces.update(record)
    return traces.report(**options).to_dict()


def indexed(labels, indexes):
    return {
        "steps": [{**s, "index": i} for s, i in zip(trace(labels)["steps"], indexes, strict=True)]
    }


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([indexed("TFT", [1, 2, 3])], {"avg_ffs": 1, "ecr": 0}),
        ([indexed("FTF", [2, 1, 0])], {"avg_ffs": 0, "ecr": 0.5}),
        ([trace("TF??")], {"avg_ffs": 1, "ecr": None}),
        ([trace("F??F")], {"ecr": 1}),
        ([trace("T?T")], {"avg_ffs": None, "ssr_curve": [1, 1, 1]}),
        ([trace("F"), trace("TT")], {"ssr_curve": [0.5, 1], "survival_curve": [0.5, 0.5]}),
        ([trace("T" * 35 + "F")], {"avg_ffs": 35, "ssr_curve": [1] * 35 + [0]}),
        ([{"steps": [{"is_correct": "false"}]}], {"n_failed": 1}),
        ([{"is_correct_final": True}], {"accuracy": 1, "failure_rate": None, "ssr_curve": []}),
        ([Trace([Step(True), Step(False, p=0.5)], tokens=3)], {"avg_ffs": 1, "avg_token_count": 3}),
        ([{"steps": ["a", "b", "c"], "label": 1}], {"avg_ffs": 1, "ssr_n": [1, 1, 1], "ecr": None}),
        ([{"steps": ["a", "b"], "mistake_index": None}], {"failure_rate": 0, "ssr_curve": [1, 1]}),
        ([{"completions": ["a", "b"], "labels": [False, False]}], {"avg_ffs": 0, "ecr": 1}),
    ],
)
def test_small_cases(records, expected):
    assert_holds(report_of(*records), expected)


def test_max_depth_shortens_only_the_curves_and_baselines_give_deltas():
    record = trace("TTTF", is_correct_final=True)
    report = report_of(record, max_depth=2, baseline_accuracy=0.75, baseline_ffs=5)
    expected = {"ssr_curve": [1, 1], "avg_ffs": 3, "accuracy_delta": 0.25, "ffs_delta": -2}
    assert_holds(report, expected)


def test_open_and_aborted_traces_enter_no_score():
    traces = TraceTracker()
    with traces.open() as finished:
        finished.step(True)
    with pytest.raises(KeyError), traces.open() as failing:  # noqa: PT012
        failing.step(False, p=0.9)
        raise KeyError
    with traces.open() as dropped:
        dropped.abort()
    traces.open().abort()
    traces.open().step(False)
    expected = {
        "n_problems": 1,
        "aborted": 3,
        "open": 1,
        "n_failed": 0,
        "step_calibration": {"n": 0},
    }
    assert_holds(traces.report().to_dict(), expected)
    for ended in (finished, dropped):
        with pytest.raises(ValueError, match="already"):
            ended.step(True)


def test_a_live_trace_follows_late_labels_and_refuses_conflicts():
    live = TraceTracker().open()
    live.step(True)
    live.step(None, p=0.3)
    assert (live.ffs, live.ecr) == (None, None)
    live.step(False)
    live.step(True)
    assert (live.ffs, live.ecr) == (2, 0)
    live.step(False, index=1)
    for conflict in ({"is_correct": True}, {"is_correct": False, "p": 0.9}):
        with pytest.raises(ValueError, match="step 1 already"):
            live.step(**conflict, index=1)
    assert (live.ffs, live.ecr, live.n_steps) == (1, 0.5, 4)


def test_interleaved_tasks_with_late_and_shuffled_labels_equal_whole_records():
    rng, traces = random.Random(0), TraceTracker()
    records = [oracle.random_trace(rng) for _ in range(200)]

    async def generate(record):
        calls = []
        for depth, step in enumerate(record["steps"]):
            index = step.get("index", depth)
            calls.append({"is_correct": None, "index": index, "p": step.get("p")})
            calls.append(
                {"index": index, **{key: step.get(key) for key in ("is_correct", "error_type")}}
            )
        rng.shuffle(calls)
        with traces.open() as live:
            for call in calls:
                live.step(**call)
                await asyncio.sleep(0)
            live.finish(**{key: value for key, value in record.items() if key != "steps"})

    async def generate_all():
        await asyncio.gather(*map(generate, records))

    asyncio.run(generate_all())
    assert_holds(traces.report().to_dict(), oracle.traces(records))


def test_open_traces_survive_saving(tmp_path):
    traces = TraceTracker()
    traces.open("named").step(None, p=0.25, error_type="Logical")
    traces.open().step(True)
    traces.save(tmp_path / "state")
    loaded = load(tmp_path / "state")
    loaded.resume("named").step(False, index=0)
    for live in loaded.open_traces:
        live.finish()
    expected = {
        "n_problems": 2,
        "error_type_dist": {"logical": 1},
        "step_calibration": {"brier": 1 / 16},
    }
    assert_holds(loaded.report().to_dict(), expected)


def test_limits_are_named():
    traces = TraceTracker()
    live = traces.open()
    for _ in range(100_000):
        live.step(True)
    typed = [{"is_correct": False, "error_type": str(number)} for number in range(10_001)]
    for refused, limit in [
        (lambda: live.step(True), "100,000 steps"),
        (lambda: traces.update(trace("T" * 100_001)), "100,000 steps"),
        (lambda: traces.update({"steps": typed}), "10,000 distinct error types"),
    ]:
        with pytest.raises(ValueError, match=limit):
            refused()
    assert traces.n_problems == 0


@pytest.mark.parametrize("separator", ["\n", "\n\n", "<step>"])
def test_steps_do_not_depend_on_how_the_text_is_cut(separator):
    rng = random.Random(1)
    for _ in range(200):
        text = "".join(rng.choices(["a", " ", "\n", "<step>", "<st"], k=20))
        cuts = sorted(rng.choices(range(len(text)), k=rng.randrange(30)))
        splitter = StepSplitter(separator)
        chunks = [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        steps = [step for chunk in chunks for step in splitter.feed(chunk)] + splitter.close()
        assert steps == [part.strip() for part in text.split(separator) if part.strip()]


def test_each_step_is_judged_before_the_next_chunk_is_asked_for():
    live = TraceTracker().open()

    def chunks():
        yield "good\nba"
        assert (live.n_steps, live.ffs) == (1, None)
        yield "d\n"
        assert live.ffs == 1

    assert judge_steps(chunks(), live, lambda text: Step(text == "good", p=0.5)) == "good\nbad\n"
