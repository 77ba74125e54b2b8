"""Inputs that could be misread in silence, or refused though they are ordinary."""

import bz2
import json
import lzma
import math
import os
import random
import zipfile
from importlib import import_module

import oracle
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import Running, assert_holds, forecast, lines, run, trace
from test_formats import WRITERS, read_text, table

from stepprobe_stream import ForecastTracker, GroupBy, TraceTracker, read
from stepprobe_stream.reading.formats.chunks import ZSTD

GOOD = lines([forecast(0.75, True)])
NOTED = "p_a,chose_a,note\n"


def test_rows_after_a_stray_quote_count_as_they_arrive():
    with Running("forecasts", "--json", "--every", 1) as running:
        running.send(f'{NOTED}0.8,1,"oops\n0.8,1,fine\n'.encode())
        assert [running.next_report()["n"] for _ in range(2)] == [1, 2]


@pytest.mark.parametrize(
    ("text", "n", "rejected"),
    [
        ('p_a\tchose_a\tnote\n.5\t1\t"so\n.5\t1\tb\n.5\t1\tc\n.5\t1\t5 ft"\n', 4, 0),
        (NOTED + '0.5,1,"two\nlines, and, more"\n0.5,1,x\n', 2, 0),
        (NOTED + '0.5,"1\n' + "0.5,1,x\n" * 1500 + '0.5,1,y"\n', 1501, 1),
        (NOTED + '0.5,1,x\n0.5,1,"open', 1, 1),
        (NOTED + '0.5,1,a","b\n' * 3000, 0, 3000),
        ('"long\nnote",p_a,chose_a\nx,0.5,1\n', 1, 0),
        ('p_a,chose_a,"long\n\nnote"\n0.5,1,x\n', 1, 0),
        ("p_a,chose_a\n0.5,1\n\ufeffnote,Chose A,P_A\nx,0,0.5\ny,1,0.5\n", 3, 0),
    ],
    ids=range(8),
)
def test_quotes_and_headers(text, n, rejected, tmp_path):
    for jobs in (1, 3):
        tracker = read_text(text, tmp_path, jobs=jobs)
        assert (tracker.n, tracker.rejected, tracker.brier) == (n, rejected, 0.25 if n else None)


@pytest.mark.parametrize("seed", range(12))
def test_any_cut_into_shards_gives_the_same_report(seed, tmp_path):
    rng = random.Random(seed)
    odd = ['0.5,1,"a\n0.5\nb"', '0.5,1,"oops', "7,1,x", "", '0.5,"', "chose_a,p_a,note", NOTED[:-1]]
    rows = [rng.choice([f"{rng.random()},1,x"] * 30 + odd) for _ in range(400)]
    text = NOTED + "\n".join(rows)
    if seed % 2:
        text = "".join(rng.choice([GOOD.decode()] * 9 + ["\n", "{\n", "}\n"]) for _ in rows)
    whole = read_text(GOOD.decode() * (seed % 2) + text, tmp_path).report().to_dict()
    for jobs in (2, 7):
        assert_holds(
            read(ForecastTracker(), tmp_path / "data", jobs=jobs).report().to_dict(), whole
        )


def test_partitioned_folders_give_fields_and_leftovers_are_skipped(tmp_path):
    rows = [
        {"is_correct_final": at > 0, "quantization": q} for q in ("fp16", "q 4") for at in (0, 1)
    ]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path, partition_cols=["quantization"])
    (tmp_path / "_temporary").mkdir()
    (tmp_path / "_temporary/part.jsonl").write_bytes(lines(rows))
    for options in ([], ["--by", "quantization", "--jobs", 2]):
        result = run("traces", tmp_path, "--json", *options)
        assert [(r["quantization"], r["n_problems"]) for r in result.reports] == [
            ("fp16", 2),
            ("q 4", 2),
        ]
        assert "passed over '_temporary'" in result.err


