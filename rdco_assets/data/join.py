"""Joining a new download to a stored series.

Two downloads of one symbol are adjusted on different days, so their levels differ while their returns agree. Bars are
therefore joined on returns, at *splice dates*: the dates on which both have a positive close.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Floats
from rdco_assets.data.rounding import rounding_error
from rdco_assets.data.series import Kind, Series

# Differences that are never a revision: a basis point of return, and half a hundredth of a VIX point or a percent.
RETURN_NOISE = 1e-4
LEVEL_NOISE = 0.00501


# Two vendors this far apart on a day's return cannot both be right.
FAR_APART = 0.01
# Past both limits, they are not quoting the same thing.
MAX_FAR_DATES = 10
MAX_FAR_SHARE = 0.05
# Calm or similar instruments are seldom a point apart, but often by this share of a mean day's move.
UNLIKE_MOVE = 0.25
# For a series that is not prices, this share of its mean size. Rates near zero get this many points.
UNLIKE_LEVEL = 0.1
UNLIKE_RATE = 0.25
MAX_UNLIKE_SHARE = 0.25
# However short a download is, it is another instrument if most of its returns are unlike, and by more than this.
UNLIKE_RETURN = 0.002
# With one date in common, there is only that bar's open, high and low to compare, as shares of its close.
UNLIKE_SHAPE = 0.01


@dataclass(frozen=True)
class Comparison:
    """The cross-check of a download: the dates of the returns that both series have, and those far apart."""

    dates: list[date]
    far_apart: list[date]

    def contradicts(self, through: date = date.max) -> bool:
        compared, far = (sum(day <= through for day in days) for days in (self.dates, self.far_apart))
        return far > max(MAX_FAR_DATES, MAX_FAR_SHARE * compared)


@dataclass(frozen=True, eq=False)
class Joined:
    """The joined rows, how many dates are new, and on how many common dates the download disagrees.

    It is `refused` if it looks like another instrument, and so gave no bars.
    """

    rows: pl.DataFrame
    added: int
    revised: int
    comparison: Comparison | None = None
    refused: bool = False


def join(stored: Series, incoming: Series, *, revise: bool = False, same_download: bool = False) -> Joined:
    """Adds the dates that `stored` lacks. Disagreements are counted, and taken from `incoming` only with `revise`.

    Without it, a download that contradicts the stored bars adds nothing. `same_download` asserts that bars with no
    date in common are on one price scale.
    """
    if stored.kind != incoming.kind:
        raise DataError(
            f"{incoming.source} holds {incoming.symbol} as {incoming.kind}, but it is stored as {stored.kind}. "
            "Pass --kind or --symbol to say what the file is."
        )
    old, new, comparison, refused = stored.rows, incoming.rows, None, False
    if stored.kind == "bars":
        pair = _Pair.of(old, new)
        if old.height and new.height and not pair.common.any() and not same_download:
            raise DataError(
                f"{incoming.source} has no date in common with the stored bars of {stored.symbol}, so their price "
                "scales cannot be matched. Download a range that overlaps, or pass --same-download if both are "
                "parts of one download."
            )
        differing = pair.dates.filter(_differing_returns(pair))
        comparison = _compare(pair, differing)
        if revise and len(differing):
            rows = _revise_bars(old, new, differing)
        else:
            refused = not revise and (comparison.contradicts() or _is_another(pair, old, new))
            rows = old if refused else extend(old, new)
    elif stored.kind == "series":
        return join_steps(old, new, _count_differing_values, revise=revise)
    else:
        common = old.join(new, on="date")
        differing = common.filter((pl.col("close") - pl.col("close_right")).abs() > LEVEL_NOISE)["date"]
        kept = old.join(differing.to_frame(), on="date", how="anti") if revise else old
        rows = _with_new_dates(kept, new)
    return Joined(rows, rows.height - old.height, len(differing), comparison, refused)


def join_steps(
    stored: pl.DataFrame, incoming: pl.DataFrame, count_differing: Callable[[pl.DataFrame], int], *, revise: bool
) -> Joined:
    """Joins rows that each hold until the next, so a value that changes on another day is a revision too.

    `count_differing` gets both sides' values on every date of their overlap, the incoming ones suffixed `_right`.
    """
    known = pl.col("date").is_between(stored["date"][0], stored["date"][-1])
    offered = pl.col("date").is_between(incoming["date"][0], incoming["date"][-1])
    days = pl.concat([stored["date"], incoming["date"]]).to_frame().filter(known, offered).unique().sort("date")
    differing = count_differing(days.join_asof(stored, on="date").join_asof(incoming, on="date"))
    new = incoming.filter(~known)
    parts = [stored.filter(~offered), incoming] if revise and differing else [stored, new]
    return Joined(pl.concat(parts).sort("date"), len(new), differing)


def is_replaced(kind: Kind, old: pl.DataFrame, new: pl.DataFrame) -> bool:
    """Whether, on the dates that both have, `new` is another series and not a revision of `old`."""
    if kind != "bars":
        both = old.join_asof(new, on="date").drop_nulls("close_right")
        before, after = both["close"].to_numpy(), both["close_right"].to_numpy()
        limit = max(UNLIKE_LEVEL * np.abs(before).sum() / max(len(before), 1), UNLIKE_RATE * (kind == "rates"))
        return bool((np.abs(before - after) > limit).sum() > max(1, MAX_UNLIKE_SHARE * len(both)))
    pair = _Pair.of(old, new)
    if len(pair.splices) <= MAX_FAR_DATES:
        return False
    differs, unlike = _differing_returns(pair), _unlike_returns(pair)
    mostly_unlike = bool(unlike.sum() > max(MAX_FAR_DATES, MAX_UNLIKE_SHARE * len(unlike)))
    return mostly_unlike or _compare(pair, pair.dates.filter(differs)).contradicts()


def _unlike_returns(pair: "_Pair", least: float = 0.0) -> NDArray[np.bool_]:
    before, after = pair.growth()
    usual_move = min(np.abs(before).mean(), np.abs(after).mean())
    far: NDArray[np.bool_] = np.abs(before - after) > max(UNLIKE_MOVE * usual_move, least)
    return far & _differing_returns(pair)[pair.splices[1:]]


def _is_another(pair: "_Pair", stored: pl.DataFrame, incoming: pl.DataFrame) -> bool:
    """Whether a download disagrees with most of what it can be compared on, however little that is."""
    if len(pair.splices) != 1:
        return len(pair.splices) > 1 and bool(_unlike_returns(pair, UNLIKE_RETURN).mean() > 0.5)
    day, shape = pair.dates[int(pair.splices[0])], pl.col("open", "high", "low") / pl.col("close")
    old, new = (rows.filter(date=day).select(shape).to_numpy() for rows in (stored, incoming))
    return bool((np.abs(old - new) > UNLIKE_SHAPE).any())


def _count_differing_values(both: pl.DataFrame) -> int:
    return len(both.filter((pl.col("close") - pl.col("close_right")).abs() > 1e-9 * pl.col("close").abs()))


def extend(stored: pl.DataFrame, incoming: pl.DataFrame) -> pl.DataFrame:
    """`stored`, unchanged, with the bars that only `incoming` has, rescaled so that their total returns are kept.

    With no splice date the bars are added as they are.
    """
    pair = _Pair.of(stored, incoming)
    is_new = np.isnan(pair.stored_close)
    if not is_new.any() or not len(pair.splices):
        return _with_new_dates(stored, incoming)

    # Where the joined rows pay other dividends than the download does, the new prices make up the difference.
    pays = is_new & ~_already_paid(pair)
    unpaid = np.cumsum(pair.incoming_payout - np.where(pays, pair.incoming_payout, pair.stored_payout))
    splice = pair.splices[np.maximum(np.searchsorted(pair.splices, np.arange(len(is_new))) - 1, 0)]
    ratio = pair.stored_close[splice] / pair.incoming_close[splice]
    scale = pl.Series((ratio * np.exp(unpaid - unpaid[splice]))[is_new])

    added = incoming.join(stored, on="date", how="anti", maintain_order="left").with_columns(
        pl.col("open", "high", "low", "close") * scale,
        pl.col("dividend") * scale * pl.Series(pays[is_new]),
        pl.col("volume") / pl.Series(ratio[is_new]),
    )
    return _with_new_dates(stored, added)


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two series on the union of their dates.

    A close is NaN where that series has no bar. A payout is log(1 + dividend / close), so that the log total return
    between two dates is the change in log close plus the payouts in between.
    """

    dates: pl.Series
    stored_close: Floats
    incoming_close: Floats
    stored_payout: Floats
    incoming_payout: Floats
    common: NDArray[np.bool_]
    splices: NDArray[np.intp]

    @classmethod
    def of(cls, stored: pl.DataFrame, incoming: pl.DataFrame) -> "_Pair":
        payout = pl.when(pl.col("close") > 0).then((pl.col("dividend") / pl.col("close")).log1p()).alias("payout")
        both = (
            stored.select("date", "close", payout)
            .join(incoming.select("date", "close", payout), on="date", how="full", coalesce=True)
            .sort("date")
        )
        old, new = both["close"].to_numpy(), both["close_right"].to_numpy()
        return cls(
            dates=both["date"],
            stored_close=old,
            incoming_close=new,
            stored_payout=both["payout"].fill_null(0).to_numpy(),
            incoming_payout=both["payout_right"].fill_null(0).to_numpy(),
            common=~np.isnan(old) & ~np.isnan(new),
            splices=np.flatnonzero((old > 0) & (new > 0)),
        )

    def between_splices(self, values: Floats) -> Floats:
        """The sum of `values` after each splice date, up to and including the next."""
        return np.diff(np.cumsum(values)[self.splices])

    def growth(self) -> tuple[Floats, Floats]:
        """The stored and the incoming log total return from each splice date to the next."""
        return (
            np.diff(np.log(self.stored_close[self.splices])) + self.between_splices(self.stored_payout),
            np.diff(np.log(self.incoming_close[self.splices])) + self.between_splices(self.incoming_payout),
        )


