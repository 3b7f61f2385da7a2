"""The `[trading]` section of `rdco.toml`."""

from pydantic import Field

from rdco_assets.core.settings import Settings
from rdco_assets.execution.broker import BrokerName

PAPER_URL = "https://paper-api.alpaca.markets"


class TradingSettings(Settings):
    broker: BrokerName = "simulator"

    alpaca_url: str = PAPER_URL
    """The paper host, or a server on loopback. Any other is refused when the broker is opened."""

    starting_cash: float = Field(default=100_000.0, ge=1, le=1e10)
    """The dollars that the simulator's account opens with."""

    timeout_seconds: float = Field(default=15.0, gt=0, le=600)
    """How long one request to Alpaca may stay silent."""

    retry_wait_seconds: float = Field(default=2.0, ge=0, le=60)
    """The pause before a request to Alpaca is repeated. It doubles each time."""
