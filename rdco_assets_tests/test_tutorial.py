"""Follows docs/tutorial.md on real prices, and compares every figure that it quotes."""

import html
import re
import shlex

import pytest

from rdco_assets_tests.manual import assert_shows, blocks, commands
from rdco_assets_tests.support import CHECKOUT, User

PAGE = "docs/tutorial.md"
FIGURE = r"-?\d+\.\d+%?"


def sheet_sections(path):
    """The text under each heading of a tear sheet."""
    page = re.sub(r"(?s)<(script|style|svg)\b.*?</\1>", "", path.read_text(encoding="utf-8"))
    parts = [
        html.unescape(re.sub(r"<[^>]+>", " ", part)) for part in re.split(r"(?s)<h[23]\b[^>]*>(.*?)</h[23]>", page)
    ]
    return {title.strip(): text for title, text in zip(parts[1::2], parts[2::2], strict=True)}


@pytest.mark.slow
@pytest.mark.usefixtures("without_dagster")
def test_the_tutorial_prints_what_it_shows(real_data, tmp_path, monkeypatch):
    user = User(tmp_path / "faber")
    files = {
        "~/etfs.parquet": real_data / "prices" / "etfs.parquet",
        "~/DTB3.csv": real_data / "rates" / "DTB3_2000_2026.csv",
    }

    def follow(block):
        for command, shown in commands(block):
            program, *words = shlex.split(command)
            if program == "cd":
                monkeypatch.chdir(*words)
            else:
                assert_shows(shown, user.run(*(files.get(word, word) for word in words)).out)

    monkeypatch.chdir(tmp_path)
    getting_prices, *later = blocks(PAGE, "console")
    follow(getting_prices)
    [rule], [surface], config = blocks(PAGE, "python"), blocks(PAGE, "toml"), user.root / "rdco.toml"
    user.add_strategy("faber", rule)
    config.write_text(re.sub(r"(?s)\[surfaces\.main]\n.*?\n\n", f"{surface}\n", config.read_text()))
    for block in later:
        follow(block)

    sheet = sheet_sections(user.root / "faber.html")
    reading = (
        (CHECKOUT / PAGE).read_text(encoding="utf-8").partition("| Section | Shows | So |")[2].partition("\n\n")[0]
    )
    rows = re.findall(r"(?m)^\| (.*?) \| (.*?) \|", reading)
    assert len(rows) == 5
    for section, shows in rows:
        quoted, found = (
            {figure.rstrip("%") for figure in re.findall(FIGURE, text)} for text in (shows, sheet[section])
        )
        assert quoted, section
        assert quoted <= found, section
