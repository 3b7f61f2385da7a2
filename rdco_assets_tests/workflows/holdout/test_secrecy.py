"""What a query shows, and leaves behind, does not depend on its score."""

import json
import re
import shutil
import struct
from dataclasses import replace

import dagster as dg
import duckdb
import polars as pl
import pytest

from rdco_assets.validation.verdict import rule
from rdco_assets_tests import direct
from rdco_assets_tests.support import User, planted_rows

# Hashes, the random ids of charts, and times.
INCIDENTAL = re.compile(r"[0-9a-f]{24,}|[0-9a-f]{8}-[0-9a-f-]{27}|\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+")


def everything_shown(user, candidate):
    """The output of every command that reads, and every table of the warehouse."""
    commands = [
        ["holdout", "submit", candidate],
        ["holdout", "submit", candidate, "--json"],
        ["status"],
        ["status", "--json"],
        ["explain", candidate],
        ["holdout", "log"],
        ["ledger", "export"],
        ["ledger", "verify"],
        ["report"],
        ["report", "--trial", candidate, "--output", user.root / "sheet.html"],
        *([export, candidate] for export in ("returns", "weights", "trades")),
        *(["sql", f"FROM {table}"] for (table,) in user.sql("SHOW TABLES")),
    ]
    return {" ".join(map(str, command)): (result := user.run(*command)).out + result.err for command in commands}


def spellings(value):
    """A double's bytes, and its first eight decimals."""
    return [struct.pack("<d", value), f"{abs(value):.12f}"[:-4].encode()]


@pytest.mark.reported
def test_no_score_or_holdout_price_is_anywhere_until_the_block_joins_train(swept):
    best, block = direct.survivors(swept)[0], direct.state(swept).sealed
    results = [swept.run("holdout", "submit", best, "--yes"), swept.run("run", "--as-of", "2015-12-31")]
    shown = [*everything_shown(swept, best).values(), *(result.out + result.err for result in results)]
    before = b"".join([*(text.encode() for text in shown), *swept.files().values()])
    assert any("dagster" in path.parts for path in swept.files())

    direct.advance(swept, "2016-12-30")
    scores = json.loads(swept.events("scores_opened")[0]["scores"])
    with duckdb.connect(swept.workspace.warehouse.snapshot_path, read_only=True) as notebook:
        assert notebook.sql("SELECT sharpe, dsr FROM holdout_verdicts").fetchall() == [
            (scores["sharpe"], scores["dsr"])
        ]
    closes = planted_rows(1.5, 0).filter(pl.col("date") >= block.start)["close"][::400]
    secrets = [scores["sharpe"], scores["after_tax_sharpe"], scores["ir"], scores["dsr"], *closes]
    assert [value for value in secrets if any(spelling in before for spelling in spellings(value))] == []
    assert spellings(scores["ir"])[1].decode() in swept.run("ledger", "export").out


@pytest.mark.slow
def test_two_scores_with_one_verdict_look_the_same_however_they_are_rounded(swept, tmp_path, monkeypatch):
    best, score = direct.survivors(swept)[0], rule.score_holdout
    start, seen = shutil.copytree(swept.root, tmp_path / "start"), []
    for bonus in (0.0, 0.001):
        shutil.rmtree(swept.root)
        user = User(shutil.copytree(start, swept.root))
        monkeypatch.setattr(rule, "score_holdout", with_bonus(score, bonus))
        texts = {"answer": user.run("holdout", "submit", best, "--yes").out} | everything_shown(user, best)
        texts |= {path.name: path.read_text() for path in user.root.glob("*.html")}
        texts |= {"dagster": dagster_metadata(user)}
        scores = direct.state(user).queries[best].answer.scores_object
        texts = {name: INCIDENTAL.sub("", text) for name, text in texts.items()}
        seen.append((texts, user.workspace.stores.vault.get(scores)["scores"][0]))
    assert seen[0][1] != seen[1][1]
    assert [name for name, text in seen[0][0].items() if text != seen[1][0][name]] == []


def with_bonus(score, bonus):
    """Scores a candidate that earned this much more each day."""
    return lambda track, *rest: score(replace(track, returns=track.returns + bonus), *rest)


def dagster_metadata(user):
    kinds = {dg.DagsterEventType.ASSET_MATERIALIZATION, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
    with dg.DagsterInstance.from_config(str(user.workspace.dagster_home)) as instance:
        events = [entry.dagster_event for run in instance.get_runs() for entry in instance.all_logs(run.run_id, kinds)]
    found = [getattr(event.event_specific_data, "materialization", event.event_specific_data) for event in events]
    assert found
    return repr([(event.description, event.metadata) for event in found])
