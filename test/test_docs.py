import re
from pathlib import Path

import pytest

from ik_node import Settings
from ik_node.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def test_the_settings_page_is_the_schemas(capsys):
    main(["settings"])
    assert capsys.readouterr().out == (ROOT / "docs/settings.md").read_text()


@pytest.mark.parametrize("snippet", blocks("python"))
def test_python_snippets_run(snippet, capsys):
    exec(snippet, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("snippet", blocks("yaml"))
def test_yaml_snippets_are_valid_settings(snippet, tmp_path):
    (tmp_path / "settings.yaml").write_text(snippet)
    assert Settings.load(tmp_path / "settings.yaml") != Settings()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
