"""scripts/plant_bugs.py takes too long to run here. These keep its lists fresh, and its verdicts honest."""

import ast
import shutil

import pytest
from plant_bugs import BUGS, CORE, PYTHON_BUGS, ROOT, plant, prepare, verdict


def test_each_bug_has_exactly_one_place():
    places = {bug.what: bug.source.read_text(encoding="utf-8").count(bug.right) for bug in BUGS + PYTHON_BUGS}
    assert {what: count for what, count in places.items() if count != 1} == {}
    assert len(places) == len(BUGS + PYTHON_BUGS)


def test_the_bugs_in_rust_fit_side_by_side(tmp_path):
    plant(source := shutil.copytree(ROOT / CORE, tmp_path / "src"))
    code = "".join(path.read_text(encoding="utf-8") for path in source.rglob("*.rs"))
    assert [bug.what for number, bug in enumerate(BUGS) if f"planted({number})" not in code] == []


@pytest.mark.parametrize("bug", PYTHON_BUGS, ids=lambda bug: bug.what)
def test_a_bug_in_python_changes_the_code_and_names_a_test(bug):
    code = bug.source.read_text(encoding="utf-8")
    assert ast.dump(ast.parse(code.replace(bug.right, bug.wrong))) != ast.dump(ast.parse(code))
    file, name = bug.test.split()[0].partition("[")[0].split("::")
    assert f"\ndef {name}(" in (ROOT / file).read_text(encoding="utf-8")


@pytest.mark.long
@pytest.mark.parametrize(
    "what",
    [
        "a divisor may pass zero",
        "Python divides by zero as NumPy does",
        "an assignment under a mask reaches every arm",
        "max takes the last of a tie",
    ],
)
def test_a_wrong_answer_is_a_catch_and_a_crash_is_not(what, tmp_path):
    [bug] = [bug for bug in PYTHON_BUGS if bug.what == what]
    prepare(tmp_path, needs_build=False)
    found = [verdict(tmp_path, bug._replace(wrong=wrong)) for wrong in (bug.wrong, "undefined", bug.right)]
    assert found == ["caught", "BROKE", "MISSED"]
