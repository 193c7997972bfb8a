"""The file format of a result: see docs/formats.md.

Each version adds something:

2. The fields of a rule.
3. Instances, changing arms and avoidable regret, which an older file takes from one of the other regrets.
4. The floor deficit, the setting `floor` (the baseline and alpha) and the problem's `within`.
5. The problem's `prices`.
6. The curves of a rule's number fields.
7. Instances with their own standard deviations, prices or steps of change; tabulated arms; `gamma`.
8. A bar for each step, and the setting `measures`, whose texts also name their columns.
9. An MDP as the problem.
"""

from typing import Any

import numpy as np

from .._base.archive import Archive, read_archive
from .._base.checks import choice, flag
from .._base.files import PathLike
from .._engine.outcome import COLUMNS, Columns, Layout, Outcome
from .._engine.plan import AnyPlan
from .._policies.own.fields import KINDS, Field, Fields
from .measures import FIRST_COLUMNS, Runs
from .plan_file import Arrays, read_plan, read_stream_version, write_with_plan

FORMAT, VERSION = "satisfice result", 9


def outcome_arrays(outcome: Outcome, prefix: str = "") -> Arrays:
    return {prefix + name: array for name, array in outcome._asdict().items() if array.size}


def read_outcome(archive: Archive, layout: Layout, prefix: str = "") -> Outcome:
    return Outcome(
        **{
            name: archive.array(prefix + name, dtype, size) if size else np.empty(0, dtype)
            for name, (dtype, size) in layout.items()
        }
    )


def _describe_policy(label: str, runs: Runs) -> dict[str, Any]:
    fields = [{"name": name, **field._asdict()} for name, field in runs._fields.items()]
    return {"label": label, "options": runs.options, "fields": fields}


def _read_fields(policy: dict[str, Any]) -> Fields:
    """Version 1 has none, and before version 6 none has a curve."""
    return {str(field["name"]): _read_field(field) for field in policy.get("fields", ())}


def _read_field(field: dict[str, Any]) -> Field:
    has_curve = flag("has_curve", field.get("has_curve", False))
    return Field(choice("kind", field["kind"], KINDS), flag("per_arm", field["per_arm"]), has_curve)


def _read_columns(header: dict[str, Any], plan: AnyPlan) -> Columns:
    columns = {table: list(header.get("columns", FIRST_COLUMNS)[table]) for table in FIRST_COLUMNS}
    for table, names in columns.items():
        if not names:
            raise ValueError("it names no columns")
        # An earlier release has fewer columns and a later one more. Any other name would turn a measure into NaN.
        found, known, always = set(names), set(plan.columns[table]), set(COLUMNS[table])
        if len(found) < len(names) or not (known - always <= found <= known or found >= known):
            raise ValueError(f"the names of its columns of {table} are damaged")
    return columns


def write_result(path: PathLike, plan: AnyPlan, policies: dict[str, Runs], stream_version: int) -> None:
    header = {
        "columns": next(iter(policies.values()))._columns,
        "policies": [_describe_policy(label, runs) for label, runs in policies.items()],
    }
    arrays: Arrays = {}
    for index, runs in enumerate(policies.values()):
        arrays |= outcome_arrays(runs._outcome, f"{index}.")
    write_with_plan(path, (FORMAT, VERSION), plan, stream_version, header, arrays)


def read_result(path: PathLike) -> tuple[AnyPlan, dict[str, Runs], int]:
    """What `write_result` was given."""
    with read_archive(path, FORMAT, VERSION) as archive:
        plan, policies = read_plan(archive), {}
        columns = _read_columns(archive.header, plan)
        for index, policy in enumerate(archive.header["policies"]):
            options = {"name": policy["options"]["name"], **policy["options"]}
            fields = _read_fields(policy)
            outcome = read_outcome(archive, plan.layout(plan.runs, fields, columns), f"{index}.")
            policies[str(policy["label"])] = Runs(plan, options, outcome, fields, columns)
        if not policies:
            raise ValueError("it holds no policy")
        return plan, policies, read_stream_version(archive)