@pytest.mark.parametrize(
    ("written", "scale", "p"),
    [(1.00001, None, 1), (1 + 2e-16, None, 1), (-2e-16, None, 0), (3e-7, "logprob", 1)],
)
def test_rounding_past_the_ends_is_the_end(written, scale, p, tmp_path):
    trackers = [read_text(lines([forecast(written, False)]), tmp_path, scale=scale)]
    if scale is None:
        trackers += [ForecastTracker(window=2), ForecastTracker(window=2)]
        trackers[1].update(False, written)
        trackers[2].update_many(pd.Series([0]), pd.Series([written]))
    assert {tracker.brier for tracker in trackers} == {p}


def test_unknown_outcomes_leave_no_verdict():
    rng = random.Random(0)
    content = lines(forecast(0.5, rng.choice([-1, 1])) for _ in range(400))
    result = run("forecasts", "--fail-on", "miscalibration", "--fail-on", "drift", stdin=content)
    assert result.status == 1
    assert "biased sample" in result.out.splitlines()[0]
    assert "--negative" in result.out.splitlines()[0]
    report = run("forecasts", "--json", "--drift", "--by", "p_a", stdin=content).report
    assert_holds(report, {"biased": True, "miscalibrated": False, "drift_at": None})


def test_lists_as_pandas_writes_them(tmp_path):
    frame = pd.DataFrame({"completions": [["a", "it's"]], "labels": [[True, False]]})
    assert read_text(frame.to_csv(), tmp_path, TraceTracker).avg_ffs == 1
    for broken in ("\"['a', 'b']\",[ True False]", "['a' 'b'],\"[True]\"", '[oops,"[True]"'):
        text = f"is_correct_final,completions,labels\n1,{broken}\n"
        assert read_text(text, tmp_path, TraceTracker).rejected == 1


ODD_TRACES = [
    {"is_correct_final": None, "final_answer_correct": True},
    {"steps": [{"Is_Correct": False, "P": "0.5"}]},
    {"steps": [{"is_correct": math.nan}, {"is_correct": "no", "p": math.nan}]},
    {"steps": [1, 0, 1], "tokens": "12"},
    {"steps": [{"is_correct": "perhaps"}]},
    {"steps": [{"is_correct": True, "p": 7}]},
    {"steps": ["a", "b"], "label": 5},
    {"completions": ["a"], "labels": [False, True]},
    {"tokens": 3},
]


@pytest.mark.parametrize("name", WRITERS)
def test_update_on_dicts_equals_reading_them(name, tmp_path):
    rng = random.Random(name)
    records = [oracle.random_trace(rng) for _ in range(150)]
    # A Parquet column has one type, so only the bad records that fit it are mixed in there.
    odd = [ODD_TRACES[at] for at in (0, 5, 8)] if name == "parquet" else ODD_TRACES
    records = [r for r in records if r.get("raw_output") != ""] + odd * 2
    rng.shuffle(records)
    updated, refused = TraceTracker(), 0
    for record in records:
        try:
            updated.update(record)
        except ValueError:
            refused += 1
    report = read_text(WRITERS[name](records), tmp_path, TraceTracker).report().to_dict()
    assert refused >= 4
    assert report == updated.report().to_dict() | {"rejected": refused, "biased": report["biased"]}


@pytest.mark.parametrize(
    ("arguments", "present"),
    [(["traces", "--p", "nosuch"], "'is_correct'"), (["forecasts", "--p", "typo"], "'p_a'")],
)
def test_a_named_field_that_no_record_has(arguments, present):
    result = run(*arguments, stdin=lines([trace("TF") | forecast(0.5, True)] * 2))
    assert result.status == 2
    assert (
        f"the fields present are {present}" in result.err.replace("'steps', ", "").splitlines()[-1]
    )


