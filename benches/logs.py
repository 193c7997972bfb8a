"""Reading logs: against the libraries that stop at a table, and at ten times the size."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import satisfice as sf

from .timing import Work, fresh_process, race, rounded, times

TURNS = 7
PROMPTS = ["Why does this raise an error?", "Sum up the text, in two lines", "Translate it into French"]


def calls(rows: int, is_wide: bool = False) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    arms = rng.choice([f"provider-{arm}" for arm in range(8)], rows)
    log = pd.DataFrame({"arm": arms, "reward": rng.lognormal(size=rows).round(9), "error_code": None})
    if not is_wide:
        return log
    return log.assign(
        request_id=[f"req-{x:016x}" for x in rng.integers(2**62, size=rows).tolist()],
        time=(np.datetime64("2026-01-01T00:00:00") + np.arange(rows)).astype(str),
        user=rng.integers(10**6, size=rows),
        region=rng.choice(["eu", "us", "asia"], rows),
        path=rng.choice(["/v1/chat", "/v1/embed"], rows),
        prompt_tokens=rng.integers(2000, size=rows),
        output_tokens=rng.integers(900, size=rows),
        cost=rng.random(rows).round(6),
        cached=rng.random(rows) < 0.2,
        finish_reason=rng.choice(["stop", "length"], rows),
        prompt=rng.choice(PROMPTS, rows),
    )


def against_peers(path: Path) -> Iterator[list[object]]:
    """Every reader gets a new process, so that its imports and its memory count."""
    for name, rows, is_wide in [
        ("3 columns", 10**7, False),
        ("12 unused columns", 10**6, True),
        ("12 unused columns", 5 * 10**6, True),
        ("3 keys of JSON Lines", 2 * 10**6, False),
    ]:
        if "JSON" in name:
            calls(rows).to_json(path, orient="records", lines=True)
            peers = {"pandas.read_json": f"import pandas; pandas.read_json({str(path)!r}, lines=True)"}
        else:
            calls(rows, is_wide).to_csv(path, index=False)
            peers = {"pandas.read_csv": f"import pandas; pandas.read_csv({str(path)!r})"}
        readers = {"ours": f"import satisfice; satisfice.Problem.from_log({str(path)!r}, 3)", **peers}
        turns = [[fresh_process(code) for code in readers.values()] for _ in range(TURNS)]
        (seconds, peak), (their_seconds, their_peak) = map(min, zip(*turns, strict=True))
        ratios = times(seconds / their_seconds), times(peak / their_peak)
        yield [f"{rows:,} rows, {name}", rounded(seconds), rounded(peak), *peers, *ratios]


def more_rows(folder: Path, scale: int) -> list[Path]:
    calls(200_000 * scale, is_wide=True).to_csv(folder / "log", index=False)
    return [folder / "log"]


def more_columns(folder: Path, scale: int) -> list[Path]:
    header = "".join(f",c{i}" for i in range(10_000 * scale))
    (folder / "log").write_text(f"arm,reward{header}" + f"\na,1{',x' * 10_000 * scale}" * 200)
    return [folder / "log"]


def more_keys(folder: Path, scale: int) -> list[Path]:
    records = ({"arm": "a", "reward": 1, f"key{i}": i} for i in range(20_000 * scale))
    (folder / "log").write_text("\n".join(map(json.dumps, records)))
    return [folder / "log"]


def more_files(folder: Path, scale: int) -> list[Path]:
    text, paths = calls(200, is_wide=True).to_csv(index=False), [folder / str(i) for i in range(30 * scale)]
    for path in paths:
        path.write_text(text)
    return paths


GROWING: dict[str, Callable[[Path, int], list[Path]]] = {
    "200,000 rows with 12 unused columns": more_rows,
    "10,000 unused columns": more_columns,
    "20,000 JSON records, each with a key of its own": more_keys,
    "30 files": more_files,
}


def growth(folder: Path) -> Iterator[list[object]]:
    for name, make in GROWING.items():
        works = []
        for scale in (1, 10):
            (own := folder / f"{make.__name__}-{scale}").mkdir()
            works.append(Work(partial(sf.Problem.from_log, make(own, scale), 3), 1e9))
        small, large = race(*works, repeats=TURNS)
        yield [name, rounded(small), times(large / small)]


def tables() -> Iterator[sf.Table]:
    with tempfile.TemporaryDirectory() as folder:
        columns = ["log", "seconds", "peak MB", "peer", "our time", "our memory"]
        yield sf.Table(columns, list(against_peers(Path(folder, "log"))), "Problem.from_log")
        columns = ["log", "seconds", "time for ten times as many"]
        yield sf.Table(columns, list(growth(Path(folder))), "Growth")
