"""What a value means. Arguments in Python are checked strictly, and a record's cells leniently.

A cell that is missing comes back as NaN where it is a number, and otherwise as None.
"""

import json
import math
import numbers
import unicodedata
from array import array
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
KEYWORDS: dict[str, str] = {}  # as written, to as counted: the same few come again and again


# Arguments


def unwrapped(value: Any) -> Any:
    """The Python value inside a numpy scalar or a 0-d tensor. A masked one has none."""
    if getattr(value, "ndim", None) != 0:
        return value
    return None if getattr(value, "mask", False) else value.item()


def number(value: Any, name: str) -> float:
    if type(value) is int and (value == 0 or value == 1):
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
    plain = value if type(value) is int or type(value) is float else unwrapped(value)
    if plain is not None and not isinstance(plain, str):
        y = plain if isinstance(plain, (float, bool)) else number(plain, name)
        if is_outcome(y):
            return float(y)
    raise BadValueError(f"{name} must be true, false, 1, 0 or 0.5 for a tie, not {shown(value)}")


def flag(value: Any, name: str) -> bool:
    if isinstance(value, bool):
        return value is True
    plain = value if type(value) is int else unwrapped(value)
    if isinstance(plain, (int, float)) and (plain == 0 or plain == 1):
        return bool(plain)
    raise BadValueError(f"{name} must be true or false, not {shown(value)}")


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


def window_size(value: Any) -> int | None:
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


PROBABILITIES, OUTCOMES, FLAGS = 0, 1, 2


def checked(column: list[Any], name: str, kind: int, first_row: int = 0) -> "array[float]":
    """Python values of one kind as numbers, or an error that names the first bad row."""
    store = zeros(len(column))
    out = doubles(store)
    row = 0
    try:
        for row in range(len(column)):
            if kind == PROBABILITIES:
                out[row] = probability(column[row], name)
            else:
                out[row] = (
                    outcome(column[row], name) if kind == OUTCOMES else flag(column[row], name)
                )
    except BadValueError as error:
        raise type(error)(f"row {first_row + row}: {error}") from None
    return store


def first_bad_row(y_column: Any, p_column: Any) -> int:
    """The first row of two numeric columns that is not an outcome and a probability, or -1."""
    ys, ps, rows = doubles(y_column), doubles(p_column), min(len(y_column), len(p_column))
    bad = -1
    with cython.nogil:
        for row in range(rows):
            if not (is_probability(ps[row]) & is_outcome(ys[row])):
                bad = row
                break
    return bad


def zeros(size: int) -> "array[float]":
    return array("d", [0.0]) * size


def doubles(buffer: Any) -> Any:
    """Compiled, a bare pointer: the caller keeps `buffer` alive, and its indexes in bounds."""
    view = memoryview(buffer).cast("B").cast("d") if len(buffer) else memoryview(b"")
    if cython.compiled:
        return cython.cast(cython.p_double, PyMemoryView_GET_BUFFER(view).buf)  # type: ignore[name-defined]  # noqa: F821
    else:  # noqa: RET505 - so that the compiler drops it
        return view


# Cells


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


def cell_outcome(cell: Any, field: str) -> float:
    y = cell_truth(cell)
    if is_outcome(y) or y != y:
        return y
    raise bad_outcome(cell, f"{field} must be true, false, 1, 0 or 0.5 for a tie")


def cell_label(cell: Any, field: str) -> bool | None:
    """A step's label or a final grade."""
    if cell is None or isinstance(cell, bool):
        return cell
    y = cell_truth(cell)
    if y * (1.0 - y) == 0.0 or y != y:
        return None if y != y else y == 1.0
    raise bad_outcome(cell, f"{field} must be true or false")


def bad_outcome(cell: Any, rule: str) -> BadOutcomeError:
    return BadOutcomeError(f"{rule}, not {shown(cell)}", shown(cell))


def cell_flag(cell: Any, field: str) -> bool:
    y = cell_truth(cell)
    return y == 1.0 if y * (1.0 - y) == 0.0 or y != y else flag(cell, field)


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
    if not isinstance(cell, str):
        return cell.tolist() if getattr(cell, "ndim", 0) else cell
    if cell.lstrip().startswith(("[", "{")):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            from stepprobe_stream.core.printed import parsed

            return parsed(cell)
    return None if cell.strip() in BLANKS else cell
