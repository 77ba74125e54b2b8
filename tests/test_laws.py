"""The laws that every accumulator obeys, on seeded simulated records."""

import json
import pickle
import random
import sys
import threading
from collections.abc import Callable
from typing import NamedTuple

import oracle
import pytest
from support import assert_holds

from stepprobe_stream import (
    Comparison,
    ForecastTracker,
    GroupBy,
    MulticlassTracker,
    Step,
    Trace,
    TraceTracker,
    load,
)

NAN = float("nan")


class Kind(NamedTuple):
    make: Callable
    draw: Callable
    update: Callable
    expected: Callable
    bad: list


def spread(accumulator, row):
    accumulator.update(*row)


def by_provenance(rows):
    names = sorted({row[3] for row in rows})
    return {"groups": [oracle.forecasts([row for row in rows if row[3] == name]) for name in names]}


BAD_FORECASTS = [
    (1, 1.5, False, "edit"),
    (1, -0.01, False, "edit"),
    (1, NAN, False, "edit"),
    (1, None, False, "edit"),
    (1, "0.5", False, "edit"),
    (0.8, True, False, "edit"),
    (1, True, False, "edit"),
    (2, 0.5, False, "edit"),
    (NAN, 0.5, False, "edit"),
    (None, 0.5, False, "edit"),
    ("no", 0.5, False, "edit"),
    (1, 0.5, "no", "edit"),
    (1, 0.5, 2, "edit"),
    (1, 0.5, None, "edit"),
]
GOOD_STEP = {"is_correct": False, "p": 0.5, "error_type": "new"}
BAD_TRACES = [
    {"steps": [GOOD_STEP, {"is_correct": -1}]},
    {"steps": [GOOD_STEP, {"is_correct": 0.2}]},
    Trace([Step(False), Step(NAN)]),
    {"steps": [GOOD_STEP, {"is_correct": True, "p": 2}]},
    Trace([Step(False), Step(True, p=NAN)]),
    {"steps": [GOOD_STEP, {"index": 1}]},
    {"steps": [{"index": 3}, {"index": 1}, {"index": 3}]},
    {"steps": [GOOD_STEP], "tokens": -1},
    {"steps": [GOOD_STEP], "is_correct_final": "perhaps"},
    {"steps": "TF"},
    {"step": []},
    None,
]
KINDS = {
    "forecasts": Kind(
        lambda **settings: ForecastTracker(bins=7, **settings),
        oracle.random_forecast,
        spread,
        lambda rows: oracle.forecasts(rows, 7),
        [*BAD_FORECASTS, (1, 0.5, False, None), (1, 0.5, False, ["a"])],
    ),
    "comparison": Kind(
        Comparison,
        oracle.random_pair,
        spread,
        oracle.comparison,
        [(1, 0.5, 2), (1, NAN, 0.5), (0.3, 0.5, 0.5), (1, 0.5, True)],
    ),
    "multiclass": Kind(
        MulticlassTracker,
        oracle.random_classes,
        spread,
        oracle.multiclass,
        [(0, [0.5, 0.6]), (2, [0.5, 0.5]), (-1, [0.5, 0.5]), (0, [NAN, 1.0]), (0, [1.5, -0.5])],
    ),
    "traces": Kind(
        TraceTracker, oracle.random_trace, TraceTracker.update, oracle.traces, BAD_TRACES
    ),
    "groups": Kind(
        lambda **settings: GroupBy(ForecastTracker(**settings)),
        oracle.random_forecast,
        lambda groups, row: groups[row[3]].update(*row),
        by_provenance,
        BAD_FORECASTS,
    ),
}
each_seed = pytest.mark.parametrize("seed", range(6))


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def drawn(kind, seed, sizes=(0, 1, 2, 30, 150, 400)):
    rng = random.Random(seed)
    return [kind.draw(rng) for _ in range(sizes[seed % len(sizes)])]


def filled(kind, rows, accumulator=None):
    accumulator = kind.make() if accumulator is None else accumulator
    for row in rows:
        kind.update(accumulator, row)
    return accumulator


@each_seed
def test_equals_the_batch_oracle(kind, seed):
    rows = drawn(kind, seed)
    report = filled(kind, rows).report()
    assert_holds(report.to_dict(), kind.expected(rows))
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False)) == report.to_dict()
    assert all(type(value) in (int, float) for value in report.scalars().values())
    assert "nan" not in str(report).split()


