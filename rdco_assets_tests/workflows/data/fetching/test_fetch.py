import logging
import struct
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import MEMBERSHIP_SCHEMA, Listing
from rdco_assets.data.vendors.errors import BadReplyError, UnavailableError
from rdco_assets.data.vendors.source import EARLIEST
from rdco_assets.holdout.store.landing import manifest, read_rows, stored_series
from rdco_assets.workflows.data import fetching, importing
from rdco_assets.workflows.data.fetching import members, series, sources
from rdco_assets.workflows.research import planning
from rdco_assets_tests import direct
from rdco_assets_tests.data.vendors.services import (
    DAYS,
    KEYS,
    WEB_PAGE,
    Answer,
    Time,
    faithful,
    stock,
    stooq_text,
    tickers,
    total_returns,
)

BARS_ONLY = {"vix": False, "rates": False}
NOTHING = stock().iloc[:0]


def landed(user):
    return manifest(user.workspace.stores)


def rows(user, symbol="SPY"):
    return read_rows(user.workspace.stores, [landed(user)[symbol]])[symbol]


def import_closes(user, frame, symbol="SPY"):
    path = user.root.parent / f"{symbol}.csv"
    frame[["close", "adjusted"]].rename(columns={"adjusted": "adj_close"}).to_csv(path, index_label="date")
    user.run("import", path)


def import_members(user, *lists):
    listing = Listing("sp500", "membership", "file", pl.DataFrame(list(lists), MEMBERSHIP_SCHEMA, orient="row"))
    importing.import_series(user.workspace, [listing])


def test_from_init_to_spy_vix_and_rates_without_a_key(user, server, yfinance, monkeypatch):
    for name in KEYS:
        monkeypatch.delenv(name)
    assert "Import 1,905 more bars" in user.run("fetch").out
    assert {
        symbol: (series.source, series.first_date, series.last_date) for symbol, series in landed(user).items()
    } == {
        "SPY": ("yfinance", DAYS[0], DAYS[-1]),
        "^VIX": ("cboe", DAYS[0], DAYS[-1]),
        "^BILL": ("fred", DAYS[0], DAYS[-2]),
    }
    assert user.run("fetch").out.count("1 already up to date") == 3
    assert (yfinance.tickers_asked(), len(server.requests)) == (["SPY"], 2)


@pytest.mark.parametrize(
    "vendor", ["yfinance", *(pytest.param(name, marks=pytest.mark.slow) for name in ("stooq", "tiingo", "alpaca"))]
)
def test_a_split_between_two_fetches_leaves_no_seam(user, time, vendor):
    time.now = Time(date(2024, 6, 5), hour=12).now
    sources.fetch_symbols(user.workspace, "yfinance", ["SPY"])
    before = rows(user)
    assert before["date"][-1] == date(2024, 6, 4)
    time.now = Time().now
    outcome = sources.fetch_symbols(user.workspace, vendor, ["SPY"])
    assert (outcome.downloaded, outcome.failures, outcome.notes) == (1, (), ())
    assert rows(user).head(len(before)).equals(before)
    assert total_returns(rows(user)) == pytest.approx(stock()["total_return"][1:], abs=1e-4)


@pytest.mark.slow
def test_a_source_for_trading_is_asked_even_when_the_bars_are_current(user, server):
    for vendor in ("yfinance", "alpaca", "alpaca"):
        outcome = sources.fetch_symbols(user.workspace, vendor, ["SPY"])
    assert (outcome.current, len(server.requests)) == (1, 6)
    assert stored_series(user.workspace.stores, landed(user)["SPY"].object).newest_source == "alpaca"


@pytest.mark.slow
def test_a_late_bar_is_no_failure_and_is_asked_for_again(user, yfinance):
    yfinance.special["SPY"] = stock(DAYS[-2])
    assert "does not have 2024-06-28 yet for SPY" in user.run("fetch", "--symbol", "spy").out
    yfinance.special.clear()
    user.run("fetch", "--symbol", "SPY")
    assert yfinance.asked == [("SPY", EARLIEST), ("SPY", date(2024, 6, 6))]
    assert {symbol: series.last_date for symbol, series in landed(user).items()} == {"SPY": DAYS[-1]}


