"""Messages as tokens, exactly as the gate's engine makes them (src/engines/decoding/chat-tokenizer.ts)."""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from .job import Fault, Message, read_json


def slot(index: int) -> str:
    return f"\ue000{index}\ue001"


class ChatTokenizer:
    """Control tokens come from the chat template alone, never from a message's text."""

    def __init__(self, folder: Path) -> None:
        file = read_json(folder / "tokenizer.json")
        self._controls: dict[str, int] = {token["content"]: token["id"] for token in file["added_tokens"]}
        self._written = {token: text for text, token in self._controls.items()}
        self._plain = Tokenizer.from_str(json.dumps({**file, "added_tokens": [], "truncation": None, "padding": None}))
        self._templated = PreTrainedTokenizerFast.from_pretrained(folder)
        if not self._templated.chat_template:
            raise Fault("The base model has no chat template. Use a model that is tuned for chat.")
        longest_first = sorted(self._controls, key=len, reverse=True)
        self._boundaries = re.compile("({})".format("|".join(["\ue000\\d+\ue001", *map(re.escape, longest_first)])))
        # Each step's prompt repeats the texts of the step before.
        self._frame = cache(self._render)
        self._text = lru_cache(maxsize=256)(self._encode_text)
        self.end_of_turn = self._find_end_of_turn()

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """What the model is fed before its next turn."""
        texts = {slot(index): message["content"] for index, message in enumerate(messages)}
        tokens: list[int] = []
        text = ""
        for part in self._frame(tuple(message["role"] for message in messages)):
            if part in self._controls:
                tokens += [*self._text(text), self._controls[part]]
                text = ""
            else:
                text += texts.get(part, part)
        return tokens + self._text(text)

    def reply(self, text: str) -> list[int]:
        """What the model is to write."""
        return [*self._text(text), self.end_of_turn]

    def _render(self, roles: tuple[str, ...]) -> list[str]:
        """The template's own text, in parts, with a slot in place of each message's."""
        slots = [{"role": role, "content": slot(index)} for index, role in enumerate(roles)]
        frame = self._templated.apply_chat_template(
            slots, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        parts = self._boundaries.split(str(frame))
        if any(message["content"] not in parts for message in slots):
            raise Fault("The base model's chat template leaves out a message.")
        return parts

    def _find_end_of_turn(self) -> int:
        parts = self._frame(("system", "user", "assistant", "user"))
        for part in parts[parts.index(slot(2)) : parts.index(slot(3))]:
            if part in self._controls:
                return self._controls[part]
        raise Fault("The base model's chat template has no token that ends a turn.")

    def _encode_plain(self, text: str) -> list[int]:
        return list(self._plain.encode_batch_fast([text], add_special_tokens=False)[0].ids)

    def _encode_text(self, text: str) -> list[int]:
        tokens: list[int] = []
        for token in self._encode_plain(text):
            if token in self._written:
                # Some vocabularies can also reach a control token by merging.
                parts = (part for letter in self._written[token] for part in self._encode_plain(letter))
                tokens += [part for part in parts if part not in self._written]
            else:
                tokens.append(token)
        return tokens
