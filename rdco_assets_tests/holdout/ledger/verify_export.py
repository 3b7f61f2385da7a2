"""Checks `rdco ledger export` with the standard library alone, from the format in docs/ledger.md.

python verify_export.py ledger.jsonl [anchor.json]
"""

import hashlib
import json
import sys
from collections import Counter
from pathlib import Path


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def require(holds, fault):
    if not holds:
        sys.exit(fault)


def main(export, checkpoint=None):
    rows = [json.loads(line) for line in Path(export).read_text().splitlines()]
    head, n, budgets, spent, pledges = "0" * 64, 0, {}, Counter(), {}
    for seq, row in enumerate(rows, start=1):
        require((row["seq"], row["prev_hash"]) == (seq, head), f"Row {seq} does not follow the one before.")
        head = sha256("\n".join(str(row[field]) for field in ("seq", "at", "kind", "body", "prev_hash")))
        require(row["hash"] == head, f"Row {seq} does not match its hash.")
        body = json.loads(row["body"])
        require(body.get("cumulative_n", n) >= n, f"N falls in row {seq}.")
        n = body.get("cumulative_n", n)
        if row["kind"] == "block_sealed":
            budgets[body["block_id"]] = body["budget"]
        elif row["kind"] == "query_debited":
            spent[body["block_id"]] += 1
            require(spent[body["block_id"]] <= budgets[body["block_id"]], f"Row {seq} overspends its block.")
            source = rows[body["bar_row"] - 1]
            earlier = source["seq"] < seq and source["at"] == body["bar_registered_at"] <= row["at"]
            require(earlier and json.loads(source["body"])["bar"] == body["bar"], f"Row {seq} has no earlier bar.")
        elif row["kind"] == "query_answered":
            pledges[body["query_number"]] = body["scores_hash"]
        elif row["kind"] == "scores_opened":
            require(
                sha256(body["salt"] + body["scores"]) == pledges[body["query_number"]], f"Row {seq} was not pledged."
            )
    if checkpoint:
        seen = json.loads(Path(checkpoint).read_text())
        hashes = ["0" * 64, *(row["hash"] for row in rows)]
        require(hashes[seen["rows"] :][:1] == [seen["head"]], "The export lacks the row in its checkpoint.")
    print(f"{len(rows)} rows, N = {n}, head {head}")


if __name__ == "__main__":
    main(*sys.argv[1:])
