"""What a workspace says of itself, in a form that a later release must be able to repeat."""

STATUS_KEYS = (
    "as_of",
    "train_end",
    "trials",
    "next_reseal",
    "survivors",
    "deployed",
    "incubated",
    "adopted",
    "verdicts",
)
BLOCK_KEYS = ("id", "state", "start", "end", "bars", "budget", "spent")


def summary(user):
    status = user.status()
    return {
        "status": {key: status[key] for key in STATUS_KEYS},
        "blocks": [{key: block[key] for key in BLOCK_KEYS} for block in status["blocks"]],
        "rows": {name: user.sql(f"SELECT count(*) FROM {name}")[0][0] for (name,) in user.sql("SHOW TABLES")},
        "ledger_head": user.sql("SELECT hash FROM ledger ORDER BY seq")[-1][0],
        "dsr": dict(user.sql("SELECT trial_id, dsr FROM gate_results ORDER BY trial_id")),
        "profit": dict(user.sql("SELECT mandate, sum(pnl) FROM attribution GROUP BY 1 ORDER BY 1")),
    }