@pytest.mark.slow
def test_failures_stop_nothing_else_and_each_has_its_cause(user, configure, server, yfinance, monkeypatch):
    def refusing(workspace, batch, revise):
        if "NOPE" in (series.symbol for series in batch):
            raise DataError("Its join is refused.")
        return importing.import_series(workspace, batch, revise=revise)

    configure(user, 'symbols = ["BAD", "BAD2", "BAD3", "GAP", "GONE", "NOPE", "OLD", "OTHER", "ZZZ"]')
    import_closes(user, stock(DAYS[20]), "GAP")
    import_closes(user, stock(DAYS[80]), "OTHER")
    zigzag = stock().assign(close=100 + 5 * (np.arange(len(DAYS)) % 2), adjusted=lambda frame: frame["close"])
    yfinance.special = dict.fromkeys(["BAD", "BAD2", "BAD3"], BadReplyError("It is garbled."))
    yfinance.special |= {"GAP": stock().iloc[30:], "GONE": NOTHING, "OLD": stock(DAYS[50]), "OTHER": zigzag}
    server.script = [Answer(WEB_PAGE)]
    monkeypatch.setattr(series, "import_series", refusing)
    result = user.attempt("fetch")
    assert result.code == 1
    for cause in (
        "for BAD, BAD2, BAD3: It is garbled",
        "for GAP: Its bars share no date",
        "for GONE: It has no data",
        "for NOPE: Its join is refused",
        "for OLD: Its rows have stopped",
        "for OTHER: Its bars contradict",
        "cboe, for ^VIX: It sent a web page",
    ):
        assert cause in result.err
    assert {s for s, series in landed(user).items() if series.last_date >= DAYS[-2]} == {"SPY", "ZZZ", "^BILL"}
    assert len(fetching.last_failures(user.workspace)) == 7
    user.run("fetch", "--source", "cboe")
    assert len(fetching.last_failures(user.workspace)) == 6


@pytest.mark.parametrize("stop", [UnavailableError("Out of quota."), KeyboardInterrupt()])
def test_a_fetch_that_is_cut_short_resumes(user, configure, yfinance, monkeypatch, stop):
    monkeypatch.setattr(series, "BATCH_SYMBOLS", 2)
    configure(user, 'symbols = ["A", "B", "C", "D"]', **BARS_ONLY)
    yfinance.special["C"] = stop
    assert user.attempt("fetch").code != 0
    assert set(landed(user)) == set(yfinance.tickers_asked()) - {"C"} == {"SPY", "A", "B"}
    yfinance.special.clear()
    user.run("fetch")
    assert yfinance.tickers_asked() == ["C", "D"]


def test_a_source_that_sends_only_web_pages_is_left_alone(user, server):
    server.always(WEB_PAGE)
    outcome = sources.fetch_symbols(user.workspace, "tiingo", list("ABCDEFG"))
    assert [request.path.split("/")[3] for request in server.requests] == ["A", "B", "C", "SPY"]
    assert (outcome.failed, len(outcome.failures), landed(user)) == (tuple("ABCDEFG"), 1, {})


@pytest.mark.slow
def test_past_members_that_a_vendor_lacks_are_counted_and_left_alone(user, configure, yfinance, time):
    configure(user, 'universe = "sp500"', membership="none", **BARS_ONLY)
    import_members(user, (DAYS[0], ["DEAD", "ENDED", "KEPT"]), (DAYS[60], ["KEPT"]))
    yfinance.special = dict.fromkeys(["SPY", "KEPT", "DEAD", "ENDED"], NOTHING)
    (outage,) = sources.fetch(user.workspace)
    assert (outage.lacking, len(outage.failed)) == (0, 4)
    assert "seems to be down" in outage.failures[0]

    yfinance.special, time.now = {"DEAD": NOTHING, "ENDED": stock(DAYS[59])}, Time(DAYS[-2]).now
    assert "2 downloaded, 2 absent or ended." in user.run("fetch").out
    assert landed(user)["ENDED"].last_date == DAYS[59]
    for days, asked in [(1, ["SPY", "KEPT"]), (90, ["SPY", "KEPT", "DEAD", "ENDED"])]:
        yfinance.tickers_asked()
        time.now += timedelta(days=days)
        sources.fetch(user.workspace)
        assert yfinance.tickers_asked() == asked


@pytest.mark.slow
def test_a_revision_is_reported_and_taken_only_when_asked(user, yfinance):
    wrong = stock(DAYS[-5]).copy()
    wrong.iloc[-3, wrong.columns.get_indexer(["close", "adjusted"])] *= 1.02
    import_closes(user, wrong)
    assert "SPY (2 dates). What was stored stands" in user.run("fetch", "--symbol", "SPY").out
    assert total_returns(rows(user)) != pytest.approx(stock()["total_return"][1:], abs=1e-4)
    user.run("fetch", "--symbol", "SPY", "--revise")
    assert total_returns(rows(user)) == pytest.approx(stock()["total_return"][1:], abs=1e-4)


@pytest.mark.slow
def test_a_cross_check_is_recorded_and_adds_no_row(user, configure, server, yfinance):
    configure(user, 'symbols = ["SPY", "^GSPC"]', cross_check="tiingo", **BARS_ONLY)
    yfinance.special["SPY"] = stock().iloc[10:]
    assert f"Cross-checked {len(DAYS) - 11} daily returns" in user.run("fetch").out
    assert landed(user)["SPY"].first_date == DAYS[10]
    assert user.sql("SELECT symbol, source, against, len(compared), far_apart FROM cross_checks") == [
        ("SPY", "tiingo", "yfinance", len(DAYS) - 11, [])
    ]
    asked = len(server.requests)
    assert "tiingo (cross-check): 1 already up to date, 1 absent or ended." in user.run("fetch").out
    assert len(server.requests) == asked


