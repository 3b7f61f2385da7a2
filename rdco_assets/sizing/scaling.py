"""How far the account's limits scale each followed mandate. A limit cuts all of a mandate, and never one holding."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from rdco_assets.sizing.book import Bound, Holding, Mandate
from rdco_assets.sizing.clusters import find_clusters
from rdco_assets.sizing.limits import Usage, dollar_volatility, heat_per_dollar
from rdco_assets.sizing.size import kelly_size
from rdco_assets.sizing.sleeves import Day

# A limit that is passed by no more than this share of it is met, whatever the last bits say.
TOLERANCE = 1e-9

# Dollars by mandate and symbol.
Targets = Mapping[str, Mapping[str, float]]


class Claim(NamedTuple):
    """The dollars that each mandate's targets would use of one limit, and the `room` that is left for them all."""

    bound: Bound
    used: Mapping[str, float]
    room: float


def binding_limits(
    mandates: Sequence[Mandate], targets: Targets, others: Sequence[Holding], day: Day
) -> dict[str, dict[Bound, float]]:
    """For each mandate, every limit that its targets would pass, with the scale at which they would not.

    `others` are the account's other holdings, which keep the room that they use. Mandates that share a limit give way
    in proportion, and one that a tighter limit cuts further leaves the room that it does not use to the rest.
    """
    claims = list(_claims(mandates, targets, Usage(others, day)))
    scales: dict[str, dict[Bound, float]] = {mandate.id: {} for mandate in mandates}
    fixed: dict[str, float] = {}
    while passed := _passed_limits(claims, fixed):
        least = min(min(limits.values()) for limits in passed.values())
        for mandate, limits in passed.items():
            if least in limits.values():
                scales[mandate], fixed[mandate] = limits, least
    return scales


def _passed_limits(claims: Sequence[Claim], fixed: Mapping[str, float]) -> dict[str, dict[Bound, float]]:
    """The limits that the other mandates would pass, once those in `fixed` are at the scale given."""
    scales: dict[str, dict[Bound, float]] = defaultdict(dict)
    for bound, used, room in claims:
        left = room - sum([scale * used.get(mandate, 0.0) for mandate, scale in fixed.items()])
        rest = {mandate: dollars for mandate, dollars in used.items() if mandate not in fixed and dollars > 0}
        if (total := sum(rest.values())) > left * (1 + TOLERANCE):
            for mandate in rest:
                scales[mandate][bound] = min(max(left, 0.0) / total, scales[mandate].get(bound, 1.0))
    return scales


def _claims(mandates: Sequence[Mandate], targets: Targets, others: Usage) -> Iterator[Claim]:
    day, view, settings = others.day, others.day.view, others.day.settings
    yield Claim("cash", {m.id: m.promised for m in mandates}, day.equity - sum(others.values.values()))
    for mandate in mandates:
        yield Claim("kelly", {mandate.id: mandate.promised}, kelly_size(mandate, 1.0, day.equity, settings))
    # The sum takes no credit for one mandate hedging another, which scaling either of them could undo.
    volatilities = {mandate: dollar_volatility(own, view, settings) for mandate, own in targets.items()}
    yield Claim("volatility", volatilities, settings.volatility_target * day.equity)
    heats = {
        mandate: sum([dollars * heat_per_dollar(symbol, view, settings) for symbol, dollars in own.items()])
        for mandate, own in targets.items()
    }
    yield Claim("heat", heats, settings.heat_cap * day.equity - others.heat)

    totals: dict[str, float] = defaultdict(float)
    for own in (*targets.values(), others.values):
        for symbol, dollars in own.items():
            totals[symbol] += dollars
    totals.pop(view.gauges.benchmark or "", None)
    for symbol in (symbol for symbol, dollars in totals.items() if dollars > settings.name_cap):
        yield _claim_on("name", [symbol], targets, others, settings.name_cap)
    if sum(totals.values()) > settings.cluster_cap:  # Finding the clusters takes most of a plan's time.
        for cluster in find_clusters(totals, view, settings):
            yield _claim_on("cluster", cluster, targets, others, settings.cluster_cap)


def _claim_on(bound: Bound, symbols: Collection[str], targets: Targets, others: Usage, cap: float) -> Claim:
    used = {mandate: sum([own.get(symbol, 0.0) for symbol in symbols]) for mandate, own in targets.items()}
    return Claim(bound, used, cap - sum([others.values.get(symbol, 0.0) for symbol in symbols]))
