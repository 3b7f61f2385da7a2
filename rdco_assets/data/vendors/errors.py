"""The three ways in which a download fails, which decide whether the fetch goes on."""

from rdco_assets.core.errors import DataError


class MissingError(DataError):
    """The source has nothing for this symbol or date."""


class BadReplyError(DataError):
    """This request failed, and another may not."""


class UnavailableError(DataError):
    """The source is unreachable, out of quota or refusing us. It is not asked again in this fetch."""
