"""A query's scores: encrypted when it is answered, pledged by a salted hash, and opened when its block joins TRAIN."""

import hashlib
import secrets
from dataclasses import asdict

import polars as pl

from rdco_assets.core.ids import canonical_json
from rdco_assets.holdout.ledger.rows import QueryAnswered, ScoresOpened
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.validation.verdict.rule import Scorecard


def lock_away(stores: Stores, card: Scorecard) -> tuple[str, str]:
    """The scores' name in the vault, and their hash. Without the salt, guessing could find them from the hash."""
    salt, scores = secrets.token_hex(16), canonical_json(asdict(card))
    return stores.vault.put("score", pl.DataFrame({"salt": [salt], "scores": [scores]})), salted_hash(salt, scores)


def open_scores(stores: Stores, answer: QueryAnswered) -> ScoresOpened:
    salt, scores = stores.vault.get(answer.scores_object).row(0)
    if salted_hash(salt, scores) != answer.scores_hash:
        raise stores.vault.altered(answer.scores_object)
    return ScoresOpened(query_number=answer.query_number, candidate_id=answer.candidate_id, salt=salt, scores=scores)


def salted_hash(salt: str, scores: str) -> str:
    return hashlib.sha256((salt + scores).encode()).hexdigest()
