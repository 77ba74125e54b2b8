"""The report command: one report from saved states."""

import os
from contextlib import closing
from typing import Any

from stepprobe_stream.accumulator import load
from stepprobe_stream.cli.alarms import all_alarms, check_alarms_apply, unjudged
from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.cli.console import Console
from stepprobe_stream.cli.publisher import Publisher
from stepprobe_stream.cli.setup import check_together
from stepprobe_stream.cli.status import ALARM, FAILED, OK
from stepprobe_stream.core.errors import MergeError, StateError, UsageError
from stepprobe_stream.groups import members_of


def run(options: Arguments, console: Console) -> int:
    if options.save is not None and os.path.lexists(options.save):
        raise UsageError(f"--save {options.save}: this file exists, and is left alone")
    check_together(options)
    total = _merged(options.files, console)
    problems = []
    with closing(Publisher(options, console, total)) as publisher:
        if options.reset_alarms and options.save is None:
            raise UsageError("--reset-alarms needs --save here, since report changes no state")
        check_alarms_apply(publisher)
        if options.save is not None:
            try:
                total.save(options.save)
            except OSError as error:
                problems.append(f"{options.save}: not saved ({error.strerror or error})")
        problems += publisher.finish() + unjudged(publisher)
    alarms = list(all_alarms(publisher).values())
    for problem in problems + alarms:
        console.say(problem)
    return ALARM if alarms else FAILED if problems or publisher.has_failed else OK


def _merged(paths: list[str], console: Console) -> Any:
    total = None
    holders: dict[object, str] = {}
    for path in paths:
        state = load(path)
        marks: dict[object, str] = dict.fromkeys(
            [os.path.realpath(path), *state.ledger.origins], "are the same state, or share a past"
        )
        fields = str(sorted(((state.ledger.options or {}) | {"encoding": ""}).items()))
        for read in state.ledger.bookmarks:
            if (read.length or read.samples) and not read.is_passed_over:
                for sign in filter(None, [read.path, read.opening]):
                    marks[read.stamp[0], sign, fields] = f"have both read {read.path}"
        if len(paths) > 1 and any(getattr(each, "drift_at", None) for each in members_of(state)):
            console.say(f"{path}: its drift alarm had fired, and the merge resets it")
        for mark, overlap in marks.items():
            if mark in holders:
                raise StateError(
                    f"{holders[mark]} and {path} {overlap}, so records would count twice"
                )
            holders[mark] = path
        try:
            total = state if total is None else total.merge(state)
        except MergeError as error:
            raise StateError(f"{path}: {error}") from None
    return total
