"""Batches that are counted column by column give what their rows give one at a time."""

import json
import random

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from support import assert_holds

from stepprobe_stream import Comparison, ForecastTracker
from stepprobe_stream.reading.options import Observer, Options
from stepprobe_stream.reading.run import Run

WRITERS = {
    "jsonl": lambda rows, path: path.write_text("".join(json.dumps(row) + "\n" for row in rows)),
    "json": lambda rows, path: path.write_text(json.dumps(rows)),
    "csv": lambda rows, path: pyarrow.csv.write_csv(pa.Table.from_pylist(rows), path),
    "parquet": lambda rows, path: pyarrow.parquet.write_table(pa.Table.from_pylist(rows), path),
}


class RowByRow(Observer):
    every = 10**9  # whoever may hear of a row rules the columns out


def simulated(count):
    rng = random.Random(3)
    for number in range(count):
        p = rng.choice([rng.random(), rng.random(), 0.2, -0.0, 1.0, 1.00005])
        won = rng.random() < p - 0.2 * (number > 1000)
        yield {
            "p_a": p,
            "chose_a": won,
            "random_check": rng.random() < 0.2,
            "provenance": rng.choice(["duel", "Edit", "edit ", ""]),
            "percent": 100 * p,
            "score": rng.choice([0.0, 1.0, 0.5]),
            "side": "left" if won else "right",
            "w": 1.0 if number < 1500 else 2 * rng.random(),
        }


def counted(accumulator, path, observer, **options):
    run = Run(accumulator, Options(**options), observer)
    run.feed.unseen.clear()  # otherwise the first batch goes by rows, to look for named fields
    run.read([str(path)])
    return run


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (ForecastTracker, {}),
        (lambda: ForecastTracker(window=50, drift=True), {}),
        (lambda: ForecastTracker(drift=True), {"weight": "w"}),
        (ForecastTracker, {"p": ("percent",), "scale": "percent", "outcome": ("score",)}),
        (ForecastTracker, {"outcome": ("side",), "positive": ("left",), "negative": ("right",)}),
        (Comparison, {"p": ("p_a", "score")}),
    ],
)
def test_clean_batches_go_by_columns_and_agree_with_their_rows(tmp_path, format, make, options):
    path = tmp_path / f"games.{format}"
    WRITERS[format](list(simulated(2000)), path)
    whole = counted(make(), path, Observer(), **options)
    rows = counted(make(), path, RowByRow(), **options)
    assert whole.accumulator.n == 2000
    assert_holds(whole.accumulator.report().to_dict(), rows.accumulator.report().to_dict())
    assert whole.feed.row == 0 < rows.feed.row


@pytest.mark.parametrize("good", [0, 5])
def test_a_missing_outcome_is_not_a_blank_one(tmp_path, good):
    path = tmp_path / "games.jsonl"
    WRITERS["jsonl"]([{"p_a": 0.5, "chose_a": ""}] * good + [{"p_a": 0.5}] * 5, path)
    run = counted(ForecastTracker(), path, Observer(), negative=("",))
    assert (run.accumulator.n, run.rejected) == (good, 5)


def test_a_rejected_row_makes_no_provenance(tmp_path):
    path = tmp_path / "games.jsonl"
    WRITERS["jsonl"]([{"p_a": 0.5, "chose_a": "maybe", "provenance": "new"}], path)
    assert counted(ForecastTracker(), path, Observer()).accumulator.sums.provenances == {}
