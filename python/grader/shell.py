"""Each command gets a new bash, which takes over the state that the last one left."""

import os

from processes import MIB, in_child

ENVIRONMENT = {
    "HOME": "/root",
    "USER": "root",
    "LANG": "C.UTF-8",
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    # numpy would start a thread for each core, and threads count as processes.
    "OPENBLAS_NUM_THREADS": "1",
}

# It forks nowhere, so that it still works when the jail is full of processes.
SCRIPT = r"""
__keep() {
  eval 'set --' '"${!'{{a..z},{A..Z}}'@}"'
  for __name; do
    case $__name in
      BASH*|COMP_*|DIRSTACK|EPOCH*|*UID|FUNCNAME|GROUPS|HISTCMD|LINENO) ;;
      PIPESTATUS|PPID|PWD|*RANDOM|SECONDS|SHELLOPTS|SHLVL) ;;
      *) declare -p "$__name" ;;
    esac
  done
  declare -f; alias -p; umask -p
  printf 'builtin cd -- %q\n' "$PWD"
}
IFS= read -rd '' -u 200 __state
IFS= read -rd '' -u 200 __command
exec 200<&-
shopt -s expand_aliases
cd /workspace 2>&-
eval "$__state" 2>&-
trap '{ set +eux; __keep; } >&201 2>&-' EXIT
eval "$__command"
"""

kept = b""


def forget() -> None:
    global kept
    kept = b""


def run(command: str, seconds: float) -> dict[str, object]:
    global kept
    given, left = os.memfd_create("given"), os.memfd_create("left")

    def start() -> None:
        os.dup2(given, 200)
        os.dup2(left, 201)
        os.execve("/usr/bin/bash", ["bash", "-c", SCRIPT], ENVIRONMENT)

    try:
        os.pwrite(given, kept + b"\0" + command.encode(errors="replace"), 0)
        code, output = in_child(start, seconds)
        kept = os.pread(left, MIB, 0).replace(b"\0", b"") or kept
        return {"code": code, "output": output}
    finally:
        os.close(given)
        os.close(left)
