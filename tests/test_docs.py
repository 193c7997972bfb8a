"""Every example in the manual runs."""

import re
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest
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
        if language == "python":
            exec(compile(code, page, "exec"), vars(module))
        elif language == "toml":
            Path(code.split()[1]).write_text(code, encoding="utf-8")
        else:
            for line in re.findall(r"^satisfice (.*)", code.replace("\\\n", " "), re.MULTILINE):
                brief = ["--runs", "10"] if line.startswith("paper") else []
                status, out, err = cli(*shlex.split(line, comments=True), *brief)
                assert (status, err) == (0, ""), line
                shown += out
    shown += capsys.readouterr().out
    assert shown
    for quoted in re.findall(r"^```text\n(.*?)^```", TEXTS[page], re.DOTALL | re.MULTILINE):
        assert for_console(quoted) in shown


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]+)[)#]", TEXTS[page])
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []


def test_the_manual_covers_every_page_policy_and_limit():
    assert [name for name in PAGES if name != "README.md" and f"docs/{name}" not in TEXTS["README.md"]] == []
    for page in ("algorithms.md", "choosing.md"):
        assert [name for name in POLICIES if not re.search(rf"\| `?{name}`? ", TEXTS[page])] == []
    powers = {
        10**k: "10" + str(k).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")) for k in range(8, 101)
    }
    for name, limit in vars(limits).items():
        if name.isupper() and name[0] != "_":
            forms = [
                f"{limit:,}",
                f"{limit / 2**20:g} MiB",
                f"{limit / 2**30:g} GiB",
                *(t for p, t in powers.items() if float(p) == limit),
            ]
            assert any(form in TEXTS["limits.md"] for form in forms), name
