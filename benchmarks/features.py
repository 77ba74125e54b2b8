"""Live reads, numpy scalars, many classes, the recalibrator and the rest, beside their peers."""

import json
import random
from datetime import timedelta
from itertools import count

import inputs
import pandas as pd
from calls import PAIRS, ROWS, P, Y, each, rng
from measuring import call, race
from peers import trace_figures
from river import linear_model, metrics, utils
from sklearn.metrics import accuracy_score, brier_score_loss, log_loss

from stepprobe_stream import (
    ForecastTracker,
    GroupBy,
    MulticlassTracker,
    Recalibrator,
    RunComparison,
    TraceTracker,
)
from stepprobe_stream.integrations.river import Brier, MulticlassBrier

UPDATE = "t.update(y, p)"


def against_log_loss(statement, ours, theirs=UPDATE, rows=PAIRS):
    peer = "river `LogLoss`" + " and `get`" * ("get" in theirs)
    return each(statement, t=ours, rows=rows), peer, each(theirs, t=metrics.LogLoss(), rows=rows)


def live():
    for y, p in [("bool", "float64"), ("int64", "float64"), ("int32", "float32"), ("float32",) * 2]:
        rows = list(zip(Y[:ROWS].astype(y), P[:ROWS].astype(p), strict=True))
        yield (
            f"`update`, numpy {y} and {p}",
            *against_log_loss(UPDATE, ForecastTracker(), rows=rows),
        )
    dicts = [(y, {False: 1 - p, True: p}) for y, p in PAIRS]
    yield "Our river `Brier`, given a dict", *against_log_loss(UPDATE, Brier(), rows=dicts)
    for key in ("ece", "miscalibrated", "hint", "base_rate_skill", "brier_interval", "auc"):
        timers = against_log_loss(f"{UPDATE}; t.{key}", ForecastTracker(), f"{UPDATE}; t.get()")
        yield f"`update`, then `{key}`", *timers
    weighted = "t.update(y, p, weight=p)", ForecastTracker(), "t.update(y, p, p)"
    yield "`update` with a weight", *against_log_loss(*weighted)
    hour, stamps = timedelta(hours=1), pd.date_range("2026", periods=ROWS, freq="s", tz="UTC")
    timed = [(y, (p, when)) for (y, p), when in zip(PAIRS, stamps.to_pydatetime(), strict=True)]
    yield (
        "`update`, window of an hour",
        lambda: each("t.update(y, p[0], time=p[1])", t=ForecastTracker(window=hour), rows=timed)(),
        "river `TimeRolling`",
        lambda: each(
            "t.update(y, p[0], t=p[1].replace(tzinfo=None))",
            t=utils.TimeRolling(metrics.LogLoss, period=hour),
            rows=timed,
        )(),
    )
    keyed = [(y, (p, f"user-{random.randrange(1000)}")) for y, p in PAIRS]
    grouped = "t[p[1]].update(y, p[0])"
    yield (
        "`update`, 1,000 groups",
        each(grouped, t=GroupBy(ForecastTracker()), rows=keyed),
        "a dict of river `LogLoss`",
        each(grouped, t={f"user-{at}": metrics.LogLoss() for at in range(1000)}, rows=keyed),
    )
    learning = "x = {'z': p}; t.predict_proba_one(x); t.learn_one(x, y)"
    yield (
        "`adjust` and `update`",
        each(f"t.adjust(p); {UPDATE}", t=Recalibrator()),
        "river `LogisticRegression`",
        each(learning, t=linear_model.LogisticRegression()),
    )


def classes():
    ps = rng.dirichlet([1] * 4, ROWS).tolist()
    lists = [(random.randrange(4), row) for row in ps]
    dicts = [("abcd"[y], dict(zip("abcd", row, strict=True))) for y, row in lists]
    peer = "river `CrossEntropy`", each(UPDATE, t=metrics.CrossEntropy(), rows=dicts)
    yield "Four classes, a list", each(UPDATE, t=MulticlassTracker(), rows=lists), *peer
    yield "Four classes, a dict", each(UPDATE, t=MulticlassTracker(), rows=dicts), *peer
    yield "Our river `MulticlassBrier`", each(UPDATE, t=MulticlassBrier(), rows=dicts), *peer
    for rows, size in [(1_000_000, 10), (50_000, 1000), (32, 10)]:
        names = {"y": rng.integers(size, size=rows), "p": rng.dirichlet([1] * size, rows)}
        names |= {"t": MulticlassTracker(), "sklearn": with_sklearn, "torch": with_torchmetrics}
        work, number = f"`update_many`, {rows:,} rows of {size:,} classes", 1 if rows > 32 else 50
        ours = call("t.update_many(y, p)", names, number)
        yield work, ours, "scikit-learn", call("sklearn(y, p)", names, number)
        yield work, ours, "torchmetrics", call("torch(y, p)", names, number)


def with_sklearn(y, p):
    labels = range(p.shape[1])
    return (
        accuracy_score(y, p.argmax(1)),
        brier_score_loss(y, p, labels=labels),
        log_loss(y, p, labels=labels),
    )


def with_torchmetrics(y, p):
    """Accuracy and top-label ECE, with the two losses that it lacks in plain torch."""
    import torch
    from torchmetrics.functional import accuracy, calibration_error

    y, p = torch.from_numpy(y), torch.from_numpy(p)
    task, given = {"task": "multiclass", "num_classes": p.shape[1]}, p.gather(1, y[:, None])
    brier = (torch.linalg.vector_norm(p) ** 2 - 2 * given.sum()) / len(y) + 1
    return (
        accuracy(p, y, **task),
        calibration_error(p, y, n_bins=5, **task),
        brier,
        given.log().mean(),
    )


def traces():
    with open(inputs.traces(30_000)) as file:
        records = [json.loads(line) for line in file][:5000]
    names = {"records": records, "plain": trace_figures, "T": TraceTracker}
    ours = call("t = T()\nfor r in records: t.update(r)\nt.report()", names, 1)
    yield "5,000 traces as dicts", ours, "plain script", call("plain(records)", names, 1)
    pairs = "i = next(ids); t.baseline(i, y); t.candidate(i, p > 0.5); t.verdict"
    _, peer, timer = against_log_loss(UPDATE, None, f"{UPDATE}; t.get()")
    yield (
        "A pair of grades, then `verdict`",
        lambda: each(pairs, t=RunComparison(), ids=count())(),
        peer,
        timer,
    )


def main():
    race("Live calls", live())
    race("Many classes", classes())
    race("Traces in Python", traces())


if __name__ == "__main__":
    main()
