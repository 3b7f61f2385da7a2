"""The holdout's pages. They read the ledger, so they are right even while its copies in the tables lag."""

from collections import Counter
from dataclasses import replace
from datetime import date

from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.seal.reseal_calendar import due_reseal, next_budget_date, next_reseal_date
from rdco_assets.holdout.store.wrong_bars import withdrawn_since
from rdco_assets.report import thumbnails
from rdco_assets.report.block_spans import block_spans
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages.layout import PREVIEW, Details, page, text_table, yes_or_no
from rdco_assets.workflows.views.asset_pages.progress import first_step
from rdco_assets.workflows.views.asset_pages.sources import Sources
from rdco_assets.workflows.views.holdout_text import block_line, block_standing, block_symbols_text, verdict_line

MOST_VERDICTS_TOLD = 3


def holdout_blocks(sources: Sources) -> AssetPage:
    holdout, sessions = sources.holdout, sources.state.sessions
    blocks, reseal = list(holdout.all_blocks.values()), next_reseal_date(holdout, sessions)
    if reseal is None:
        step = "Finish the seal with `rdco run`." if holdout.epoch else first_step(sources.state)
        return AssetPage(f"Nothing is sealed yet. {step}", {"budget_left": 0})
    left, is_due = sum(map(_budget_left, blocks)), due_reseal(holdout, sessions) is not None
    joined = [block.id for block in blocks if block.state == "TRAIN"]
    sentences = [
        f"The holdout can answer {counted(left, 'more query', 'more queries')}."
        if left
        else "No block can answer now.",
        *(block_standing(block) for block in blocks if block.state != "TRAIN"),
        f"Retired, and now in TRAIN: {listed(joined)}." if joined else "",
        f"The reseal of {reseal} is due: `rdco run` makes it." if is_due else f"The next reseal is on {reseal}.",
        _fresh_budget_text(None if holdout.sealed else next_budget_date(holdout, sessions), reseal),
        "Spend a query on a survivor with `rdco holdout submit ID`." if left and not is_due else "",
        "" if left or is_due else "To ask sooner, seal unused symbols with `rdco holdout seal-symbols A,B`.",
    ]
    facts = {"next_reseal": str(reseal), "reseal_due": yes_or_no(is_due), "train_end": str(holdout.train_end)}
    return page(sentences, lambda: _timeline(sources, blocks, reseal), budget_left=left, **facts)


def one_block(sources: Sources, block_id: str) -> AssetPage:
    whole = holdout_blocks(sources)
    reseal = {label: fact for label, fact in whole.facts.items() if label in ("next_reseal", "reseal_due")}
    if (block := sources.holdout.all_blocks.get(block_id)) is None:
        return replace(
            whole, summary=f"{block_id} has no bars yet. {whole.summary}", facts={"budget_left": 0, **reseal}
        )
    dates = f"{block.start} to {block.end}"
    own = f"{block.id} is {_state_text(block)}, and has {counted(block.bars, 'bar')}, from {dates}."
    facts: dict[str, str | int] = {
        "state": block.state,
        "bars": block.bars,
        "budget": block.budget,
        "spent": block.spent,
        "dates": dates,
        **({"symbols": ", ".join(block.symbols)} if block.symbols else {}),
        "budget_left": _budget_left(block),
    }
    held = f" {block_symbols_text(block)}" if block.symbols else ""
    return replace(whole, summary=f"{own}{held} {whole.summary}", facts={**facts, **reseal})


def holdout_verdicts(sources: Sources) -> AssetPage:
    queries = list(reversed(sources.holdout.queries.values()))
    tally = Counter(query.verdict for query in queries)

    def details() -> Details:
        rows = (
            (
                sources.trial_name(query.submission.trial_id),
                query.verdict,
                query.block_id or "",
                str(query.answer.interval) if query.answer else "",
            )
            for query in queries
        )
        yield PREVIEW, text_table(("candidate", "verdict", "block", "95% bound"), rows)

    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(tally.items()))
    sentences = [
        "Nothing has been put to the holdout." if not queries else "",
        f"Of {len(queries):,} candidates: {counts}. The newest come first." if len(queries) > 1 else "",
        *(verdict_line(query, sources.config) for query in queries[:MOST_VERDICTS_TOLD]),
        _verdict_step(sources),
    ]
    return page(sentences, details, passed=tally["PASS"], failed=tally["FAIL"], queued=tally["QUEUED"])


def _verdict_step(sources: Sources) -> str:
    holdout = sources.holdout
    deployed = {grant.candidate_id for grant in sources.state.grants if grant.origin == "deployed"}
    for key, query in holdout.queries.items():
        if query.verdict == "PASS" and key not in deployed and not withdrawn_since(holdout, query):
            return f"To trade {query.submission.candidate.label} on paper, `rdco deploy {query.submission.trial_id}`."
    if holdout.queue or holdout.interrupted:
        return "`rdco status` says what the unanswered wait for."
    if not holdout.epoch:
        return first_step(sources.state)
    return "" if holdout.queries else "Only a survivor may ask it, with `rdco holdout submit ID`."


def _fresh_budget_text(day: date | None, next_reseal: date) -> str:
    if day == next_reseal:
        return "It seals a block with a fresh budget."
    return f"New dates bring no budget until the reseal of {day}." if day else ""


def _budget_left(block: Block) -> int:
    return block.budget - block.spent if block.state == "SEALED" else 0


def _state_text(block: Block) -> str:
    return "burned" if block.burned else "in TRAIN" if block.state == "TRAIN" else block.state.lower()


def _timeline(sources: Sources, blocks: list[Block], reseal: date) -> Details:
    rows = (
        (
            f"{block.id} ({listed(block.symbols, most=3)})" if block.symbols else block.id,
            _state_text(block),
            f"{block.start} to {block.end}",
            f"{block.bars:,}",
            f"{block.spent} of {block.budget}" if block.budget else "",
            str(_budget_left(block)),
        )
        for block in reversed(blocks)
    )
    yield PREVIEW, text_table(("block", "state", "dates", "bars", "spent", "left"), rows)
    start = next(iter(sources.state.sessions), None)
    spans = list(block_spans(start, sources.holdout.train_end, [block_line(block) for block in blocks]))
    yield "Timeline", thumbnails.timeline("TRAIN and the holdout's blocks", spans, {"Next reseal": reseal})
