"""`scoring` for a checkout that has none. It takes both dialects of evaluator.

One writes `Result([Checkpoint(total, result)])`, and the other
`Checkpoint(name, Result(score=...), weight)`.
"""


class Result:
    def __init__(
        self, checkpoints: object = None, *, score: object = None, **remarks: object
    ) -> None:
        self.checkpoints = checkpoints
        self.score = score
        vars(self).update(remarks)


class Checkpoint:
    def __init__(self, *given: object, **named: object) -> None:
        is_named = bool(given) and isinstance(given[0], str)
        order = (
            ("name", "result", "weight") if is_named else ("total", "result", "note")
        )
        vars(self).update(zip(order, given), **named)
