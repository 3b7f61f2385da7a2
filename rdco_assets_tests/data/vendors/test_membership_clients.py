from dataclasses import replace
from datetime import date

import pytest

from rdco_assets.data.vendors.catalogue import membership_source
from rdco_assets.data.vendors.errors import BadReplyError, MissingError, UnavailableError
from rdco_assets.data.vendors.source import EARLIEST
from rdco_assets.data.vendors.wikitext import tickers_in
from rdco_assets_tests.data.vendors.services import DAYS, WEB_PAGE, Answer, holdings, tickers, wiki_answer, wiki_table

DAY = date(2024, 5, 1)

MODERN = """Intro.<ref>A note.</ref>
{| class="wikitable sortable" id="constituents"
|+ Members
|-
! [[Ticker symbol|Symbol]]<ref>As listed.</ref>
! Security !! [[Global Industry Classification Standard|GICS]] Sector
|-
|{{NyseSymbol|MMM}}
|[[3M]]||Industrials
|-
| {{NasdaqSymbol|AAPL}} || ''[[Apple Inc.]] || Technology
|-
|{{NyseSymbol|BRK.B}} <!-- Do not change this. -->
|[[Berkshire Hathaway|Berkshire]]||Financials
|-
| style="color:red" | {{BZX link|CBOE}} || Cboe || Financials
|}
{| class="wikitable" id="changes"
! rowspan="2" | Date !! colspan="2" | Added
|-
! Ticker !! Security
|-
| May 1 || NEW || Firm
|}"""
EARLY = """{| class="wikitable"
! Company !! '''Ticker symbol'''
|-
| [[3M]] || [http://example.com/mmm MMM]
|-
| [[Apple Inc.]] || [[Apple Inc.|AAPL]]
|-
| Berkshire || BRK-B
|-
| Cboe || CBOE<ref>Since 2017.</ref>
|-
| A row that is cut short
|}"""


@pytest.mark.parametrize("text", [MODERN, EARLY])
def test_tickers_are_found_by_their_columns_name(text):
    assert tickers_in(text) == ["MMM", "AAPL", "BRK.B", "CBOE"]


def test_wikipedia_is_asked_as_of_the_start_of_each_month(connection, server):
    source = membership_source("wikipedia", connection)
    assert source.dates(EARLIEST)[:2] == [date(2007, 4, 1), date(2007, 5, 1)]
    assert source.dates(date(2024, 4, 1)) == [DAY, date(2024, 6, 1)]
    listing = source.members(DAY)
    assert (listing.name, listing.source, listing.rows.rows()) == ("sp500", "wikipedia", [(DAY, sorted(tickers()))])
    (request,) = server.requests
    assert (request.query["titles"], request.query["rvdir"]) == ("List of S&P 500 companies", "older")
    assert request.query["rvstart"] == "2024-05-01T00:00:00Z"
    assert request.headers["user-agent"].endswith(" (owner@example.com)")


def test_wikipedia_is_not_asked_without_a_contact(connection):
    with pytest.raises(UnavailableError, match=r"fetch\.contact"):
        membership_source(
            "wikipedia", replace(connection, settings=connection.settings.model_copy(update={"contact": ""}))
        )


def test_bad_revisions_are_stepped_over(connection, server, time):
    server.script = [
        Answer("", 429, {"Retry-After": 9}),
        wiki_answer("Vandalised.", 9),
        wiki_answer(wiki_table(tickers()).replace("Symbol !! Security", "Security !! Symbol"), 8),
        wiki_answer(wiki_table(tickers(300)), 7),
        wiki_answer(wiki_table([*tickers(499), "BRK.B"]), 6),
        wiki_answer(wiki_table([*tickers(), "TSLA"]), 989167414),
    ]
    assert membership_source("wikipedia", connection).members(DAY).rows["tickers"].to_list() == [sorted(tickers())]
    tokens = [request.query.get("rvcontinue") for request in server.requests]
    assert tokens == [None, None, *(f"before|{revid}" for revid in (9, 8, 7, 6, 989167414))]
    assert time.slept[0] == 9


def test_a_repeated_ticker_is_borne_when_nothing_better_is_near(connection, server):
    server.script = [wiki_answer(wiki_table([*tickers(499), "BRK.B"])), wiki_answer("", more=False)]
    assert membership_source("wikipedia", connection).members(DAY).rows["tickers"].to_list() == [sorted(tickers(499))]


def test_ishares_gives_month_ends_from_its_archive_and_then_the_latest_file(connection, server, time):
    source = membership_source("ishares", connection)
    days = source.dates(date(2024, 2, 29))
    assert days == [date(2024, 3, 28), date(2024, 4, 30), date(2024, 5, 31), DAYS[-2]]
    server.script = [Answer("", 429, {"Retry-After": 9})]
    for day in days[2:]:
        listing = source.members(day)
        assert (listing.name, listing.source, listing.rows.rows()) == ("sp500", "ishares", [(day, sorted(tickers()))])
    assert [request.query.get("asOfDate") for request in server.requests] == ["20240531", "20240531", None]
    assert time.slept[0] == 9


@pytest.mark.parametrize(
    ("vendor", "day", "answer", "kind"),
    [
        ("wikipedia", DAY, Answer({"query": {"pages": [{"title": "List"}]}}), MissingError),
        ("wikipedia", DAY, wiki_answer("Always vandalised."), MissingError),
        ("wikipedia", DAY, Answer({"error": {"code": "internal_api_error"}}), BadReplyError),
        ("wikipedia", DAY, Answer({"error": {"code": "ratelimited"}}), UnavailableError),
        ("wikipedia", DAY, Answer(WEB_PAGE), BadReplyError),
        ("wikipedia", DAY, Answer(""), BadReplyError),
        ("ishares", DAY, Answer(""), MissingError),
        ("ishares", DAY, Answer(WEB_PAGE), MissingError),
        ("ishares", DAY, Answer(holdings(DAY, [])), MissingError),
        ("ishares", DAY, Answer(holdings(DAYS[-1], tickers())), MissingError),
        ("ishares", DAY, Answer(WEB_PAGE, 403), UnavailableError),
        ("ishares", DAYS[-2], Answer(WEB_PAGE, 200, {"Content-Type": "text/csv"}), BadReplyError),
        ("ishares", DAYS[-2], Answer(holdings(DAYS[-2], tickers(40))), BadReplyError),
    ],
)
def test_replies_without_a_list(connection, server, vendor, day, answer, kind):
    server.answer = lambda request: answer
    with pytest.raises(kind):
        membership_source(vendor, connection).members(day)
