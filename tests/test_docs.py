"""Every example in the manual runs, and prints what the page shows."""

import doctest
import re
from pathlib import Path

import pytest

import polars_tsp

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```pycon\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch):
    # The tutorial reads the table that a clone has.
    (tmp_path / "benchmarks").symlink_to(ROOT / "benchmarks")
    monkeypatch.chdir(tmp_path)
    source = "\n".join(EXAMPLE.findall(text_of(page)))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text_of(page))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_readme_lists_every_page():
    assert not [page for page in PAGES[1:] if f"docs/{page.name}" not in text_of(PAGES[0])]


def test_the_reference_names_the_whole_interface():
    reference = text_of(ROOT / "docs/api.md")
    assert not [name for name in polars_tsp.__all__ if name not in reference]
