"""Writes synthetic_calls.csv: made-up calls to five providers that do not exist."""

from pathlib import Path

import numpy as np

# The median latency in seconds, the spread of its logarithm, and the share of calls that fail.
PROVIDERS = {
    "north": (1.9, 0.45, 0.01),
    "south": (2.0, 0.35, 0.0),
    "east": (2.9, 0.3, 0.0),
    "west": (1.2, 0.4, 0.3),
    "central": (4.0, 0.6, 0.02),
}

rng, lines = np.random.default_rng(7), ["arm,latency_s,error_code"]
for arm in rng.choice(list(PROVIDERS), 600):
    median, spread, failing = PROVIDERS[arm]
    lines.append(
        f"{arm},0,503" if rng.random() < failing else f"{arm},{median * rng.lognormal(0, spread):.2f},"
    )
Path(__file__).with_name("synthetic_calls.csv").write_text("\n".join(lines) + "\n")
