"""Each holding's target in a day's plan, and the reason for it."""

import math
from dataclasses import dataclass

from rdco_assets.sizing.book import BookSleeve, Bound, Cause, Following

CAUSES: dict[Cause, str] = {
    "entry": "the signal enters",
    "resize": "it is off its size by more than the band",
    "add": "its profit has reached the next add",
    "scale-out": "its profit has reached the scale-out",
    "exit": "the signal exits",
    "stop": "it closed at or under its stop",
    "halt": "trading is halted",
    "overlay": "the overlay changed the exposure",
    "confirmation": "an anchor confirmed the thesis",
    "anchors": "the thesis's anchors broke",
    "retirement": "the owner retired it",
    "rescale": "the whole mandate is being resized",
    "overdraft": "the mandate holds more than its capital",
}
BOUNDS: dict[Bound, str] = {
    "weight": "The signal's weight sets its size.",
    "volatility": "The volatility target sets its size.",
    "risk": "The risk allowed to the stop sets its size.",
    "kelly": "Earned Kelly sets its size.",
    "unit": "A thesis buys one R at a time.",
    "overlay": "The overlay's exposure sets its size.",
    "name": "The cap on one name limits it.",
    "cluster": "The cap on its correlation cluster limits it.",
    "heat": "The cap on the book's heat limits it.",
    "cash": "Cash limits it: a sale frees none until it fills.",
    "halt": "Nothing is bought until `rdco resume`.",
    "break": "Nothing is bought while the book and the broker disagree on cash.",
    "frozen": "It cannot be traded today: {obstacle}.",
    "membership": "It is not a member of its surface, so it cannot be bought.",
    "history": "It has too few recent prices to size a purchase on.",
    "cool-off": "It was stopped out, and is not bought again yet.",
}
# What can scale a followed mandate.
LIMITS: dict[Bound, str] = {
    "volatility": "the volatility target",
    "name": "the cap on a name",
    "cluster": "the cap on a correlation cluster",
    "heat": "the cap on heat",
    "kelly": "earned Kelly",
    "overlay": "the overlay",
    "cash": "the account's cash",
    "halt": "the kill switch",
}


@dataclass(frozen=True)
class Target:
    """`held` and `wanted` are shares, before and after today's orders. `price` is NaN for a symbol with no prices."""

    mandate: str
    symbol: str
    sleeve: BookSleeve
    price: float
    held: float
    wanted: float
    stop: float | None
    cause: Cause | None
    bound: Bound | None
    obstacle: str | None = None
    following: Following | None = None

    @property
    def why(self) -> str:
        """A sentence or two for the owner."""
        if self.cause is None:
            core = self.sleeve == "conviction-core" and self.held
            action = "Hold: no price sells the core." if core else "Hold." if self.held else "Wait."
        elif self.wanted == self.held:
            action = f"No order, though {CAUSES[self.cause]}."
        else:
            action = f"{'Buy' if self.wanted > self.held else 'Sell'}: {CAUSES[self.cause]}."
        if self.following and self.bound and self.bound == self.following.bound:
            return f"{action} {scaled_text(self.following)}"
        return f"{action} {BOUNDS[self.bound].format(obstacle=self.obstacle)}" if self.bound else action


def scaled_text(following: Following) -> str:
    """Empty if no limit binds."""
    if following.bound is None:
        return ""
    limit = LIMITS[following.bound]
    return f"{limit[0].upper()}{limit[1:]} scales the whole mandate to {math.floor(100 * following.scale + 1e-6)}%."
