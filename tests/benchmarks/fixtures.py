#!/usr/bin/env python3
"""Times fixtures and the cache. Usage: fixtures.py [migrations|cached|reads|csv|yaml|...]..."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from measure import CORPUS, MAYFLY, Trial, in_turns, milliseconds, print_table, timed

TABLE = "create table t (id int, name text, born date, price numeric, note text);\n"
counter = itertools.count()


def run(*fixtures: str | Path) -> list[str | Path]:
    return [MAYFLY, "run", *(word for path in fixtures for word in ("--fixture", path)), "--"]


def write(name: str, parts: Iterable[str]) -> Path:
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.writelines(parts)
    return path


def changed(name: str, sql: str = "select 1;") -> Path:
    """A file that no snapshot has seen."""
    return write(name, [f"{sql} -- {next(counter)}\n"])


def rebuild(*fixtures: str | Path) -> Trial:
    # A first fixture of a new name makes it a first build, with no earlier snapshot to use.
    return lambda: timed([*run(changed(f"first{next(counter)}.sql"), *fixtures), "true"])


def cached(*fixtures: str | Path) -> Trial:
    return lambda: timed([*run(*fixtures), "true"])


def compare(title: str, trials: dict[str, Trial], rounds: int) -> None:
    times = in_turns(trials, rounds)
    first = next(iter(times.values()))
    rows = [[name, milliseconds(took), f"{took / first:.2f}"] for name, took in times.items()]
    print_table([title, "Time", "Ratio"], rows)


def inside(script: str, *fixtures: str | Path) -> Trial:
    """The time of a shell script alone, against a server that is up."""
    clocked = f"a=$(date +%s%N); ({script}) >/dev/null 2>&1 || exit; echo $(($(date +%s%N) - a))"
    return lambda: int(subprocess.check_output([*run(*fixtures), "sh", "-c", clocked])) / 1e9


def migrations() -> None:
    folder = Path(shutil.copytree(CORPUS / "diesel-cratesio/migrations", "migrations"))
    files = sorted(folder.glob("*/up.sql"), key=lambda path: path.parent.name.replace("-", ""))
    each = "; ".join(f"psql -Xq -v ON_ERROR_STOP=1 -f '{file}' || exit" for file in files)
    growing = Path(shutil.copytree(folder, "growing"))

    def append() -> float:
        number = next(counter)
        write(f"growing/3{number:013}_new/up.sql", [f"create table new{number} (id int);"])
        return cached(growing)()

    trials = {
        "mayfly run, full rebuild": rebuild(folder),
        "mayfly run, one migration appended": append,
        "one psql call for each file, server already up": inside(each),
    }
    compare(f"{len(files)} migrations", trials, 9)


def cached_starts() -> None:
    pagila = CORPUS / "pagila"
    trials = {
        "empty": cached(),
        "285 migrations": cached(CORPUS / "diesel-cratesio/migrations"),
        "pagila": cached(pagila / "pagila-schema.sql", pagila / "pagila-data.sql"),
    }
    compare("Cached mayfly run", trials, 60)


def reads() -> None:
    """Cached starts whose fixtures would take long to hash."""
    for n in range(3000):
        write(f"package{n // 30}/module{n}.txt", [f"{n}\n" * 2000])
    command = "cat package*/* | wc -c; psql -Xc 'create table t ()'"
    write("command.yaml", [f"fixtures:\n- command: {command}\n"])
    large = write(
        "large.sql", itertools.chain([TABLE], itertools.repeat(f"--{'x' * 1021}\n", 2**18))
    )
    # A file's digest is remembered once the file has held still for two seconds.
    time.sleep(2)
    trials = {
        "empty": cached(),
        "a command that read 3,000 files": lambda: timed(
            [MAYFLY, "run", "--config", "command.yaml", "true"]
        ),
        "256 MB of SQL, all comments but one table": cached(large),
    }
    compare("Cached mayfly run", trials, 20)


def csv_lines(count: int) -> Iterable[str]:
    yield "id,name,born,price,note\n"
    for n in range(count):
        note = '"says ""hi"", twice"' if n % 10 == 0 else "an ordinary remark"
        yield f"{n},name {n},2001-02-{n % 28 + 1:02},{n % 1000}.25,{note}\n"


def csv() -> None:
    schema = write("schema.sql", [TABLE])
    rows = write("t.csv", csv_lines(1_000_000))
    copy = write("copy.sql", ["\\copy t from t.csv csv header\n"])

    def seeding() -> float:
        first = changed(f"first{next(counter)}.sql", TABLE)
        timed([*run(first, rows)[:-1], "--json", "result.json", "true"])
        return float(json.loads(Path("result.json").read_text())["seconds"]["seed"])

    trials = {
        "\\copy alone, server already up": inside("psql -Xq -f copy.sql", schema),
        "CSV fixture, with its server's start, ANALYZE and stop": seeding,
        "whole mayfly run, \\copy in an SQL fixture": rebuild(schema, copy),
        "whole mayfly run, CSV fixture": rebuild(schema, rows),
    }
    compare("1,000,000 rows", trials, 5)


def peak(*fixtures: str | Path) -> list[str]:
    """A first build's time, and the peak memory of mayfly's own worker: the command's parent."""
    command = [*run(*fixtures), "sh", "-c", "grep VmHWM /proc/$PPID/status > peak"]
    seconds = timed(command)
    return [milliseconds(seconds), f"{int(Path('peak').read_text().split()[1]) / 1024:.0f} MB"]


