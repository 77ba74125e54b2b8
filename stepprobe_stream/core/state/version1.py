"""Turns a state of format version 1, as plain JSON values, into the present form."""

import zlib
from collections.abc import Iterable
from typing import Any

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
    return {"forecasts": _forecasts, "traces": _traces, "comparison": dict}[old["kind"]](old)  # type: ignore[no-any-return, operator]


def _forecasts(old: Json) -> Json:
    sums, bins, drift = old["sums"], old["settings"]["bins"], old["drift"]
    sums = sums | {
        "overall": _calibration(sums["overall"], bins),
        "checks": _calibration(sums["checks"], bins),
        "evidence": _bins(sums["overall"]["bins"], 10),
    }
    drift = drift and drift | {"block": _bins(drift["block"], 10)}
    return old | {"sums": sums, "drift": drift, "expired": 0}


def _traces(old: Json) -> Json:
    counts = old["counts"]
    steps = _calibration(counts["steps"], old["settings"]["bins"])
    counts = counts | {"depths": _rows(counts["depths"], 3), "steps": steps}
    return old | {"counts": counts, "expired": 0}


def _calibration(old: Json, bins: int) -> Json:
    slices = [
        {"count": n, "weight": n, "brier": brier, "log_loss": log_loss, "likelihood": likelihood}
        for n, brier, log_loss, likelihood in _rows(old["scores"], 4)
    ]
    return old | {"slices": slices, "bins": _bins(old["bins"], bins)}


def _bins(flat: list[float], count: int) -> Json:
    """Version 1 kept four sums for each of some multiple of `count` equal bins."""
    joined = _rows(flat, len(flat) // count)
    n, p, y, squares = ([sum(row[at::4]) for row in joined] for at in range(4))
    sums = {"counts": n, "weights": n, "p_sums": p, "y_sums": y, "squared_errors": squares}
    return {"edges": [j / count for j in range(count + 1)], **sums}


def _rows(flat: list[Any], width: int) -> list[list[Any]]:
    return [flat[at : at + width] for at in range(0, len(flat), width)]
