"""Trace reports as sentences and tables."""

from collections.abc import Iterator

from stepprobe_stream.traces.report import TraceReport, TraceWindow
from stepprobe_stream.views import run_tables, sentences
from stepprobe_stream.views.forecast_tables import bin_table, brief_table, score_row, score_table
from stepprobe_stream.views.layout import Section, Table, counted, figure, printable, sampled, span

UNPAIRED = (
    "The baseline has {:,} traces and this run {:,}, so the problems may not be the same. "
    "Name their field with --id to pair them."
)
NO_ECR = "ECR is undefined: no failed trace has a labelled step after its first failure."


def caption(report: TraceReport) -> str:
    traces = counted(report.n_problems, "trace")
    if not report.n_labelled and report.n_graded:
        return f"{traces}: accuracy {figure(report.accuracy)} {span(report.accuracy_interval)}"
    if not report.n_labelled:
        return f"{traces}, with no labelled step"
    if not report.n_failed:
        return f"{traces}: none of the {report.n_labelled:,} with labels has a wrong step"
    return (
        f"{traces}: {report.n_failed:,} of {report.n_labelled:,} have a wrong step, "
        f"the first at depth {figure(report.avg_ffs, 2)} on average"
    )


def sections(report: TraceReport) -> Iterator[Section]:
    yield caption(report)
    if report.paired is not None:
        yield from run_tables.details(report.paired)
    yield score_table(report, _score_rows(report))
    if may_differ(report):
        yield UNPAIRED.format(report.baseline_n, report.n_problems)
    if report.pass_at_k:
        ks = [
            k
            for k in range(1, len(report.pass_at_k) + 1)
            if k & (k - 1) == 0 or k == report.samples
        ]
        yield Table(
            ["k", *map(str, ks)], [["pass@k", *[figure(report.pass_at_k[k - 1]) for k in ks]]]
        )
    if report.n_failed and report.ecr is None:
        yield NO_ECR
    if report.ssr_curve:
        yield from _depth_sections(report)
    if report.error_type_dist:
        rows = [
            [printable(name, 40), figure(share), f"{round(share * report.typed_errors):,}"]
            for name, share in report.error_type_dist.items()
        ]
        if report.untyped_errors:
            rows.append(["(no type)", "", f"{report.untyped_errors:,}"])
        yield Table(["error type", "share", "n"], rows)
    if report.step_calibration.n:
        yield from _verifier_sections(report)
        yield brief_table("step calibration", report.step_calibration)
        yield bin_table("step reliability", report.step_calibration.bins)
    if report.window is not None:
        row = _window_summary(report.window)
        yield Table(["", *row], [["window", *row.values()]])
    yield sentences.tally(report)


def may_differ(report: TraceReport) -> bool:
    """Whether its deltas set unlike numbers of unpaired traces side by side."""
    return report.paired is None and report.baseline_n not in (None, report.n_problems)


def _verifier_sections(report: TraceReport) -> Iterator[Section]:
    steps, found = report.step_calibration, report.first_error
    scores = (
        sentences.rare_scores(steps)
        if sentences.is_rare(steps)
        else f"Skill {figure(steps.skill)}, AUC {figure(steps.auc)}"
    )
    yield f"Steps' p: {scores[0].lower()}{scores[1:]}"
    if found is not None and (found.n_wrong or found.n_clean):
        n = found.n_wrong + found.n_clean
        rows = [
            score_row("found in failed traces", found.wrong_accuracy, found.n_wrong),
            score_row("none in clean traces", found.clean_accuracy, found.n_clean),
            score_row("F1", found.f1, n),
        ]
        if found.best_f1 is not None:
            rows.append(
                score_row(f"F1 at {found.best_threshold}, fitted to this data", found.best_f1, n)
            )
        yield Table([f"first error, p under {found.threshold}", "value", "n", ""], rows)


def main_rows(report: TraceReport) -> list[list[str]]:
    return [
        score_row("accuracy", report.accuracy, report.n_graded, report.accuracy_interval),
        score_row(
            "failure rate", report.failure_rate, report.n_labelled, report.failure_rate_interval
        ),
        score_row("FFS, mean", report.avg_ffs, report.n_failed),
        score_row("ECR", report.ecr, report.ecr_n, report.ecr_interval),
    ]


