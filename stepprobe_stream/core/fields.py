"""Finds the wanted fields among the keys of a record, or the columns of a table."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, listed, shown

Route = tuple[str, str]  # a key, and the dotted path that leads on from its value

MOST_PLANS = 1000


class DecodedStep(Struct, gc=False):
    """The base of the steps that the JSON decoder makes, whatever their keys are called."""

    index: Any = values.ABSENT
    is_correct: Any = values.ABSENT
    p: Any = values.ABSENT
    error_type: Any = values.ABSENT


def folded(name: str) -> str:
    return values.normalised(name).casefold().replace(" ", "_").replace("-", "_")


def routes_to(name: str, keys: Sequence[str]) -> list[Route]:
    """The best matches for `name`: as it is, else in another case, else as a dotted path."""
    head, rest = name, ""
    while head:
        matches = [key for key in keys if key == head]
        if not matches:
            loose = folded(head)
            matches = [key for key in keys if isinstance(key, str) and folded(key) == loose]
        if matches:
            return [(key, rest) for key in matches]
        head = head.rpartition(".")[0]
        rest = name[len(head) + 1 :]
    return []


def route_to(name: str, keys: Sequence[str]) -> Route | None:
    routes = routes_to(name, keys)
    if len(routes) > 1 and name == "id":  # common after a join, and only events would miss it
        return None
    if len(routes) > 1:
        rivals = listed([key for key, _ in routes])
        raise BadValueError(f"more than one field could be {shown(name)}: {rivals}")
    return routes[0] if routes else None


def dig(value: Any, path: str) -> Any:
    """Follow a dotted path through objects and lists, where * takes every item of a list."""
    if isinstance(value, dict):
        if path in value:
            return value[path]
        routes = routes_to(path, list(value))
        if len(routes) != 1:
            return values.ABSENT
        key, rest = routes[0]
    elif isinstance(value, list):
        position, _, rest = path.partition(".")
        if position == "*":
            return [dig(item, rest) for item in value] if rest else value
        if not position.isdecimal() or int(position) >= len(value):
            return values.ABSENT
        return dig(value[int(position)], rest) if rest else value[int(position)]
    elif (nested := values.cell_nested(value)) is not value:
        return dig(nested, path)
    else:
        return None if value is None else values.ABSENT
    return dig(value[key], rest) if rest else value[key]


class Plans(dict[tuple[str, ...], list[tuple[int, str, str]]]):
    """For a record's keys: the position, key and path of each of `names` that it has."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)

    def __missing__(self, keys: tuple[str, ...]) -> list[tuple[int, str, str]]:
        routes = enumerate([route_to(name, keys) for name in self.names])
        plan = [(at, route[0], route[1]) for at, route in routes if route is not None]
        if len(self) < MOST_PLANS:
            self[keys] = plan
        return plan


def names_in(record: Any) -> list[str]:
    """A record's keys, and those of its objects as dotted paths."""
    names: list[str] = []
    for key, value in record.items():
        is_object = isinstance(value, dict) and value
        names += [f"{key}.{inner}" for inner in value] if is_object else [key]
    return names
