"""Reads the examples out of the README and the docs, so that tests run what users are told to."""

import re

from rdco_assets_tests.support import CHECKOUT


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (CHECKOUT / page).read_text(encoding="utf-8"))


def commands(block):
    """Each command of a `console` block, and the output that is shown under it."""
    return re.findall(r"(?ms)^\$ ([^\n]*)\n(.*?)(?=^\$ |\Z)", block)


def transcript(page):
    return [pair for block in blocks(page, "console") for pair in commands(block)]


def assert_shows(shown, out):
    """`shown` is all of the output, but for `...` and the breaks of lines. If it is empty, the page shows none."""
    excerpts, rest = [" ".join(excerpt.split()) for excerpt in shown.split("...")], " ".join(out.split())
    if excerpts == [""]:
        return
    assert rest.startswith(excerpts[0]), f"It does not start with {excerpts[0]!r}:\n{out}"
    assert rest.endswith(excerpts[-1]), f"It does not end with {excerpts[-1]!r}:\n{out}"
    for excerpt in filter(None, excerpts):
        _, found, rest = rest.partition(excerpt)
        assert found, f"{excerpt!r} is missing, or out of order:\n{out}"
