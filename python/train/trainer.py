"""One step of the optimiser, and the validation loss, over any number of processes."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from transformers import PreTrainedModel

from .job import Recipe
from .loss import Part, Scorer, batches
from .model import trainable
from .traces import Trace


class Trainer:
    def __init__(
        self, accelerator: Accelerator, model: PreTrainedModel, recipe: Recipe, weights: dict[str, float]
    ) -> None:
        self.accelerator, self.model, self.recipe, self.weights = accelerator, model, recipe, weights
        model.to(accelerator.device)
        optimizer = torch.optim.AdamW(trainable(model).values(), weight_decay=recipe.weight_decay, fused=True)
        self.scorer, self.optimizer = accelerator.prepare(Scorer(model), optimizer)

    def step(self, traces: Sequence[Trace], learning_rate: float, seed: int) -> list[float]:
        """Descends the mean over `traces` of label weight times mean loss of a target. Gives each one's mean loss."""
        accelerator = self.accelerator
        torch.manual_seed(seed * accelerator.num_processes + accelerator.process_index)
        self.scorer.train()
        mine = self._my_batches(traces)
        # Gradients are averaged over the processes, and one with nothing to do still has to take part.
        scale = accelerator.num_processes / len(traces) if mine else 0
        work = mine or [[Part(0, traces[0].rows[0])]]
        means = self._tensor([0.0] * len(traces))
        for batch in work:
            with nullcontext() if batch is work[-1] else accelerator.no_sync(self.scorer):
                sums, _ = self.scorer([part.row for part in batch])
                losses = sums / self._tensor([traces[part.trace].targets for part in batch])
                weights = self._tensor([self.weights[traces[part.trace].label] for part in batch])
                accelerator.backward((losses * weights).sum() * scale)
            if mine:
                means.index_add_(0, self._tensor([part.trace for part in batch]), losses.detach())
        means = accelerator.reduce(means, "sum")
        norm = accelerator.clip_grad_norm_(self.model.parameters(), self.recipe.max_grad_norm)
        # With fp16, overflowing gradients are how the scaler finds its scale.
        if not means.isfinite().all() or not (accelerator.scaler or norm.isfinite()):
            raise FloatingPointError("The loss or its gradient is no longer finite. Try a lower --learning-rate.")
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        return [float(mean) for mean in means.tolist()]

    @torch.no_grad()
    def evaluate(self, traces: Sequence[Trace]) -> dict[str, dict[str, float]]:
        """By label: the mean loss, and the share of traces in which every target was the likeliest token."""
        scorer = self.accelerator.unwrap_model(self.scorer).eval()
        totals = torch.zeros(len(traces), 2, device=self.accelerator.device)
        for batch in self._my_batches(traces):
            scores = torch.stack(scorer([part.row for part in batch]), dim=1)
            totals.index_add_(0, self._tensor([part.trace for part in batch]), scores)
        scored = list(zip(traces, self.accelerator.reduce(totals, "sum").tolist(), strict=True))
        report: dict[str, dict[str, float]] = {}
        for label in self.weights:
            found = [(loss / trace.targets, misses == 0) for trace, (loss, misses) in scored if trace.label == label]
            if found:
                loss, exact = (sum(column) / len(found) for column in zip(*found, strict=True))
                report[label] = {"traces": len(found), "loss": loss, "exact": exact}
        return report

    def latest(self, seconds: float) -> float:
        """One clock for all processes, so that they stop at the same step."""
        return float(self.accelerator.gather(self._tensor([seconds])).max())

    def state(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        return {
            "parameters": {name: parameter.data for name, parameter in trainable(self.model).items()},
            "optimizer": self.optimizer.state_dict(),
            "scaler": scaler and scaler.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, parameter in trainable(self.model).items():
            parameter.data.copy_(state["parameters"][name])
        self.optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(state["scaler"])

    def _my_batches(self, traces: Sequence[Trace]) -> list[list[Part]]:
        every = batches(traces, self.recipe.batch_size, self.recipe.length_bucketing)
        return every[self.accelerator.process_index :: self.accelerator.num_processes]

    def _tensor(self, values: Sequence[float]) -> torch.Tensor:
        return torch.tensor(values, device=self.accelerator.device)
