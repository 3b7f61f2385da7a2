"""The pages of what was planned, swept and audited."""

from collections import Counter
from itertools import islice

from rdco_assets.core.figures import spell, spell_percent, spell_sharpe
from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.ledger.rows import QueryDebited
from rdco_assets.report import thumbnails
from rdco_assets.storage.tables import LEAKAGE_AUDIT, PLAN_NOTES, SWEEP_RESULTS, TRIALS
from rdco_assets.validation.leakage.result import spell_points
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages.layout import MOST_CHARTS, PREVIEW, PREVIEW_ROWS, Details, page, text_table
from rdco_assets.workflows.views.asset_pages.progress import earlier_train_text, first_step
from rdco_assets.workflows.views.asset_pages.sources import Sources

_FLATTERY = ("Leakage inflation", "Generalization gap", "Best-of-K luck")


def trials(sources: Sources) -> AssetPage:
    book, train_end = sources.state.book, sources.holdout.train_end
    notes = sources.query(f"SELECT subject, detail FROM {PLAN_NOTES} ORDER BY is_fault DESC, rowid")
    current = [trial for trial in book.trials.values() if trial.train_end == train_end]

    def details() -> Details:
        ever, now = (
            Counter((t.candidate.strategy, sources.config.surface_title(t.surface, t.candidate.symbols)) for t in own)
            for own in (book.trials.values(), current)
        )
        counts = ((*key, f"{count:,}", f"{now[key]:,}") for key, count in ever.most_common())
        yield "By strategy and surface", text_table(("strategy", "surface", "trials", "on today's TRAIN"), counts)
        yield "Left out of the last plan", text_table(("what", "why"), notes)
        newest = reversed(list(book.trials.items())[-PREVIEW_ROWS:])
        rows = ((sources.trial_name(key), book.strategy_of(t).family, str(t.train_end)) for key, t in newest)
        yield PREVIEW, text_table(("trial", "family", "TRAIN through"), rows)

    strategies = {trial.candidate.strategy for trial in book.trials.values()}
    queries = len(sources.state.history.of(QueryDebited))
    parts = {
        f"{counted(len(book.trials), 'trial')} of {counted(len(strategies), 'strategy', 'strategies')}": book.trials,
        counted(queries, "holdout query", "holdout queries"): queries,
        f"{book.declared:,} declared from other tools": book.declared,
    }
    made_of = ", ".join(text for text, count in parts.items() if count)
    sentences = [
        f"N, the lifetime count of trials, is {book.n:,}{f': {made_of}' if made_of else ''}.",
        f"None is on today's TRAIN, which ends on {train_end}." if book.trials and not current else "",
        f"The last plan left out {listed(dict.fromkeys(subject for subject, _ in notes))}." if notes else "",
        "The higher N is, the more edge a trial needs to pass. See what a run would add with `rdco run --dry-run`."
        if book.trials
        else first_step(sources.state),
    ]
    return page(sentences, details, lifetime_n=book.n, on_current_train=len(current))


def sweep_results(sources: Sources) -> AssetPage:
    state, unswept = sources.state, sources.progress.unswept
    query = f"SELECT train_end, status, strategy, count(*) FROM {SWEEP_RESULTS} JOIN {TRIALS} USING (trial_id)"
    groups = sources.query(f"{query} GROUP BY ALL ORDER BY ALL")
    end = max((day for day, *_ in groups), default=None)
    newest = f"trial_id IN (SELECT trial_id FROM {TRIALS} WHERE train_end = ?)"

    def details() -> Details:
        query = f"SELECT min(trial_id), count(*), fault FROM {SWEEP_RESULTS} WHERE status <> 'ok' AND {newest}"
        faults = sources.query(f"{query} GROUP BY fault ORDER BY 2 DESC, 1", end)
        rows = ((sources.trial_name(key), f"{count:,}", fault or "") for key, count, fault in faults)
        yield "Faults", text_table(("for example", "trials", "what went wrong"), rows)
        query = f"SELECT trial_id, ir, sharpe, fills, growth, max_drawdown FROM {SWEEP_RESULTS} ORDER BY {newest} DESC"
        best = (
            (sources.trial_name(key), spell(ir), spell_sharpe(sharpe, fills or 0), *map(spell_percent, shares))
            for key, ir, sharpe, fills, *shares in sources.query(
                f"{query}, ir DESC NULLS LAST, trial_id LIMIT {PREVIEW_ROWS}", end
            )
        )
        yield PREVIEW, text_table(("trial", "IR", "Sharpe", "growth a year", "deepest fall"), best)

    unfinished = f"The sweep is unfinished, with {counted(unswept, 'trial')} to go: `rdco run`." if unswept else ""
    if end is None:
        return page(
            ["No trial has been swept yet.", unfinished or first_step(state)], details, swept=0, unswept=unswept
        )
    counts, broken = Counter[str](), dict[str, None]()
    for _, status, strategy, count in (group for group in groups if group[0] == end):
        counts[status] += count
        broken |= {} if status == "ok" else {strategy: None}
    is_old = end != sources.holdout.train_end
    sentences = [
        f"{counted(counts.total(), 'trial')} ran on TRAIN through {end}.",
        f"{counts['crashed']:,} crashed and {counts['lookahead']:,} looked ahead, in {listed(broken)}."
        if broken
        else "None crashed or looked ahead.",
        f"These results are {earlier_train_text(state, end)}" if is_old else "",
        unfinished
        or (first_step(state) if is_old else "The figures are before any gate; `gate_results` has the answer."),
    ]
    faults = {"crashed": counts["crashed"], "looked_ahead": counts["lookahead"]}
    return page(sentences, details, swept=counts.total(), unswept=unswept, **faults)


def leakage_audit(sources: Sources) -> AssetPage:
    columns = "symbol, alert, fault, leakage_inflation, generalization_gap, best_of_k_luck"
    audits = sources.query(f"SELECT {columns} FROM {LEAKAGE_AUDIT} ORDER BY rowid")
    done = {sources.symbol_title(symbol): points for symbol, _, fault, *points in audits if not fault}

    def details() -> Details:
        rows = (
            (
                sources.symbol_title(symbol),
                *("" if fault else spell_points(p) for p in points),
                fault or alert or "No alert",
            )
            for symbol, alert, fault, *points in audits
        )
        yield PREVIEW, text_table(("symbol", "leakage inflation", "generalization gap", "luck", "finding"), rows)
        for symbol, points in islice(done.items(), MOST_CHARTS):
            title = f"What flatters a model of {symbol}"
            bars = {name: round(point, 1) for name, point in zip(_FLATTERY, points, strict=True) if point is not None}
            yield title, thumbnails.bars(f"{title}, in points of accuracy", bars)

    if not audits:
        return page(["No symbol has been audited yet.", first_step(sources.state)], details, audited=0)
    alerts = [f"{sources.symbol_title(symbol)}: {alert}" for symbol, alert, *_ in audits if alert]
    failed = [sources.symbol_title(symbol) for symbol, _, fault, *_ in audits if fault]
    sentences = [
        *(alerts or [f"No alert on {listed(done)}." if done else ""]),
        f"It could not be computed for {listed(failed)}." if failed else "",
        "The audit measures how much leakage and selection flatter a small classifier, and gates nothing.",
        f"See it in full with `rdco audit {audits[0][0]}`." if done else "",
    ]
    return page(sentences, details, audited=len(done), alerts=len(alerts))
