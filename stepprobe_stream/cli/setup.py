"""From the arguments to what a reading command needs: an empty accumulator, options and inputs."""

import glob
import os
from operator import attrgetter
from typing import Any

from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.core import values
from stepprobe_stream.core.errors import InputError, UsageError
from stepprobe_stream.groups import GroupBy
from stepprobe_stream.kinds import KINDS, imported
from stepprobe_stream.reading.inputs import Input, has_harness_samples
from stepprobe_stream.reading.options import FILE, TAGS, UNKNOWN, Options

SETTINGS = ("bins", "binning", "window", "alpha", "patience", "expire_after", "samples")
ONE_LOOK = ": its intervals hold only for one look at finished data"
CLASHES = [
    *[
        ("fixed_sample", watching, ONE_LOOK)
        for watching in ("every", "interval", "follow", "prometheus")
    ],
    ("weight", "fail_on", ": no alarm holds under weights"),
    ("baseline", "fp16_accuracy", ""),
    ("baseline", "fp16_ffs", ""),
    ("jobs", "scheduler", ""),
    ("follow", "scheduler", ""),
    ("follow", "tee", ""),
    ("json", "table", ""),
]


def is_by_file(options: Arguments) -> bool:
    return options.diagnosis is not None or options.output is not None


def empty_accumulator(options: Arguments, reading: Options) -> Any:
    given = {name: getattr(options, name) for name in SETTINGS}
    given["drift"] = options.drift or "drift" in (options.fail_on or ())
    given["names"] = (
        options.p if options.command == "compare" and len(options.p or ()) == 2 else None
    )
    [kind] = [kind for kind in KINDS.values() if kind.command == options.command]
    template = imported(kind.accumulator)(**{name: value for name, value in given.items() if value})
    by = list(options.by or (TAGS if options.command == "traces" else ()))
    reads_harness = options.command == "traces" or (
        options.command == "multiclass" and not options.p
    )
    if reads_harness and "filter" not in by and has_harness_samples(options.files, reading):
        by.insert(0, "filter")
    by = list(dict.fromkeys([FILE, *by] if is_by_file(options) else by))
    return GroupBy(template, by) if by else template


def check_together(options: Arguments) -> None:
    for first, second, cause in CLASHES:
        if all(
            value is not None and value is not False for value in attrgetter(first, second)(options)
        ):
            raise UsageError(f"--{first} cannot go with --{second}{cause}".replace("_", "-"))
    for path in options.files if options.follow else ():
        if path == "-" or (
            os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
        ):
            raise UsageError(
                "--follow needs files or folders; a pipe is read until it ends without it"
            )
    judges = options.command == "traces" and "regression" in (options.fail_on or ())
    if options.baseline is None and (options.margin is not None or judges):
        raise UsageError("--margin and --fail-on regression need --baseline")


def reading_options(options: Arguments) -> Options:
    options.model, options.quant = (
        None if tag is None else values.cell_name(tag, "") or UNKNOWN
        for tag in (options.model, options.quant)
    )
    tags = zip(TAGS, [options.model, options.quant], strict=True)
    own = [(options.state, ""), (options.plot, ""), (options.output, f"{os.sep}*_metrics.json")]
    named = {name: getattr(options, name, None) for name in Options.__struct_fields__}
    given: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in named.items() if v
    }
    if isinstance(options.outcome, str):
        given["outcome"] = (options.outcome,)
    home = os.path.dirname(os.path.realpath(options.state)) if options.state else None
    return Options(
        **given | {"jobs": options.jobs},
        overrides={tag: value for tag, value in tags if value is not None},
        by_file=is_by_file(options),
        pairs=options.baseline is not None,
        home=home or (os.getcwd() if options.follow else None),
        own_files=tuple(glob.escape(os.path.realpath(path)) + rest for path, rest in own if path),
    )


def chosen_inputs(options: Arguments) -> list[str | Input]:
    if options.diagnosis is None:
        return list(options.files)
    names = sorted(glob.glob("*.jsonl", root_dir=options.diagnosis))
    if not names:
        raise InputError(f"--diagnosis {options.diagnosis}: no *.jsonl file is there")
    return [
        *[Input(os.path.join(options.diagnosis, name), name, name) for name in names],
        *options.files,
    ]
