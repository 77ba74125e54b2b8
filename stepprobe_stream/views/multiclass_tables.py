"""Multiclass reports as sentences and tables."""

from collections.abc import Iterator

from stepprobe_stream.forecasts.multiclass_report import MulticlassReport
from stepprobe_stream.views import sentences
from stepprobe_stream.views.forecast_tables import bin_table, caption, score_row, score_table
from stepprobe_stream.views.layout import Section, Table, figure, printable, span

CLASS_ROWS = 20

__all__ = ["caption", "sections", "summary"]


def sections(report: MulticlassReport) -> Iterator[Section]:
    yield caption(report)
    n = report.n
    rows = [
        score_row("accuracy", report.accuracy, n, report.accuracy_interval),
        score_row("Brier", report.brier, n, report.brier_interval),
        score_row("log-loss", report.log_loss, n),
        score_row("ECE of the top label", report.ece, n),
        score_row("largest gap (MCE)", report.mce, n),
        score_row("ECE by class", report.classwise_ece, n),
        score_row("AUC of the confidence", report.auc, n),
    ]
    yield score_table(report, rows)
    if n:
        yield bin_table("confidence", report.bins)
        classes = report.by_class
        if len(classes) > CLASS_ROWS:
            classes = tuple(sorted(classes, key=lambda row: -(row.ece or 0))[:CLASS_ROWS])
        rows = [
            [
                printable(row.label, 40),
                f"{row.n:,}",
                *map(figure, (row.predicted, row.observed, row.ece)),
            ]
            for row in classes
        ]
        yield Table(["class", "offered", "predicted", "observed", "ECE"], rows)
        if len(classes) < len(report.by_class):
            yield f"These are the worst of {len(report.by_class):,} classes; --json has all."
    if window := report.window:
        scores = [
            figure(score, 4)
            for score in (window.accuracy, window.brier, window.log_loss, window.ece)
        ]
        yield Table(
            ["", "n", "accuracy", "Brier", "log-loss", "ECE"],
            [["window", f"{window.n:,}", *scores]],
        )
    yield sentences.tally(report)


def summary(report: MulticlassReport) -> dict[str, str]:
    return {
        "n": f"{report.n:,}",
        "accuracy": figure(report.accuracy),
        "interval": span(report.accuracy_interval, 2),
        "Brier": figure(report.brier, 4),
        "log-loss": figure(report.log_loss, 4),
        "ECE": figure(report.ece),
        **sentences.alarm_cells(report),
    }
