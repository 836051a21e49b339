#!/usr/bin/env python3
"""How often, and how soon, a default `mayfly bench` settles RAM against disk.

Usage: settling.py [--load] [TRIES]. With --load, every processor is kept busy in random bursts.
Exits with 1 if more than one try in twenty leaves the question open.
"""

import collections
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import time

from measure import MAYFLY, print_table


def burst(seed: int) -> None:
    chance = random.Random(seed)
    while True:
        end = time.monotonic() + chance.uniform(0.2, 3)
        while time.monotonic() < end:
            pass
        time.sleep(chance.uniform(0.2, 3))


def bench() -> tuple[str, int, float]:
    """The verdict on RAM, the rounds and the seconds."""
    start = time.perf_counter()
    done = subprocess.run([MAYFLY, "bench", "--json=-"], capture_output=True, check=True)
    seconds = time.perf_counter() - start
    result = json.loads(done.stdout)
    ram = next(one for one in result["comparisons"] if one["baseline"] == "disk")
    print(ram["verdict"], result["rounds"], f"{seconds:.0f} s", file=sys.stderr, flush=True)
    return ram["verdict"], result["rounds"], seconds


def main() -> int:
    words = [word for word in sys.argv[1:] if word != "--load"]
    tries = int(words[0]) if words else 20
    if "--load" in sys.argv:
        for seed in os.sched_getaffinity(0):
            multiprocessing.Process(target=burst, args=(seed,), daemon=True).start()
    verdicts, rounds, seconds = zip(*(bench() for _ in range(tries)), strict=True)
    counts = collections.Counter(verdicts)
    row = [
        ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()),
        f"{min(rounds)} to {max(rounds)}",
        f"{statistics.median(seconds):.0f} s",
    ]
    print_table(["Verdicts", "Rounds", "Median time"], [row])
    return int(counts["inconclusive"] > tries / 20)


if __name__ == "__main__":
    sys.exit(main())
