"""The tables of research, and the list of all tables. None of these holds a price or a score from beyond the wall."""

from rdco_assets.storage.table import DAY, FLAG, NUMBER, TEXT, WHOLE, table
from rdco_assets.storage.trading_tables import TRADING_TABLES

_TRIAL_ID = (TEXT, "The trial")
_CANDIDATE_ID = (TEXT, "Code x parameters x surface members x horizon x engine settings")
_SYMBOL = (TEXT, "Ticker")
_DATE = (DAY, "Trading day")
_FAMILY = (TEXT, "The strategy's family")
_SURFACE = (TEXT, "The surface's name")
_SHARPE = (NUMBER, "Raw annual Sharpe ratio over cash, after costs")
_TAX_DRAG = (NUMBER, "Growth a year before tax, less growth after it")
_AFTER_TAX = (NUMBER, "Annual Sharpe ratio over cash, after costs and tax")
_IR = (NUMBER, "Annual Sharpe ratio of residual returns")
_DSR = (NUMBER, "Deflated Sharpe ratio: the probability that the IR is above what luck gives the best of N")
_JOINT_DSR = (NUMBER, "Under the joint rule, the chance that luck would give none of the trials ever tried as much")
_PBO = (NUMBER, "Probability of backtest overfitting in the family; null where it is not informative")
_WALK_PSR = (NUMBER, "Probability that the IR of the family's walk-forward is above 0")
_HIT_RATE = (NUMBER, "Share of the walk-forward's months with a positive residual return")
_FILLS = (WHOLE, "Buys and sells")
_PASSED = (FLAG, "Whether it passed")
_DETAIL = (TEXT, "The finding in words")
_BLOCK = (TEXT, "The holdout block")
_AT = (TEXT, "UTC time")
_TRIAL_COLUMNS = {
    "trial_id": _TRIAL_ID,
    "candidate_id": _CANDIDATE_ID,
    "strategy": (TEXT, "The strategy's name"),
    "family": _FAMILY,
    "surface": _SURFACE,
    "params": (TEXT, "The cell's parameters, or an ensemble's constituents"),
    "horizon": (TEXT, "daily, weekly, monthly or month-end"),
}

