"""Errors meant for the user. Each message names the cause and the fix, and is shown without a traceback."""


class RdcoError(Exception):
    """The base of every error that rdco raises on purpose. Its message gives the cause and the fix.

    Examples
    --------
    >>> issubclass(HoldoutAccessError, RdcoError)
    True
    """


class ConfigError(RdcoError):
    """The workspace or its `rdco.toml` is missing or wrong."""


class DataError(RdcoError):
    """Market data cannot be read or used."""


class StrategyError(RdcoError):
    """A strategy breaks its contract, or its code raised."""


class LookaheadError(StrategyError):
    """A strategy's weights depend on later data."""


class CannotRunError(StrategyError):
    """A strategy lacked a library or a file, passed a limit, or lost its process. That says nothing of the rule."""


class HoldoutAccessError(RdcoError):
    """Research code asked for a sealed symbol, or for a date past the wall between TRAIN and the holdout.

    Examples
    --------
    On a `market` whose last bar is 2024-02-05:

    >>> market.until("2024-03-01")
    Traceback (most recent call last):
    rdco_assets.core.errors.HoldoutAccessError: 2024-03-01 is past the wall: this market ends on 2024-02-05.
    """


class RefusedError(RdcoError):
    """The request is out of order or against the registered policy. Nothing was changed."""


class IntegrityError(RdcoError):
    """The ledger, the vault, the key or the warehouse is missing, damaged or altered."""

    REMEDY = "Put the right files back, or run `rdco ledger recover` to record the loss."

    def __init__(self, finding: str) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return f"{self.finding} {self.REMEDY}"


class StorageError(RdcoError):
    """A write could not be made. The last good state stands."""


class DaskError(RdcoError):
    """The Dask cluster cannot be reached, or cannot do the work."""
