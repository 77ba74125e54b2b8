"""Reports as matplotlib pictures. Each `plot_` function takes `ax=` and returns the axes."""

from stepprobe_stream.core.extras import require

require("matplotlib", "plot")

from stepprobe_stream.views.plots.depths import (  # noqa: E402
    plot_difference,
    plot_first_failures,
    plot_ssr,
    plot_survival,
)
from stepprobe_stream.views.plots.error_types import plot_error_types  # noqa: E402
from stepprobe_stream.views.plots.figure import make_figure, save_figure  # noqa: E402
from stepprobe_stream.views.plots.intervals import plot_history, plot_scores  # noqa: E402
from stepprobe_stream.views.plots.reliability import plot_reliability  # noqa: E402

__all__ = [
    "make_figure",
    "plot_difference",
    "plot_error_types",
    "plot_first_failures",
    "plot_history",
    "plot_reliability",
    "plot_scores",
    "plot_ssr",
    "plot_survival",
    "save_figure",
]
