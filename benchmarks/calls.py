"""The Python interface beside river, scikit-learn and Polars."""

import numpy as np
import pandas as pd
import polars as pl
from inputs import SEED
from measuring import call, race
from river import metrics, stats, utils
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss

from stepprobe_stream import ForecastTracker, TraceTracker

ROWS = 20_000


class RiverReport:
    """The batch original's report, assembled from river's own running metrics."""

    def __init__(self):
        self.slices = {name: (stats.Mean(), metrics.LogLoss()) for name in ("all", "check", "duel")}
        self.bins = [(stats.Mean(), stats.Mean()) for _ in range(5)]
        self.hits = metrics.Accuracy()

    def update(self, y, p, random_check=False, provenance="duel"):
        for name in ("all", provenance, "check")[: 2 + random_check]:
            brier, log_loss = self.slices[name]
            brier.update((p - y) ** 2)
            log_loss.update(y, p)
        predicted, observed = self.bins[min(int(p * 5), 4)]
        predicted.update(p)
        observed.update(y)
        self.hits.update(y, p > 0.5)


def polars_report(frame):
    p, y = pl.col("p"), pl.col("y")
    sums = [pl.len(), p.sum(), y.sum(), ((p - y) ** 2).sum().alias("brier")]
    sums.append(pl.when(y).then(p).otherwise(1 - p).clip(1e-12).log().sum().alias("log"))
    return frame.lazy().group_by((p * 5).cast(pl.Int32).alias("bin")).agg(sums).collect()


def each(statement, **names):
    """The time of `statement` for one of many different forecasts, the loop around it included."""
    timer = call(f"for y, p in rows: {statement}", {"rows": PAIRS, **names}, 1)
    return lambda: timer() / ROWS


def steps():
    trace = TraceTracker().open()
    return each("t.step(y, p=p)", t=trace)()


rng = np.random.default_rng(SEED)
P = 1 / (1 + np.exp(rng.normal(0, 1.2, 10_000_000)))
Y = rng.random(len(P)) < P
PAIRS = list(zip(Y[:ROWS].tolist(), P[:ROWS].tolist(), strict=True))


def one_at_a_time():
    ours, river = ForecastTracker(), metrics.LogLoss()
    update, log_loss = each("t.update(y, p)", t=ours), each("t.update(y, p)", t=river)
    yield "`update`", update, "river `LogLoss.update`", log_loss
    yield "`update`", update, "river, same report", each("t.update(y, p)", t=RiverReport())
    read, get = each("t.update(y, p); t.log_loss", t=ours), each("t.update(y, p); t.get()", t=river)
    yield "`update`, then `log_loss`", read, "river `update`, `get`", get
    rolling = each("t.update(y, p)", t=utils.Rolling(metrics.LogLoss, window_size=1000))
    windowed = each("t.update(y, p)", t=ForecastTracker(window=1000))
    yield "`update`, window", windowed, "river `Rolling(LogLoss)`", rolling
    drifting = each("t.update(y, p)", t=ForecastTracker(drift=True))
    yield "`update`, drift", drifting, "river `LogLoss.update`", log_loss
    duel = each("t.forecast(7, p); t.resolve(7, y)", t=ours)
    yield "`forecast` and `resolve`", duel, "river `LogLoss.update`", log_loss
    yield "`step`", steps, "river `LogLoss.update`", log_loss


def many_at_a_time():
    names = {"t": ForecastTracker(), "sk": brier_score_loss, "polars": polars_report}

    def timed(statement, size, number, column=np.asarray):
        y, p = column(Y[:size]), column(P[:size])
        frame = pl.DataFrame({"p": P[:size], "y": Y[:size]})
        return call(statement, {**names, "y": y, "p": p, "frame": frame}, number)

    ours, sklearn, polars = "t.update_many(y, p)", "sk(y, p)", "polars(frame)"
    yield "`update_many`, 10M rows", timed(ours, 10**7, 1), "Polars", timed(polars, 10**7, 1)
    yield "`update_many`, 100k rows", timed(ours, 10**5, 9), "Polars", timed(polars, 10**5, 9)
    yield "`update_many`, 32 rows", timed(ours, 32, 2000), "scikit-learn", timed(sklearn, 32, 50)
    for name, column in [("pandas columns", pd.Series), ("lists", np.ndarray.tolist)]:
        ours_there, theirs = timed(ours, 10**6, 1, column), timed(sklearn, 10**6, 1, column)
        yield f"`update_many`, 1M rows, {name}", ours_there, "scikit-learn", theirs
    names["log_loss"], names["curve"] = log_loss, calibration_curve
    three = timed("sk(y, p), log_loss(y, p), curve(y, p)", 200, 20)
    for size in (10, 200, 10**7):
        tracker = ForecastTracker()
        tracker.update_many(Y[:size], P[:size])
        report = call("t.report()", {"t": tracker}, 100)
        yield f"`report()` at n = {size:,}", report, "scikit-learn's three, 200 rows", three


def main():
    race("One forecast or step at a time", one_at_a_time())
    race("Columns and reports", many_at_a_time())


if __name__ == "__main__":
    main()
