"""Commands that import, remove, convert and fetch market data."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import at_terminal, confirm, print_csv, say
from rdco_assets.core.errors import DataError
from rdco_assets.core.words import counted

Symbols = Annotated[
    list[str] | None,
    typer.Option(
        "--symbol", help="The symbol of a one-symbol file, or those to take from many. Repeat it, or use A,B."
    ),
]
Kind = Annotated[
    Literal["bars", "vix", "rates", "returns", "series", "membership", "renames"] | None,
    typer.Option(
        metavar="KIND", help="If it is not detected: bars, vix, rates, returns, series, membership or renames."
    ),
]
Basis = Annotated[
    Literal["split", "total"] | None,
    typer.Option(help="Whether closes are adjusted for splits only, or for dividends too."),
]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read a date such as 01/02/2020.")]
Decimal = Annotated[Literal["point", "comma"] | None, typer.Option(help="How to read a number such as 1.234.")]
Name = Annotated[str | None, typer.Option(help="The name of an index or a custom series, such as sp500.")]
Dated = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The day on which an undated list of members was current."),
]
PublishedAfter = Annotated[
    int | None,
    typer.Option(min=0, metavar="DAYS", help="Calendar days from the date of a custom value to its publication."),
]
Resample = Annotated[bool, typer.Option("--resample", help="Make daily bars from intraday ones, in New York's hours.")]
TimeZone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The zone in which daily stamps fall on their day, or that of intraday times."),
]
Unit = Annotated[Literal["percent", "fraction"] | None, typer.Option(help="Whether a return of 1% is 1 or 0.01.")]
Fetched = Annotated[list[str] | None, typer.Option("--symbol", help="Fetch only these; repeat it, or use commas.")]
Source = Annotated[
    Literal["yfinance", "stooq", "tiingo", "alpaca", "cboe", "fred", "wikipedia", "ishares"] | None,
    typer.Option(help="Ask only this source, whether or not rdco.toml names it."),
]
Revise = Annotated[
    bool,
    typer.Option("--revise", help="Download whole histories, and take them where they differ from what is stored."),
]


def import_files(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="CSV, JSON, Parquet or xlsx files, or folders or zips.")
    ],
    symbols: Symbols = None,
    kind: Kind = None,
    basis: Basis = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    name: Name = None,
    dated: Dated = None,
    published_after: PublishedAfter = None,
    resample: Resample = False,
    time_zone: TimeZone = None,
    unit: Unit = None,
    revise: Annotated[
        bool, typer.Option("--revise", help="Where the files disagree with what is stored, take theirs.")
    ] = False,
    same_download: Annotated[
        bool, typer.Option("--same-download", help="Join bars that do not overlap, as they share one price scale.")
    ] = False,
) -> None:
    """Store bars, returns, VIX, bill rates, custom series or lists of tickers. All the files are imported, or none."""
    from rdco_assets.cli.import_summary import show_import
    from rdco_assets.data.readers import ReadOptions
    from rdco_assets.workflows.data import importing
    from rdco_assets.workflows.views.status import read_status

    workspace = open_workspace()
    symbol, day = ",".join(symbols) if symbols else None, dated.date() if dated else None
    options = ReadOptions(
        symbol, kind, basis, date_order, decimal, name, day, published_after, resample, time_zone, unit
    )
    show_import(importing.import_files(workspace, paths, options, revise=revise, same_download=same_download), revise)
    say(f"Next: {read_status(workspace).next_step}")


def remove(
    symbol: Annotated[str, typer.Argument(metavar="SYMBOL", help="A ticker, vix, rates, or a custom series' name.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")] = False,
) -> None:
    """Remove a series that was imported by mistake, by its symbol. Trials that used it stay counted."""
    from rdco_assets.workflows.data import removing
    from rdco_assets.workflows.views.status import read_status

    workspace = open_workspace()
    removal = removing.propose(workspace, symbol)
    series = removal.series
    say(
        f"This removes {series.symbol}: {counted(series.row_count, 'row')} of {series.kind} from {series.source}, "
        f"{series.first_date} to {series.last_date}."
    )
    if removal.trials:
        say(f"It was used by {counted(len(removal.trials), 'trial')}. N stays as it is, and every verdict stands.")
    for label in removal.queued:
        say(f"{label} needs it, and will leave the queue unanswered when its turn comes, at no cost.")
    confirm("Remove it? Only another import brings it back.", yes or not at_terminal())
    removing.remove(workspace, removal)
    say(f"Removed {series.symbol}.")
    say(f"Next: {read_status(workspace).next_step}")


def convert(
    file: Path,
    symbols: Symbols = None,
    kind: Kind = None,
    basis: Basis = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    name: Name = None,
    dated: Dated = None,
    published_after: PublishedAfter = None,
    resample: Resample = False,
    time_zone: TimeZone = None,
    unit: Unit = None,
) -> None:
    """Print what import would read from a file, as CSV. Needs no workspace."""
    from rdco_assets.data.readers import ReadOptions, printable, read_files

    symbol, day = ",".join(symbols) if symbols else None, dated.date() if dated else None
    options = ReadOptions(
        symbol, kind, basis, date_order, decimal, name, day, published_after, resample, time_zone, unit, preview=True
    )
    found, notes = read_files([file], options)
    table = printable(found)
    print_csv(table.columns, table.iter_rows())
    for note in notes:
        say(note, aside=True)
    label = table.columns[0]
    if label != "date" and (table[label] == "").any():
        flag = "--symbol" if label == "symbol" else "--name"
        say(f"The {label} column is blank, as {file.name} does not give it. Import will need {flag}.", aside=True)


def fetch(source: Source = None, symbols: Fetched = None, revise: Revise = False) -> None:
    """Bring bars, VIX, bill rates and index membership up to date, encrypted. SPY's history needs no key."""
    from rdco_assets.cli.import_summary import show_import
    from rdco_assets.workflows.data import fetching
    from rdco_assets.workflows.data.fetching import sources
    from rdco_assets.workflows.views.status import read_status

    workspace = open_workspace()
    names = [name for typed in symbols or () for name in typed.split(",")]
    outcomes = sources.fetch(workspace, source, names, revise=revise)
    show_import(fetching.imported(outcomes), revise)
    for outcome in outcomes:
        say(f"{outcome.label}: {outcome.summary}")
        for note in outcome.notes:
            say(note, indent=2)
    if fetching.start_schedule(workspace):
        say('While `rdco ui` runs, it will now fetch after each close. `fetch.schedule = "off"` stops that.')
    if failures := [failure for outcome in outcomes for failure in outcome.failures]:
        for failure in failures:
            say(failure, aside=True)
        raise DataError("Not everything was fetched; the causes are above. What did arrive is stored.")
    say(f"Next: {read_status(workspace).next_step}")
