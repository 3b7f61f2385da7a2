"""Who may trade where, as the owner's decisions in the ledger have it. No table and no run's tags can add to this."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.trial import Candidate
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.decisions import Adopted, CapitalChanged, Decision, MandateGranted, Retired
from rdco_assets.execution.orders import Order
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import SHARE_TOLERANCE, Book, BookSleeve, Following, Mandate, Origin, SizingMethod


@dataclass(frozen=True)
class MandateGrant:
    """A row of `deployments`. `frozen` is None for adopted holdings; `code_id` is None if they follow no thesis."""

    mandate: str
    broker: BrokerName
    origin: Origin
    sleeve: BookSleeve
    label: str
    since: date
    ledger_row: int
    code_id: str | None
    frozen: MandateGranted | None
    capital: float | None = None
    """As last promised, without the profit since."""

    retired_on: date | None = None

    @property
    def name(self) -> str:
        """What it is, and then its id. A thesis or an adopted holding has a name for its id."""
        return f"{self.label} [{self.mandate}]" if self.frozen and self.frozen.trial_id else self.mandate

    @property
    def sizing(self) -> SizingMethod:
        return self.frozen.sizing if self.frozen else "managed"

    @property
    def is_synthetic(self) -> bool:
        return bool(self.frozen and self.frozen.synthetic)

    @property
    def standing(self) -> str:
        """How far it is to be trusted, in a word or two."""
        synthetic = ", synthetic" if self.is_synthetic else ""
        retired = ", retired" if self.retired_on else ""
        return f"{'incubated, unvalidated' if self.origin == 'incubated' else self.origin}{synthetic}{retired}"

    @property
    def candidate_id(self) -> str | None:
        return self.frozen.candidate.id if self.frozen else None


def mandate_grants(decisions: Iterable[tuple[int, Decision]]) -> list[MandateGrant]:
    """The newest of each mandate at each broker, retired ones included. Each decision comes with its ledger row."""
    grants: dict[tuple[str, BrokerName], MandateGrant] = {}
    for seq, row in decisions:
        if not isinstance(row, MandateGranted | Adopted | CapitalChanged | Retired):
            continue
        known = grants.get(key := (row.mandate, row.broker))
        if isinstance(row, Retired):
            grants[key] = replace(grants[key], retired_on=row.on)
        elif isinstance(row, CapitalChanged):
            grants[key] = replace(grants[key], capital=row.capital)
        elif isinstance(row, MandateGranted):
            label, code_id = row.candidate.label, row.candidate.code_id
            grants[key] = MandateGrant(*key, row.kind, row.sleeve, label, row.on, seq, code_id, row, row.capital)
        elif known is None or known.retired_on:
            label = "holdings under a thesis" if row.thesis else "holdings with no signal"
            grants[key] = MandateGrant(*key, row.kind, row.sleeve, label, row.on, seq, row.thesis, None)
    return list(grants.values())


def short_names(grants: Sequence[MandateGrant]) -> dict[str, str]:
    """By id, a name that fits a table: the strategy's, with the id after it only where two mandates share that."""
    names = {
        grant.mandate: grant.frozen.candidate.strategy if grant.frozen and grant.frozen.trial_id else grant.mandate
        for grant in grants
    }
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 or name == key else f"{name} [{key}]" for key, name in names.items()}


def full_names(grants: Iterable[MandateGrant]) -> dict[str, str]:
    """By id, the name that a sentence gives a mandate."""
    return {grant.mandate: grant.name for grant in grants}


def with_name(sentence: str, grants: Iterable[MandateGrant]) -> str:
    """A plan's stored sentence about a strategy starts with its id. This puts its name there."""
    subject, space, rest = sentence.partition(" ")
    return full_names(grants).get(subject, subject) + space + rest


def granted_mandate(row: MandateGranted) -> Mandate:
    """The book's side of a deploy or an incubation."""
    return Mandate(
        id=row.mandate,
        sleeve=row.sleeve,
        origin=row.kind,
        horizon=row.candidate.horizon,
        capital=row.capital,
        following=judged_rules(row.candidate) if row.sizing == "follow" else None,
    )


