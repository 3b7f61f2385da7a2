"""Makes the sample of today's storage format: `python -m rdco_assets_tests.formats.freeze`.

It is a backup of a workspace with invented prices, which has been through every stage, and beside it what the workspace
said of itself then. Run it once for each new format. A sample of a released format is never made again.
"""

import json
import os
import tempfile
from contextlib import chdir
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from rdco_assets.data.synthetic import bar_rows, garch_surprises, ruled_closes
from rdco_assets.storage.migrations import latest_version
from rdco_assets_tests import direct, theses
from rdco_assets_tests.formats.summary import summary
from rdco_assets_tests.support import DATES, TREND, User, edge_that_ends, planted_rows

CONFIG = """[data]
benchmark = "IDX"
[surfaces.main]
symbols = ["SYN"]
strategies = ["trend"]
horizons = ["daily", "weekly"]
[surfaces.index]
universe = "club"
strategies = ["trend"]
horizons = ["daily"]
"""
LAST = date(2012, 12, 31)
SEAL, TRAIN_END, TRADED = "2007-06-29", date(2002, 5, 24), "2008-08-29"


def write_files(folder):
    series = {"IDX": planted_rows(0.0, 1), "END": edge_that_ends(TRAIN_END)}
    for seed, symbol in enumerate(("SYN", "UPA", "UPB"), 2):
        random = np.random.default_rng(seed)
        flat = garch_surprises(len(DATES), random) - 0.08 / 252  # With no rise to hold, only timing pays.
        closes = ruled_closes(flat, np.full(len(DATES), 2 * 0.16 / 252), lookback=21)
        series[symbol] = bar_rows(DATES, closes, random)
    for symbol, rows in series.items():
        columns = ["open", "high", "low", "close"] if symbol == "SYN" else ["close"]
        rows = rows.filter(pl.col("date") <= LAST).select("date", pl.col(columns).round(2))
        rows.with_columns(adj_close="close").write_csv(folder / f"{symbol}.csv")
    days = [day for day in DATES if day <= LAST]
    pl.DataFrame({"DATE": days, "DTB3": 2.5}).write_csv(folder / "DTB3.csv")
    (folder / "club.csv").write_text("ticker,start,end\nOLD,1992-01-02,\nGONE,1992-01-02,1995-01-03\nNEW,2012-12-03,\n")
    (folder / "renames.csv").write_text("old,new\nOLD,END\n")
    (folder / "phase.csv").write_text("date,value,published\n2000-01-31,1,2000-02-14\n2005-01-31,2,2005-02-14\n")


def best(user, surface, horizon):
    query = (
        f"SELECT candidate_id, passed, reason FROM gate_results WHERE surface = '{surface}' AND horizon = '{horizon}'"
    )
    candidate, passed, reason = user.sql(query)[0]
    assert passed, f"{surface}: {reason}"
    return candidate


def build(user):
    user.run("init", user.root)
    for built_in in (user.root / "strategies").iterdir():
        built_in.unlink()
    (user.root / "rdco.toml").write_text(CONFIG)
    user.add_strategy("trend", TREND.replace("[42, 50, 56, 63, 70, 77, 84, 100]", "[15, 21, 63]"))
    user.add_strategy("cycle", theses.SOURCE)
    for path in sorted(Path().glob("*.csv")):
        user.run("import", path, *["--name", path.stem] * (path.stem in ("club", "phase")))
    direct.seal(user, SEAL)
    user.run("ledger", "declare", 5, "--note", "Tried by hand.", "--yes")
    user.run("run")
    user.run("holdout", "seal-symbols", "UPA,UPB", "--yes")
    passed, spare, ended = (best(user, *where) for where in (("main", "daily"), ("main", "weekly"), ("index", "daily")))
    user.run("ensemble", "--surface", "main")
    assert (direct.submit(user, passed), direct.submit(user, ended)) == ("PASS", "FAIL")
    user.run("anchor", "cycle", "price", "--state", "confirmed", "--on", "1999-01-04")
    user.run("thesis", "validate", "cycle")
    with (user.root / "rdco.toml").open("a") as config:
        config.write("[gates]\nmin_fills = 21\n")
    direct.advance(user, "2008-07-31")
    user.run("deploy", passed, "--yes")
    user.run("incubate", spare, "--sizing", "follow")
    user.run("capital", spare, "3000")
    user.run("adopt", "IDX", "--lot", "10,90,2001-03-01")
    user.run("halt")
    user.run("resume")
    user.run("daily", "--replay", "--as-of", TRADED)
    user.run("holdout", "view", "--block", "B2", "--reason", "A bad tick.", "--owner", "owner", "--yes")
    user.run("holdout", "sign-off", user.sql("SELECT seq FROM ledger WHERE kind = 'viewed'")[0][0], "--by", "owner")
    user.run("run")


def main():
    target = Path(__file__).resolve().with_name(f"{latest_version()}.zip")
    os.environ["LOGNAME"] = "owner"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_files(Path(folder))
        user = User(Path(folder) / "workspace")
        build(user)
        user.run("backup", target)
        target.with_suffix(".json").write_text(json.dumps(summary(user), indent=1) + "\n")


if __name__ == "__main__":
    main()
