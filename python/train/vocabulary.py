"""The tokenizer's files: the base model's as they are, or new ones for a model that starts from nothing."""

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers.utils.hub import cached_file

from .job import Fault, write_json
from .phrases import splitting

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


def train_tokenizer(texts: Iterable[str], size: int, folder: Path, phrases: Sequence[str] = ()) -> None:
    """A byte-level BPE of at most `size` tokens, with a ChatML template. Each of `phrases` is one token."""
    least = SMALLEST + len(phrases)
    if size < least:
        raise Fault(f"vocab_size in config.json is {size}, and a new tokenizer needs at least {least}.")
    tokenizer = Tokenizer(models.BPE())
    split = pre_tokenizers.Split(Regex(splitting(phrases) if phrases else WORDS), "isolated")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size - len(phrases),
        min_frequency=2,
        special_tokens=CONTROLS,
        initial_alphabet=to_bytes.alphabet(),
        show_progress=False,
    )
    whole = set(phrases)
    pieces = (piece for text in texts for piece, _ in split.pre_tokenize_str(text) if piece not in whole)
    tokenizer.train_from_iterator(pieces if phrases else texts, trainer)
    file = json.loads(tokenizer.to_str())
    # With this, a piece that is in the vocabulary needs no merges to reach it.
    file["model"]["ignore_merges"] = bool(phrases)
    vocabulary = file["model"]["vocab"]
    for phrase in phrases:
        vocabulary.setdefault(to_bytes.pre_tokenize_str(phrase)[0][0], len(vocabulary))
    (folder / FILES[0]).write_text(json.dumps(file))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": CONTROLS[1], "chat_template": CHATML}
    write_json(folder / "tokenizer_config.json", settings)
