import pytest

from rdco_assets import Metadata, Strategy, api
from rdco_assets.core.errors import StrategyError
from rdco_assets.workflows.research.draft_check import check_draft
from rdco_assets.workflows.research.draft_null_test import UNMEASURED
from rdco_assets_tests.support import NULL_HOLDS, User, strategy_source

HOLD = "return indicators.equal_slots(market, market.members)"
ENERGY = strategy_source("rule", "return (market.close[['XLE']] > 0) * 1.0", extra=NULL_HOLDS)


class Energy(Strategy):
    metadata = Metadata(family="trend", name="rule", economic_prior="Oil.", prior_strength="low")

    def weights(self, market):
        return (market.close[["XLE"]] > 0) * 1.0


@pytest.fixture
def user(tmp_path):
    (tmp_path / "strategies").mkdir()
    return User(tmp_path)


@pytest.fixture
def rule(user):
    def written(source):
        user.add_strategy("rule", source)
        return user.root / "strategies" / "rule.py"

    return written


def with_null_test(*lines, more=""):
    return strategy_source("rule", HOLD, extra="\n    ".join([f"{more}\ndef null_test(self, market):", *lines]))


def test_every_surface_that_lists_it_lends_its_symbols(user, rule):
    path = rule(ENERGY)
    assert "XLE" in user.refused("check", path)  # There is no workspace yet.
    user.configure(["rule"], ["XLE"], '[surfaces.other]\nsymbols = ["SPY"]')
    assert "the surface main. Its grid has 1 cell: 1 trial there" in user.run("check", path).out
    user.configure(["rule"], ["XLE"], '[surfaces.other]\nsymbols = ["SPY"]\nstrategies = ["rule.py"]')
    assert "on the surface other, of SPY" in user.refused("check", path)
    user.run("check", path, "--symbols", "XLE")


def test_a_file_of_the_same_name_elsewhere_is_not_listed(user):
    user.configure(["rule"], ["XLE"])
    (user.root / "rule.py").write_text(ENERGY)
    assert "XLE" in user.refused("check", user.root / "rule.py")


def test_a_class_gets_the_symbols_that_its_name_is_listed_on(user, monkeypatch):
    monkeypatch.chdir(user.root)
    with pytest.raises(StrategyError, match="XLE"):
        api.check(Energy)
    user.configure(["rule"], ["XLE"])
    api.check(Energy)


@pytest.mark.parametrize("symbols", ["XLE", "spy, xle"])
def test_a_string_of_symbols_is_not_read_letter_by_letter(rule, symbols):
    api.check(rule(ENERGY), symbols=symbols)


def test_a_broken_configuration_is_only_a_warning(user, rule):
    (user.root / "rdco.toml").write_text("[")
    assert "not valid TOML" in user.run("check", rule(strategy_source("rule", HOLD, extra=NULL_HOLDS))).out


def test_a_surface_that_a_run_would_skip_is_named_and_not_used(user, rule):
    user.configure(["rule"], ["XLE"])
    path = rule(strategy_source("rule", HOLD, family="cross_section", extra="min_symbols = 2"))
    assert "a run skips it there" in user.run("check", path).out
    assert "no statistic on 1 symbol" in user.refused("check", rule(strategy_source("r", HOLD, family="cross_section")))


def test_trials_are_counted_on_its_own_horizons(user, rule):
    horizons = f"horizons = ['weekly', 'month-end']\n{NULL_HOLDS}"
    path = rule(strategy_source("rule", HOLD, fields="n: int = 1", grid={"n": [1, 2, 3]}, extra=horizons))
    user.configure([])
    assert "6 trials on each surface" in user.run("check", path, "--symbols", "A").out
    assert "6 trials there" in user.run("add", "rule").out
    assert "6 trials there" in user.run("check", path).out


