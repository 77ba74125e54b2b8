"""An active-learning duel loop on a river model: flagged as overconfident, fixed, and better.

Answers come late and out of order. The listener is simulated.
Run it with: python examples/duel_loop.py
"""

import math
import random

from river import linear_model, optim

from stepprobe_stream import ForecastTracker, Recalibrator

HIDDEN_TASTE = {"warm": 1.5, "bright": -1.0, "fast": 0.8, "dense": -0.6}
DUELS = 2_000
AWAITED = 5  # duels dealt before the first answer comes back


def random_pair(rng):
    """Two tracks, as A's features minus B's."""
    return {trait: rng.gauss(0, 1) - rng.gauss(0, 1) for trait in HIDDEN_TASTE}


def hardest_pair(model, rng):
    candidates = [random_pair(rng) for _ in range(10)]
    return min(candidates, key=lambda pair: abs(model.predict_proba_one(pair)[True] - 0.5))


def listener_chooses_a(pair, rng):
    """True or False, or None where the listener skips the duel."""
    if rng.random() < 0.02:
        return None
    liking = sum(HIDDEN_TASTE[trait] * pair[trait] for trait in pair)
    return rng.random() < 1 / (1 + math.exp(-liking))


def main():
    rng = random.Random(0)
    model = linear_model.LogisticRegression(optim.SGD(0.8), intercept_lr=0)  # too eager
    duels, fix = ForecastTracker(), Recalibrator()
    as_it_was, recalibrated = ForecastTracker(), ForecastTracker()  # both only after the fix
    dealt = {}

    def take_an_answer():
        duel_id = rng.choice(list(dealt))
        pair, p = dealt.pop(duel_id)
        chose_a = listener_chooses_a(pair, rng)
        if chose_a is None:
            duels.cancel(duel_id)
            return
        losses = duels.resolve(duel_id, chose_a)
        model.learn_one(pair, chose_a)
        fix.update(chose_a, p)  # it learns all along, so that it is ready when it is needed
        if duels.alarms_since:
            as_it_was.update(chose_a, p)
            recalibrated.update(chose_a, losses.p)
        elif duels.miscalibrated:
            print(f"Flagged as {duels.hint} after {duels.n} duels. Recalibrating from here on.")
            duels.reset_alarms()

    print("The listener is simulated.\n")
    for duel_id in range(DUELS):
        is_check = rng.random() < 0.1
        pair = random_pair(rng) if is_check else hardest_pair(model, rng)
        p = model.predict_proba_one(pair)[True]
        dealt[duel_id] = pair, p
        # Frozen now: what the model learns before the answer arrives cannot improve this score.
        duels.forecast(duel_id, fix.adjust(p) if duels.alarms_since else p, random_check=is_check)
        if len(dealt) > AWAITED:
            take_an_answer()
    while dealt:
        take_an_answer()

    losses = f"{recalibrated.log_loss:.3f}, against {as_it_was.log_loss:.3f} without it"
    print(f"Log-loss since the fix: {losses}.\n\n{duels.report()}")
    return duels, as_it_was, recalibrated


if __name__ == "__main__":
    main()
