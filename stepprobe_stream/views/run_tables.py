"""A comparison of two runs as a sentence and tables."""

from collections.abc import Iterator

from stepprobe_stream.traces.report import RunComparisonReport
from stepprobe_stream.views.forecast_tables import score_row, score_table
from stepprobe_stream.views.layout import Section, Table, counted, figure, sampled, span


def judged_by(report: RunComparisonReport) -> str:
    """The key that the verdict goes by."""
    return "accuracy_difference" if report.n_graded else "failure_rate_difference"


def caption(report: RunComparisonReport) -> str:
    key = judged_by(report)
    name, n = (
        ("accuracy", report.n_graded) if report.n_graded else ("failure rate", report.n_labelled)
    )
    if not n:
        return "Too early to say: no problem is scored in both runs yet"
    undecided = "No clear difference" if report.fixed_sample else "Too early to say"
    lead = {
        "worse": "Worse than the baseline",
        "better": "Better than the baseline",
        "equivalent": f"Equivalent to the baseline, within {report.margin}",
    }.get(report.verdict or "", "No verdict" if report.biased else undecided)
    amount = f"{figure(getattr(report, key), 3, '+')} {span(getattr(report, f'{key}_interval'))}"
    return f"{lead}: {name} {amount} on {counted(n, 'problem')}"


def tally(report: RunComparisonReport) -> str:
    outcome = f"{report.lost:,} lost, {report.won:,} won, " if report.n_graded else ""
    return f"{outcome}{report.unpaired:,} not yet in both runs"


def sections(report: RunComparisonReport) -> Iterator[Section]:
    yield caption(report)
    yield from details(report)


def details(report: RunComparisonReport) -> Iterator[Section]:
    n, rows = report.n_graded, []
    if n:
        rows += [
            score_row("accuracy of the baseline", report.baseline_accuracy, n),
            score_row("accuracy of this run", report.candidate_accuracy, n),
            score_row(
                "accuracy difference",
                report.accuracy_difference,
                n,
                report.accuracy_difference_interval,
            ),
        ]
    if report.n_labelled:
        difference = report.failure_rate_difference, report.n_labelled
        rows.append(
            score_row(
                "failure rate difference", *difference, report.failure_rate_difference_interval
            )
        )
    if rows:
        yield score_table(report, rows, "paired by problem")
    yield tally(report)
    if curve := report.clean_difference_curve:
        rows = [
            [
                str(depth),
                figure(curve[depth], 3, "+"),
                span(report.clean_difference_intervals[depth]),
            ]
            for depth in sampled(len(curve))
        ]
        yield Table(["depth", "clean share, difference", "interval"], rows)


def summary(report: RunComparisonReport) -> dict[str, str]:
    key = judged_by(report)
    return {
        "paired": f"{report.n:,}",
        "lost": f"{report.lost:,}" if report.n_graded else "",
        "won": f"{report.won:,}" if report.n_graded else "",
        "difference": figure(getattr(report, key), 3, "+"),
        "interval": span(getattr(report, f"{key}_interval")),
        "verdict": report.verdict or ("unclear" if report.fixed_sample else "too early"),
    }
