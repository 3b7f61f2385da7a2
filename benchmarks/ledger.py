"""Reading and verifying a ledger, working out N and the holdout's state, and appending a row, at two lengths."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import show, timed
from rdco_assets.core.ids import canonical_json
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.kinds import Row
from rdco_assets.holdout.ledger.storage import now
from rdco_assets.holdout.ledger.trials import TrialBook, TrialsDeclared
from rdco_assets.storage.chain import GENESIS, row_hash
from rdco_assets.storage.tables import LEDGER
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Config, Workspace


def declaration(n: int) -> TrialsDeclared:
    return TrialsDeclared(count=1, note="A trial run elsewhere.", principal="user:bench", cumulative_n=n)


def declare(workspace: Workspace, n: int) -> TrialBook:
    state = WorkspaceState.read(workspace)
    state.record(declaration(n))
    return state.book


def seconds(rows: int) -> float:
    entries, head, at = [], GENESIS, now()
    for seq in range(1, rows + 1):
        row = (seq, at, TrialsDeclared.kind, canonical_json(declaration(seq).model_dump()), head)
        entries.append(Row(*row, head := row_hash(*row)))
    with TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder), Config())
        with workspace.warehouse.write() as tables:
            tables.insert(LEDGER, entries)
        workspace.stores.ledger.set_checkpoint(History(tuple(entries)))
        del entries
        taken, book = timed(lambda: declare(workspace, rows + 1))
    if (book.n, book.declared) != (rows + 1, rows + 1):
        raise SystemExit(f"N is {book.n}, not {rows + 1}.")
    return taken


if __name__ == "__main__":
    seconds(10)
    short, long = seconds(10_000), seconds(100_000)
    show("Ten times the rows", long / short, f"{short:.2f} s for 10,000 and {long:.2f} s for 100,000.", most=12)
