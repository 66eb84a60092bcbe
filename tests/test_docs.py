"""The manual's examples run: each page's Python and SQL blocks, in order."""

import re
import shutil
from pathlib import Path

import pytest

import pipeline
from tests.grids import EXAMPLE
from tests.store import make_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page, db, url, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERRAIN_DATABASE_URL", url)
    db.analyze(pipeline.read(EXAMPLE))
    names = {"__name__": "docs"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert any(not name.startswith("__") for name in names)


def test_sql_examples_find_rows(db):
    db.analyze(pipeline.read(EXAMPLE))
    queries = blocks(ROOT / "docs" / "sql.md", "sql")
    assert queries and all(map(db.sql, queries))


def test_the_sql_reference_is_the_schemas_comments(db):
    written = make_reference.PAGE.read_text("utf-8")
    assert written == make_reference.reference(db), "run python -m tests.store.make_reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = "".join(page.read_text().split("```")[::2])
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
