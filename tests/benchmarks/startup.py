#!/usr/bin/env python3
"""A server, `psql -c 'select 1'` and clean-up, as whole processes, against the peers.

Run it as an ordinary user. A peer that is not installed is left out: pg_tmp (on PATH),
pg_virtualenv, and testing.postgresql (in this Python). Everyone gets the same PostgreSQL and the
same psql, and keeps its data in /dev/shm.
"""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import CORPUS, MAYFLY, Trial, in_turns, milliseconds, print_table, timed

QUERY = ["psql", "-X", "-c", "select 1"]
PAGILA = [CORPUS / "pagila" / f"pagila-{part}.sql" for part in ("schema", "data")]
TESTING_POSTGRESQL = """
import subprocess, sys, testing.postgresql
with testing.postgresql.Postgresql() as server:
    subprocess.run([*sys.argv[1:], server.url()], check=True)
"""


def pg_tmp(scratch: Path, script: str) -> float:
    """Warm, and without its clean-up: the initdb that it runs ahead is waited for, untimed."""
    folder = scratch / "pg_tmp"
    folder.mkdir(exist_ok=True)
    start = time.perf_counter()
    # Its output goes to no pipe, which the initdb in the background would hold open.
    subprocess.run(
        ["sh", "-ec", f"url=$(pg_tmp -w 0); {script}", "sh", *map(str, PAGILA)],
        env=dict(os.environ, SYSTMP=str(folder)),
        stdout=subprocess.DEVNULL,
        check=True,
    )
    seconds = time.perf_counter() - start
    for pid_file in list(folder.glob("*/*/postmaster.pid")):
        if (pid_file.parent / "postgres.log").exists():
            timed(["pg_ctl", "stop", "-m", "immediate", "-D", pid_file.parent])
            shutil.rmtree(pid_file.parent.parent)
    while not list(folder.glob("*/NEW")):
        time.sleep(0.02)
    return seconds


def bare_server(scratch: Path) -> float:
    """No tool at all: the data directory is made beforehand and deleted afterwards, untimed."""
    made, data = scratch / "made", scratch / "data"
    if not made.exists():
        timed(["initdb", "-N", "--no-locale", made])
    shutil.copytree(made, data)
    pid_file = data / "postmaster.pid"
    start = time.perf_counter()
    command: list[str | Path] = ["postgres", "-F", "-D", data, "-k", data, "-h", ""]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        while not (pid_file.exists() and "ready" in pid_file.read_text()):
            assert server.poll() is None
            time.sleep(0.0002)
        timed([*QUERY, "-h", data, "postgres"])
        server.send_signal(signal.SIGQUIT)
    seconds = time.perf_counter() - start
    shutil.rmtree(data)
    return seconds


def removing(folder: Path, command: list[str]) -> float:
    shutil.rmtree(folder, ignore_errors=True)
    return timed(command)


def compare(title: str, trials: dict[str, Trial], rounds: int) -> None:
    seconds = in_turns(trials, rounds)
    ours = seconds["mayfly"]
    rows = [[name, milliseconds(value), f"{value / ours:.2f}x"] for name, value in seconds.items()]
    print_table([title, "Median", "Against mayfly"], rows)


def main(scratch: Path) -> None:
    run = [MAYFLY, "run", "--cache-dir", str(scratch / "cache")]
    ask = ["psql", "-XAtc", "select setting from pg_config where name = 'BINDIR'"]
    programs = subprocess.check_output([*run, "--", *ask], text=True).strip()
    os.environ.update(PATH=f"{programs}:{os.environ['PATH']}", TMPDIR=str(scratch))
    query = "psql -X $url -c 'select 1'"

    empty: dict[str, Trial] = {"mayfly": partial(timed, [*run, "--", *QUERY])}
    empty["PostgreSQL alone"] = partial(bare_server, scratch)
    if shutil.which("pg_tmp"):
        empty["pg_tmp"] = partial(pg_tmp, scratch, query)
    compare("Cached, empty", empty, 21)

    slower: dict[str, Trial] = {"mayfly": empty["mayfly"]}
    if importlib.util.find_spec("testing"):
        command = [sys.executable, "-c", TESTING_POSTGRESQL, *QUERY]
        slower["testing.postgresql"] = partial(timed, command)
    if shutil.which("pg_virtualenv"):
        slower["pg_virtualenv"] = partial(timed, ["pg_virtualenv", *QUERY])
    compare("Cached, empty", slower, 3)

    if PAGILA[0].exists() and shutil.which("pg_tmp"):
        fixtures = [f"--fixture={file}" for file in PAGILA]
        load = 'psql -Xq -v ON_ERROR_STOP=1 $url -c "create role postgres" -f "$1" -f "$2"'
        seeded: dict[str, Trial] = {
            "mayfly": partial(timed, [*run, *fixtures, "--", *QUERY]),
            "pg_tmp and psql -f": partial(pg_tmp, scratch, f"{load}; {query}"),
        }
        compare("Cached, pagila", seeded, 7)

    first: dict[str, Trial] = {
        "mayfly": partial(removing, scratch / "cache", [*run, "--", *QUERY]),
        "initdb -N": partial(removing, scratch / "bare", ["initdb", "-N", str(scratch / "bare")]),
    }
    compare("First run, empty", first, 7)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/dev/shm") as temporary:
        main(Path(temporary))
