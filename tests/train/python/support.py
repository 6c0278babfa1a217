"""A tokenizer with one token for each byte, a tiny Qwen3, and jobs as the command writes them."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from train.chat import ChatTokenizer
from train.job import Job, Limits, Recipe, Record
from train.vocabulary import CHATML, SMALLEST, train_tokenizer
from transformers import PreTrainedModel, Qwen3Config, Qwen3ForCausalLM, set_seed

# As in Qwen3's template, only the turn that is being written opens with an empty thought.
THINKING = CHATML.replace("assistant\\n", "assistant\\n<think></think>")

RECIPE = Recipe(
    base_model="",
    model_revision=None,
    from_scratch=False,
    batch_size=2,
    gradient_accumulation_steps=1,
    learning_rate=0.01,
    lr_schedule="constant",
    warmup_steps=0,
    weight_decay=0,
    max_grad_norm=1,
    mixed_precision="no",
    parameter_dtype="float32",
    seed=42,
    balance_labels=True,
    length_bucketing=True,
    lora_rank=None,
    lora_alpha=None,
    processes=1,
)


def byte_tokenizer(folder: Path, template: str = CHATML) -> ChatTokenizer:
    train_tokenizer([], SMALLEST, folder)
    (folder / "chat_template.jinja").write_text(template)
    return ChatTokenizer(folder)


def tiny_model(**settings: Any) -> PreTrainedModel:
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 16}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    set_seed(1)
    # With weights this large, every token and position tells in the loss.
    config = Qwen3Config.from_dict({"vocab_size": SMALLEST, "initializer_range": 0.2, **shape, **heads, **settings})
    return Qwen3ForCausalLM(config)


def record(label: str, *turns: str, system: str = "S") -> Record:
    """`turns` are the user's and the assistant's, in turn."""
    roles = ["system", *["user", "assistant"] * (len(turns) // 2)]
    contents = zip(roles, [system, *turns], strict=True)
    return {"name": turns[0], "label": label, "messages": [{"role": role, "content": text} for role, text in contents]}


def job_in(work: Path, recipe: Recipe, **changes: Any) -> Job:
    """Five traces, of 60, 61, 62, 63 and 64 tokens."""
    records = [record(label, "U" * at + "?", "look", "V", "ok") for at, label in enumerate(["block", *["pass"] * 4])]
    work.mkdir()
    for split in ("train", "validation"):
        (work / f"{split}.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    job = Job(
        recipe=recipe,
        limits=Limits(epochs=2, max_steps=None, max_minutes=None),
        work=work,
        output=work / "output",
        resume=None,
        max_length=64,
        gradient_checkpointing=True,
        save_each_epoch=True,
        save_steps=None,
        prompt="S",
        audit={"splits": {split: {"traces": 5, "sha256": split} for split in ("train", "validation")}},
    )
    return replace(job, **changes)
