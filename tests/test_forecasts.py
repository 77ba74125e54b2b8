import contextlib
import math
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import brier_score_loss, log_loss
from support import assert_holds

from stepprobe_stream import ForecastTracker, GroupBy, load


def scored(pairs, **settings):
    tracker = ForecastTracker(**settings)
    for p, y in pairs:
        tracker.update(y, p)
    return tracker


def counts(*sizes):
    return [{"n": size} for size in sizes]


@pytest.mark.parametrize(
    ("pairs", "bins", "expected"),
    [
        ([(0.95, 1), (1, 0)], 10, {"bins": counts(*[0] * 9, 2), "ece": 0.475}),
        ([(0, 1)], 2, {"bins": counts(1, 0), "ece": 1.0, "log_loss": 27.631021, "clipped": 1}),
        ([(1, 1)] * 3, 5, {"brier": 0.0, "base_rate_skill": None, "auc": None}),
        ([(0.4, 1)], 5, {"brier": 0.36, "log_loss": 0.916291}),
        (
            [(0.9, 1), (0.8, 1), (0.2, 0)],
            3,
            {"bins": [{"n": 1}, {"n": 0, "predicted": None, "observed": None}, {"n": 2}]},
        ),
        ([(0.1, 0)] * 3 + [(0.9, 0)], 5, {"ece": 0.3}),
        ([(k / 100, 1) for k in range(100)], 10, {"bins": counts(*[10] * 10)}),
        ([(k / 100, 1) for k in range(100)], 100, {"bins": counts(*[1] * 100)}),
        ([(0.8, 0.5)], 5, {"brier": 0.34, "ties": 1, "hit_rate": 0.5, "log_loss": 0.916291}),
        ([], 5, {"n": 0, "brier": None, "ece": None, "brier_interval": None, "hint": None}),
    ],
)
def test_small_cases(pairs, bins, expected):
    assert_holds(scored(pairs, bins=bins).report().to_dict(), expected, 1e-6)


@pytest.mark.parametrize("bins", [1, 3, 7, 22, 49, 100, 999, 1000])
def test_an_edge_belongs_to_the_bin_above_and_the_float_below_it_does_not(bins):
    edges = [j / bins for j in range(bins)]
    below = [math.nextafter(edge, 0) for edge in [*edges[1:], 1.0]]
    for ps in (edges, below):
        assert {row.n for row in scored([(p, 1) for p in ps], bins=bins).report().bins} == {1}


def test_a_window_keeps_no_residue():
    window = scored([(0, 1), (0.3, 1), (1, 1), (1, 1), (1, 1)], window=3).report().window
    assert (window.n, window.brier, window.log_loss) == (3, 0, 0)


def test_a_merge_weighs_by_count():
    assert (scored([(0.9, 1)] * 3) + scored([(0.9, 0)])).brier == pytest.approx(0.21)


def test_threaded_columns_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    p = rng.uniform(0.001, 0.999, 600_000)
    y, checks = rng.random(len(p)) < p, rng.random(len(p)) < 0.1
    tracker = ForecastTracker()
    tracker.update_many(y, p, random_check=checks)
    assert tracker.brier == pytest.approx(brier_score_loss(y, p), abs=1e-12)
    assert tracker.log_loss == pytest.approx(log_loss(y, p), abs=1e-12)
    assert tracker.check_brier == pytest.approx(brier_score_loss(y[checks], p[checks]), abs=1e-12)
    p[[400_000, 599_999]] = 2
    with pytest.raises(ValueError, match=r"row 400000: y_pred .* not 2"):
        tracker.update_many(y, p)
    assert tracker.n == len(p)


@pytest.mark.parametrize(
    "column",
    [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array, lambda c: pa.chunked_array([c])],
)
def test_columns_of_any_library(column):
    rows = [(True, 0.75, False, " Edit"), (False, 0.25, True, "duel"), (True, 0.5, True, "edit")]
    batched, looped = ForecastTracker(), ForecastTracker()
    batched.update_many(*[column(list(cells)) for cells in zip(*rows, strict=True)])
    for row in rows:
        looped.update(*row)
    assert batched.report() == looped.report()
    assert [row.provenance for row in batched.report().by_provenance] == ["duel", "edit"]