def judged_rules(candidate: Candidate) -> Following:
    """The band and limit rule that it was judged with. A later edit of `[engine]` does not change them."""
    engine = EngineSettings(**candidate.engine)
    return Following(band=engine.band, limit_offset_bps=engine.limit_offset_bps)


def active_grants(grants: Iterable[MandateGrant], broker: BrokerName | None = None) -> list[MandateGrant]:
    """Those that are not retired, at one broker or at both."""
    return [grant for grant in grants if not grant.retired_on and broker in (None, grant.broker)]


def authorized(grants: Iterable[MandateGrant], passed: Collection[str], broker: BrokerName) -> dict[str, MandateGrant]:
    """The mandates whose orders may go to a broker. At Alpaca, a strategy needs a deploy and an id in `passed`."""
    return {
        grant.mandate: grant
        for grant in grants
        if grant.broker == broker
        if broker == "simulator" or not grant.frozen or (grant.origin == "deployed" and grant.candidate_id in passed)
    }


def is_allowed(order: Order, book: Book, allowed: Mapping[str, MandateGrant]) -> bool:
    """Whether the order is no more than the net of legs whose mandates are `authorized` to make them.

    A retired mandate may only sell. Adopted holdings only buy back what an overlay sold, which is never the core.
    """
    active = active_grants(allowed.values())
    buyers = {grant.mandate for grant in active if grant.frozen or grant.sleeve != "conviction-core"}
    legs = [leg for leg in book.legs if leg.symbol == order.symbol]
    net = sum(leg.quantity for leg in legs) * (1 if order.side == "buy" else -1)
    may_trade = all(leg.mandate in (buyers if leg.quantity > 0 else allowed) for leg in legs)
    return may_trade and order.quantity <= net + SHARE_TOLERANCE


def mandate_name(
    grants: Iterable[MandateGrant], candidate: Candidate, name: str, origin: str, broker: BrokerName
) -> str:
    """The name under which a candidate may start: `name`, or that of a mandate whose holdings it takes over."""
    for grant in active_grants(grants):
        same = grant.candidate_id == candidate.id if grant.frozen else grant.code_id == candidate.code_id
        if same and grant.frozen and (grant.origin == "deployed" or origin == "incubated"):
            raise RefusedError(f"{candidate.label} is already {grant.origin}, as {grant.mandate}.")
        if same and grant.frozen and grant.broker != broker:
            raise RefusedError(f"It is incubated on the simulator. End that first: `rdco retire {grant.mandate}`.")
        if not same and grant.mandate == name:
            raise RefusedError(f"An earlier version is trading as {name}. End that first: `rdco retire {name}`.")
        if same and grant.broker == broker:
            name = grant.mandate
    return name


def with_adoption(book: Book, active: Sequence[MandateGrant], row: Adopted, price: float) -> Book:
    """The book with the adopted lots at `price`. `active` are the grants at its broker."""
    name = row.mandate
    for holding in book.holdings:
        if holding.symbol == row.symbol and any(lot.but(transfer_price=None) in row.lots for lot in holding.lots):
            raise RefusedError(
                f"The mandate {holding.mandate} already has that lot of {row.symbol}. Give only lots that the book "
                f"lacks, or to move it, first run `rdco retire {holding.mandate} --keep-shares`."
            )
    if any(grant.mandate == name and grant.code_id != row.thesis for grant in active):
        raise RefusedError(
            f"The mandate {name} follows an earlier version of the thesis. Run `rdco retire {name} --keep-shares`, "
            "then adopt all of the lots."
        )
    if all(grant.mandate != name for grant in active) or book.mandate(name).sleeve != row.sleeve:
        book = changes.add_mandate(book, Mandate(id=name, sleeve=row.sleeve, origin="adopted"))
    return changes.adopt(book, name, row.symbol, row.lots, price)
