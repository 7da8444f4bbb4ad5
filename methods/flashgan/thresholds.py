"""The edge-dropping threshold strategy (Algorithm 2)."""

from dataclasses import dataclass

LOWEST, HIGHEST = 0.49, 0.95
INCREMENT, DECREMENT = 0.04, 0.005


@dataclass
class Threshold:
    """The paper starts and moves every relation's threshold alike, so one number serves them all.

    It rises at the start of each epoch, and falls after every `failure_limit` failed subgraphs.
    """

    failure_limit: int
    value: float = LOWEST
    failures: int = 0
    exhausted: bool = False
    """Whether the limit was reached at the lowest value, where Algorithm 2 might never end."""

    def rise(self) -> None:
        self.value = min(round(self.value + INCREMENT, 6), HIGHEST)
        self.failures, self.exhausted = 0, False

    def fall(self) -> None:
        self.exhausted = self.value == LOWEST
        self.value = max(round(self.value - DECREMENT, 6), LOWEST)
        self.failures = 0

    def judge(self, best_edge: float) -> bool:
        """Whether a subgraph succeeds, given its likeliest edge. Once exhausted, all of them do."""
        if best_edge > self.value or self.exhausted:
            return True
        self.failures += 1
        if self.failures == self.failure_limit:
            self.fall()
        return False

    @property
    def usual_failures(self) -> int:
        """How many failures undo one rise."""
        return round(INCREMENT / DECREMENT) * self.failure_limit
