"""Builds small workspaces, and runs the command line on them."""

import io
import json
import logging
import os
import subprocess
import sys
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

from rdco_assets.cli import main
from rdco_assets.data.calendar import sessions
from rdco_assets.data.feed import Feed
from rdco_assets.data.synthetic import reference_rows
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

CHECKOUT = Path(__file__).parents[1]
DATES = sessions(date(1992, 1, 1), date(2024, 12, 31))
SEAL_DATE = "2012-06-29"


def strategy_source(name, body, *, fields="", grid=None, family="trend", prior="high", extra=""):
    """A strategy file whose `weights` has this body. `extra` is more of the class."""
    return "\n".join(
        [
            "from dataclasses import dataclass, replace",
            "import numpy as np",
            "import pandas as pd",
            "from rdco_assets import Metadata, NullResult, Strategy, indicators",
            "@dataclass(frozen=True)",
            "class Rule(Strategy):",
            f"    {fields}",
            f"    metadata = Metadata(family={family!r}, name={name!r}, economic_prior='Why.', "
            f"prior_strength={prior!r})",
            f"    param_space = {grid or {}!r}",
            textwrap.indent(textwrap.dedent(extra), "    "),
            *(["    def weights(self, market):", textwrap.indent(textwrap.dedent(body), " " * 8)] if body else []),
            "",
        ]
    )


# Makes Gate 0 pass, so that a later stage has to do the rejecting.
NULL_HOLDS = "def null_test(self, market): return NullResult('nothing', 1.0, None, True)"

TREND = strategy_source(
    "trend",
    "return indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)",
    fields="lookback: int = 63",
    grid={"lookback": [42, 50, 56, 63, 70, 77, 84, 100]},
)


def planted_rows(true_ir, seed, dates=DATES):
    return reference_rows(dates, true_ir, np.random.default_rng(seed))


def synthetic_surface(symbols=("A", "B", "C", "D"), bars=1200, true_ir=0.0, seed=0):
    """Independent reference series, with another as the index."""
    random, dates = np.random.default_rng(seed), DATES[:bars]
    series = {symbol: reference_rows(dates, true_ir, random) for symbol in (*symbols, "IDX")}
    return Feed.of(series, dates[-1], "IDX", 2.0).surface(symbols, 252)


def write_bars(path, **series):
    """A long-format Parquet file of each symbol's rows."""
    frames = [rows.drop("dividend").with_columns(symbol=pl.lit(s), adj_close="close") for s, rows in series.items()]
    pl.concat(frames, how="diagonal_relaxed").write_parquet(path)
    return path


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass(frozen=True)
class User:
    """Someone typing commands in a workspace, with no terminal."""

    root: Path

    def attempt(self, *arguments, stdin=None):
        """Run `rdco` in this process. An exception other than an exit is a traceback that a user would see."""
        out, err, code = io.StringIO(), io.StringIO(), 0
        with (
            mock.patch.dict(os.environ, RDCO_WORKSPACE=str(self.root)),
            mock.patch.multiple(sys, argv=["rdco", *map(str, arguments)], stdin=stdin or io.StringIO()),
            mock.patch.object(logging.getLogger("rdco"), "handlers", []),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as stop:
                code = 1 if isinstance(stop.code, str) else stop.code or 0
                err.write(stop.code + "\n" if isinstance(stop.code, str) else "")
        return Result(code, out.getvalue(), err.getvalue())

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.code == 0, result.err
        return result

    def refused(self, *arguments):
        """The one-line message of a command that must exit 1."""
        result = self.attempt(*arguments)
        assert result.code == 1, result.out + result.err
        assert result.err.count("Error: ") == 1, result.err
        return result.err.splitlines()[-1]

    def spawn(self, *arguments, through=(), **options):
        """Start `rdco` as a process of its own, `through` a program such as `env`."""
        return subprocess.Popen(
            [*through, sys.executable, "-m", "rdco_assets", *map(str, arguments)],
            env=os.environ | {"RDCO_WORKSPACE": str(self.root)},
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            | options,
        )

    def in_a_process(self, *arguments, **options):
        process = self.spawn(*arguments, **options)
        out, err = process.communicate(timeout=600)
        return Result(process.returncode, out, err)

    @property
    def workspace(self):
        return Workspace.open(self.root)

    @property
    def state(self):
        return WorkspaceState.read(self.workspace)

    def status(self):
        return self.run("status", "--json").json

    def sql(self, query):
        with self.workspace.warehouse.read() as tables:
            return tables.tuples(query)

    def events(self, kind):
        return [json.loads(body) for (body,) in self.sql(f"SELECT body FROM ledger WHERE kind = '{kind}' ORDER BY seq")]

    def configure(self, strategies=("trend",), symbols=("SYN",), more="", horizon="daily"):
        """Rewrite `rdco.toml` with one surface."""
        (self.root / "rdco.toml").write_text(
            f'[data]\nbenchmark = "IDX"\n[surfaces.main]\nsymbols = {json.dumps(symbols)}\n'
            f'strategies = {json.dumps(strategies)}\nhorizons = ["{horizon}"]\n{more}\n'
        )

    def add_strategy(self, name, source):
        (self.root / "strategies" / f"{name}.py").write_text(source)

    def files(self):
        """The content of every file, but for locks."""
        return {p: p.read_bytes() for p in self.root.rglob("*") if p.is_file() and p.suffix != ".lock"}


def imported_workspace(folder, rows):
    """A workspace with SYN, an index with no edge, and the `trend` strategy. The imported file lies beside it."""
    user = User(folder / "workspace")
    user.run("init", user.root, "--benchmark", "IDX", "--symbols", "SYN")
    user.configure()
    user.add_strategy("trend", TREND)
    user.run("import", write_bars(folder / "bars.parquet", SYN=rows, IDX=planted_rows(0.0, 1, rows["date"].to_list())))
    return user


def edge_that_ends(last_date):
    """A planted edge through a date, and after it noise around one level, which whipsaws every trend rule."""
    rows = planted_rows(1.5, 0)
    late = (rows["date"] > last_date).to_numpy()
    close = rows["close"].to_numpy().copy()
    close[late] = close[~late][-1] * np.exp(np.random.default_rng(0).normal(0, 0.007, late.sum()))
    opening = np.concatenate([close[:1], close[:-1]])
    return rows.with_columns(open=opening, high=np.maximum(opening, close), low=np.minimum(opening, close), close=close)
