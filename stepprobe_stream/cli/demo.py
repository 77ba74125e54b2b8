"""The `demo` command: a tour on simulated data that needs no files."""

import textwrap

from stepprobe_stream import ForecastTracker, Recalibrator, RunComparison, TraceTracker
from stepprobe_stream.cli import simulation
from stepprobe_stream.views import run_tables, sentences
from stepprobe_stream.views.layout import Table, figure, span
from stepprobe_stream.views.text import table

DUELS = 3_000
MILESTONES = (300, 1_000, DUELS)
TRACES = 1_000
QUANTIZATIONS = {"fp16": (0.04, 0.45), "q4": (0.12, 0.75)}  # the chance of a slip, of a cascade
SEED = 1


def run() -> None:
    _say("All data in this demo is simulated.")
    _show_duels()
    _show_traces()
    _show_the_early_stop()
    _say("Next, your own data: stepprobe-stream forecasts FILE, or traces FILE", end="\n")


def _show_duels() -> None:
    _say("== Duels ==")
    _say(
        "A model learns a hidden taste from A-or-B duels. It asks about the pairs it is "
        "least sure of, and draws one in ten at random as a check. Each forecast is scored "
        "before the model learns from the answer. Skill is 0 for a coin and 1 for perfect."
    )
    hard, overstated, easy = ForecastTracker(), ForecastTracker(), ForecastTracker()
    progress = []
    for duel in simulation.duels(DUELS, asks_hardest=True, seed=SEED):
        hard.update(duel.chose_a, duel.p_a, duel.random_check)
        overstated.update(duel.chose_a, _overstated(duel.p_a), duel.random_check)
        if hard.n in MILESTONES:
            progress.append(_duel_row(f"after {hard.n:,} duels", hard))
    header = ["", "hit rate", "checks", "check skill", "95% interval"]
    _show(Table(header, progress))
    _say(
        "Hit rate stays low because the model picks hard questions. The checks show how much "
        "it has learned. Now two ways to fool hit rate:"
    )
    for duel in simulation.duels(DUELS, asks_hardest=False, seed=SEED):
        easy.update(duel.chose_a, duel.p_a, duel.random_check)
    rivals = {"the model above": hard, "asks easy pairs": easy, "always 99% sure": overstated}
    _show(Table(header, [_duel_row(name, tracker) for name, tracker in rivals.items()]))
    _say(
        "Asking easy pairs lifts hit rate, though the model is no better. Claiming 99% for the "
        "same picks leaves hit rate as it was, while check skill falls and the calibration "
        "test objects."
    )
    _say(sentences.verdict(overstated.report()))
    _show_the_fix()


def _show_the_fix() -> None:
    _say("== The fix ==")
    _say(
        "The same model again, with its log-odds tripled. Once the verdict objects, a "
        "Recalibrator corrects each probability and the alarms start afresh."
    )
    duels, fix = ForecastTracker(), Recalibrator()
    unfixed, fixed = ForecastTracker(), ForecastTracker()
    for duel in simulation.duels(DUELS, asks_hardest=False, seed=SEED):
        p = duel.p_a**3 / (duel.p_a**3 + (1 - duel.p_a) ** 3)
        q = fix.adjust(p) if duels.alarms_since else p
        duels.update(duel.chose_a, q)
        fix.update(duel.chose_a, p)
        if duels.alarms_since:
            unfixed.update(duel.chose_a, p)
            fixed.update(duel.chose_a, q)
        elif duels.hint == "overconfident":
            _say(f"{sentences.verdict(duels.report())}, after {duels.n} duels")
            duels.reset_alarms()
    rows = [
        [name, figure(each.log_loss), figure(each.ece), each.hint or "no evidence"]
        for name, each in {"as it was": unfixed, "recalibrated": fixed}.items()
    ]
    _show(Table([f"the next {fixed.n:,} duels", "log-loss", "ECE", "verdict"], rows))


def _overstated(p: float) -> float:
    return p if p == 0.5 else 0.99 if p > 0.5 else 0.01


def _duel_row(name: str, tracker: ForecastTracker) -> list[str]:
    report = tracker.report()
    skill = [figure(report.check_skill, 2), span(report.check_skill_interval, 2)]
    return [name, f"{report.hit_rate:.0%}", f"{report.check_n:,}", *skill]


def _show_traces() -> None:
    _say("== Reasoning traces ==")
    _say(f"{TRACES:,} traces of 4 to 10 steps from a simulated model, at two quantizations.")
    rows, survival = [], []
    for name, (slip, cascade) in QUANTIZATIONS.items():
        tracker = TraceTracker()
        for trace in simulation.traces(TRACES, slip=slip, cascade=cascade, seed=SEED):
            tracker.update(trace)
        report = tracker.report()
        rows.append(
            [
                name,
                f"{report.accuracy:.0%}",
                f"{report.failure_rate:.0%}",
                span(report.failure_rate_interval, 2),
                figure(report.avg_ffs, 2),
                figure(report.ecr, 2),
            ]
        )
        survival.append([name, *[f"{share:.0%}" for share in report.survival_curve]])
    _show(Table(["", "accuracy", "failure rate", "95% interval", "FFS", "ECR"], rows))
    _show(Table(["no error through step", *map(str, range(len(survival[0]) - 1))], survival))
    _say(
        "At q4 more traces have a wrong step, the first comes earlier (FFS, its mean depth), "
        "and more of the steps after it are wrong too (ECR, the error cascade rate)."
    )


def _show_the_early_stop() -> None:
    _say("Taken problem by problem, the runs can be told apart long before the end:")
    runs = RunComparison()
    pairs = [
        simulation.traces(TRACES, slip=slip, cascade=cascade, seed=SEED)
        for slip, cascade in QUANTIZATIONS.values()
    ]
    for problem, (original, quantized) in enumerate(zip(*pairs, strict=True)):
        runs.baseline(problem, original)
        runs.candidate(problem, quantized)
        if runs.verdict:
            break
    _say(f"q4: {run_tables.caption(runs.report())}")


def _say(paragraph: str, end: str = "\n\n") -> None:
    print(textwrap.fill(paragraph, 79), end=end, flush=True)


def _show(content: Table) -> None:
    print(textwrap.indent(table(content), "  "), end="\n\n", flush=True)
