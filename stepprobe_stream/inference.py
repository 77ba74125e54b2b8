"""Intervals, evidence and fits: pure functions of sums. docs/statistics.md has the formulas."""

import math
from typing import Any

from stepprobe_stream.core import values

Interval = tuple[float, float]

# Intervals that hold at all times at once

STAKES = [2.0**k for k in range(-6, 16)]
PRIORS = [1.0 / (abs(k) + 2) ** 2 for k in range(-6, 16)]
LOG_PRIORS = [math.log(prior / sum(PRIORS)) for prior in PRIORS]
FULL_GROWTHS = [math.log1p(2.0**-k) for k in range(-6, 16)]  # where each value is 0 or 1
BETS = [0.8 / 2.0**k for k in range(16)]
BET_COSTS = [-math.log1p(-0.8 / 2.0**k) - 0.8 / 2.0**k for k in range(16)]
LOG_SHARES = [math.log((k + 1.0) * (k + 2.0)) for k in range(16)]  # of alpha, inverted


def lowest_mean(n: float, total: float, squares: float, alpha: float) -> float:
    """The mean against which 22 bets have together won 2 / alpha, found by Newton's method."""
    if total <= 0.0:
        return 0.0
    height = min(1.0, max(squares / total, total / n))
    target, mean, gains = math.log(2.0 / alpha), 0.0, [0.0] * 22
    for k in range(22):
        growth = FULL_GROWTHS[k] if height == 1.0 else math.log1p(height / STAKES[k])
        gains[k] = LOG_PRIORS[k] - target + total / height * growth
        if gains[k] > 0.0:  # this bet alone would get there, so the root is no lower
            mean = max(mean, STAKES[k] * math.expm1(gains[k] / n))
    for _ in range(50):
        wealth = decline = 0.0
        for k in range(22):
            lost = n * math.log1p(mean / STAKES[k]) if mean else 0.0
            share = math.exp(max(-50.0, gains[k] - lost))
            wealth += share
            decline += share * n / (STAKES[k] + mean)
        step = math.log(wealth) * wealth / decline
        mean += max(0.0, step)
        if step <= 1e-7 * mean:
            break
    return mean


def mean_interval(n: float, total: float, squares: float, alpha: float) -> Interval | None:
    """For the mean expected value of `n` values in [0, 1], from their sum and sum of squares."""
    if n == 0:
        return None
    mirrored = lowest_mean(n, n - total, n - 2.0 * total + squares, alpha)
    return lowest_mean(n, total, squares, alpha), 1.0 - mirrored


def mixture_bound(spread: float, alpha: float) -> float:
    """How far a sum with this much sub-Gaussian spread ever strays: the normal mixture bound."""
    return math.sqrt((spread + 1.0) * (math.log1p(spread) - 2.0 * math.log(alpha)))


def bernstein_bound(squares: float, scale: float, alpha: float) -> float:
    """The same from the squares observed, for terms bounded on one side by `scale`."""
    best, log_alpha = math.inf, math.log(alpha)
    for k in range(16):
        penalty = scale * (LOG_SHARES[k] - log_alpha)
        best = min(best, (penalty + BET_COSTS[k] * squares / scale) / BETS[k])
    return best


def brier_interval(
    n: float, brier_sum: float, spread: float, squared_noise: float, alpha: float
) -> Interval | None:
    """For the mean expected Brier score of the questions asked, using that each p is known."""
    if n == 0:
        return None
    mixture = mixture_bound(spread, 0.8 * alpha)
    below = min(mixture, bernstein_bound(squared_noise, 0.125, 0.1 * alpha))
    above = min(mixture, bernstein_bound(squared_noise, 1.0, 0.1 * alpha))
    return max(0.0, (brier_sum - below) / n), min(1.0, (brier_sum + above) / n)


# Evidence of miscalibration

LOW_EDGES = (0.0, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03)
HIGH_EDGES = (0.97, 0.99, 0.997, 0.999, 0.9997, 0.9999, 0.99999, 0.999999, 1.0)
EVIDENCE_EDGES = LOW_EDGES + tuple([tenth / 10.0 for tenth in range(1, 10)]) + HIGH_EDGES


def log_odds(p: float, margin: float) -> float:
    kept = min(1.0 - margin, max(margin, p))
    return math.log(kept / (1.0 - kept))