def test_no_key_and_no_price_is_left_in_the_clear(user, configure, server, caplog):
    caplog.set_level(logging.DEBUG)
    configure(user, 'symbols = ["ECHO"]', bars="stooq", cross_check="alpaca")
    server.answer = lambda r: Answer(f"{r.query} {r.headers}") if r.query.get("s") == "echo.us" else faithful(r)
    result = user.attempt("fetch")
    assert "for ECHO: It sent something else" in result.err
    close = stooq_text(stock()).rsplit(",", 2)[1]
    assert rows(user)["close"][-1] == float(close)
    everything = b"".join([(result.out + result.err + caplog.text).encode(), *user.files().values()])
    for secret in (b"SECRET0", b"alpacaSECRET", b"IdSECRET", close.encode(), struct.pack("<d", float(close))):
        assert secret not in everything


@pytest.mark.slow
def test_the_workspace_is_not_locked_during_a_download(user, server):
    def answer(request):
        with user.workspace.lock(wait=False):  # In the server's thread, which cannot share the command's hold.
            taken.append(request.path)
        return faithful(request)

    taken, server.answer = [], answer
    user.run("fetch")
    assert len(taken) == len(server.requests) == 2


@pytest.mark.slow
def test_membership_resumes_after_the_stored_list_and_leaves_no_hole(user, configure, server, monkeypatch):
    monkeypatch.setattr(members, "BATCH_DATES", 2)
    configure(user, 'universe = "sp500"', bars="none", contact="owner@example.com", **BARS_ONLY)
    import_members(user, (date(2024, 1, 15), tickers()))
    none_so_early = Answer({"query": {"pages": [{}]}})
    server.answer = lambda r: {"03": none_so_early, "05": Answer(WEB_PAGE)}.get(r.query["rvstart"][5:7]) or faithful(r)
    result = user.attempt("fetch")
    assert (result.code, "no sound list for 1 date" in result.out) == (1, True)
    assert user.state.holdout.newest_lists["sp500"].last_date == date(2024, 4, 1)
    server.answer = faithful
    assert "Imported 2 new dates" in user.run("fetch").out
    assert "already up to date" in user.run("fetch", "--revise").out
    assert [request.query["rvstart"][5:7] for request in server.requests] == ["02", "03", "04", "05", "05", "06"]


@pytest.mark.slow
def test_an_archive_with_no_files_is_a_failure_but_todays_holdings_land(user, server):
    import_members(user, (date(2024, 1, 31), tickers()))
    server.script = [Answer(WEB_PAGE)] * 4
    assert "no list for most dates" in user.attempt("fetch", "--source", "ishares").err
    assert user.state.holdout.newest_lists["sp500"].last_date == DAYS[-2]


def test_before_the_seal_a_short_file_gets_its_earlier_history(user):
    import_closes(user, stock().iloc[-30:])
    user.run("fetch", "--symbol", "SPY")
    assert rows(user)["date"].to_list() == DAYS


def test_a_sweep_during_a_download_keeps_rates_and_vix_out_of_train(sealed, configure, yfinance):
    def sweep_meanwhile(progress):
        if not sealed.state.book.trials:
            direct.step(planning.register, sealed)

    outcomes = sources.fetch(configure(sealed).workspace, progress=sweep_meanwhile)
    assert [outcome.notes[0].split(":")[0] for outcome in outcomes[-2:]] == ["^VIX was left out", "^BILL was left out"]
    assert not {"^VIX", "^BILL"} & set(landed(sealed))


def test_a_swept_train_changes_only_when_asked(swept, configure, yfinance):
    configure(swept, bars="none")
    ledger = swept.sql("FROM ledger")
    assert "every cell a new trial. To accept that, run `rdco fetch --source fred`" in swept.run("fetch").out
    assert swept.sql("FROM ledger") == ledger

    whole = stock().set_axis(stock().index - np.timedelta64(52 * 24, "W"))  # The first half of 2000.
    yfinance.special["SHORT"] = whole
    import_closes(swept, whole.iloc[60:], "SHORT")
    arguments = ("fetch", "--source", "yfinance", "--symbol", "SHORT")
    swept.attempt(*arguments)
    assert landed(swept)["SHORT"].row_count == len(whole) - 60
    assert "SHORT gained dates inside TRAIN" in swept.attempt(*arguments, "--revise").out
    assert landed(swept)["SHORT"].row_count == len(whole)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--source", "fred", "--symbol", "SPY"), "fred gives only ^BILL"),
        (("--source", "wikipedia", "--symbol", "SPY"), "not bars"),
        (("--source", "stooq", "--symbol", "SPY,^VIX"), "^VIX comes from cboe"),
        (("--symbol", "SPY,"), "A symbol is empty"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(user, arguments, message):
    assert message in user.refused("fetch", *arguments)
