"""A matrix of probabilities with its labels, checked and summed in cache-sized chunks."""

from typing import Any

import numpy as np

from stepprobe_stream.core import arrays
from stepprobe_stream.core.arrays import Array
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.values import MOMENTS, WEIGHTS
from stepprobe_stream.forecasts.binning import EVIDENCE_AXIS
from stepprobe_stream.forecasts.classes import (
    ClassSums,
    frozen,
    label_of,
    not_a_distribution,
    position_of,
)
from stepprobe_stream.forecasts.columns import CHUNK
from stepprobe_stream.forecasts.sums import Bins

CHUNK_CELLS = 1 << 19


def add_matrix(tracker: Any, labels: Any, given: Any, classes: Any, weight: Any, time: Any) -> None:
    matrix = _matrix(given)
    rows, size = matrix.shape
    names = list(range(size)) if classes is None else [label_of(name) for name in classes]
    if rows and not len(set(names)) == len(names) == size:
        raise BadValueError(
            f"classes must name each of the {size} columns once, not {shown(names)}"
        )
    truths = _positions(labels, None if classes is None else names, size)
    arrays.same_length(labels=truths, matrix=matrix)
    weights = arrays.one_or_column(weight, "weight", WEIGHTS, rows)
    times = arrays.one_or_column(time, "time", MOMENTS, rows)
    needs_order = tracker.recent or tracker.alarm or tracker.is_timed or times[0] == times[0]

    def part(first: int, end: int) -> tuple[list[Any], list[Array]]:
        top, evidence = tracker.layout.new_sums(), Bins(EVIDENCE_AXIS)
        by_class = ClassSums(tracker.layout.side)
        by_class.enrol(names)
        chunks, step, none = [], max(1, min(CHUNK, CHUNK_CELLS // size)), np.zeros(1)
        for start in range(first, end, step):
            stop = min(start + step, end)
            some = np.ascontiguousarray(matrix[start:stop], np.float64)
            amounts, scored = arrays.rows_of(weights, start, stop), np.empty((4, stop - start))
            if (bad := by_class.add_rows(some, size, truths[start:stop], amounts, scored)) >= 0:
                raise BadValueError(f"row {start + bad}: {not_a_distribution(some[bad].tolist())}")
            top.add_rows((scored[0], scored[1], amounts, none, none), evidence)
            chunks += [scored] * bool(needs_order)
        return [top, evidence, by_class], chunks

    if not rows:
        return
    (total, chunks), *others = arrays.in_parts(part, rows, matrix.size)
    for more, more_chunks in others:
        chunks += more_chunks
        for ours, theirs in zip(total, more, strict=True):
            ours.add_state(theirs.dump())
    items: Any = []
    if needs_order:
        ys, ps, briers, losses = np.hstack(chunks)
        columns = np.broadcast_arrays(ys, ps, weights, briers, losses, times)
        items = zip(*[column.astype(np.float64).data for column in columns], strict=True)
    arrays.uninterrupted(tracker.add_batch, tuple(sums.dump() for sums in total), items)


def _matrix(given: Any) -> Array:
    if not arrays.is_column(given):
        raise BadValueError(f"the matrix must have a row for each forecast, not {shown(given)}")
    if hasattr(given, "__array__") and (array := arrays.as_array(given)).dtype.kind in "fiu":
        if array.ndim != 2 or (len(array) and not array.shape[1]):
            raise BadValueError(
                f"the matrix must have rows and columns, not the shape {array.shape}"
            )
        return array
    rows: list[Any] = []
    for row in array.tolist() if hasattr(given, "__array__") else given:
        try:
            if not arrays.is_column(row) or len(row) != len(rows[0] if rows else row):
                raise BadValueError(
                    f"a row must have one probability for each class, not {shown(row)}"
                )
            rows.append(frozen(list(row)))
        except BadValueError as error:
            raise BadValueError(f"row {len(rows)}: {error}") from None
    return np.array(rows) if rows else np.empty((0, 0))


def _positions(labels: Any, names: list[Any] | None, size: int) -> Array:
    if not arrays.is_column(labels):
        raise BadValueError(f"the labels must be a column of values, not {shown(labels)}")
    if hasattr(labels, "__array__"):
        array = arrays.as_array(labels)
        array = array[:, 0] if array.shape[1:] == (1,) else array
        if array.ndim == 1 and array.dtype.kind in "iu" and names in (None, list(range(size))):
            copy = array.astype(np.float64)  # the kernel trusts these, so they must be its own
            if not len(copy) or 0 <= copy.min() <= copy.max() < size:
                return copy
        labels = array.tolist()
    known, positions = {name: at for at, name in enumerate(names or ())}, []
    try:
        for label in labels:
            if names is None:
                positions.append(position_of(label, size))
            elif (at := known.get(label if type(label) is str else label_of(label))) is not None:
                positions.append(at)
            else:
                raise BadValueError(f"the label must be one of the classes, not {shown(label)}")
    except BadValueError as error:
        raise BadValueError(f"row {len(positions)}: {error}") from None
    return np.array(positions, np.float64)