@each_seed
def test_any_split_merges_to_one_pass(kind, seed):
    rows, rng = drawn(kind, seed), random.Random(seed)
    shards = [[], [], [], []]
    for row in rows:
        rng.choice(shards).append(row)
    a, b, c, d = (filled(kind, shard) for shard in shards)
    before = b.report()
    for total in ((a + b) + (c + d), sum([d, c, b, a]), a.merge(b.fresh().merge(b)).merge(c + d)):
        assert_holds(total.report().to_dict(), filled(kind, rows).report().to_dict())
    assert b.report() == before


@each_seed
@pytest.mark.parametrize("name", ["forecasts", "comparison"])
def test_a_batch_equals_a_loop(name, seed):
    kind = KINDS[name]
    rows = drawn(kind, seed, sizes=(1, 2, 30, 150, 400, 40_000))
    settings = {"window": 50, "drift": True} if name == "forecasts" else {}
    batched = filled(kind, rows[:7], kind.make(**settings))
    batched.update_many(*zip(*rows, strict=True))
    looped = filled(kind, rows[:7] + rows, kind.make(**settings))
    assert_holds(batched.report().to_dict(), looped.report().to_dict())


@pytest.mark.parametrize("good_rows", [3, 40_000])
@pytest.mark.parametrize("name", ["forecasts", "comparison"])
def test_a_refused_batch_names_its_row_and_changes_nothing(name, good_rows):
    kind = KINDS[name]
    rows = drawn(kind, 0, sizes=(good_rows,))
    accumulator = filled(kind, rows[:2])
    before = accumulator.state()
    for bad in kind.bad:
        with pytest.raises(ValueError, match=f"row {good_rows}:"):
            accumulator.update_many(*zip(*rows, bad, strict=True))
        assert accumulator.state() == before


def test_a_refused_update_changes_nothing(kind):
    accumulator = filled(kind, drawn(kind, 3))
    before = accumulator.state()
    for bad in kind.bad:
        with pytest.raises(ValueError, match=r"not |step|negative"):
            kind.update(accumulator, bad)
        assert accumulator.state() == before


@each_seed
def test_saving_and_pickling_go_on_exactly(kind, seed, tmp_path):
    rows = drawn(kind, seed)
    settings = {} if kind is KINDS["comparison"] else {"window": 37}
    half = filled(kind, rows[::2], kind.make(**settings))
    half.save(tmp_path / "state")
    copies = [load(tmp_path / "state"), pickle.loads(pickle.dumps(half))]
    expected = filled(kind, rows[1::2], half).report()
    assert [filled(kind, rows[1::2], copy).report() for copy in copies] == [expected, expected]


@pytest.mark.parametrize("size", [1, 3, 16, 50])
@pytest.mark.parametrize("name", ["forecasts", "multiclass", "traces"])
def test_a_window_is_the_last_records_whenever_it_is_read(name, size):
    kind, rng = KINDS[name], random.Random(size)
    rows, accumulator = drawn(kind, 4), kind.make(window=size)
    for end, row in enumerate(rows, 1):
        kind.update(accumulator, row)
        if rng.random() < 0.4:
            window = accumulator.report().to_dict()["window"]
            expected = kind.expected(rows[max(0, end - size) : end])
            assert_holds(window, {key: expected[key] for key in expected.keys() & window.keys()})
    emptied = accumulator.merge(accumulator.fresh()).report().window
    assert (emptied.n_problems if name == "traces" else emptied.n) == 0


@each_seed
@pytest.mark.parametrize("name", ["forecasts", "multiclass", "comparison", "traces"])
def test_every_key_is_a_live_read(name, seed):
    accumulator = filled(KINDS[name], drawn(KINDS[name], seed))
    report = accumulator.report()
    for key in report.__struct_fields__:
        live = len(accumulator.open_traces) if key == "open" else getattr(accumulator, key)
        assert live == getattr(report, key), key


def test_unequal_settings_are_refused_with_both_named(kind):
    with pytest.raises(ValueError, match=r"alpha=0\.01.*alpha=0\.05"):
        kind.make().merge(kind.make(alpha=0.01))
    with pytest.raises(ValueError, match="cannot merge"):
        kind.make() + GroupBy(Comparison())


def test_eight_threads_lose_no_update(kind):
    rows, accumulator = drawn(kind, 0, sizes=(1000,)), kind.make()
    shard = filled(kind, rows[:10])

    def work():
        for start in range(0, len(rows), 100):
            filled(kind, rows[start : start + 100], accumulator)
            accumulator.merge(shard).report()

    threads = [threading.Thread(target=work) for _ in range(8)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    expected = filled(kind, (rows + rows[:10] * 10) * 8).report()
    assert_holds(accumulator.report().to_dict(), expected.to_dict(), 1e-7)
