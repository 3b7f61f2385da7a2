"""What a strategy declares about itself."""

from dataclasses import dataclass
from typing import Literal

PriorStrength = Literal["high", "med", "low", "none"]
Sleeve = Literal["satellite", "overlay", "conviction-core"]
ExitClass = Literal["mechanical", "anchor-break", "hold-to-thesis-kill"]
Mode = Literal["A", "B"]


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """`family` groups strategies for the PBO gate and picks the default null test.

    `economic_prior` says why the edge should exist. `prior_strength` sets the DSR bar, and is frozen at the first
    sweep.
    """

    family: str
    name: str
    economic_prior: str
    prior_strength: PriorStrength
    version: str | int = 1
    sleeve: Sleeve = "satellite"
