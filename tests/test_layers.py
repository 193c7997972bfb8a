"""The layers of the core, and the one gap that import-linter must leave in those of Python (see pyproject.toml)."""

import ast
import pkgutil
import re
from collections import defaultdict
from graphlib import TopologicalSorter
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


CORE = Path(__file__).resolve().parent.parent / "rust/core/src"
# Each imports only from those before it.
CORE_LAYERS = ["cpu", "bits", "math", "pairwise", "sum", "table", "target", "random", "world", "memory"]
CORE_LAYERS += ["policies", "measure", "job", "learner", "skip", "drive", "mdp"]


def core_files():
    """Each file's code, without its comments and tests."""
    texts = {path.relative_to(CORE): path.read_text(encoding="utf-8") for path in CORE.rglob("*.rs")}
    return {path: re.sub("//.*", "", text.partition("#[cfg(test)]")[0]) for path, text in texts.items()}


def imported(code):
    """Every name in the paths that lead into the crate."""
    uses = re.findall(r"^use (?!std|fearless_simd|serde|libm|rand_).*?;", code, re.M | re.S)
    return set(re.findall(r"\w+", " ".join(uses + re.findall(r"(?:crate|super)::[\w:]+", code))))


def test_each_layer_of_the_core_imports_only_from_those_below_it():
    files = {path: code for path, code in core_files().items() if path.name != "lib.rs"}
    assert {Path(path.parts[0]).stem for path in files} == set(CORE_LAYERS)
    for path, code in files.items():
        above = CORE_LAYERS[CORE_LAYERS.index(Path(path.parts[0]).stem) + 1 :]
        assert not imported(code) & set(above), path


def test_the_cores_files_have_no_circle_of_imports():
    files, homes = core_files(), defaultdict(set)
    for path, code in files.items():
        for name in re.findall(r"^(?:pub\S* )?(?:struct|enum|trait|type|const|static|fn) (\w+)", code, re.M):
            homes[name].add(path)
    # A name that is defined twice, or is also a file's, could mean either.
    stems = {path.stem for path in files}
    unique = {name: min(paths) for name, paths in homes.items() if len(paths) == 1 and name not in stems}
    needs = {
        path: {unique[name] for name in imported(code) & unique.keys()} - {path}
        for path, code in files.items()
    }
    assert Path("memory/access.rs") in needs[Path("learner/interface.rs")]
    TopologicalSorter(needs).prepare()
