"""Tells a null test that can give no statistic from one that only finds nothing to measure in invented prices."""

import ast
from collections.abc import Sequence

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Params
from rdco_assets.core.words import counted, listed
from rdco_assets.data.symbols import is_custom
from rdco_assets.strategy.null_tests import FAMILY_TESTS
from rdco_assets.strategy.plugin import Plugin
from rdco_assets.strategy.source import parse
from rdco_assets.workflows.research.draft_markets import eventful_market

UNMEASURED = (
    "Its null test gave no statistic on the synthetic bars, which may lack what it measures. If it gives none on "
    "TRAIN either, its trials fail Gate 0. Try it on `api.market()` first."
)


def no_null_test(plugin: Plugin) -> str:
    return (
        f"The family {plugin.metadata.family!r} is none of {listed(FAMILY_TESTS)}, and it has no `null_test`. Gate 0 "
        "then tests its returns alone. A workspace under the independent rule does not sweep it."
    )


def check_statistic(plugin: Plugin, cells: Sequence[Params], symbols: Sequence[str]) -> list[str]:
    """Try again the cells that gave no statistic on the plain market. Raise if no data would help, else warn."""
    market = eventful_market(symbols, plugin.features)
    params = next((params for params in cells if plugin.null_result(params, market).statistic is None), None)
    if params is None:
        return []
    result = plugin.null_result(params, market, as_stated=True)
    if "null_test" not in plugin.methods:
        raise StrategyError(
            f"The null test of the family {plugin.metadata.family!r} gives no statistic on "
            f"{counted(len(symbols), 'symbol')}, which is too few for its effect. Add symbols, or set `min_symbols`."
        )
    if result.statistic is None:
        # None with `holds` false is how a test says that it had too little to measure.
        may_give_one = not result.holds and _computes_statistic(plugin.source)
        fault, fix = "no statistic", "Give `NullResult` the number that it measured, as its second argument."
    else:
        may_give_one = any(map(is_custom, plugin.features))  # Their real values cannot be imitated.
        fault = f"a statistic of {result.statistic}, even on three decades of bars"
        fix = "Drop missing values, such as the first row of `returns`; if there is too little to measure, give None."
    if not may_give_one:
        raise StrategyError(f"`null_test` returns {fault}, so its trials would fail Gate 0. {fix}")
    return [UNMEASURED]


def _computes_statistic(source: str) -> bool:
    """False if the source makes a `NullResult` only with a literal None as its statistic, and calls no other test."""
    calls = [node for node in ast.walk(parse(source).tree) if isinstance(node, ast.Call)]
    results = [call for call in calls if ast.unparse(call.func).endswith("NullResult")]
    delegates = any(ast.unparse(call.func).endswith(".null_test") for call in calls)
    return delegates or not results or not all(map(_has_none, results))


def _has_none(result: ast.Call) -> bool:
    given = [*result.args[1:2], *(keyword.value for keyword in result.keywords if keyword.arg == "statistic")]
    return any(isinstance(node, ast.Constant) and node.value is None for node in given)
