"""Outcomes as people write them, weights, and bins of their own."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve
from support import assert_holds, forecast, lines, run

from stepprobe_stream import ForecastTracker, load, read


def simulated(n, mean=0):
    rng = np.random.default_rng(n)
    ps = expit(rng.normal(mean, 1.5, n))
    return rng.random(n) < ps, ps, rng.exponential(size=n)


@pytest.mark.parametrize(
    ("written", "options"),
    [
        (
            ["left", "Right ", "TIE", "both"],
            "--positive left --negative right --tie tie --skip both",
        ),
        ([1, -1, 0.5, None], "--negative -1"),
        ([0, 1, "draw", 9], "--positive 0 --negative 1 --tie draw --skip 9"),
        (["1", "-1", "0", "?"], "--positive 1 --negative -1 --tie 0 --skip ?"),
    ],
)
def test_labels_mean_what_the_user_says(written, options):
    records = [forecast(0.75, y) for y in written]
    table = "p_a,chose_a\n" + "".join(f"0.75,{'' if y is None else y}\n" for y in written)
    usual = run("forecasts", "--json", stdin=lines(forecast(0.75, y) for y in (1, 0, 0.5, None)))
    for content in (lines(records), table.encode()):
        assert run("forecasts", "--json", *options.split(), stdin=content).report == usual.report


def test_nothing_is_guessed():
    result = run("forecasts", stdin=lines(forecast(0.5, y) for y in ("left", "right")))
    assert result.status == 1
    assert "'left', 'right' means with --positive" in result.err
    contradicted = run("forecasts", "--json", "--positive", 0, stdin=b"p_a,chose_a\n.5,0\n.5,no\n")
    assert (contradicted.report["base_rate"], contradicted.report["rejected"]) == (1, 1)


def test_steps_and_grades_take_labels_too():
    record = {"steps": [{"is_correct": each} for each in (1, 0, -1)], "grade": "pass"}
    options = [
        "--negative",
        -1,
        "--skip",
        0,
        "--positive",
        1,
        "--positive",
        "pass",
        "--outcome",
        "grade",
    ]
    report = run("traces", "--json", *options, stdin=lines([record])).report
    assert (report["avg_ffs"], report["accuracy"]) == (2, 1)


@pytest.mark.parametrize("n", [200, 70_000])
def test_weighted_scores_are_scikit_learns_through_every_interface(n, tmp_path):
    ys, ps, ws = simulated(n)
    batched, looped, from_file = (ForecastTracker(window=50) for _ in range(3))
    batched.update_many(ys, ps, weight=ws)
    rows = list(zip(ys.tolist(), ps.tolist(), ws.tolist(), strict=True))
    for y, p, w in rows:
        looped.forecast(0, p, weight=w)
        looped.resolve(0, y)
    (tmp_path / "log").write_bytes(lines(forecast(p, y, w=w) for y, p, w in rows))
    from_file = read(from_file, tmp_path / "log", weight="w")
    piped = run("forecasts", "--json", "--weight", "w", "--window", 50, tmp_path / "log").report
    expected = {
        "n": n,
        "brier": metrics.brier_score_loss(ys, ps, sample_weight=ws),
        "log_loss": metrics.log_loss(ys, ps, sample_weight=ws),
        "total_weight": ws.sum(),
        "effective_n": ws.sum() ** 2 / (ws**2).sum(),
        "window": {"brier": np.average((ys - ps)[-50:] ** 2, weights=ws[-50:])},
        "miscalibrated": False,
    } | dict.fromkeys(["brier_interval", "log_evidence"])
    for report in (piped, *[each.report().to_dict() for each in (batched, looped, from_file)]):
        assert_holds(report, expected)
        auc = metrics.roc_auc_score(ys, ps, sample_weight=ws)
        assert report["auc"] == pytest.approx(auc, abs=1e-3)
        low = ps < 0.2
        assert report["bins"][0]["observed"] == pytest.approx(np.average(ys[low], weights=ws[low]))
    assert "a weight may depend on the outcome" in str(batched.report())


def test_weights_of_one_change_nothing():
    ys, ps, _ = simulated(100)
    plain, weighted = ForecastTracker(), ForecastTracker()
    plain.update_many(ys, ps)
    weighted.update_many(ys, ps, weight=np.ones(100))
    assert weighted.report() == plain.report()


def test_own_edges_hold_their_lower_end_and_are_saved(tmp_path):
    duels = ForecastTracker(bins=[0, 0.01, 0.1, 1])
    duels.update_many([0] * 5, [0, 0.00999, 0.01, 0.1, 1])
    duels.save(tmp_path / "state")
    assert [(b.lo, b.n) for b in load(tmp_path / "state").bins] == [(0, 2), (0.01, 1), (0.1, 2)]
    with pytest.raises(ValueError, match="cannot merge"):
        duels.merge(ForecastTracker(bins=3))


def test_log_bins_are_even_in_log_odds():
    edges = [bin.lo for bin in ForecastTracker(bins=8, binning="log").bins]
    assert logit(edges[1:]) == pytest.approx(np.linspace(logit(1e-4), -logit(1e-4), 9)[1:-1])


@pytest.mark.parametrize("mean", [0, -6])
def test_quantile_bins_are_near_scikit_learns(mean):
    ys, ps, _ = simulated(50_000, mean)
    duels = ForecastTracker(binning="quantile")
    duels.update_many(ys, ps)
    observed, predicted = calibration_curve(ys, ps, strategy="quantile")
    assert [bin.n for bin in duels.bins] == pytest.approx([10_000] * 5, rel=0.1)
    assert [bin.predicted for bin in duels.bins] == pytest.approx(predicted, rel=0.05)
    assert [bin.observed for bin in duels.bins] == pytest.approx(observed, abs=0.003)
    assert {bin.interval for bin in duels.bins} == {None}


def test_by_file_makes_a_folder_one_group(tmp_path):
    (tmp_path / "runs").mkdir()
    for at, name in enumerate(["runs/a.jsonl", "runs/b.jsonl", "c.jsonl"]):
        (tmp_path / name).write_bytes(lines([forecast(at / 4, True)]))
    reports = run("forecasts", "runs", "c.jsonl", "--by", "file", "--json", cwd=tmp_path).reports
    assert {r["group"]["file"]: r["n"] for r in reports} == {"runs": 2, "c.jsonl": 1}
