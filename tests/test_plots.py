"""The plots draw the report's own figures, and their words neither collide nor run off."""

import json
import random
from itertools import combinations
from pathlib import Path

import matplotlib
import oracle
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from stepprobe_stream import (
    Comparison,
    ForecastTracker,
    GroupBy,
    MulticlassTracker,
    RunComparison,
    StepprobeError,
    TraceTracker,
)
from stepprobe_stream.views import plots
from stepprobe_stream.views.history import History
from stepprobe_stream.views.live.frame import Progress, frame
from stepprobe_stream.views.live.lines import UNICODE, Space

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # a lost glyph, a collapsed layout

SHARED = Path(__file__).parents[2] / "shared"
NAMES = [r"$\frac{$", "_first", "a\x1b\nb", "../up", "\u6a21\u578b", "", "<b>&"]
NAMES += [f"{'organisation/' * 4}{at}{'-instruct' * 4}" for at in range(5)]


def duel(tracker, rng):
    p = rng.random()
    tracker.update(rng.random() < p, p, random_check=rng.random() < 0.3)


def trace(tracker, rng):
    steps = [
        {"is_correct": rng.random() < 0.8, "p": rng.random(), "error_type": rng.choice(NAMES[:5])}
        for _ in range(rng.randint(1, 9))
    ]
    tracker.update({"steps": steps, "is_correct_final": rng.random() < 0.5})


def pair(tracker, rng):
    tracker.update(rng.random() < 0.7, 0.7, rng.random())


def choice(tracker, rng):
    tracker.update(*oracle.random_classes(rng))


def problem(runs, rng):
    runs.baseline(id := rng.getrandbits(60), oracle.random_trace(rng))
    runs.candidate(id, oracle.random_trace(rng))


ADD = {ForecastTracker: duel, TraceTracker: trace, Comparison: pair}
ADD |= {MulticlassTracker: choice, RunComparison: problem}


def simulated(kind, n, names=None, **settings):
    rng, history = random.Random(0), History()
    tracker = kind(**settings) if names is None else GroupBy(kind(**settings))
    for _ in range(n):
        for member in [tracker] if names is None else [tracker[name] for name in names]:
            ADD[kind](member, rng)
        history.add(tracker.report())
    return tracker.report(), history


@pytest.fixture
def ax():
    return Figure().add_subplot()


def words(ax):
    return [text.get_text() for text in ax.texts]


def test_reliability_draws_all_forecasts_and_the_checks_with_intervals_and_counts(ax):
    report, _ = simulated(ForecastTracker, 200)
    assert plots.plot_reliability(report, ax=ax) is ax
    for bins, curve, bars in zip(
        [report.bins, report.check_bins], ax.collections[::2], ax.collections[1::2], strict=True
    ):
        assert curve.get_offsets().tolist() == [[b.predicted, b.observed] for b in bins]
        assert [tuple(bar[:, 1]) for bar in bars.get_segments()] == [b.interval for b in bins]
    assert words(ax)[1:] == [str(b.n) for b in report.bins + report.check_bins]


def test_rare_events_get_log_odds_axes_and_a_lone_forecast_stays_off_the_line(ax):
    duels = ForecastTracker(bins=8, binning="log")
    duels.update_many([1] * 11 + [0] * 9990, [0.9] + [0.0005, 0.005] * 5000)
    plots.plot_reliability(duels.report(), ax=ax)
    assert (ax.get_xscale(), ax.get_yscale()) == ("logit", "logit")
    assert list(ax.lines[1].get_xdata()) == pytest.approx([0.0005, 0.005])


def test_the_difference_by_depth_has_its_band(ax):
    report, _ = simulated(RunComparison, 100)
    plots.plot_difference(report, ax=ax)
    assert tuple(ax.lines[0].get_ydata()) == report.clean_difference_curve
    edges = set(ax.collections[0].get_paths()[0].vertices[:, 1])
    assert edges == {end for interval in report.clean_difference_intervals for end in interval}


def test_times_give_a_date_axis(ax):
    duels, history = ForecastTracker(), History()
    for day in range(30):
        duels.update(day % 2, 0.5, time=86_400 * (20_000 + day))
        history.add(duels.report())
    plots.plot_history(history, ax=ax)
    assert (ax.get_xlabel(), ax.lines[0].get_xdata()[-1]) == ("Time (UTC)", 20_029)


@pytest.mark.parametrize("kind", [MulticlassTracker, RunComparison])
@pytest.mark.parametrize(("n", "names"), [(0, None), (1, None), (60, None), (30, NAMES[:4])])
def test_classes_and_runs_have_a_figure_and_a_live_frame(kind, n, names, tmp_path):
    report, history = simulated(kind, n, names)
    plots.save_figure(report, tmp_path / "figure.svg", history)
    assert "<svg" in (tmp_path / "figure.svg").read_text()
    for width, height in [(79, 21), (30, 6), (200, 50)]:
        lines = frame(report, history, Progress(n, None, None), Space(width, height, UNICODE))
        assert 0 < len(lines) <= height


def test_many_bins_get_a_histogram_in_place_of_numbers(ax):
    report, _ = simulated(ForecastTracker, 100, bins=50)
    plots.plot_reliability(report, ax=ax)
    heights, most = ax.patches[0].get_data().values, max(b.n for b in report.bins)
    assert list(heights / heights.max()) == pytest.approx([b.n / most for b in report.bins])
    assert words(ax) == []


