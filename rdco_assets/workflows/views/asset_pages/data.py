"""The pages of the imported series, and of the slice of them that research sees."""

from datetime import date

from rdco_assets.core.figures import spell, spell_percent
from rdco_assets.core.words import counted, listed
from rdco_assets.sizing.words import dollars, signed_percent
from rdco_assets.storage.tables import BARS, DATA_QUALITY, FEATURES, LANDED_BARS
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages.layout import PREVIEW, Details, page, text_table, yes_or_no
from rdco_assets.workflows.views.asset_pages.progress import earlier_train_text, first_step
from rdco_assets.workflows.views.asset_pages.sources import Sources


def landed_bars(sources: Sources) -> AssetPage:
    state, pinned = sources.state, sources.holdout.pin is not None
    used = {state.benchmark, *sources.config.listed_symbols}
    series = sources.query(f"SELECT symbol, first_date, last_date, row_count, source, fault FROM {LANDED_BARS}")
    series.sort(key=lambda row: (row[0] != state.benchmark, row[0] not in used, row[0]))

    def details() -> Details:
        rows = (
            (sources.symbol_title(symbol), str(first), str(last), f"{count:,}", source)
            for symbol, first, last, count, source, _ in series
        )
        yield PREVIEW, text_table(("series", "from", "through", "rows", "source"), rows)

    if not series:
        return page(["Nothing is imported yet.", first_step(state)], details, series=0)
    newest = max(last for _, _, last, *_ in series)
    names, faulty = [symbol for symbol, *_ in series], [symbol for symbol, *_, fault in series if fault]
    missing = sorted(used.difference(names))
    sentences = [
        f"Imported: {counted(len(series), 'series', 'series')} ({listed(names)}), the newest through {newest}.",
        f"The pipeline date, which rdco takes as today, is {state.as_of}." if state.as_of else "",
        "It is pinned; `rdco run --as-of latest` unpins it." * pinned,
        f"There are impossible prices or false jumps in {listed(faulty)}." if faulty else "",
        f"rdco.toml also needs {listed(missing)}." if missing else "",
        f"Add {'bars' if missing else 'newer bars'} with `rdco fetch`, or `rdco import FILE`.",
    ]
    return page(
        sentences,
        details,
        series=len(series),
        through=str(newest),
        pipeline_date=str(state.as_of) if state.as_of else None,
        pinned=yes_or_no(pinned),
    )


def bars(sources: Sources) -> AssetPage:
    [(symbols, first, last)] = sources.query(f"SELECT count(DISTINCT symbol), min(date), max(date) FROM {BARS}")
    faults = sources.query(f"SELECT symbol, fault FROM {DATA_QUALITY} WHERE fault IS NOT NULL ORDER BY 1")

    def details() -> Details:
        yield "Quarantined", text_table(("symbol", "why"), faults)
        newest = sources.first_rows(BARS, "date, symbol, open, close, volume", "date DESC, symbol")
        rows = (
            (str(day), sources.symbol_title(symbol), *map(dollars, prices), "" if volume is None else f"{volume:,.0f}")
            for day, symbol, *prices, volume in newest
        )
        yield PREVIEW, text_table(("date", "symbol", "open", "close", "volume"), rows)

    if not symbols:
        return page(["Research has been given no bars yet.", first_step(sources.state)], details, symbols=0)
    sentences = [
        f"Research sees the bars of {counted(symbols, 'symbol')}, from {first} through {last}, and none later.",
        f"Quarantined, and so left out: {listed(symbol for symbol, _ in faults)}." if faults else "",
        _lag(sources, last),
    ]
    return page(sentences, details, symbols=symbols, dates=f"{first} to {last}", quarantined=len(faults))


def features(sources: Sources) -> AssetPage:
    query = f"SELECT count(*), min(date), max(date), count(bill_rate), count(vix) FROM {FEATURES}"
    [(days, first, last, with_rate, with_vix)] = sources.query(query)
    benchmark = sources.symbol_title(sources.state.benchmark)

    def details() -> Details:
        newest = sources.first_rows(FEATURES, "date, benchmark_return, bill_rate, vix", "date DESC")
        rows = (
            (str(day), signed_percent(gain), spell_percent(None if rate is None else rate / 100), spell(vix))
            for day, gain, rate, vix in newest
        )
        yield PREVIEW, text_table(("date", f"return of {benchmark}", "bill rate", "VIX"), rows)

    if not days:
        return page(["No features have been worked out yet.", first_step(sources.state)], details, sessions=0)
    sentences = [
        f"Every surface shares the return of {benchmark} and the rate on cash, from {first} through {last}.",
        _coverage("The bill rate", with_rate, days),
        "Where there is no rate, cash earns a constant." * (with_rate < days),
        _coverage("The VIX", with_vix, days),
        _lag(sources, last),
    ]
    return page(sentences, details, sessions=days, dates=f"{first} to {last}")


def _coverage(series: str, known: int, days: int) -> str:
    if not known:
        return f"{series} is missing."
    return f"{series} is known on {'all' if known == days else f'{known:,} of the'} {days:,} sessions."


def _lag(sources: Sources, last: date) -> str:
    if last >= (sources.holdout.train_end or last):
        return ""
    return f"These are {earlier_train_text(sources.state, last)} Bring them up to date with `rdco run`."
