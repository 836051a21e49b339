#!/usr/bin/env python3
"""`mayfly start`, `exec` and `stop` against `mayfly run`, as whole processes, on a warm cache."""

import os
import tempfile
from functools import partial
from pathlib import Path

from measure import CORPUS, MAYFLY, Trial, in_turns, milliseconds, print_table, timed

ROUNDS = 30
QUERY = ["psql", "-X", "-c", "select 1"]


def measure(options: list[str]) -> dict[str, float]:
    start, stop = [MAYFLY, "start", *options], [MAYFLY, "stop"]

    def time_start() -> float:
        seconds = timed(start)
        timed(stop)
        return seconds

    def time_stop() -> float:
        timed(start)
        return timed(stop)

    run = partial(timed, [MAYFLY, "run", *options, "--", "true"])
    # With no input, --attach ends as soon as it has printed.
    attach = partial(timed, ["sh", "-c", 'exec "$@" </dev/null', "sh", *start, "--attach"])
    own_server: dict[str, Trial] = {
        "run -- true": run,
        "start": time_start,
        "stop": time_stop,
        "start --attach": attach,
    }
    seconds = in_turns(own_server, ROUNDS)
    commands: dict[str, Trial] = {
        name: partial(timed, [MAYFLY, *name.split()[:-1], *QUERY])
        for name in ("exec -- psql", "exec --fresh -- psql")
    }
    commands["start --if-needed"] = partial(timed, [*start, "--if-needed"])
    timed(start)
    try:
        return seconds | in_turns(commands, ROUNDS)
    finally:
        timed(stop)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(MAYFLY_CACHE_DIR=f"{scratch}/cache", MAYFLY_STATE_DIR=f"{scratch}/state")
        wide = Path(scratch, "wide.sql")
        wide.write_text("".join(f"CREATE TABLE t{n} (id serial PRIMARY KEY);" for n in range(1000)))
        fixtures = {"none": [], "1,000 tables": [wide]}
        pagila = [CORPUS / "pagila" / f"pagila-{part}.sql" for part in ("schema", "data")]
        if pagila[0].exists():
            fixtures["pagila"] = pagila
        results = {
            name: measure([f"--fixture={path}" for path in paths])
            for name, paths in fixtures.items()
        }
    print_table(
        ["Fixtures", *(f"`{name}`" for name in results["none"]), "`start` over `run`"],
        [
            [name, *map(milliseconds, row.values()), f"{row['start'] / row['run -- true']:.2f}x"]
            for name, row in results.items()
        ],
    )


if __name__ == "__main__":
    main()
