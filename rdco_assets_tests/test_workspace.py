import re

import pytest

from rdco_assets.core.errors import ConfigError
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.workflows.admin.init import config_text
from rdco_assets.workspace import Config, parse_config
from rdco_assets_tests.support import CHECKOUT

TEMPLATE = config_text("SPY", {"main": SurfaceSettings(symbols=("SPY",))})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[engine]\ncost_bp = 5", "`engine.cost_bp` is not a setting. Did you mean cost_bps?"),
        ("[gate]\nmax_pbo = 0.5", "`gate` is not a setting. Did you mean gates?"),
        ("[gates.dsr]\nhihg = 0.9", "Did you mean high?"),
        ("[surfaces.a]\nsymbol = ['X']", "`surfaces.a.symbol` is not a setting. Did you mean symbols?"),
        ("[surfaces.a]\nstrategies = []", "give `symbols`"),
        ("[surfaces.a]\nsymbols = []", "a list of at least one"),
        ("[surfaces.a]\nsymbols = 'SPY'", '`surfaces.a.symbols` is "SPY"'),
        ("[surfaces.a]\nsymbols = ['']", "A symbol is empty"),
        ("[surfaces.a]\nsymbols = ['X']\nhorizons = ['hourly']", "'daily', 'weekly', 'monthly' or 'month-end'"),
        ("[surfaces.a]\nsymbols = ['X']\n[surfaces.b]\nsymbols = ['x']", "a and b have the same symbols"),
        ("[engine]\ncost_bps = true", "`engine.cost_bps` is true"),
        ("[engine]\ncost_bps = nan", "finite"),
        ("[gates]\nmax_pbo = 80", "less than or equal to 1"),
        ("[engine\n", "not valid TOML"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(text, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as raised:
        parse_config(text.encode())
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_reads_however_it_was_saved(encoding):
    assert parse_config((TEMPLATE + "# café").replace("\n", "\r\n").encode(encoding)) == parse_config(TEMPLATE.encode())


def test_the_template_shows_every_setting_at_its_default():
    spelt_out = parse_config(re.sub(r"(?m)^# (\w+ = )", r"\1", TEMPLATE).encode())
    assert spelt_out == parse_config(TEMPLATE.encode())
    defaults = Config().model_dump(exclude={"surfaces"})
    defaults["sizing"]["method"] = "follow"  # A workspace that lacks the key keeps the default of format 1.
    del defaults["gates"]["rule"]  # No value spells "the one that the seal registers".
    assert spelt_out.model_dump(exclude={"surfaces"}, exclude_unset=True) == defaults


def test_the_checkouts_configuration_is_what_init_writes():
    assert (CHECKOUT / "rdco.toml").read_text() == TEMPLATE