def yaml() -> None:
    cached()()
    rows = []
    for count in (10_000, 30_000, 100_000):
        row = "- id: {0}\n  name: name {0}\n  born: 2001-02-03\n  price: 9.25\n  note: a remark\n"
        file = write("t.yml", map(row.format, range(count)))
        rows.append([f"{count:,}", *peak(changed(f"schema{count}.sql", TABLE), file)])
    flow = '{{"id": {0}, "name": "name {0}", "born": "2001-02-03", "price": 9.25, "note": "a"}},\n'
    file = write("t.yml", ["[\n", *map(flow.format, range(200_000)), "]\n"])
    title = f"200,000 in flow style ({file.stat().st_size / 1e6:.0f} MB)"
    rows.append([title, *peak(changed("flow.sql", TABLE), file)])
    print_table(["YAML rows", "First run", "mayfly's memory"], rows)


def memory() -> None:
    cached()()
    schema = write("schema.sql", [TABLE])
    line = "1,name,2001-02-03,9.25," + "x" * 1000 + "\n"
    count = 2**30 // len(line)
    heads = {"t.csv": "id,name,born,price,note\n", "big.sql": "copy t from stdin csv;\n"}
    rows = []
    for name, head in heads.items():
        file = write(name, itertools.chain([head], itertools.repeat(line, count)))
        rows.append([name, *peak(schema, file)])
        file.unlink()
    print_table(["1 GB fixture", "First run", "mayfly's memory"], rows)


def scale() -> None:
    for n in range(100):
        cached(changed("other.sql", f"create table other{n} ();"))()
    for n in range(3000):
        sql = f"alter table t{n // 10} add c{n} int;" if n % 10 else f"create table t{n // 10} ();"
        write(f"many/{n}_change.sql", [sql])
    whole = write("whole.sql", [Path(f"many/{n}_change.sql").read_text() for n in range(3000)])

    def append() -> float:
        changed(f"many/{3000 + next(counter)}_new.sql")
        return cached("many")()

    trials = {
        "cached, the same SQL as one file": cached(whole),
        "cached": cached("many"),
        "one appended": append,
        "full rebuild": rebuild("many"),
        "mayfly cache list": lambda: timed([MAYFLY, "cache", "list"]),
    }
    compare("3,000 migrations, 100 snapshots", trials, 5)


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "migrations": migrations,
        "cached": cached_starts,
        "reads": reads,
        "csv": csv,
        "yaml": yaml,
        "scale": scale,
        "memory": memory,
    }
    for name in sys.argv[1:] or parts:
        if name in ("migrations", "cached") and not CORPUS.is_dir():
            print(f"{name}: skipped, as there is no corpus; set MAYFLY_CORPUS\n")
            continue
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, contextlib.chdir(folder):
            os.environ["MAYFLY_CACHE_DIR"] = f"{folder}/cache"
            parts[name]()


if __name__ == "__main__":
    main()