def _score_rows(report: TraceReport) -> list[list[str]]:
    failed, (*rows, ecr) = report.n_failed, main_rows(report)
    rows += [
        score_row("FFS, median", report.median_ffs, failed),
        score_row("FFS, deviation", report.ffs_std, failed),
        ecr,
    ]
    if report.n_graded and not report.n_labelled:
        del rows[1:]
    optional = [
        ("tokens, mean", report.avg_token_count, report.n_with_tokens),
        ("accuracy vs baseline", report.accuracy_delta, report.n_graded),
        ("FFS vs baseline", report.ffs_delta, failed),
    ]
    shown = optional if _has_bare_deltas(report) else optional[:1]
    return rows + [score_row(*row) for row in shown if row[1] is not None]


def _depth_sections(report: TraceReport) -> Iterator[Section]:
    depths = len(report.ssr_curve)
    shown = sampled(depths)
    by_depth = report.step_calibration.by_depth
    header = ["depth", "SSR", "n", "interval", "hazard", "survival", "at risk"]
    rows = []
    for depth in shown:
        row = [str(depth), figure(report.ssr_curve[depth]), f"{report.ssr_n[depth]:,}"]
        row.append(span(report.ssr_intervals[depth], 2))
        if depth < len(report.hazard_curve):
            row += [figure(report.hazard_curve[depth]), figure(report.survival_curve[depth])]
            row.append(f"{report.at_risk[depth]:,}")
        else:
            row += ["-", "-", "0"]
        if depth < len(by_depth):
            row += [figure(by_depth[depth].brier), f"{by_depth[depth].n:,}"]
        rows.append(row + [""] * (len(header) + 2 - len(row)))
    yield Table(header + (["step Brier", "n"] if by_depth else ["", ""]), rows)
    if len(shown) < depths:
        yield f"{len(shown)} of {depths:,} depths are shown; --json or to_dict() has them all."


def _with_count(value: float | None, n: int, digits: int = 3) -> str:
    return f"{figure(value, digits)} ({n:,})"


def _window_summary(scores: TraceWindow) -> dict[str, str]:
    return {
        "n": f"{scores.n_problems:,}",
        "accuracy (n)": _with_count(scores.accuracy, scores.n_graded),
        "failure rate": _with_count(scores.failure_rate, scores.n_labelled),
        "FFS (n)": _with_count(scores.avg_ffs, scores.n_failed, 2),
        "ECR (n)": _with_count(scores.ecr, scores.ecr_n),
    }


def _has_bare_deltas(report: TraceReport) -> bool:
    """Not where there is pairing, nor for the baseline itself."""
    differs = report.accuracy_delta or report.ffs_delta or report.baseline_n != report.n_problems
    return report.paired is None and bool(differs)


def summary(report: TraceReport) -> dict[str, str]:
    """This report's row in a table of groups. A column that is blank throughout is left out."""
    tokens, accuracy, ffs = report.avg_token_count, report.accuracy_delta, report.ffs_delta
    accuracy, ffs = (accuracy, ffs) if _has_bare_deltas(report) else (None, None)
    steps, found, scores = report.step_calibration, report.first_error, _window_summary(report)
    if report.n_graded and not report.n_labelled:
        scores |= dict.fromkeys(["failure rate", "FFS (n)", "ECR (n)"], "")
    return {
        **scores,
        f"pass@{report.samples}": figure(report.pass_at_k[-1]) if report.pass_at_k else "",
        "step Brier": figure(steps.brier, 4) if steps.n else "",
        "step AUC": figure(steps.auc) if steps.n else "",
        "first-error F1": figure(found.f1) if steps.n and found else "",
        "best F1 (fitted)": figure(found.best_f1) if steps.n and found else "",
        **(run_tables.summary(report.paired) if report.paired else {}),
        "tokens": "" if tokens is None else figure(tokens, 1),
        "accuracy delta": "" if accuracy is None else figure(accuracy, 3, "+"),
        "FFS delta": "" if ffs is None else figure(ffs, 2, "+"),
    }
