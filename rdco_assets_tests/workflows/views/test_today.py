"""The morning view."""

import re

import polars as pl
import pytest

from rdco_assets.workflows.trading import daily, overrides
from rdco_assets_tests import direct
from rdco_assets_tests.support import User
from rdco_assets_tests.workflows.trading.days import DAYS, ENTRY, add_settings, deploy, land, quiet_rows, trade


@pytest.mark.slow
def test_holding_mu_and_smh_and_incubating_one_idea(real_data, tmp_path):
    user, prices = User(tmp_path / "workspace"), real_data / "prices"
    user.run("init", user.root)
    config = user.root / "rdco.toml"
    config.write_text(re.sub(r"strategies = .*", 'strategies = ["markov"]\nhorizons = ["weekly"]', config.read_text()))
    user.run("import", prices / "etfs.parquet", "--symbol", "SPY,SMH")
    user.run("import", prices / "chips_adjusted_close_only.parquet", "--symbol", "MU")
    direct.seal(user, "2026-03-02")
    direct.run(user)
    user.run("adopt", "MU", "--lot", "20,60.5,2023-01-05", "--lot", "10,95,2024-08-06")
    user.run("adopt", "SMH", "--lot", "25,150,2023-06-01")
    [(idea,)] = user.sql("SELECT trial_id FROM gate_results LIMIT 1")
    assert "Only a PASS" in user.refused("deploy", idea, "--yes")
    user.run("incubate", idea)
    for day in ("2026-03-03", "2026-03-04"):
        daily.run_steps(user.state)
        direct.advance(user, day)
        out = user.run("today").out
        assert f"as of the close of {day}" in out
        assert re.search(r"Regime: \w+ for \d+ sessions?, by markov. A dashboard", out)
        assert re.search(r"Correlation cluster MU, SMH +\$[\d,.]+ +\$20,000.00", out)
        assert "incubated, unvalidated" in out
        assert "Hold: no price sells the core." in out
        assert ("bought" in out) == (day == "2026-03-03")
    assert user.status()["trials"] == 12


def test_with_nothing_held_the_routine_says_so_and_trades_nothing(imported):
    assert "Nothing is held" in imported.run("today").out
    assert "Nothing is sealed yet" in imported.run("doctor").out
    assert imported.run("attribution").out.count("\n") == 1
    assert "Nothing is deployed" in daily.reason_to_skip(imported.workspace)


@pytest.fixture
def holder(tmp_path):
    """With $10,000 in cash that earns nothing, adopts 100 Q at 100. IDX goes to 102 and 99.96, and Q to 104 and 106."""
    user = User(tmp_path / "workspace")
    user.run("init", user.root)
    (user.root / "rdco.toml").write_text('[data]\nbenchmark = "IDX"\ncash_rate_percent = 0.0')
    add_settings(user, "[trading]\nstarting_cash = 10000.0")
    land(user, "IDX", quiet_rows(102, 99.96, 77.77))
    land(user, "Q", quiet_rows(104, 106, 77.77))
    direct.set_date(user, DAYS[0])
    user.run("adopt", "Q", "--lot", "100,60,2011-03-01")
    return user


def lines(out):
    return [" ".join(line.split()) for line in out.splitlines()]


def test_today_gives_profit_beside_the_benchmark_and_an_adoption_is_no_return(holder):
    trade(holder, DAYS[1])
    holder.run("adopt", "IDX", "--lot", "100,1,2011-03-01")
    direct.set_date(holder, DAYS[2])
    behind = lines(holder.run("today").out)
    assert behind[:2] == [
        "1 thing needs your attention:",
        "! simulator: the book is 1 session behind the bars. Run `rdco daily`.",
    ]
    assert behind[-1] == "Next: `rdco daily`."

    trade(holder)
    settled = lines(holder.run("today").out)
    assert settled[0] == "Nothing needs your attention."
    assert settled[-1] == f"Next: `rdco daily --as-of {DAYS[3]}` after the close of {DAYS[3]}."
    assert settled[1:-1] == behind[2:-1]
    # $400 on $20,000, then $200 - $204 on $30,600.
    assert f"On {DAYS[2]} -$4.00 -0.01% -2.00%" in settled
    assert f"Since {DAYS[0]} +$396.00 +1.99% -0.04%" in settled
    assert f"Profit from {DAYS[1]}: +$600.00, or +6.00%, against -0.04% for IDX." in settled
    assert f"Profit from {DAYS[2]}: -$204.00, or -2.00%, against -2.00% for IDX." in settled
    assert "(total) $396.00 $0.00 $396.00 $0.00 $0.00 $30,596.00" in settled
    assert "Q Q 100 $106.00 $10,600.00 34.6%" in settled
    assert "transfer_price" not in str(holder.events("adopted"))
    reads = holder.sql("SELECT * FROM access_log")
    assert sum("the morning view" in str(read) and "IDX" in str(read) for read in reads) == 2


def test_kept_shares_have_no_value_in_the_export_or_the_report_which_reads_no_price(holder):
    trade(holder, DAYS[2])
    holder.run("retire", "Q", "--keep-shares")
    exported = pl.read_csv(holder.run("attribution", "--total").out.encode())
    released = "broker,mandate,first_day,last_day,pnl,realised,unrealised,income,fees,value,capital,return_on_capital"
    assert ",".join(exported.columns[:12]) == released
    assert exported.select("mandate", "pnl", "realised", "unrealised", "value").rows() == [
        ("Q", 600, 600, 0, 0),
        ("(cash)", 0, 0, 0, 10_000),
        ("(total)", 600, 600, 0, 10_000),
    ]
    reads = holder.sql("FROM access_log")
    holder.run("report")
    page = (holder.root / "report.html").read_text()
    [total] = re.findall(r'(?s)<tr class="total">\s*<td>Total</td>(.*?)</tr>', page)
    assert re.findall(r">([^<\s]+)<", total) == [
        "+3.00%",
        "$600.00",
        "$600.00",
        "$0.00",
        "$0.00",
        "$0.00",
        "$10,000.00",
    ]
    assert "A transfer, not profit" in page
    assert holder.sql("FROM access_log") == reads


def test_a_strategy_goes_by_its_name_and_a_halt_comes_first(passed):
    direct.set_date(passed, DAYS[ENTRY])
    mandate = deploy(passed)
    trade(passed)
    trade(passed, DAYS[ENTRY + 3], daily.STEPS)
    overrides.halt(passed.workspace, "A bad feeling.")
    out = lines(passed.run("today").out)
    assert out[1].startswith("! simulator is halted")
    assert out[-1] == "Next: `rdco daily`."
    [named] = [line for line in out if mandate in line]
    assert re.fullmatch(rf"trend\(lookback=\d+\) \w+ \[{mandate}\]", named)
    assert any(line.startswith("Its edge over 3 sessions") for line in out)


def test_a_kill_switch_that_the_next_run_will_fire_comes_first(holder):
    land(holder, "R", quiet_rows(85))
    holder.run("adopt", "R", "--lot", "800,60,2011-03-01")
    direct.set_date(holder, DAYS[1])
    out = lines(holder.run("today").out)
    # $400 - $12,000, on $100,000.
    assert f"The halt is from {DAYS[1]}. The kill switch fired: equity is 11.6% under its peak." in out[1]
    assert (out[-1], holder.events("halted")) == ("Next: `rdco daily`.", [])
