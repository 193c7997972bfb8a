"""A paper's experimental section: a policy of one's own against six baselines, in three worlds.

`python examples/whole_paper.py OUT` writes the figures and the LaTeX tables into the folder OUT.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import satisfice as sf

ARMS, HORIZON, LEVEL = 10, 10_000, 0.7


@sf.compiled
def ours(means: Any, counts: Any, t: int, level: float, noise: float) -> Any:
    """Among good arms the surest; and else the largest upper bound."""
    upper = means + noise * np.sqrt(np.log(t) / counts)
    return np.where(means >= level, 100 + (means - level) * np.sqrt(counts), upper)


POLICIES: dict[str, Any] = {
    r"Ours, $\sqrt{\ln t}$": ours,
    "Sat-UCB": "sat-ucb",
    "Sat-IMED": "sat-imed:model=bernoulli",
    "UCB1": "ucb1:rate=log",
    "KL-UCB": "kl-ucb:rate=log",
    "MOSS": "moss",
    "Thompson": "thompson:model=bernoulli",
}


def main(out: Path, instances: int = 1000) -> None:
    means = np.random.default_rng(0).random((4, instances, ARMS))
    fixed = sf.Problem.instances(means[0], LEVEL, family="bernoulli")
    moving = sf.Problem.changing(
        dict(zip([1, 2501, 5001, 7501], means, strict=True)), LEVEL, family="bernoulli"
    )
    forgetful = {label: sf.with_options(policy, window=1000) for label, policy in POLICIES.items()}
    options: dict[str, Any] = {"horizon": HORIZON, "runs": instances, "seed": 1}

    steady = sf.simulate(fixed, POLICIES, checkpoints="log", curves=True, **options)
    changing = sf.simulate(moving, forgetful, **options)
    delays = sf.sweep(
        dict.fromkeys([10, 100, 1000], fixed), POLICIES, over="delay", delay=lambda d: d, **options
    )

    out.mkdir(parents=True, exist_ok=True)
    measure = "avoidable_regret"
    figures = {
        "regret": steady.plot(measure, band=0.95, math=True),
        "quantiles": steady.plot(measure, band=(0.25, 0.75), log="xy", math=True),
        "final": steady.boxplot(measure, math=True),
        "changing": changing.plot(measure, band=0.95, math=True),
        "delay": delays.plot(measure, band=0.95, log="xy", math=True),
    }
    for name, axes in figures.items():
        for suffix in ("pdf", "png"):
            axes.figure.figure.savefig(out / f"{name}.{suffix}")

    worlds = {
        "fixed": steady,
        "changing": changing,
        **{f"delay {d:,}": result for d, result in delays.items()},
    }
    tables = {
        "worlds": sf.Sweep("world", worlds).pivot(measure),
        "differences": steady.differences(measures=measure, confidence=0.95),
    }
    for name, table in tables.items():
        (out / f"{name}.tex").write_text(table.to_latex(bold=name == "worlds", math=True), encoding="utf-8")
        print(table, end="\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out"))
