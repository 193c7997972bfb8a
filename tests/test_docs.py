"""The manual is true: its examples print what it shows, and its lists are complete."""

import re
import runpy

import pytest
import satisfice as sf
from manual_examples import PAGES, ROOT, has_examples, pictures, with_outputs
from satisfice import _core
from satisfice._base import limits
from satisfice._policies import POLICIES

TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_print_and_draw_what_the_page_shows(page, tmp_path):
    # If this fails after an intended change, run `make examples`.
    # The whole paper takes long, and test_the_whole_paper has it. Here it is cut short, and its verdicts are left out.
    brief = r"\1 --runs 10 --figure 2a --figure 3a\n```"
    text = re.sub(
        r"^(satisfice paper --out out)\n```\n\n```text\n.*?^```", brief, TEXTS[page.name], flags=re.M | re.S
    )
    assert with_outputs(text, page.name, tmp_path) == text
    assert [name for name in pictures(page) if not any(tmp_path.rglob(name))] == []


def test_each_picture_has_one_page_that_draws_it():
    drawn = [name for page in PAGES for name in pictures(page)]
    assert sorted(drawn) == sorted(path.name for path in (ROOT / "docs/pictures").iterdir())


def test_the_links_of_the_readme_lead_somewhere():
    # `make docs` checks those of the other pages.
    for link, section in re.findall(r"\]\(([^):#]+)#?([^):]*)\)", TEXTS["README.md"]):
        assert (ROOT / link).exists()
        if section:
            assert f"# {section.replace('-', ' ')}\n" in (ROOT / link).read_text(encoding="utf-8").lower()


def test_the_api_pages_have_each_public_name_once():
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs/api").iterdir())
    assert sorted(re.findall(r"^\.\. auto\w+:: satisfice\.(\w+)$", pages, re.MULTILINE)) == sorted(
        [*sf.__all__, "http"]
    )


def test_the_citation_and_the_upgrade_notes_are_for_this_release():
    assert f"\nversion: {sf.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {sf.__version__}\n" in TEXTS["upgrading.md"]


def test_the_manual_covers_every_policy():
    assert [name for name in POLICIES if f"| `{name}` " not in TEXTS["algorithms.md"]] == []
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
    "Arms": "ARMS",
    "Horizon, and the `budget` or `max_steps` of `identify`": "HORIZON",
    "Runs": "RUNS",
    "Runs × horizon": "STEPS",
    "Checkpoints": "CHECKPOINTS",
    "Measures on request": "MEASURES",
    "Distinct bars in `within`": "BARS",
    "Steps of a `trace`": "TRACE",
    "Threads": "THREADS",
    "Size of any mean, reward, level or noise": "MAGNITUDE",
    "`sigma` of a `LogNormal` arm": "LOG_SIGMA",
    "Values in the table of a discrete SciPy arm": "TABLE_VALUES",
    "Bins that refining may add to the table of a continuous one": "TABLE_BINS",
    "Size of an experiment file": "EXPERIMENT_BYTES",
    "Swept values in an experiment file": "SWEEP",
    "Swept keys in an experiment file": "SWEPT_KEYS",
    "States": "STATES",
    "States × actions": "PAIRS",
    "Transitions with a chance above 0": "TRANSITIONS",
    "The text that names a policy or a measure, with its options": "POLICY_TEXT",
    "`window` in a simulation": "WINDOW",
    "`a` of UCL": "UCL_A",
    "`alpha` of UCB-α": "UCB_ALPHA",
    "`reach` and `growth` of `rising-level`": "REACH",
    "Size of a log, after decompression": "LOG_BYTES",
    "Observations in a log": "LOG_ROWS",
    "Blank lines in a log": "LOG_BLANKS",
    "Length of a line": "LOG_LINE",
    "Length of a quoted cell, which may span lines": "LOG_CELL",
    "Arms that get advice": "ADVICE_ARMS",
    "Observations behind advice, with counts multiplied out": "ADVICE_OBSERVATIONS",
    "Horizon of advice": "ADVICE_HORIZON",
    "`window` in an agent": "AGENT_WINDOW",
    "Size of an agent's file": "AGENT_BYTES",
    "Characters in a shared record's name": "SHARED_NAME",
    "Routed calls in flight": "AGENT_CALLS",
    "Replies that a worker keeps while Redis is away": "SHARED_BYTES",
    "Reports that wait for a worker's thread, at two for a call": "SHARED_REPORTS",
    "Workers whose latest batch a shared record remembers": "SHARED_WORKERS",
}


def test_each_limit_stands_in_its_own_row_and_no_other_number_does():
    rows = re.findall(r"^\| (.*) \| (.*\d.*) \|$", TEXTS["limits.md"].split("## Memory")[0], re.MULTILINE)
    assert {what: numbers(limit) for what, limit in rows} == {
        what: [getattr(limits, name)] for what, name in LIMITS.items()
    }
    assert set(LIMITS.values()) == {name for name in vars(limits) if name.isupper() and name[0] != "_"}


def test_the_example_of_a_published_table_meets_its_figures():
    example = runpy.run_path(str(ROOT / "examples/subsampling_table.py"))
    rows = {row[0]: row for row in example["main"](runs=400).rows}
    assert list(rows) == ["Thompson", "IMED", "RB-SDA"]
    for policy, figures in example["PUBLISHED"].items():
        for experiment, published in figures.items():
            mean, se = rows[policy][experiment]
            assert abs(mean - published) < 4 * se


def test_the_example_of_a_whole_paper(tmp_path):
    runpy.run_path(str(ROOT / "examples/whole_paper.py"))["main"](tmp_path, instances=8)
    assert [b"/Type3" in path.read_bytes() for path in tmp_path.glob("*.pdf")] == [False] * 5
    table = (tmp_path / "worlds.tex").read_text(encoding="utf-8")
    assert (table.count(r"\pm"), r"\textbf" in table, r"$\sqrt{\ln t}$" in table) == (7 * 5, True, True)