def tilts_in(bin: int) -> list[float]:
    """How each bet moves the bin's log-odds: 24 that all bins share, then 8 of its own."""
    z = (log_odds(EVIDENCE_EDGES[bin], 1e-7) + log_odds(EVIDENCE_EDGES[bin + 1], 1e-7)) / 2.0
    shifts, slopes = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6), (0.03, 0.06, 0.12, 0.25, 0.5, 1.0)
    sizes = [shifts, [slope * z for slope in slopes], (0.1, 0.3, 0.8, 2.0)]
    return [sign * size for some in sizes for sign in (-1.0, 1.0) for size in some]


TILTS = [tilt for bin in range(26) for tilt in tilts_in(bin)]
TILT_GAINS = [math.expm1(tilt) for bin in range(26) for tilt in tilts_in(bin)]


class Evidence:
    """Weighs the sums of the 26 bins, and keeps each bin's terms until its count changes."""

    def __init__(self) -> None:
        self.store = values.zeros(26 * 26)
        self.terms = values.doubles(self.store)  # per bin: 24 shared bets, its own bets, the count
        self.ratios = [0.0] * 25

    def weigh(self, sums: Any) -> None:
        """Set `ratios` to a lower bound on each shared bet's log likelihood ratio, then G."""
        for k in range(25):
            self.ratios[k] = 0.0
        for bin in range(26):
            n = sums[5 * bin]
            if n > 0.0:
                if n != self.terms[26 * bin + 25]:
                    self.weigh_bin(bin, n, sums[5 * bin + 2] / n, sums[5 * bin + 3])
                for k in range(25):
                    self.ratios[k] += self.terms[26 * bin + k]

    def weigh_bin(self, bin: int, n: float, mean: float, wins: float) -> None:
        logs, top = [0.0] * 32, 0.0
        for k in range(32):
            gain = mean * TILT_GAINS[32 * bin + k]
            logs[k] = TILTS[32 * bin + k] * wins - n * math.log(1.0 + gain)
        for k in range(24):
            self.terms[26 * bin + k] = logs[k]
        for k in range(24, 32):
            top = max(top, logs[k])
        total = 0.6 * faded(-top)
        for k in range(24, 32):
            total += 0.05 * faded(logs[k] - top)
        self.terms[26 * bin + 24], self.terms[26 * bin + 25] = top + math.log(total), n

    def highest(self) -> float:
        top = self.ratios[24]
        for k in range(24):
            top = max(top, self.ratios[k])
        return top

    def log_evidence(self) -> float:
        top, total = self.highest(), 0.0
        for k in range(24):
            total += faded(self.ratios[k] - top)
        return top + math.log(0.75 / 24.0 * total + 0.25 * faded(self.ratios[24] - top))

    def reaches(self, level: float) -> bool:
        """`log_evidence() >= level`, which the highest bet alone usually settles."""
        top = self.highest()
        return top >= level and (top >= level + 4.0 or self.log_evidence() >= level)


def faded(exponent: float) -> float:
    return math.exp(exponent) if exponent > -40.0 else 0.0


def hint_of(bins: Any) -> str:
    """The fault that fits best, from the same sums as `Evidence`."""
    sums, used, unevenness = values.doubles(bins), 0, 1.0
    gaps, variances, places = [0.0] * 26, [0.0] * 26, [0.0] * 26
    gap = variance = middle = spread = lean = 0.0
    for bin in range(26):
        n, p_sum, y_sum = sums[5 * bin], sums[5 * bin + 2], sums[5 * bin + 3]
        if n > 0.0:
            mean = min(1.0 - 1e-7, max(1e-7, p_sum / n))
            gaps[bin], variances[bin] = y_sum - p_sum, n * mean * (1.0 - mean)
            places[bin], used = log_odds(mean, 1e-7), used + 1
            gap, variance = gap + gaps[bin], variance + variances[bin]
            middle += variances[bin] * places[bin]
            noise = max(variances[bin], y_sum * (1.0 - y_sum / n), 1.0)
            unevenness += gaps[bin] * gaps[bin] / noise - 1.0
    for bin in range(26):
        place = places[bin] - middle / variance
        spread, lean = spread + variances[bin] * place * place, lean + gaps[bin] * place
    shift, slope = gap / math.sqrt(variance), lean / math.sqrt(spread) if used > 1 else 0.0
    if unevenness > 3.0 * max(shift * shift, slope * slope):
        return "uneven"
    if abs(shift) >= abs(slope):
        return "too_low" if shift > 0.0 else "too_high"
    return "underconfident" if slope > 0.0 else "overconfident"


