#!/usr/bin/env python3
"""What `mayfly profile` adds to a run, against `mayfly run --full-copy` on the same storage.

Usage: profile_cost.py [ROUNDS [WORKLOAD...]], with the workloads of ceiling.py. They do nothing but
wait for the database, so a real suite pays less.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from ceiling import SCHEMA, WORKLOADS, Workload, mayfly
from measure import in_turns, milliseconds, print_table


def run_time(folder: Path, workload: Workload, command: str) -> float:
    record = mayfly(folder, workload, command, "--storage=disk", "--full-copy")
    return float(record["seconds"]["run"])


def main(folder: Path) -> None:
    (folder / "schema.sql").write_text(SCHEMA)
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 25
    rows = []
    for key in sys.argv[2:] or ["commit", "transfer", "truncate"]:
        workload = WORKLOADS[key]
        trials = {name: partial(run_time, folder, workload, name) for name in ("run", "profile")}
        plain, profiled = in_turns(trials, rounds).values()
        cost = f"{profiled / plain - 1:+.1%}"
        rows.append([workload.title, milliseconds(plain), milliseconds(profiled), cost])
    print_table(["Workload", "`run`", "`profile`", "Cost"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
