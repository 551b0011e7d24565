import os
import re
from pathlib import Path

import pytest

from minpath.training.libraries import TRAINING_LIBRARIES
from tests.support import settings_doc
from tests.support.programs import minpath

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_every_folder_of_code_is_a_package_that_the_wheel_will_find():
    folders = [link.resolve() for link in (ROOT / "src/minpath").iterdir() if link.is_symlink()]
    assert len(folders) == 6
    for module in (module for folder in folders for module in folder.rglob("*.py")):
        assert module.with_name("__init__.py").exists()


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_asking_for_help_imports_no_training_library(flag):
    run = minpath(flag, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert {name.partition(".")[0] for name in imported}.isdisjoint({*TRAINING_LIBRARIES, "numpy"})


def test_the_settings_page_is_current():
    assert settings_doc.PAGE.read_text() == settings_doc.current_page(), "run make settings-doc"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_in_the_docs_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(([^)#]*)", (ROOT / "README.md").read_text())
    assert set(ROOT.glob("docs/**/*.md")) <= {ROOT / link for link in linked}