# Fits to the histogram: by rising p, the weight and the sums of y and p of each bucket in use


def roc_area(histogram: Any) -> float | None:
    """The chance that a win was given a higher p than a loss. Pairs in one bucket count half."""
    sums = values.doubles(histogram)
    ordered_pairs = all_wins = losses_below = 0.0
    for at in range(0, len(histogram), 3):
        wins, losses = sums[at + 1], sums[at] - sums[at + 1]
        ordered_pairs += wins * (losses_below + losses / 2.0)
        all_wins += wins
        losses_below += losses
    pairs = all_wins * losses_below
    return ordered_pairs / pairs if pairs > 0.0 else None


def recalibrated_brier_sum(histogram: Any) -> float:
    """The Brier sum under the best non-decreasing fit, by pooling adjacent violators."""
    store = values.zeros(len(histogram))
    sums, pools, end = values.doubles(histogram), values.doubles(store), 0
    for at in range(0, len(histogram), 3):
        n, wins = sums[at], sums[at + 1]
        while end > 0 and pools[end - 1] * n >= wins * pools[end - 2]:
            end -= 2
            n, wins = n + pools[end], wins + pools[end + 1]
        pools[end], pools[end + 1] = n, wins
        end += 2
    total = 0.0
    for at in range(0, end, 2):
        total += pools[at + 1] * (pools[at] - pools[at + 1]) / pools[at]
    return total


def logistic_fit(histogram: Any) -> tuple[float, float] | None:
    """The slope and intercept of the outcomes' log-odds on p's, if they are finite."""
    store = values.zeros(len(histogram))
    points = values.doubles(store)
    end = gather(values.doubles(histogram), len(histogram), points)
    if not overlaps(points, end):
        return None
    slope = intercept = 0.0
    for _ in range(100):
        gap = lean = mass = moment = inertia = 0.0
        for at in range(0, end, 3):
            z = points[at + 2]
            fitted = 1.0 / (1.0 + math.exp(min(700.0, -intercept - slope * z)))
            error = points[at + 1] - points[at] * fitted
            variance = points[at] * fitted * (1.0 - fitted)
            gap, lean = gap + error, lean + error * z
            mass = mass + variance
            moment = moment + variance * z
            inertia = inertia + variance * z * z
        determinant = mass * inertia - moment * moment
        if not determinant > 0.0:
            return None
        turn = (mass * lean - moment * gap) / determinant
        lift = (inertia * gap - moment * lean) / determinant
        # The step's size in log-odds, where the data is
        size = math.sqrt(max(0.0, turn * lean + lift * gap) / mass)
        slope = slope + turn / max(1.0, size / 2.0)
        intercept = intercept + lift / max(1.0, size / 2.0)
        if size < 1e-4:  # the next step would be about its square
            return slope, intercept
    return None


def gather(sums: Any, size: int, points: Any) -> int:
    """Write a weight, a sum of y and the log-odds for each bucket, pooling close ones if many."""
    end, closeness, limit = 0, 0.04 * (size > 3 * 300), -1.0
    for at in range(0, size, 3):
        if end == 0 or sums[at + 2] > limit * sums[at]:
            p = sums[at + 2] / sums[at]
            end, limit = end + 3, p + closeness * p * (1.0 - p)
        points[end - 3] += sums[at]
        points[end - 2] += sums[at + 1]
        points[end - 1] += sums[at + 2]
    for at in range(0, end, 3):
        points[at + 2] = log_odds(points[at + 2] / points[at], 1e-12)
    return end


def overlaps(points: Any, end: int) -> bool:
    """Whether a win lies below a loss and a loss below a win. If not, the slope is endless."""
    has_win = has_loss = is_win_below = is_loss_below = False
    for at in range(0, end, 3):
        wins, loses = points[at + 1] > 0.0, points[at + 1] < points[at]
        is_win_below = is_win_below or (has_win and loses)
        is_loss_below = is_loss_below or (has_loss and wins)
        has_win, has_loss = has_win or wins, has_loss or loses
    return is_win_below and is_loss_below