@pytest.mark.parametrize(
    ("ys", "ps", "message"),
    [
        ([1, 0], [0.5], "differ in length"),
        ([1], np.array([[0.5, 0.5]]), "one dimension"),
        (1, 0.5, "column"),
        (np.array([0.2]), np.array([True]), "row 0: y_pred"),
        ([1, 0], pd.Series([0.5, None], dtype="Float64"), "row 1"),
        (pa.array([True, None]), [0.5, 0.5], "row 1"),
        ([1, 0], np.ma.array([0.5, 0.5], mask=[False, True]), "row 1"),
    ],
)
def test_bad_columns(ys, ps, message):
    with pytest.raises(ValueError, match=message):
        ForecastTracker().update_many(ys, ps)


def test_strided_unaligned_and_big_endian_arrays():
    unaligned = np.frombuffer(b"x" + np.array([0.75, 0.25]).tobytes(), offset=1)
    for ps in (unaligned, np.array([0.75, 9, 0.25])[::2], np.array([0.75, 0.25], ">f4")):
        tracker = ForecastTracker()
        tracker.update_many(np.array([1, 0], np.int8), ps, np.array([True, True, False])[::2])
        assert (tracker.brier, tracker.check_n) == (1 / 16, 1)


def test_numpy_scalars_count_as_numbers_and_save(tmp_path):
    tracker = ForecastTracker(bins=np.int64(4), window=2)
    tracker.update(np.True_, np.float32(0.75), random_check=np.False_, provenance=np.str_("a"))
    tracker.update(np.array(0), np.array(0.25))
    tracker.forecast(np.int64(7), np.float64(0.5))
    tracker.save(tmp_path / "state")
    assert (tracker.brier, load(tmp_path / "state").resolve(7, np.float64(1)).brier) == (
        1 / 16,
        0.25,
    )
    with pytest.raises(ValueError, match="y_pred"):
        tracker.update(True, np.True_)


def test_tags_bind_at_the_forecast_and_an_id_resolves_once():
    duels = ForecastTracker()
    duels.forecast("a", 0.8, random_check=True)
    duels.forecast("b", 0.3)
    with pytest.raises(ValueError, match="'b' is already pending"):
        duels.forecast("b", 0.9)
    with pytest.raises(ValueError, match="y_true"):
        duels.resolve("b", None)
    assert (duels.n, duels.pending, duels.report().by_provenance) == (0, 2, ())
    losses = duels.resolve("b", False)
    duels.resolve("a", True)
    with pytest.raises(ValueError, match="no forecast with id 'a'"):
        duels.resolve("a", True)
    assert (losses.brier, losses.log_loss) == pytest.approx((0.09, -math.log(0.7)))
    assert (duels.n, duels.brier, duels.check_n, duels.check_brier) == pytest.approx(
        (2, 0.065, 1, 0.04)
    )


def test_pending_forecasts_survive_saving_and_merging(tmp_path):
    ids = [7, "7", ("left", 2), uuid.UUID(int=1)]
    duels = ForecastTracker()
    for key in ids:
        duels.forecast(key, 0.75, provenance="late")
    duels.save(tmp_path / "state")
    total = scored([(0.5, 1)]) + load(tmp_path / "state")
    with pytest.raises(ValueError, match=r"both sides .* id 7"):
        total.merge(duels)
    total.cancel(ids.pop())
    for key in ids:
        total.resolve(key, True)
    expected = {"n": 4, "cancelled": 1, "pending": 0, "by_provenance": counts(1, 3)}
    assert_holds(total.report().to_dict(), expected)


def test_threads_resolve_each_id_once():
    duels = ForecastTracker()

    def deal(thread):
        for number in range(2000):
            duels.forecast((thread, number), 0.5, provenance=f"p{number % 50}")
            duels.resolve((thread, number), True)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(deal, range(8)))
    assert {row.n for row in duels.report().by_provenance} == {320}


def test_limits_are_named():
    duels, groups = ForecastTracker(), GroupBy(ForecastTracker(bins=1))
    for number in range(100_000):
        duels.forecast(number, 0.5, provenance=str(number % 10_000))
    for number in range(10_000):
        groups[number].update(True, 0.5)
    for refused, limit in [
        (lambda: duels.update(True, 0.5, provenance="more"), "10,000 distinct provenances"),
        (lambda: groups["more"], "10,000 distinct groups"),
        (lambda: ForecastTracker(bins=1001), "1,000"),
    ]:
        with pytest.raises(ValueError, match=limit):
            refused()


