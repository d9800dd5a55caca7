"""The Adam optimizer, for the small models of each column."""

from collections.abc import Iterator

import numpy as np

FIRST_MOMENT_RATE = 0.3  # 1 - beta1; a short memory, as fits take few steps
SECOND_MOMENT_RATE = 0.1  # 1 - beta2
DECAY_OFFSET = 2.2  # the rate is constant for 60% of the steps, then falls linearly


class Adam:
    """Iterate to get the parameters, and call `apply_gradient` each time. The rate decays."""

    def __init__(
        self, start: np.ndarray, learning_rate: float | np.ndarray, step_count: int
    ) -> None:
        self.parameters = start.copy()
        self.learning_rate = learning_rate
        self.step_count = step_count
        self.step_index = 0
        self.first_moment, self.second_moment = np.zeros_like(start), np.zeros_like(start)

    def __iter__(self) -> Iterator[np.ndarray]:
        while self.step_index < self.step_count:
            yield self.parameters

    def apply_gradient(self, gradient: np.ndarray, epsilon: float) -> None:
        self.step_index += 1
        self.first_moment += FIRST_MOMENT_RATE * (gradient - self.first_moment)
        self.second_moment += SECOND_MOMENT_RATE * (gradient**2 - self.second_moment)
        magnitude = (
            np.sqrt(self.second_moment / (1 - (1 - SECOND_MOMENT_RATE) ** self.step_index))
            + epsilon
        )
        learning_rate = (
            self.learning_rate
            * min(1, DECAY_OFFSET - 2 * self.step_index / self.step_count)
            / (1 - (1 - FIRST_MOMENT_RATE) ** self.step_index)
        )
        self.parameters -= learning_rate * self.first_moment / magnitude
