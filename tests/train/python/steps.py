"""For each tokenizer folder in the arguments, prints what is fed and written at each step of the traces on stdin."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from train.chat import ChatTokenizer
from train.traces import Trace, encode


def steps(trace: Trace) -> Iterator[dict[str, list[int]]]:
    for row in trace.rows:
        for turn in np.split(row.targets, np.flatnonzero(np.diff(row.targets) > 1) + 1):
            yield {"fed": row.tokens[: turn[0]].tolist(), "written": row.tokens[turn].tolist()}


records = json.load(sys.stdin.buffer)
chats = [ChatTokenizer(Path(folder)) for folder in sys.argv[1:]]
print(json.dumps([[list(steps(encode(record, chat))) for record in records] for chat in chats]))
