"""What the simulator and an Alpaca paper account both do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from rdco_assets.core.errors import RdcoError
from rdco_assets.execution.orders import Order, OrderReport

BrokerName = Literal["simulator", "alpaca"]


class BrokerError(RdcoError):
    """The broker gave no usable answer. An order being sent may have landed; sending it again is safe."""


@dataclass(frozen=True)
class BrokerAccount:
    """The broker's own view. `positions` are shares by symbol, in rdco's spelling of symbols."""

    cash: float
    positions: Mapping[str, float]


class Broker(Protocol):
    def account(self) -> BrokerAccount: ...

    def send(self, order: Order) -> OrderReport:
        """Place the order unless its client id is already known. A refusal is a report, not an error."""
        ...

    def report(self, client_id: str) -> OrderReport | None:
        """How an order stands, or None if the broker never received it."""
        ...

    def cancel(self, client_id: str) -> OrderReport | None:
        """Cancel an order if it is open, and return how it stands afterwards."""
        ...
