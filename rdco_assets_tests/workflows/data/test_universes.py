"""Point-in-time surfaces, custom series and second vendors, from the import to the verdict."""

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import ConfigError, DataError, IntegrityError, RefusedError
from rdco_assets.data.listing import MEMBERSHIP_SCHEMA, RENAMES, RENAMES_SCHEMA, Listing
from rdco_assets.data.series import Series
from rdco_assets.data.universe import Lists
from rdco_assets.holdout.store.landing import manifest, stored_series
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.workflows.data import importing, required_symbols, train
from rdco_assets.workflows.data.asset_checks import vendors_agree
from rdco_assets.workflows.trading import opening
from rdco_assets.workflows.trading.signals import SignalRunner
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, SEAL_DATE, planted_rows, strategy_source

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_dagster")]

IN_BLOCK = DATES[4400]


def land(user, *items, **options):
    return importing.import_series(user.workspace, items, **options)


def bars(symbol, rows, source="other.csv"):
    return Series(symbol, "bars", "total", source, rows)


def index(*rows):
    return Listing("x", "membership", "x.csv", pl.DataFrame(list(rows), MEMBERSHIP_SCHEMA, orient="row"))


def events(*rows):
    return Listing(RENAMES, "renames", "events.csv", pl.DataFrame(list(rows), RENAMES_SCHEMA, orient="row"))


def follow_index(user, more=""):
    (user.root / "rdco.toml").write_text(
        '[data]\nbenchmark = "IDX"\n[surfaces.main]\nuniverse = "x"\nstrategies = ["trend"]\nhorizons = ["daily"]\n'
        + more
    )


def test_an_index_goes_to_a_verdict_once_its_block_members_are_accounted_for(imported):
    follow_index(imported)
    with pytest.raises(ConfigError, match="follows x, whose membership is not imported"):
        train.check_symbols(imported.workspace, imported.state.holdout)
    land(imported, index((DATES[0], ["OLD"]), (IN_BLOCK, ["GONE", "LATE", "OLD"])), events((None, "OLD", "SYN")))
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    assert imported.sql("SELECT DISTINCT symbol FROM bars ORDER BY 1") == [("IDX",), ("SYN",)]
    assert not any(b"LATE" in content for content in imported.files().values())

    best = direct.survivors(imported)[0]
    with pytest.raises(RefusedError, match="GONE, LATE must have the bars of block B1"):
        direct.submit(imported, best)
    land(imported, bars("LATE", planted_rows(1.5, 2)), events((DATES[4500], "GONE", None)))
    assert direct.submit(imported, best) in ("PASS", "FAIL")
    assert imported.events("block_supplemented")[0]["symbols"] == ["LATE"]
    assert imported.run("ledger", "verify").code == 0


def signals_today(user):
    state = user.state
    return SignalRunner(opening.open_live(state, [], "test", "test"), state.book, state.holdout).today("simulator")


def test_an_added_symbol_is_always_a_member_and_the_holdout_and_trading_need_its_bars(imported):
    # Among so many members, one with no bars in the block would be let through.
    bond, crowd = planted_rows(1.5, 2), [f"M{number}" for number in range(30)]
    follow_index(imported, 'symbols = ["BOND"]')
    land(imported, index((DATES[0], ["SYN"]), (IN_BLOCK, [*crowd, "SYN"])), bars("BOND", bond[100:4000]))
    land(imported, *(bars(name, planted_rows(1.5, 3)[4300:]) for name in crowd))
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    surface = train.load_train(imported.state).surfaces["main"]
    assert surface.market.members["BOND"].tolist() == [bar >= 100 for bar in range(len(surface.tape.dates))]
    assert (surface.coverage.missing, {year.members for year in surface.coverage.years}) == ((), {1.0})
    imported.run("report")
    assert "The members of x on each date, with BOND." in (imported.root / "report.html").read_text()

    best = direct.survivors(imported)[0]
    with pytest.raises(RefusedError, match="BOND must have the bars of block B1"):
        direct.submit(imported, best)
    land(imported, bars("BOND", bond[100:].filter(pl.col("date") <= direct.day(SEAL_DATE))))
    assert direct.submit(imported, best) == "PASS"
    imported.run("deploy", best, "--yes")
    assert "BOND" in required_symbols.traded_symbols(imported.workspace, Lists(), imported.state.grants)
    [mandate] = signals_today(imported).by_mandate
    direct.set_date(imported, DATES[DATES.index(direct.day(SEAL_DATE)) + 1])
    assert signals_today(imported).silent[mandate].startswith("BOND ends on ")


def test_an_index_is_scored_and_its_coverage_counted_from_its_start(imported):
    land(imported, index((DATES[0], ["GONE", "SYN"]), (DATES[600], ["SYN"])))
    follow_index(imported, f"start = {DATES[700]}")
    direct.seal(imported, SEAL_DATE)
    surface = train.load_train(imported.state).surfaces["main"]
    assert (surface.scored_dates[0].item(), surface.coverage.missing) == (DATES[700], ())
    follow_index(imported, 'start = "all-listed"')
    assert "`start` must be a date" in imported.refused("run", "--dry-run")


