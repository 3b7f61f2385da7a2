from datetime import date

import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.seal.first_block import first_block
from rdco_assets.holdout.seal.reseal_calendar import reseal_date
from rdco_assets.holdout.settings import HoldoutSettings
from rdco_assets_tests.support import DATES

SETTINGS = HoldoutSettings()


@pytest.mark.parametrize(("history", "bars", "budget"), [(5000, 1260, 5), (2129, 1100, 4), (2029, 1000, 3)])
def test_the_first_block_gives_way_to_train_down_to_the_minimum(history, bars, budget):
    block = first_block(DATES[:history], 1008, None, SETTINGS)
    assert (block.bars, block.budget, block.end) == (bars, budget, DATES[history - 1])
    assert sum(block.train_end < day < block.start for day in DATES) == 21


def test_too_little_history_says_what_would_help():
    with pytest.raises(RefusedError, match=r"no holdout capacity.*Import 1 more.*--block-bars 300"):
        first_block(DATES[:2028], 1008, None, SETTINGS)


def test_a_served_date_stays_in_train():
    assert first_block(DATES[:5000], 1008, DATES[3900], SETTINGS).train_end == DATES[3900]
    with pytest.raises(RefusedError, match="already served"):
        first_block(DATES[:5000], 1008, DATES[4000], SETTINGS)


@pytest.mark.parametrize(
    ("epoch", "expected"),
    [
        (date(2003, 7, 3), date(2004, 7, 6)),  # The anniversary is a Saturday, and the Monday a holiday.
        (date(2000, 12, 29), date(2002, 1, 7)),  # 2001 had 248 sessions, so the 252nd bar is the later.
        (date(2008, 2, 29), date(2009, 3, 2)),
    ],
)
def test_a_reseal_waits_for_both_the_anniversary_and_the_bars(epoch, expected):
    assert reseal_date(epoch, 1, epoch, DATES, 252) == expected
    assert reseal_date(epoch, 1, epoch, [day for day in DATES if day <= epoch], 252) == expected
