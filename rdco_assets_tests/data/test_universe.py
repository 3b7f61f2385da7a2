from datetime import date

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.feed import Feed
from rdco_assets.data.listing import CHANGES_SCHEMA, MEMBERSHIP_SCHEMA, RENAMES_SCHEMA, Listing
from rdco_assets.data.listing_join import join_listings
from rdco_assets.data.renames import Renames
from rdco_assets.data.synthetic import bar_rows
from rdco_assets.data.universe import Lists
from rdco_assets.engine.benchmarks import drifting_weights
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import statement
from rdco_assets_tests.support import DATES, planted_rows

DAYS = DATES[:10]


def membership(*rows):
    return pl.DataFrame([(DATES[bar], names.split()) for bar, names in rows], MEMBERSHIP_SCHEMA, orient="row")


def renames(*rows):
    dated = [(None if bar is None else DATES[bar], old, new) for bar, old, new in rows]
    return pl.DataFrame(dated, RENAMES_SCHEMA, orient="row")


def whose_bars(members, changes=(), **spans):
    """For each member, the symbol that stands for it on each of ten days: `-` if none, `.` if it is not a member."""
    lists = Lists({"x": membership(*members)}, Renames.of(renames(*changes)))
    dated = {symbol.replace("_", "."): (DAYS[first], DAYS[last]) for symbol, (first, last) in spans.items()}
    roster = lists.roster("x", np.array(DAYS, dtype="datetime64[D]"), dated)
    initials = np.array([symbol[0] for symbol in roster.symbols] + ["-"])
    shown = np.where(roster.listed, initials[roster.columns], ".")
    return {ticker: "".join(shown[:, column]) for column, ticker in enumerate(roster.tickers)}


def test_a_member_counts_from_its_first_day_until_the_day_it_is_dropped():
    assert whose_bars([(2, "A B"), (5, "B C")], A=(0, 9), B=(4, 7)) == {
        "A": "..AAA.....",
        "B": "..--BBBB--",
        "C": ".....-----",
    }


def test_a_renamed_member_is_found_under_its_later_or_earlier_ticker():
    chain = [(None, "A", "B"), (None, "B", "C")]
    assert whose_bars([(0, "A")], chain, C=(0, 9)) == {"A": "CCCCCCCCCC"}
    assert whose_bars([(0, "C")], chain, A=(0, 3), C=(6, 9)) == {"C": "AAAA--CCCC"}


def test_a_cycle_of_renames_ends():
    cycle = [(None, "A", "B"), (None, "B", "A")]
    assert whose_bars([(0, "A"), (4, "B")], cycle, A=(0, 9)) == {"A": "AAAA......", "B": "....AAAAAA"}
    assert Renames.of(renames(*cycle)).newest("A") == "A"
    assert Renames.of(renames((None, "A", "B"), (None, "B", "C"))).newest("A") == "C"


def test_a_ticker_that_passed_to_another_company_follows_the_right_one_on_each_side():
    found = whose_bars([(0, "I"), (5, "I T")], [(5, "I", "T")], I=(2, 9), T=(0, 9))
    assert found == {"I": "TTTTTIIIII", "T": ".....TTTTT"}


def test_one_symbols_bars_never_stand_for_two_members():
    assert whose_bars([(0, "A B")], [(None, "A", "B")], B=(0, 9)) == {"A": "-" * 10, "B": "B" * 10}


def test_a_share_class_is_matched_without_its_dot():
    assert whose_bars([(0, "BRKB")], BRK_B=(0, 9)) == {"BRKB": "B" * 10}


def test_bars_that_resume_long_after_a_delisting_are_cut_and_unbroken_ones_are_not():
    rows = planted_rows(0.0, 0, DATES[:400])
    known = Renames.of(renames((101, "A", None)))
    assert known.first_listing("A", pl.concat([rows[:100], rows[300:]])).equals(rows[:100])
    assert known.first_listing("A", rows).equals(rows)
    assert known.first_listing("A", rows[300:]).equals(rows[300:])


def index_surface(members, bars=300, end=None, warmup=1, **series):
    series = {symbol: planted_rows(0.0, seed, DATES[:bars]) for seed, symbol in enumerate("ABCDI")} | series
    feed = Feed.of(series, DATES[(end or bars) - 1], "I", 0.0, Lists({"x": membership(*members)}))
    return feed.index_surface(feed.roster("x"), warmup)


def test_later_membership_is_absent_from_train_and_changes_nothing():
    before, after = index_surface([(0, "A B")], end=200), index_surface([(0, "A B"), (200, "A C")], end=200)
    assert after.tape.symbols == ("A", "B")
    assert after.version == before.version
    assert index_surface([(0, "A B"), (150, "A")], end=200).version != before.version


