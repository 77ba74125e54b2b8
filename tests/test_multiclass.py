"""Many classes, against scikit-learn, torchmetrics and published figures."""

import json
import random
import tracemalloc

import numpy as np
import oracle
import pytest
from river import datasets, evaluate, metrics, naive_bayes
from sklearn import metrics as sklearn
from support import assert_holds, lines, run, shared

from stepprobe_stream import MulticlassTracker, load, read
from stepprobe_stream.integrations.river import MulticlassBrier, TopLabelECE

NAMES = ["home", "draw", "away"]


def simulated(rows, size):
    rng = np.random.default_rng(rows)
    return rng.integers(size, size=rows), rng.dirichlet([0.5] * size, rows), rng.random(rows)


@pytest.mark.parametrize(("rows", "size"), [(50, 3), (40_000, 10), (600, 200)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_batch_equals_scikit_learn_and_a_loop(rows, size, is_weighted):
    ys, ps, weights = simulated(rows, size)
    weights = weights if is_weighted else np.ones(rows)
    batched, looped = (MulticlassTracker(window=30, drift=True) for _ in range(2))
    batched.update_many(ys, ps, weight=weights)
    for y, p, weight in zip(ys, ps, weights, strict=True):
        looped.update(y, p, weight=weight)
    assert_holds(batched.report().to_dict(), looped.report().to_dict())
    given = {"sample_weight": weights, "labels": range(size)}
    assert batched.brier == pytest.approx(sklearn.brier_score_loss(ys, ps, **given))
    assert batched.log_loss == pytest.approx(sklearn.log_loss(ys, ps.clip(1e-12), **given))
    right = sklearn.accuracy_score(ys, ps.argmax(1), sample_weight=weights)
    assert batched.accuracy == pytest.approx(right)


def test_top_label_ece_is_torchmetrics():
    functional = pytest.importorskip("torchmetrics.functional", reason="no extra installs torch")
    import torch

    ys, ps, _ = simulated(2000, 6)
    answers = MulticlassTracker(bins=15)
    answers.update_many(torch.tensor(ys), torch.tensor(ps))
    for norm, ours in [("l1", answers.ece), ("max", answers.mce)]:
        theirs = functional.calibration_error(
            torch.tensor(ps), torch.tensor(ys), "multiclass", 15, norm, 6
        )
        assert ours == pytest.approx(float(theirs), abs=1e-5)


def test_a_bad_row_is_named_and_changes_nothing():
    ys, ps, weights = simulated(40_000, 3)
    answers, before = MulticlassTracker(), MulticlassTracker().state()
    for column, bad in [(ys, 3), (ps, 0.5), (weights, -1)]:
        good, column[39_000] = column[39_000].copy(), bad
        with pytest.raises(ValueError, match="row 39000: "):
            answers.update_many(ys, ps, weight=weights)
        column[39_000] = good
        assert answers.state() == before


def test_dicts_sums_and_missing_labels():
    answers = MulticlassTracker()
    answers.update("draw", {"home": 0.505, "away": 0.505})
    assert (answers.brier, answers.clipped, answers.accuracy) == (1.5, 1, 0)
    answers.update_many(["away"], [[0.25, 0.25, 0.5]], classes=np.array(NAMES))
    assert [(row.label, row.n) for row in answers.by_class] == [(n, 2) for n in sorted(NAMES)]


def test_late_answers_survive_a_save(tmp_path):
    answers = MulticlassTracker()
    answers.forecast("a", given := {"x": 0.75, "y": 0.25})
    answers.forecast("b", [0.5, 0.5])
    given["x"] = 0
    answers.save(tmp_path / "state")
    answers = load(tmp_path / "state")
    with pytest.raises(ValueError, match="position"):
        answers.resolve("b", 2)
    assert (answers.resolve("b", 1).brier, answers.held) == (0.5, 1)
    assert (answers.resolve("a", "x").brier, answers.held) == (0.125, 0)


def test_a_thousand_classes_take_under_ten_megabytes():
    ys, ps, _ = simulated(300, 1000)
    MulticlassTracker().update_many(ys, ps)
    tracemalloc.start()
    answers = MulticlassTracker(bins=100)
    answers.update_many(ys, ps)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 10e6


def test_every_way_to_write_a_record_gives_one_report(tmp_path):
    ys, ps, _ = simulated(60, 3)
    rows = list(zip(ys.tolist(), ps.tolist(), strict=True))
    expected = {k: v for k, v in oracle.multiclass(rows).items() if k != "by_class"}
    columns = [word for name in NAMES for word in ("--p", name)]
    marks = [word for at in range(3) for word in ("--outcome", f"y{at}")]
    for options, record in [
        ([], lambda y, p: {"label": y, "probabilities": p}),
        ([], lambda y, p: {"label": NAMES[y], "probabilities": dict(zip(NAMES, p, strict=True))}),
        (["--classes", ",".join(NAMES)], lambda y, p: {"label": NAMES[y], "probabilities": p}),
        (["--scale", "logit"], lambda y, p: {"label": y, "probabilities": list(np.log(p) + 7)}),
        (["--p", "r.*.p"], lambda y, p: {"label": str(y), "r": [{"p": each} for each in p]}),
        (columns, lambda y, p: {"label": NAMES[y].title(), **dict(zip(NAMES, p, strict=True))}),
        (marks, lambda y, p: {"probabilities": p, **{f"y{at}": at == y for at in range(3)}}),
    ]:
        result = run("multiclass", "--json", *options, stdin=lines(record(*row) for row in rows))
        assert (result.status, result.err) == (0, "")
        assert_holds(result.report, expected)
    table = [";".join(["label", *NAMES])] + [";".join(map(str, [NAMES[y], *p])) for y, p in rows]
    (tmp_path / "t.csv").write_text("\n".join(table))
    answers = read(MulticlassTracker(), tmp_path / "t.csv", p=NAMES)
    assert_holds(answers.report().to_dict(), expected)


def test_events_workers_groups_and_a_plot(tmp_path):
    rng = random.Random(0)
    rows = [oracle.random_classes(rng) for _ in range(9000)]
    (tmp_path / "whole").write_bytes(lines({"label": y, "probabilities": p} for y, p in rows))
    events = [{"event": "forecast", "id": at, "probabilities": r[1]} for at, r in enumerate(rows)]
    events += [{"event": "outcome", "id": at, "label": row[0]} for at, row in enumerate(rows)]
    (tmp_path / "events").write_bytes(lines(events))
    for options in (["whole", "--jobs", 2], ["events", "--by", "file", "--plot", "picture.png"]):
        result = run("multiclass", "--json", *options, cwd=tmp_path)
        assert_holds(result.report, oracle.multiclass(rows))
    assert (tmp_path / "picture.png").stat().st_size > 10_000


def test_bad_records_are_named():
    good = {"label": 0, "probabilities": [0.5, 0.5], "w": 1}
    bad = [{"probabilities": [0.5, 0.6]}, {"label": 2}, {"w": -1}, {"label": "cat"}]
    result = run(
        "multiclass", "--weight", "w", "--json", stdin=lines([good] * 9 + [good | b for b in bad])
    )
    assert (result.status, result.report["n"], result.report["rejected"]) == (1, 9, 4)
    for line, cause in enumerate(["sum to 1.1", "from 0 to 1, not 2", "weight", "--classes"], 10):
        assert any(f"line {line}:" in each and cause in each for each in result.err.splitlines())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "flipeval/lm_eval",
            {"n": 200, "accuracy": 0.365, "brier": 0.774143, "log_loss": 1.648994},
        ),
        (
            "flipeval/fp16.mmlu.jsonl --p scores --outcome gold --scale logprob",
            {"accuracy": 0.455, "brier": 0.733410, "log_loss": 1.507854, "ece": 0.227539},
        ),
        (
            "mlx_quantization/qwen2.5-1.5b__bf16__arc_challenge.parquet --p logprobs "
            "--outcome answer_idx --scale logprob",
            {"n": 1000, "brier": 0.363114},
        ),
    ],
)
def test_public_benchmarks(line, expected):
    path, *options = line.split()
    result = run("multiclass", shared(f"data/{path}"), *options, "--json")
    assert (result.status, result.err) == (0, "")
    assert_holds(result.report, expected, 1e-6)


