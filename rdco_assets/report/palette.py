"""The colours of every chart. A page resolves `var(...)` from its style sheet, which has a light and a dark theme."""

from collections.abc import Sequence

import numpy as np

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#8a93a3"
INK, BLUE, RULE, PAPER = "var(--ink)", "var(--blue)", "var(--line)", "var(--paper)"
AREA_COLOURS = (*COLOURS, "#8c6d31", "#6b4fbb", "#b5bd2f", GREY)
# From calm to stressed, as red, green, blue and opacity.
REGIME_COLOURS = ((86, 180, 233, 0.2), (240, 228, 66, 0.2), (230, 159, 0, 0.45), (213, 94, 0, 0.7))


def ramp(stops: Sequence[Sequence[float]], count: int) -> list[str]:
    """Colours that are evenly spaced along the stops."""
    places = np.linspace(0, len(stops) - 1, count)
    channels = [np.interp(places, range(len(stops)), channel) for channel in zip(*stops, strict=True)]
    return ["rgba({:.0f},{:.0f},{:.0f},{:.2f})".format(*colour) for colour in zip(*channels, strict=True)]
