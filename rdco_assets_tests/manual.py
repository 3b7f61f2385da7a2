"""Reads the examples out of the README and the docs, so that tests run what users are told to."""

import re

from rdco_assets_tests.support import CHECKOUT


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (CHECKOUT / page).read_text(encoding="utf-8"))
