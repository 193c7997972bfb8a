"""The file format of an identification: see docs/formats.md.

Version 2 adds the problem's `prices`. Version 3 adds the goal "one" under a budget, and the problems of a result's 7.
"""

from typing import Any

from .._base.archive import read_archive
from .._base.files import PathLike
from .._engine.plan import Plan
from .._results.plan_file import read_plan, read_stream_version, write_with_plan
from .findings import Findings
from .plan import SearchPlan
from .question import make_question
from .searches import Searches

FORMAT, VERSION = "satisfice identification", 3


def write_identification(
    path: PathLike, plan: SearchPlan, samplers: dict[str, Searches], stream_version: int
) -> None:
    header = {
        "question": plan.question.given(),
        "samplers": [{"label": label, "options": searches.options} for label, searches in samplers.items()],
    }
    arrays = {
        f"{index}.{name}": array
        for index, searches in enumerate(samplers.values())
        for name, array in searches._findings._asdict().items()
    }
    write_with_plan(path, (FORMAT, VERSION), plan, stream_version, header, arrays)


def read_identification(path: PathLike) -> tuple[SearchPlan, dict[str, Searches], int]:
    """What `write_identification` was given."""
    with read_archive(path, FORMAT, VERSION) as archive:
        base, samplers = read_plan(archive), {}
        if not isinstance(base, Plan):
            raise ValueError("its problem has no arms")
        question = make_question(len(base.problem.arms), **archive.header["question"])
        if base.horizon != (question.budget or question.max_steps):
            raise ValueError("its steps do not fit its question")
        plan = SearchPlan(**vars(base), question=question)
        for index, sampler in enumerate(archive.header["samplers"]):
            shapes = plan.layout(plan.runs).items()
            arrays: dict[str, Any] = {
                name: archive.array(f"{index}.{name}", *shape) for name, shape in shapes
            }
            options = {"name": sampler["options"]["name"], **sampler["options"]}
            samplers[str(sampler["label"])] = Searches(plan, options, Findings(**arrays))
        if not samplers:
            raise ValueError("it holds no sampler")
        return plan, samplers, read_stream_version(archive)
