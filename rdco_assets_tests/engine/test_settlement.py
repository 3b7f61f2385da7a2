import pytest

from rdco_assets.engine.settlement import net_year


@pytest.mark.parametrize(
    ("short", "long", "taxed", "carried"),
    [
        (-7000, 0, (-3000, 0), (-4000, 0)),
        (-2000, 0, (-2000, 0), (0, 0)),
        (-15_500, 7100, (-3000, 0), (-5400, 0)),
        (1000, -9000, (-3000, 0), (0, -5000)),
        (-1000, -5000, (-3000, 0), (0, -3000)),
        (-4000, -5000, (-3000, 0), (-1000, -5000)),
        (5000, -2000, (3000, 0), (0, 0)),
        (-2000, 5000, (0, 3000), (0, 0)),
        (2000, -2000, (0, 0), (0, 0)),
        (2000, 5000, (2000, 5000), (0, 0)),
    ],
)
def test_a_year_nets_and_carries_by_character(short, long, taxed, carried):
    assert net_year(short, long, 3000) == (*taxed, *carried)