def test_a_generative_task_is_for_traces_and_each_filter_is_a_group(tmp_path):
    samples = [
        {"doc_id": at, "target": "7", "filtered_resps": ["7"], "filter": name, "exact_match": right}
        for name, right in [("strict", 0.0), ("flexible", 1.0)]
        for at in range(3)
    ]
    (tmp_path / "samples_gsm8k_2026-01-01T00-00-00.1.jsonl").write_bytes(lines(samples))
    (tmp_path / "results_2026-01-01T00-00-00.1.json").write_text(json.dumps({"results": {}}))
    refused = run("multiclass", tmp_path)
    assert (refused.status, "use traces" in refused.err) == (2, True)
    reports = run("traces", tmp_path, "--json").reports
    assert {r["group"]["filter"]: r["accuracy"] for r in reports} == {"strict": 0, "flexible": 1}


def test_the_river_metrics_run_on_image_segments():
    both, answers, model = (
        MulticlassBrier() + TopLabelECE(),
        MulticlassTracker(),
        naive_bayes.GaussianNB(),
    )
    evaluate.progressive_val_score(
        datasets.ImageSegments().take(400), model.clone(), both + metrics.Accuracy()
    )
    for x, y in datasets.ImageSegments().take(400):
        answers.update(y, model.predict_proba_one(x))
        model.learn_one(x, y)
    assert [metric.get() for metric in both][:2] == pytest.approx([answers.brier, answers.ece])
