"""The commands and their options."""

import argparse
import math
import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, NoReturn

from stepprobe_stream import __version__
from stepprobe_stream.cli.help import EPILOG, EXAMPLES, OVERVIEW
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import UsageError
from stepprobe_stream.core.order import COMPILED
from stepprobe_stream.kinds import KINDS
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.options import text_encoding

COMMANDS = {kind.command: kind.purpose for kind in KINDS.values() if kind.command} | {
    "report": "print one report from saved states",
    "demo": "see it all at work on simulated data",
}
UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
ALARMS = {"forecasts": ("miscalibration", "drift"), "traces": ("regression",)}
ALARMS |= {"multiclass": ALARMS["forecasts"], "report": (*ALARMS["forecasts"], "regression")}


class Arguments(argparse.Namespace):
    """An option that a command does not have counts as not given."""

    files = save = p = scale = outcome = check = provenance = by = None  # type: Any
    weight = time = classes = id = positive = negative = tie = skip = None  # type: Any
    format = encoding = strict = state = follow = jobs = scheduler = None  # type: Any
    alpha = bins = binning = window = drift = fail_on = max_depth = baseline = None  # type: Any
    patience = expire_after = reset_alarms = fixed_sample = samples = margin = None  # type: Any
    json = keys = table = plot = tensorboard = prometheus = quiet = every = interval = None  # type: Any
    tee = threshold = diagnosis = output = fp16_accuracy = fp16_ffs = model = quant = None  # type: Any


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def parse(arguments: list[str]) -> Arguments:
    # A fixed width spares argparse an import of shutil on every run.
    layout = partial(argparse.RawDescriptionHelpFormatter, width=96, max_help_position=28)
    parser = Parser(prog="stepprobe-stream", description=OVERVIEW, formatter_class=layout)
    build = "compiled" if COMPILED else "plain Python"
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__} ({build})")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if not arguments or arguments[0] not in COMMANDS or arguments[0] == name:
            takes = {"report": " STATE ... [options]", "demo": ""}.get(
                name, " [FILE ...] [options]"
            )
            command = commands.add_parser(
                name,
                help=summary,
                usage=f"%(prog)s{takes}",
                description=f"{summary[0].upper()}{summary[1:]}{EXAMPLES.get(name, '')}",
                epilog=EPILOG,
                formatter_class=layout,
            )
            if name != "demo":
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
        except (ValueError, OverflowError):
            pass
        raise argparse.ArgumentTypeError(f"must be {expected}, not {text!r}")

    return check


def _whole(most: int) -> Any:
    expected = "1 or more" if most == limits.WHOLE_NUMBER else f"from 1 to the limit of {most:,}"
    return _checked(int, lambda n: 1 <= n <= most, f"a whole number, {expected}")


def _duration(text: str) -> timedelta:
    if text[-1:] not in UNITS:
        raise ValueError
    return values.duration(timedelta(**{UNITS[text[-1]]: float(text[:-1])}), "a duration")


def _window(text: str) -> Any:
    is_count = text[-1:].isdigit()
    return (
        _whole(limits.WINDOW)
        if is_count
        else _checked(_duration, bool, "a count, or a duration such as 15m")
    )(text)


def _bins(text: str) -> Any:
    edges = _checked(lambda text: list(map(float, text.split(","))), bool, "edges such as 0,0.1,1")
    return (edges if "," in text else _whole(limits.BINS))(text)


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    return re.sub(r"^\[(.*)]$", r"\1", host) or "127.0.0.1", int(port)


