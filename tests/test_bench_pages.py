"""`make bench` writes the manual's tables and the README's figures."""

import re

import satisfice as sf

from benches import pages

MANUAL = pages.MANUAL.read_text(encoding="utf-8")


def test_each_table_has_a_place_whose_caption_a_benchmark_gives():
    captions = re.findall(r"^(?:<!-- measured: (.*) -->|.*)\n\n\|", MANUAL, re.M)
    code = "".join(path.read_text(encoding="utf-8") for path in (pages.ROOT / "benches").glob("*.py"))
    assert len(set(captions)) == len(captions) > 20
    assert [caption for caption in captions if not caption or f'"{caption}"' not in code] == []


def test_no_table_repeats_another():
    tables = re.findall(r"(?:^\|.*\n)+", MANUAL, re.M)
    assert len(set(tables)) == len(tables)


def test_the_readme_has_the_manuals_figures():
    assert pages.read(pages.README.read_text(encoding="utf-8"), pages.HEADLINE) == pages.headline(MANUAL)


def test_a_table_goes_to_its_own_place_and_into_the_headline(tmp_path, monkeypatch):
    for name in ("MANUAL", "README"):
        (tmp_path / name).write_bytes(getattr(pages, name).read_bytes())
        monkeypatch.setattr(pages, name, tmp_path / name)
    monkeypatch.setattr(pages, "machine", lambda: pages.read(MANUAL, pages.MACHINE))
    rows = [["a", "2.00×"], ["b", "8.0×"], ["geometric mean", "4.0×"], ["worst", "2.00×"]]
    pages.write(sf.Table(["one core", "speed-up, avx2"], rows, "The wide grid"))
    written = pages.MANUAL.read_text(encoding="utf-8")
    assert "| b | 8.0× |" in pages.read(written, "The wide grid")
    assert pages.put(written, "The wide grid", pages.read(MANUAL, "The wide grid")) == MANUAL
    assert "forgetting | 2 | 4.0× | 2.00× to 8.0× |" in pages.README.read_text(encoding="utf-8")
