"""The exposure that overlays allow each mandate."""

from collections.abc import Iterable

from rdco_assets.sizing.book import Mandate
from rdco_assets.sizing.signal import Signal

# Exposure moves in whole percent, so that the noise in a sum of weights trades nothing.
EXPOSURE_DECIMALS = 2


def with_reading(mandate: Mandate, signal: Signal | None, calm_days: int, again: bool) -> Mandate:
    """An overlay after today's signal, which is read whatever its horizon. `again` replaces the newest reading."""
    if mandate.sleeve != "overlay" or signal is None:
        return mandate
    earlier = mandate.readings[:-1] if again else mandate.readings
    reading = round(sum(signal.held_weights().values()), EXPOSURE_DECIMALS)
    return mandate.but(readings=(*earlier, reading)[-calm_days:])


def allowed_exposure(mandate: Mandate, mandates: Iterable[Mandate]) -> float:
    """The least that the mandate itself or any deployed overlay asks for. The core is never scaled.

    A followed overlay's own exposure is in its weights already.
    """
    if mandate.sleeve == "conviction-core":
        return 1.0
    deployed = [other for other in mandates if other.origin == "deployed" and not other.retired]
    own = 1.0 if mandate.following else mandate.asked_exposure
    return min([own, *(other.asked_exposure for other in deployed if other.id != mandate.id)])
