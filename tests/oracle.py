"""Slow batch answers, straight from the definitions, and simulated records to try them on."""

import math
import statistics
from collections import Counter


def mean(values):
    values = list(values)
    return math.fsum(values) / len(values) if values else None


def scores(pairs, bins):
    """`pairs` are (y, p)."""
    brier = mean(p * p + y * (1 - 2 * p) for y, p in pairs)
    edges = [j / bins for j in range(bins)] + [math.inf]
    cells = [[(y, p) for y, p in pairs if edges[j] <= p < edges[j + 1]] for j in range(bins)]
    gaps = sum(abs(sum(y - p for y, p in cell)) for cell in cells)
    rate = mean(y for y, _ in pairs)
    return {
        "n": len(pairs),
        "brier": brier,
        "log_loss": mean(
            -y * math.log(max(p, 1e-12)) - (1 - y) * math.log(max(1 - p, 1e-12)) for y, p in pairs
        ),
        "skill": None if brier is None else 1 - brier / 0.25,
        "base_rate": rate,
        "base_rate_skill": 1 - brier / (rate * (1 - rate)) if rate not in (None, 0, 1) else None,
        "hit_rate": mean(y * (p > 0.5) + (1 - y) * (p < 0.5) for y, p in pairs),
        "ece": gaps / len(pairs) if pairs else None,
        "ties": sum(y == 0.5 for y, _ in pairs),
        "clipped": sum((y > 0 and p < 1e-12) or (y < 1 and 1 - p < 1e-12) for y, p in pairs),
        "bins": [
            {
                "n": len(cell),
                "predicted": mean(p for _, p in cell),
                "observed": mean(y for y, _ in cell),
            }
            for cell in cells
        ],
    }


def forecasts(rows, bins=5):
    """`rows` are (y, p, random_check, provenance)."""
    checks = scores([row[:2] for row in rows if row[2]], bins)
    slices = {
        name: scores([row[:2] for row in rows if row[3] == name], bins)
        for name in sorted({row[3] for row in rows})
    }
    return {
        **scores([row[:2] for row in rows], bins),
        **{f"check_{key}": checks[key] for key in ("n", "brier", "log_loss", "skill", "bins")},
        "by_provenance": [
            {"provenance": name, **{key: of[key] for key in ("n", "brier", "log_loss", "skill")}}
            for name, of in slices.items()
        ],
    }


def comparison(rows):
    first, second = (scores([(row[0], row[at]) for row in rows], 1)["brier"] for at in (1, 2))
    difference = first - second if rows else None
    return {"n": len(rows), "brier_first": first, "brier_second": second, "difference": difference}


def traces(records, bins=5):
    ordered = [sorted(r["steps"], key=lambda step: step.get("index", 0)) for r in records]
    runs = [[step.get("is_correct") for step in steps] for steps in ordered]
    failed = [run for run in runs if False in run]
    ffs = [run.index(False) for run in failed]
    later = [[x for x in run[run.index(False) + 1 :] if x is not None] for run in failed]
    known = [
        len(run) if False in run else max((d + 1 for d, x in enumerate(run) if x), default=0)
        for run in runs
    ]
    depths = range(max(known, default=0))
    reaching = [[run for run, n in zip(runs, known, strict=True) if n > d] for d in depths]
    alive = [sum(False not in run[: d + 1] for run in reaching[d]) for d in depths]
    hazard = [f / (alive[d] + f) for d in depths if alive[d] + (f := ffs.count(d))]
    wrong = [step for steps in ordered for step in steps if step.get("is_correct") is False]
    types = Counter(step["error_type"] for step in wrong if step.get("error_type"))
    stepwise = [
        (depth, step["is_correct"], step["p"])
        for steps in ordered
        for depth, step in enumerate(steps)
        if step.get("is_correct") is not None and "p" in step
    ]
    by_depth = [
        scores([(y, p) for depth, y, p in stepwise if depth == d], 1)
        for d in range(max((row[0] + 1 for row in stepwise), default=0))
    ]
    return {
        "n_problems": len(records),
        "accuracy": mean(r["is_correct_final"] for r in records if "is_correct_final" in r),
        "avg_token_count": mean(
            r["tokens"] if "tokens" in r else len(r["raw_output"].split())
            for r in records
            if "tokens" in r or "raw_output" in r
        ),
        "n_failed": len(failed),
        "failure_rate": mean(False in run for run, n in zip(runs, known, strict=True) if n),
        "avg_ffs": mean(ffs),
        "median_ffs": float(statistics.median(ffs)) if ffs else None,
        "ffs_std": statistics.pstdev(ffs) if ffs else None,
        "ffs_counts": [ffs.count(d) for d in range(max(ffs, default=-1) + 1)],
        "ecr": mean(run.count(False) / len(run) for run in later if run),
        "ecr_n": sum(map(bool, later)),
        "ssr_curve": [alive[d] / len(reaching[d]) for d in depths],
        "ssr_n": [len(reaching[d]) for d in depths],
        "hazard_curve": hazard,
        "survival_curve": [math.prod(1.0 - h for h in hazard[: d + 1]) for d in range(len(hazard))],
        "error_type_dist": {name: count / types.total() for name, count in types.items()},
        "untyped_errors": len(wrong) - types.total(),
        "step_calibration": {
            **scores([row[1:] for row in stepwise], bins),
            "by_depth": [{"n": of["n"], "brier": of["brier"]} for of in by_depth],
        },
    }


