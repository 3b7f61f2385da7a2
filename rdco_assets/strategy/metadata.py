"""What a strategy declares about itself."""

from dataclasses import dataclass
from typing import Literal

PriorStrength = Literal["high", "med", "low", "none"]
Sleeve = Literal["satellite", "overlay", "conviction-core"]
ExitClass = Literal["mechanical", "anchor-break", "hold-to-thesis-kill"]
Mode = Literal["A", "B"]


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """A strategy's name, its family, and the reason that it should work. All arguments are keywords.

    Parameters
    ----------
    family : str
        Groups strategies for the overfitting (PBO) gate, and picks the default `Strategy.null_test`. Only "trend",
        "reversion" and "cross_section" have one, and only the independent rule needs one.
    name : str
        Unique in the workspace, and at most 80 characters.
    economic_prior : str
        Why the edge should exist. It may not be empty, and is frozen at the first sweep.
    prior_strength : {"high", "med", "low", "none"}
        Picks Gate 1's threshold: the weaker the prior, the higher it is. It is frozen at the first sweep.
    version : str or int, default 1
        A label that `rdco explain` shows. Editing it is a change of code, and so makes new trials.
    sleeve : {"satellite", "overlay", "conviction-core"}, default "satellite"
        Its role in trading. A satellite holds positions of its own. A deployed overlay also scales other holdings by
        the sum of its weights. The conviction core is for theses, and is neither swept nor scaled.

    Examples
    --------
    >>> Metadata(family="trend", name="rising", economic_prior="News spreads slowly.", prior_strength="med").sleeve
    'satellite'
    """

    family: str
    name: str
    economic_prior: str
    prior_strength: PriorStrength
    version: str | int = 1
    sleeve: Sleeve = "satellite"
