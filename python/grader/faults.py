"""Why an evaluator's answer cannot be trusted.

Evaluators catch their own exceptions and answer False, so a fault is noted where
it happens, and counts whatever the evaluator goes on to return.
"""

import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any, NoReturn

EVALUATOR = "/utils/evaluator.py"

noted: list[str] = []


class Fault(Exception):
    """Its message follows the words "the evaluator"."""


def fail(reason: str) -> NoReturn:
    noted.append(reason)
    raise Fault(reason)


def note_crash(error: BaseException) -> None:
    noted.append(f"crashes with {type(error).__name__}: {error}"[:300])


class Trajectory(str):
    """A loop over the text meets single letters, and so can never find an action."""

    def __iter__(self) -> Iterator[str]:
        fail("takes the trajectory for a list, though it is given as text")


def watch_network(event: str, _arguments: tuple[object, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        fail("needs a service")


def is_own_fault(error: BaseException, origin: str) -> bool:
    """Whether no state of the sandbox would have spared the evaluator this error."""
    if isinstance(error, FileNotFoundError):
        return str(error.filename).startswith("/utils/")
    # Such as a loop over {"history": …} that takes its key for an event.
    if isinstance(error, AttributeError):
        return origin == EVALUATOR and isinstance(error.obj, str)
    if isinstance(error, NameError):
        return origin == EVALUATOR
    return isinstance(error, ImportError) and origin.startswith("/usr/lib")


def watch_exceptions(frame: FrameType, event: str, argument: Any) -> Any:
    if frame.f_code.co_filename != EVALUATOR:
        return None
    frame.f_trace_lines = False
    if event == "exception":
        _, error, trace = argument
        frames = [frame, *(each for each, _ in traceback.walk_tb(trace))]
        if is_own_fault(error, frames[-1].f_code.co_filename):
            note_crash(error)
    return watch_exceptions
