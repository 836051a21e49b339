"""portable.py PROGRAM: the portable program's start against that of build/mayfly, in turns."""

import os
import sys
import tempfile
from functools import partial

from measure import MAYFLY, in_turns, milliseconds, print_table, timed

COMMANDS = [(["--version"], 300), (["run", "--", "true"], 100)]


def main(portable: str) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        env = {**os.environ, "MAYFLY_CACHE_DIR": cache}
        for words, rounds in COMMANDS:
            trials = {name: partial(timed, [name, *words], env) for name in (MAYFLY, portable)}
            medians = in_turns(trials, rounds)
            ratio = f"{medians[portable] / medians[MAYFLY]:.2f}"
            rows.append(
                [f"`mayfly {' '.join(words)}`", *map(milliseconds, medians.values()), ratio]
            )
    print_table(["Command", "Ordinary build", "Portable", "Ratio"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
