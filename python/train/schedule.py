"""Which traces a step takes, and at what learning rate. Both follow from the step's number."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .job import Limits, Recipe

DECAY: dict[str, Callable[[float], float]] = {
    "constant": lambda _: 1.0,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
}


@lru_cache(maxsize=1)
def shuffled(count: int, seed: int, epoch: int) -> list[int]:
    return [int(index) for index in np.random.default_rng([seed, epoch]).permutation(count)]


@dataclass(frozen=True)
class Schedule:
    recipe: Recipe
    limits: Limits
    traces: int

    @property
    def traces_per_step(self) -> int:
        return self.recipe.batch_size * self.recipe.gradient_accumulation_steps * self.recipe.processes

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(self.traces / self.traces_per_step)

    def indices(self, step: int) -> list[int]:
        """`step` counts from 0."""
        epoch, place = divmod(step, self.steps_per_epoch)
        start = place * self.traces_per_step
        return shuffled(self.traces, self.recipe.seed, epoch)[start : start + self.traces_per_step]

    def done(self, steps: int, seconds: float) -> float:
        """The share of the run that is behind us, by the nearest limit."""
        return max(
            steps / self.steps_per_epoch / (self.limits.epochs or math.inf),
            steps / (self.limits.max_steps or math.inf),
            seconds / 60 / (self.limits.max_minutes or math.inf),
        )

    def learning_rate(self, step: int, seconds: float) -> float:
        warmth = min(1, (step + 1) / (self.recipe.warmup_steps or 1))
        return self.recipe.learning_rate * warmth * DECAY[self.recipe.lr_schedule](self.done(step, seconds))
