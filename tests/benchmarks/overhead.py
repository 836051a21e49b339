#!/usr/bin/env python3
"""What measuring costs: the tps of `mayfly bench` against pgbench run by hand on a like server.

Usage: overhead.py [ROUNDS]. Exits with 1 if mayfly's tps is more than 3% lower.
"""

import json
import re
import subprocess
import sys

from measure import MAYFLY, in_turns, print_table

MOST_COST = 0.03
NEXTVAL = "psql -qc 'create sequence ids' && echo \"SELECT nextval('ids');\" | pgbench -n -f -"

# The workload, its transactions for each client, and the same by hand.
CASES = [("tpcb", 200, "pgbench -iq && pgbench"), ("nextval", 1000, NEXTVAL)]


def mayfly(*arguments: str) -> str:
    return subprocess.run([MAYFLY, *arguments], capture_output=True, text=True, check=True).stdout


def compare(workload: str, transactions: int, script: str, rounds: int) -> dict[str, float]:
    def measured() -> float:
        options = [f"--workload={workload}", f"--transactions={transactions}"]
        result = json.loads(mayfly("bench", *options, "--variants=tmpfs", "--rounds=1", "--json=-"))
        return float(result["variants"][0]["trials"][0]["tps"])

    def by_hand() -> float:
        output = mayfly("run", "--storage=tmpfs", "sh", "-c", f"{script} -c 10 -t {transactions}")
        return float(re.findall(r"^tps = (\S+)", output, re.MULTILINE)[-1])

    return in_turns({"mayfly": measured, "hand": by_hand}, rounds)


def main() -> int:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 25
    rows = []
    worst = 0.0
    for workload, transactions, script in CASES:
        tps = compare(workload, transactions, script, rounds)
        cost = 1 - tps["mayfly"] / tps["hand"]
        worst = max(worst, cost)
        rows.append([workload, f"{tps['hand']:,.0f}", f"{tps['mayfly']:,.0f}", f"{cost:+.1%}"])
    print_table(["Workload", "tps by hand", "tps in mayfly bench", "Cost"], rows)
    return int(worst > MOST_COST)


if __name__ == "__main__":
    sys.exit(main())
