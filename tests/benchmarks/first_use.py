#!/usr/bin/env python3
"""What fixtures cost a run that does not use them, with and without `--full-copy`.

Usage: first_use.py [starts] [room]. `starts` needs about 10 GB free on tmpfs and on disk.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import MAYFLY, Trial, in_turns, milliseconds, print_table, timed
from per_test import TABLES
from scale import data, sql

QUERY = ["psql", "-Xc", "select 1"]
LEASES = 16

# Takes LEASES databases, writes to five tables of each, and prints the run folder's size in MB.
HOLD = f"""for n in $(seq {LEASES}); do
  url=$(curl -sf --noproxy '*' -X POST "$MAYFLY_API/databases" | jq -r .url)
  for t in 1 2 3 4 5; do echo "INSERT INTO t$((n * 5 + t)) (body) VALUES ('x');"; done |
    psql -Xq -v ON_ERROR_STOP=1 "$url" || exit
done
psql -Xqc CHECKPOINT && sleep 1 && du -sm "$(dirname "$MAYFLY_LOG")" | cut -f 1"""


def first_fresh(options: list[str]) -> float:
    """From asking a new server for a database until it has answered a query."""
    timed([MAYFLY, "start", *options])
    try:
        return timed([MAYFLY, "exec", "--fresh", "--", *QUERY])
    finally:
        timed([MAYFLY, "stop"])


def starts(folder: Path) -> None:
    inputs: dict[str, list[str]] = {"Empty": []}
    for title, name in (("3,000 tables", "tables"), ("2 GB of rows", "data")):
        (folder / name).mkdir()
        file = data(folder / name) if name == "data" else sql(folder / name, TABLES.format(3000))
        inputs[title] = [f"--fixture={file}", "--cache-limit=10GB"]
    # A file's digest is remembered once the file has held still for two seconds.
    time.sleep(2)
    rows = {title: [title] for title in inputs}
    for extra, rounds in (([], 15), (["--full-copy"], 3)):
        for kind in ("run", "fresh"):
            trials: dict[str, Trial] = {
                title: partial(timed, [MAYFLY, "run", *options, *extra, "--", *QUERY])
                if kind == "run"
                else partial(first_fresh, [*options, *extra])
                for title, options in inputs.items()
            }
            seconds = in_turns(trials, rounds)
            for title, value in seconds.items():
                rows[title].append(f"{milliseconds(value)} ({value / seconds['Empty']:.1f}x)")
    header = ["Fixtures", "Run", "First fresh", "Run, `--full-copy`", "First fresh, `--full-copy`"]
    print_table(header, list(rows.values()))


def room(folder: Path) -> None:
    run = [MAYFLY, "run", f"--fixture={sql(folder, TABLES.format(1000))}", "--storage=tmpfs"]
    timed([*run, "true"])
    full, lazy = (
        int(subprocess.check_output([*run, *extra, "sh", "-c", HOLD]))
        for extra in (["--full-copy"], [])
    )
    row = [f"{LEASES} databases of 1,000 tables", f"{full} MB", f"{lazy} MB", f"{lazy / full:.2f}"]
    print_table(["Room", "`--full-copy`", "Default", "Ratio"], [row])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        os.environ.update(MAYFLY_CACHE_DIR=f"{scratch}/cache", MAYFLY_STATE_DIR=f"{scratch}/up")
        for part in sys.argv[1:] or ["starts", "room"]:
            {"starts": starts, "room": room}[part](Path(scratch))
