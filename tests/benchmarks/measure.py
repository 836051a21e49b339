"""What the benchmarks share: timing in turns, and printing a table."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAYFLY = os.environ.get("MAYFLY", str(ROOT / "build" / "mayfly"))
CORPUS = Path(os.environ.get("MAYFLY_CORPUS", ROOT.parent / "shared" / "corpus"))

Trial = Callable[[], float]


def timed(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> float:
    """The seconds that a command takes. It must succeed."""
    start = time.perf_counter()
    done = subprocess.run(
        command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stderr.decode(errors='replace')}")
    return seconds


def in_turns(trials: Mapping[str, Trial], rounds: int) -> dict[str, float]:
    """Each trial's median, over rounds in rotating order after one round of warm-up."""
    names = list(trials)
    samples: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds + 1):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(trials[name]())
    return {name: statistics.median(values[1:]) for name, values in samples.items()}


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown, ready for the docs."""
    for row in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)
    print()


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"
