"""Compiles random calls and random rules for so many minutes, and compares each with plain Python.

Each round is a process of its own, so a crash is found too. `--round N` repeats one round in this process.
"""

import argparse
import faulthandler
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/compile"))


def play(number: int) -> None:
    """Prints what it is about to try, and then a word for each outcome."""
    import generated
    import programs

    # A crash, or a round that hangs, ends it with a traceback.
    faulthandler.enable()
    faulthandler.dump_traceback_later(300, exit=True)
    draw, entries = random.Random(number), generated.entries()
    for name in draw.sample(sorted(entries), 25):
        print(f"# {name}", flush=True)
        for outcomes in generated.check(entries[name], draw, count=3, trials=10).values():
            print(*(f"call:{word_for(outcome)}" for outcome in outcomes))
    for _ in range(12):
        source = programs.write(draw)
        print(
            *(f"# {line}" for line in source.removeprefix(programs.HEAD).splitlines()), sep="\n", flush=True
        )
        print(f"rule:{word_for(programs.outcome(source))}")


def word_for(outcome: str) -> str:
    return (
        outcome if outcome in ("same", "raises") else "refused" if outcome.startswith("refused") else "stops"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0, help="the number of the first round")
    parser.add_argument("--round", type=int)
    options = parser.parse_args()
    if options.round is not None:
        play(options.round)
        return 0
    number, end, counts = options.seed, time.monotonic() + 60 * options.minutes, Counter()
    while time.monotonic() < end:
        done = subprocess.run([sys.executable, __file__, f"--round={number}"], capture_output=True, text=True)
        lines = done.stdout.splitlines()
        counts.update(word for line in lines if not line.startswith("#") for word in line.split())
        if done.returncode:
            counts["failed rounds"] += 1
            tried = "\n".join(lines).rpartition("rule:")[2].rpartition("call:")[2]
            print(
                f"Round {number} ended with status {done.returncode}:\n{tried}\n{done.stderr[-1500:]}",
                flush=True,
            )
        number += 1
    print(
        f"{number - options.seed} rounds:",
        ", ".join(f"{count:,} {word}" for word, count in sorted(counts.items())),
    )
    return int("failed rounds" in counts)


if __name__ == "__main__":
    sys.exit(main())
