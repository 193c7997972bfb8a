"""Compares our regret with that of two independent simulators (tests/data/regret.csv and naive_regret.csv).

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

TABLES = [Path(__file__).parent.parent / f"tests/data/{name}.csv" for name in ("regret", "naive_regret")]


def rows() -> list[dict[str, str]]:
    return [row for table in TABLES for row in csv.DictReader(table.read_text().splitlines())]


def problem_of(row: dict[str, str]) -> sf.Problem:
    """One of the paper's settings, or the means given at rising prices, with σ = 1."""
    if "setting" in row:
        return setting(int(row["setting"]), family=row["family"]).with_level(float(row["level"]))
    count, *rest = row["means"].split()
    evenly = rest == ["evenly"]
    means = (
        [(i + 0.5) / int(count) for i in range(int(count))] if evenly else list(map(float, [count, *rest]))
    )
    family = sf.Problem.gaussian if row["family"] == "gaussian" else sf.Problem.bernoulli
    return family(means, float(row["level"]), noise=1, prices=range(len(means)))


def distance(row: dict[str, str], engine: str, share: float = 1.0) -> float:
    """The larger of the two differences, in units of what is allowed. `share` scales the row's runs."""
    runs = round(int(row["runs"]) * share)
    result = sf.simulate(
        problem_of(row), row["policy"], horizon=int(row["horizon"]), runs=runs, seed=1, engine=engine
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
        print(*list(row.values())[:4], f"{distances[-1]:.2f}", verdict)
    print(f"{sum(d <= 1 for d in distances)} of {len(distances)} rows agree")
    print(f"the worst uses {max(distances):.0%} of its allowance")
    return int(max(distances) > 1)


if __name__ == "__main__":
    sys.exit(main())
