"""The groups of a report, each with the name, colour and marker it has in every plot."""

from typing import Any, NamedTuple

from matplotlib.font_manager import FontProperties, findfont, get_font

from stepprobe_stream.core.errors import BadValueError
from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.layout import printable
from stepprobe_stream.views.scores import distinct_labels, largest, members
from stepprobe_stream.views.sections import group_label

# Okabe and Ito's colours for colour-blind readers, without the yellow that fades on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = "osD^vPX<>*ph"
MOST_GROUPS = len(MARKERS)
NAME_LENGTH = 34


class Series(NamedTuple):
    key: Any
    report: Any
    label: str
    position: int

    @property
    def colour(self) -> str:
        return COLOURS[self.position % len(COLOURS)]

    @property
    def marks(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": MARKERS[self.position], "markersize": 4.5}

    @property
    def stroke(self) -> dict[str, Any]:
        dashes = "-" if self.position < len(COLOURS) else "--"
        return {**self.marks, "linestyle": dashes, "linewidth": 1.3}


def series_of(report: Report, kind: type[Report] = Report) -> list[Series]:
    groups = members(report)
    for member in groups.values():
        if not isinstance(member, kind):
            raise BadValueError(f"this plot needs a {kind.__name__}, not a {type(member).__name__}")
    return chosen_series(groups)


def chosen_series(groups: dict[Any, Any]) -> list[Series]:
    shown = largest(groups, MOST_GROUPS)
    labels = distinct_labels(
        shown, lambda key: "" if key is None else literal(group_label(key, 0, shown))
    )
    return [
        Series(key, report, label, position)
        for position, ((key, report), label) in enumerate(zip(shown.items(), labels, strict=True))
    ]


def literal(text: str, length: int = NAME_LENGTH) -> str:
    """A user's text as matplotlib must be given it to draw it as it is."""
    font = get_font(findfont(FontProperties()))
    # A character that the font lacks would be a box, and two such names would look the same.
    drawable = "".join([c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in text])
    safe = printable(drawable, length).replace("$", r"\$") or '""'
    return f" {safe}" if safe.startswith("_") else safe  # legends skip a label that starts so
