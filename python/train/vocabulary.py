"""The tokenizer's files: the base model's as they are, or new ones for a model that starts from nothing."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers.utils.hub import cached_file

from .job import Fault, write_json

FILES = ["tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "special_tokens_map.json"]
CONTROLS = ["<|im_start|>", "<|im_end|>"]
SMALLEST = 256 + len(CONTROLS)

# Qwen's rule, since a GGUF can only name a rule that llama.cpp knows. Digits stay apart, which helps to copy ids.
WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def copy_tokenizer(model: str, revision: str | None, folder: Path) -> bool:
    """False if the model has none."""
    for name in FILES:
        found = cached_file(model, name, revision=revision, _raise_exceptions_for_missing_entries=False)
        if found:
            shutil.copyfile(found, folder / name)
    return (folder / FILES[0]).exists()


def train_tokenizer(texts: Iterable[str], size: int, folder: Path) -> None:
    """A byte-level BPE of at most `size` tokens, with a ChatML template."""
    if size < SMALLEST:
        raise Fault(f"vocab_size in config.json is {size}, and a new tokenizer needs at least {SMALLEST}.")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(WORDS), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, special_tokens=CONTROLS, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": CONTROLS[1], "chat_template": CHATML}
    write_json(folder / "tokenizer_config.json", settings)
