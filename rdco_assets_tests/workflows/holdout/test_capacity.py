"""With no budget left, the date that `status` promises is the one on which the calendar then seals a block."""

import re

import pytest

from rdco_assets_tests import direct


def promised(user):
    return re.findall(r"no holdout capacity .* (\S+)\.", "\n".join(user.status()["notes"]))


@pytest.mark.parametrize("burned", [["B1"], ["B1", "B2"]])
def test_status_names_the_day_of_the_next_budget(sealed, burned):
    direct.advance(sealed, "2014-12-31")
    assert promised(sealed) == []
    for block in burned:
        direct.view(sealed, "--block", block)
    [day] = promised(sealed)
    direct.advance(sealed, "2019-12-31")
    assert [row["sealed_through"] for row in sealed.events("block_sealed")[1:]] == [day]
    assert promised(sealed) == []
