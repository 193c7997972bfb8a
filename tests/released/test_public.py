"""The public surface."""

import satisfice as sf
from public_names import entries, surface
from support import DATA


def test_the_public_surface_is_pinned():
    # Add to it with `scripts/public_names.py`. A line may only change in ways that keep old calls working.
    assert surface() == (DATA / "public.txt").read_text(encoding="utf-8").splitlines()


def test_nothing_else_looks_public():
    assert {name for name in dir(sf) if not name.startswith("_")} - {"reference", "http"} == set(sf.__all__)


def test_every_public_name_has_a_docstring():
    assert [entry.signature for entry in entries() if not entry.doc] == []
