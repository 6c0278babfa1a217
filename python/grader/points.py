"""Turns what an evaluator returns, in either dialect, into points."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import TypedDict

from faults import fail


class Score(TypedDict):
    id: str
    result: float
    total: float


def field(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def first(*values: object) -> object:
    return next((value for value in values if value is not None), None)


def number(value: object) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        fail(f"gives {value!r:.60} where points belong")
    return float(value)


def score_of(checkpoint: object, name: str) -> Score:
    given = field(checkpoint, "result")
    share = first(field(given, "score"), field(checkpoint, "score"))
    if field(checkpoint, "total") is not None:
        total, result = number(field(checkpoint, "total")), number(first(given, share))
    else:
        total = number(first(field(checkpoint, "weight"), 1))
        result = total * number(first(share, given, field(checkpoint, "passed")))
    if math.isclose(result, total):
        result = total
    if total <= 0 or not 0 <= result <= total:
        fail(f"gives {result:g} of {total:g} points")
    name = str(first(field(checkpoint, "name"), name))
    return Score(id=name, result=result, total=total)


def scores_of(answer: object) -> list[Score]:
    listed = first(field(answer, "checkpoints"), answer)
    if field(listed, "score") is not None:
        listed = [listed]
    if isinstance(listed, (list, tuple)):
        listed = {f"checkpoint-{at}": each for at, each in enumerate(listed, 1)}
    if not isinstance(listed, Mapping) or not listed:
        fail("returns no checkpoints")
    scores = [score_of(checkpoint, str(name)) for name, checkpoint in listed.items()]
    # A scoring strategy may give other points than the sum.
    final = field(answer, "final_score")
    summed = {
        key: sum(number(field(s, key)) for s in scores) for key in ("result", "total")
    }
    if final in (None, summed):
        return scores
    return [score_of(final, "final-score")]