def multiclass(rows, bins=5):
    """`rows` are (position, probabilities)."""
    tops = scores([(float(ps.index(max(ps)) == y), max(ps)) for y, ps in rows], bins)
    by_class = []
    for label in range(max((len(ps) for _, ps in rows), default=0)):
        pairs = [(float(y == label), ps[label]) for y, ps in rows if label < len(ps)]
        means = {"predicted": mean(p for _, p in pairs), "observed": mean(y for y, _ in pairs)}
        by_class.append(
            {"label": label, "n": len(pairs), "ece": scores(pairs, bins)["ece"]} | means
        )
    return {
        "accuracy": tops["base_rate"],
        "brier": mean(sum((p - (k == y)) ** 2 for k, p in enumerate(ps)) for y, ps in rows),
        "log_loss": mean(-math.log(max(ps[y], 1e-12)) for y, ps in rows),
        "clipped": sum(ps[y] < 1e-12 for y, ps in rows),
        "by_class": by_class,
        "classwise_ece": mean(row["ece"] for row in by_class),
    } | {key: tops[key] for key in ("n", "ece", "bins")}


def first_error(records, threshold):
    """ProcessBench's rule, trace by trace."""
    right = {True: [], False: []}
    for record in records:
        steps = sorted(record["steps"], key=lambda step: step.get("index", 0))
        labels = [step.get("is_correct") for step in steps]
        truth = labels.index(False) if False in labels else None
        seen = steps if truth is None else steps[: truth + 1]
        if seen and all(step.get("is_correct") is not None and "p" in step for step in seen):
            flagged = next((at for at, step in enumerate(seen) if step["p"] < threshold), None)
            right[truth is None].append(flagged == truth)
    wrong, clean = mean(right[False]), mean(right[True])
    return {
        "n_wrong": len(right[False]),
        "n_clean": len(right[True]),
        "wrong_accuracy": wrong,
        "clean_accuracy": clean,
        "f1": float(statistics.harmonic_mean([wrong, clean])),
    }


def runs(rows):
    """`rows` are (side, problem, trace), with one trace of a problem on each side at most."""
    old, new = ({id: t for s, id, t in rows if s == side} for side in ("baseline", "candidate"))
    pairs = [(traces([old[id]]), traces([new[id]])) for id in old.keys() & new.keys()]

    def having(key):
        return [(a, b) for a, b in pairs if a[key] is not None and b[key] is not None]

    def is_clean(one, depth):
        return one["avg_ffs"] is None or one["avg_ffs"] > depth

    graded, labelled = having("accuracy"), having("failure_rate")
    depths = range(max((len(one["ssr_n"]) for pair in labelled for one in pair), default=0))
    return {
        "n": len(pairs),
        "unpaired": len(old.keys() ^ new.keys()),
        "baseline_accuracy": mean(a["accuracy"] for a, _ in graded),
        "candidate_accuracy": mean(b["accuracy"] for _, b in graded),
        "lost": sum(a["accuracy"] > b["accuracy"] for a, b in graded),
        "won": sum(a["accuracy"] < b["accuracy"] for a, b in graded),
        "failure_rate_difference": mean(b["failure_rate"] - a["failure_rate"] for a, b in labelled),
        "clean_difference_curve": [
            mean(is_clean(b, depth) - is_clean(a, depth) for a, b in labelled) for depth in depths
        ],
    }


def random_classes(rng):
    odds = [rng.random() ** rng.choice([1, 3, 40]) for _ in range(rng.choice([2, 3, 4, 4, 20]))]
    return rng.randrange(len(odds)), [each / sum(odds) for each in odds]


def random_p(rng):
    return rng.choice([rng.random(), rng.random(), rng.randrange(21) / 20, rng.random() ** 30])


def random_forecast(rng):
    y = rng.choice([1, 0, 1, 0, 1, 0, 0.5])
    return y, random_p(rng), rng.random() < 0.3, rng.choice(["duel", "duel", "edit", "été"])


def random_pair(rng):
    return rng.choice([1, 0, 0.5]), random_p(rng), random_p(rng)


def random_trace(rng):
    steps = []
    for _ in range(rng.randrange(9)):
        step = {"is_correct": rng.choice([True, True, True, True, False, None])}
        if rng.random() < 0.5:
            step["p"] = random_p(rng)
        if rng.random() < 0.6:
            step["error_type"] = rng.choice(["logical", "execution"])
        steps.append(step)
    if rng.random() < 0.5:
        for step, index in zip(steps, rng.sample(range(12), len(steps)), strict=True):
            step["index"] = index
    pieces = ["word", " ", "\n", "\t", "\x1c", *rng.choice(["", "é\x85\xa0", "\u2003語", "😀"])]
    optional = {
        "is_correct_final": rng.random() < 0.5,
        "tokens": rng.randrange(500),
        "raw_output": "".join(rng.choices(pieces, k=rng.randrange(300))),
    }
    return {"steps": steps, **{k: v for k, v in optional.items() if rng.random() < 0.6}}
