import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.symbols import normal_symbol


def test_symbols_are_trimmed_and_upper_case():
    assert normal_symbol(" brk.b\n") == "BRK.B"


@pytest.mark.parametrize("text", ["", "  ", "A" * 33, "A\x00B", "A\nB"])
def test_what_cannot_be_a_symbol_is_refused(text):
    with pytest.raises(DataError):
        normal_symbol(text)


@pytest.mark.parametrize("text", ["BRK-B", "BRK_B", "BRK/B", "BRK B", "brk-b.us"])
def test_a_share_class_follows_a_dot(text):
    assert normal_symbol(text) == "BRK.B"


@pytest.mark.parametrize("symbol", ["^GSPC", "BTC-USD", "BTC/USD", "7203.T", "BRKB", "BT-A.L", "CA_OLD", "US"])
def test_other_symbols_keep_their_spelling(symbol):
    assert normal_symbol(symbol) == symbol
