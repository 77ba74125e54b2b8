"""Columns from any array library, as checked numpy arrays."""

from collections.abc import Callable, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.order import COMPILED
from stepprobe_stream.core.values import OUTCOMES, PROBABILITIES, checked, first_bad_row

Array = np.ndarray[Any, Any]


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
        if array.dtype.kind in ("fiu" if kind == PROBABILITIES else "bfiu"):
            return array if array.flags.aligned else array.copy()
        given = array.tolist()
    return np.asarray(checked(given if type(given) is list else list(given), name, kind))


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
    p = np.ascontiguousarray(ps[start:stop], np.float64)
    bad = first_bad_row(y, p)
    if bad >= 0:
        checked([float(p[bad])], name, PROBABILITIES, start + bad)
        checked([float(y[bad])], "y_true", OUTCOMES, start + bad)
    return y, p


def uninterrupted(change: Callable[..., None], *arguments: Any) -> None:
    """Ctrl-C cannot land inside compiled code, nor on another thread."""
    if COMPILED:
        change(*arguments)
    else:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(change, *arguments).result()
