"""Turns a model's probability into a better one, online. docs/statistics.md has the method."""

import math
from typing import Any

from stepprobe_stream import inference
from stepprobe_stream.accumulator import Accumulator
from stepprobe_stream.core import values
from stepprobe_stream.core.errors import MergeError
from stepprobe_stream.core.order import Guard
from stepprobe_stream.core.state.schema import Ledger, RecalibratorState
from stepprobe_stream.forecasts import sums
from stepprobe_stream.kinds import imported

HATS = 9
FIRST_SHARES = [1.0 / 2.0, 1.0 / 6.0, 1.0 / 6.0, 1.0 / 6.0]


class Filter:
    """A Kalman filter's correction to the log-odds z, from the features z, 1 and perhaps hats."""

    def __init__(self, priors: list[float], restlessness: float) -> None:
        self.size, self.restlessness = len(priors), restlessness
        self.stores = [values.zeros(self.size * count) for count in (1, self.size, 1, 1)]
        self.correction = values.doubles(self.stores[0])
        self.covariance = values.doubles(self.stores[1])
        self.priors, self.leverage = values.doubles(self.stores[2]), values.doubles(self.stores[3])
        for i in range(self.size):
            self.priors[i] = self.covariance[i * self.size + i] = priors[i]

    def predict(self, features: Any) -> float:
        size, mean, variance = self.size, features[0], 0.0
        for j in range(size):
            self.leverage[j] = 0.0
        for i in range(size):
            if features[i] != 0.0:
                mean += self.correction[i] * features[i]
                for j in range(size):
                    self.leverage[j] += self.covariance[i * size + j] * features[i]
        for i in range(size):
            variance += features[i] * self.leverage[i]
        self.softening = 1.0 / math.sqrt(1.0 + 3.141592653589793 * max(0.0, variance) / 8.0)
        self.q = 1.0 / (1.0 + math.exp(min(700.0, -self.softening * mean)))
        return self.q

    def learn(self, y: float) -> None:
        """From the outcome of the last prediction."""
        size, push = self.size, self.softening * (y - self.q)
        shrink = self.softening * self.softening * self.q * (1.0 - self.q)
        for i in range(size):
            self.correction[i] += self.leverage[i] * push
            for j in range(size):
                self.covariance[i * size + j] -= self.leverage[i] * self.leverage[j] * shrink
            self.covariance[i * size + i] += self.restlessness * self.priors[i]


class Mixture:
    """The compiled half of `Recalibrator`: the model's own p and three filters, by their shares."""

    def __init__(self) -> None:
        self.guard = Guard()
        self.slow, self.fast = Filter([0.25] * 2, 1e-5), Filter([0.25] * 2, 3e-3)
        self.curve = Filter([0.1] + [0.25] * (1 + HATS), 1e-4)
        self.shares = [FIRST_SHARES[k] for k in range(4)]
        self.opinions, self.features = [0.0] * 4, [0.0] * 11
        self.n, self.saved_loss = 0, 0.0

    def adjust(self, p: Any) -> Any:
        """The better probability, or an array of them for an array. It changes nothing."""
        if not isinstance(p, (float, str)) and hasattr(p, "__len__") and getattr(p, "ndim", True):
            return self.adjust_many(p)
        chance = values.probability(p, "p")
        if self.guard.idle:
            return self.mix(chance)
        with self.guard.mutex:
            return self.mix(chance)

    def update(self, y_true: Any, p: Any) -> None:
        """Learn from an outcome. `p` is the model's own probability, not the adjusted one."""
        chance, y = values.probability(p, "p"), values.outcome(y_true, "y_true")
        if self.guard.idle:
            self.learn(y, chance)
        else:
            with self.guard.mutex:
                self.learn(y, chance)

    def adjust_many(self, given: Any) -> Any:
        adjusted = imported("core.arrays:probabilities")(given, "p")
        out = values.doubles(adjusted)
        with self.guard:
            for row in range(len(adjusted)):
                out[row] = self.mix(out[row])
        return adjusted

    def mix(self, p: float) -> float:
        self.features[0], self.features[1] = inference.log_odds(p, 1e-4), 1.0
        place = min(1.0 - 1e-4, max(1e-4, p)) * (HATS - 1)  # even in p is even in tanh(z / 2)
        for hat in range(HATS):
            self.features[2 + hat] = max(0.0, 1.0 - abs(place - hat))
        self.opinions[0], self.opinions[1] = p, self.slow.predict(self.features)
        self.opinions[2] = self.fast.predict(self.features)
        self.opinions[3] = self.curve.predict(self.features)
        mixed = 0.0
        for k in range(4):
            mixed += self.shares[k] * self.opinions[k]
        return values.clamped(mixed)

    def learn(self, y: float, p: float) -> None:
        self.saved_loss += math.log(sums.likelihood_of(y, self.mix(p)) / sums.likelihood_of(y, p))
        self.n += 1
        total, dealt_again = 0.0, 1.0 / ((self.n + 1.0) * (self.n + 1.0))
        for k in range(4):
            self.shares[k] *= sums.likelihood_of(y, self.opinions[k])
            total += self.shares[k]
        for k in range(4):
            kept = (1.0 - dealt_again) * self.shares[k] / total
            self.shares[k] = kept + dealt_again * FIRST_SHARES[k]
        self.slow.learn(y)
        self.fast.learn(y)
        self.curve.learn(y)

    def _dump(self) -> RecalibratorState:
        stores = [self.slow.stores, self.fast.stores, self.curve.stores]
        corrections, covariances = [[each[at].tolist() for each in stores] for at in (0, 1)]
        shares = [self.shares[k] for k in range(4)]
        return RecalibratorState({}, self.n, self.saved_loss, shares, corrections, covariances)

    def _add_state(self, state: RecalibratorState) -> None:
        self.n, self.saved_loss = state.n, state.saved_loss
        for k in range(4):
            self.shares[k] = state.shares[k]
        for at, stores in enumerate([self.slow.stores, self.fast.stores, self.curve.stores]):
            for store, saved in zip(
                stores, [state.corrections[at], state.covariances[at]], strict=False
            ):
                for k in range(len(store)):
                    store[k] = saved[k]


class Recalibrator(Mixture, Accumulator):
    """Corrects a model's probabilities as outcomes arrive, in constant memory.

    Its total log-loss is never more than ln 4 above the model's own, whatever the outcomes are.

    >>> fix = Recalibrator()
    >>> for won in [True, False] * 200:  # the model says 90% of what is a coin toss
    ...     fix.update(won, 0.9)
    >>> round(fix.adjust(0.9), 1), fix.gain > 0.4
    (0.5, True)
    """

    def __init__(self) -> None:
        Mixture.__init__(self)
        self.ledger = Ledger()

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    @property
    def gain(self) -> float | None:
        """The mean log-loss saved so far, each forecast scored before it was learned from."""
        with self.guard:
            return self.saved_loss / self.n if self.n else None

    def merge(self, other: Any) -> Any:
        raise MergeError("cannot merge a Recalibrator: what it has learned depends on the order")

    def __repr__(self) -> str:
        return f"<Recalibrator: n={self.n}, gain={self.gain}>"
