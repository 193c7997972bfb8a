"""`make bench` writes the manual's tables and the README's figures."""

import re
import shutil

import pytest
import satisfice as sf

from benches import pages

MANUAL = pages.MANUAL.read_text(encoding="utf-8")


def test_each_table_has_one_place_whose_caption_a_benchmark_gives():
    assert MANUAL.count("\n\n|") == MANUAL.count(" -->\n\n|")
    text = "".join(path.read_text(encoding="utf-8") for path in pages.DOCS.glob("*.md"))
    captions = re.findall(r"^<!-- measured: (.*) -->$", text, re.M)
    sources = [path for path in (pages.ROOT / "benches").glob("*.py") if path.name != "pages.py"]
    code = "".join(path.read_text(encoding="utf-8") for path in sources)
    assert len(set(captions)) == len(captions) > 10
    unknown = {caption for caption in [*captions, *pages.RACES] if f'"{caption}"' not in code}
    assert unknown == {pages.MACHINE, pages.SPEED_UPS}


def test_the_readme_has_the_manuals_figures():
    assert pages.read(pages.README.read_text(encoding="utf-8"), pages.HEADLINE) == pages.headline(MANUAL)


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Writes a table into copies of the pages, and gives the page on performance."""
    for name in ("MANUAL", "README"):
        shutil.copy(getattr(pages, name), copy := tmp_path / f"{name}.md")
        monkeypatch.setattr(pages, name, copy)
    monkeypatch.setattr(pages, "DOCS", tmp_path)
    monkeypatch.setattr(pages, "machine", lambda: pages.read(MANUAL, pages.MACHINE))

    def written(*table):
        pages.write(sf.Table(*table))
        return pages.MANUAL.read_text(encoding="utf-8")

    return written


def test_a_race_goes_into_its_own_row_and_the_headline(written):
    rows = [["a", "3.0×", "2.00×"], ["b", "27.0×", "8.0×"], ["worst", "3.0×", "2.00×"]]
    manual = written(["one core", "speed-up, avx512", "speed-up, avx2"], rows, "The wide grid")
    assert set(manual.splitlines()) - set(MANUAL.splitlines()) == {
        "| With changing arms, late feedback or forgetting | 2 | 9.0× | 4.0× | 2.00× to 8.0× |"
    }
    assert "forgetting | 2 | 4.0× | 2.00× to 8.0× |" in pages.README.read_text(encoding="utf-8")


def test_a_table_keeps_the_rows_and_columns_that_its_page_shows(written):
    columns, caption = ["one core", "more", "speed-up from compiling"], "Without the decorator"
    rows = [[name, "x", "7×"] for name in ("UCB", "other", "Patient")]
    assert pages.cells(pages.read(written(columns, rows, caption), caption))[2:] == [
        ["UCB", "7×"],
        ["Patient", "7×"],
    ]
    with pytest.raises(ValueError, match="'Patient' that is no longer measured"):
        written(columns, rows[:2], caption)