def test_scoring_waits_for_the_list_and_earlier_bars_warm_it_up():
    surface = index_surface([(100, "A B")], warmup=50)
    assert surface.scored_dates[0] == np.datetime64(DATES[101])
    assert surface.market.close.iloc[0].notna().all()


@pytest.mark.parametrize("horizon", ["daily", "weekly", "monthly"])
def test_an_order_never_buys_a_non_member_even_if_it_was_placed_for_a_member(horizon):
    random = np.random.default_rng(0)
    draws = [(bar, " ".join(sorted(random.choice(list("ABCD"), 2, replace=False)))) for bar in range(0, 300, 3)]
    surface = index_surface(draws)
    members = surface.market.inputs.members
    settings = EngineSettings(limit_offset_bps=-30)  # Such limits stay unfilled for days.
    fills = statement(surface.tape, members / 2, horizon, settings, 1)
    bought = fills.quantities > 0
    assert bought.sum() > 5
    expected = [surface.tape.symbols[c] in draws[b // 3][1] for b, c in zip(fills.bars, fills.columns, strict=True)]
    assert np.array(expected)[bought].all()


def test_buy_and_hold_swaps_a_dropped_member_for_its_successor():
    flat = bar_rows(DATES[:300], np.full(300, 10.0), np.random.default_rng(0))
    tape = index_surface([(0, "A B"), (100, "A C")], A=flat, B=flat, C=flat).tape
    weights = drifting_weights(tape, 1)
    decided = weights[weights.any(axis=1)]
    assert decided[0].tolist() == [0.5, 0.5, 0]
    assert decided[-1].tolist() == [0.5, 0, 0.5]


def test_coverage_counts_member_days_without_a_bar():
    first_year = sum(day.year == 1992 for day in DATES)
    ended = planted_rows(0.0, 0, DATES[:first_year])
    coverage = index_surface([(0, "A B C GONE")], C=ended).coverage
    assert [(year.year, year.missing_share) for year in coverage.years] == [(1992, 0.25), (1993, 0.5)]
    assert [(gap.ticker, gap.sessions) for gap in coverage.missing] == [("GONE", 299), ("C", 300 - first_year)]
    assert coverage.statement.startswith("50.0% of its members have no prices in 1993; 2 lack")


def listing(rows, kind="membership"):
    return Listing("x", kind, "file.csv", rows)


def test_a_list_extends_the_stored_one_and_changes_it_only_when_revised():
    stored, offered = membership((2, "A B"), (6, "A C")), membership((0, "A"), (4, "A D"), (8, "C D"))
    kept = join_listings(stored, [listing(offered)], revise=False)
    assert kept.rows.equals(membership((0, "A"), (2, "A B"), (6, "A C"), (8, "C D")))
    assert (kept.added, kept.revised) == (2, 3)
    assert join_listings(stored, [listing(offered)], revise=True).rows.equals(offered)
    again = join_listings(stored, [listing(stored)], revise=False)
    assert (again.added, again.revised) == (0, 0)


def test_snapshots_older_than_the_stored_list_all_join_it_in_one_import():
    files = [listing(membership((bar, "A"))) for bar in (3, 1, 2)]
    rows = join_listings(membership((8, "B")), files, revise=False).rows
    assert rows.equals(membership((1, "A"), (2, "A"), (3, "A"), (8, "B")))


def test_changes_continue_a_list_and_cannot_start_one():
    rows = [(DATES[1], ["Z"], []), (DATES[5], ["C"], ["A"])]
    changes = listing(pl.DataFrame(rows, CHANGES_SCHEMA, orient="row"))
    joined = join_listings(membership((2, "A B")), [changes], revise=False)
    assert joined.rows.equals(membership((2, "A B"), (5, "B C")))
    with pytest.raises(DataError, match="no list to apply them to"):
        join_listings(None, [changes], revise=False)


def test_a_dated_rename_replaces_the_same_one_undated():
    joined = join_listings(renames((None, "A", "B")), [listing(renames((3, "A", "B")), "renames")], revise=False)
    assert joined.rows.equals(renames((3, "A", "B")))


def test_a_custom_series_is_served_from_its_publication_on():
    published = planted_rows(0.0, 0, [DAYS[2], date(1992, 1, 11), DATES[20]]).with_columns(close=np.array([1.0, 2, 3]))
    feed = Feed.of({"I": planted_rows(0.0, 0, DAYS), "phase": published}, DAYS[-1], "I", 0.0)
    served = feed.surface(["I"], 1).market.feature("phase")
    assert served.fillna(0).tolist() == [0, 0, 1, 1, 1, 1, 1, 2, 2, 2]
    assert len(feed.custom["phase"]) == 2
