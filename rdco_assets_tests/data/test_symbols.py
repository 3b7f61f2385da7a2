import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.symbols import normal_symbol


def test_symbols_are_trimmed_and_upper_case():
    assert normal_symbol(" brk.b\n") == "BRK.B"


@pytest.mark.parametrize("text", ["", "  ", "A" * 33, "A\x00B", "A\nB"])
def test_what_cannot_be_a_symbol_is_refused(text):
    with pytest.raises(DataError):
        normal_symbol(text)
