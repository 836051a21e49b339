#!/usr/bin/env python3
"""The gateway: a reset against TRUNCATE and DELETE, and a round trip against PgBouncer.

Usage: gateway.py [reset] [trip]

It needs psycopg in this Python. The `trip` part needs pgbouncer and pgbench on PATH.
"""

import itertools
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import psycopg
from measure import MAYFLY, in_turns, milliseconds, print_table

ROUNDS = int(os.environ.get("ROUNDS", "5"))
SECONDS = 1
INSERT = "INSERT INTO t1 (body) VALUES ('new')"
ALTER = "ALTER TABLE t1 ADD extra int"
REPORT = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


def seeds(tables: int) -> str:
    return "".join(
        f"INSERT INTO t{n} (body) SELECT 'row ' || generate_series(1, 20);" for n in range(tables)
    )


@contextmanager
def server(tables: int, *options: str) -> Iterator[dict[str, str]]:
    """The variables of a running mayfly."""
    schema = "".join(
        f"CREATE TABLE t{n} (id serial PRIMARY KEY, body text);" for n in range(tables)
    )
    with tempfile.NamedTemporaryFile("w", suffix=".sql") as fixture:
        fixture.write(schema + seeds(tables))
        fixture.flush()
        command = [MAYFLY, "run", *options, "--fixture", fixture.name, "--", sys.executable]
        with subprocess.Popen(
            [*command, "-c", REPORT], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:
            assert process.stdout is not None
            yield json.loads(process.stdout.readline())


def sustained(cycle: Callable[[], object]) -> float:
    """The mean over a stretch with no pause, so that work left to the background is paid for."""
    start = time.perf_counter()
    for count in itertools.count(1):
        cycle()
        if (seconds := time.perf_counter() - start) >= SECONDS:
            return seconds / count
    raise AssertionError


def reset_row(tables: int) -> list[str]:
    names = [f"t{n}" for n in range(tables)]
    truncate = f"TRUNCATE {', '.join(names)} RESTART IDENTITY;" + seeds(tables)
    delete = "SET LOCAL session_replication_role = replica;" + "".join(
        f"DELETE FROM {name}; SELECT setval('{name}_id_seq', 1, false);" for name in names
    )
    with ExitStack() as stack:
        direct = stack.enter_context(server(tables))
        gateway = stack.enter_context(server(tables, "--gateway"))

        def trial(
            url: str, reset: str, connections: int = 1, change: str = INSERT
        ) -> Callable[[], float]:
            pool = [
                stack.enter_context(psycopg.connect(url, autocommit=True, prepare_threshold=None))
                for _ in range(connections)
            ]
            # Each statement takes the connection that has been idle for longest.
            turns = itertools.cycle(pool)
            return partial(sustained, lambda: [next(turns).execute(sql) for sql in (change, reset)])

        url = gateway["DATABASE_URL"]
        # In a suite that has run for a while, every table's files have been restored.
        for database in (url, url + "__pool"):
            with psycopg.connect(database, autocommit=True) as connection:
                for sql in ("SELECT mayfly_reset()", seeds(tables), "SELECT mayfly_reset()"):
                    connection.execute(sql)
        times = in_turns(
            {
                "truncate": trial(direct["DATABASE_URL"], truncate),
                "delete": trial(direct["DATABASE_URL"], delete + seeds(tables)),
                "reset": trial(url, "SELECT mayfly_reset()"),
                "pool": trial(url + "__pool", "SELECT mayfly_reset()", 11),
                "ddl": trial(url + "__ddl", "SELECT mayfly_reset()", change=ALTER),
            },
            ROUNDS,
        )
    reset = times["reset"]
    others = [seconds for name, seconds in times.items() if name != "reset"]
    return [
        str(tables),
        milliseconds(reset),
        *(f"{milliseconds(seconds)} ({seconds / reset:.2f}x)" for seconds in others),
    ]


@contextmanager
def pgbouncer(variables: dict[str, str]) -> Iterator[dict[str, str]]:
    """PgBouncer in session mode, in front of a server."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\ntest = host=127.0.0.1 port={variables['PGPORT']} "
            f"user={variables['PGUSER']} password={variables['PGPASSWORD']}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = session\n"
        )
        user = ["-u", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen(["pgbouncer", "-q", *user, settings]) as process:
            try:
                ready = ["pg_isready", "-q", "-p", str(port)]
                while subprocess.run(ready, env=variables, check=False).returncode != 0:
                    assert process.poll() is None
                yield {**variables, "PGPORT": str(port)}
            finally:
                process.terminate()


def round_trip(variables: dict[str, str]) -> float:
    output = subprocess.check_output(
        ["pgbench", "-n", "-T", str(SECONDS), "-f", "-"], input="SELECT 1", env=variables, text=True
    )
    return 1 / float(re.findall(r"tps = ([\d.]+)", output)[-1])


def trip_rows() -> list[list[str]]:
    with (
        server(2) as direct,
        server(2, "--gateway") as gateway,
        pgbouncer(direct) as bouncer,
    ):
        ways = {"Direct": direct, "The gateway": gateway, "PgBouncer": bouncer}
        times = in_turns({name: partial(round_trip, way) for name, way in ways.items()}, ROUNDS)
    return [
        [name, f"{seconds * 1e6:.0f} µs", f"{(seconds - times['Direct']) * 1e6:.0f} µs"]
        for name, seconds in times.items()
    ]


def main() -> None:
    parts = sys.argv[1:] or ["reset", "trip"]
    if "reset" in parts:
        header = ["Tables", "`mayfly_reset()`", "`TRUNCATE`", "`DELETE`", "Ten more connections"]
        header.append("After DDL")
        print_table(header, [reset_row(20), reset_row(200)])
    if "trip" in parts:
        print_table(["`SELECT 1`", "Round trip", "Added"], trip_rows())


if __name__ == "__main__":
    main()
