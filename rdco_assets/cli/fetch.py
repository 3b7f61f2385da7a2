"""`rdco fetch`."""

from typing import Annotated, Literal

import typer

from rdco_assets.cli.terminal import say
from rdco_assets.core.errors import DataError

Source = Annotated[
    Literal["yfinance", "stooq", "tiingo", "alpaca", "cboe", "fred", "wikipedia", "ishares"] | None,
    typer.Option(help="Ask only this source, whether or not rdco.toml names it."),
]
Symbols = Annotated[list[str] | None, typer.Option("--symbol", help="Fetch only these; repeat it, or use commas.")]
Revise = Annotated[
    bool,
    typer.Option("--revise", help="Download whole histories, and take them where they differ from what is stored."),
]


def fetch(source: Source = None, symbols: Symbols = None, revise: Revise = False) -> None:
    """Bring bars, VIX, bill rates and index membership up to date, encrypted. SPY's history needs no key."""
    from rdco_assets.cli.import_summary import show_import
    from rdco_assets.workflows.data import fetching
    from rdco_assets.workflows.views.status import read_status
    from rdco_assets.workspace import Workspace

    workspace = Workspace.open()
    names = [name for typed in symbols or () for name in typed.split(",")]
    outcomes = fetching.fetch(workspace, source, names, revise=revise)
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