def _already_paid(pair: _Pair) -> NDArray[np.bool_]:
    """Marks dates on which a new bar's dividend would be paid twice.

    A series that skips an ex-date carries that dividend on its next bar, or in its prices.
    """
    is_new = np.isnan(pair.stored_close)
    paid = np.zeros(len(is_new), dtype=np.bool_)
    paid[1:] = (np.isnan(pair.incoming_close) & (pair.stored_payout > 0))[:-1]
    first, last = np.flatnonzero(~is_new)[[0, -1]]
    paid[first:last] = True

    # Between two splice dates, stored returns that fall short by the dividend have not paid it.
    stored, incoming = pair.growth()
    offered = pair.between_splices(np.where(is_new, pair.incoming_payout, 0))
    paid[pair.splices[0] : pair.splices[-1]] = np.repeat(incoming - stored < offered / 2, np.diff(pair.splices))
    return paid


def _differing_returns(pair: _Pair) -> NDArray[np.bool_]:
    """Marks common dates whose total return since the last splice date differs, or where only one close is positive."""
    stored, incoming = pair.growth()
    # A stored close that was rescaled no longer shows its rounding, so both are taken to be as coarse as the coarser.
    error = 2 * np.maximum(*(rounding_error(close[pair.splices]) for close in (pair.stored_close, pair.incoming_close)))
    payout = np.maximum(pair.between_splices(pair.stored_payout), pair.between_splices(pair.incoming_payout))
    # A dividend derived from rounded prices brings their error again. A vendor's adjusted close reinvests it a day
    # early, which moves the return by the dividend's share of that day's move.
    noise = RETURN_NOISE + (error[1:] + error[:-1]) * np.where(payout > 0, 2, 1) + np.expm1(payout) * np.abs(stored)

    differs: NDArray[np.bool_] = pair.common & ((pair.stored_close > 0) != (pair.incoming_close > 0))
    differs[pair.splices[1:]] = np.abs(stored - incoming) > noise
    return differs


def _compare(pair: _Pair, differing: pl.Series) -> Comparison:
    dates, (stored, incoming) = pair.dates.gather(pair.splices[1:]), pair.growth()
    far = dates.filter(np.abs(stored - incoming) > FAR_APART)
    return Comparison(dates.to_list(), far.filter(far.is_in(differing.implode())).to_list())


def _revise_bars(stored: pl.DataFrame, incoming: pl.DataFrame, differing: pl.Series) -> pl.DataFrame:
    """The stored rows before the first differing date, then the download's, then any that only `stored` has."""
    undisputed = pl.col("date") < differing[0]
    pair = _Pair.of(stored, incoming)
    # The first splice date has no return to dispute, and it holds the download to the stored scale.
    first_splice = pl.col("date").is_in(pair.dates.gather(pair.splices[:1]).to_list())
    return extend(extend(stored.filter(undisputed | first_splice), incoming), stored)


def _with_new_dates(stored: pl.DataFrame, incoming: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([stored, incoming.join(stored, on="date", how="anti")]).sort("date")
