#!/usr/bin/env python3
"""The evidence for the ceiling: one `mayfly profile` against a long stopwatch experiment.

Usage: ceiling.py [--durable] [ROUNDS [WORKLOAD...]]. Exits with 1 if the stopwatch proves more gain
from RAM than the ceiling allows.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from measure import MAYFLY, print_table


class Workload(NamedTuple):
    title: str
    clients: int
    transactions: int
    script: str


SCHEMA = """
CREATE TABLE events (id bigserial PRIMARY KEY, body text);
CREATE TABLE accounts AS SELECT n AS id, 0 AS balance FROM generate_series(1, 10000) n;
ALTER TABLE accounts ADD PRIMARY KEY (id);
DO $$ BEGIN FOR i IN 0..39 LOOP
  EXECUTE format('CREATE TABLE t%s_%s (id serial PRIMARY KEY, name text UNIQUE)', i / 10, i % 10);
END LOOP; END $$;
"""
COMMIT = "INSERT INTO events (body) VALUES ('x');"
TRANSFER = f"""\\set id random(1, 10000)
BEGIN; UPDATE accounts SET balance = balance + 1 WHERE id = :id; {COMMIT} END;"""
DDL = """CREATE TABLE d:client_id (id serial PRIMARY KEY, name text UNIQUE);
ALTER TABLE d:client_id ADD note text; DROP TABLE d:client_id;"""
TRUNCATE = (
    "\\set n :client_id\nSELECT 't' || :n || '_0' AS first, string_agg('t' || :n || '_' || i, ',')"
    " AS tables FROM generate_series(0, 9) i \\gset\n"
    "INSERT INTO :first (name) VALUES ('x'); TRUNCATE :tables RESTART IDENTITY;"
)
BULK = "INSERT INTO events (body) SELECT repeat('x', 400) FROM generate_series(1, 100000);"
SORT = """SET work_mem = '64kB';
SELECT count(*) FROM (SELECT repeat('x', 200), n FROM generate_series(1, 99999) n ORDER BY -n) s;"""
DATABASE = "CREATE DATABASE d:client_id TEMPLATE template0; DROP DATABASE d:client_id;"
COMPUTE = "SELECT count(md5(a.id::text || b)) FROM accounts a, generate_series(1, 10) b;"

WORKLOADS = {
    "commit": Workload("Single-row commits", 1, 6000, COMMIT),
    "transfer": Workload("Transactions of two writes", 8, 300, TRANSFER),
    "ddl": Workload("DDL", 1, 150, DDL),
    "truncate": Workload("`TRUNCATE` of ten tables", 1, 40, TRUNCATE),
    "truncates": Workload("`TRUNCATE` of ten tables", 4, 15, TRUNCATE),
    "bulk": Workload("Bulk load", 1, 2, BULK),
    "sort": Workload("Sorts in temporary files", 2, 3, SORT),
    "database": Workload("`CREATE` and `DROP DATABASE`", 1, 15, DATABASE),
    "databases": Workload("`CREATE` and `DROP DATABASE`", 4, 5, DATABASE),
    "compute": Workload("CPU-bound queries", 1, 6, COMPUTE),
}


def mayfly(folder: Path, workload: Workload, *arguments: str) -> dict[str, Any]:
    (folder / "work.sql").write_text(workload.script.replace("; ", ";\n") + "\n")
    pgbench = ["pgbench", "-n", f"-c{workload.clients}", f"-t{workload.transactions}", "-fwork.sql"]
    command = [MAYFLY, *arguments, "--fixture=schema.sql", "--json=out.json", "--", *pgbench]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    record: dict[str, Any] = json.loads((folder / "out.json").read_text())
    return record


def measure(folder: Path, workload: Workload, rounds: int, durable: bool) -> tuple[list[str], bool]:
    """The table's row, and whether the ceiling held."""
    profile = mayfly(folder, workload, "profile", *(["--durable"] if durable else []))
    ceiling = profile["ram_saves_at_most"] / profile["seconds"]["run"]
    variants = "disk-durable,tmpfs-durable" if durable else "disk,tmpfs"
    result = mayfly(folder, workload, "compare", f"--variants={variants}", f"--rounds={rounds}")
    timed = result["comparisons"][0]
    gain, low, high = (1 - 1 / factor for factor in (timed["speedup"], *timed["interval"]))
    row = [
        workload.title,
        str(workload.clients),
        f"{profile['seconds']['run']:.2f} s",
        f"{ceiling:.1%}",
        f"{gain:.1%} ({low:.1%} to {high:.1%})",
    ]
    return row, low <= ceiling


def main() -> int:
    durable = "--durable" in sys.argv
    words = [word for word in sys.argv[1:] if word != "--durable"]
    rounds = int(words[0]) if words else 30
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "schema.sql").write_text(SCHEMA)
        measured = [
            measure(Path(name), WORKLOADS[key], rounds, durable) for key in words[1:] or WORKLOADS
        ]
    header = ["Workload", "Clients", "Run", "Ceiling, from one run", f"Gain in {rounds} rounds"]
    print_table(header, [row for row, _ in measured])
    return int(not all(held for _, held in measured))


if __name__ == "__main__":
    sys.exit(main())
