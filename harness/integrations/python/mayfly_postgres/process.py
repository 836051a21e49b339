"""What this test process knows about its run, as told by the test framework."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

#: The project's mayfly.yaml, if it has one.
config: Path | None = None

#: The descriptor for mayfly's own messages. pytest redirects number 2 while it captures output.
error_output = 2

#: The tests that have failed so far. Their databases are worth keeping.
failed_tests: list[str] = []

#: In a pytest-xdist worker, a text that is the same in all the workers of this run.
workers_id: str | None = None


def find_config(folders: Iterable[Path]) -> Path | None:
    """The nearest mayfly.yaml in or above one of the folders, within their repository."""
    for start in folders:
        for folder in (start, *start.parents):
            for file in (folder / "mayfly.yaml", folder / "mayfly.yml"):
                # It names commands to run, so one that another user put in /tmp must not count.
                if os.path.isfile(file) and (
                    folder == start or file.stat().st_uid in (0, start.stat().st_uid)
                ):
                    return file
            if os.path.exists(folder / ".git"):
                break
    return None


def export(variables: Mapping[str, str | None]) -> None:
    """Sets the variables for the application and its children. None removes one."""
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def say(message: str) -> None:
    os.write(error_output, f"mayfly: {message}\n".encode(errors="replace"))
