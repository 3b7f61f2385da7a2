"""The `rdco` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

import typer

from rdco_assets.cli import (
    daily,
    demo,
    drafting,
    holdout,
    importing,
    judging,
    ledger,
    reports,
    research,
    setup,
    studies,
    thesis,
    trading,
)
from rdco_assets.cli.arguments import AT_EXIT
from rdco_assets.cli.encoding import use_utf8
from rdco_assets.core.errors import IntegrityError, RdcoError

app = typer.Typer(
    help="Sweep trading strategies, count every trial, and refuse the ones that are luck.\n\n"
    "Start with `rdco judge FILE` or `rdco demo`, or: init, fetch or import, seal, run, report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
app.command()(demo.demo)
app.command()(judging.judge)
app.command()(setup.init)
app.command()(importing.fetch)
app.command("import")(importing.import_files)
app.command()(importing.remove)
app.command()(importing.convert)
app.command()(holdout.seal)
app.command()(research.run)
app.command()(research.status)
app.command()(research.explain)
app.command()(research.ensemble)
app.command()(drafting.new)
app.command()(drafting.check)
app.command()(drafting.add)
app.command()(reports.report)
app.command()(reports.returns)
app.command()(reports.weights)
app.command()(reports.trades)
app.command()(research.sql)
app.command()(studies.audit)
app.command()(studies.calibrate)
app.command()(trading.deploy)
app.command()(trading.incubate)
app.command()(trading.capital)
app.command()(trading.adopt)
app.command()(trading.retire)
app.command()(trading.halt)
app.command()(trading.resume)
app.command()(trading.resolve)
app.command()(daily.daily)
app.command()(daily.today)
app.command()(daily.attribution)
app.command()(daily.doctor)
app.command()(setup.ui)
app.command()(setup.backup)
app.command()(setup.restore)
app.command()(thesis.anchor)
app.add_typer(thesis.app, name="thesis")
app.add_typer(holdout.app, name="holdout")
app.add_typer(ledger.app, name="ledger")


@contextmanager
def _without(*libraries: str) -> Iterator[None]:
    """Dagster's libraries load these if they can, to colour tracebacks that no command shows."""
    hidden = [name for name in libraries if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def _narrowed(word: str) -> typer.Typer:
    """Typer builds the options of every command before it runs one, so it is given only that of this name, if any."""
    commands = [own for own in app.registered_commands if word == (own.name or getattr(own.callback, "__name__", ""))]
    if not commands:
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = commands, []
    narrowed.callback()(lambda: None)  # With none, a lone command would lose its name.
    return narrowed


def main() -> None:
    """Exit 0 on success, 1 on a refusal or a failure, and 2 on bad usage."""
    # Libraries make a million objects that live to the end. Searching them for garbage would take a third of the start.
    gc.set_threshold(1_500_000, 10, 100)
    atexit.register(gc.freeze)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own holds on to what it has freed.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # Its idle threads would spin on the workers' core.
    use_utf8()
    progress = logging.getLogger("rdco")
    progress.handlers, progress.propagate = [logging.StreamHandler(sys.stderr)], False
    progress.setLevel(logging.INFO)
    try:
        with _without("rich", "pygments"), AT_EXIT:
            _narrowed("".join(sys.argv[1:2]))(prog_name="rdco")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except RdcoError as error:
        if isinstance(error, IntegrityError):
            ledger.alert_damage(error)
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: There is not enough memory. Close other programs or use fewer symbols, and run it again.")
    except RecursionError:
        sys.exit("Error: Something that this command read is nested too deeply. Give it simpler input.")
    except UnicodeEncodeError as error:
        sys.exit(f"Error: {error.object[:80]!a} is not valid text in {error.encoding}. Retype or rename it.")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
