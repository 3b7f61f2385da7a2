"""The tables of paper trading. They hold traded symbols' prices from deployment on, which come from the live feed."""

from rdco_assets.storage.table import DAY, FLAG, NUMBER, TEXT, WHOLE, table

_BROKER = (TEXT, "simulator or alpaca")
_MANDATE = (TEXT, "Whose position it is: a trial's id, or the name of adopted holdings")
_SYMBOL = (TEXT, "Ticker")
_SESSION = (DAY, "The session")
_DECIDED = (DAY, "The close at which it was decided")

DEPLOYMENTS = table(
    "deployments",
    "What the owner has deployed, incubated or adopted. It is a copy of the ledger, and authorizes nothing.",
    mandate=_MANDATE,
    broker=_BROKER,
    origin=(TEXT, "deployed (it passed the holdout), incubated (unvalidated) or adopted"),
    sleeve=(TEXT, "satellite, overlay, index or conviction-core"),
    label=(TEXT, "Strategy, parameters and horizon, or what was adopted"),
    since=(DAY, "The pipeline date of the decision"),
    retired_on=(DAY, "Null while it is active"),
    ledger_row=(WHOLE, "The decision's row"),
    sizing=(TEXT, "follow (it holds the judged weights) or managed"),
    capital=(NUMBER, "The dollars last promised to it; null if it has none of its own"),
)
LIVE_SIGNALS = table(
    "live_signals",
    "Each mandate's weights at each close, from its registered source and the bars known that day.",
    date=_DECIDED,
    mandate=_MANDATE,
    symbol=(TEXT, "Ticker; null on a day when it holds only cash"),
    weight=(NUMBER, "Before sizing"),
)
DESKS = table(
    "desks",
    "Each account's whole state: its book, the simulator's own count, and the working orders.",
    broker=_BROKER,
    state=(TEXT, "JSON"),
)
BROKER_STATE = table(
    "broker_state",
    "The broker's cash and shares beside the book's, at each reconciliation.",
    date=_SESSION,
    broker=_BROKER,
    symbol=(TEXT, "Ticker; null for cash"),
    at_broker=(NUMBER, "Shares, or dollars"),
    in_book=(NUMBER, "Shares, or dollars; null for a position that rdco neither opened nor adopted"),
    is_break=(FLAG, "Whether the two disagree"),
)
TARGET_POSITIONS = table(
    "target_positions",
    "What each mandate should hold after the next session, and which limit set that size.",
    date=_DECIDED,
    broker=_BROKER,
    mandate=_MANDATE,
    symbol=_SYMBOL,
    price=(NUMBER, "The close"),
    held=(NUMBER, "Shares"),
    wanted=(NUMBER, "Shares"),
    stop=(NUMBER, "A close at or under this sells it; null but for a managed satellite"),
    cause=(TEXT, "Why it trades; null if it does not"),
    bound=(TEXT, "The rule or cap that set its size"),
    why=(TEXT, "Both, in words"),
)
ORDERS = table(
    "orders",
    "Every DAY LIMIT order, netted to one for each symbol, and recorded before it is sent.",
    client_id=(TEXT, "Its id at the broker"),
    date=_DECIDED,
    broker=_BROKER,
    symbol=_SYMBOL,
    side=(TEXT, "buy or sell"),
    quantity=(NUMBER, "Shares"),
    limit_price=(NUMBER, "Dollars"),
    state=(TEXT, "recorded (not yet sent), open, done or rejected"),
    filled_quantity=(NUMBER, "Shares so far"),
    filled_price=(NUMBER, "Their mean price"),
    detail=(TEXT, "The broker's own status, or why it was refused"),
)
FILLS = table(
    "fills",
    "Every fill, divided among the mandates that asked for it.",
    date=_SESSION,
    broker=_BROKER,
    mandate=_MANDATE,
    symbol=_SYMBOL,
    quantity=(NUMBER, "Shares; negative for a sale"),
    price=(NUMBER, "Dollars"),
    fee=(NUMBER, "Dollars"),
    kind=(TEXT, "order, cross (between two mandates) or delisting"),
)
ATTRIBUTION = table(
    "attribution",
    "Each mandate's profit in each session. With the row for cash, a day's rows add up to the account's.",
    date=_SESSION,
    broker=_BROKER,
    mandate=_MANDATE,
    pnl=(NUMBER, "Dollars, net of fees and with income"),
    realised=(NUMBER, "Proceeds less the cost of the lots sold"),
    income=(NUMBER, "Dividends, and interest on cash that is its own"),
    fees=(NUMBER, "Dollars"),
    value=(NUMBER, "Its holdings at the close"),
    signal_return=(NUMBER, "Its return over cash at full size, which sizes and caps do not move"),
    capital=(NUMBER, "A strategy's capital at the close before, so pnl / capital is its return; else null"),
)
DRIFT = table(
    "drift",
    "Each strategy's paper results against the band that its as-traded backtest fixed at deployment.",
    date=_SESSION,
    broker=_BROKER,
    mandate=_MANDATE,
    cumulative=(NUMBER, "The sum of its residual returns on paper"),
    expected=(NUMBER, "What the backtest's edge would have added up to"),
    floor=(NUMBER, "The band's edge"),
    tripped=(FLAG, "Whether it has touched the floor"),
    signal_matches=(FLAG, "Whether a backtest on today's bars repeats that day's live signal; null if there was none"),
)

TRADING_TABLES = (DEPLOYMENTS, LIVE_SIGNALS, DESKS, BROKER_STATE, TARGET_POSITIONS, ORDERS, FILLS, ATTRIBUTION, DRIFT)
