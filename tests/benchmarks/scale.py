#!/usr/bin/env python3
"""Every command and client on small and on large inputs, on both storages.

Usage: scale.py [small] [tables] [data] [migrations] [snapshots] [others]

It needs node, curl, and pytest in this Python. `data` needs about 12 GB free on tmpfs and on disk.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import MAYFLY, ROOT, milliseconds, print_table, timed
from per_test import CYCLES, TABLES

PEAK = "grep VmHWM /proc/$PPID/status"
INTEGRATIONS = ROOT / "harness" / "integrations"
LEASES = 200

# Each gets a database and gives it back, LEASES times, and prints the seconds for each.
PYTHON_LEASES = f"""
import sys, time
sys.path.insert(0, sys.argv[1])
from pytest_mayfly import fresh_database
start = time.perf_counter()
for _ in range({LEASES}):
    with fresh_database(): pass
print((time.perf_counter() - start) / {LEASES})
"""
NODE_LEASES = f"""(async () => {{
  const {{ withDatabase }} = require(process.argv[1]), start = performance.now();
  for (let n = 0; n < {LEASES}; n++) await withDatabase(() => {{}});
  console.log((performance.now() - start) / 1000 / {LEASES});
}})()"""
SHELL_LEASES = f"""start=$(date +%s%N); for _ in $(seq {LEASES}); do eval "$0" || exit; done
echo $((($(date +%s%N) - start) / {LEASES}))e-9"""
CURL = """name=$(curl -sf --noproxy '*' -X POST "$MAYFLY_API/databases" | cut -d '"' -f 4) &&
curl -sf --noproxy '*' -X DELETE "$MAYFLY_API/databases/$name" """
CLIENTS: dict[str, list[str | Path]] = {
    "cycle": [CYCLES, "pool", "1", str(LEASES)],
    "C++": [CYCLES, "lease", "1", str(LEASES)],
    "pytest": [sys.executable, "-Bc", PYTHON_LEASES, INTEGRATIONS / "python"],
    "Node": ["node", "-e", NODE_LEASES, INTEGRATIONS / "node"],
    "`exec --fresh`": ["sh", "-c", SHELL_LEASES, '"$1" exec --fresh true', MAYFLY],
    "curl": ["sh", "-c", SHELL_LEASES, CURL],
}

Row = dict[str, str]


def sql(folder: Path, text: str) -> Path:
    (folder / "fixture.sql").write_text(text)
    return folder / "fixture.sql"


def data(folder: Path) -> Path:
    fixture = sql(folder, TABLES.format(20) + "CREATE TABLE big (id int, body text);\n")
    filler = "x" * 990
    with fixture.open("a") as file:
        file.write("COPY big FROM stdin;\n")
        file.writelines(f"{n}\t{filler}\n" for n in range(1_800_000))
        file.write("\\.\n")
    return fixture


def migrations(folder: Path) -> Path:
    (folder / "migrations").mkdir()
    for n in range(1, 3001):
        create = f"CREATE TABLE t{n} (id serial PRIMARY KEY, body text);"
        alter = f"ALTER TABLE t{n - (n - 1) % 10} ADD c{n} int;"
        (folder / "migrations" / f"{n}_step.up.sql").write_text(create if n % 10 == 1 else alter)
    return folder / "migrations"


def snapshots(folder: Path) -> Path:
    for n in range(100):
        timed([MAYFLY, "run", "--fixture", sql(folder, f"CREATE TABLE other{n} ()"), "true"])
    return sql(folder, TABLES.format(20))


CASES: dict[str, tuple[str, Callable[[Path], Path]]] = {
    "small": ("20 tables", lambda folder: sql(folder, TABLES.format(20))),
    "tables": ("10,000 tables", lambda folder: sql(folder, TABLES.format(10_000))),
    "data": ("2 GB of rows", data),
    "migrations": ("3,000 migrations", migrations),
    "snapshots": ("100 snapshots", snapshots),
}


def median(*arguments: str | Path) -> str:
    return milliseconds(statistics.median(timed([MAYFLY, *arguments]) for _ in range(3)))


def time_clients() -> Row:
    row = {"first fresh": milliseconds(timed([MAYFLY, "exec", "--fresh", "true"]))}
    # The pool is making its spare database meanwhile, which it does once.
    subprocess.run([MAYFLY, "exec", *CLIENTS["cycle"]], stdout=subprocess.DEVNULL, check=True)
    for name, command in CLIENTS.items():
        row[name] = milliseconds(float(subprocess.check_output([MAYFLY, "exec", *command])))
    return row


def measure(fixture: Path, storage: str) -> tuple[Row, Row]:
    """The commands, and the clients."""
    options = ["--fixture", str(fixture), "--storage", storage, "--cache-limit", "10GB"]
    # Another database name makes each storage's first run a miss.
    options += ["--database", f"on_{storage}"]
    peak = fixture.with_name("peak")
    first = timed([MAYFLY, "run", *options, "sh", "-c", f'{PEAK} >"$0"', peak])
    row = {"first run": milliseconds(first), "`run`": median("run", *options, "true")}
    row["`start`"] = milliseconds(timed([MAYFLY, "start", *options]))
    try:
        row["`exec`"] = median("exec", "true")
        row["`env`"] = median("env")
        row["`status`"] = median("status")
        row["`logs`"] = median("logs")
        clients = time_clients()
        row["`reset`"] = median("reset")
        row["`save`"] = milliseconds(timed([MAYFLY, "save", "state"]))
    finally:
        row["`stop`"] = milliseconds(timed([MAYFLY, "stop"]))
    row["`profile`"] = milliseconds(timed([MAYFLY, "profile", *options, "true"]))
    row["`fixtures`"] = median("fixtures", "--fixture", fixture)
    row["`cache list`"] = median("cache", "list")
    row["memory"] = f"{int(peak.read_text().split()[1]) / 1024:.0f} MB"
    return row, clients


def others(folder: Path) -> Row:
    """The commands that take no fixtures, or run for as long as they are told to."""
    fixture = snapshots(folder)
    result = folder / "result.json"
    compare: list[str | Path] = ["compare", "--fixture", fixture, "--json", result, "true"]
    return {
        "`doctor`": median("doctor"),
        "`compare -- true`": milliseconds(timed([MAYFLY, *compare])),
        "`report --html`": median("report", "--html", folder / "report.html", result),
        "`cache prune`": median("cache", "prune"),
        "`cache clear`": milliseconds(timed([MAYFLY, "cache", "clear"])),
    }


def print_rows(rows: dict[str, Row]) -> None:
    if rows:
        header = ["Input", *next(iter(rows.values()))]
        print_table(header, [[title, *row.values()] for title, row in rows.items()])


def main(names: list[str]) -> None:
    commands: dict[str, Row] = {}
    clients: dict[str, Row] = {}
    rest: dict[str, Row] = {}
    for name in names or [*CASES, "others"]:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            os.environ.update(MAYFLY_CACHE_DIR=f"{scratch}/cache", MAYFLY_STATE_DIR=f"{scratch}/up")
            if name == "others":
                rest["20 tables, 100 snapshots"] = others(Path(scratch))
                continue
            title, make = CASES[name]
            fixture = make(Path(scratch))
            for storage in ("tmpfs", "disk"):
                label = f"{title}, {storage}"
                commands[label], clients[label] = measure(fixture, storage)
    for rows in (commands, clients, rest):
        print_rows(rows)


if __name__ == "__main__":
    main(sys.argv[1:])
