import re

import pytest
import typer

from rdco_assets.cli import app
from rdco_assets.strategy.plugin import load
from rdco_assets_tests.manual import assert_shows, blocks
from rdco_assets_tests.support import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_the_readme_lists_every_page_and_the_manual_every_command():
    readme, listed = PAGES[0].read_text(), (CHECKOUT / "docs" / "commands.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    commands = typer.main.get_command(app).commands
    names = [name for top, command in commands.items() for name in getattr(command, "commands", [top])]
    assert [name for name in names if not re.search(rf"`(rdco (\w+ )?)?{name}\b", listed)] == []


def test_the_example_strategy_loads_and_is_under_30_lines():
    source = blocks("docs/strategies.md", "python")[0]
    assert (load(source).size, len(source.splitlines()) < 30) == (3, True)


@pytest.mark.parametrize("shown", ["IR 0.61 ...", "... of 540", "... 540 ... IR ...", "IR 0.60", "0.60 ..."])
def test_output_that_a_page_misquotes_is_noticed(shown):
    out = "IR 0.60,\n  the best of 540 trials"
    assert_shows("IR 0.60, the ... trials", out)
    with pytest.raises(AssertionError):
        assert_shows(shown, out)
