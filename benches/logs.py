"""Reading a log of ten million rows."""

import importlib.util
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import satisfice as sf

from .timing import fresh_process, rounded, times

ROWS, BATCH, TURNS = 10**7, 10**5, 5


def tables() -> Iterator[sf.Table]:
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder, "log.csv"), np.random.default_rng(1)
        with path.open("w") as file:
            file.write("arm,reward,error_code\n")
            for _ in range(ROWS // BATCH):
                pairs = zip(
                    rng.integers(8, size=BATCH).tolist(), rng.lognormal(size=BATCH).tolist(), strict=True
                )
                file.writelines(f"provider-{arm},{reward:.9f},\n" for arm, reward in pairs)
        readers = {
            "Problem.from_log": f"import satisfice; satisfice.Problem.from_log({str(path)!r}, 3)",
            "pyarrow.csv.read_csv": f"import pyarrow.csv; pyarrow.csv.read_csv({str(path)!r})",
        }
        if importlib.util.find_spec("pandas"):
            readers["pandas.read_csv"] = code = f"import pandas; pandas.read_csv({str(path)!r})"
            readers["pandas.read_csv, without PyArrow"] = f"import sys; sys.modules['pyarrow'] = None; {code}"
        turns = [{name: fresh_process(code) for name, code in readers.items()} for _ in range(TURNS)]
    costs = {name: min(turn[name] for turn in turns) for name in readers}
    seconds, peak = costs["Problem.from_log"]
    rows = [
        [name, rounded(s), rounded(mb), times(seconds / s), times(peak / mb)]
        for name, (s, mb) in costs.items()
    ]
    yield sf.Table(
        ["reader", "seconds", "peak MB", "our time", "our memory"],
        rows,
        "Ten million rows, all values distinct",
    )
