import os
import sys
import threading
from pathlib import Path

from .job import Fault, read_job, tell


def end_with_command() -> None:
    """The command holds our standard input open, so its end is noticed even when it is killed."""
    os.read(0, 1)
    os._exit(1)


def main() -> int:
    threading.Thread(target=end_with_command, daemon=True).start()
    try:
        from .run import run

        run(read_job(Path(sys.argv[1])))
    except ModuleNotFoundError as error:
        tell("missing", str(error.name))
        return 3
    except Fault as fault:
        tell("fault", str(fault))
        return 2
    except FloatingPointError as error:
        tell("failure", str(error))
        return 3
    except KeyboardInterrupt:
        return 130
    return 0


sys.exit(main())
