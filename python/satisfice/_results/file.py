"""The file format of a result: see docs/formats.md."""

from typing import Any

import numpy as np

from .._base.archive import Archive, read_archive
from .._base.checks import choice, flag
from .._base.files import PathLike
from .._engine.outcome import Layout, Outcome
from .._engine.plan import Plan
from .._policies.own.fields import KINDS, Field, Fields
from .measures import FIRST_COLUMNS, Runs
from .plan_file import Arrays, read_plan, read_stream_version, write_with_plan

FORMAT, VERSION = "satisfice result", 5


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
    """Version 1 has none."""
    return {
        str(field["name"]): Field(choice("kind", field["kind"], KINDS), flag("per_arm", field["per_arm"]))
        for field in policy.get("fields", ())
    }


def write_result(path: PathLike, plan: Plan, policies: dict[str, Runs], stream_version: int) -> None:
    header = {
        "columns": next(iter(policies.values()))._columns,
        "policies": [_describe_policy(label, runs) for label, runs in policies.items()],
    }
    arrays: Arrays = {}
    for index, runs in enumerate(policies.values()):
        arrays |= outcome_arrays(runs._outcome, f"{index}.")
    write_with_plan(path, (FORMAT, VERSION), plan, stream_version, header, arrays)


def read_result(path: PathLike) -> tuple[Plan, dict[str, Runs], int]:
    """What `write_result` was given."""
    with read_archive(path, FORMAT, VERSION) as archive:
        plan, policies = read_plan(archive), {}
        columns = {
            table: list(archive.header.get("columns", FIRST_COLUMNS)[table]) for table in FIRST_COLUMNS
        }
        if not all(columns.values()):
            raise ValueError("it names no columns")
        for index, policy in enumerate(archive.header["policies"]):
            options = {"name": policy["options"]["name"], **policy["options"]}
            fields = _read_fields(policy)
            outcome = read_outcome(archive, plan.layout(plan.runs, fields, columns), f"{index}.")
            policies[str(policy["label"])] = Runs(plan, options, outcome, fields, columns)
        if not policies:
            raise ValueError("it holds no policy")
        return plan, policies, read_stream_version(archive)