def test_a_file_is_read_once_under_any_name(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(lines([trace("F")]))
    os.link(tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    assert run("traces", tmp_path, "--diagnosis", tmp_path, "--json").report["n_problems"] == 1


@pytest.mark.parametrize(("reason", "rate"), [("give_up", None), ("solution", 0)])
def test_a_labeller_who_gave_up_leaves_no_clean_trace(reason, rate):
    step = {"completions": [{"text": "a", "rating": 1}], "chosen_completion": 0}
    traces = TraceTracker()
    traces.update({"question": {}, "label": {"steps": [step], "finish_reason": reason}})
    assert (traces.n_problems, traces.failure_rate) == (1, rate)


def test_log_lines_above_the_first_record():
    result = run("forecasts", "--json", stdin=b"2026-01-01 12:00:00,123 INFO start\n" * 40 + GOOD)
    assert_holds(result.report, {"n": 1, "rejected": 40})


def test_parquet_with_delta_encoded_text(tmp_path):
    rows = pa.Table.from_pylist([forecast(0.75, True, user=f"u{at}") for at in range(9)])
    options = {"use_dictionary": False, "column_encoding": {"user": "DELTA_LENGTH_BYTE_ARRAY"}}
    pq.write_table(rows, tmp_path / "data", **options)
    assert len(read(GroupBy(ForecastTracker(), "user"), tmp_path / "data")) == 9


@pytest.mark.parametrize("library", [bz2, lzma, import_module(ZSTD)])
def test_other_compressions_are_live_and_may_have_several_parts(library):
    with Running("forecasts", "--json", "--every", 1) as running:
        for n, text in enumerate([table([forecast(0.5, True)]), b"0,0.5\n"], 1):
            running.send(library.compress(text))
            assert running.next_report()["n"] == n


def test_a_zip_file_is_named_as_one(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
        book.writestr("sheet", GOOD)
    message = run("forecasts", tmp_path / "book.xlsx").err
    assert "zip archive or an Excel workbook" in message
    assert "--encoding" not in message


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b'"p_a" "chose_a"\n"1" 0.8 TRUE\n', "row.names = FALSE"),
        (b'"p_a"\t"chose_a"\n"1"\t0.8\tTRUE\n', "row.names = FALSE"),
        (pd.DataFrame([forecast(0.5, True)] * 2).to_json().encode(), 'orient="records"'),
        ((b"web-1  | " + GOOD) * 40, "--no-log-prefix"),
    ],
)
def test_a_near_miss_is_told_the_way_out(content, advice):
    result = run("forecasts", stdin=content)
    assert result.status > 0
    assert advice in result.err


def test_the_oldest_ids_make_room_and_an_expired_trace_stays_out():
    deals = ({"event": "forecast", "id": at, "p_a": 0.5, "by": at % 2} for at in range(100_003))
    answer = lines([{"event": "outcome", "id": 100_002, "chose_a": True}])
    reports = run("forecasts", "--json", "--by", "by", stdin=lines(deals) + answer).reports
    assert [(r["n"], r["expired"]) for r in reports] == [(1, 2), (0, 1)]
    steps = [{"event": "step", "id": at, "is_correct": at > 0} for at in range(100_001)]
    late = [{"event": "step", "id": 0, "is_correct": True}, {"event": "finish", "id": 0}]
    report = run("traces", "--json", stdin=lines(steps + late)).report
    assert_holds(report, {"n_problems": 0, "expired": 1, "open": 100_000, "rejected": 0})


def test_two_models_may_share_an_id():
    def event(kind, **more):
        return {"event": kind, "id": 1, **more}

    records = [event("step", model=m, is_correct=m == "a") for m in "abc"]
    records += [event("finish"), event("finish", model="a"), event("finish", model="b")]
    records += [event("step", model="d", is_correct=True), event("step", is_correct=False)]
    result = run("traces", "--json", stdin=lines(records))
    rows = [(r["model"], r["failure_rate"], r["aborted"]) for r in result.reports]
    assert rows == [("a", 0, 0), ("b", 1, 0), ("c", None, 1), ("d", None, 1)]
    assert json.dumps(result.err).count("several traces have the id 1") == 2
