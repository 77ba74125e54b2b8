"""Intervals, evidence and fits: pure functions of sums. docs/statistics.md has the formulas."""

import math

Rows = list[tuple[float, float, float, float]]

# Each alternative says that the true log-odds in a bin differ from ours by shift + slope * z.
ALTERNATIVES = [
    *[(-shift, 0.0, "too_high") for shift in (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)],
    *[(shift, 0.0, "too_low") for shift in (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)],
    *[(0.0, -slope, "overconfident") for slope in (0.03, 0.06, 0.12, 0.25, 0.5, 1.0)],
    *[(0.0, slope, "underconfident") for slope in (0.03, 0.06, 0.12, 0.25, 0.5, 1.0)],
]
MIDPOINT_LOG_ODDS = [math.log((tenth + 0.5) / (9.5 - tenth)) for tenth in range(10)]
TILTS = [shift + slope * z for z in MIDPOINT_LOG_ODDS for shift, slope, _ in ALTERNATIVES]
TILT_GAINS = [
    math.expm1(shift + slope * z) for z in MIDPOINT_LOG_ODDS for shift, slope, _ in ALTERNATIVES
]
Buckets = list[tuple[int, float, float]]  # by rising p: number, n and sum of y


def mixture_bound(spread: float, alpha: float) -> float:
    """How far a sum with this much sub-Gaussian spread ever strays: the normal mixture bound."""
    return math.sqrt((spread + 1.0) * (math.log1p(spread) - 2.0 * math.log(alpha)))


def bernstein_bound(squares: float, scale: float, alpha: float) -> float:
    """The same from the squares observed, for terms bounded on one side by `scale`."""
    best = math.inf
    bet = 0.8
    for k in range(16):
        penalty = scale * math.log((k + 1.0) * (k + 2.0) / alpha)
        best = min(best, (penalty + (-math.log1p(-bet) - bet) * squares / scale) / bet)
        bet /= 2.0
    return best


def lowest_rate(total: float, n: float, alpha: float) -> float:
    best = 0.0
    log_alpha = math.log(alpha)
    for k in range(24):
        bet = RATE_BETS[k]
        exponent = (bet * total - RATE_PENALTIES[k] + log_alpha) / n
        if exponent <= 0.0:  # the bets only shrink and the penalties only grow
            break
        best = max(best, math.expm1(exponent) / RATE_GAINS[k])
    return best


def rate_interval(total: float, n: float, alpha: float) -> tuple[float, float] | None:
    """For the mean of `n` values in [0, 1] that add up to `total`."""
    if n == 0:
        return None
    return lowest_rate(total, n, alpha), 1.0 - lowest_rate(n - total, n, alpha)


def brier_interval(
    n: float, brier_sum: float, spread: float, squared_noise: float, alpha: float
) -> tuple[float, float] | None:
    """For the mean expected Brier score of the questions asked."""
    mixture = mixture_bound(spread, 0.8 * alpha)
    below = min(mixture, bernstein_bound(squared_noise, 0.125, 0.1 * alpha))
    above = min(mixture, bernstein_bound(squared_noise, 1.0, 0.1 * alpha))
    return unit_interval(brier_sum - below, brier_sum + above, n)


def pool_brier_interval(
    n: float, brier_sum: float, squared_excess: float, alpha: float
) -> tuple[float, float] | None:
    """For the Brier score over the whole pool that random checks are drawn from."""
    below = bernstein_bound(squared_excess, 0.25, alpha / 2.0)
    above = bernstein_bound(squared_excess, 0.75, alpha / 2.0)
    return unit_interval(brier_sum - below, brier_sum + above, n)


def unit_interval(low_sum: float, high_sum: float, n: float) -> tuple[float, float] | None:
    return (max(0.0, low_sum / n), min(1.0, high_sum / n)) if n else None


RATE_BETS = [3.0 * 2.0 ** (-0.75 * k) for k in range(24)]
RATE_GAINS = [math.expm1(bet) for bet in RATE_BETS]
RATE_PENALTIES = [math.log((k + 2) * (k + 3)) for k in range(24)]


def log_likelihood_ratios(tenths: Rows) -> list[float]:
    """A lower bound on the log likelihood ratio of each alternative against the forecasts."""
    ratios = [0.0] * 24
    for tenth in range(10):
        n, p_sum, y_sum, _ = tenths[tenth]
        if n > 0.0:
            for k in range(24):
                at = 24 * tenth + k
                ratios[k] += TILTS[at] * y_sum - n * math.log1p(p_sum / n * TILT_GAINS[at])
    return ratios


def log_unevenness(tenths: Rows) -> float:
    """Evidence that bins are off in no common direction, with the Kearns-Saul variance bound."""
    total = 0.0
    for n, p_sum, y_sum, _ in tenths:
        if n > 0.0:
            lean = abs(2.0 * p_sum / n - 1.0)
            if lean == 0.0:
                variance = n / 4.0
            else:
                variance = n * lean / (4.0 * math.atanh(lean)) if lean < 1.0 else 0.0
            gap = y_sum - p_sum
            total += gap * gap / (2.0 * (variance + 4.0)) - 0.5 * math.log1p(variance / 4.0)
    return total


def log_add(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


def log_mean(logs: list[float]) -> float:
    top = max(logs)
    total = 0.0
    for value in logs:
        total += math.exp(value - top)
    return top + math.log(total / len(logs))


def weigh(tenths: Rows) -> tuple[float, str]:
    """The log of the e-value, and the fault that the data point to most."""
    ratios = log_likelihood_ratios(tenths)
    uneven = log_unevenness(tenths)
    log_evidence = log_add(math.log(0.75) + log_mean(ratios), math.log(0.25) + uneven)
    best = max(ratios)
    return log_evidence, "uneven" if uneven > best else ALTERNATIVES[ratios.index(best)][2]


def is_decisive(log_evidence: float, alpha: float) -> bool:
    return log_evidence >= -math.log(alpha)


def pool_adjacent_violators(buckets: Buckets) -> list[tuple[float, float]]:
    """The (n, sum of y) of the pools whose means are the best non-decreasing fit."""
    pools: list[tuple[float, float]] = []
    for _, n, wins in buckets:
        while pools:
            last_n, last_wins = pools[-1]
            if last_wins * n < wins * last_n:
                break
            pools.pop()
            n += last_n
            wins += last_wins
        pools.append((n, wins))
    return pools


def recalibrated_brier_sum(buckets: Buckets) -> float:
    """The Brier sum had each forecast been its pool's observed frequency."""
    return sum([wins * (n - wins) / n for n, wins in pool_adjacent_violators(buckets)])


def roc_area(buckets: Buckets) -> float | None:
    """The chance that a win was given a higher p than a loss. Pairs in one bucket count half."""
    ordered_pairs = all_wins = losses_below = 0.0
    for _, n, wins in buckets:
        ordered_pairs += wins * (losses_below + (n - wins) / 2.0)
        all_wins += wins
        losses_below += n - wins
    return ordered_pairs / (all_wins * losses_below) if all_wins and losses_below else None
