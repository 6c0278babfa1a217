"""Traces as rows of tokens, with what each token weighs in the loss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .chat import ChatTokenizer
from .job import Fault, Record

SHOWN = 20


@dataclass(frozen=True)
class Row:
    tokens: NDArray[np.int32]
    # The positions of the tokens that the model is to write.
    targets: NDArray[np.int32]


@dataclass(frozen=True)
class Trace:
    name: str
    label: str
    rows: list[Row]

    @property
    def length(self) -> int:
        return max(len(row.tokens) for row in self.rows)

    @property
    def tokens(self) -> int:
        return sum(len(row.tokens) for row in self.rows)

    @property
    def targets(self) -> int:
        return sum(len(row.targets) for row in self.rows)


def encode(record: Record, chat: ChatTokenizer) -> Trace:
    """Each reply follows the very prompt that the gate would feed for it.

    Steps share a row as long as each prompt continues the step before. With Qwen3's template none does, since only
    the turn that is being written opens with an empty thought.
    """
    messages = record["messages"]
    rows: list[tuple[list[int], list[int]]] = []
    for index in range(2, len(messages), 2):
        prompt = chat.prompt(messages[:index])
        tokens = prompt + chat.reply(messages[index]["content"])
        earlier = rows.pop()[1] if rows and prompt[: len(rows[-1][0])] == rows[-1][0] else []
        rows.append((tokens, [*earlier, *range(len(prompt), len(tokens))]))
    packed = [Row(np.array(tokens, np.int32), np.array(targets, np.int32)) for tokens, targets in rows]
    return Trace(record["name"], record["label"], packed)


def label_weights(traces: Sequence[Trace], balance: bool) -> dict[str, float]:
    """Each label weighs the other's share, so that both add up to the same."""
    counts = Counter(trace.label for trace in traces)
    return {label: 1 - counts[label] / len(traces) if balance else 1.0 for label in ("pass", "block")}


def refuse_overlong(traces: Sequence[Trace], limit: int, source: str) -> None:
    overlong = [f"  {trace.name}: {trace.length} tokens" for trace in traces if trace.length > limit]
    if overlong:
        more = [f"  and {len(overlong) - SHOWN} more"] if len(overlong) > SHOWN else []
        heading = f"Traces are never cut, and these have more than the {limit} tokens of {source}:"
        raise Fault("\n".join([heading, *overlong[:SHOWN], *more]))


def token_audit(traces: Sequence[Trace]) -> dict[str, int]:
    lengths = sorted(trace.length for trace in traces) or [0]
    return {
        "rows": sum(len(trace.rows) for trace in traces),
        "tokens": sum(trace.tokens for trace in traces),
        "targets": sum(trace.targets for trace in traces),
        **{f"p{share}": lengths[(len(lengths) - 1) * share // 100] for share in (50, 95, 99)},
        "longest": lengths[-1],
    }
