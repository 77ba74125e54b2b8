"""The same data gives the same result in every format, and as people save it."""

import csv
import gzip
import io
import json
import math
import random

import oracle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import Running, assert_holds, forecast, lines, run

from stepprobe_stream import Comparison, ForecastTracker, GroupBy, TraceTracker, read

KEYS = ("chose_a", "p_a", "random_check", "provenance")


def table(records, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted({key for record in records for key in record}), **dialect)
    writer.writeheader()
    for record in records:
        writer.writerow({k: json.dumps(v) if isinstance(v, list) else v for k, v in record.items()})
    return text.getvalue().encode()


def parquet(records):
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_struct_array(pa.array(records)), sink, row_group_size=70)
    return sink.getvalue()


WRITERS = {
    "jsonl": lines,
    "windows jsonl": lambda records: b"\xef\xbb\xbf\r\n" + lines(records).replace(b"\n", b"\r\n"),
    "array": lambda records: json.dumps(records).encode(),
    "indented array": lambda records: json.dumps(records, indent=2).encode(),
    "array with NaN": lambda records: json.dumps([{**r, "x": math.nan} for r in records]).encode(),
    "indented objects": lambda records: "\n".join(
        json.dumps(r, indent=1) for r in records
    ).encode(),
    "save file": lambda records: json.dumps({"version": 3, "forecasts": records}).encode(),
    "indented save file": lambda records: json.dumps({"forecasts": records}, indent=1).encode(),
    "csv": table,
    "tsv": lambda records: table(records, delimiter="\t", quoting=csv.QUOTE_ALL),
    "parquet": parquet,
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_equals_the_oracle(write, pack, tmp_path):
    rng = random.Random(0)
    rows = [oracle.random_forecast(rng) for _ in range(200)]
    (tmp_path / "data").write_bytes(
        pack(write([dict(zip(KEYS, row, strict=True)) for row in rows]))
    )
    assert_holds(
        read(ForecastTracker(), tmp_path / "data").report().to_dict(), oracle.forecasts(rows)
    )
    groups = read(GroupBy(ForecastTracker(), "provenance"), tmp_path / "data")
    assert groups["été"].n == sum(row[3] == "été" for row in rows)

    records = [oracle.random_trace(rng) for _ in range(100)]
    records = [record for record in records if record.get("raw_output") != ""]
    (tmp_path / "data").write_bytes(pack(write(records)))
    report = read(TraceTracker(), tmp_path / "data", strict=True).report()
    assert_holds(report.to_dict(), oracle.traces(records))


@pytest.mark.parametrize("write", [table, parquet, WRITERS["indented array"]])
def test_formats_on_a_pipe(write):
    content = write([forecast(0.75, True), forecast(None, False)])
    assert_holds(run("forecasts", "--json", stdin=content).report, {"brier": 1 / 16, "unscored": 1})


@pytest.mark.parametrize("options", [[], ["--by", "provenance"], ["--jobs", 1]])
def test_a_large_csv_file_equals_the_same_bytes_on_a_pipe(options, tmp_path):
    """Only the file is large enough to go through pyarrow."""
    rng = random.Random(0)
    rows = [
        ",".join(map(str, oracle.random_forecast(rng))) + "," + "x" * 2000 for _ in range(13_000)
    ]
    odd = [
        ",,,,",
        "",
        "1,NA,,,",
        "1,7,no,a,",
        "?,.5,no,a,",
        "1,.5",
        '1,.5,no, "A",',
        "NA,.5,,,",
        "1,50%,,,",
    ]
    odd += [
        "chose_a,p_a,random_check,provenance,note",
        "1,nan,no,,",
        "1,.5,2,a,",
        "1,.5,no,a,\r1,.5,no,a,",
    ]
    for at, row in enumerate(odd, 1):
        rows[at * 900] = row
    content = "\r\n".join([odd[9], *rows]).encode()
    (tmp_path / "stdin").write_bytes(content)
    from_file = run("forecasts", "stdin", "--json", *options, cwd=tmp_path)
    piped = run("forecasts", "--json", *options, stdin=content)
    assert (from_file.status, from_file.err) == (1, piped.err)
    assert_holds(from_file.reports, piped.reports)


def test_gzip_is_live_on_a_pipe_and_may_have_several_members():
    with Running("forecasts", "--json", "--every", 1) as running:
        for n in (1, 2):
            running.send(gzip.compress(lines([forecast(0.5, True)])))
            assert running.next_report()["n"] == n


def read_text(content, tmp_path, kind=ForecastTracker, **options):
    (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
    return read(kind(), tmp_path / "data", **options)


@pytest.mark.parametrize(
    "text",
    [
        "p_a,chose_a\n0.73,1\n0.25,0",
        "\ufeffp_a,chose_a\r\n0.73,TRUE\r\n0.25,FALSE\r\n",
        "p_a,chose_a\r0.73,1\r0.25,0\r",
        "id,p_a,id,chose_a\n1,0.73,1,1\n2,0.25,2,0\n",
        "sep=;\np_a;chose_a\n0,73;1,0\n0,25;0\n",
        "Duels, March,\n\n,\np_a,chose_a\n0.73,yes\n,\n\n0.25,No\n , \n",
        ' P_A , "Chose A" \n "0.73" , 1.0\n .25 ,"0" \n',
        'p_a\tchose_a\tnote\n73%\t1\n25 %\t0\t5" nail\n',
        'note,p_a,chose_a\n"two\nlines, ""quoted""",0.73,1\nx,"0,25",0\n',
        "p_a,chose_a\n0.73,1,,\np_a,chose_a\n2.5E-1,0\n",
        "p_a|chose_a\n0.73|t\nNA|1\n0.5|N/A\nNaN|0\n|1\n0.25|f\n",
        '{"p_a": "73%", "chose_a": "yes"}\n\n{"P_A": " 0.25", "CHOSE_A": 0.0}',
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    tracker = read_text(text, tmp_path, strict=True)
    assert (tracker.n, tracker.brier) == (2, pytest.approx((0.27**2 + 0.25**2) / 2))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0,73,1", "3 cells and the header 2"),
        ("0.73", "no field 'chose_a'"),
        ("0_5,1", "must be a number"),
        ("0.5,A", "must be true, false"),
        ('"0.5,1', "quote"),
        ("0.5\udce9,1", "--encoding"),
    ],
)
def test_a_bad_row_is_named_and_its_neighbours_are_kept(row, cause):
    content = f'title\np_a,chose_a\n0.5,1\n{row}\n0.5,1\n"0.5",1\n'.encode(errors="surrogateescape")
    result = run("forecasts", "--json", stdin=content)
    assert (result.status, result.report["n"], result.report["rejected"]) == (1, 3, 1)
    assert "line 4: " in result.err
    assert cause in result.err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "Title\nprob,won\n0.5,1\n",
            {},
            "no field 'p_a'; the fields present are 'prob', 'won'.*--p",
        ),
        ("p_a;won\n0,5;1\n", {}, "no field 'chose_a'.*--outcome"),
        ("p_a,chose_a\n0.5,1\n", {"check": "audit"}, "no field 'audit'.*--check"),
        ("P_A,P_a,chose_a\n0.5,0.1,1\n", {}, "more than one field could be 'p_a'"),
        ("p_a,chose_a\n0.5,1\n".encode("utf-16"), {}, "--encoding"),
        ('{"p_a": 1, "chose_a": 1}\n'.encode("utf-16-le"), {}, "--encoding"),
        ('[\n{"p_a": 0.5},\n{oops}]', {}, "not valid JSON.*line 3"),
    ],
)
def test_an_unusable_file_gets_its_cause(text, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read_text(text, tmp_path, **options)


def test_an_ambiguous_count_is_refused(tmp_path):
    with pytest.raises(ValueError, match="thousands or for decimals"):
        read_text("is_correct_final;tokens\n1;1.000\n", tmp_path, TraceTracker, strict=True)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings_and_keywords(encoding, tmp_path):
    text = "p_a,chose_a,provenance\n0.5,1, ÉTÉ\n0.5,1,été\n0.5,1,\n"
    tracker = read_text(text.encode(encoding), tmp_path, encoding=encoding)
    tracker.update(True, 0.5, provenance="e\u0301te\u0301")
    assert [(r.provenance, r.n) for r in tracker.report().by_provenance] == [
        ("duel", 1),
        ("été", 3),
    ]


def test_groups_by_provenance_use_its_keyword(tmp_path):
    text = "p_a,chose_a,provenance,team\n0.5,1,Edit,Ajax\n0.5,1,\uff45dit ,ajax\n0.5,1,,NA\n"
    groups = read_text(text, tmp_path, lambda: GroupBy(ForecastTracker(), ["provenance", "team"]))
    assert list(groups) == [("duel", "NA"), ("edit", "Ajax"), ("edit", "ajax")]


def test_a_missing_first_error_label_is_not_a_clean_trace(tmp_path):
    records = [
        {"steps": ["a"], "label": label, "final_answer_correct": True}
        for label in (None, math.nan, "NA")
    ]
    traces = read_text(lines(records), tmp_path, TraceTracker, strict=True)
    assert (traces.n_problems, traces.failure_rate) == (3, None)


def test_fields_by_other_names_and_paths():
    records = [
        {"m": {"p": 0.75, "tags": [True]}, "won": 1, "from": "x"},
        {"m.p": 0.25, "m": {"p": 0.99}, "won": 0},
        {"m": None, "won": 0},
    ]
    options = ["--p", "m.p", "--outcome", "won", "--check", "m.tags.0", "--provenance", "from"]
    report = run("forecasts", "--json", *options, stdin=lines(records * 2)).report
    expected = {"brier": 1 / 16, "check_n": 2, "unscored": 2, "by_provenance": [{"n": 2}, {"n": 2}]}
    assert_holds(report, expected)


@pytest.mark.parametrize(
    ("scale", "written"),
    [
        ("percent", [75, 0]),
        ("logit", [math.log(3), -1e9]),
        ("logprob", [math.log(0.75), -math.inf]),
    ],
)
def test_scales(scale, written, tmp_path):
    content = lines([forecast(written[0], True), forecast(written[1], False)])
    assert read_text(content, tmp_path, scale=scale).brier == pytest.approx(1 / 32)


def test_percentages_without_a_scale_give_no_scores():
    result = run("forecasts", stdin=b"p_a,chose_a\n1,1\n0,0\n73,1\n25,0\n60,1\n")
    assert (result.status, result.out) == (2, "")
    assert "3 of 5 probabilities are out of range" in result.err
    assert "--scale" in result.err


def test_a_comparison_reads_and_groups(tmp_path):
    text = "a,b,chose_a,team\n0.75,0.5,1,x\nNA,0.5,1,x\n0.5,0.5,0,y\n"
    groups = read_text(text, tmp_path, lambda: GroupBy(Comparison(), "team"), p=["a", "b"])
    assert_holds(groups.report()["x"].to_dict(), {"difference": -0.1875, "unscored": 1})


def test_a_folder_is_read_once_without_the_run_s_own_state(tmp_path):
    record = [forecast(0.5, True)]
    (tmp_path / "inner").mkdir()
    for name, content in [
        ("a.jsonl", lines(record)),
        ("inner/b.CSV.gz", gzip.compress(table(record))),
        ("c.parquet", parquet(record)),
        (".hidden.jsonl", lines(record)),
        ("notes.txt", b"hello"),
    ]:
        (tmp_path / name).write_bytes(content)
    for _ in range(2):
        result = run(
            "forecasts", tmp_path, "--json", tmp_path / "a.jsonl", "--state", tmp_path / "s.json"
        )
        assert (result.status, result.report["n"]) == (0, 3)
        assert "passed over 'notes.txt'" in result.err


@pytest.mark.parametrize("odd", ["YES", "0.5", "", " no", "maybe"])
def test_a_large_table_reads_as_it_does_on_a_pipe(odd, tmp_path):
    rows = "".join(f"0.{at % 90 + 10},{at % 3 == 0},{at % 2},{'x' * 600}\n" for at in range(21_000))
    table = f"p_a,chose_a,random_check,note\n{rows}0.5,{odd},0,\n{rows}".encode()
    (tmp_path / "large.csv").write_bytes(table)
    piped = run("forecasts", "--json", stdin=table).report
    assert_holds(run("forecasts", tmp_path / "large.csv", "--json").report, piped)
    assert piped["n"] + piped["unscored"] + piped["rejected"] == 42_001
