"""What a user would write without us, as commands: peers.py NAME [ARGUMENT ...]."""

import sys

TYPES = "{p_a: 'DOUBLE', chose_a: 'BOOLEAN', random_check: 'BOOLEAN', provenance: 'VARCHAR'}"
READERS = {
    "jsonl": f"read_json('%s', format='newline_delimited', columns={TYPES})",
    "jsonl.gz": f"read_json('%s', format='newline_delimited', columns={TYPES})",
    "json": f"read_json('%s', format='array', columns={TYPES})",
    "csv": f"read_csv('%s', header=true, columns={TYPES})",
    "parquet": "read_parquet('%s')",
}


def duckdb(format, path="/dev/stdin"):
    import duckdb

    query = f"""
        select least(floor(p_a * 5), 4), random_check, provenance,
               count(*), sum(p_a), sum(chose_a::int), sum((p_a - chose_a::int) ^ 2),
               sum(-ln(greatest(case when chose_a then p_a else 1 - p_a end, 1e-12)))
        from {READERS[format] % path} group by all"""
    print(duckdb.sql(query).fetchall())


def csv_loop():
    import csv

    for _ in csv.reader(sys.stdin):
        pass


def river_lines():
    import json

    from river import metrics, stats

    brier, log_loss = stats.Mean(), metrics.LogLoss()
    for n, line in enumerate(sys.stdin, 1):
        record = json.loads(line)
        brier.update((record["p_a"] - record["chose_a"]) ** 2)
        log_loss.update(record["chose_a"], record["p_a"])
        print(json.dumps({"n": n, "brier": brier.get(), "log_loss": log_loss.get()}))


def duckdb_classes(path):
    import duckdb

    query = f"""
        select floor(list_max(p) * 5), count(*), sum(list_max(p)),
               sum((list_max(p) = p[label + 1])::int), sum(-ln(greatest(p[label + 1], 1e-12))),
               sum(list_dot_product(p, p) - 2 * p[label + 1] + 1)
        from (select label, probabilities as p from read_json('{path}')) group by all"""
    print(duckdb.sql(query).fetchall())


def duckdb_runs(path):
    import duckdb

    query = f"""
        with runs as materialized (from read_json('{path}'))
        select a.is_correct_final, b.is_correct_final, count(*)
        from runs a join runs b using (problem_id)
        where a.quantization = 'fp16' and b.quantization = 'q4' group by all"""
    print(duckdb.sql(query).fetchall())


def plain_traces():
    import json

    print(*trace_figures(map(json.loads, sys.stdin)), sep="\n")


def trace_figures(records):
    import statistics
    from collections import Counter, defaultdict

    groups = defaultdict(lambda: defaultdict(list))
    for record in records:
        group = groups[record["model"], record["quantization"]]
        steps = sorted(record["steps"], key=lambda step: step["index"])
        labels = [step["is_correct"] for step in steps]
        group["correct"].append(record["is_correct_final"])
        group["tokens"].append(len(record["raw_output"].split()))
        first = labels.index(False) if False in labels else len(labels)
        group["reached"].extend(range(len(labels)))
        group["alive"].extend(range(first))
        if first < len(labels):
            group["ffs"].append(first)
            group["types"].extend(step["error_type"] for step in steps if not step["is_correct"])
            if later := labels[first + 1 :]:
                group["ecr"].append(later.count(False) / len(later))
    figures = []
    for name, group in groups.items():
        alive, reached = Counter(group["alive"]), Counter(group["reached"])
        means = [statistics.fmean(group[key]) for key in ("correct", "tokens", "ffs", "ecr")]
        spread = statistics.median(group["ffs"]), statistics.pstdev(group["ffs"])
        survival = [alive[d] / n for d, n in reached.items()]
        figures.append((name, means, spread, survival, Counter(group["types"])))
    return figures


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
