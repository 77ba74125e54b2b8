"""From the paths that a user names to the inputs to read: folders opened, logs oldest first."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache

from msgspec import Struct

from stepprobe_stream.core.errors import InputError, listed
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.formats.chunks import COMPRESSED_ENDING
from stepprobe_stream.reading.options import Options
from stepprobe_stream.reading.source import STDIN, Source, Stamp, stamp_of

ENDINGS = tuple(ending for format in FORMATS.values() for ending in format.endings)
ROTATED = re.compile(r"(.+?)(?:\.(\d{1,5})|[-.](\d{4}-?\d\d-?\d\d(?:[-_T]?\d+)*))")
HARNESS_SAMPLES = r"samples_(.+?)(?:_\d{4}-\d\d-\d\dT[\d.-]+)?\.jsonl(?:\.\w+)?"


def harness_task(path: str) -> str | None:
    """The task that a log of lm-evaluation-harness is named after."""
    name = os.path.basename(path)
    match = name.startswith("samples_") and re.fullmatch(HARNESS_SAMPLES, name)
    return match[1] if match else None


class Input(Struct):
    path: str
    name: str  # in messages
    label: str  # as the group field `file`
    real_path: str = ""
    log: str = ""  # the real path of the log that it is, or was rotated from
    stamp: Stamp | None = None  # None for all but a regular file
    is_named: bool = True  # False for a sibling that only its log's name brought in
    is_closed: bool = False  # its writer has gone on to a later file
    aliases: list[str] = []  # real paths that hold the same file

    def partition(self) -> dict[str, str | None]:
        """The fields that its key=value folders give, and the task in a harness log's name."""
        task: dict[str, str | None] = {"task": name} if (name := harness_task(self.path)) else {}
        if "=" not in self.path:
            return task
        from urllib.parse import unquote

        pairs = [part.partition("=") for part in os.path.normpath(self.path).split(os.sep)[:-1]]
        return task | {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, sign, value in pairs
            if key and sign
        }


def rotation_of(path: str) -> tuple[str, tuple[int, str]]:
    """The log that a file belongs to by its name, and its rank there: the oldest is the lowest."""
    folder, name = os.path.split(path)
    name = COMPRESSED_ENDING.sub("", name)
    if match := ROTATED.fullmatch(name):
        return os.path.join(folder, match[1]), (-int(match[2]) - 1, "") if match[2] else (
            0,
            match[3],
        )
    return os.path.join(folder, name), (1, "")


def inputs_of(
    paths: Sequence[str | Input],
    options: Options,
    note: Callable[[str], None],
    known: set[Stamp],
    watched: set[str],
) -> list[Input]:
    """Each file once. One that the state has read as it is, is never a copy of a later one.

    `watched` gets the files and folders whose change could change the answer.
    """
    found: dict[str, Input] = {}
    for given in paths:
        for input in (
            [Input(given.path, given.name, given.label)]
            if isinstance(given, Input)
            else _named_by(given, options, note, watched)
        ):
            input.real_path = input.path if input.path == STDIN else os.path.realpath(input.path)
            if found.setdefault(input.real_path, input) is not input:
                note(f"{input.path} is named twice, and is read once")
    logs: dict[str, list[Input]] = {}
    for input in found.values():
        log = rotation_of(input.real_path)[0]
        is_log = log in found or input.label != input.path or _is_data(log)
        input.log = log if is_log else input.real_path
        logs.setdefault(input.log, []).append(input)
    siblings_in = cache(_siblings_in)
    inputs: dict[object, Input] = {}
    for log, members in logs.items():
        if options.home is not None and log in found and log != STDIN:
            folder = os.path.dirname(log)
            for path in siblings_in(folder).get(log, []):
                if path not in found and not _is_own(path, options):
                    name = os.path.join(os.path.dirname(found[log].name), os.path.basename(path))
                    members.append(Input(path, name, found[log].label, path, log, is_named=False))
        for identity, input in _distinct(members, options, note, known):
            if inputs.setdefault(identity, input) is not input:
                inputs[identity].aliases += [input.real_path, *input.aliases]
                note(f"{input.path} is the same file as {inputs[identity].path}, and is read once")
    for members in logs.values():
        watched.update(
            path for each in members for path in (each.path, os.path.dirname(each.real_path))
        )
    # While following, one that has only just appeared waits for the next look.
    return [input for input in inputs.values() if input.stamp or not options.follow]