LEDGER = table(
    "ledger",
    "The append-only, hash-chained record of every trial, seal, query and decision.",
    seq=(WHOLE, "Row number, from 1"),
    at=_AT,
    kind=(TEXT, "What happened"),
    body=(TEXT, "The details, as JSON"),
    prev_hash=(TEXT, "The hash of the row before"),
    hash=(TEXT, "SHA-256 of this row's other fields"),
)
ACCESS_LOG = table(
    "access_log",
    "Every read past the wall, and every refused attempt.",
    seq=(WHOLE, "Row number, from 1"),
    at=_AT,
    block=_BLOCK,
    principal=(TEXT, "Who asked"),
    type=(TEXT, "seal, score, metric read, raw view, live feed or launch"),
    scope=(TEXT, "What was read or asked for"),
    granted=(FLAG, "False for a refusal"),
    authorized_by=(TEXT, "The ledger row that allowed it, or why it was refused"),
)
LANDED_BARS = table(
    "landed_bars",
    "The manifest of every imported series. The values themselves lie encrypted in the vault.",
    symbol=_SYMBOL,
    kind=(TEXT, "bars, vix, rates, or series for a custom one"),
    basis=(TEXT, "split (dividends in cash), total (dividends in the price), unknown, or level"),
    source=(TEXT, "The file or vendor that it first came from"),
    first_date=(DAY, "Oldest row"),
    last_date=(DAY, "Newest row"),
    row_count=(WHOLE, "Rows"),
    fault=(TEXT, "A count of impossible prices or false jumps anywhere in it; null if there are none"),
    object=(TEXT, "Its name in the vault"),
)
LANDED_DATES = table(
    "landed_dates",
    "The dates that each landed series has, so that calendars and coverage need no key.",
    symbol=_SYMBOL,
    dates=("DATE[]", "Oldest first"),
)
CROSS_CHECKS = table(
    "cross_checks",
    "How each later download of a symbol compared with its stored returns.",
    symbol=_SYMBOL,
    source=(TEXT, "The file or vendor of the download"),
    against=(TEXT, "The source of the stored bars"),
    compared=("DATE[]", "The dates of the returns that both have"),
    far_apart=("DATE[]", "Those on which the two differ by more than one percentage point"),
    binding=(FLAG, "Whether it came before research used the symbol, so that a contradiction quarantines it"),
)
BARS = table(
    "bars",
    "The TRAIN slice of the symbols that research uses. No later date is ever stored here.",
    symbol=_SYMBOL,
    date=_DATE,
    open=(NUMBER, "Split-adjusted; null for close-only data"),
    high=(NUMBER, "Split-adjusted"),
    low=(NUMBER, "Split-adjusted"),
    close=(NUMBER, "Split-adjusted"),
    dividend=(NUMBER, "Cash per share, on the ex-date"),
    volume=(NUMBER, "Shares"),
)
DATA_QUALITY = table(
    "data_quality",
    "Each symbol's TRAIN bars against the exchange calendar. A symbol with a fault is quarantined.",
    symbol=_SYMBOL,
    bars=(WHOLE, "Bars in TRAIN"),
    missing_sessions=(WHOLE, "Trading days with no bar"),
    off_calendar=(WHOLE, "Bars on days when the exchange was shut"),
    stale_bars=(WHOLE, "Bars with no volume and no move"),
    fault=(TEXT, "Why it is quarantined; null if it is not"),
    halted_bars=(WHOLE, "Halted or carried-forward bars, which give no fill"),
    misprinted_bars=(WHOLE, "Bars with an absurd price, at which nothing fills"),
)
COVERAGE = table(
    "coverage",
    "For each point-in-time surface and scored year, how much of the index has no prices.",
    surface=_SURFACE,
    year=(WHOLE, "Calendar year"),
    members=(NUMBER, "Members, on the mean session"),
    unpriced=(NUMBER, "Those of them with no bar, or with quarantined ones"),
    missing_share=(NUMBER, "The second over the first"),
)
MISSING_MEMBERS = table(
    "missing_members",
    "The members of each point-in-time surface that lack bars in TRAIN, longest absence first.",
    surface=_SURFACE,
    ticker=(TEXT, "As the membership list has it"),
    first=(DAY, "Its first session in the index with no bar"),
    last=(DAY, "The last one"),
    sessions=(WHOLE, "How many there are"),
)
CUSTOM_FEATURES = table(
    "custom_features",
    "The custom series, as far as they were published within TRAIN.",
    name=(TEXT, "The name by which a strategy asks for it"),
    date=(DAY, "When it was published; it is served from this close on"),
    value=(NUMBER, "The newest value known then"),
)
FEATURES = table(
    "features",
    "The parameter-free inputs that all surfaces share, one row for each TRAIN date.",
    date=_DATE,
    benchmark_return=(NUMBER, "The broad index's total return"),
    bill_rate=(NUMBER, "The last bill rate before this date, percent a year; null where the constant is used"),
    cash_rate=(NUMBER, "What cash earns over this bar"),
    vix=(NUMBER, "VIX close; null if not imported"),
)
TRIALS = table(
    "trials",
    "Every trial ever planned. Each is in the ledger, and counts in N, before it is computed.",
    **_TRIAL_COLUMNS,
    code_id=(TEXT, "Hash of the strategy's syntax tree"),
    train_end=(DAY, "The last date that it may see"),
    data_version=(TEXT, "Hash of the data that it is served"),
)
PLAN_NOTES = table(
    "plan_notes",
    "What the latest plan left out, and why.",
    subject=(TEXT, "A strategy file or a surface"),
    is_fault=(FLAG, "True if it needs mending"),
    detail=_DETAIL,
)
SWEEP_RESULTS = table(
    "sweep_results",
    "Each trial's backtest on TRAIN, measured once.",
    trial_id=_TRIAL_ID,
    status=(TEXT, "ok, crashed or lookahead"),
    fault=(TEXT, "What went wrong, unless the status is ok"),
    retry=(
        FLAG,
        "Whether it lacked a library or a file, crashed or passed a limit, and so can be tried again at no cost",
    ),
    null_claim=(TEXT, "What the null test looks for"),
    null_statistic=(NUMBER, "What it found"),
    null_p_value=(NUMBER, "One-sided; reported, not gated"),
    null_holds=(FLAG, "Whether it points the claimed way"),
    bars=(WHOLE, "Scored bars, T"),
    fills=_FILLS,
    turnover=(NUMBER, "Value traded over equity, per year"),
    exposure=(NUMBER, "Mean invested share of equity"),
    growth=(NUMBER, "Compound return per year"),
    max_drawdown=(NUMBER, "Deepest fall from a peak"),
    sharpe=_SHARPE,
    tax_drag=_TAX_DRAG,
    after_tax_sharpe=_AFTER_TAX,
    beta_index=(NUMBER, "Exposure to the broad index"),
    beta_surface=(NUMBER, "Exposure to the surface's equal-weight return"),
    relative_volatility=(NUMBER, "Residual volatility over the surface's"),
    ir=_IR,
    skewness=(NUMBER, "Of residual returns"),
    kurtosis=(NUMBER, "Of residual returns; 3 if normal"),
    effective_bars=(NUMBER, "T, discounted for autocorrelation"),
    screening=(TEXT, "Hash of the halts and bad prints that it could not trade on; null if there were none"),
    null_is_own=(FLAG, "Whether the null test is its author's, and not its family's"),
)
TRIAL_RETURNS = table(
    "trial_returns",
    "Each trial's daily net returns, a month to a row, so that nothing is simulated twice.",
    trial_id=_TRIAL_ID,
    first_bar=(WHOLE, "How many of the trial's returns come before this row's"),
    returns=("DOUBLE[]", "One for each scored bar. The trial's last is on its TRAIN end"),
)
BENCHMARK_RETURNS = table(
    "benchmark_returns",
    "The daily returns that each surface's trials are measured against, over its scored dates.",
    surface=_SURFACE,
    date=_DATE,
    cash=(NUMBER, "Cash"),
    surface_hold=(NUMBER, "Buy-and-hold of the surface, after costs"),
    index_hold=(NUMBER, "Buy-and-hold of the broad index, after costs"),
)
DSR_GATE = table(
    "dsr_gate",
    "Gate 1: each current trial's residual Sharpe ratio, deflated for the lifetime number of trials.",
    trial_id=_TRIAL_ID,
    n=(WHOLE, "The N that it was judged at"),
    sharpe=_SHARPE,
    ir=_IR,
    luck_ir=(NUMBER, "SR0: about the IR that the best trial of a worthless search would show, by the rule in force"),
    needed_ir=(NUMBER, "About the IR that would pass"),
    dsr=_DSR,
    bar=(NUMBER, "The threshold: the DSR that it needs. Under the joint rule, that which it would have at needed_z"),
    cross_trial_dsr=(NUMBER, "DSR with the variance taken across the surface's trials; not gated"),
    min_track_years=(NUMBER, "MinTRL: years needed to tell this IR from zero at 95%; null if never"),
    fills=_FILLS,
    passed=_PASSED,
    z=(NUMBER, "The IR in standard errors, allowing for skewness, kurtosis and autocorrelation"),
    needed_z=(NUMBER, "The z that the joint rule requires; null under the independent rule"),
    joint_dsr=_JOINT_DSR,
    independent_trials=(NUMBER, "How many independent trials the whole search is worth"),
)
LUCK_DRAWS = table(
    "luck_draws",
    "One row: what the best of all trials ever judged would show by luck, in each of 20,000 draws.",
    trial_ids=("VARCHAR[]", "The trials that it covers, superseded ones too. The rest of N count as independent"),
    maxima=("DOUBLE[]", "Each draw's highest z"),
    signature=(TEXT, "A keyed hash of both. A row that does not match it is worked out again"),
)
PBO_GATE = table(
    "pbo_gate",
    "Gate 2: whether picking the best cell of a family on a surface pays out of sample.",
    surface=_SURFACE,
    family=_FAMILY,
    cells=(WHOLE, "Distinct cells"),
    pbo=_PBO,
    loss_share=(NUMBER, "Share of splits in which the in-sample winner loses out of sample"),
    passed=_PASSED,
    detail=_DETAIL,
)
CONFIRMATIONS = table(
    "confirmations",
    "Each current trial against both buy-and-holds, in walk-forward and CPCV, and in the three rehearsals.",
    trial_id=_TRIAL_ID,
    after_tax_sharpe=_AFTER_TAX,
    best_hold_sharpe=(NUMBER, "The higher of the two buy-and-holds' after-tax Sharpe ratios"),
    walk_forward_psr=_WALK_PSR,
    positive_paths=(NUMBER, "Share of its family's CPCV paths with an IR above 0"),
    hit_rate=_HIT_RATE,
    episodes_held=(NUMBER, "Stress episodes without which it still beats both buy-and-holds"),
    passed=_PASSED,
)
FAMILY_CONFIRMATIONS = table(
    "family_confirmations",
    "Walk-forward and CPCV of each family's search on each surface, with the cell chosen again in every split.",
    surface=_SURFACE,
    family=_FAMILY,
    steps=(WHOLE, "Years or cycles traded out of sample"),
    walk_forward_ir=(NUMBER, "Annual IR of the walk-forward account"),
    walk_forward_psr=_WALK_PSR,
    fault=(TEXT, "Why the walk-forward cannot be computed, if it cannot"),
    months=(WHOLE, "Months of the walk-forward"),
    hit_rate=_HIT_RATE,
    predicted_hit_rate=(NUMBER, "What cross-validation on each step's past predicted"),
    hit_rate_floor=(NUMBER, "The prediction's one-sided lower bound"),
    path_irs=("DOUBLE[]", "Annual IR of each CPCV path"),
    period_t=(NUMBER, "The t statistic of its best cell without the period that it owes most to"),
    period_start=(DAY, "That period's first date"),
    period_end=(DAY, "Its last"),
)
REPLAYS = table(
    "replays",
    "The walk-forward accounts and refits that judging has simulated, so that none is simulated twice.",
    key=(TEXT, "Hash of what was simulated"),
    surface_version=(TEXT, "Hash of the data that it ran on"),
    returns=("DOUBLE[]", "Daily net returns"),
    tax_drag=_TAX_DRAG,
)
GATE_FINDINGS = table(
    "gate_findings",
    "What each stage found for each current trial.",
    trial_id=_TRIAL_ID,
    stage=(TEXT, "The stage"),
    passed=_PASSED,
    figure=(NUMBER, "The stage's main figure"),
    bar=(NUMBER, "The threshold that it had to clear"),
    detail=_DETAIL,
)
_RANKED = {
    **_TRIAL_COLUMNS,
    "train_end": (DAY, "The last date that it saw"),
    "fills": _FILLS,
    "sharpe": _SHARPE,
    "tax_drag": _TAX_DRAG,
    "after_tax_sharpe": _AFTER_TAX,
    "ir": _IR,
    "dsr": _DSR,
    "pbo": _PBO,
}
GATE_RESULTS = table(
    "gate_results",
    "One row for every trial, best first: whether it passed every stage, and if not, where it stopped and why.",
    **_RANKED,
    passed=_PASSED,
    stage=(TEXT, "The stage at which it stopped, or superseded; null for a survivor"),
    reason=(TEXT, "Why it stopped"),
    joint_dsr=_JOINT_DSR,
)
SURVIVORS = table(
    "survivors",
    "The trials that passed every stage, ranked by DSR. Only these may query the holdout.",
    **_RANKED,
    joint_dsr=_JOINT_DSR,
)
LEAKAGE_AUDIT = table(
    "leakage_audit",
    "How much leakage and selection flatter a small classifier, on the benchmark and each one-symbol surface.",
    symbol=_SYMBOL,
    leakage_inflation=(NUMBER, "A leaky twin's validation accuracy less the disciplined one, in points"),
    generalization_gap=(NUMBER, "In-sample less validation accuracy, in points"),
    best_of_k_luck=(NUMBER, "What picking the best of K variants adds by luck, in points"),
    training_accuracy=(NUMBER, "On the bars that taught it"),
    validation_accuracy=(NUMBER, "After the purge gap"),
    alert=(TEXT, "The alerts that fired; null if none"),
    fault=(TEXT, "Why the audit cannot be computed, if it cannot"),
    version=(TEXT, "Hash of its data and settings"),
)
SUBMITTED_RESIDUALS = table(
    "submitted_residuals",
    "The TRAIN residual returns of each submitted candidate, by which its clones are known.",
    candidate_id=_CANDIDATE_ID,
    dates=("DATE[]", "Scored dates"),
    residuals=("DOUBLE[]", "One for each date"),
)
HOLDOUT_BLOCKS = table(
    "holdout_blocks",
    "The manifest of the holdout's blocks. Only `holdout_job` seals, appends to or queries them.",
    id=_BLOCK,
    state=(TEXT, "ACCRUING, SEALED, RETIRED or TRAIN"),
    start=(DAY, "First bar"),
    end=(DAY, "Last bar"),
    bars=(WHOLE, "Length, L"),
    budget=(WHOLE, "Queries that it may answer"),
    spent=(WHOLE, "Units used"),
    content_hash=(TEXT, "SHA-256 of its frozen bars"),
    symbols=("VARCHAR[]", "What a symbol block holds; empty for a date block"),
    effective_bars=(WHOLE, "A symbol block's length, discounted for co-movement"),
)
HOLDOUT_VERDICTS = table(
    "holdout_verdicts",
    "Each submitted candidate's PASS, FAIL or place in the queue. Scores stay null until the block joins TRAIN.",
    candidate_id=_CANDIDATE_ID,
    trial_id=_TRIAL_ID,
    label=(TEXT, "Strategy, parameters and horizon"),
    surface=_SURFACE,
    block=_BLOCK,
    verdict=(TEXT, "PASS, FAIL or QUEUED"),
    ir_low=(NUMBER, "One-sided 95% bound on the annual IR, if Bar 1 held"),
    ir_high=(NUMBER, "One-sided 95% bound on the annual IR, if Bar 1 did not hold"),
    disposition=(TEXT, "DEPLOYABLE or PERMANENTLY-RETIRED"),
    adaptive=(FLAG, "Whether an earlier answer may have shaped this candidate"),
    sharpe=(NUMBER, "Raw holdout Sharpe ratio; for audit, not for ranking"),
    dsr=(NUMBER, "Holdout DSR; for audit, not for ranking"),
)

TABLES = (
    *(LEDGER, ACCESS_LOG, LANDED_BARS, LANDED_DATES, CROSS_CHECKS),
    *(BARS, DATA_QUALITY, COVERAGE, MISSING_MEMBERS, CUSTOM_FEATURES, FEATURES),
    *(TRIALS, PLAN_NOTES, SWEEP_RESULTS, TRIAL_RETURNS, BENCHMARK_RETURNS),
    *(DSR_GATE, LUCK_DRAWS, PBO_GATE, CONFIRMATIONS, FAMILY_CONFIRMATIONS, REPLAYS),
    *(GATE_FINDINGS, GATE_RESULTS, SURVIVORS),
    *(LEAKAGE_AUDIT, SUBMITTED_RESIDUALS, HOLDOUT_BLOCKS, HOLDOUT_VERDICTS, *TRADING_TABLES),
)
