"""The commands and their options."""

import argparse
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from stepprobe_stream import __version__
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import UsageError
from stepprobe_stream.core.order import COMPILED
from stepprobe_stream.kinds import KINDS
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.options import text_encoding

COMMANDS = {kind.command: kind.purpose for kind in KINDS.values()} | {
    "report": "print one report from saved states",
    "demo": "run a simulated duel loop and simulated traces",
}
EPILOG = (
    "exit status: 0 all read, 1 some records rejected, 2 wrong usage or unreadable input, "
    "3 --fail-on fired, 129, 130 or 143 interrupted, 141 stdout closed"
)


class Arguments(argparse.Namespace):
    """An option that a command does not have counts as not given."""

    files = save = p = scale = outcome = check = provenance = by = None  # type: Any
    format = encoding = strict = state = jobs = scheduler = None  # type: Any
    alpha = bins = window = drift = fail_on = max_depth = baseline = None  # type: Any
    json = plot = tensorboard = quiet = every = interval = tee = None  # type: Any
    diagnosis = output = fp16_accuracy = fp16_ffs = model = quant = None  # type: Any


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def parse(arguments: list[str]) -> Arguments:
    # A fixed width spares argparse an import of shutil on every run.
    layout = partial(argparse.HelpFormatter, width=88, max_help_position=30)
    parser = Parser(
        prog="stepprobe-stream",
        description="Live calibration scores for forecasts, and failure metrics for traces.",
        formatter_class=layout,
    )
    build = "compiled" if COMPILED else "plain Python"
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__} ({build})")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if not arguments or arguments[0] not in COMMANDS or arguments[0] == name:
            command = commands.add_parser(
                name, help=summary, description=summary, epilog=EPILOG, formatter_class=layout
            )
            _add_options(command, name)
    options, stray = parser.parse_known_args(arguments, Arguments())
    if any(word.startswith("-") and word != "-" for word in stray) or (
        stray and options.command == "demo"
    ):
        command.error(f"unrecognized arguments: {' '.join(stray)}")
    options.files = [*(options.files or []), *stray]  # files may stand between options
    return options


def _checked(convert: Callable[[str], Any], holds: Callable[[Any], bool], expected: str) -> Any:
    def check(text: str) -> Any:
        try:
            if holds(value := convert(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"must be {expected}, not {text!r}")

    return check


def _whole(most: int) -> Any:
    expected = "1 or more" if most == limits.WHOLE_NUMBER else f"from 1 to the limit of {most:,}"
    return _checked(int, lambda n: 1 <= n <= most, f"a whole number, {expected}")


def _add_options(command: argparse.ArgumentParser, name: str) -> None:
    if name == "demo":
        return
    if name == "report":
        command.add_argument("files", nargs="+", metavar="STATE", help="saved states to merge")
        command.add_argument("--save", metavar="NEW_FILE", help="keep the merge as a new state")
    else:
        command.add_argument(
            "files", nargs="*", metavar="FILE", help="files or folders; none, or -, reads stdin"
        )
        _add_field_options(command.add_argument_group("fields").add_argument, name)
        _add_reading_options(command.add_argument_group("reading").add_argument)
    _add_score_options(command.add_argument_group("scores").add_argument, name)
    _add_output_options(command.add_argument_group("output").add_argument, name)
    if name == "traces":
        _add_batch_options(
            command.add_argument_group("in place of StepProbe's script").add_argument
        )


def _add_field_options(add: Callable[..., Any], name: str) -> None:
    where = {
        "forecasts": "the probability (default p_a); a dotted path reaches into objects",
        "traces": "a step's probability of being right (default p)",
        "compare": "a probability; give it twice, for the first and the second forecaster",
    }
    add("--p", action="append", metavar="FIELD", help=where[name])
    add("--scale", choices=values.SCALES, help="how --p is written, if not from 0 to 1")
    if name != "traces":
        add("--outcome", metavar="FIELD", help="what happened (default chose_a)")
    if name == "forecasts":
        add("--check", metavar="FIELD", help="marks a random check (default random_check)")
        add("--provenance", metavar="FIELD", help="where a forecast came from (default provenance)")
    usual = " (default model and quantization)" if name == "traces" else ""
    add("--by", action="append", metavar="FIELD", help=f"a report per value; repeatable{usual}")


def _add_reading_options(add: Callable[..., Any]) -> None:
    encoding = _checked(text_encoding, bool, "a text encoding such as cp1252")
    add("--format", choices=FORMATS, help="where the content does not settle it")
    add("--encoding", type=encoding, default="utf-8", help="of the text (default utf-8)")
    add("--strict", action="store_true", help="stop at the first bad record")
    add("--state", metavar="FILE", help="go on from this state if it exists, and keep it saved")
    add(
        "--jobs",
        type=_whole(limits.JOBS),
        metavar="N",
        help="processes (default: all cores, if it pays)",
    )
    add("--scheduler", metavar="ADDRESS", help="share files among a Dask cluster's workers")


def _add_score_options(add: Callable[..., Any], name: str) -> None:
    alpha = _checked(lambda text: values.error_level(float(text)), bool, "between 0 and 1")
    add("--alpha", type=alpha, help="the chance that an interval ever misses (default 0.05)")
    if name in ("forecasts", "traces"):
        add("--bins", type=_whole(limits.BINS), metavar="N", help="reliability bins (default 5)")
        add("--window", type=_whole(limits.WINDOW), metavar="N", help="also score the last N")
    if name == "forecasts":
        add("--drift", action="store_true", help="watch for a miscalibration that begins late")
        add(
            "--fail-on",
            action="append",
            choices=("miscalibration", "drift"),
            help="stop with exit status 3 when this is found; repeatable",
        )
    if name in ("traces", "report"):
        add("--max-depth", type=_whole(limits.WHOLE_NUMBER), metavar="N", help="shorten the curves")
        add("--baseline", metavar="QUANT", help="take each model's deltas from this quantization")


def _add_output_options(add: Callable[..., Any], name: str) -> None:
    add("--json", action="store_true", help="JSON Lines in place of tables")
    add("--plot", metavar="FILE", help="a picture of the final report: .png, .svg or .pdf")
    add("--tensorboard", metavar="DIR", help="write scalars at each report")
    add("--quiet", action="store_true", help="no live view")
    if name != "report":
        seconds = _checked(float, lambda value: 0 < value < math.inf, "more than 0")
        add("--every", type=_whole(limits.WHOLE_NUMBER), metavar="N", help="report each N records")
        add("--interval", type=seconds, metavar="SECONDS", help="report this often while reading")
        add("--tee", action="store_true", help="copy the input to stdout; reports go to stderr")


def _add_batch_options(add: Callable[..., Any]) -> None:
    share = _checked(float, lambda value: 0 <= value <= 1, "from 0 to 1")
    depth = _checked(float, lambda value: 0 <= value <= limits.STEPS, "a depth from 0")
    add("--diagnosis", metavar="DIR", help="a row of the table for each *.jsonl here")
    add("--output", metavar="DIR", help="write [MODEL_][QUANT_]STEM_metrics.json for each input")
    add("--fp16-accuracy", type=share, metavar="SHARE", help="the baseline of accuracy_delta")
    add("--fp16-ffs", type=depth, metavar="DEPTH", help="the baseline of ffs_delta")
    add("--model", help="overrides the records' model")
    add("--quant", help="overrides the records' quantization")
