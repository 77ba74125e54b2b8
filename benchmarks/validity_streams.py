"""Simulated streams whose truth is known, for validity.py."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

POOL = 100
CHECK_SHARE = 0.2
DEPTHS = 4


class Question(NamedTuple):
    p: float
    rival: float  # a second forecaster's p
    truth: float  # the expected outcome


class Duel(NamedTuple):
    y: float
    question: Question
    is_check: bool
    pool_brier: float  # the expected Brier score of a question drawn at random now


class Attempt(NamedTuple):
    """A trace, and the chances that it was drawn with."""

    labels: list[bool]
    is_correct_final: bool
    slip: float
    cascade: float
    accuracy: float


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def expected_brier(p: float, truth: float) -> float:
    return truth * (1 - p) ** 2 + (1 - truth) * p**2


def pool(rng, *, mean=0.0, deviation=1.0, stretch=1.0) -> tuple[list[Question], float]:
    """Questions with normal true log-odds, which the forecaster multiplies by `stretch`."""
    questions = [
        Question(sigmoid(stretch * z), sigmoid(z + rng.gauss(0, 1)), sigmoid(z))
        for z in [rng.gauss(mean, deviation) for _ in range(POOL)]
    ]
    return questions, sum(expected_brier(q.p, q.truth) for q in questions) / POOL


def duels(name: str, n: int, rng: random.Random) -> Iterator[Duel]:
    """The forecasts are calibrated on every stream but "stale", where they go wrong midway."""
    phases = {
        "steady": [{}],
        "drifting": [{"deviation": 3.0}, {"deviation": 0.2}, {"mean": 2.0}, {"mean": -1.0}],
        "rare": [{"mean": -4.5}],
        "near 0": [{"mean": -8.0, "deviation": 2.5}],
        "near 1": [{"mean": 7.0, "deviation": 2.5}],
        "tied": [{"deviation": 0.5}],
        "chosen": [{"deviation": 2.0}],
        "stale": [{}, {"stretch": 3.0}],
    }[name]
    pools = [pool(rng, **phase) for phase in phases]
    was_surprised = False
    for now in range(n):
        questions, pool_brier = pools[now * len(pools) // n]
        is_check = rng.random() < CHECK_SHARE
        if name == "chosen" and not is_check:  # the choice reacts to the last outcome
            choose = max if was_surprised else min
            question = choose(rng.choices(questions, k=8), key=lambda q: abs(q.p - 0.5))
        else:
            question = rng.choice(questions)
        truth, draw = question.truth, rng.random()
        half_tie = 0.4 * min(truth, 1 - truth) if name == "tied" else 0.0
        y = 0.5 if abs(draw - truth) < half_tie else float(draw < truth)
        was_surprised = abs(y - question.p) > 0.5
        yield Duel(y, question, is_check, pool_brier)


def attempts(name: str, n: int, rng: random.Random) -> Iterator[Attempt]:
    """Steps after a first error share one fate, which is the hardest case for ECR's interval."""
    last_failed = False
    for now in range(n):
        slip, cascade = {
            "steady": (0.15, 0.6),
            "drifting": (0.03 + 0.4 * now / n, 0.9 - 0.7 * now / n),
            "rare": (0.005, 0.95),
            "chosen": (0.05, 0.3) if last_failed else (0.4, 0.8),
        }[name]
        length = rng.randint(2, DEPTHS)
        is_cascading = rng.random() < cascade
        labels: list[bool] = []
        for _ in range(length):
            labels.append(rng.random() >= slip if all(labels) else not is_cascading)
        last_failed = not all(labels)
        is_correct_final = rng.random() < (0.3 if last_failed else 0.98)
        accuracy = 0.3 + 0.68 * (1 - slip) ** length
        yield Attempt(labels, is_correct_final, slip, cascade, accuracy)


def choices(name: str, n: int, rng: random.Random) -> Iterator[tuple[int, list[float]]]:
    """Calibrated forecasts over four classes, each after the class that happened."""
    for now in range(n):
        deviation = {"steady": 1.0, "drifting": 0.1 + 4 * now / n, "sure": 12.0}[name]
        odds = [math.exp(rng.gauss(0, deviation)) for _ in range(4)]
        yield rng.choices(range(4), odds)[0], [each / sum(odds) for each in odds]


def problems(name: str, n: int, rng: random.Random) -> Iterator[list[list[bool]]]:
    """The grades of each problem in two runs, whose true accuracy is 0.5 in both."""
    for _ in range(n):
        if name == "single":
            grade = rng.random() < 0.5
            yield [[grade], [grade != (rng.random() < 0.1)]]
        else:  # a problem's samples share its difficulty, which differs between the runs
            chances = [rng.betavariate(0.3, 0.3) for _ in range(2)]
            yield [[rng.random() < chance for _ in range(16)] for chance in chances]


def doubled(n: int, rng: random.Random, *, after: int = 0) -> Iterator[tuple[bool, float]]:
    """Duel-like outcomes, from a forecaster that starts to double the true log-odds."""
    for now in range(n):
        z = rng.gauss(0, 0.5)
        yield rng.random() < sigmoid(z), sigmoid(z if now < after else 2 * z)
