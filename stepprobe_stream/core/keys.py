"""Report keys as users name them: `brier`, `paired.verdict`, `bins.0.observed`."""

from collections.abc import Iterator, Sequence
from types import UnionType
from typing import Any, get_args, get_origin

import msgspec

from stepprobe_stream.core.errors import BadValueError, listed, shown


def checked_keys(report: type, keys: str | Sequence[str], more: Sequence[str] = ()) -> list[str]:
    """The keys as a list, or an error with the near matches. `more` are allowed too."""
    chosen = [key.strip() for key in keys.split(",")] if isinstance(keys, str) else list(keys)
    for key in chosen:
        if key not in more and not (
            isinstance(key, str) and _leads_somewhere(report, key.split("."))
        ):
            from difflib import get_close_matches

            known = list(_keys_of(report))
            near = [name for name in known if name.endswith(f".{key}")] + get_close_matches(
                str(key), known, 4
            )
            advice = (
                f"did you mean {listed(list(dict.fromkeys(near)), 5)}?"
                if near
                else f"the keys are {listed(known)}"
            )
            raise BadValueError(f"the report has no key {shown(key)}; {advice}")
    return list(dict.fromkeys(chosen))


def value_at(value: Any, path: Sequence[str]) -> Any:
    """None where a part on the way is undefined, or a list is too short."""
    for at, part in enumerate(path):
        if isinstance(value, dict):
            return value.get(".".join(path[at:]))
        if isinstance(value, tuple) and part == "*":
            return tuple(value_at(item, path[at + 1 :]) for item in value)
        if isinstance(value, tuple):
            value = value[int(part)] if int(part) < len(value) else None
        else:
            value = getattr(value, part, None)
    return value


def _defined(kind: Any) -> Any:
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind


def _parts(kind: Any) -> dict[str, Any]:
    is_report = isinstance(kind, type) and issubclass(kind, msgspec.Struct)
    return (
        {each.name: _defined(each.type) for each in msgspec.structs.fields(kind)}
        if is_report
        else {}
    )


def _leads_somewhere(kind: Any, path: list[str]) -> bool:
    if not path or get_origin(kind) is dict:
        return True
    if get_origin(kind) is tuple:
        return (path[0].isdecimal() or path[0] == "*") and _leads_somewhere(
            get_args(kind)[0], path[1:]
        )
    return path[0] in (parts := _parts(kind)) and _leads_somewhere(parts[path[0]], path[1:])


def _keys_of(kind: Any) -> Iterator[str]:
    parts = _parts(kind)
    yield from parts
    yield from (f"{name}.{key}" for name, part in parts.items() for key in _keys_of(part))
