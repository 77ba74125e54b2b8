"""Builds the fast msgspec decoder for a stream from what its records have shown.

The decoder refuses any other key. That sends the record down the general path, which then
teaches its keys here. So a field that a stream never uses costs nothing, and none is overlooked.
The values of a category are learned alike, which spares each record a new string.
"""

from typing import Any, Literal

import msgspec

from stepprobe_stream.core.fields import DecodedStep, Route, routes_to
from stepprobe_stream.core.values import ABSENT
from stepprobe_stream.reading.formats.batch import Schema

MOST_KEYS = 200
MOST_VALUES = 6


class KnownKeys:
    """Keys seen so far, of which at most one answers to each of `names`."""

    def __init__(self, names: tuple[str, ...], allows_paths: bool) -> None:
        self.allows_paths = allows_paths
        self.keys: dict[str, None] = {}
        self.routes: dict[str, Route | None] = dict.fromkeys(names)

    def learn(self, record: dict[str, Any]) -> bool:
        """True if a key was new."""
        new = [key for key in record if key not in self.keys and _is_plain(key)]
        return sum(map(self._add, new[: MOST_KEYS - len(self.keys)])) > 0

    def _add(self, key: str) -> bool:
        found = {name: routes[0] for name in self.routes if (routes := routes_to(name, [key]))}
        if not self.allows_paths and any(path for _, path in found.values()):
            return False
        for rival in {route[0] for name in found if (route := self.routes[name])}:
            del self.keys[rival]
            self.routes = {n: r if r and r[0] != rival else None for n, r in self.routes.items()}
        self.keys[key] = None
        self.routes.update(found)
        return True

    def key_of(self, name: str) -> str | None:
        """The key that holds the field itself, rather than an object around it."""
        route = self.routes.get(name)
        return route[0] if route and not route[1] else None

    def struct(self, used: dict[str, tuple[str, Any]], base: type = msgspec.Struct) -> Any:
        """`used` maps a key to its attribute and type. Those come first; the rest stay unparsed."""
        skipped = [key for key in self.keys if key not in used]
        fields = used | {key: (f"skip{at}", msgspec.Raw) for at, key in enumerate(skipped)}
        return msgspec.defstruct(
            "Record",
            [(attribute, kind, ABSENT) for attribute, kind in fields.values()],
            rename={attribute: key for key, (attribute, _) in fields.items()},
            bases=(base,),
            forbid_unknown_fields=True,
            gc=False,
        )


def _is_plain(text: str) -> bool:
    """msgspec takes no name that JSON would have to escape."""
    return text.isprintable() and '"' not in text and "\\" not in text


class Shape:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.top = KnownKeys(schema.names, allows_paths=True)
        self.step = KnownKeys(schema.step_names, allows_paths=False)
        self.values: dict[str, set[str]] = {name: set() for name in schema.categories}
        self.rebuild()

    def learn(self, record: dict[str, Any]) -> None:
        self.is_stale |= self.top.learn(record)
        steps = record.get(self.top.key_of("steps") or "")
        for step in steps if isinstance(steps, list) else ():
            if isinstance(step, dict):
                self.is_stale |= self.step.learn(step)
        for name in list(self.values):
            if (key := self.top.key_of(name)) in record:
                self._learn_value(name, record[key])

    def _learn_value(self, name: str, value: Any) -> None:
        known = self.values[name]
        if not (isinstance(value, str) and value in known):
            self.is_stale = True
            if isinstance(value, str) and _is_plain(value) and len(known) < MOST_VALUES:
                known.add(value)
            else:
                del self.values[name]

    def rebuild(self) -> None:
        kinds = {
            self.top.key_of(name): Literal[*known] for name, known in self.values.items() if known
        }
        routes = [self.top.routes[name] for name in self.schema.names]
        steps = self.top.key_of("steps")
        if (
            self.schema.step_names
            and [route[0] for route in routes if route].count(steps or "") == 1
        ):
            kinds[steps] = self._steps_type()
        used = {
            route[0]: (f"field{at}", kinds.get(route[0], Any))
            for at, route in enumerate(routes)
            if route
        }
        record = self.top.struct(used)
        self.decoder = msgspec.json.Decoder(record)
        self.blank = record()
        # For each wanted field: its slot in the struct and the path from there, if there is one.
        self.getters = [
            route and (getattr(record, used[route[0]][0]), route[1]) for route in routes
        ]
        self.is_stale = False

    def _steps_type(self) -> Any:
        keys = [self.step.key_of(name) or name for name in self.schema.step_names]
        if len(set(keys)) < len(keys) or not all(map(_is_plain, keys)):
            return Any
        named = zip(keys, DecodedStep.__struct_fields__, strict=True)
        step = self.step.struct({key: (name, Any) for key, name in named}, DecodedStep)
        return list[step | str | bool | int | None] | None  # type: ignore[valid-type]
