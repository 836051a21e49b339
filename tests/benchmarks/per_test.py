#!/usr/bin/env python3
"""A database per test: the pool against CREATE DATABASE and DROP, on one server.

Usage: per_test.py [small] [wide] [deep] [update] [reset] [pytest] [steady]

The `pytest` part needs an ordinary user, pagila, and pytest-postgresql and psycopg in this Python.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import CORPUS, MAYFLY, ROOT, in_turns, milliseconds, print_table, timed

CYCLES = str(Path(MAYFLY).parent / "tests" / "cycles")
TABLES = """
    SELECT format('CREATE TABLE t%s (id serial PRIMARY KEY, body text UNIQUE, at timestamptz)', n)
    FROM generate_series(1, {}) n \\gexec
"""
BIG = """
    CREATE TABLE big AS SELECT n AS id, repeat('x', 120) AS body FROM generate_series(1, 850000) n;
    ALTER TABLE big ADD PRIMARY KEY (id);
"""
UPDATE = "UPDATE big SET body = 'changed' WHERE id = 400000"

# name: (title, fixture, what each test runs, the cycles of the slower methods)
CASES = {
    "small": ("20 tables", TABLES.format(20), "", 48),
    "wide": ("1,000 tables", TABLES.format(1000), "", 8),
    "deep": ("150 MB", TABLES.format(20) + BIG, "", 8),
    "update": ("150 MB, one row updated", TABLES.format(20) + BIG, UPDATE, 8),
}
POOL_CYCLES = 400

SUITE = """
import psycopg, pytest
{}
@pytest.mark.parametrize("n", range(200))
def test_insert(database, n):
    database.execute("INSERT INTO actor (first_name, last_name) VALUES ('a', 'b')")
    database.commit()
"""
OURS = """
@pytest.fixture
def database(mayfly_url):
    with psycopg.connect(mayfly_url) as connection:
        yield connection
"""
THEIRS = """
import subprocess
from pytest_postgresql import factories
def load(host, port, user, dbname, **_):
    for file in {files!r}:
        subprocess.run(["psql", "-Xq", "-h", host, "-p", str(port), "-U", user, "-f", file, dbname],
                       check=True)
server = factories.postgresql_proc(load=[load], postgres_options="-c fsync=off")
database = factories.postgresql("server")
"""


def client(*arguments: str | int) -> float:
    return float(subprocess.check_output([CYCLES, *map(str, arguments)]))


def measure_on_server(name: str) -> None:
    title, _, sql, slow_cycles = CASES[name]
    rows = []
    for workers in (1, 4, 16):
        slow = max(slow_cycles, workers)
        counts = {"template": slow, "file_copy": slow, "pool": POOL_CYCLES}
        trials = {way: partial(client, way, workers, count, sql) for way, count in counts.items()}
        seconds = in_turns(trials, rounds=3 if workers == 1 else 1)
        ratio = f"{seconds['template'] / seconds['pool']:.1f}x"
        rows.append([title, str(workers), *map(milliseconds, seconds.values()), ratio])
    print_table(["Fixtures", "Workers", "TEMPLATE", "FILE_COPY", "mayfly", "Ratio"], rows)
    print(f"A waiting database is handed out in {client('hand_out', 1, 51) * 1000:.2f} ms\n")


def measure_resets() -> None:
    seconds_to_save = timed([MAYFLY, "save", "saved"])
    trials = {way: partial(client, way, 1, POOL_CYCLES) for way in ("pool", "reset", "state")}
    seconds = [*in_turns(trials, rounds=3).values(), seconds_to_save]
    print_table(["Fresh", "Reset", "Reset to a state", "Save"], [[*map(milliseconds, seconds)]])


def watch_resources() -> None:
    worker = Path(f"/proc/{os.getppid()}")
    rows = []
    done = 0
    for target in (1_000, 10_000, 50_000, 100_000):
        seconds = client("pool", 2, target - done)
        done = target
        status = dict(line.split(":", 1) for line in (worker / "status").read_text().splitlines())
        descriptors = len(list((worker / "fd").iterdir()))
        rows.append([f"{done:,}", status["VmRSS"].strip(), str(descriptors), milliseconds(seconds)])
    print_table(["Cycles", "Memory", "Descriptors", "Each cycle"], rows)


def measure_pytest(folder: Path) -> None:
    files = [str(CORPUS / "pagila" / f"pagila-{part}.sql") for part in ("schema", "data")]
    (folder / "test_ours.py").write_text(SUITE.format(OURS))
    (folder / "test_theirs.py").write_text(SUITE.format(THEIRS.format(files=files)))
    env = dict(os.environ, PYTHONPATH=str(ROOT / "harness/integrations/python"), TMPDIR=str(folder))
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    wrap = [MAYFLY, "run", *(f"--fixture={file}" for file in files), "--"]
    ours = [*wrap, *pytest, "-p", "pytest_mayfly", "-p", "no:pytest_postgresql"]
    seconds = in_turns(
        {
            "pytest-postgresql": partial(timed, [*pytest, str(folder / "test_theirs.py")], env),
            "mayfly": partial(timed, [*ours, str(folder / "test_ours.py")], env),
        },
        rounds=3,
    )
    ratio = f"{seconds['pytest-postgresql'] / seconds['mayfly']:.1f}x"
    print_table([*seconds, "Ratio"], [[*(f"{value:.2f} s" for value in seconds.values()), ratio]])


def main(parts: list[str]) -> None:
    if parts[:1] == ["--inside"]:
        special = {"steady": watch_resources, "reset": measure_resets}
        special.get(parts[1], partial(measure_on_server, parts[1]))()
        return
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        for part in parts or CASES:
            if part == "pytest":
                measure_pytest(Path(scratch))
                continue
            fixture = Path(scratch, "fixture.sql")
            fixture.write_text(CASES.get(part, CASES["small"])[1])
            inside = [sys.executable, __file__, "--inside", part]
            subprocess.run([MAYFLY, "run", "--fixture", str(fixture), "--", *inside], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
