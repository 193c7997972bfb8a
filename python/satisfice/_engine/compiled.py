"""Compiles a policy of one's own for a plan, where it is first played."""

from .._compile import linking
from .._compile.refusal import Refusal
from .._policies import Own
from .._policies.own.marking import require_numba
from .audit import Audited, compile_error
from .plan import Plan


def prepared(plan: Plan, policy: Own) -> Audited:
    found: Audited | None = policy.prepared
    if found is None or found.plan is not plan:
        # A worker may lack it.
        require_numba()
        try:
            linking.load()
            from .compiled_index import CompiledIndex
            from .compiled_rule import CompiledRule

            found = policy.prepared = (CompiledIndex if policy.is_index else CompiledRule)(plan, policy)
        except Refusal as refusal:
            raise compile_error(refusal, policy) from None
    return found