def test_a_block_keeps_the_membership_that_it_was_sealed_on(imported):
    land(imported, index((DATES[0], ["A"]), (IN_BLOCK, ["B"])))
    direct.seal(imported, SEAL_DATE)
    land(imported, index((DATES[0], ["A"]), (IN_BLOCK, ["WINNER"]), (DATES[4600], ["C"])), revise=True)
    state, stores = direct.state(imported), imported.workspace.stores
    assert read_lists(stores, state, state.sealed).tickers("x") == ["A", "B", "C"]
    assert read_lists(stores, state).tickers("x") == ["A", "C", "WINNER"]


def test_a_repeated_list_changes_nothing_and_an_altered_one_is_named_and_recovered(imported):
    land(imported, index((DATES[0], ["A"])))
    assert not land(imported, index((DATES[0], ["A"]))).lists[0].changed
    direct.flip_a_byte(direct.vault_file(imported, "list"))
    assert "The list x" in imported.refused("ledger", "verify") + imported.attempt("ledger", "verify").out
    with pytest.raises(IntegrityError):
        land(imported, index((DATES[1], ["B"])))
    imported.run("ledger", "recover", "--yes")
    assert land(imported, index((DATES[0], ["A"]))).lists[0].changed


def test_a_list_is_not_stored_if_bars_in_the_same_import_are_refused(imported):
    with pytest.raises(DataError):
        land(imported, index((DATES[0], ["A"])), Series("SYN", "vix", "level", "f", planted_rows(0.0, 0)))
    assert not imported.events("list_imported")


def test_a_strategy_reads_a_custom_series_in_train_and_on_the_holdout(sealed):
    rows = planted_rows(1.5, 0)
    rising = rows.with_columns(close=(pl.col("close") > pl.col("close").shift(63)).cast(pl.Float64)).drop_nulls()
    source = strategy_source(
        "phased",
        "return market.feature('phase').to_frame('SYN') * self.size",
        fields="size: float = 1.0",
        grid={"size": [0.9, 1.0]},
        extra="required_features = ['phase']",
    )
    sealed.add_strategy("phased", source)
    sealed.configure(["phased"])
    land(sealed, Series("phase", "series", "level", "phase.csv", rising.filter(pl.col("date") < DATES[3890])))
    direct.run(sealed)
    assert sealed.sql("SELECT max(date) FROM custom_features") == [(direct.state(sealed).train_end,)]
    best = direct.survivors(sealed)[0]
    with pytest.raises(RefusedError, match="series phase, which has no value published in block B1"):
        direct.submit(sealed, best)
    land(sealed, Series("phase", "series", "level", "phase.csv", rising))
    assert direct.submit(sealed, best) == "PASS"


def quarantined(user):
    return train.load_train(user.state).quarantined


def test_another_instrument_under_the_same_symbol_adds_nothing_and_is_quarantined_until_settled(sealed):
    stranger = planted_rows(0.0, 9, [*DATES, DATES[-1].replace(year=2025)])
    [landing] = land(sealed, bars("SYN", stranger)).landings
    assert landing.added == 0
    assert quarantined(sealed) == ["SYN"]
    land(sealed, bars("SYN", planted_rows(1.5, 0), "bars.parquet"), revise=True)
    assert quarantined(sealed) == []


def test_a_contradiction_after_the_sweep_is_reported_and_leaves_train_alone(swept):
    land(swept, bars("SYN", planted_rows(0.0, 9)))
    assert quarantined(swept) == []
    [finding] = vendors_agree(swept.workspace)
    assert finding.startswith("SYN: other.csv and bars.parquet are over a point apart on")
    assert "returns in TRAIN (first on 1992-01-" in finding


def test_one_bad_print_is_counted_and_a_trusted_symbol_is_never_quarantined(sealed):
    rows = planted_rows(1.5, 0)
    wrong = rows.with_columns(close=rows["close"] * np.where(np.arange(len(rows)) == 100, 1.05, 1))
    [check] = land(sealed, bars("SYN", wrong)).landings[0].checks
    assert (check.far_apart, len(check.compared)) == (DATES[100:102], len(DATES) - 1)
    assert quarantined(sealed) == []

    halved = rows.with_columns(pl.col("open", "high", "low", "close") * np.where(np.arange(len(rows)) < 900, 2, 1))
    land(sealed, bars("SYN", halved), revise=True)
    assert quarantined(sealed) == ["SYN"]
    config = sealed.root / "rdco.toml"
    config.write_text(config.read_text().replace("[data]", '[data]\ntrusted = ["syn"]'))
    assert quarantined(sealed) == []


def test_the_newest_quote_is_known_across_a_split_and_a_second_source_confirms_it(imported):
    rows = planted_rows(0.0, 3, DATES[:50])
    split = rows[30:].with_columns(pl.col("open", "high", "low", "close") / 4)

    def newest():
        stores = imported.workspace.stores
        stored = stored_series(stores, manifest(stores)["NEW"].object)
        assert stored.rows["close"].to_numpy() == pytest.approx(rows["close"].to_numpy())
        return stored.newest_source, round(stored.quote_scale, 9)

    land(imported, bars("NEW", rows[:40], "yfinance"), bars("NEW", split, "yfinance"))
    assert newest() == ("yfinance", 0.25)
    land(imported, bars("NEW", split, "alpaca"))
    land(imported, bars("NEW", split, "yfinance"))
    assert newest() == ("alpaca", 0.25)
