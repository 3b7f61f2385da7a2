"""`rdco report`: judges the stored trials, and writes the page."""

from collections.abc import Sequence
from pathlib import Path

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.ledger.headlines import consequence_text
from rdco_assets.holdout.ledger.rows import QueryDebited, Recovered, Viewed
from rdco_assets.report.content import LookLine, ReportContent, SurfaceContent, TrialCount, VerdictLine
from rdco_assets.report.render import render
from rdco_assets.report.sheet_content import TearSheet
from rdco_assets.report.trial_list import TrialLine
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.tables import SWEEP_RESULTS
from rdco_assets.validation.gates.funnel import ranked, strategy_outcomes
from rdco_assets.validation.gates.stages import SUPERSEDED, THESIS_SURFACE
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.workflows.research.asset_checks import plausible_results
from rdco_assets.workflows.research.sweeping import leaking_code
from rdco_assets.workflows.research.theses.validating import current_gates
from rdco_assets.workflows.state import WorkspaceState, load_accounts, locked_state
from rdco_assets.workflows.trading.results import book_page
from rdco_assets.workflows.views.actions import next_command
from rdco_assets.workflows.views.caveats import gather_caveats
from rdco_assets.workflows.views.holdout_text import block_line
from rdco_assets.workflows.views.lookup import Sweep, TrialLookup
from rdco_assets.workflows.views.status import Status, status
from rdco_assets.workflows.views.steps import trading_meanwhile
from rdco_assets.workflows.views.tear_sheet import tear_sheet
from rdco_assets.workflows.views.trial_lines import bare_line, surface_curves, swept_lines
from rdco_assets.workspace import Workspace

# Each takes about half a second and 300 KB.
MOST_SHEETS = 8
# Each as-traded backtest takes seconds.
MOST_AS_TRADED = 2


def write_report(workspace: Workspace, path: Path | None) -> Path:
    path = path or workspace.root / "report.html"
    with locked_state(workspace) as state:
        content = gather(state)
    write_whole(path, render(content).encode())
    return path.resolve()


def gather(state: WorkspaceState) -> ReportContent:
    workspace, holdout, book, found = state.workspace, state.holdout, state.book, status(state)
    books = [book_page(workspace, account, state.grants) for account in load_accounts(workspace).values()]
    lookup = TrialLookup(state)
    sweeps = {sweep: swept_lines(lookup, sweep) for sweep in lookup.sweeps} if book.trials or not books else {}
    surfaces = [_surface(sweep, lines) for sweep, lines in sweeps.items()]
    theses = [
        bare_line(lookup, gates.scored.trial, gates.result, gates.scored.measurement)
        for gates in current_gates(workspace, holdout, book)
    ]
    if not (surfaces or theses or books):
        raise RefusedError("There are no trials on today's TRAIN and settings to report. Run `rdco run` first.")
    trials = _ranked(lookup, [*(line for lines in sweeps.values() for line in lines), *theses])
    sheets = _sheets(lookup, trials)
    return ReportContent(
        workspace=workspace.root.name,
        benchmark=state.benchmark,
        as_of=found.as_of,
        train_start=next(iter(state.sessions), None),
        train_end=found.train_end,
        next_reseal=found.next_reseal,
        count=TrialCount(book.n, len(book.trials), len(state.history.of(QueryDebited)), book.declared),
        actions=found.actions,
        next_step=_next_step(found, sheets, any(line.result.is_unswept for line in trials)),
        surfaces=surfaces,
        theses=[line.result for line in theses],
        trials=trials,
        curves=surface_curves(sweeps),
        sheets=sheets,
        blocks=[block_line(block) for block in found.blocks],
        looks=_looks(state),
        verdicts=[
            VerdictLine(
                query.submission.trial_id,
                query.submission.candidate.label,
                query.submission.surface,
                workspace.config.is_synthetic(query.submission.surface, query.submission.candidate.symbols),
                query.verdict,
                query.answer.block_id if query.answer else None,
                str(query.answer.interval) if query.answer else None,
            )
            for query in found.queries
        ],
        verdict_rule=holdout.rule.text,
        caveats=gather_caveats(state, found.notes, surfaces) if holdout.train_end else [],
        ledger_head=state.history.head,
        books=books,
        implausible=plausible_results(state),
    )


def _surface(sweep: Sweep, lines: Sequence[TrialLine]) -> SurfaceContent:
    gates, by_id = sweep.gates, {line.result.trial_id: line for line in lines}
    results = ranked([line.result for line in lines])
    closest = {outcome.strategy: outcome.closest for outcome in strategy_outcomes(results)}
    for family_member in {scored.family: scored for scored in gates.varying}.values():
        gates.confirmation(family_member)
    return SurfaceContent(
        name=sweep.name,
        settings=sweep.trials.workspace.config.surfaces[sweep.name],
        gates=gates.settings,
        results=results,
        dsr=[line.dsr for line in lines if line.dsr],
        pbo=gates.pbo,
        confirmations=gates.confirmations,
        benchmarks=gates.benchmarks,
        coverage=sweep.surface.coverage,
        comparison_portfolio=sweep.trials.comparison_portfolio(gates),
        returns={
            name: gates.trial_of(best.candidate_id).returns
            for name, best in closest.items()
            if by_id[best.trial_id].dsr
        },
        grid_centres=[best.trial_id for best in closest.values() if best.ir is not None],
    )


