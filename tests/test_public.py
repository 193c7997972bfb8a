"""The public surface, and the direction of imports."""

import ast
import graphlib
from pathlib import Path

import satisfice as sf
from api_reference import ROOT, entries, page, surface
from support import DATA


def test_the_public_surface_is_pinned():
    # Add to it with `scripts/api_reference.py --pin`. A line may only change in ways that keep old calls working.
    assert surface() == (DATA / "public.txt").read_text(encoding="utf-8").splitlines()


def test_nothing_else_looks_public():
    assert {name for name in dir(sf) if not name.startswith("_")} - {"reference"} == set(sf.__all__)


def test_the_api_page_is_complete_and_current():
    assert [entry.signature for entry in entries() if not entry.doc] == []
    assert page() == (ROOT / "docs/api.md").read_text(encoding="utf-8")


def imports():
    """What each module or subpackage imports as it loads, and what it imports at all."""
    root, eager, every = Path(sf.__file__).parent, {}, {}
    for path in root.rglob("*.py"):
        parts, tree = (
            path.relative_to(root).with_suffix("").parts,
            ast.parse(path.read_text(encoding="utf-8")),
        )
        for graph, nodes in [(eager, tree.body), (every, ast.walk(tree))]:
            found = graph.setdefault(parts[0], set())
            for node in nodes:
                if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                    found |= (
                        {node.module.partition(".")[0]}
                        if node.module
                        else {alias.name for alias in node.names}
                    )
    return eager, every


def test_imports_run_one_way():
    eager, every = imports()
    order = list(graphlib.TopologicalSorter(eager).static_order())
    assert order.index("_problem") < order.index("_result") < order.index("_simulation") < order.index("_cli")
    assert {name for name, used in every.items() if "_cli" in used} == {"__main__"}
    assert {name for name, used in every.items() if "paper" in used} == {"__init__", "_cli"}
