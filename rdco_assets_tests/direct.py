"""What the commands do, by calling their workflows directly, since each launch of a Dagster job takes seconds."""

from datetime import date
from unittest import mock

from rdco_assets.data.readers import ReadOptions
from rdco_assets.pipeline import launch
from rdco_assets.workflows import run as workflow
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.data import importing, train
from rdco_assets.workflows.holdout import job, sealing, submission, symbol_sealing, verdicts
from rdco_assets.workflows.research import judging, planning, sweeping
from rdco_assets.workflows.state import locked_state
from rdco_assets.workflows.trading import daily, round_schedule
from rdco_assets.workflows.views.status import status


def state(user):
    return user.state.holdout


def blocks(user):
    return [(block.id, block.state) for block in state(user).all_blocks.values()]


def survivors(user):
    return [survivor.candidate_id for survivor in status(user.state).survivors]


def import_file(user, path):
    importing.import_files(user.workspace, [path], ReadOptions())


def do_due_work(user):
    with locked_state(user.workspace) as locked:
        job.launch_if_due(locked, Jobs())


def seal(user, as_of, block_bars=None):
    sealing.seal(user.workspace, Jobs(), sealing.propose(user.workspace, day(as_of), block_bars, []))


def seal_symbols(user, symbols):
    symbol_sealing.seal(user.workspace, Jobs(), symbol_sealing.propose(user.workspace, symbols))


def advance(user, as_of=None):
    """The part of a run that comes before research: the clock, reseals and the queue."""
    with locked_state(user.workspace) as locked:
        workflow.reseal(locked, Jobs(), day(as_of))


def set_date(user, as_of):
    with locked_state(user.workspace) as locked:
        locked.move_clock(as_of)


def run(user, as_of=None):
    workflow.run(user.workspace, Jobs(), day(as_of))


def step(take, user):
    """One step of research, as its asset takes it when it is launched alone."""
    with locked_state(user.workspace) as locked:
        return take(locked, train.load_train(locked))


def sweep(user, tell=print):
    return step(lambda locked, loaded: sweeping.sweep(locked.workspace, locked.book, loaded, tell), user)


def enqueue(user, candidate, **options):
    proposal = submission.propose(user.workspace, candidate, **options)
    if isinstance(proposal, submission.Proposal):
        with locked_state(user.workspace) as locked:
            submission.enqueue(locked, proposal)


def submit(user, candidate, **options):
    return submission.submit(user.workspace, Jobs(), submission.propose(user.workspace, candidate, **options)).verdict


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


class Jobs:
    """What the jobs' steps do, without Dagster. Nothing is judged again after a query."""

    def run_holdout(self, state, block_id):
        job.do_due_work(state, block_id, "test")
        announce_events(state.workspace, state.history)

    def run_research(self, state, only, loaded):
        loaded = loaded or train.load_train(state)
        train.publish(state, loaded)
        planning.register(state, loaded, only)
        self.run_sweep(state, loaded)
        verdicts.publish(state.workspace, state.holdout)
        return []

    def run_sweep(self, state, loaded=None):
        sweeping.sweep(state.workspace, state.book, loaded := loaded or train.load_train(state), lambda progress: None)
        judging.judge(state, loaded)

    def run_judging(self, state):
        pass

    def run_daily(self, state):
        daily.run_steps(state)
        round_schedule.end_try(state.workspace, daily.close_day(state))
        return []


def without_dagster():
    """Within the block, commands use `Jobs`, and judge again after a query."""
    jobs = Jobs()
    return mock.patch.multiple(
        launch,
        run_holdout=jobs.run_holdout,
        run_research=jobs.run_research,
        run_sweep=jobs.run_sweep,
        run_judging=lambda state: judging.judge(state, train.load_train(state)),
        run_daily=jobs.run_daily,
    )
