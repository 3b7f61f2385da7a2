"""The client of each vendor, by name. One that lacks its key raises `UnavailableError` when it is opened."""

from rdco_assets.data.vendors.ishares import IShares
from rdco_assets.data.vendors.levels import Cboe, Fred
from rdco_assets.data.vendors.settings import BarVendor, LevelVendor, MembershipVendor
from rdco_assets.data.vendors.source import Connection, MembershipSource, SeriesSource
from rdco_assets.data.vendors.stooq import Stooq
from rdco_assets.data.vendors.tiingo import Tiingo
from rdco_assets.data.vendors.wikipedia import Wikipedia
from rdco_assets.data.vendors.yahoo import Yahoo


def series_source(vendor: BarVendor | LevelVendor, connection: Connection) -> SeriesSource:
    match vendor:
        case "yfinance":
            return Yahoo(connection)
        case "stooq":
            return Stooq(connection)
        case "tiingo":
            return Tiingo(connection)
        case "alpaca":
            from rdco_assets.data.vendors.alpaca import Alpaca  # Its SDK is slow to import.

            return Alpaca(connection)
        case "cboe":
            return Cboe(connection)
        case "fred":
            return Fred(connection)


def membership_source(vendor: MembershipVendor, connection: Connection) -> MembershipSource:
    return Wikipedia(connection) if vendor == "wikipedia" else IShares(connection)
