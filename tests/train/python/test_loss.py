import math
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from accelerate import Accelerator
from support import RECIPE, THINKING, byte_tokenizer, record, tiny_model
from train.loss import Scorer, shared_length
from train.traces import encode, label_weights
from train.trainer import Trainer
from train.vocabulary import CHATML, SMALLEST

TWO_STEPS = record("pass", "U", "ab", "V", "c")


def test_only_replies_and_their_ends_are_targets(tmp_path: Path) -> None:
    # <start>system\nS<end>\n is 11 tokens, <start>user\nU<end>\n is 9, and <start>assistant\n is 11.
    chat = byte_tokenizer(tmp_path)
    (row,) = encode(TWO_STEPS, chat).rows
    assert len(row.tokens) == 57
    assert row.targets.tolist() == [31, 32, 33, 55, 56]
    assert row.tokens[row.targets].tolist() == [*chat.reply("ab"), *chat.reply("c")]
    assert row.tokens[33] == row.tokens[9] == chat.end_of_turn


def test_each_step_has_its_own_row_where_the_template_rewrites_earlier_turns(tmp_path: Path) -> None:
    # <think></think> is 15 more tokens, once in each row.
    rows = encode(TWO_STEPS, byte_tokenizer(tmp_path, THINKING)).rows
    assert [row.targets.tolist() for row in rows] == [[46, 47, 48], [70, 71]]


@pytest.mark.parametrize("template", [CHATML, THINKING], ids=["chatml", "thinking"])
@pytest.mark.parametrize("batch_size", [1, 3])
def test_a_step_averages_each_trace_and_weighs_it_by_the_other_label(
    tmp_path: Path, template: str, batch_size: int
) -> None:
    chat = byte_tokenizer(tmp_path, template)
    records = [
        record("pass", "U", "a"),
        record("pass", "U", "aaa"),
        record("pass", "U", "a", "V", "b"),
        record("block", "U", "b"),
    ]
    traces = [encode(one, chat) for one in records]
    weights = label_weights(traces, balance=True)
    assert weights == {"pass": 1 / 4, "block": 3 / 4}
    assert label_weights(traces, balance=False) == {"pass": 1, "block": 1}

    # Whatever this model reads, "a", "b" and the end of a turn cost it 1, 2 and 3 bits.
    known = chat.reply("ab")
    chances = torch.full([SMALLEST], 1 / 8 / (SMALLEST - 3))
    chances[known] = torch.tensor([1 / 2, 1 / 4, 1 / 8])
    model, head = tiny_model(), torch.nn.Linear(32, SMALLEST)
    head.weight.data, head.bias.data = torch.zeros_like(head.weight), chances.log()
    model.lm_head = head
    recipe = replace(RECIPE, batch_size=batch_size, max_grad_norm=math.inf)
    trainer = Trainer(Accelerator(cpu=True), model, recipe, weights)
    gradients: list[torch.Tensor] = []
    head.bias.register_hook(lambda gradient: gradients.append(gradient.clone()))

    losses = trainer.step(traces, learning_rate=0, seed=0)

    bits = [(1 + 3) / 2, (1 + 1 + 1 + 3) / 4, (1 + 3 + 2 + 3) / 4, (2 + 3) / 2]
    assert [loss / math.log(2) for loss in losses] == pytest.approx(bits, rel=1e-5)
    # For each token: the mean over the traces of weight * (its chance - its share of the trace's targets).
    a = (1 / 4 * (0 - 1 / 4 + 1 / 4) + 3 / 4 * (1 / 2)) / 4
    b = (1 / 4 * (1 / 4 + 1 / 4 + 0) + 3 / 4 * (-1 / 4)) / 4
    end = (1 / 4 * (-3 / 8 - 1 / 8 - 3 / 8) + 3 / 4 * (-3 / 8)) / 4
    assert torch.stack(gradients).sum(0)[known].tolist() == pytest.approx([a, b, end], rel=1e-5)
    validation = trainer.evaluate(traces)
    assert validation["pass"] == pytest.approx({"traces": 3, "loss": sum(losses[:3]) / 3, "exact": 0})
    assert validation["block"] == pytest.approx({"traces": 1, "loss": losses[3], "exact": 0})


@pytest.mark.parametrize("checkpointing", [False, True])
def test_a_batch_with_a_shared_opening_has_the_loss_and_gradient_of_its_rows_alone(
    tmp_path: Path, checkpointing: bool
) -> None:
    chat = byte_tokenizer(tmp_path)
    turns = [("U", "ab", "V", "c"), ("A longer case", "d"), ("U", "efg")]
    rows = [encode(record("pass", *some, system="0123456789" * 4), chat).rows[0] for some in turns]
    assert shared_length(rows) == 56
    model = tiny_model().train()
    plain = []
    for row in rows:
        tokens = torch.from_numpy(row.tokens).long()
        labels = torch.full_like(tokens, -100)
        labels[row.targets] = tokens[row.targets]
        plain.append(model(input_ids=tokens[None], labels=labels[None]).loss * len(row.targets))
    if checkpointing:
        model.activation_checkpointing_enable({"use_reentrant": False})

    batched, _ = Scorer(model)(rows)

    found, expected = (
        [sums, *torch.autograd.grad(sums.sum(), [*model.parameters()])] for sums in (batched, torch.stack(plain))
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