def _ranked(lookup: TrialLookup, current: Sequence[TrialLine]) -> list[TrialLine]:
    """Every trial in the ledger, best first. Synthetic ones follow the real, and the superseded come last."""
    state, lines = lookup.state, {line.result.trial_id: line for line in current}
    old = [trial for key, trial in state.book.trials.items() if key not in lines]
    with state.workspace.warehouse.read() as tables:
        wanted = "status = 'ok' AND trial_id IN (SELECT unnest(?::VARCHAR[]))"
        measured = {row.trial_id: row for row in tables.rows(SWEEP_RESULTS, Measurement, wanted, [t.id for t in old])}
        leaks = leaking_code(tables)
    for trial in old:
        is_sound = leaks.keys().isdisjoint(cell.code_id for cell in trial.candidate.cells)
        lines[trial.id] = bare_line(
            lookup, trial, lookup.superseded(trial), measured.get(trial.id) if is_sound else None
        )
    in_order = (lines[result.trial_id] for result in ranked([line.result for line in lines.values()]))
    return sorted(in_order, key=lambda line: (line.result.stage == SUPERSEDED, line.synthetic))


def _sheets(lookup: TrialLookup, trials: Sequence[TrialLine]) -> list[TearSheet]:
    """The trials that the page holds in full, the most telling first."""
    current = [line for line in trials if line.result.stage != SUPERSEDED]
    trading = {grant.candidate_id for grant in active_grants(lookup.state.grants)}
    best_on = {line.result.surface: line for line in reversed(current)}
    best_of = {(line.result.surface, line.result.strategy): line for line in reversed(current)}
    reasons = [
        *((line, "It passed the holdout.") for line in current if line.verdict == "PASS" and not line.synthetic),
        *(
            (line, "It is the best survivor." if line.result.passed else "It came closest.")
            for line in current
            if best_on[line.result.surface] is line and line.result.surface != THESIS_SURFACE
        ),
        *((line, "It is trading on paper.") for line in current if line.candidate.id in trading),
        *((line, "It was submitted to the holdout.") for line in current if line.verdict),
        *((line, "It is a thesis.") for line in current if line.result.surface == THESIS_SURFACE),
        *((line, "It is an ensemble.") for line in current if line.candidate.constituents),
        *(
            (line, "It is its strategy's best.")
            for line in current
            if best_of[line.result.surface, line.result.strategy] is line and line.measurement
        ),
    ]
    first_reasons = dict(reversed(reasons))
    held = list(dict.fromkeys(line for line, _ in reasons))[:MOST_SHEETS]
    traded = [line for line in held if line.result.passed or line.verdict or line.candidate.id in trading]
    del traded[MOST_AS_TRADED:]

    def sheet(line: TrialLine) -> TearSheet:
        trial = lookup.state.book.trials[line.result.trial_id]
        return tear_sheet(lookup, trial, "if quick" if line in traded else "never", first_reasons[line])

    early = {}
    if traded and len(held) > 1:
        with trading_meanwhile(lookup, traded[-1].result.trial_id, lookup.state.workspace.config.sizing.method):
            early = {line: sheet(line) for line in held if line is not traded[-1]}
    return [early.get(line) or sheet(line) for line in held]


def _next_step(found: Status, sheets: Sequence[TearSheet], is_unfinished: bool) -> str:
    if command := next_command(found.actions):
        return f"See to the notices above, starting with `{command}`."
    if found.urgent:
        return "Decide on the notices above. `rdco today` shows where the account stands."
    if is_unfinished:
        return "Finish the sweep: `rdco run`."
    if sheets and "`rdco report`" in found.next_step:
        return f"Read the tear sheet of {sheets[0].result.label}, below. {sheets[0].answer.next_step}"
    return found.next_step


def _looks(state: WorkspaceState) -> list[LookLine]:
    """Each view of a block's bars, and each loss, after which anything may have been seen."""
    looks, signed = [], state.holdout.signed_off
    for row in state.history.rows:
        at, event = row.at[:16].replace("T", " "), row.event
        if isinstance(event, Viewed):
            seen, who = (
                f"{listed(event.symbols)}, {event.span[0]} to {event.span[1]}",
                f"{event.principal}, for {event.owner}",
            )
            sign_off = (
                f"By {signed[row.seq].by}" if row.seq in signed else f"Not yet: `rdco holdout sign-off {row.seq}`"
            )
            looks.append(LookLine(at, event.block_id, who, seen, event.reason, consequence_text(event), sign_off))
        elif isinstance(event, Recovered):
            cost = "All that was sealed is burned."
            looks.append(LookLine(at, "All", "Unknown", "Unknown: records were lost", " ".join(event.faults), cost, ""))
    return looks
