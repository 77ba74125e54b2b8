"""Turns a state of format version 1, as plain JSON values, into the present form."""

import math
import zlib
from collections.abc import Iterable
from typing import Any

from stepprobe_stream.kinds import imported

Json = dict[str, Any]


def migrated(saved: Json) -> Json:
    intake = saved["intake"]
    ledger = {
        "rejected": intake["rejected"],
        "options": intake["fields"],
        "bookmarks": [_bookmark(path, mark) for path, mark in intake["bookmarks"].items()],
        "ended": [(id, None, is_ignored) for id, is_ignored in intake["ended"]],
        "origins": intake["origins"],
    }
    return {"accumulator": _accumulator(saved["accumulator"]), "ledger": ledger}


def _bookmark(path: str, mark: Json) -> Json:
    return {
        "path": path,
        "stamp": (mark["inode"], -1, -1),
        "length": mark["place"]["offset"],
        "line": mark["place"]["line"],
        "samples": (mark["size"], mark["fingerprint"]),
    }


def sampled_checksum(chunks: Iterable[bytes], size: int) -> int | None:
    """What version 1 knew a file by: a CRC of samples of its first `size` bytes."""
    sample = 16 * 1024
    step = max(sample, -(-size // 256))
    checksum, done, last = 0, 0, b""
    for chunk in chunks:
        chunk = chunk[: size - done]
        for start in range(done // step * step, done + len(chunk), step):
            some = chunk[max(0, start - done) : max(0, start + sample - done)]
            checksum = zlib.crc32(some, checksum)
        done, last = done + len(chunk), (last + chunk)[-sample:]
        if done == size:
            return zlib.crc32(last, checksum)
    return None


def _accumulator(old: Json) -> Json:
    if old["kind"] == "groups":
        groups = [(key, _accumulator(member)) for key, member in old["groups"]]
        return old | {"template": _accumulator(old["template"]), "groups": groups}
    if old["kind"] == "comparison":
        # A difference of Brier scores is at most twice that of the probabilities.
        most = {"squared_brier_difference": 4 * old["squared_difference"]}
        dealer = {"forecasts": [], "unscored": old["unscored"]}
        return (
            old | most | {"differing": old["n"] * (old["squared_difference"] > 0), "dealer": dealer}
        )
    return _forecasts(old) if old["kind"] == "forecasts" else _traces(old)


def _forecasts(old: Json) -> Json:
    sums, bins, drift = old["sums"], old["settings"]["bins"], old["drift"]
    checks = _calibration(sums["checks"], bins)
    n, brier = checks["slices"][0]["count"], checks["slices"][0]["brier"]
    checks["brier_squares"] = max(0.0, sums["check_squared_excess"] + brier / 2 - n / 16)
    pending = [
        dict(zip(("id", "p", "random_check", "provenance"), row, strict=True))
        for row in old["pending"]
    ]
    return old | {
        "sums": sums
        | {
            "overall": _calibration(sums["overall"], bins),
            "checks": checks,
            "histogram": [(at, n, wins, n * _middle(at)) for at, n, wins in sums["histogram"]],
        },
        "alarms": {
            "evidence": _evidence(sums["overall"]["bins"]),
            "since": 0,
            "drift": drift and drift | {"block": _evidence(drift["block"])},
        },
        "dealer": {
            "forecasts": pending,
            "unscored": old["unscored"],
            "cancelled": old["cancelled"],
        },
        "window": {
            "items": [(*item, 1.0) for item in old["window"]],
            "position": old["window_position"],
        },
    }


def _middle(bucket: int) -> float:
    """Version 1 kept no sum of p in the histogram."""
    if 280 <= bucket < 1260:
        return (bucket - 269.5) / 1000
    tail = 0.01 * math.exp(-(abs(bucket - 769.5) - 490) / 12)
    return tail if bucket < 280 else 1 - tail


def _evidence(flat: list[float]) -> Json:
    """The outer tenths go into the bins next to 0.1 and 0.9."""
    empty = [0.0] * 8
    tenths = {name: empty + sums + empty for name, sums in _bins(flat, 10).items()}
    return tenths | {"edges": imported("inference:EVIDENCE_EDGES")}


def _traces(old: Json) -> Json:
    counts = old["counts"]
    steps = _calibration(counts["steps"], old["settings"]["bins"])
    totals = counts["totals"] | {
        "ecr_squares": counts["totals"]["ecr_sum"],
        "verified_failed": 0,
        "verified_clean": 0,
    }
    counts = counts | {"depths": _rows(counts["depths"], 3), "steps": steps, "totals": totals}
    window = {"items": old["window"], "position": old["window_position"]}
    return old | {"counts": counts, "expired": 0, "window": window}


def _calibration(old: Json, bins: int) -> Json:
    """Where a sum of squares was not kept, the sum stands in, which only widens intervals."""
    slices = [
        {"count": n, "weight": n, "brier": brier, "log_loss": log_loss, "likelihood": likelihood}
        for n, brier, log_loss, likelihood in _rows(old["scores"], 4)
    ]
    squares = {"brier_squares": slices[0]["brier"], "squared_weights": slices[0]["count"]}
    return (
        old | squares | {"slices": slices, "bins": _bins(old["bins"], bins), "is_weighted": False}
    )


def _bins(flat: list[float], count: int) -> Json:
    """Version 1 kept four sums for each of some multiple of `count` equal bins."""
    joined = _rows(flat, len(flat) // count)
    n, p, y, squares = ([sum(row[at::4]) for row in joined] for at in range(4))
    sums = {"counts": n, "weights": n, "p_sums": p, "y_sums": y, "squared_errors": squares}
    return {"edges": [j / count for j in range(count + 1)], **sums}


def _rows(flat: list[Any], width: int) -> list[list[Any]]:
    return [flat[at : at + width] for at in range(0, len(flat), width)]