def has_harness_samples(paths: Sequence[str], options: Options) -> bool:
    """Whether some of the files are lm-evaluation-harness's, by their name and first line."""
    for given in paths:
        with suppress(OSError, InputError):
            for input in _named_by(given, options, lambda _: None, set()):
                if harness_task(input.path) and os.path.isfile(input.path):
                    with Source(input.path, options.encoding) as source:
                        return b'"filtered_resps"' in next(source.head.lines(0), [b""])[0]
    return False


def _named_by(
    given: str, options: Options, note: Callable[[str], None], watched: set[str]
) -> list[Input]:
    if given == STDIN or not os.path.isdir(given):
        name = "stdin" if given == STDIN else given
        return [Input(given, name, name)]

    def fail(error: OSError) -> None:
        raise error

    data: list[str] = []
    others = []
    for parent, folders, names in os.walk(given, onerror=fail):
        others += [os.path.join(parent, name) for name in folders if name.startswith("_")]
        watched.add(parent)
        if any(map(harness_task, names)):
            names = [name for name in names if not fnmatchcase(name, "results_*.json")]
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        for path in [os.path.join(parent, name) for name in names if not name.startswith(".")]:
            is_data = _is_data(rotation_of(path)[0]) and os.path.basename(path)[0] != "_"
            if not _is_own(path, options):
                (data if is_data else others).append(path)
    if not (data or options.follow):
        raise InputError(f"{given}: no file here ends in {', '.join(ENDINGS)}, compressed or not")
    if others:
        names = sorted(os.path.relpath(path, given) for path in others)
        note(f"{given}: passed over {listed(names, 5)}; name a file to have it read")
    return [Input(path, path, given) for path in sorted(data)]


def _is_data(path: str) -> bool:
    return path.lower().endswith(ENDINGS)


def _is_own(path: str, options: Options) -> bool:
    real_path = options.own_files and os.path.realpath(path)
    return any(fnmatchcase(str(real_path), pattern) for pattern in options.own_files)


def _siblings_in(folder: str) -> dict[str, list[str]]:
    siblings: dict[str, list[str]] = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                siblings.setdefault(rotation_of(entry.path)[0], []).append(entry.path)
    return siblings


def _distinct(
    members: list[Input], options: Options, note: Callable[[str], None], known: set[Stamp]
) -> Iterator[tuple[object, Input]]:
    """The files of one log, oldest first, without the copies that a rotation has under way."""
    devices = {}
    for input in members:
        with suppress(OSError):  # opening it will say why
            if input.path != STDIN and stat.S_ISREG((status := os.stat(input.path)).st_mode):
                input.stamp, devices[input.real_path] = stamp_of(status), status.st_dev
    if options.follow and not any(os.path.lexists(input.path) for input in members):
        note(f"{members[0].name} is not there yet; waiting for it")
    if options.follow or (
        options.home is not None and devices
    ):  # a log is absent while it is rotated
        members = [input for input in members if input.stamp or os.path.lexists(input.path)]
    kept: list[Input] = []
    ranks = {input.real_path: rotation_of(input.real_path)[1] for input in members}
    for input in sorted(members, key=lambda each: (ranks[each.real_path], -len(each.real_path))):
        older = kept[-1] if kept and kept[-1].stamp and input.stamp else None
        is_twin = older is not None and ranks[older.real_path] == ranks[input.real_path]
        if (
            older
            and (is_twin or older.stamp not in known)
            and _begins(older, input, options.encoding)
        ):
            copy = kept.pop()
        elif older and is_twin and _begins(input, older, options.encoding):
            copy, input = input, kept.pop()
        else:
            kept.append(input)
            continue
        if copy.is_named:
            note(f"{copy.name} repeats {input.name}, and is read once")
        input.aliases += [copy.real_path, *copy.aliases]
        input.is_named |= copy.is_named
        kept.append(input)
    last_written = max(
        [at for at, each in enumerate(kept) if each.stamp and each.stamp[1]], default=0
    )
    for at, input in enumerate(kept):
        input.is_closed = at < last_written
        if input.is_closed and input.stamp and not input.stamp[1]:
            continue  # it may be a copy of the log that has only just been begun
        has_inode = input.stamp is not None and input.stamp[0]
        yield (devices[input.real_path], has_inode) if has_inode else input.real_path, input


def _begins(part: Input, whole: Input, encoding: str) -> bool:
    """Whether all the text of `part` is the start of `whole`'s."""
    with (
        suppress(OSError, InputError),
        Source(part.path, encoding) as first,
        Source(whole.path, encoding) as second,
    ):
        for chunk in first.chunks():
            if not second.head.has_at(0, chunk):
                return False
            del second.head.data[: len(chunk)]
        return bool(first.bytes_read) or rotation_of(part.path)[1] == rotation_of(whole.path)[1]
    return False
