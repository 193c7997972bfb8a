"""The manual's table of functions is the compiler's list."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from satisfice._compile.foreign import Foreign
from satisfice._compile.rule import library  # noqa: F401
from satisfice._compile.rule.listing import ASKED, FORMS, SPECIAL

PAGE = (Path(__file__).parents[2] / "docs/compiled.md").read_text(encoding="utf-8")


def columns(title):
    [cells] = re.findall(rf"^\| {title} \|(.*)\|(.*)\|$", PAGE, re.MULTILINE)
    return [re.findall(r"`(\w+)`", cell) for cell in cells]


@pytest.mark.parametrize(
    ("title", "home"), [("`math`", math), ("`np`", np), ("An array", np.ndarray), ("`np.linalg`", np.linalg)]
)
def test_each_function_is_named_in_its_column(title, home):
    public = {id(thing) for name, thing in vars(home).items() if name[0] != "_" and thing is not np.ufunc}
    listed = [{id(entry) for entry in entries} & public for entries in (FORMS, ASKED - FORMS.keys())]
    assert [{id(getattr(home, name)) for name in names} for names in columns(title)] == listed


def test_scipys_functions_are_named():
    assert columns("`scipy.special`") == [[*SPECIAL, "logsumexp", "softmax"], ["log_softmax"]]
    for entry in (x for x in {*FORMS, *ASKED} if isinstance(x, Foreign)):
        assert all(f"`{name}`" in PAGE for name in [entry.module, *entry.name.split(".")]), entry
