"""The `mayfly start --attach` processes of this one. They end with it, however it dies."""

from __future__ import annotations

import atexit
import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import MayflyError, process

#: Carries `_children` across an exec.
_VARIABLE = "MAYFLY_CHILDREN"

#: Each child's process id, and the pipe to its standard input.
_children: list[tuple[int, int]] = []


@atexit.register
def _stop() -> None:
    """Waits until the servers have removed their data, so that none is left at the next prompt."""
    for _, pipe in _children:
        os.close(pipe)
    while _children:
        with suppress(ChildProcessError):
            os.waitpid(_children.pop()[0], 0)


def _disown() -> None:
    """A forked process must not hold the pipes open, or `_stop` would wait for it."""
    while _children:
        os.close(_children.pop()[1])


def _program() -> str:
    packaged = Path(__file__).parent / "bin" / "mayfly"
    program = str(packaged) if os.access(packaged, os.X_OK) else shutil.which("mayfly")
    if program is None:
        raise MayflyError("the program mayfly is not on PATH; see mayfly's docs/install.md")
    return program


def attach(options: Sequence[str] = ()) -> dict[str, str | None]:
    """The variables of the project's started server, or else of a private one."""
    words = [_program(), "start", "--attach", "--format", "json", *options]
    words += ["--config", str(process.config)] if process.config else []
    words += ["--shared"] if process.workers_id else []
    (its_input, to_input), (from_output, its_output) = os.pipe(), os.pipe()
    streams = enumerate((its_input, its_output, process.error_output))
    moves = [(os.POSIX_SPAWN_DUP2, source, number) for number, source in streams]
    with open(from_output, "rb") as output:
        try:
            # In a process group of its own, it outlasts a Ctrl-C until the tests are torn down.
            pid = os.posix_spawn(words[0], words, os.environ, file_actions=moves, setpgroup=0)
        except OSError as error:
            raise MayflyError(f"cannot run {words[0]}: {error.strerror}") from None
        finally:
            os.close(its_input)
            os.close(its_output)
        _children.append((pid, to_input))
        os.register_at_fork(after_in_child=_disown)
        line = output.readline()
    if not line:
        raise MayflyError("mayfly could not start a server, and has printed why")
    variables: dict[str, str | None] = json.loads(line)
    return variables


def execute(words: list[str]) -> None:
    """Replaces this program with another, which inherits the children."""
    for _, pipe in _children:
        os.set_inheritable(pipe, True)
    os.environ[_VARIABLE] = json.dumps(_children)
    os.execv(words[0], words)


def resume_after_exec() -> None:
    for pid, pipe in json.loads(os.environ.pop(_VARIABLE, "[]")):
        os.set_inheritable(pipe, False)
        _children.append((pid, pipe))
        os.register_at_fork(after_in_child=_disown)
