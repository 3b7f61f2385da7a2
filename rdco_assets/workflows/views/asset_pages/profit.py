"""The pages of what paper trading has done: fills, profit and drift."""

from itertools import accumulate, islice

from rdco_assets.core.words import counted
from rdco_assets.execution.mandates import active_grants
from rdco_assets.execution.netting import Fill
from rdco_assets.report import thumbnails
from rdco_assets.sizing.words import dollars, share_count, signed_dollars, signed_percent
from rdco_assets.storage.trading_tables import ATTRIBUTION, DRIFT, FILLS
from rdco_assets.workflows.trading import results
from rdco_assets.workflows.views.account_text import fill_line
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages.layout import MOST_CHARTS, PREVIEW, Details, text_table, yes_or_no
from rdco_assets.workflows.views.asset_pages.sources import Sources
from rdco_assets.workflows.views.asset_pages.trading import MOST_MANDATES_TOLD, trading_page

MOST_FILLS_TOLD = 3


def fills(sources: Sources) -> AssetPage:
    [(count, fees)] = sources.query(f"SELECT count(*), coalesce(sum(fee), 0) FROM {FILLS}")
    stored = sources.first_rows(FILLS, "broker, date, mandate, symbol, quantity, price, fee, kind", "date DESC")
    newest = [(broker, Fill(*row)) for broker, *row in stored]

    def details() -> Details:
        rows = (
            (
                str(fill.day),
                sources.mandate_name(fill.mandate, broker),
                f"{'Bought' if fill.quantity > 0 else 'Sold'} {share_count(abs(fill.quantity))} {fill.symbol}",
                dollars(fill.price),
                dollars(fill.fee),
            )
            for broker, fill in newest
        )
        yield PREVIEW, text_table(("date", "mandate", "trade", "price", "fee"), rows)

    sentences = [
        f"{counted(count, 'fill')} so far, with {dollars(fees)} in fees."
        if count
        else "Nothing has filled yet. An order's fill is recorded by the `rdco daily` after its session.",
        *(fill_line(fill, sources.mandate_names) for _, fill in newest[:MOST_FILLS_TOLD]),
    ]
    return trading_page(sources, sentences, details, fills=count)


def attribution(sources: Sources) -> AssetPage:
    query = f"SELECT broker, sum(pnl ORDER BY rowid), min(date), max(date) FROM {ATTRIBUTION} GROUP BY 1 ORDER BY 1"
    totals = sources.query(query)

    def details() -> Details:
        rows = (
            (
                sources.mandate_name(row.mandate, broker),
                signed_dollars(row.pnl),
                signed_percent(row.time_weighted_return),
                dollars(row.fees),
                dollars(row.value),
            )
            for broker, performance in results.attribution(sources.state.workspace).items()
            for row in (*performance.rows, performance.total)
        )
        yield PREVIEW, text_table(("mandate", "profit", "return", "fees", "value"), rows)
        query = f"SELECT mandate, broker, list(date ORDER BY date), list(pnl ORDER BY date) FROM {ATTRIBUTION}"
        series = sources.query(f"{query} GROUP BY 1, 2 ORDER BY 1, 2")
        curves = {sources.mandate_name(key, broker): (days, list(accumulate(pnl))) for key, broker, days, pnl in series}
        if curves:
            yield "Profit to date", thumbnails.lines("Profit to date, in dollars", curves)

    if not totals:
        return trading_page(
            sources, ["No session has been traded yet. Run `rdco daily` after the next close."], details
        )
    is_synthetic = any(grant.is_synthetic for grant in sources.state.grants)
    sentences = [
        *(
            f"{sources.at_broker('Profit', broker)} from {first} through {last}: {signed_dollars(pnl)}, with interest."
            for broker, pnl, first, last in totals
        ),
        "It includes synthetic prices, which say nothing of any real market." * is_synthetic,
        "See it beside the benchmark with `rdco today`, or as CSV with `rdco attribution`.",
    ]
    return trading_page(sources, sentences, details, profit=signed_dollars(sum(pnl for _, pnl, *_ in totals)))


def drift(sources: Sources) -> AssetPage:
    names, state = sources.mandate_names, sources.state
    by_mandate = results.stored_bands(state.workspace, active_grants(state.grants))
    bands = sorted(by_mandate.values(), key=lambda band: not band.tripped)

    def details() -> Details:
        columns = "date, mandate, broker, cumulative, expected, floor, tripped"
        rows = (
            (str(day), sources.mandate_name(key, broker), *map(signed_percent, sums), yes_or_no(tripped))
            for day, key, broker, *sums, tripped in sources.first_rows(DRIFT, columns, "date DESC")
        )
        yield PREVIEW, text_table(("date", "mandate", "edge on paper", "expected", "alarm at", "tripped"), rows)
        for band in islice(bands, MOST_CHARTS):
            sums = {"On paper": band.cumulative, "The alarm's floor": band.floor, "The backtest's edge": band.expected}
            curves = {title: (band.days, own.tolist()) for title, own in sums.items()}
            name = names[band.mandate]
            yield f"Drift of {name}", thumbnails.lines(f"Residual return of {name}", curves)

    tripped = [band.mandate for band in bands if band.tripped]
    sentences = [
        *(f"{names[band.mandate]}: {band.sentence}" for band in bands[:MOST_MANDATES_TOLD]),
        f"Review it with `rdco today`, or `rdco retire {tripped[0]}`." if tripped else "",
        ""
        if bands
        else "No active strategy has a session on paper to set against its backtest. `rdco daily` adds them.",
    ]
    return trading_page(sources, sentences, details, strategies=len(bands), tripped=len(tripped))
