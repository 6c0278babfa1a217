"""`common` for a checkout that has none."""

import functools
from collections.abc import Callable

from faults import note_crash


def grader(check: Callable[..., object]) -> Callable[..., object]:
    """A file that is not there means "not done". Any other error is no answer."""

    @functools.wraps(check)
    def guarded(*arguments: object, **named: object) -> object:
        try:
            result = check(*arguments, **named)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except Exception as error:
            note_crash(error)
            raise
        return False if result is None else result

    return guarded
