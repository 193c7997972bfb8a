"""The policies of one result share their columns, but a result from an earlier release has fewer."""

from collections.abc import Sequence

import numpy as np

from .._engine.outcome import COLUMNS, Columns
from .._engine.plan import AnyPlan
from .._policies.own.fields import with_curves
from .measures import Runs

_NO_FLOOR = -1.0  # The deficit that the core gives without one.


def all_columns(policies: Sequence[Runs]) -> Columns:
    """Those that any of these has, in this release's order."""
    columns = {}
    for table, known in COLUMNS.items():
        found = dict.fromkeys(name for runs in policies for name in runs._columns[table])
        columns[table] = [*(x for x in known if x in found), *(x for x in found if x not in known)]
    for name in columns["events"]:
        # Whole numbers have no NaN to stand for what was not measured.
        if not all(name in runs._columns["events"] for runs in policies):
            raise ValueError(
                f"cannot join results of which only some measured {name!r}; simulate the others again"
            )
    return columns


def fitted(runs: Runs, plan: AnyPlan, columns: Columns, keeps_deficit: bool) -> Runs:
    """The same runs as a part of another result. What they did not measure reads as NaN."""
    arrays, fields = runs._outcome._asdict(), range(len(with_curves(runs._fields)))
    for table in ("finals", "events", "curves", "mean", "squares") if columns != runs._columns else ():
        names = columns[table] if table in ("finals", "events") else [*columns["curves"], *fields]
        arrays[table] = np.column_stack([runs._column(table, name) for name in names]).ravel()
    if "floor_deficit" in columns["finals"] and not (
        keeps_deficit and "floor_deficit" in runs._columns["finals"]
    ):
        arrays["finals"] = arrays["finals"].copy()
        arrays["finals"][columns["finals"].index("floor_deficit") :: len(columns["finals"])] = _NO_FLOOR
    return Runs(plan, runs._options, runs._outcome._replace(**arrays), runs._fields, columns)