def test_an_unknown_horizon_is_refused_before_it_is_listed(user, rule):
    path = rule(strategy_source("rule", HOLD, extra="horizons = ['yearly']"))
    user.configure([])
    assert "rule.py: `horizons` has 'yearly'" in user.refused("check", path)
    assert "'yearly'" in user.refused("add", "rule")
    assert user.workspace.config.surfaces["main"].strategies == ()


@pytest.mark.parametrize(
    ("result", "fault"),
    [
        ("NullResult('x', None, 0.01, True)", "no statistic"),
        ("NullResult('x', statistic=None, p_value=0.5, holds=False)", "no statistic"),
        ("NullResult('x', {}.get('t'), None, True)", "no statistic"),
        ("NullResult('x', market.returns.to_numpy().mean(), None, False)", "a statistic of nan"),
    ],
)
def test_a_null_test_that_can_give_no_statistic_is_refused(rule, result, fault):
    with pytest.raises(StrategyError, match=f"returns {fault}.*Gate 0"):
        check_draft(rule(with_null_test(f"return {result}")), ["A"])


@pytest.mark.parametrize(
    "days",
    [
        "market.dates.year == 2020",
        "np.arange(len(market.dates)) > 5000",
        "market.returns['A'] < -0.15",
        "market.open['A'] < 0.97 * market.close['A'].shift()",
        "market.feature('vix') > 70",
    ],
)
def test_a_null_test_of_what_five_calm_years_lack_is_accepted(rule, days):
    result = f"return NullResult('x', market.returns['A'][{days}].mean(), None, True)"
    assert check_draft(rule(with_null_test(result, more="required_features = ['vix']")), ["A"]).warnings == []


def test_a_null_test_of_what_no_invented_market_has_is_only_a_warning(rule):
    guarded = with_null_test(
        "if market.dates[0].year > 1980: return NullResult('x', None, None, False)",
        "return NullResult('x', market.returns['A'].mean(), None, True)",
    )
    result = "return NullResult('x', market.returns['A'][market.feature('phase') == 3].mean(), None, True)"
    for source in (guarded, with_null_test(result, more="required_features = ['phase']")):
        assert check_draft(rule(source), ["A"]).warnings == [UNMEASURED]


def test_a_cell_outside_the_sample_that_breaks_the_contract_is_refused(rule):
    body = "return market.members * (2.0 if (self.a, self.b) == (1, 2) else 1.0)"
    grid = {"a": [1, 2], "b": [1, 2]}
    with pytest.raises(StrategyError, match=r"no leverage.*a=1, b=2"):
        check_draft(rule(strategy_source("rule", body, fields="a: int; b: int", grid=grid, extra=NULL_HOLDS)), ["A"])


def test_an_optional_feature_that_it_cannot_do_without_is_refused(rule):
    extra = f"optional_features = ['vix']\n{NULL_HOLDS}"
    with pytest.raises(StrategyError, match="without vix"):
        check_draft(rule(strategy_source("rule", f"market.feature('vix')\n{HOLD}", extra=extra)), ["A"])


def test_a_fit_that_cannot_lose_an_episode_is_refused(rule):
    fit = "def fit(self, past):\n    assert past.dates.diff().max().days < 10\n    return self"
    with pytest.raises(StrategyError, match="Rehearsal 3"):
        check_draft(rule(strategy_source("rule", HOLD, extra=f"mode = 'B'\n{fit}\n{NULL_HOLDS}")), ["A"])


def test_failing_on_a_younger_symbol_is_a_warning(rule):
    path = rule(strategy_source("rule", f"market.close.astype(int)\n{HOLD}", extra=NULL_HOLDS))
    [warning] = check_draft(path, ["A", "B"]).warnings
    assert "start after the others'" in warning


def test_a_family_with_no_null_test_is_only_a_warning(tmp_path):
    (path := tmp_path / "stars.py").write_text(strategy_source("stars", "return market.members / 16", family="stars"))
    [warning] = check_draft(path).warnings
    assert "Gate 0 then tests its returns alone" in warning
