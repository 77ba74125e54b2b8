"""The seeded, simulated duels and traces that the demo scores."""

import math
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from stepprobe_stream.traces.record import Step, Trace

TASTE = {"warm": 1.5, "bright": -1.0, "fast": 0.8, "dense": -0.6, "loud": 0.4, "long": 0.0}
ITEMS = 200
CANDIDATES = 10
CHECK_SHARE = 0.1
ERROR_TYPES = {"execution": 5, "logical": 3, "conceptual": 2}

Features = dict[Any, float]


class Duel(NamedTuple):
    chose_a: bool
    p_a: float
    random_check: bool


def duels(n: int, *, asks_hardest: bool, seed: int) -> Iterator[Duel]:
    """A logistic model learns `TASTE`, asking about the pairs it is least, or most, sure of."""
    rng = random.Random(seed)
    items = [{trait: rng.gauss(0, 1) for trait in TASTE} for _ in range(ITEMS)]
    learned = dict.fromkeys(TASTE, 0.0)

    def random_pair() -> Features:
        a, b = rng.sample(items, 2)
        return {trait: a[trait] - b[trait] for trait in TASTE}

    def sureness(pair: Features) -> float:
        return abs(_chance(learned, pair) - 0.5)

    choose = min if asks_hardest else max
    for _ in range(n):
        is_check = rng.random() < CHECK_SHARE
        if is_check:
            pair = random_pair()
        else:
            pair = choose([random_pair() for _ in range(CANDIDATES)], key=sureness)
        chose_a, p_a = rng.random() < _chance(TASTE, pair), _chance(learned, pair)
        yield Duel(chose_a, p_a, is_check)
        for trait in TASTE:
            learned[trait] += 0.05 * (chose_a - p_a) * pair[trait]


def _chance(taste: Features, pair: Features) -> float:
    return 1 / (1 + math.exp(-sum(taste[trait] * pair[trait] for trait in taste)))


def traces(n: int, *, slip: float, cascade: float, seed: int) -> Iterator[Trace]:
    """A step is wrong with chance `slip` until one is, and with chance `cascade` after that."""
    rng = random.Random(seed)
    for _ in range(n):
        steps, risk = [], slip
        for _ in range(rng.randint(4, 10)):
            if rng.random() < risk:
                [error_type] = rng.choices(list(ERROR_TYPES), list(ERROR_TYPES.values()))
                steps.append(Step(False, error_type=error_type))
                risk = cascade
            else:
                steps.append(Step(True))
        yield Trace(steps, is_correct_final=steps[-1].is_correct)
