"""From the arguments to what a reading command needs: an empty accumulator, options and inputs."""

import glob
import os
from typing import Any

from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.core import values
from stepprobe_stream.core.errors import InputError, UsageError
from stepprobe_stream.groups import GroupBy
from stepprobe_stream.kinds import KINDS, imported
from stepprobe_stream.reading.inputs import Input
from stepprobe_stream.reading.options import FILE, TAGS, UNKNOWN, Options


def is_by_file(options: Arguments) -> bool:
    return options.diagnosis is not None or options.output is not None


def empty_accumulator(options: Arguments) -> Any:
    drift = options.drift or "drift" in (options.fail_on or ())
    given = {"bins": options.bins, "window": options.window, "drift": drift, "alpha": options.alpha}
    [kind] = [kind for kind in KINDS.values() if kind.command == options.command]
    template = imported(kind.accumulator)(**{name: value for name, value in given.items() if value})
    by = options.by or (TAGS if options.command == "traces" else ())
    by = list(dict.fromkeys([FILE, *by] if is_by_file(options) else by))
    return GroupBy(template, by) if by else template


def reading_options(options: Arguments) -> Options:
    if options.baseline is not None and (options.fp16_accuracy, options.fp16_ffs) != (None, None):
        raise UsageError("give --baseline or the --fp16 figures, not both")
    if options.jobs is not None and options.scheduler is not None:
        raise UsageError("give --jobs or --scheduler, not both")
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
    return Options(
        **given | {"jobs": options.jobs},
        overrides={tag: value for tag, value in tags if value is not None},
        by_file=is_by_file(options),
        home=options.state and os.path.dirname(os.path.realpath(options.state)),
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
