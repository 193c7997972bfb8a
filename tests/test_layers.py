"""import-linter holds the layers (see pyproject.toml). This closes the one gap that it must be told to leave."""

import ast
import pkgutil
from pathlib import Path

import satisfice as sf


def test_no_module_takes_a_name_from_the_top_of_the_package():
    root, taken = Path(sf.__file__).parent, set()
    for path in root.rglob("*.py"):
        top = (None, len(path.relative_to(root).parts))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (node.module, node.level) in (top, ("satisfice", 0)):
                taken |= {alias.name for alias in node.names}
            elif isinstance(node, ast.Import):
                taken |= {alias.name for alias in node.names} & {"satisfice"}
    assert "_core" in taken
    assert taken <= {module.name for module in pkgutil.iter_modules(sf.__path__)}
