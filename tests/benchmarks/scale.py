#!/usr/bin/env python3
"""Every command on small and on large inputs, on both storages, with mayfly's peak memory.

Usage: scale.py [small] [tables] [data] [migrations] [snapshots]

`data` needs about 12 GB free on tmpfs and on disk.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import MAYFLY, milliseconds, print_table, timed
from per_test import CYCLES, TABLES

PEAK = "grep VmHWM /proc/$PPID/status"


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


def measure(fixture: Path, storage: str) -> dict[str, str]:
    options = ["--fixture", str(fixture), "--storage", storage, "--cache-limit", "10GB"]
    # Another database name makes each storage's first run a miss.
    options += ["--database", f"on_{storage}"]
    peak = fixture.with_name("peak")
    first = timed([MAYFLY, "run", *options, "sh", "-c", f'{PEAK} >"$0"', peak])
    row = {"first run": milliseconds(first), "run": median("run", *options, "true")}
    row["start"] = milliseconds(timed([MAYFLY, "start", *options]))
    try:
        row["exec"] = median("exec", "true")
        row["first fresh"] = milliseconds(timed([MAYFLY, "exec", "--fresh", "true"]))
        cycle = subprocess.check_output([MAYFLY, "exec", CYCLES, "pool", "1", "200"])
        row["cycle"] = milliseconds(float(cycle))
        row["status"] = median("status")
    finally:
        row["stop"] = milliseconds(timed([MAYFLY, "stop"]))
    row["fixtures"] = median("fixtures", "--fixture", fixture)
    row["cache list"] = median("cache", "list")
    row["memory"] = f"{int(peak.read_text().split()[1]) / 1024:.0f} MB"
    return row


def main(names: list[str]) -> None:
    rows: dict[str, dict[str, str]] = {}
    for name in names or CASES:
        title, make = CASES[name]
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            os.environ.update(MAYFLY_CACHE_DIR=f"{scratch}/cache", MAYFLY_STATE_DIR=f"{scratch}/up")
            fixture = make(Path(scratch))
            for storage in ("tmpfs", "disk"):
                rows[f"{title}, {storage}"] = measure(fixture, storage)
    header = ["Input", *next(iter(rows.values()))]
    print_table(header, [[title, *row.values()] for title, row in rows.items()])


if __name__ == "__main__":
    main(sys.argv[1:])
