import pytest

from rdco_assets.core.errors import LookaheadError
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.lookahead import check_lookahead, sample_cells
from rdco_assets_tests.support import strategy_source, synthetic_surface

MARKET = synthetic_surface(bars=900).market


def check(body, **more):
    return check_lookahead(execute(strategy_source("x", body, **more)), {}, MARKET, 251)


@pytest.mark.parametrize(
    "held",
    [
        "market.close.shift(-1) > market.close",
        "(market.close - market.close.mean()) / market.close.std() < 0",
        "market.close > market.close.rolling(5, center=True).mean()",
        "market.close < market.close.iloc[-1]",
        "~(market.returns.shift(-1) < -0.04)",
        "market.open.shift(-2) > market.close",
        "indicators.moving_average(market, 20).shift(-1) > indicators.moving_average(market, 20)",
        "indicators.volatility(market, 20).shift(-20) < indicators.volatility(market, 20)",
        "~(indicators.prior_low(market, 5).shift(-5) < 0.7 * market.close)",
        "market.close < indicators.prior_high(market, 20).mean()",
        "indicators.trailing_return(market, 5, skip=-1) > 0",
        "market.volume.shift(-1) > market.volume",
        "market.members.mul(market.benchmark.shift(-1) > market.benchmark, axis=0)",
        "market.close.resample('ME').last().reindex(market.dates, method='bfill') > market.close",
    ],
)
def test_a_peek_is_caught(held):
    with pytest.raises(LookaheadError, match="looks ahead"):
        check(f"return indicators.equal_slots(market, {held})")


@pytest.mark.parametrize(
    "held",
    [
        "market.returns.rolling(63).sum().rank(axis=1) > 2",
        "(market.close - market.close.expanding().mean()) / market.close.expanding().std() < 0",
        "market.close > market.close.ewm(span=20).mean()",
        "market.close.resample('ME').last().reindex(market.dates, method='ffill') < market.close",
        "pd.DataFrame(np.random.default_rng(0).random(market.close.shape) > 0.5, market.dates, market.symbols)",
    ],
)
def test_honest_code_passes(held):
    assert check(f"return indicators.equal_slots(market, {held})") is None


def test_unseeded_randomness_is_told_apart_from_a_peek():
    with pytest.raises(LookaheadError, match="same data"):
        check("return market.members * np.random.default_rng().random() / 4")


def test_a_signal_that_disagrees_with_the_weights_is_caught():
    with pytest.raises(LookaheadError, match="`signal` disagrees"):
        check("return market.members / 4", extra="def signal(self, market): return {'A': 1.0}")


def test_the_sample_holds_every_value_of_every_parameter():
    cells = [{"a": a, "b": b} for a in range(6) for b in "xyz"]
    sample = sample_cells(cells)
    assert (len(sample), {c["a"] for c in sample}, {c["b"] for c in sample}) == (6, set(range(6)), set("xyz"))


def test_a_cache_in_the_module_does_not_hide_a_peek():
    body = """
    centred = CACHE.setdefault("centred", market.close.rolling(11, center=True).mean()).loc[market.dates]
    return indicators.equal_slots(market, centred > market.close)
    """
    with pytest.raises(LookaheadError, match="looks ahead"):
        check_lookahead(execute(strategy_source("x", body) + "CACHE = {}"), {}, MARKET, 251)


@pytest.mark.parametrize("seed", range(5))
def test_a_peek_on_rebalance_days_is_caught_among_weights_that_change_daily(seed):
    body = """
    first = pd.Series(market.dates.month, market.dates).diff() != 0
    tomorrow = (market.returns.shift(-1) > 0).astype(float).where(first, axis=0).ffill()
    return (0.9 + 0.01 * tomorrow) * (0.002 / market.returns.rolling(5).std()).clip(upper=0.25)
    """
    with pytest.raises(LookaheadError, match="looks ahead"):
        check_lookahead(execute(strategy_source("x", body)), {}, synthetic_surface(bars=900, seed=seed).market, 251)
