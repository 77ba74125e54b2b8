"""How soon the verdicts come, and how often the hints are right, on seeded simulated runs."""

import math
import random
import statistics
import sys
from itertools import count

import numpy as np
from measuring import heading, row
from scipy.special import expit
from validity_streams import sigmoid

from stepprobe_stream import ForecastTracker, RunComparison

LONGEST = 20_000


def doubled(rng):
    z = rng.gauss(0, 0.5)
    return sigmoid(2 * z), sigmoid(z)


# Each draws a forecast and its true chance.
FAULTS = {
    "Doubled log-odds, true ones normal with deviation 0.5": (doubled, 0),
    "The same, with 15% of duels never answered": (doubled, 0.15),
    "Says 0.1% or 0.9%, and the truth is the reverse": (
        lambda rng: rng.choice([(0.001, 0.009), (0.009, 0.001)]),
        0,
    ),
    "Says 99.99% or 93%, and the truth is 98% and 95%": (
        lambda rng: rng.choice([(0.9999, 0.98), (0.93, 0.95)]),
        0,
    ),
}


def duels_to_flag(draw, unanswered, seed):
    rng, duels = random.Random(seed), ForecastTracker()
    for id in range(LONGEST):
        p, truth = draw(rng)
        duels.forecast(id, p)
        if rng.random() >= unanswered:
            duels.resolve(id, rng.random() < truth)
        if duels.miscalibrated:
            return id + 1
    return math.inf


def first_hint(mean, stretch, shift, seed):
    """The hint when the verdict first objects. A slope is moved so that it keeps the mean p."""
    rng, duels = np.random.default_rng(seed), ForecastTracker()
    grid = rng.normal(mean, 1.2, 20_000)
    offsets = np.linspace(-5, 5, 21)
    means = [expit(stretch * grid + offset).mean() for offset in offsets]
    offset = shift + np.interp(np.log(expit(grid).mean()), np.log(means), offsets) * (stretch != 1)
    while not duels.miscalibrated:
        z = rng.normal(mean, 1.2, max(10, duels.n // 50))
        duels.update_many(rng.random(len(z)) < expit(z), expit(stretch * z + offset))
    return duels.hint


HINTS = {"too_high": (1, 0.5), "too_low": (1, -0.5)}
HINTS |= {"overconfident": (1.6, 0), "underconfident": (0.6, 0)}


def hint_rate(hint, mean, runs):
    return statistics.fmean(first_hint(mean, *HINTS[hint], seed) == hint for seed in range(runs))


def check_skill_width(seed, fixed_sample=False):
    rng, duels = np.random.default_rng(seed), ForecastTracker()
    ps = expit(rng.normal(0, 1.5, 300))
    duels.update_many(rng.random(300) < ps, ps, random_check=True)
    low, high = duels.report(fixed_sample=fixed_sample).check_skill_interval
    return high - low


def problems_to_verdict(lost, won, seed):
    rng, runs = random.Random(seed), RunComparison()
    for id in count():
        draw = rng.random()
        runs.baseline(id, not lost <= draw < lost + won)
        runs.candidate(id, draw >= lost)
        if runs.verdict:
            return id + 1
    return None


def median(measure, *arguments, runs):
    return statistics.median(measure(*arguments, seed) for seed in range(runs))


def main(runs):
    heading("Faults", "Simulated fault", "Median duels dealt until it is flagged")
    for name, fault in FAULTS.items():
        row(name, f"{median(duels_to_flag, *fault, runs=runs):,.0f}")
    heading("Hints", "Fault", "Named rightly: common events", "Rare events")
    for hint in HINTS:
        row(f"`{hint}`", *[f"{hint_rate(hint, mean, runs):.0%}" for mean in (0, -5)])
    heading("Two runs", "Share lost", "Share won", "Median problems to a verdict")
    for shares in [(0.15, 0.03), (0.09, 0.04), (0.06, 0.03)]:
        row(*map(str, shares), f"{median(problems_to_verdict, *shares, runs=runs):,.0f}")
    width = median(check_skill_width, runs=runs)
    print(f"\nMedian width of check_skill_interval at 300 checks: {width:.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
