"""Columns from any array library, as checked numpy arrays."""

import time
from collections.abc import Callable, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.order import COMPILED
from stepprobe_stream.core.values import (
    FLAGS,
    MOMENTS,
    OUTCOMES,
    PROBABILITIES,
    WEIGHTS,
    checked,
    first_bad_row,
)

Array = np.ndarray[Any, Any]

CELLS_PER_THREAD = 1 << 18


def column(given: Any, name: str, kind: int) -> Array:
    """`given` as a numeric array. Whatever is not one already is checked value by value."""
    if type(given) is not np.ndarray and not is_column(given):
        raise BadValueError(f"{name} must be a column of values, not {shown(given)}")
    if hasattr(given, "__array__"):
        array = as_array(given)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise BadValueError(f"{name} must have one dimension, not the shape {array.shape}")
        if array.dtype.kind == "M" and kind == MOMENTS:
            return array.astype("datetime64[us]").astype(np.int64) / 1e6
        if array.dtype.kind in ("bfiu" if kind in (OUTCOMES, FLAGS) else "fiu"):
            return array if array.flags.aligned else array.copy()
        given = array.tolist()
    return np.asarray(checked(given if type(given) is list else list(given), name, kind))


def one_or_column(given: Any, name: str, kind: int, rows: int) -> Array:
    """A weight, a flag or a time for each row, or an array of one for all. No time is NaN."""
    if type(given) in (bool, float) or given is None or not is_column(given):
        convert = {WEIGHTS: values.weight, FLAGS: values.flag, MOMENTS: values.moment}[kind]
        return np.array([convert(given, name)], np.float64)
    array = column(given, name, kind)
    if len(array) != rows:
        raise BadValueError(
            f"the columns differ in length: {name} has {len(array)} rows, not {rows}"
        )
    if array.dtype != bool:
        array = array.astype(np.float64)  # a copy, so what is checked is what is counted
        times = limits.EARLIEST_TIME, time.time() + limits.SECONDS_AHEAD
        lowest, highest = times if kind == MOMENTS else (0, limits.WEIGHT)
        is_good = (
            (array == 0) | (array == 1) if kind == FLAGS else (array >= lowest) & (array <= highest)
        )
        for row in np.flatnonzero(~is_good)[:1].tolist():
            checked([array[row].item()], name, kind, row)
    return array if rows else np.full(1, np.nan)


def rows_of(array: Array, start: int, stop: int) -> Array:
    """Some rows of what `one_or_column` gave, in the kernel's type."""
    return np.ascontiguousarray(array if len(array) == 1 else array[start:stop], np.float64)


def in_parts(work: Callable[[int, int], Any], rows: int, cells: int) -> list[Any]:
    """The results for equal runs of rows, on as many threads as they can keep busy."""
    threads = max(1, min(limits.usable_cores(), rows, cells // CELLS_PER_THREAD))
    if threads == 1:
        return [work(0, rows)]
    ends = [rows * number // threads for number in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, ends, ends[1:]))


def as_array(given: Any) -> Array:
    if isinstance(given, np.ndarray):  # a masked value is missing, whatever lies under the mask
        is_masked = hasattr(given, "mask")
        return np.ma.filled(given.astype(object), np.nan) if is_masked else np.asarray(given)
    if type(given).__module__ == "torch":
        given = given.detach().cpu()
        given = given.double() if given.is_floating_point() else given
    elif type(given).__module__ == "pyarrow.lib" and getattr(given, "null_count", False):
        return np.array(given.to_pylist(), object)  # numpy would fill a dictionary's nulls in
    return np.asarray(given)


def is_column(given: Any) -> bool:
    """A dict or a set is none: it would give its keys, in no order that pairs them."""
    is_single = isinstance(given, (str, bytes, Mapping, Set)) or getattr(given, "ndim", 1) == 0
    return not is_single and np.iterable(given)


def same_length(**columns: Any) -> None:
    lengths = {name: len(values) for name, values in columns.items()}
    if len(set(lengths.values())) > 1:
        raise BadValueError(f"the columns differ in length: {lengths}")


def checked_rows(ys: Array, ps: Array, start: int, stop: int, name: str) -> tuple[Array, Array]:
    """Rows `start` to `stop` in the kernel's types, or an error that names the first bad one."""
    y = np.ascontiguousarray(ys[start:stop], np.float64)
    p = np.array(ps[start:stop], np.float64)  # a copy, since the kernel trusts it to find a bin
    bad = first_bad_row(y, p)
    if bad >= 0:
        checked([float(p[bad])], name, PROBABILITIES, start + bad)
        checked([float(y[bad])], "y_true", OUTCOMES, start + bad)
    return y, p


def probabilities(given: Any, name: str) -> Array:
    """A checked copy."""
    ps = column(given, name, PROBABILITIES)
    return checked_rows(np.zeros(len(ps)), ps, 0, len(ps), name)[1]


def uninterrupted(change: Callable[..., None], *arguments: Any) -> None:
    """Ctrl-C cannot land inside compiled code, nor on another thread."""
    if COMPILED:
        change(*arguments)
    else:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(change, *arguments).result()
