"""The pages of the single gates. Each counts by surface, so that synthetic trials are never added to real ones."""

from collections.abc import Callable
from itertools import islice

from rdco_assets.core.figures import spell, spell_percent, spell_probability
from rdco_assets.core.words import counted
from rdco_assets.report import thumbnails
from rdco_assets.storage.table import Table
from rdco_assets.storage.tables import CONFIRMATIONS, DSR_GATE, GATE_RESULTS, PBO_GATE
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages.layout import MOST_CHARTS, PREVIEW, Details, page, text_table, yes_or_no
from rdco_assets.workflows.views.asset_pages.sources import GATED_DSR, Sources

_NOT_REACHED = "No swept trial came this far, and a thesis has other gates. `gate_results` says where each stopped."


def dsr_gate(sources: Sources) -> AssetPage:
    order = "passed DESC, dsr DESC NULLS LAST, ir DESC NULLS LAST"
    best = sources.first_rows(DSR_GATE, f"trial_id, ir, luck_ir, needed_ir, {GATED_DSR}, passed, n", order)

    def details() -> Details:
        rows = (
            (sources.trial_name(key), *map(spell, irs), spell_probability(dsr), yes_or_no(passed))
            for key, *irs, dsr, passed, _ in best
        )
        yield PREVIEW, text_table(("trial", "IR", "luck's IR", "IR needed", sources.dsr_title, "passed"), rows)
        yield from islice(_luck_charts(sources), MOST_CHARTS)

    def remark() -> str:
        key, ir, luck, needed, _, _, n = best[0]
        [(worth,)] = sources.query(f"SELECT max(independent_trials) FROM {DSR_GATE} WHERE needed_z NOT NULL")
        alike = f" The search is worth {counted(round(worth), 'independent trial')}." if worth else ""
        return (
            f"The best is {sources.trial_name(key)}. Its edge over the market (IR) is {spell(ir)}; luck alone would "
            f"give the best of these {n:,} about {spell(luck)}, and passing takes about {spell(needed)}.{alike} "
            f"See its stages with `rdco explain {key}`."
        )

    counts = _trial_counts(sources, DSR_GATE)
    return _gate_page(sources, "Gate 1, luck", counts, remark, details, deflated_for_n=best[0][-1] if best else None)


def pbo_gate(sources: Sources) -> AssetPage:
    query = f"SELECT surface, count(*) FILTER (passed), count(*) FROM {PBO_GATE} GROUP BY 1 ORDER BY 1"
    counts = {
        surface: (passed, counted(total, "family", "families")) for surface, passed, total in sources.query(query)
    }
    meaning = "A family passes if picking its best parameters on some dates pays on the others."

    def details() -> Details:
        query = (
            f"SELECT family, surface, cells, pbo, loss_share, passed FROM {PBO_GATE} ORDER BY passed DESC, pbo, 1, 2"
        )
        rows = (
            (
                family,
                sources.config.surface_title(surface),
                f"{cells:,}",
                spell(pbo),
                spell_percent(lost),
                yes_or_no(ok),
            )
            for family, surface, cells, pbo, lost, ok in sources.query(query)
        )
        yield PREVIEW, text_table(("family", "surface", "cells", "PBO", "winner loses", "passed"), rows)

    return _gate_page(sources, "Gate 2, overfitting", counts, lambda: f"{meaning} See why with `rdco report`.", details)


def confirmations(sources: Sources) -> AssetPage:
    meaning = (
        "Each must beat both buy-and-holds after tax, and hold up in the walk-forward, the cross-validation and the "
        "rehearsals. See a trial's stages with `rdco explain ID`."
    )

    def details() -> Details:
        columns = "trial_id, after_tax_sharpe, best_hold_sharpe, walk_forward_psr, hit_rate, passed"
        best = sources.first_rows(CONFIRMATIONS, columns, "passed DESC, after_tax_sharpe DESC NULLS LAST")
        rows = (
            (sources.trial_name(key), *map(spell, sharpes), spell_probability(psr), spell_percent(hits), yes_or_no(ok))
            for key, *sharpes, psr, hits, ok in best
        )
        header = "trial", "Sharpe after tax", "buy-and-hold's", "walk-forward PSR", "hit rate", "passed"
        yield PREVIEW, text_table(header, rows)

    return _gate_page(sources, "the confirmations", _trial_counts(sources, CONFIRMATIONS), lambda: meaning, details)


def _gate_page(
    sources: Sources,
    gate: str,
    counts: dict[str, tuple[int, str]],
    remark: Callable[[], str],
    details: Callable[[], Details],
    **facts: int | None,
) -> AssetPage:
    """`counts` give, by surface, how many passed and out of what."""
    progress = sources.progress
    if not (counts and progress.judged) or progress.earlier_end:
        return page(progress.why_empty(_NOT_REACHED), details)
    each = (
        f"{passed:,} of {total} on {sources.config.surface_title(name)}" for name, (passed, total) in counts.items()
    )
    return page([f"Passed {gate}: {'; '.join(each)}.", remark(), *progress.lags], details, **facts)


def _trial_counts(sources: Sources, table: Table) -> dict[str, tuple[int, str]]:
    query = f"SELECT surface, count(*) FILTER (own.passed), count(*) FROM {table} own JOIN {GATE_RESULTS}"
    rows = sources.query(f"{query} USING (trial_id) GROUP BY 1 ORDER BY 1")
    return {surface: (passed, counted(total, "trial")) for surface, passed, total in rows}


def _luck_charts(sources: Sources) -> Details:
    query = f"""
        SELECT surface, list(own.ir), max(n), arg_max(luck_ir, own.dsr), arg_max(needed_ir, own.dsr)
        FROM {DSR_GATE} own JOIN {GATE_RESULTS} USING (trial_id) WHERE own.dsr IS NOT NULL GROUP BY 1 ORDER BY 1
    """
    for surface, irs, n, luck, needed in sources.query(query):
        title = f"IR against luck on {sources.config.surface_title(surface)}"
        marks = {f"Luck's best of {n:,}": luck or 0, "Needed to pass": needed or 0}
        yield title, thumbnails.histogram(title, [ir or 0 for ir in irs], marks)
