"""Every example in the manual runs."""

import re
import runpy
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest
from satisfice import _core
from satisfice._base import limits
from satisfice._display.console import for_console
from satisfice._policies import POLICIES

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
BLOCKS = {
    name: re.findall(r"^```(python|sh|toml)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    for name, text in TEXTS.items()
}


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "page", [name for name, blocks in BLOCKS.items() if any("satisfice " in code for _, code in blocks)]
)
def test_the_examples_run(page, tmp_path, monkeypatch, cli, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    module, shown = types.ModuleType("__main__"), ""
    monkeypatch.setitem(sys.modules, "__main__", module)
    for language, code in BLOCKS[page]:
        if language == "toml" or re.match(r"# \w+\.py\n", code):
            Path(code.split()[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page, "exec"), vars(module))
        else:
            for line in re.findall(r"^satisfice (.*)", code.replace("\\\n", " "), re.MULTILINE):
                # test_the_whole_paper draws all figures, which takes long.
                brief = ["--runs", "10", "--figure", "2a"] if line.startswith("paper") else []
                status, out, err = cli(*shlex.split(line, comments=True), *brief)
                assert (status, err) == (0, ""), line
                shown += out
    shown += capsys.readouterr().out
    assert shown
    for quoted in re.findall(r"^```text\n(.*?)^```", TEXTS[page], re.DOTALL | re.MULTILINE):
        assert for_console(quoted.removesuffix(" …\n")) in shown


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]+)[)#]", TEXTS[page])
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []


def test_the_manual_covers_every_page_and_policy():
    assert [name for name in PAGES if name != "README.md" and f"docs/{name}" not in TEXTS["README.md"]] == []
    for page in ("algorithms.md", "choosing.md"):
        assert [name for name in POLICIES if not re.search(rf"\| `?{name}`? ", TEXTS[page])] == []
    leapers = re.search(r"^\| Policies \|(.*), with all", TEXTS["leap.md"], re.MULTILINE)[1]
    assert set(re.findall("`(.*?)`", leapers)) == set(_core.leaping_policies())


def numbers(text):
    """100,000, 10¹² and 64 MiB as the numbers that they stand for."""
    found = re.findall(r"(\d+(?:,\d{3})*)([⁰¹²³⁴⁵⁶⁷⁸⁹]*)( [MG]iB)?", text)
    powers, units = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"), {"": 1, " MiB": 2**20, " GiB": 2**30}
    return [
        float(int(digits.replace(",", "")) ** int(power.translate(powers) or 1) * units[unit])
        for digits, power, unit in found
    ]


LIMITS = {
    "Arms": ["ARMS"],
    "Horizon": ["HORIZON"],
    "Runs": ["RUNS"],
    "Runs × horizon": ["STEPS"],
    "Checkpoints": ["CHECKPOINTS"],
    "Steps of a `trace`": ["TRACE"],
    "A policy's `window`; an agent's": ["WINDOW", "AGENT_WINDOW"],
    "Threads": ["THREADS"],
    "Size of any mean, reward, level or noise": ["MAGNITUDE"],
    "A policy's text": ["POLICY_TEXT"],
    "`sigma` of a `LogNormal` arm": ["LOG_SIGMA"],
    "`a` of UCL; `alpha` of UCB-α": ["UCL_A", "UCB_ALPHA"],
    "`reach` and `growth` of `rising-level`": ["REACH"],
    "A log": ["LOG_BYTES", "LOG_ROWS", "LOG_LINE", "LOG_CELL"],
    "Advice": ["ADVICE_ARMS", "ADVICE_OBSERVATIONS", "ADVICE_HORIZON"],
    "An experiment file": ["EXPERIMENT_BYTES", "SWEEP"],
    "An agent's file": ["AGENT_BYTES"],
    "An agent's routed calls in flight": ["AGENT_CALLS"],
}


def test_each_limit_stands_in_its_own_row_and_no_other_number_does():
    rows = re.findall(r"^\| (.*) \| (.*\d.*) \|$", TEXTS["limits.md"], re.MULTILINE)
    assert {what: numbers(limit) for what, limit in rows} == {
        what: [getattr(limits, name) for name in names] for what, names in LIMITS.items()
    }
    named = {name for names in LIMITS.values() for name in names}
    assert named == {name for name in vars(limits) if name.isupper() and name[0] != "_"}


def test_the_example_of_a_whole_paper(tmp_path):
    runpy.run_path(str(ROOT / "examples/whole_paper.py"))["main"](tmp_path, instances=8)
    assert [b"/Type3" in path.read_bytes() for path in tmp_path.glob("*.pdf")] == [False] * 5
    table = (tmp_path / "worlds.tex").read_text(encoding="utf-8")
    assert (table.count(r"\pm"), r"\textbf" in table, r"$\sqrt{\ln t}$" in table) == (7 * 5, True, True)
