"""What the commands do, by calling their workflows directly, since each launch of a Dagster job takes seconds."""

from datetime import date

from rdco_assets.data.readers import ReadOptions
from rdco_assets.workflows.data import importing, train
from rdco_assets.workflows.holdout import job, sealing, submission, symbol_sealing, verdicts
from rdco_assets.workflows.research import judging, planning, sweeping
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.status import status


def state(user):
    return WorkspaceState.of(user.workspace).holdout


def blocks(user):
    return [(block.id, block.state) for block in state(user).all_blocks.values()]


def survivors(user):
    return [survivor.candidate_id for survivor in status(user.workspace).survivors]


def import_file(user, path):
    importing.import_files(user.workspace, [path], ReadOptions())


def do_due_work(user):
    workspace = user.workspace
    if block := job.due_work(workspace).due_block:
        job.do_due_work(workspace, block, "test")


def seal(user, as_of, block_bars=None):
    workspace = user.workspace
    sealing.register(workspace, sealing.propose(workspace, day(as_of), block_bars, []))
    do_due_work(user)


def seal_symbols(user, symbols):
    if proposal := symbol_sealing.propose(user.workspace, symbols):
        symbol_sealing.reserve(user.workspace, proposal)
    do_due_work(user)


def advance(user, as_of=None):
    """The part of a run that comes before research: the clock, reseals and the queue."""
    planning.begin_run(user.workspace, day(as_of), [])
    do_due_work(user)


def run(user, as_of=None):
    advance(user, as_of)
    workspace = user.workspace
    train.publish(workspace)
    planning.register(workspace)
    sweeping.sweep(workspace, lambda progress: None)
    judging.judge(workspace)
    verdicts.publish(workspace)


def enqueue(user, candidate, **options):
    proposal = submission.propose(user.workspace, candidate, **options)
    if isinstance(proposal, submission.Proposal):
        submission.enqueue(user.workspace, proposal)


def submit(user, candidate, **options):
    enqueue(user, candidate, **options)
    do_due_work(user)
    return submission.outcome(user.workspace, candidate).verdict


def view(user, *options):
    return user.run("holdout", "view", "--reason", "a bad tick", "--owner", "owner", "--yes", *options)


def tamper(user, statement):
    with user.workspace.warehouse.write() as tables:
        tables.connection.execute(statement)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def vault_file(user, kind):
    return min((user.root / "warehouse" / "vault").glob(f"{kind}-*"))


def day(as_of):
    return date.fromisoformat(as_of) if isinstance(as_of, str) and as_of != "latest" else as_of