@pytest.mark.parametrize(
    ("plot", "curve", "counts"),
    [(plots.plot_survival, "survival_curve", "at_risk"), (plots.plot_ssr, "ssr_curve", "ssr_n")],
)
def test_depth_curves_have_their_counts_under_the_ticks(ax, plot, curve, counts):
    report, _ = simulated(TraceTracker, 100, ["fp16", "q4"])
    plot(report, ax=ax)
    assert [tuple(line.get_ydata()) for line in ax.lines[:2]] == [
        getattr(member, curve) for member in report.values()
    ]
    assert words(ax)[1:] == [
        str(dict(enumerate(getattr(member, counts))).get(depth, 0))
        for member in report.values()
        for depth in ax.get_xticks()
    ]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["fp16", "q4"]


def test_the_histogram_of_deep_failures_loses_no_trace(ax):
    traces = TraceTracker()
    for depth in (0, 1, 500, 999):
        traces.update({"steps": [{"is_correct": at < depth} for at in range(depth + 1)]})
    plots.plot_first_failures(traces.report(), ax=ax)
    assert [bar.get_height() for bar in ax.patches if bar.get_height()] == [2, 1, 1]


def test_real_error_types_are_drawn_commonest_first(ax):
    if not SHARED.exists():
        pytest.skip("the public data sets are not beside this checkout")
    traces = TraceTracker()
    for line in (SHARED / "golden/prmbench.jsonl").read_text().splitlines():
        traces.update(json.loads(line))
    plots.plot_error_types(traces.report(), ax=ax)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    shares = [bar.get_width() for bar in ax.patches]
    assert dict(zip(labels, shares, strict=True)) == pytest.approx(traces.report().error_type_dist)
    assert shares == sorted(shares, reverse=True)


@pytest.mark.parametrize(
    ("kind", "score"),
    [(ForecastTracker, "check_skill"), (TraceTracker, "failure_rate"), (Comparison, "difference")],
)
def test_history_shows_the_headline_up_to_the_last_report(ax, kind, score):
    report, history = simulated(kind, 200)
    plots.plot_history(history, ax=ax)
    assert ax.lines[0].get_xydata()[-1].tolist() == [200, getattr(report, score)]
    low, high = getattr(report, f"{score}_interval")
    assert ax.get_ylim()[0] < low < high < ax.get_ylim()[1]


def test_past_twelve_groups_the_plot_says_what_it_leaves_out(ax):
    report, _ = simulated(Comparison, 5, range(30))
    plots.plot_scores(report, ax=ax)
    assert len(ax.get_yticklabels()) == 12
    assert ax.get_title("right") == "12 of 30 groups"


@pytest.mark.parametrize("kind", ADD)
@pytest.mark.parametrize(("n", "names"), [(0, None), (0, []), (3, None), (25, NAMES)])
def test_no_words_overlap_or_leave_the_figure(kind, n, names):
    figure = plots.make_figure(*simulated(kind, n, names))
    FigureCanvasAgg(figure).draw()
    parts = [*figure.legends, *figure.texts]
    for ax in figure.axes:
        assert ax.get_xlabel()
        parts += [*ax.texts, ax.title, ax.xaxis.label, ax.yaxis.label]
        low, high = sorted(ax.get_ylim())
        parts += [tick for tick in ax.get_yticklabels() if low <= tick.get_position()[1] <= high]
    boxes = [(part, box) for part in parts if (box := part.get_window_extent()).width]
    for part, box in boxes:
        assert figure.bbox.contains(*box.min), part
        assert figure.bbox.contains(*box.max), part
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


def test_names_are_drawn_as_text_and_stay_apart(tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plots.save_figure(simulated(Comparison, 3, NAMES)[0], tmp_path / "names.svg")
    svg = (tmp_path / "names.svg").read_text()
    for name in (r"$\frac{$", "_first", r"a\x1b\nb", r"\u6a21\u578b", "&lt;b&gt;&amp;", "#5"):
        assert svg.count(f"{name}</text>") == 2  # in the legend and on the axis


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.PDF", b"%PDF")]
)
def test_saving_writes_the_named_format_and_leaves_no_state(tmp_path, name, start):
    settings, figures = matplotlib.rcParams.copy(), pyplot.get_fignums()
    plots.save_figure(simulated(ForecastTracker, 3)[0], tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert matplotlib.rcParams.copy() == settings
    assert pyplot.get_fignums() == figures


def test_without_axes_a_plot_opens_a_pyplot_figure():
    pyplot.switch_backend("agg")
    ax = plots.plot_survival(simulated(TraceTracker, 3)[0])
    assert ax is pyplot.gca()
    pyplot.close(ax.figure)


def test_wrong_arguments_are_named(tmp_path, ax):
    report, history = simulated(ForecastTracker, 3)
    with pytest.raises(StepprobeError, match="needs a TraceReport, not a ForecastReport"):
        plots.plot_ssr(report, ax=ax)
    with pytest.raises(StepprobeError, match="not 'auc'"):
        plots.plot_history(history, "auc", ax=ax)
    with pytest.raises(StepprobeError, match="needs a History"):
        plots.plot_history(report, ax=ax)
    with pytest.raises(StepprobeError, match=r"\.png, \.svg or \.pdf"):
        plots.save_figure(report, tmp_path / "picture")
    assert list(tmp_path.iterdir()) == []
