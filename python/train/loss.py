"""Rows in batches, and the loss of each row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .traces import Row, Trace

# Below this, a second pass costs more than sharing saves.
MIN_SHARED_TOKENS = 32


class Part(NamedTuple):
    """A row, and the index of its trace."""

    trace: int
    row: Row


def batches(traces: Sequence[Trace], size: int, by_length: bool) -> list[list[Part]]:
    parts = [Part(index, row) for index, trace in enumerate(traces) for row in trace.rows]
    if by_length:
        parts.sort(key=lambda part: -len(part.row.tokens))
    return [parts[start : start + size] for start in range(0, len(parts), size)]


def shared_length(rows: Sequence[Row]) -> int:
    """How many tokens all rows open with, short of the first that has a target to predict."""
    starts = np.stack([row.tokens[: min(row.targets[0] for row in rows) - 1] for row in rows])
    length = int((starts == starts[0]).all(axis=0).cumprod().sum())
    return length if len(rows) > 1 and length >= MIN_SHARED_TOKENS else 0


class Scorer(nn.Module):
    """The model, as far as the loss needs it."""

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, rows: Sequence[Row]) -> tuple[Tensor, Tensor]:
        """For each row, the sum of its targets' losses, and how many of them were not the likeliest token."""
        device, decoder = self.model.device, self.model.get_decoder()
        # Padding comes last, where causal attention hides it without a mask.
        tokens = nn.utils.rnn.pad_sequence([torch.from_numpy(row.tokens) for row in rows], batch_first=True)
        tokens = tokens.to(device, torch.long)
        owners = torch.tensor([index for index, row in enumerate(rows) for _ in row.targets], device=device)
        targets = torch.from_numpy(np.concatenate([row.targets for row in rows])).to(device, torch.long)

        # The system prompt and the tool list are much of a short trace. Gradient checkpointing keeps no cache.
        shared = 0 if self.model.is_activation_checkpointing else shared_length(rows)
        cache = None
        if shared:
            cache = decoder(input_ids=tokens[:1, :shared], use_cache=True).cache
            cache.batch_repeat_interleave(len(rows))
        states = decoder(input_ids=tokens[:, shared:-1], cache=cache, use_cache=False).last_hidden_state

        logits = self.model.get_output_embeddings()(states[owners, targets - 1 - shared]).float()
        wanted = tokens[owners, targets]
        losses = nn.functional.cross_entropy(logits, wanted, reduction="none")
        misses = (logits.argmax(dim=-1) != wanted).float()
        zeros = torch.zeros(len(rows), device=device)
        return zeros.index_add(0, owners, losses), zeros.index_add(0, owners, misses)
