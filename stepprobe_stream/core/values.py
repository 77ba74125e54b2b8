"""What a value means. Arguments in Python are checked strictly, and a record's cells leniently.

A cell that is missing comes back as NaN where it is a number, and otherwise as None.
"""

import json
import math
import numbers
import time
import unicodedata
from array import array
from datetime import UTC, date, datetime, timedelta
from typing import Any

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import (
    BadOutcomeError,
    BadValueError,
    MissingFieldError,
    OutOfRangeError,
    shown,
)

try:
    import cython
except ImportError:
    from stepprobe_stream.core import uncompiled as cython

ABSENT: Any = object()  # the record has no such field, which is not the same as a blank one
NAN = float("nan")
MOST_WHOLE = limits.WHOLE_NUMBER
SCALES = ("percent", "logit", "logprob")
BLANKS = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan"])
BLANK_WORDS = frozenset([spelling.lower() for spelling in BLANKS] + ["null", "none"])
TRUTH_WORDS = {
    spelling: truth
    for truth, words in [(1.0, "true yes t y 1 1.0"), (0.0, "false no f n 0 0.0")]
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
YES_WORDS, NO_WORDS = [[word for word in TRUTH_WORDS if TRUTH_WORDS[word] == y] for y in (1, 0)]
MOST_WEIGHT, EARLIEST_TIME, SECONDS_AHEAD = (
    limits.WEIGHT,
    limits.EARLIEST_TIME,
    limits.SECONDS_AHEAD,
)
DAY = 86_400.0
NOT_AHEAD = time.time() + SECONDS_AHEAD  # a time before this needs no look at the clock
ZERO = array("d", [0.0])
NUMBER_TYPES: set[type] = set()  # numpy's, as they are met
BOOL_TYPES: set[type] = set()
KEYWORDS: dict[str, str] = {}  # as written, to as counted: the same few come again and again


# Arguments


def unwrapped(value: Any) -> Any:
    """The Python value inside a numpy scalar or a 0-d tensor. A masked one has none."""
    if getattr(value, "ndim", None) != 0:
        return value
    if isinstance(value, numbers.Real) and value.dtype.kind in "fiu":  # type: ignore[attr-defined]
        NUMBER_TYPES.add(type(value))
    elif type(value).__module__ == "numpy" and type(value).__name__ == "bool":
        BOOL_TYPES.add(type(value))
    return None if getattr(value, "mask", False) else value.item()


def number(value: Any, name: str) -> float:
    if type(value) in NUMBER_TYPES or (type(value) is int and (value == 0 or value == 1)):
        return float(value)
    plain = unwrapped(value)
    if isinstance(plain, (float, numbers.Number)) and not isinstance(plain, (bool, complex)):
        try:
            return float(plain)  # type: ignore[arg-type]
        except OverflowError:
            return math.inf
    raise BadValueError(f"{name} must be a number, not {shown(value)}")


def is_probability(p: float) -> bool:
    """A little past either end is rounding, as float32 sums and exponentials leave it."""
    return (p >= -1e-6) & (p <= 1.0001)


def clamped(p: float) -> float:
    """Whatever comes in, NaN too, is in [0, 1] after this, and is not a negative zero."""
    return (p if p < 1.0 else 1.0) if p > 0.0 else 0.0


def is_outcome(y: float) -> bool:
    return (y * (1.0 - y) == 0.0) | (y == 0.5)  # no branch, as outcomes defy prediction


def probability(value: Any, name: str) -> float:
    p = value if isinstance(value, float) else number(value, name)
    if is_probability(p):
        return float(clamped(p))
    kind = BadValueError if p != p else OutOfRangeError
    raise kind(f"{name} must be a probability from 0 to 1, not {shown(value)}")


def outcome(value: Any, name: str) -> float:
    if isinstance(value, bool):
        return 1.0 * (value is True)
    if type(value) in BOOL_TYPES:
        return 1.0 * bool(value)
    if type(value) in NUMBER_TYPES and is_outcome(y := float(value)):
        return y
    plain = value if type(value) is int or type(value) is float else unwrapped(value)
    if plain is not None and not isinstance(plain, str):
        y = plain if isinstance(plain, (float, bool)) else number(plain, name)
        if is_outcome(y):
            return float(y)
    raise BadValueError(f"{name} must be true, false, 1, 0 or 0.5 for a tie, not {shown(value)}")


def flag(value: Any, name: str) -> bool:
    if isinstance(value, bool):
        return value is True
    if type(value) in BOOL_TYPES:
        return bool(value)
    plain = value if type(value) is int else unwrapped(value)
    if isinstance(plain, (int, float)) and (plain == 0 or plain == 1):
        return bool(plain)
    raise BadValueError(f"{name} must be true or false, not {shown(value)}")


def weight(value: Any, name: str) -> float:
    amount = value if isinstance(value, float) else number(value, name)
    if 0.0 <= amount <= MOST_WEIGHT:
        return float(amount)
    raise BadValueError(f"{name} must be a finite weight of 0 or more, not {shown(value)}")


def moment(value: Any, name: str) -> float:
    """A datetime or epoch seconds, as the latter. None, for no time, is NaN."""
    if value is None:
        return NAN
    if isinstance(value, float):
        seconds = value
    elif isinstance(value, datetime) and value == value:
        seconds = (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    elif getattr(getattr(value, "dtype", None), "kind", "") == "M":
        seconds = float(value.astype("datetime64[us]").astype("int64")) / 1e6
    else:
        seconds = number(value, name)
    if not seconds > EARLIEST_TIME:
        raise BadValueError(f"{name} must be a date or epoch seconds, not {shown(value)}")
    if seconds > NOT_AHEAD and seconds > time.time() + SECONDS_AHEAD:
        raise BadValueError(
            f"{name} is {shown(value)}, over a day ahead of the clock; a number must be in seconds"
        )
    return float(seconds)


def duration(value: Any, name: str) -> timedelta:
    if isinstance(value, timedelta) and 1e-3 <= value.total_seconds() <= 36_500 * DAY:
        return timedelta(seconds=value.total_seconds())
    raise BadValueError(f"{name} must be a timedelta from 1 ms to 100 years, not {shown(value)}")


def whole_number(value: Any, name: str, lowest: int, highest: int) -> int:
    plain = value
    if type(plain) is not int:
        plain = unwrapped(value)
        if isinstance(plain, float) and plain.is_integer():
            plain = int(plain)
    if type(plain) is int and lowest <= plain <= highest:
        return plain
    raise BadValueError(
        f"{name} must be a whole number from {lowest:,} to {highest:,}, not {shown(value)}"
    )


def error_level(value: Any) -> float:
    alpha = number(value, "alpha")
    if not 1e-100 <= alpha < 1.0:
        raise BadValueError(f"alpha must lie between 0 and 1, not {shown(value)}")
    return alpha


def window_size(value: Any) -> int | timedelta | None:
    if isinstance(value, timedelta):
        return duration(value, "window")
    return None if value is None else whole_number(value, "window", 1, limits.WINDOW)


def savable(text: str) -> str:
    """`text` with any lone surrogate spelled out, since UTF-8 cannot hold one."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def normalised(text: str) -> str:
    return savable(unicodedata.normalize("NFKC", text).strip())


def keyword(value: Any, name: str) -> str:
    """A provenance or an error type, in the one spelling under which it is counted."""
    if not isinstance(value, str):
        raise BadValueError(f"{name} must be text, not {shown(value)}")
    return normalised(normalised(value).lower())


def identifier(value: Any, name: str, uuid_as: Any = str) -> Any:
    """An id or a group's key in plain types. A UUID is its text, or what `uuid_as` makes of it."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        return savable(value if type(value) is str else str.__str__(value))
    if isinstance(value, tuple):
        return tuple([identifier(part, name, uuid_as) for part in value])
    plain = unwrapped(value)
    if isinstance(plain, (int, float)) and not isinstance(plain, bool) and plain % 1 == 0:
        return int(plain)
    from uuid import UUID

    if isinstance(plain, UUID):
        return plain if uuid_as is None else uuid_as(plain)
    raise BadValueError(
        f"{name} must be text, a whole number, a UUID or a tuple of those, not {shown(value)}"
    )


# Columns


PROBABILITIES, OUTCOMES, FLAGS, WEIGHTS, MOMENTS = 0, 1, 2, 3, 4


def checked(column: list[Any], name: str, kind: int, first_row: int = 0) -> "array[float]":
    """Python values of one kind as numbers, or an error that names the first bad row."""
    store = zeros(len(column))
    out = doubles(store)
    row = 0
    try:
        for row in range(len(column)):
            value = column[row]
            if kind == PROBABILITIES:
                out[row] = probability(value, name)
            elif kind == OUTCOMES:
                out[row] = outcome(value, name)
            elif kind == MOMENTS:
                out[row] = moment(NAN if value is None else value, name)
            else:
                out[row] = weight(value, name) if kind == WEIGHTS else flag(value, name)
    except BadValueError as error:
        raise type(error)(f"row {first_row + row}: {error}") from None
    return store


def first_bad_row(y_column: Any, p_column: Any) -> int:
    """The first row that is not an outcome and a probability, or -1. It clamps the latter."""
    ys, ps, rows = doubles(y_column), doubles(p_column), min(len(y_column), len(p_column))
    bad = -1
    with cython.nogil:
        for row in range(rows):
            if not (0.0 < ps[row] <= 1.0 and ys[row] * (1.0 - ys[row]) == 0.0):
                if not (is_probability(ps[row]) and is_outcome(ys[row])):
                    bad = row
                    break
                ps[row] = clamped(ps[row])
    return bad


def zeros(size: int) -> "array[float]":
    return ZERO * size


def doubles(buffer: Any) -> Any:
    """Compiled, a bare pointer: the caller keeps `buffer` alive, and its indexes in bounds."""
    if cython.compiled:
        view = cython.declare(Py_buffer)  # type: ignore[name-defined]  # noqa: F821
        PyObject_GetBuffer(buffer, cython.address(view), 0)  # type: ignore[name-defined]  # noqa: F821
        PyBuffer_Release(cython.address(view))  # type: ignore[name-defined]  # noqa: F821
        return cython.cast(cython.p_double, view.buf)
    else:  # noqa: RET505 - so that the compiler drops it
        return memoryview(buffer).cast("B").cast("d") if len(buffer) else memoryview(b"")


# Cells


def cell_in(row: Any, slot: Any) -> Any:
    """`slot` is a struct's descriptor. Compiled, this reads it as the interpreter itself does."""
    if cython.compiled:
        offset = cython.cast("PyMemberDescrObject *", slot).d_member.offset
        start = cython.cast("char *", cython.cast("void *", row))
        return cython.cast(object, cython.cast("void **", start + offset)[0])
    else:  # noqa: RET505 - so that the compiler drops it
        return slot.__get__(row)


def cell_number(cell: Any, field: str) -> float:
    if isinstance(cell, float):
        return cell
    if cell is None or cell is ABSENT:
        return NAN
    if not isinstance(cell, str):
        return number(cell, field)
    text = cell.strip() if cell.isascii() else normalised(cell)
    if text.lower() in BLANK_WORDS:
        return NAN
    if "_" not in text:  # Python's float() would read 0_5 as 5
        try:
            return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            pass
    raise BadValueError(f"{field} must be a number, not {shown(cell)}")


def cell_probability(cell: Any, field: str, scale: str | None) -> float:
    if isinstance(cell, str) and cell.rstrip().endswith("%"):
        if scale is not None and scale != "percent":
            raise BadValueError(f"{field} is {shown(cell)}, a percentage, but --scale is {scale}")
        scale = "percent"
        p = cell_number(cell.rstrip()[:-1], field)
    else:
        p = cell_number(cell, field)
    if scale is not None:
        p = unscaled(p, scale)
    if is_probability(p):
        return float(clamped(p))
    if p != p:
        return NAN
    if scale is not None:
        raise OutOfRangeError(f"{field} is {shown(cell)}, which is out of range as a {scale}")
    raise OutOfRangeError(
        f"{field} is {shown(cell)}, outside [0, 1]; if it is a percentage, a logit or a "
        "log-probability, say so with --scale"
    )


def unscaled(written: float, scale: str) -> float:
    if scale == "percent":
        return written / 100.0
    if scale == "logprob":
        return math.inf if written > 1.0 else math.exp(written)
    odds = math.exp(-abs(written))
    return (1.0 if written >= 0.0 else odds) / (1.0 + odds)


def cell_truth(cell: Any) -> float:
    """A cell that should say yes or no, as a number. Infinity if it is not even a number."""
    if isinstance(cell, bool):
        return 1.0 * (cell is True)
    if isinstance(cell, str):
        known = TRUTH_WORDS.get(cell)
        if known is None:
            known = TRUTH_WORDS.get(cell.strip().lower())
        if known is not None:
            return known
    try:
        return cell_number(cell, "")
    except BadValueError:
        return float(cell) if unwrapped(cell) is True or unwrapped(cell) is False else math.inf


def cell_outcome(cell: Any, field: str, labels: Any) -> float:
    """`labels` gives the meanings that the user has stated, if there are any."""
    y = cell_truth(cell) if labels is None else labels.meaning(cell)
    if is_outcome(y) or y != y:
        return y
    raise bad_outcome(cell, f"{field} must be true, false, 1, 0 or 0.5 for a tie")


def cell_label(cell: Any, field: str, labels: Any) -> bool | None:
    """A step's label or a final grade."""
    if labels is None and (cell is None or isinstance(cell, bool)):
        return cell
    y = cell_truth(cell) if labels is None else labels.meaning(cell)
    if y * (1.0 - y) == 0.0 or y != y:
        return None if y != y else y == 1.0
    raise bad_outcome(cell, f"{field} must be true or false")


def bad_outcome(cell: Any, rule: str) -> BadOutcomeError:
    return BadOutcomeError(f"{rule}, not {shown(cell)}", shown(cell))


def cell_flag(cell: Any, field: str) -> bool:
    y = cell_truth(cell)
    return y == 1.0 if y * (1.0 - y) == 0.0 or y != y else flag(cell, field)


def cell_weight(cell: Any, field: str) -> float:
    amount = cell_number(cell, field)
    return weight(amount if amount == amount else None, field)


def cell_moment(cell: Any, field: str) -> float:
    if type(cell) is not str and isinstance(cell, date) and not isinstance(cell, datetime):
        cell = cell.isoformat()
    if isinstance(cell, str):
        text = cell.strip().upper()
        try:
            is_date = "T" in text or "-" in text[1:]
            cell = datetime.fromisoformat(text) if is_date else float(text)
        except ValueError:
            rule = f"{field} must be an ISO 8601 time or epoch seconds"
            raise BadValueError(f"{rule}, not {shown(cell)}") from None
    if cell is None:
        raise BadValueError(f"{field} is blank, so the record has no time")
    return moment(cell, field)


def cell_count(cell: Any, field: str) -> int | None:
    if type(cell) is int:
        return whole_number(cell, field, 0, MOST_WHOLE)
    if isinstance(cell, str) and cell.strip()[-4:-3] in (",", "."):
        raise BadValueError(
            f"{field} is {shown(cell)}, where the mark could be for thousands or for decimals"
        )
    whole = cell_number(cell, field)
    return None if whole != whole else whole_number(whole, field, 0, MOST_WHOLE)


def cell_name(cell: Any, field: str) -> str | None:
    """A group's value as text, so that 2010 is the same group in JSON and in CSV."""
    if isinstance(cell, str):
        return normalised(cell) or None
    if cell is None or cell is ABSENT or cell != cell:
        return None
    if isinstance(cell, (list, dict)):
        raise BadValueError(f"{field} must be a single value, not {shown(cell)}")
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def cell_keyword(cell: Any, field: str) -> str | None:
    known = KEYWORDS.get(cell) if type(cell) is str else None
    if known is None and (text := cell_name(cell, field)) is not None and text not in BLANKS:
        known = keyword(text, field)
        if type(cell) is str and len(cell) < 100 and len(KEYWORDS) < 2 * limits.NAMES:
            KEYWORDS[cell] = known
    return known


def cell_id(cell: Any) -> Any:
    if type(cell) is int:
        return cell
    if cell is ABSENT:
        raise MissingFieldError("id")
    if isinstance(cell, str) and not (cell := cell.strip()):
        raise BadValueError("the id is blank")
    return identifier(cell, "id")


def cell_nested(cell: Any) -> Any:
    """A list or an object that a table holds as JSON, or as Python prints it. Else the cell."""
    if cell is ABSENT or cell is None:
        return cell
    if not isinstance(cell, str):
        return cell.tolist() if getattr(cell, "ndim", 0) else cell
    if cell.lstrip().startswith(("[", "{")):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            from stepprobe_stream.core.printed import parsed

            return parsed(cell)
    return None if cell.strip() in BLANKS else cell
