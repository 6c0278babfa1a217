import json
from pathlib import Path

from train.chat import ChatTokenizer
from train.job import Message
from train.phrases import find_phrases
from train.vocabulary import train_tokenizer


def trace(name: str, step: int) -> list[Message]:
    case = {"tools": ["look (at most 50)", "submit"], "step": step, "folder": name}
    return [
        {"role": "system", "content": "Rule on the call."},
        {"role": "user", "content": json.dumps(case)},
        {"role": "assistant", "content": json.dumps({"action": "look", "key": name})},
    ]


def test_a_frame_is_one_token_and_a_new_name_has_the_same_tokens_in_case_and_reply(tmp_path: Path) -> None:
    letters = "abcdefghijklmnopqrst"
    traces = [trace(first + second, len(first) + ord(second) % 3) for first in letters for second in letters]
    texts = [f"{message['role']}\n{message['content']}" for messages in traces for message in messages]
    train_tokenizer(texts, 300, tmp_path, find_phrases(traces, 20))
    chat = ChatTokenizer(tmp_path)

    messages = trace("zyx", 77)
    prompt, reply = chat.prompt(messages[:2]), chat.reply(messages[2]["content"])
    name = chat.reply("zyx")[:-1]
    assert reply[1:-2] == name
    assert prompt[-5 - len(name) : -5] == name
    # Four tokens around each of two turns and two before the reply; the prompt; three frames and two digits.
    assert len(prompt) == 10 + 1 + 5 + len(name)
    assert chat.prompt([*messages, messages[1]])[: len(prompt + reply)] == prompt + reply
