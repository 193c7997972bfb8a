"""`satisfice policies`."""

from dataclasses import fields

from .._display.console import for_console
from .._policies import POLICIES
from .._policies.base import SHARED, option_text
from .options import Json, print_json


def policies(as_json: Json = False) -> None:
    """List the policies and their options."""
    rules = {name: (kind.__doc__ or "").splitlines()[0].replace("`", "") for name, kind in POLICIES.items()}
    if as_json:
        print_json([POLICIES[name]()._options() | {"rule": rule} for name, rule in rules.items()])
        return
    for name, rule in rules.items():
        print(for_console(f"{name:16}{rule}"))
        options = [
            f"{spec.name}={'|'.join(spec.metadata.get('choices', [option_text(spec.default)])).replace('None', '…')}"
            for spec in fields(POLICIES[name])
            if spec.name not in (*SHARED, "psi")
        ]
        if options:
            print(for_console(f"{'':18}{'  '.join(options)}"))
    print("\nWrite one as name:key=value,key=value. Defaults come first. All take level and noise too.")
    print("Those that keep no rounds and drop no arms also take half_life, window and noise=estimate.")
