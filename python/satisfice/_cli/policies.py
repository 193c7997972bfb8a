"""`satisfice policies`."""

from dataclasses import fields

from .._display.console import for_console
from .._policies import POLICIES, Policy
from .._policies.base import SHARED, option_text
from .._policies.mdp import LEARNERS
from .._policies.samplers import SAMPLERS
from .options import Json, print_json


def policies(as_json: Json = False) -> None:
    """List the policies and their options."""
    if as_json:
        print_json([kind()._options() | {"rule": _rule(kind)} for kind in POLICIES.values()])
        return
    _show(POLICIES)
    print("\nWrite one as name:key=value,key=value. Defaults come first. All take level and noise too.")
    print("Those that the agent can run also take half_life, gamma, window and noise=estimate,")
    print("except that npts forgets only by a window.")
    print("\n'satisfice identify' can sample with any that the agent can run, and with these:")
    _show(SAMPLERS)
    print("\nIn Python, these learn in an MDP:")
    _show(LEARNERS)


def _rule(kind: type[Policy]) -> str:
    return (kind.__doc__ or "").splitlines()[0].replace("`", "")


def _show(kinds: dict[str, type[Policy]]) -> None:
    for name, kind in kinds.items():
        print(for_console(f"{name:18}{_rule(kind)}"))
        options = [
            f"{spec.name}={'|'.join(spec.metadata.get('choices', [option_text(spec.default)])).replace('None', '…')}"
            for spec in fields(kind)
            if spec.name not in (*SHARED, "psi")
        ]
        if options:
            print(for_console(f"{'':20}{'  '.join(options)}"))