@pytest.mark.parametrize(
    ("plain", "checks", "headline"),
    [(19, 0, "Too early"), (1, 19, "Overall skill 0.750"), (5, 20, "Check skill 0.750")],
)
def test_the_headline_waits_for_enough_checks(plain, checks, headline):
    duels = ForecastTracker()
    for at in range(plain + checks):
        duels.update(at % 2, 0.75 if at % 2 else 0.25, random_check=at >= plain)
    assert str(duels.report()).startswith(headline)
    assert " calibrated" not in str(duels.report())


def test_every_group_keeps_its_own_short_scalar_names():
    groups = GroupBy(ForecastTracker())
    for key in (1, "1", "a/b", "a_b", ("x" * 48,) * 5, ("x" * 48,) * 6):
        groups[key].update(True, 0.5, provenance="p" * 500)
    names = groups.report().scalars()
    assert sum(name.endswith("/hit_rate") for name in names) == 6
    assert max(map(len, names)) <= 250


def test_a_report_is_frozen():
    duels = scored([(0.5, 1)])
    report = duels.report()
    duels.update(True, 0.9)
    with pytest.raises(AttributeError):
        report.n = 5
    assert (report.n, report.bins[4].n) == (1, 0)


def test_what_only_looks_like_a_value_or_a_column_is_refused():
    duels = ForecastTracker()
    with_null = pa.chunked_array([pa.array([0.5, None, 0.25]).dictionary_encode()])
    for refused in [
        lambda: duels.update(1, np.ma.masked),
        lambda: duels.update(np.ma.masked, 0.5),
        lambda: duels.update_many({0: 1, 1: 0}, {0: 0.5, 1: 0.5}),
        lambda: duels.update_many([1, 0, 1], with_null),
    ]:
        with pytest.raises(ValueError, match="must be"):
            refused()
    duels.update_many(np.array([[1], [0]]), np.array([[0.75], [0.25]]))
    assert (duels.n, duels.brier) == (2, 1 / 16)


@pytest.mark.parametrize("rows", [20_000, 100_000])
def test_an_interrupted_batch_counts_all_rows_or_none(rows, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    ys, ps = np.ones(rows), np.full(rows, 0.5)
    duels = ForecastTracker(window=15_000, drift=True)
    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        for delay in (1e-4, 1e-3, 3e-3, 1e-2, 0.1):
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                while True:
                    duels.update_many(ys, ps)
            duels.save(tmp_path / "state")
            report = load(tmp_path / "state").report()
            assert (report.n % rows, report.window.n) == (0, min(report.n, 15_000))
    finally:
        signal.signal(signal.SIGALRM, before)


def test_an_array_that_changes_under_the_kernel_cannot_crash_it():
    ps, is_over = np.full(50_000, 0.5), threading.Event()

    def scribble():
        while not is_over.is_set():
            for value in (1e300, 0.5, -1e300, 0.5, math.nan, 0.5, 0.5, 0.5):
                ps[::7] = value

    duels, thread = ForecastTracker(), threading.Thread(target=scribble)
    thread.start()
    try:
        for _ in range(30):
            with contextlib.suppress(ValueError):
                duels.update_many(np.ones(len(ps)), ps)
    finally:
        is_over.set()
        thread.join()
    assert sum(row.n for row in duels.report().bins) == duels.n


def test_a_uuid_comes_back_as_it_went_in(tmp_path):
    key, groups = uuid.uuid4(), GroupBy(ForecastTracker())
    groups[key].forecast((key, 1), 0.5)
    groups.save(tmp_path / "state")
    for each in (groups, load(tmp_path / "state")):
        assert (key in each, list(each), each[key].pending_ids) == (True, [key], [(key, 1)])
        assert each.report()[key] == each.report()[str(key)]
        assert each.report().to_dict()["groups"][0]["group"] == {"group": str(key)}


def test_the_oldest_pending_forecast_makes_room():
    duels = ForecastTracker()
    for number in range(100_002):
        duels.forecast(number, 0.5)
    assert (duels.report().expired, duels.pending, duels.pending_ids[0]) == (2, 100_000, 2)