def _add_options(command: argparse.ArgumentParser, name: str) -> None:
    """Each option names its group and the commands that have it: r for report, or the initial."""
    titles = ["fields", "scores", "reading", "output", "in place of StepProbe's script"]
    usual = command
    (fields, scores, reading, output, batch) = map(command.add_argument_group, titles)
    if name == "report":
        usual.add_argument("files", nargs="+", metavar="STATE", help="saved states to merge")
    else:
        usual.add_argument(
            "files", nargs="*", metavar="FILE", help="files or folders; none, or -, reads stdin"
        )

    def add(group: Any, commands: str, flag: str, value: str, words: str, **more: Any) -> None:
        """`value` is its name in the help, with ... after it if it is repeatable."""
        if name[0] in commands:
            action = "append" if value.endswith("...") else "store" if value else "store_true"
            named = {"metavar": value.removesuffix("...")} if value else {}
            group.add_argument(flag, action=action, help=words, **named, **more)

    many = _whole(limits.WHOLE_NUMBER)
    share = _checked(float, lambda value: 0 <= value <= 1, "from 0 to 1")
    # fmt: off
    add(usual, "f", "--p", "FIELD...", "the probability (default p_a); a.b reaches into objects")
    add(usual, "m", "--p", "FIELD...",
        "a list or an object (default probabilities); or repeat it for each class")
    add(usual, "c", "--p", "FIELD...", "a probability; give it twice, once for each forecaster")
    add(usual, "fc", "--outcome", "FIELD", "what happened (default chose_a)")
    add(usual, "m", "--outcome", "FIELD...",
        "the class that happened (default label); or repeat it for each class")
    add(usual, "t", "--outcome", "FIELD",
        "whether the final answer was right (default is_correct_final)")
    add(usual, "fmc", "--by", "FIELD...", "a report for each value, or for each file; repeatable")
    add(usual, "t", "--by", "FIELD...", "a report for each value (default model and quantization)")
    add(usual, "tr", "--baseline", "VALUE",
        "compare every other group with this quantization or --by value")
    add(usual, "t", "--id", "FIELD...",
        "the problem that a trace is of (default problem_id); repeatable")
    add(usual, "fmtr", "--fail-on", "ALARM...",
        f"stop with status 3 on {' or '.join(ALARMS.get(name, ()))}", choices=ALARMS.get(name))
    add(usual, "fmtcr", "--json", "", "JSON Lines in place of tables")
    add(usual, "fmtcr", "--plot", "FILE", "a picture of the final report: .png, .svg or .pdf")
    add(usual, "fmtc", "--state", "FILE", "go on from this state if it exists, and keep it saved")
    add(usual, "r", "--save", "NEW_FILE", "keep the merge as a new state")

    add(fields, "t", "--p", "FIELD...",
        "a step's probability of being right, or a list of them (default p)")
    add(fields, "fmtc", "--scale", "SCALE",
        "how --p is written: percent, logit or logprob", choices=values.SCALES)
    add(fields, "m", "--classes", "A,B,C",
        "the names of the classes, in order", type=lambda text: text.split(","))
    add(fields, "ftc", "--positive", "VALUE...", "how a win, or a right step or answer, is written")
    add(fields, "ftc", "--negative", "VALUE...", "how a loss, or a wrong one, is written")
    add(fields, "fc", "--tie", "VALUE...", "how a tie is written")
    add(fields, "ftc", "--skip", "VALUE...", "how no outcome or label is written")
    add(fields, "fm", "--weight", "FIELD", "a weight; weighted scores have no intervals or verdict")
    add(fields, "fmtc", "--time", "FIELD", "a record's time: ISO 8601 or epoch seconds")
    add(fields, "f", "--check", "FIELD", "marks a random check (default random_check)")
    add(fields, "f", "--provenance", "FIELD", "where a forecast came from (default provenance)")

    alpha = _checked(lambda text: values.error_level(float(text)), bool, "between 0 and 1")
    add(scores, "fmtcr", "--alpha", "A",
        "the chance that an interval ever misses (default 0.05)", type=alpha)
    add(scores, "fmtcr", "--fixed-sample", "", "narrower intervals, for one look at finished data")
    add(scores, "fmt", "--bins", "N",
        "reliability bins (default 5), or their edges: 0,0.01,0.1,1", type=_bins)
    add(scores, "fmt", "--binning", "STYLE",
        "uniform, quantile or log", choices=("uniform", "quantile", "log"))
    add(scores, "fmt", "--window", "SIZE",
        "also score the last N records, or the last 90s, 15m, 1h or 7d", type=_window)
    add(scores, "fm", "--drift", "", "watch for a miscalibration that begins late")
    add(scores, "fmr", "--reset-alarms", "", "start the evidence afresh, as after a fix")
    add(scores, "fmc", "--patience", "N",
        "how many forecasts an unanswered one holds up (default 200)",
        type=_whole(limits.IN_FLIGHT))
    add(scores, "fmtc", "--expire-after", "TIME",
        "drop what is unanswered or idle this long, such as 2d",
        type=_checked(_duration, bool, "a duration such as 2d"))
    add(scores, "t", "--samples", "K",
        "traces of each problem; adds pass@k", type=_whole(limits.SAMPLES))
    add(scores, "tr", "--margin", "M", "runs within this difference are equivalent", type=share)
    add(scores, "tr", "--threshold", "T",
        "a step whose p is under this is flagged (default 0.5)", type=share)
    add(scores, "tr", "--max-depth", "N", "shorten the curves", type=many)

    encoding = _checked(text_encoding, bool, "a text encoding such as cp1252")
    add(reading, "fmtc", "--follow", "", "keep reading files as they grow, rotate and appear")
    add(reading, "fmtc", "--format", "NAME",
        f"if the content does not settle it: {', '.join(FORMATS)}", choices=FORMATS)
    add(reading, "fmtc", "--encoding", "NAME", "of the text (default utf-8)", type=encoding)
    add(reading, "fmtc", "--strict", "", "stop at the first bad record")
    add(reading, "fmtc", "--jobs", "N",
        "processes (default: all cores, if it pays)", type=_whole(limits.JOBS))
    add(reading, "fmtc", "--scheduler", "ADDRESS", "share files among a Dask cluster's workers")

    seconds = _checked(float, lambda value: 0 < value < math.inf, "more than 0")
    address = _checked(_address, lambda address: 0 < address[1] < 65536, "a port, or HOST:PORT")
    add(output, "fmtcr", "--keys", "A,B", "compute and print only these report keys")
    add(output, "fmtcr", "--table", "STYLE",
        "a row for each group: markdown, csv or latex", choices=("markdown", "csv", "latex"))
    add(output, "fmtc", "--every", "N", "also report after each N records", type=many)
    add(output, "fmtc", "--interval", "SECONDS", "also report this often", type=seconds)
    add(output, "fmtc", "--prometheus", "[HOST:]PORT",
        "serve /metrics, on 127.0.0.1 unless told", type=address)
    add(output, "fmtcr", "--tensorboard", "DIR", "write scalars at each report")
    add(output, "fmtc", "--tee", "", "copy the input to stdout; reports go to stderr")
    add(output, "fmtcr", "--quiet", "", "no live view")

    depth = _checked(float, lambda value: 0 <= value <= limits.STEPS, "a depth from 0")
    add(batch, "t", "--diagnosis", "DIR", "a row of the table for each *.jsonl here")
    add(batch, "t", "--output", "DIR", "write [MODEL_][QUANT_]STEM_metrics.json for each input")
    add(batch, "t", "--fp16-accuracy", "SHARE", "the baseline of accuracy_delta", type=share)
    add(batch, "t", "--fp16-ffs", "DEPTH", "the baseline of ffs_delta", type=depth)
    add(batch, "t", "--model", "NAME", "overrides the records' model")
    add(batch, "t", "--quant", "NAME", "overrides the records' quantization")
    # fmt: on
