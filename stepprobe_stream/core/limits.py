"""The stated limits. Past one of them the answer is a refusal that names it."""

import os

MIB = 1 << 20

RECORD_BYTES = 64 * MIB
DOCUMENT_BYTES = 256 * MIB
STEPS = 100_000
IN_FLIGHT = 100_000  # pending forecasts, or open traces
NAMES = 10_000  # groups, provenances, classes or error types
PROBLEMS = 1_000_000  # in one run of a pair
SAMPLES = 10_000
BINS = 1_000
WINDOW = 1_000_000
JOBS = 256
WEIGHT = 1e100  # so that no sum of squares can overflow
EARLIEST_TIME = -6e10  # the year 1, in epoch seconds
SECONDS_AHEAD = 86_400.0  # of the clock
LEAST_LIKELIHOOD = 1e-12  # the least probability that log-loss charges for
RECENT_IDS = 10_000
LEADING_LINES = 10_000  # lines before the first record or the header
WHOLE_NUMBER = 2**53  # the last integer that every JSON reader keeps exact


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
