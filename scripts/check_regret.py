"""Compares our regret with that of an independent simulator (tests/data/regret.csv).

A row agrees if both regrets are within 4 combined standard errors, plus 0.001 for rows with no randomness.
"""

import argparse
import csv
import math
import sys
from pathlib import Path

import satisfice as sf
from satisfice import _core
from satisfice.paper import setting

TABLE = Path(__file__).parent.parent / "tests/data/regret.csv"


def rows() -> list[dict[str, str]]:
    with TABLE.open() as file:
        return list(csv.DictReader(file))


def distance(row: dict[str, str], engine: str, share: float = 1.0) -> float:
    """The larger of the two differences, in units of what is allowed. `share` scales the row's runs."""
    problem = setting(int(row["setting"]), family=row["family"]).with_level(float(row["level"]))
    runs = round(int(row["runs"]) * share)
    result = sf.simulate(
        problem, row["policy"], horizon=int(row["horizon"]), runs=runs, seed=1, engine=engine
    )
    distances = []
    for name in ("satisficing_regret", "regret"):
        ours = getattr(result[row["policy"]], name)
        allowed = 4 * math.hypot(ours.se[-1], float(row[f"{name}_se"])) + 0.001
        distances.append(abs(ours.mean[-1] - float(row[name])) / allowed)
    return max(distances)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="fast")
    engine, distances = parser.parse_args().engine, []
    for row in rows():
        if engine == "leap" and row["policy"].partition(":")[0] not in _core.leaping_policies():
            continue
        distances.append(distance(row, engine))
        verdict = "agrees" if distances[-1] <= 1 else "DIFFERS"
        print(
            *(row[key] for key in ("setting", "family", "level", "policy")), f"{distances[-1]:.2f}", verdict
        )
    print(f"{sum(d <= 1 for d in distances)} of {len(distances)} rows agree")
    print(f"the worst uses {max(distances):.0%} of its allowance")
    return int(max(distances) > 1)


if __name__ == "__main__":
    sys.exit(main())
